"""The records that a row of a ratings file adds to an item."""

from collections.abc import Sequence
from contextlib import suppress
from math import isclose
from pathlib import Path

from msgspec.structs import replace

from engine.domain.criteria import Answer
from engine.domain.failures import FailureKind
from engine.domain.items import Item
from engine.domain.outcomes import CurrentRatings, Entry
from engine.domain.ratings import NO_RATIONALE, Act, Decision, FileRater, Rater, Rating
from engine.errors import RubricateError
from engine.inputs.ratings.rated_rows import RatedRow


def supplied_ratings(row: RatedRow) -> tuple[Rating, ...]:
    """For an item that nobody has rated."""
    rationales, rater = row.rationales, row.rater
    default = row.reason if row.reason and row.origin and row.origin.was_rated else NO_RATIONALE
    return tuple([Rating(key, answer, rationales.get(key, default), rater) for key, answer in row.scores.items()])


def may_hide_a_correction(row: RatedRow, entry: Entry) -> bool:
    """In a sheet with no checksums, a rating seems to have been changed, and nothing tells which."""
    origin = row.origin
    if not (origin and origin.was_rated and origin.changed is None and row.rationales):
        return False
    return row.rater.is_signed or shows_another_score(row, entry)


def shows_another_score(row: RatedRow, entry: Entry) -> bool:
    if row.origin and (calculation := entry.outcome.calculation):
        with suppress(ValueError):
            return not isclose(float(row.origin.score.replace(",", ".")), calculation.points, rel_tol=1e-6)
    return False


def with_corrections(
    item: Item, standing: CurrentRatings, row: RatedRow, *, was_excluded: bool, is_partial: bool = False
) -> Item:
    """Only a cell that differs from what stands is a new rating.

    Those of a row that `is_partial` are corrections even with nothing before them, so that no model replaces them.
    """
    ratings = [
        replace(rating, is_correction=bool(standing.ratings) or is_partial)
        for key in row.scores
        if not is_superseded(key, item, standing, row) and (rating := _new_rating(key, item, standing, row))
    ]
    # As in `run`, ratings from a file pass the gates.
    decisions = [Decision(Act.ADMIT, row.rater)] if row.scores and was_excluded else []
    return replace(
        item,
        ratings=(*item.ratings, *ratings),
        decisions=(*item.decisions, *decisions),
        reworded={key: was for key, was in item.reworded.items() if all(key != each.criterion for each in ratings)},
    )


def is_superseded(key: str, item: Item, standing: CurrentRatings, row: RatedRow) -> bool:
    """The cell seems to be older than the rating that stands, which it must not undo."""
    answer, stands, changed = row.scores[key], standing.ratings.get(key), row.origin.changed if row.origin else None
    if stands is None or not (stands.is_correction or stands.round):
        return False
    if stands.is_correction and isinstance(stands.rater, FileRater):
        own = [each.rater for each in item.ratings if (each.criterion, each.answer) == (key, answer)]
        if is_replayed(row.rater, own, stands.rater):
            return True
    if changed is None:
        is_as_given = answer in _answers_given_with(row.rationales.get(key), key, item)
        return bool(stands.round) and is_as_given and not row.rater.is_signed
    # Signing an older row, and changing nothing else in it, takes a correction back: unless it asked for a signature.
    is_only_signed = changed <= {"author", "reason"} and not (row.origin and row.origin.was_flagged)
    takes_it_back = stands.is_correction and is_only_signed
    return changed.isdisjoint((key, f"{key}_rationale")) and not takes_it_back


def is_replayed(by: FileRater, earlier: Sequence[Rater], latest: FileRater) -> bool:
    """This very row has said so before, and someone else has spoken since."""
    return by.is_signed and by in earlier and latest.author != by.author


def refuse_outdated(standing: CurrentRatings, row: RatedRow, path: Path) -> None:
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
    return f"{failure.cause} Correct them." if failure and failure.kind is FailureKind.BROKEN_RULE else ""


def default_fault(entry: Entry) -> str:
    """The same, where the rating stage has a field that a row cannot give and no default stands in for."""
    failure = entry.outcome.failure
    return f"{failure.cause} {failure.remedy}" if failure and failure.kind is FailureKind.MISFIT else ""


def _new_rating(key: str, item: Item, standing: CurrentRatings, row: RatedRow) -> Rating | None:
    answer, rationale, earlier = row.scores[key], row.rationales.get(key), standing.ratings.get(key)
    if (given_with := _answers_given_with(rationale, key, item)) and answer not in given_with:
        rationale = None
    same_answer = earlier if earlier and earlier.answer == answer else None
    if rationale is None or (earlier and rationale.split() == earlier.rationale.split()):
        if same_answer:
            return None
        rationale = row.rater.reason or NO_RATIONALE  # the earlier one argued for another rating
    quote = same_answer.quote if same_answer else None
    return Rating(key, answer, rationale, row.rater, quote)


def _answers_given_with(rationale: str | None, key: str, item: Item) -> set[Answer]:
    if rationale is None:
        return set()
    return {
        each.answer for each in item.ratings if each.criterion == key and each.rationale.split() == rationale.split()
    }
