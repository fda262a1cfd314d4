"""Means with their intervals, and the verdict on a paired difference. The items are treated as a random sample.

A difference is one rater's or system's value minus another's, on the same item.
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


class SampleMean(Struct, frozen=True):
    """The mean of some values, with its interval. For differences, that is the paired interval."""

    items: int
    mean: float
    low: float | None
    high: float | None
    """The interval has no ends if all of the values are equal, since they then show nothing of their spread."""

    @property
    def interval(self) -> tuple[float, float] | None:
        return None if self.low is None or self.high is None else (self.low, self.high)


def sample_mean(values: Sequence[Fraction], confidence: float = CONFIDENCE) -> SampleMean:
    """Return the mean of one or more values, with Student's interval."""
    from scipy.special import stdtrit  # it is slow to import, and most commands need no interval

    items, centre = len(values), float(mean(values))
    if len(set(values)) == 1:
        return SampleMean(items, centre, None, None)
    half_width = float(stdtrit(items - 1, (1 + confidence) / 2)) * sqrt(variance(values) / items)
    return SampleMean(items, centre, centre - half_width, centre + half_width)


def sample_share(part: int, whole: int) -> SampleMean:
    """Return a share of one or more items, with Wilson's interval, which has width and stays within 0 to 1."""
    squared = NormalDist().inv_cdf((1 + CONFIDENCE) / 2) ** 2
    centre = (part + squared / 2) / (whole + squared)
    half_width = sqrt(squared * (part * (whole - part) / whole + squared / 4)) / (whole + squared)
    low, high = centre - half_width if part else 0.0, centre + half_width if part < whole else 1.0
    return SampleMean(whole, part / whole, low, high)


def verdict_of(
    differences: Sequence[Fraction], confidence: float = CONFIDENCE, reach: Fraction = Fraction()
) -> Verdict:
    """Return `better` or `worse` if the interval would leave out 0 even with one more item against it.

    That item differs the other way, by as much as the largest difference, or by `reach` if that is more. Student's
    interval is too narrow where few items differ, or where a rare large difference has yet to be seen.
    """
    direction = 1 if sum(differences) > 0 else -1
    contrary = -direction * max(reach, *map(abs, differences))
    interval = sample_mean([*differences, contrary], confidence).interval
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
