"""Turn a row of a ratings file into records on an item."""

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
    """Return the row's ratings, for an item that nobody has rated.

    A missing rationale becomes the row's reason if the row was exported with ratings, and otherwise NO_RATIONALE.
    """
    rationales, rater = row.rationales, row.rater
    default = row.reason if row.reason and row.origin and row.origin.was_rated else NO_RATIONALE
    return tuple([Rating(key, answer, rationales.get(key, default), rater) for key, answer in row.scores.items()])


def may_hide_a_correction(row: RatedRow, entry: Entry) -> bool:
    """Return whether a rating seems to have been changed in an exported row that has no checksum to tell which one.

    It seems so if the row has rationales, and gives an author or a reason or shows another score than the entry's.
    """
    origin = row.origin
    if not (origin and origin.was_rated and origin.changed is None and row.rationales):
        return False
    return row.rater.is_signed or shows_another_score(row, entry)


def shows_another_score(row: RatedRow, entry: Entry) -> bool:
    """Return whether the row's sheet showed a score that differs from the entry's."""
    if row.origin and (calculation := entry.outcome.calculation):
        with suppress(ValueError):
            return not isclose(float(row.origin.score.replace(",", ".")), calculation.points, rel_tol=1e-6)
    return False


def with_corrections(
    item: Item, current: CurrentRatings, row: RatedRow, *, was_excluded: bool, is_partial: bool = False
) -> Item:
    """Return the item with a new rating for each of the row's cells that changes an answer or a rationale.

    Cells for which `is_superseded` holds are skipped, and a criterion that gets a new rating leaves `reworded`. A row
    with ratings admits an item that `was_excluded` by a gate. If the row `is_partial`, its ratings are corrections even
    with nothing before them, so that no model replaces them.
    """
    ratings = [
        replace(rating, is_correction=bool(current.ratings) or is_partial)
        for key in row.scores
        if not is_superseded(key, item, current, row) and (rating := _new_rating(key, item, current, row))
    ]
    # As in `run`, ratings from a file pass the gates.
    decisions = [Decision(Act.ADMIT, row.rater)] if row.scores and was_excluded else []
    return replace(
        item,
        ratings=(*item.ratings, *ratings),
        decisions=(*item.decisions, *decisions),
        reworded={key: was for key, was in item.reworded.items() if all(key != each.criterion for each in ratings)},
    )


def is_superseded(key: str, item: Item, current: CurrentRatings, row: RatedRow) -> bool:
    """Return whether the row's cell for this criterion seems older than the current rating, which it must not undo."""
    answer, rating = row.scores[key], current.ratings.get(key)
    changed = row.origin.changed if row.origin else None
    if rating is None or not (rating.is_correction or rating.round):
        return False
    if rating.is_correction and isinstance(rating.rater, FileRater):
        own = [each.rater for each in item.ratings if (each.criterion, each.answer) == (key, answer)]
        if is_resubmitted(row.rater, own, rating.rater):
            return True
    if changed is None:  # with no checksums, only an earlier rationale shows that the cell was left alone
        is_as_given = answer in _answers_given_with(row.rationales.get(key), key, item)
        return bool(rating.round) and is_as_given and not row.rater.is_signed
    # Signing an older row and changing nothing else takes a correction back, unless the row was flagged for review.
    is_only_signed = changed <= {"author", "reason"} and not (row.origin and row.origin.was_flagged)
    takes_it_back = rating.is_correction and is_only_signed
    return changed.isdisjoint((key, f"{key}_rationale")) and not takes_it_back


def is_resubmitted(by: FileRater, earlier: Sequence[Rater], latest: FileRater) -> bool:
    """Return whether a row that is on record is being handed in again, after another author overrode it.

    `by` is the row, and must give an author or a reason. `earlier` are the raters on record with the same answer, edit
    or decision, and `latest` made the last change.
    """
    return by.is_signed and by in earlier and latest.author != by.author


def refuse_outdated_row(current: CurrentRatings, row: RatedRow, path: Path) -> None:
    """Raise an error if a row with no author or reason has the answer and rationale that a correction replaced.

    Such a row, left untouched in an older sheet, would undo the correction unnoticed.
    """
    if row.rater.is_signed:
        return
    for key, correction in current.latest_corrections.items():
        given, earlier = (row.scores.get(key), row.rationales.get(key)), correction.earlier
        if earlier and given == (earlier.answer, earlier.rationale) and earlier.answer != correction.rating.answer:
            remedy = "Remove the row, or give an author or a reason to undo the correction."
            raise RubricateError(f"{path}: {row.place}: {key} is as it was before a correction. {remedy}")


def broken_rule_fault(entry: Entry) -> str:
    """Return the rules that the entry's ratings break, with a remedy for a row's author, or "" if they break none."""
    failure = entry.outcome.failure
    return f"{failure.cause} Correct them." if failure and failure.kind is FailureKind.BROKEN_RULE else ""


def missing_default_fault(entry: Entry) -> str:
    """Return the cause and remedy if the entry failed because its extra fields are invalid, and otherwise "".

    That happens when the rating stage has a field that a row cannot give and no default fills.
    """
    failure = entry.outcome.failure
    return f"{failure.cause} {failure.remedy}" if failure and failure.kind is FailureKind.MISFIT else ""


def _new_rating(key: str, item: Item, current: CurrentRatings, row: RatedRow) -> Rating | None:
    """Return the rating that the row's cell adds, or None if it only repeats the current one.

    A rationale that was written for another answer is dropped, and the row's reason takes its place.
    """
    answer, rationale, earlier = row.scores[key], row.rationales.get(key), current.ratings.get(key)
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
    """Return the answers to this criterion that are on record with this rationale, apart from spacing."""
    if rationale is None:
        return set()
    return {
        each.answer for each in item.ratings if each.criterion == key and each.rationale.split() == rationale.split()
    }
