"""Add up the items of a review."""

import math
from collections.abc import Iterable

from msgspec import Struct

from engine.domain.outcomes import Calculation, ClockReading
from engine.scoring.clock import MAX_POINTS, Clock, reading_at


class ReviewTotals(Struct, frozen=True):
    """How many items count, their average score, and the clock's reading after all of them."""

    counted: int
    """This is the number of items that have a calculation."""
    average: float | None
    """This is None if no item has a score."""
    clock: ClockReading | None


def review_totals(calculations: Iterable[Calculation | None], clock: Clock | None) -> ReviewTotals:
    """Return the totals of these calculations. None stands for an item that does not count."""
    counted = [each for each in calculations if each is not None]
    scores = [each.score for each in counted if each.score is not None]
    points = min(clock.initial_evidence_points + int(sum(scores)), MAX_POINTS) if clock else 0
    average = math.fsum(score / len(scores) for score in scores) if scores else None
    return ReviewTotals(len(counted), average, reading_at(points, clock) if clock else None)
