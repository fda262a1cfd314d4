"""Check that a saved result's ratings and items fit another version of its spec."""

from msgspec.structs import replace

from engine.domain.criteria import Criterion
from engine.domain.items import Item
from engine.editions.staleness import has_text_moved, level_wording, reworded_keys
from engine.errors import Notice, RubricateError, first_few
from engine.options import Option
from engine.spec.methodology import Methodology
from engine.spec.models import SchemaMismatchError
from engine.spec.rubric import Rubric


def check_criteria(saved: Methodology, methodology: Methodology, notice: Notice) -> None:
    """Tell the user of criteria whose levels were moved, reordered or reworded since `saved`, or whose scale changed.

    Raise if the two specs take their checklists from different fields, or share neither a criterion nor a checklist.
    """
    old, new = saved.spec.checklist, methodology.spec.checklist
    if old and new and (old.field, old.text) != (new.field, new.text):
        cause = f"the result's ratings are of {old.field}[].{old.text}, not of {new.field}[].{new.text}"
        raise RubricateError(f"{methodology.spec.place('checklist')}: {cause}. Use `run` to rate those.")
    before = {criterion.key: level_wording(criterion) for criterion in saved.spec.criteria}
    shared = [criterion for criterion in methodology.spec.criteria if criterion.key in before]
    if not shared and not (old and new) and methodology.spec.rated_names:
        raise RubricateError(f"{methodology.spec.label}: shares no criterion with the result. Check {Option.SPEC}.")
    if moved := [
        criterion.key for criterion in shared if has_text_moved(before[criterion.key], level_wording(criterion))
    ]:
        notice(f"levels of {first_few(moved)} have moved to other keys. A rating keeps its key, so rate those again.")
    if rescaled := [each.key for each in shared if not _ranks_alike(saved.scoring.by_key[each.key], each)]:
        notice(f"the scale or order of {first_few(rescaled)} has changed, and with it any consensus of repeats.")
    if reworded := reworded_keys(saved.spec.criteria, shared):
        effect = "Those ratings are kept and flagged, unless they are given again."
        notice(f"the wording of {first_few(reworded)} has changed since it was rated. {effect}")


def _ranks_alike(before: Criterion, after: Criterion) -> bool:
    """Return whether two versions of a criterion have the same scale, and order their shared levels in the same way."""
    ranks = [rank for key in after.level_keys if (rank := before.rank(key)) is not None]
    return before.scale is after.scale and ranks == sorted(ranks)


def refitted_items(saved: list[Item], earlier: Rubric, rubric: Rubric) -> list[Item]:
    """Return a result's items validated against this spec's item schema, with their ids taken from its id field.

    Raise if one does not fit. If the schema and the id field are unchanged, the items are returned as they are.
    """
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
