"""Make the entries (items with their outcomes) with which a first edition starts."""

from msgspec.structs import replace

from engine.domain.items import Item
from engine.domain.outcomes import Entry
from engine.domain.skipped import SkippedRow
from engine.editions.decisions import with_decision
from engine.editions.derivation import derive
from engine.editions.supplied import broken_rule_fault, may_hide_a_correction, missing_default_fault, supplied_ratings
from engine.errors import Notice, first_few, ignore
from engine.inputs.items import Dataset
from engine.inputs.ratings.rated_rows import RatedRow, RatingsFile
from engine.operations.corrections import Corrector, check_merges
from engine.options import Option
from engine.spec.methodology import Methodology


def first_entries(
    dataset: Dataset, methodology: Methodology, ratings: RatingsFile | None, notice: Notice = ignore
) -> tuple[list[Entry], tuple[SkippedRow, ...]]:
    """Return an entry for each item, rated if the ratings file rates it, and the rows skipped in either file.

    The file's withdrawals and merges are applied too, and a review's log is replayed. A row whose rating seems to have
    been changed since its rationales were written loses them.
    """
    rubric = methodology.spec
    items = {fields[rubric.items.id]: fields for fields in dataset.items}
    if ratings is None:
        return [derive(Item(item_id, fields), methodology) for item_id, fields in items.items()], dataset.skipped

    def rated(item_id: str, row: RatedRow) -> Entry:
        """Return the item's entry, with the row's ratings as its first ones."""
        return derive(Item(item_id, items[item_id], supplied_ratings(row)), methodology)

    if ratings.log:
        ratings = ratings.only_known_items(items, dataset.skipped)
        unrated = {item_id: derive(Item(item_id, fields), methodology) for item_id, fields in items.items()}
        reviewed = Corrector(ratings, methodology, methodology).apply(unrated, {}, notice)
        return reviewed, dataset.skipped + ratings.skipped
    ratings.note_lookalikes(items)
    ratings = ratings.only_known_items(items, dataset.skipped).only_fitting_rows(
        lambda item_id: rubric.criteria_for(items[item_id]), whole=True
    )
    by_row = {item_id: rated(item_id, row) for item_id, row in ratings.rows.items()}
    ratings = ratings.without_faulty_rows(
        lambda item_id, _: broken_rule_fault(by_row[item_id]) or missing_default_fault(by_row[item_id])
    )
    entries, doubtful = [], []
    for item_id, fields in items.items():
        row = ratings.rows.get(item_id)
        entry = by_row[item_id] if row else derive(Item(item_id, fields), methodology)
        if row and may_hide_a_correction(row, entry):
            entry = rated(item_id, replace(row, rationales={}))
            doubtful.append(row.place)
        if row and row.decision and row.decision.act.withdraws:
            entry = derive(with_decision(entry, row.decision), methodology)
        entries.append(entry)
    check_merges(entries, ratings, notice)
    if any(row.origin and row.origin.was_rated for row in ratings.rows.values()):
        loss = "A plain run starts afresh, and loses who rated what, the flags and the earlier corrections."
        remedy = f"To keep those, use `run {Option.FROM} RESULT {Option.RATINGS}`."
        notice(f"{ratings.path} is a result's sheet. {loss} {remedy}")
    if doubtful:
        cause = "a rating seems to have been changed, so the row's rationales are not used"
        notice(f"{ratings.path}: {first_few(doubtful)}: {cause}.")
    return entries, dataset.skipped + ratings.skipped
