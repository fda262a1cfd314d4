"""How far two sets of ratings agree. Every figure comes with the number of items that it rests on.

These types are also the layout of `compare --json`. Differences are B less A.
"""

from collections import Counter
from collections.abc import Mapping, Sequence
from fractions import Fraction

from msgspec import Struct

from engine.statistics.agreement import Pair, most_reliable_first, weighted_kappa
from engine.statistics.bootstrap import KappaInterval, kappa_intervals

ScorePair = tuple[int | Fraction, int | Fraction]


class CriterionAgreement(Struct, frozen=True):
    items: int
    agreement: float | None
    weighted_kappa: float | None
    kappa_interval: tuple[float, float] | None
    defined_resamples: int
    bias: float | None
    a_higher: int
    b_higher: int


class ScoreAgreement(Struct, frozen=True):
    items: int
    mean_difference: float | None
    mean_absolute_difference: float | None
    band_agreement: float | None
    bands: dict[str, dict[str, int]]
    """How many items go from each band of A to each of B."""


def criteria_agreement(pairs: Mapping[str, Sequence[Pair]]) -> dict[str, CriterionAgreement]:
    """From each criterion's pairs of answers. The least reliable comes last."""
    tables = {key: Counter(answers) for key, answers in pairs.items()}
    intervals = kappa_intervals(list(tables.values()))
    found = {key: _agreement(tables[key], interval) for key, interval in zip(tables, intervals, strict=True)}
    return {key: found[key] for key in most_reliable_first({key: each.weighted_kappa for key, each in found.items()})}


def score_agreement(
    scores: Sequence[ScorePair], bands: Sequence[tuple[str, str]], known: Sequence[str]
) -> ScoreAgreement:
    moves = Counter(bands)
    differences = [Fraction(b - a) for a, b in scores]
    return ScoreAgreement(
        items=len(scores),
        mean_difference=_mean(sum(differences), len(scores)),
        mean_absolute_difference=_mean(sum(map(abs, differences)), len(scores)),
        band_agreement=_mean(sum(a == b for a, b in bands), len(bands)),
        bands={a: {b: moves[a, b] for b in known} for a in known},
    )


def _agreement(table: Counter[Pair], interval: KappaInterval) -> CriterionAgreement:
    items = table.total()
    return CriterionAgreement(
        items=items,
        agreement=_mean(sum(amount for (a, b), amount in table.items() if a == b), items),
        weighted_kappa=weighted_kappa(table),
        kappa_interval=interval.bounds,
        defined_resamples=interval.defined_resamples,
        bias=_mean(sum(amount * (b - a) for (a, b), amount in table.items()), items),
        a_higher=sum(amount for (a, b), amount in table.items() if a > b),
        b_higher=sum(amount for (a, b), amount in table.items() if a < b),
    )


def _mean(total: int | Fraction, items: int) -> float | None:
    return float(Fraction(total, items)) if items else None
