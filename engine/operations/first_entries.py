"""The entries with which a first edition starts."""

from msgspec.structs import replace

from engine.domain.items import Item
from engine.domain.outcomes import Entry
from engine.domain.skipped import SkippedRow
from engine.editions.decisions import with_decision
from engine.editions.derivation import derive
from engine.editions.supplied import default_fault, may_hide_a_correction, row_fault, supplied_ratings
from engine.errors import Notice, first_few, ignore
from engine.inputs.items import Dataset
from engine.inputs.ratings.rated_rows import RatedRow, RatingsFile
from engine.operations.corrections import Corrector, check_merges
from engine.spec.methodology import Methodology


def first_entries(
    dataset: Dataset, methodology: Methodology, ratings: RatingsFile | None, notice: Notice = ignore
) -> tuple[list[Entry], tuple[SkippedRow, ...]]:
    """An entry for each item, already rated where the ratings file rates it; and the rows skipped in either file."""
    rubric = methodology.spec
    items = {fields[rubric.items.id]: fields for fields in dataset.items}
    if ratings is None:
        return [derive(Item(name, fields), methodology) for name, fields in items.items()], dataset.skipped

    def rated(name: str, row: RatedRow) -> Entry:
        return derive(Item(name, items[name], supplied_ratings(row)), methodology)

    if ratings.log:
        ratings = ratings.of_known(items, dataset.skipped)
        unrated = {name: derive(Item(name, fields), methodology) for name, fields in items.items()}
        return Corrector(ratings, methodology, methodology).apply(
            unrated, {}, notice
        ), dataset.skipped + ratings.skipped
    ratings.note_lookalikes(items)
    ratings = ratings.of_known(items, dataset.skipped).fitting(
        lambda name: rubric.criteria_for(items[name]), whole=True
    )
    by_row = {name: rated(name, row) for name, row in ratings.rows.items()}
    ratings = ratings.without(lambda name, _: row_fault(by_row[name]) or default_fault(by_row[name]))
    entries, doubtful = [], []
    for name, fields in items.items():
        row = ratings.rows.get(name)
        entry = by_row[name] if row else derive(Item(name, fields), methodology)
        if row and may_hide_a_correction(row, entry):
            entry = rated(name, replace(row, rationales={}))
            doubtful.append(row.place)
        if row and row.decision and row.decision.act.withdraws:
            entry = derive(with_decision(entry, row.decision), methodology)
        entries.append(entry)
    check_merges(entries, ratings, notice)
    if any(row.origin and row.origin.was_rated for row in ratings.rows.values()):
        loss = "which starts afresh and loses who rated what, the flags and the earlier corrections"
        notice(f"{ratings.path} is a result's sheet. Use `run --from RESULT --ratings`, and not a plain run, {loss}.")
    if doubtful:
        notice(f"{ratings.path}: {first_few(doubtful)}: a rating seems changed, so the row's rationales are not used.")
    return entries, dataset.skipped + ratings.skipped
