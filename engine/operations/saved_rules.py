"""Which rules apply when a saved result is worked out again."""

from collections.abc import Collection
from pathlib import Path

from msgspec.structs import replace

from engine.domain.criteria import Criterion
from engine.domain.items import Item
from engine.editions.staleness import has_moved, reworded_keys, wording
from engine.errors import Notice, RubricateError, first_few
from engine.spec.base import Spec
from engine.spec.changes import beyond_wording, changes_between
from engine.spec.loading import load_spec
from engine.spec.methodology import Methodology
from engine.spec.models import SchemaMismatchError
from engine.spec.settings import COLUMNS, CONNECTION, ONE_STAGE, PANEL
from engine.spec.shipped import shipped_names
from engine.trees import Tree, changed_from, dotted, flatten, overlay, unflatten


def current_spec(saved: Methodology, notice: Notice) -> Spec:
    """A shipped methodology as it stands today; any other as the result's own copy has it."""
    spec = saved.spec
    if not (spec.shipped and spec.name in shipped_names()):
        return spec
    current = load_spec(spec.name)
    if current.about.revision > spec.about.revision and _is_reworded(spec, current):
        # The numbers are the same, and the ratings stay beside the words that they were given for.
        notice(
            f"the result keeps the wording of revision {spec.about.revision}, under which it was rated. "
            f"--spec {spec.name} would give it that of revision {current.about.revision}."
        )
        return spec
    return current


def _is_reworded(earlier: Spec, later: Spec) -> bool:
    return not beyond_wording(changes_between(earlier.rules(earlier.defaults), later.rules(later.defaults)))


def overridden_rules(methodology: Methodology) -> Tree:
    """The values that decide the profile and differ from the spec's."""
    return changed_from(methodology.spec.defaults, methodology.ruling(methodology.values))


def note_dropped_rules(given: Tree, path: Path | None, saved: Methodology, notice: Notice) -> None:
    """For a config that takes the place of a result's own."""
    if dropped := flatten(overridden_rules(saved)).keys() - flatten(given).keys():
        notice(f"{path} does not set {first_few(sorted(map(dotted, dropped)))}, so the spec's values apply.")


def carried_over(
    saved: Methodology, spec: Spec, given: Tree | None, source: str = "the result's config"
) -> Methodology:
    """Given values replace the saved rules; other saved settings stay."""
    kept = overlay(saved.other_values, overridden_rules(saved) if given is None else {})
    known = flatten(spec.defaults).keys() - {(key,) for key in CONNECTION}  # those come back below
    kept = unflatten({key: value for key, value in flatten(kept).items() if key in known})
    values = Methodology.of(spec, overlay(kept, given or {}), source).overrides
    # Some settings tell how the replies were bought, which no rescore changes: not even by setting one that was not.
    for name in (stage.name for stage in saved.spec.stages if stage.name in kept):
        values[name] = _as_bought(values[name] | kept[name], saved.values[name], [*ONE_STAGE, PANEL])
    optional = [
        key for key in saved.spec.optional_keys if key not in spec.defaults and not (key == COLUMNS and key in values)
    ]
    return Methodology.of(spec, _as_bought(values, saved.values, [*CONNECTION, *optional]), source)


def _as_bought(values: Tree, saved: Tree, keys: Collection[str]) -> Tree:
    others = {key: value for key, value in values.items() if key not in keys}
    return others | {key: saved[key] for key in keys if key in saved}


def check_criteria(saved: Methodology, methodology: Methodology, notice: Notice) -> None:
    """Do ratings made under `saved` still mean the same?"""
    old, new = saved.spec.checklist, methodology.spec.checklist
    if old and new and (old.field, old.text) != (new.field, new.text):
        cause = f"the result's ratings are of {old.field}[].{old.text}, not of {new.field}[].{new.text}"
        raise RubricateError(f"{methodology.spec.place('checklist')}: {cause}. Use `run` to rate those.")
    before = {criterion.key: wording(criterion) for criterion in saved.spec.criteria}
    shared = [criterion for criterion in methodology.spec.criteria if criterion.key in before]
    if not shared and not (old and new):
        raise RubricateError(f"{methodology.spec.label}: shares no criterion with the result. Check --spec.")
    if moved := [criterion.key for criterion in shared if has_moved(before[criterion.key], wording(criterion))]:
        notice(f"levels of {first_few(moved)} have moved to other keys. A rating keeps its key, so rate those again.")
    if rescaled := [each.key for each in shared if not _ranks_alike(saved.scoring.by_key[each.key], each)]:
        notice(f"the scale or order of {first_few(rescaled)} has changed, and with it any consensus of repeats.")
    if reworded := reworded_keys(saved.spec.criteria, shared):
        notice(f"the levels of {first_few(reworded)} have changed since they were rated. Those are kept and flagged.")


def _ranks_alike(before: Criterion, after: Criterion) -> bool:
    ranks = [rank for key in after.level_keys if (rank := before.rank(key)) is not None]
    return before.scale is after.scale and ranks == sorted(ranks)


def refitted_items(saved: list[Item], made_under: Methodology, methodology: Methodology) -> list[Item]:
    """The items as this spec's schema has them."""
    rubric, earlier = methodology.spec, made_under.spec
    if (rubric.item_validator.schema, rubric.items.id) == (earlier.item_validator.schema, earlier.items.id):
        return saved
    items = []
    for item in saved:
        try:
            fields = rubric.item_validator.validate(item.fields)
        except SchemaMismatchError as error:
            raise RubricateError(f"{item.id}: does not fit {rubric.label}: {error}") from None
        items.append(replace(item, id=fields[rubric.items.id], fields=fields))
    return items
