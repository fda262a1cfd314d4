"""Estimate a sum over all items from a random sample. Each item adds a difference: a person's value minus a model's."""

from collections.abc import Sequence
from fractions import Fraction
from math import sqrt
from typing import NamedTuple, Self

import numpy as np

CONFIDENCE = 0.95
_WINNINGS_NEEDED = 2 / (1 - CONFIDENCE)  # at either end
_HALVINGS = 50

# The capital is spread over bettors, each of whom stakes a fixed share of theirs on every item. Bold ones get most,
# since they do best on the small samples that people rate. Any such spread keeps the guarantee.
_STAKES = 0.99 * 0.7 ** np.arange(16)
_SPREAD = 1 / ((np.arange(16) + 1) * (np.arange(16) + 2))

# Where Student's interval held in tools/simulate_audits.py.
_FEWEST_ITEMS = 30
_FEWEST_DIFFERENCES = 20
_MOST_SWAY = 0.75  # in standard errors: how far one item, of a kind that the sample has missed, could move the estimate
_ITEMS_FOR_A_SKEW = 25  # times its square: Cochran's rule

Number = int | Fraction


class Interval(NamedTuple):
    """The numbers from `low` to `high`."""

    low: float
    high: float

    @property
    def half_width(self) -> float:
        return (self.high - self.low) / 2

    def nearest(self, value: float) -> float:
        """Clamp a value to the interval."""
        return min(max(value, self.low), self.high)


class AuditSample(NamedTuple):
    """The differences that a sample found, and the limits on every item's difference.

    Each array is in the order of the draw, which was without replacement.
    """

    differences: np.ndarray
    """There is one difference for each item that was rated."""
    least: np.ndarray
    """This holds the least that each item's difference could be, whether or not the item was rated."""
    most: np.ndarray
    """This holds the most that each item's difference could be."""

    @classmethod
    def of(cls, differences: Sequence[Number], least: Sequence[Number], most: Sequence[Number]) -> Self:
        """Build a sample from exact numbers, converting them to arrays of floats."""
        return cls(*(np.array(numbers, dtype=float) for numbers in (differences, least, most)))

    @property
    def possible(self) -> Interval:
        """Return the interval in which the sum is certain to lie, whatever the unrated items turn out to be."""
        known, size = self.differences.sum(), len(self.differences)
        return Interval(float(known + self.least[size:].sum()), float(known + self.most[size:].sum()))

    def continued(self, size: int) -> "AuditSample":
        """Project the sample to a larger size, by repeating its differences, each clipped to its item's limits."""
        return self._replace(differences=np.resize(self.differences, size).clip(self.least[:size], self.most[:size]))


def estimated_sum(differences: Sequence[Number], items: int) -> Fraction:
    """Estimate the sum over all items, as the sample's mean difference times the number of items."""
    return Fraction(sum(differences) * items, len(differences))


def guaranteed_interval(sample: AuditSample) -> Interval:
    """Return an interval that contains the true sum in at least 95% of random samples, whatever the differences are.

    The guarantee covers every sample size at once, so an audit may stop at any point. The method is betting without
    replacement: Waudby-Smith and Ramdas, arXiv:2010.09686.
    """
    differences, least, most = sample
    return Interval(_lowest_sum(sample), -_lowest_sum(AuditSample(-differences, -most, -least)))


def _lowest_sum(sample: AuditSample) -> float:
    """Return the lower end of the guaranteed interval, found by bisection.

    A candidate sum implies a mean for the items that are still to be drawn. The candidate is ruled out if betting that
    each next difference beats that mean would have won enough.
    """
    differences, size = sample.differences, len(sample.differences)
    ruled_out, plausible = sample.possible
    sums_before = np.cumsum(differences) - differences
    items_left = len(sample.least) - np.arange(size)
    floors = np.minimum.accumulate(sample.least[::-1])[::-1][:size]
    for _ in range(_HALVINGS if size else 0):
        tried = (ruled_out + plausible) / 2
        room = (tried - sums_before) / items_left - floors
        returns = np.divide(differences - floors, room, out=np.ones(size), where=room > 0)
        growth = np.log1p(np.outer(_STAKES, returns - 1)).cumsum(axis=1)
        capital = _SPREAD @ np.exp(growth.clip(max=100)) / _SPREAD.sum()
        ruled_out, plausible = (tried, plausible) if capital.max() >= _WINNINGS_NEEDED else (ruled_out, tried)
    return ruled_out


def standard_error(sample: AuditSample) -> float:
    """Return the standard error of the estimated sum. The sample must have two differences or more."""
    size, items = len(sample.differences), len(sample.least)
    return items * sqrt((1 - size / items) * sample.differences.var(ddof=1) / size)


def student_interval(sample: AuditSample) -> Interval:
    """Return Student's 95% t interval for the sum.

    It is too narrow if the sample has missed rare, large differences, so check `student_holds` first.
    """
    from scipy.special import stdtrit

    estimate = len(sample.least) * float(sample.differences.mean())
    margin = float(stdtrit(len(sample.differences) - 1, (1 + CONFIDENCE) / 2)) * standard_error(sample)
    return Interval(estimate - margin, estimate + margin)


def student_holds(sample: AuditSample) -> bool:
    """Return whether Student's interval can be trusted for this sample.

    That needs enough rated items, unrated items and non-zero differences, and little skew. Also, one item with the most
    extreme possible difference must be unable to move the estimate by `_MOST_SWAY` standard errors.
    """
    differences, size = sample.differences, len(sample.differences)
    if min(size, len(sample.least) - size) < _FEWEST_ITEMS or np.count_nonzero(differences) < _FEWEST_DIFFERENCES:
        return False
    mean, deviation = differences.mean(), differences.std()
    reach = max(sample.most.max() - mean, mean - sample.least.min())
    if reach >= _MOST_SWAY * deviation * sqrt(size):
        return False
    skew = np.mean((differences - mean) ** 3) / deviation**3
    return bool(size >= _ITEMS_FOR_A_SKEW * skew**2)
