"""The records that a row of a ratings file adds to an item."""

from pathlib import Path

from msgspec.structs import replace

from engine.domain.failures import FailureKind
from engine.domain.items import Item
from engine.domain.outcomes import Entry, Standing
from engine.domain.ratings import NO_RATIONALE, Act, Decision, Rating
from engine.errors import RubricateError
from engine.inputs.ratings import RatedRow


def supplied_ratings(row: RatedRow) -> tuple[Rating, ...]:
    """For an item that nobody has rated."""
    rationales, rater = row.rationales, row.rater
    return tuple([Rating(key, answer, rationales.get(key, NO_RATIONALE), rater) for key, answer in row.scores.items()])


def corrected(item: Item, standing: Standing, row: RatedRow, *, was_excluded: bool) -> Item:
    """Only a cell that differs from what stands is a new rating."""
    ratings = [rating for key in row.scores if (rating := _correction(key, standing, row))]
    acts = [Act.ADMIT] if row.scores and was_excluded else []  # as in `run`, ratings from a file pass the gates
    if item.repeats > 1 and row.rater.is_signed:
        acts.append(Act.SIGN_OFF)
    decisions = [Decision(act, row.rater) for act in acts]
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


def _correction(key: str, standing: Standing, row: RatedRow) -> Rating | None:
    answer, rationale, earlier = row.scores[key], row.rationales.get(key), standing.ratings.get(key)
    same_answer = earlier if earlier and earlier.answer == answer else None
    if rationale is None or (earlier and rationale.split() == earlier.rationale.split()):
        if same_answer:
            return None
        rationale = row.rater.reason or NO_RATIONALE  # the earlier one argued for another rating
    quote = same_answer.quote if same_answer else None
    return Rating(key, answer, rationale, row.rater, quote, is_correction=bool(standing.ratings))
