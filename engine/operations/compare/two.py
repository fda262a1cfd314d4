"""Two raters side by side.

These types are also the layout of `compare --json`.
"""

from collections.abc import Collection

from msgspec import Struct

from engine.domain.checklists import CHECKLIST, MAX_ENTRIES, blank_entries
from engine.domain.criteria import Answer
from engine.domain.outcomes import Calculation, Score
from engine.operations.compare.sides import ClockTotal, Side, clock_total, scores_between
from engine.scoring.answers import Answers
from engine.scoring.clock import Clock
from engine.scoring.consensus import distance
from engine.spec.methodology import Methodology
from engine.statistics.comparison import (
    CriterionAgreement,
    ScoreAgreement,
    criteria_agreement,
)

_DISAGREEMENTS_LISTED = 10


class Coverage(Struct, frozen=True):
    rated_in_a: int
    rated_in_b: int
    rated_in_both: int
    only_in_a: list[str]
    only_in_b: list[str]


class SideClocks(Struct, frozen=True):
    shared: ClockTotal | None
    all: ClockTotal | None


class RaterAnswer(Struct, frozen=True):
    score: Answer
    rationale: str | None


class RaterAnswers(Struct, frozen=True):
    a: RaterAnswer
    b: RaterAnswer


class Disagreement(Struct, frozen=True):
    id: str
    score_a: float | None
    score_b: float | None
    criteria: dict[str, RaterAnswers]


class TwoRaters(Struct, frozen=True):
    a: str
    b: str
    methodology_profile: str
    coverage: Coverage
    criteria: dict[str, CriterionAgreement]
    scores: ScoreAgreement
    clocks: dict[str, SideClocks] | None
    disagreements: list[Disagreement]


def compare_two(a: Side, b: Side, methodology: Methodology) -> TwoRaters:
    shared = sorted(a.answers.keys() & b.answers.keys())
    scored = {
        name: (a.calculations[name], b.calculations[name])
        for name in shared
        if name in a.calculations and name in b.calculations
    }
    measured = methodology.scoring.measured
    both = {
        name: _comparable(a, b, name) if methodology.spec.checklist else (a.answers[name], b.answers[name])
        for name in shared
    }
    keys = {key: [key] for key in methodology.scoring.by_key}
    if methodology.spec.checklist:
        keys[CHECKLIST] = [entry.key for entry in blank_entries(MAX_ENTRIES)]
    pairs = {
        pooled: [
            (first[key], second[key])
            for key in own
            for first, second in both.values()
            if key in first and key in second
        ]
        for pooled, own in keys.items()
    }
    only_in_a, only_in_b = sorted(a.answers.keys() - b.answers.keys()), sorted(b.answers.keys() - a.answers.keys())
    clock = methodology.clock
    return TwoRaters(
        a=a.name,
        b=b.name,
        methodology_profile=methodology.profile,
        coverage=Coverage(len(a.answers), len(b.answers), len(shared), only_in_a, only_in_b),
        criteria=criteria_agreement(pairs, measured),
        scores=scores_between(a, b, methodology),
        clocks={"a": _clocks(a, scored, clock), "b": _clocks(b, scored, clock)} if clock else None,
        disagreements=_disagreements(a, b, both, scored),
    )


def _comparable(a: Side, b: Side, name: str) -> tuple[Answers, Answers]:
    """An item's own criterion is the same on both sides only if it has the same words."""
    ours, theirs = a.criteria[name], b.criteria[name]
    alike = {key for key in ours.keys() & theirs.keys() if ours[key].label == theirs[key].label}
    return {key: answer for key, answer in a.answers[name].items() if key in alike}, b.answers[name]


def _clocks(side: Side, shared: Collection[str], clock: Clock) -> SideClocks:
    return SideClocks(clock_total(side, shared, clock), clock_total(side, side.calculations, clock))


def _disagreements(
    a: Side, b: Side, both: dict[str, tuple[Answers, Answers]], scored: dict[str, tuple[Calculation, Calculation]]
) -> list[Disagreement]:
    """Largest first: by the gap in score, and then by the gaps in ratings."""

    def gaps(name: str) -> dict[str, int]:
        (ours, theirs), criteria = both[name], a.criteria[name]
        return {
            key: distance(criteria[key], own, theirs[key]) for key, own in ours.items() if theirs.get(key, own) != own
        }

    def size(name: str) -> tuple[Score, int]:
        gap = scored[name][0].exact_points - scored[name][1].exact_points if name in scored else 0
        return max(gap, -gap), sum(differing[name].values())

    differing = {name: found for name in both if (found := gaps(name))}
    return [
        Disagreement(
            id=name,
            score_a=scored[name][0].score if name in scored else None,
            score_b=scored[name][1].score if name in scored else None,
            criteria={key: RaterAnswers(_opinion(a, name, key), _opinion(b, name, key)) for key in differing[name]},
        )
        for name in sorted(differing, key=size, reverse=True)[:_DISAGREEMENTS_LISTED]
    ]


def _opinion(side: Side, name: str, key: str) -> RaterAnswer:
    rating = side.ratings[name][key]
    return RaterAnswer(rating.answer, rating.rationale or None)
