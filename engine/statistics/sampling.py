"""Estimate a sum over all items from a random sample. Each item adds a difference: a person's value minus a model's."""

from collections.abc import Sequence
from fractions import Fraction
from math import sqrt
from typing import NamedTuple, Self

import numpy as np

CONFIDENCE = 0.95
_WINNINGS_NEEDED = 2 / (1 - CONFIDENCE)  # at either end
_HALVINGS = 50
_WEIGHT_STEP = 0.25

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
    model: np.ndarray
    """This holds the model's value for each item."""

    @classmethod
    def of(
        cls, differences: Sequence[Number], least: Sequence[Number], most: Sequence[Number], model: Sequence[Number]
    ) -> Self:
        """Build a sample from exact numbers, converting them to arrays of floats."""
        return cls(*(np.array(numbers, dtype=float) for numbers in (differences, least, most, model)))

    @property
    def possible(self) -> Interval:
        """Return the interval in which the sum is certain to lie, whatever the unrated items turn out to be."""
        known, size = self.differences.sum(), len(self.differences)
        return Interval(float(known + self.least[size:].sum()), float(known + self.most[size:].sum()))

    def continued(self, size: int) -> "AuditSample":
        """Project the sample to a larger size, as if the further draws were its own items over again."""
        known = len(self.differences)
        others = (np.concatenate([np.resize(each[:known], size), each[size:]]) for each in self[1:])
        return AuditSample(np.resize(self.differences, size), *others)


def estimated_sum(differences: Sequence[Number], items: int) -> Fraction:
    """Estimate the sum over all items, as the sample's mean difference times the number of items."""
    return Fraction(sum(differences) * items, len(differences))


def guaranteed_interval(sample: AuditSample) -> Interval:
    """Return an interval that contains the true sum in at least 95% of random samples, whatever the differences are.

    The guarantee covers every sample size at once, so an audit may stop at any point. The method is betting without
    replacement: Waudby-Smith and Ramdas, arXiv:2010.09686.
    """
    differences, least, most, model = sample
    weights = model_weights(sample)
    return Interval(
        _lowest_sum(sample, weights), -_lowest_sum(AuditSample(-differences, -most, -least, -model), weights)
    )


def model_weights(sample: AuditSample) -> np.ndarray:
    """Return the weight that the model's value gets at each draw, from 0 to 1 in steps of `_WEIGHT_STEP`.

    It is the slope of people's values on the model's in the earlier draws, which begins at 1. A weight that does not
    depend on its own draw keeps the guarantee, and this one makes the bets steadier where the model is often wrong.
    """
    differences, size = sample.differences, len(sample.differences)
    if not (size and (variance := sample.model.var())):
        return np.ones(size)
    centred, earlier = sample.model[:size] - sample.model.mean(), np.arange(size).clip(min=1)
    products = _sums_before(differences * centred) - _sums_before(differences) * _sums_before(centred) / earlier
    squares = _sums_before(centred**2) - _sums_before(centred) ** 2 / earlier
    slopes = 1 + products / (squares + variance)  # as if one typical item had agreed
    return np.asarray(np.round(slopes / _WEIGHT_STEP) * _WEIGHT_STEP).clip(0, 1)


def _sums_before(values: np.ndarray) -> np.ndarray:
    """Return, for each position, the sum of the values before it."""
    return np.concatenate([[0], np.cumsum(values)])[:-1]


def _lowest_sum(sample: AuditSample, weights: np.ndarray) -> float:
    """Return the lower end of the guaranteed interval, found by bisection.

    Each draw shows a person's value minus the model's times its weight. A candidate sum implies a mean of that for the
    items that are still to be drawn. The candidate is ruled out if betting on more would have won enough.
    """
    size, unweighed = len(sample.differences), 1 - weights
    ruled_out, plausible = sample.possible
    items_left = len(sample.least) - np.arange(size)
    shown = sample.differences + unweighed * sample.model[:size]
    # The sum of the differences is all that is unknown in the sum of what the items left would show.
    known = unweighed * (sample.model.sum() - _sums_before(sample.model[:size])) - _sums_before(sample.differences)
    floors = np.empty(size)
    for share in np.unique(unweighed):
        least_left = np.minimum.accumulate((sample.least + share * sample.model)[::-1])[::-1][:size]
        floors[unweighed == share] = least_left[unweighed == share]
    for _ in range(_HALVINGS if size else 0):
        tried = (ruled_out + plausible) / 2
        room = (tried + known) / items_left - floors
        returns = np.divide(shown - floors, room, out=np.ones(size), where=room > 0)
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
