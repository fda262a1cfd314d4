"""Statistics of agreement between ratings on an ordered scale. One that is undefined is None."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from fractions import Fraction
from itertools import permutations

Pair = tuple[int, int]


def weighted_kappa(pairs: Mapping[Pair, int]) -> float | None:
    """Cohen's kappa with quadratic weights, from how often each pair of ratings occurs."""
    total = sum(pairs.values())
    observed = sum(amount * (a - b) ** 2 for (a, b), amount in pairs.items())
    by_chance = sum(n * m * (a - b) ** 2 for (a, _), n in pairs.items() for (_, b), m in pairs.items())
    return float(1 - Fraction(total * observed, by_chance)) if by_chance and total > 1 else None


def ordinal_alpha(units: Iterable[Sequence[int]]) -> float | None:
    """Krippendorff's alpha. Each unit lists the ratings that it got; one with fewer than two says nothing."""
    coincidences: dict[Pair, Fraction] = {}
    totals: Counter[int] = Counter()
    for unit, amount in Counter(tuple(sorted(unit)) for unit in units if len(unit) > 1).items():
        counts = Counter(unit)
        totals.update({value: amount * times for value, times in counts.items()})
        for a, b in permutations(counts, 2):
            coincidences[a, b] = coincidences.get((a, b), 0) + Fraction(amount * counts[a] * counts[b], len(unit) - 1)

    def distance(a: int, b: int) -> Fraction:
        between = sum(amount for value, amount in totals.items() if min(a, b) <= value <= max(a, b))
        return (between - Fraction(totals[a] + totals[b], 2)) ** 2

    observed = sum(amount * distance(*pair) for pair, amount in coincidences.items())
    by_chance = sum(totals[a] * totals[b] * distance(a, b) for a, b in permutations(totals, 2))
    return float(1 - (totals.total() - 1) * observed / by_chance) if by_chance else None


def most_reliable_first(statistics: Mapping[str, float | None]) -> list[str]:
    """An undefined statistic comes first, so that the last is always one that was measured."""
    return sorted(statistics, key=lambda key: -2.0 if (value := statistics[key]) is None else -value)
