"""The difference between two raters or systems on the same items, with its interval and a verdict.

A difference is the second's value minus the first's, on one item. The items are treated as a random sample.
"""

from collections.abc import Sequence
from enum import StrEnum, auto
from fractions import Fraction
from math import ceil, floor, log10, sqrt
from statistics import NormalDist, mean, variance

from msgspec import Struct

CONFIDENCE = 0.95
_POWER = 0.8


class Verdict(StrEnum):
    """Whether the second of two sides does better than the first, where a higher value is better."""

    BETTER = auto()
    WORSE = auto()
    UNDECIDED = auto()


class PairedDifference(Struct, frozen=True):
    """The mean of some differences, with Student's paired interval for it."""

    items: int
    mean: float
    low: float | None
    high: float | None
    """The interval has no ends if all of the differences are equal, since they then show nothing of their spread."""

    @property
    def interval(self) -> tuple[float, float] | None:
        return None if self.low is None or self.high is None else (self.low, self.high)


def paired_difference(differences: Sequence[Fraction], confidence: float = CONFIDENCE) -> PairedDifference:
    """Return the mean of one or more differences, and its interval."""
    from scipy.special import stdtrit  # it is slow to import, and most commands need no interval

    items, centre = len(differences), float(mean(differences))
    if len(set(differences)) == 1:
        return PairedDifference(items, centre, None, None)
    half_width = float(stdtrit(items - 1, (1 + confidence) / 2)) * sqrt(variance(differences) / items)
    return PairedDifference(items, centre, centre - half_width, centre + half_width)


def verdict_of(differences: Sequence[Fraction], confidence: float = CONFIDENCE) -> Verdict:
    """Return `better` or `worse` if the interval would leave out 0 even with one more item against it.

    That item differs by as much as the largest difference, the other way. Student's interval is too narrow where few
    items differ, and a verdict that one item could undo is then not given.
    """
    direction = 1 if sum(differences) > 0 else -1
    interval = paired_difference([*differences, -direction * max(map(abs, differences))], confidence).interval
    if interval is None or interval[0] <= 0 <= interval[1]:
        return Verdict.UNDECIDED
    return Verdict.BETTER if direction > 0 else Verdict.WORSE


def items_to_decide(differences: Sequence[Fraction], gap: float) -> int:
    """Return about how many items in all would decide a true mean difference of `gap`, four times in five.

    The differences are of shares, and later items are taken to vary as these do. The figure has two significant digits.
    """
    largest = float(max(map(abs, differences))) or 1.0
    seen = float(variance(differences)) if len(differences) > 1 else 0.0
    # Where few items differ yet, the gap itself implies some spread. The second term pays for the contrary item.
    spread, normal = max(seen, gap * largest), NormalDist()
    needed = (normal.inv_cdf((1 + CONFIDENCE) / 2) + normal.inv_cdf(_POWER)) ** 2 * spread / gap**2 + 2 * largest / gap
    needed = max(needed, len(differences) + 1)
    step = 10 ** max(floor(log10(needed)) - 1, 0)
    return int(ceil(needed / step) * step)
