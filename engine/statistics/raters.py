"""Agreement among any number of raters, each of whom may have rated only some of the items."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping
from itertools import combinations
from math import sqrt

from msgspec import Struct

from engine.domain.criteria import Answer, Criterion
from engine.statistics.agreement import alpha_on
from engine.statistics.comparison import AnswerPair, PairedRatings, paired_ratings

Unit = Mapping[int, Answer]
"""What was said of one item on one criterion, by the rater's number."""


class Overall(Struct, frozen=True):
    """Over all criteria."""

    pairs: int
    agreement: float | None
    mean_kappa: float | None
    """Of the criteria that have one."""
    bias: float | None
    rmse: float | None


class Coincidences:
    """Which answers to one criterion came together, and from whom."""

    def __init__(self, criterion: Criterion, units: Iterable[Unit]) -> None:
        self._criterion = criterion
        self._units = Counter[tuple[Answer, ...]]()
        self._by_rater = defaultdict[int, Counter[tuple[tuple[Answer, ...], Answer]]](Counter)
        """The units that each has a part in, with that part."""
        self._by_pair = defaultdict[tuple[int, int], Counter[AnswerPair]](Counter)
        for unit in (unit for unit in units if len(unit) > 1):
            answers = tuple(sorted(unit.values(), key=str))
            self._units[answers] += 1
            for rater, answer in unit.items():
                self._by_rater[rater][answers, answer] += 1
            for a, b in combinations(sorted(unit), 2):
                self._by_pair[a, b][unit[a], unit[b]] += 1

    @property
    def items(self) -> int:
        """Those with two ratings or more."""
        return self._units.total()

    @property
    def ratings(self) -> int:
        return sum(len(answers) * amount for answers, amount in self._units.items())

    def alpha(self) -> float | None:
        return alpha_on(self._criterion, self._units)

    def alpha_without(self, rater: int) -> float | None:
        units = self._units.copy()
        for (answers, own), amount in self._by_rater[rater].items():
            units[answers] -= amount
            units[_without(answers, own)] += amount
        return alpha_on(self._criterion, +units)

    def against_the_rest(self, rater: int) -> PairedRatings:
        """Each of its answers, as B, is paired with every other rater's on that item."""
        pairs = Counter[AnswerPair]()
        for (answers, own), amount in self._by_rater[rater].items():
            for other, times in Counter(_without(answers, own)).items():
                pairs[other, own] += amount * times
        return paired_ratings(self._criterion, pairs)

    def by_pair(self) -> dict[tuple[int, int], PairedRatings]:
        """Of those who rated any item in common, the lower number first."""
        return {raters: paired_ratings(self._criterion, pairs) for raters, pairs in self._by_pair.items()}


def overall(criteria: Collection[PairedRatings]) -> Overall:
    mean_square = _weighted_mean((each.rmse and each.rmse**2, each.ranked) for each in criteria)
    return Overall(
        pairs=sum(each.pairs for each in criteria),
        agreement=_weighted_mean((each.agreement, each.pairs) for each in criteria),
        mean_kappa=_weighted_mean((each.weighted_kappa, 1) for each in criteria),
        bias=_weighted_mean((each.bias, each.ranked) for each in criteria),
        rmse=None if mean_square is None else sqrt(mean_square),
    )


def _without(answers: tuple[Answer, ...], one: Answer) -> tuple[Answer, ...]:
    index = answers.index(one)
    return answers[:index] + answers[index + 1 :]


def _weighted_mean(weighted: Iterable[tuple[float | None, int]]) -> float | None:
    known = [(value, weight) for value, weight in weighted if value is not None]
    return sum(value * weight for value, weight in known) / sum(weight for _, weight in known) if known else None
