"""The records that a row of a ratings file adds to an item."""

from contextlib import suppress
from math import isclose
from pathlib import Path

from msgspec.structs import replace

from engine.domain.criteria import Answer
from engine.domain.failures import FailureKind
from engine.domain.items import Item
from engine.domain.outcomes import Entry, Standing
from engine.domain.ratings import NO_RATIONALE, Act, Decision, Rating
from engine.errors import RubricateError
from engine.inputs.rated_rows import RatedRow


def supplied_ratings(row: RatedRow) -> tuple[Rating, ...]:
    """For an item that nobody has rated."""
    rationales, rater = row.rationales, row.rater
    default = row.reason if row.reason and row.origin and row.origin.was_rated else NO_RATIONALE
    return tuple([Rating(key, answer, rationales.get(key, default), rater) for key, answer in row.scores.items()])


def may_hide_a_correction(row: RatedRow, entry: Entry) -> bool:
    """In a sheet with no checksums, a rating seems to have been changed, and nothing tells which."""
    origin, calculation = row.origin, entry.outcome.calculation
    if not (origin and origin.was_rated and origin.changed is None and row.rationales):
        return False
    with suppress(ValueError):
        if calculation and not isclose(float(origin.score.replace(",", ".")), calculation.points, rel_tol=1e-6):
            return True
    return row.rater.is_signed


def corrected(item: Item, standing: Standing, row: RatedRow, *, was_excluded: bool) -> Item:
    """Only a cell that differs from what stands is a new rating."""
    ratings = [rating for key in row.scores if (rating := _correction(key, item, standing, row))]
    # As in `run`, ratings from a file pass the gates.
    decisions = [Decision(Act.ADMIT, row.rater)] if row.scores and was_excluded else []
    return replace(item, ratings=(*item.ratings, *ratings), decisions=(*item.decisions, *decisions))


def refuse_outdated(standing: Standing, row: RatedRow, path: Path) -> None:
    """An untouched row of a sheet from before a correction would undo it unnoticed."""
    if row.rater.is_signed:
        return
    for key, correction in standing.latest_corrections.items():
        given, earlier = (row.scores.get(key), row.rationales.get(key)), correction.earlier
        if earlier and given == (earlier.answer, earlier.rationale) and earlier.answer != correction.rating.answer:
            remedy = "Remove the row, or give an author or a reason to undo the correction."
            raise RubricateError(f"{path}: {row.place}: {key} is as it was before a correction. {remedy}")


def row_fault(entry: Entry) -> str:
    """Why the spec does not allow the ratings that a row has left an item with; empty if it does."""
    failure = entry.outcome.failure
    return f"{failure.cause} Correct the row." if failure and failure.kind is FailureKind.BROKEN_RULE else ""


def default_fault(entry: Entry) -> str:
    """The same, where the rating stage has a field that a row cannot give and no default stands in for."""
    failure = entry.outcome.failure
    return f"{failure.cause} {failure.remedy}" if failure and failure.kind is FailureKind.MISFIT else ""


def _correction(key: str, item: Item, standing: Standing, row: RatedRow) -> Rating | None:
    answer, rationale, earlier = row.scores[key], row.rationales.get(key), standing.ratings.get(key)
    given_with = _answers_given_with(rationale, key, item)
    changed = row.origin.changed if row.origin else None
    is_untouched = answer in given_with if changed is None else changed.isdisjoint((key, f"{key}_rationale"))
    if earlier and earlier.round and is_untouched and not (changed is None and row.rater.is_signed):
        return None  # the sheet may be from before the model was asked again
    if given_with and answer not in given_with:
        rationale = None
    same_answer = earlier if earlier and earlier.answer == answer else None
    if rationale is None or (earlier and rationale.split() == earlier.rationale.split()):
        if same_answer:
            return None
        rationale = row.rater.reason or NO_RATIONALE  # the earlier one argued for another rating
    quote = same_answer.quote if same_answer else None
    return Rating(key, answer, rationale, row.rater, quote, is_correction=bool(standing.ratings))


def _answers_given_with(rationale: str | None, key: str, item: Item) -> set[Answer]:
    if rationale is None:
        return set()
    return {
        each.answer for each in item.ratings if each.criterion == key and each.rationale.split() == rationale.split()
    }
