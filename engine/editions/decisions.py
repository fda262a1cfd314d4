"""Record editors' decisions on an item, and follow merges to the item that they end on."""

from collections.abc import Iterable, Mapping, Sequence

from msgspec.structs import replace

from engine.domain.items import Item
from engine.domain.outcomes import Entry
from engine.domain.ratings import Act, Decision, FileRater
from engine.editions.edits import with_prose_upheld
from engine.editions.supplied import is_resubmitted
from engine.errors import quote, suggest
from engine.inputs.ratings.rated_rows import RatedRow
from engine.spec.methodology import Methodology


def with_decision(entry: Entry, decision: Decision) -> Item:
    """Return the item with a withdrawal or a restoration recorded.

    The item is unchanged if the decision has no effect, or if it is an old row handed in again (see `is_resubmitted`).
    """
    item, withdrawal = entry.item, entry.outcome.current.withdrawal
    earlier = item.editorial_decisions
    if earlier and is_resubmitted(
        decision.by, [each.by for each in earlier if each.act is decision.act], earlier[-1].by
    ):
        return item
    if decision.act is Act.RESTORE:
        has_effect = withdrawal is not None or (entry.outcome.is_excluded_by_gate and decision not in earlier[-1:])
    else:
        has_effect = withdrawal is None or not _is_the_same_decision(withdrawal, decision)
    return replace(item, decisions=(*item.decisions, decision)) if has_effect else item


def _is_the_same_decision(a: Decision, b: Decision) -> bool:
    """Return whether two decisions have the same act, target, author and reason, whichever rows they came from."""
    return (a.act, a.into, a.by.author, a.by.reason) == (b.act, b.into, b.by.author, b.by.reason)


def with_sign_off(
    entry: Entry, row: RatedRow, methodology: Methodology, *, upholds_prose: bool, clears_changes: bool
) -> Item:
    """Return the item as signed off by the row, which settles any disagreement among its samples.

    `upholds_prose` also marks stale prose that a person wrote as fitting the present score. `clears_changes` also
    clears the item's `edited_evidence` and `reworded`. A row with an author or a reason but no sign-off adds a decision
    only if there is something to settle, or an earlier signer to replace.
    """
    item = with_prose_upheld(entry, row.rater, methodology) if upholds_prose else entry.item
    current = entry.outcome.current
    decision = Decision(Act.SIGN_OFF, row.rater, round=len(item.rounds))
    # Readers are shown who signed, so a sign-off is recorded even with nothing to settle, and a later one takes over.
    is_meant = (row.decision and row.decision.act is Act.SIGN_OFF) or current.reviewed_by
    is_new = is_meant and entry.outcome.calculation and decision not in item.decisions
    if clears_changes and entry.outcome.is_outdated:
        item = replace(item, edited_evidence={}, reworded={})
    elif not (is_new or item.is_sampled or (clears_changes and current.awaits_rerating)):
        return item
    decisions = item.decisions if item.decisions[-1:] == (decision,) else (*item.decisions, decision)
    return replace(item, decisions=decisions)


def is_row_on_record(by: FileRater, item: Item) -> bool:
    """Return whether a rating, a decision or an edit from this very row is on the item's record."""
    return by in _rows_on_record(item)


def count_recorded_acts(acts: Sequence[RatedRow], item: Item) -> int:
    """Return how many of a review's acts on the item were applied already, even if the log was renamed since.

    The count runs up to the last act that left a record, since an earlier one may have changed nothing.
    """
    known = {(by.place, by.author) for by in _rows_on_record(item)}
    return max((number for number, act in enumerate(acts, 1) if (act.place, act.author) in known), default=0)


def _rows_on_record(item: Item) -> list[FileRater]:
    """Return the row behind each of the item's decisions and edits, and each of its ratings from a file."""
    rated = [each.rater for each in item.ratings if isinstance(each.rater, FileRater)]
    return [*rated, *(each.by for each in item.decisions), *(each.by for each in item.edits)]


def withdrawals(entries: Iterable[Entry]) -> dict[str, Decision | None]:
    """Return the withdrawal that is in force for each item, by id. It is None for an item that is not withdrawn."""
    return {entry.item.id: entry.outcome.current.withdrawal for entry in entries}


def final_merge_target(item_id: str, withdrawals_by_id: Mapping[str, Decision | None]) -> str:
    """Follow an item's merges, and return the id of the item that they end on: C, if A went into B and B into C.

    If the merges form a cycle, return the first id that is reached twice.
    """
    passed = set()
    while item_id not in passed and (decision := withdrawals_by_id.get(item_id)) and decision.into:
        passed.add(item_id)
        item_id = decision.into
    return item_id


def merge_fault(
    item_id: str, withdrawals_by_id: Mapping[str, Decision | None], *, may_be_withdrawn: bool = False
) -> str:
    """Return why the item's merge is not allowed, with a remedy, or "" if it is allowed.

    The final target must be known and not in a cycle. It must not be withdrawn either, unless `may_be_withdrawn`.
    """
    target = final_merge_target(item_id, withdrawals_by_id)
    if target not in withdrawals_by_id:
        return f"cannot merge into {quote(target)}, which is unknown. {suggest(target, withdrawals_by_id)}"
    if (decision := withdrawals_by_id[target]) is None:
        return ""
    if decision.into:
        cause = f"this merge leads back to {quote(target)}, so none of the merged items would count"
        return f"{cause}. Merge into the item that is to stay."
    if may_be_withdrawn:
        return ""
    return f"cannot merge into {quote(target)}, which is withdrawn. Restore that item, or {decision.act} this one too."
