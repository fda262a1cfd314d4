"""A stage's instructions. They hold nothing of any item, so providers can cache them."""

import json
from dataclasses import dataclass

from msgspec.structs import asdict

from engine.domain import criteria
from engine.spec.methodology import Methodology
from engine.spec.schemas import for_provider
from engine.spec.stages import Stage
from engine.spec.templates import render

_SCHEMA_IN_PROMPT = "{}\n\nYour reply must be one JSON object that fits this JSON Schema:\n\n{}"


@dataclass(frozen=True)
class Criterion:
    """As templates were promised it, whatever becomes of the engine's own type. Even its repr can be in a prompt."""

    key: str
    group: str
    label: str
    levels: list[str]
    note: str

    @property
    def top(self) -> int:
        return len(self.levels) - 1


def instructions(methodology: Methodology, stage: Stage) -> str:
    rubric = methodology.spec
    groups = [asdict(group) | {"criteria": list(map(_for_template, group.criteria))} for group in rubric.groups]
    text = render(rubric, stage.prompt, groups=groups, stage=stage, settings=methodology.values[stage.name])
    if methodology.servers[stage.name].provider.structured_output == "json_schema":
        return text
    schema = rubric.reply_schema(stage, quoted=methodology.stage_settings[stage.name].quote_evidence)
    return _SCHEMA_IN_PROMPT.format(text, json.dumps(for_provider(schema), ensure_ascii=False))


def _for_template(criterion: criteria.Criterion) -> Criterion:
    levels = [level.text for level in criterion.levels]
    return Criterion(criterion.key, criterion.group, criterion.label, levels, criterion.note)
