"""Compare any number of raters: all together, in pairs, and each against the rest.

These types are also the layout of the JSON that `compare` prints.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence

from msgspec import Struct

from engine.domain.criteria import Scale
from engine.expressions.functions import plain
from engine.operations.compare.sides import ClockTotal, Side, answers_by_unit, clock_total, scores_between
from engine.spec.methodology import Methodology
from engine.statistics.agreement import most_reliable_first
from engine.statistics.comparison import PairedRatings, ScoreAgreement
from engine.statistics.raters import Coincidences, OverallAgreement, overall


class CriterionAlpha(Struct, frozen=True):
    """Krippendorff's alpha for one criterion, over all raters."""

    alpha: float | None
    items: int
    """The number of items that have two ratings or more."""
    ratings: int
    scale: Scale


class RaterAgreement(Struct, frozen=True):
    """One rater's totals, and how far they agree with the rest."""

    name: str
    items: int
    scored: int
    total: float | None
    """The sum of the scored items' scores. It is None if the spec has no score."""
    clock: ClockTotal | None
    overall: OverallAgreement
    criteria: dict[str, PairedRatings]
    """The agreement with the other raters, by criterion. A bias is this rater's rating minus theirs."""
    alpha_without: dict[str, float | None]
    """How far the rest agree with one another."""


class PairAgreement(Struct, frozen=True):
    """How far two of the raters agree."""

    a: str
    b: str
    overall: OverallAgreement
    criteria: dict[str, PairedRatings]
    scores: ScoreAgreement


class ManyRaters(Struct, frozen=True):
    """The comparison of any number of raters."""

    methodology_profile: str
    criteria: dict[str, CriterionAlpha]
    """Each criterion's alpha, with the least reliable last."""
    raters: list[RaterAgreement]
    pairs: list[PairAgreement]
    """The pairs of raters that have rated anything in common."""


def compare_many(sides: Sequence[Side], methodology: Methodology) -> ManyRaters:
    """Return how far the sides agree: all together, in pairs, and each against the rest."""
    measured, units = methodology.scoring.measured, answers_by_unit(sides)
    found = {key: Coincidences(criterion, units[key].values()) for key, criterion in measured.items()}
    alphas = {key: each.alpha() for key, each in found.items()}
    found = {key: found[key] for key in most_reliable_first(alphas)}
    return ManyRaters(
        methodology.profile,
        {
            key: CriterionAlpha(alphas[key], each.items, each.ratings, measured[key].scale)
            for key, each in found.items()
        },
        [_rater_agreement(number, side, found, methodology) for number, side in enumerate(sides)],
        _pairs(sides, found, methodology),
    )


def _rater_agreement(
    number: int, side: Side, found: Mapping[str, Coincidences], methodology: Methodology
) -> RaterAgreement:
    """Return the totals of the side at index `number`, and its agreement with all the others."""
    criteria, clock = {key: each.against_the_rest(number) for key, each in found.items()}, methodology.clock
    scores = [each.exact_score for each in side.calculations.values() if each.exact_score is not None]
    return RaterAgreement(
        name=side.name,
        items=len(side.answers),
        scored=len(side.calculations),
        total=plain(sum(scores)) if scores else None,
        clock=clock_total(side.calculations.values(), clock) if clock else None,
        overall=overall(criteria.values()),
        criteria=criteria,
        alpha_without={key: each.alpha_without(number) for key, each in found.items()},
    )


def _pairs(sides: Sequence[Side], found: Mapping[str, Coincidences], methodology: Methodology) -> list[PairAgreement]:
    """Return the agreement of each pair of sides that have rated anything in common."""
    by_pair: dict[tuple[int, int], dict[str, PairedRatings]] = defaultdict(dict)
    for key, each in found.items():
        for numbers, paired in each.by_pair().items():
            by_pair[numbers][key] = paired
    pairs = ((sides[a], sides[b], by_pair[a, b]) for a, b in sorted(by_pair))
    return [
        PairAgreement(a.name, b.name, overall(criteria.values()), criteria, scores_between(a, b, methodology))
        for a, b, criteria in pairs
    ]
