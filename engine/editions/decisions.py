"""Editors' decisions: which of them change anything, and where merged items end up."""

from collections.abc import Iterable, Mapping, Sequence

from msgspec.structs import replace

from engine.domain.items import Item
from engine.domain.outcomes import Entry
from engine.domain.ratings import Act, Decision, FileRater
from engine.editions.edits import with_prose_upheld
from engine.editions.supplied import is_replayed
from engine.errors import quote, suggest
from engine.inputs.ratings.rated_rows import RatedRow
from engine.spec.methodology import Methodology


def with_decision(entry: Entry, decision: Decision) -> Item:
    """For a withdrawal or a restoration. One that changes nothing is not recorded."""
    item, standing = entry.item, entry.outcome.current.withdrawal
    acts = item.editorial_decisions
    if acts and is_replayed(decision.by, [each.by for each in acts if each.act is decision.act], acts[-1].by):
        return item
    if decision.act is Act.RESTORE:
        is_news = standing is not None or (entry.outcome.is_shut_out and decision not in acts[-1:])
    else:
        is_news = standing is None or _gist(standing) != _gist(decision)
    return replace(item, decisions=(*item.decisions, decision)) if is_news else item


def _gist(decision: Decision) -> tuple[object, ...]:
    return decision.act, decision.into, decision.by.author, decision.by.reason


def with_sign_off(
    entry: Entry, row: RatedRow, methodology: Methodology, *, with_prose: bool, with_changes: bool
) -> Item:
    """The doubts that its samples left are settled; so may be stale prose, and changes of evidence or wording."""
    item = with_prose_upheld(entry, row.rater, methodology) if with_prose else entry.item
    standing = entry.outcome.current
    decision = Decision(Act.SIGN_OFF, row.rater, round=len(item.rounds))
    # Readers are told who signed, so the word goes on record even with no doubt to settle, and a later name takes over.
    is_meant = (row.decision and row.decision.act is Act.SIGN_OFF) or standing.reviewed_by
    is_news = is_meant and entry.outcome.calculation and decision not in item.decisions
    if with_changes and entry.outcome.is_outdated:
        item = replace(item, edited_evidence={}, reworded={})
    elif not (is_news or item.is_sampled or (with_changes and standing.awaits_rerating)):
        return item
    decisions = item.decisions if item.decisions[-1:] == (decision,) else (*item.decisions, decision)
    return replace(item, decisions=decisions)


def has_acted(by: FileRater, item: Item) -> bool:
    """That very row is on record."""
    return by in _rows_on_record(item)


def acts_on_record(acts: Sequence[RatedRow], item: Item) -> int:
    """How many of a review's acts on an item a result has had already, under any name of the log."""
    known = {(by.place, by.author) for by in _rows_on_record(item)}
    return max((number for number, act in enumerate(acts, 1) if (act.place, act.author) in known), default=0)


def _rows_on_record(item: Item) -> list[FileRater]:
    rated = [each.rater for each in item.ratings if isinstance(each.rater, FileRater)]
    return [*rated, *(each.by for each in item.decisions), *(each.by for each in item.edits)]


def withdrawals(entries: Iterable[Entry]) -> dict[str, Decision | None]:
    """By id, for every item."""
    return {entry.item.id: entry.outcome.current.withdrawal for entry in entries}


def merged_into(name: str, standing: Mapping[str, Decision | None]) -> str:
    """The item at the end of its merges. They end on one that is itself merged only if they go round in a circle."""
    passed = set()
    while name not in passed and (decision := standing.get(name)) and decision.into:
        passed.add(name)
        name = decision.into
    return name


def merge_fault(name: str, standing: Mapping[str, Decision | None], *, may_be_withdrawn: bool = False) -> str:
    """Why an item cannot be merged as it now is; empty if it can."""
    end = merged_into(name, standing)
    if end not in standing:
        return f"cannot merge into {quote(end)}, which is unknown. {suggest(end, standing)}"
    if (decision := standing[end]) is None:
        return ""
    if decision.into:
        return f"this merge leads back to {quote(end)}, so none would count. Name the one that stays."
    if may_be_withdrawn:
        return ""
    return f"cannot merge into {quote(end)}, which is withdrawn. Restore that, or {decision.act} this too."
