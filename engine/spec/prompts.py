"""A stage's instructions. They hold nothing of any item, so providers can cache them."""

from msgspec import Struct
from msgspec.structs import asdict

from engine.domain.criteria import Criterion
from engine.spec.methodology import Methodology
from engine.spec.stages import Stage
from engine.spec.templates import render


class _TemplateCriterion(Struct, frozen=True):
    """A criterion as templates were promised it, whatever becomes of the engine's own type."""

    key: str
    group: str
    label: str
    levels: list[str]
    note: str
    top: int


def instructions(methodology: Methodology, stage: Stage) -> str:
    rubric = methodology.spec
    groups = [asdict(group) | {"criteria": list(map(_for_template, group.criteria))} for group in rubric.groups]
    return render(rubric, stage.prompt, groups=groups, stage=stage, settings=methodology.values[stage.name])


def _for_template(criterion: Criterion) -> _TemplateCriterion:
    levels = [level.text for level in criterion.levels]
    return _TemplateCriterion(criterion.key, criterion.group, criterion.label, levels, criterion.note, criterion.top)
