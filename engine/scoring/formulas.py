"""From answers to a score and a band, by a spec's formulas."""

from bisect import bisect_right
from collections.abc import Mapping, Sequence
from fractions import Fraction
from functools import cached_property
from typing import Any

from msgspec import Struct
from msgspec.structs import asdict

from engine.domain.criteria import Answer, Criterion
from engine.domain.outcomes import Calculation, Score
from engine.domain.ratings import Rating
from engine.errors import ExpressionError, quote
from engine.expressions import Expression
from engine.expressions.evaluation import Trace
from engine.expressions.functions import exact, plain
from engine.scoring.clock import Clock, advance, gap_closed_percent
from engine.trees import Tree

Answers = Mapping[str, Answer]


class ScoreNames(Struct, frozen=True):
    """What a spec calls the parts of its score."""

    value: str
    maximum: str
    band: str
    thresholds: str
    lowest_band: str


class Scoring:
    """A spec's criteria and formulas, with one config's constants."""

    def __init__(
        self,
        criteria: Sequence[Criterion],
        formulas: Mapping[str, Expression],
        names: ScoreNames,
        constants: Tree,
        clock: Clock | None,
    ) -> None:
        self.criteria = criteria
        self.formulas = formulas
        self.names = names
        self.constants = constants
        self.thresholds: dict[str, int | float] = constants[names.thresholds]
        self.bands = [names.lowest_band, *self.thresholds]
        self._band_starts = list(map(exact, self.thresholds.values()))
        self._clock = clock
        self._keys = [criterion.key for criterion in criteria]
        self._allowed = {criterion.key: set(criterion.answers) for criterion in criteria}
        self._derived: dict[tuple[Answer, ...], Tree] = {}
        self._calculations: dict[tuple[Answer, ...], Calculation] = {}

    def answers_of(self, ratings: Mapping[str, Rating]) -> dict[str, Answer]:
        """In the order of the criteria. A rating that is on none of their scales is left out."""
        return {
            key: rating.answer
            for key, allowed in self._allowed.items()
            if (rating := ratings.get(key)) and rating.answer in allowed
        }

    def scope(self, answers: Answers) -> Tree:
        """What a formula can read: the constants, and the answers by group."""
        scope: Tree = {"scoring": self.constants}
        for criterion in self.criteria:
            scope.setdefault(criterion.group, {})[criterion.key] = answers[criterion.key]
        return scope

    def derive(self, answers: Answers) -> Tree:
        """Each formula's exact value."""
        combination = self._combination(answers)
        if combination not in self._derived:
            scope = self.scope(answers)
            for name, formula in self.formulas.items():
                value = scope[name] = formula(scope)
                allowed = (int, Fraction) if name == self.names.value else (int, Fraction, bool, str)
                if type(value) not in allowed:
                    raise ExpressionError(f"{formula.place}: gives {quote(value)}.", "Make it give a number.")
            self._derived[combination] = {name: scope[name] for name in self.formulas}
        return self._derived[combination]

    def trace(self, answers: Answers) -> dict[str, Trace]:
        """How each formula's value came about."""
        scope = self.scope(answers) | self.derive(answers)
        return {name: formula.trace(scope) for name, formula in self.formulas.items()}

    def score(self, answers: Answers) -> Score:
        score: Score = self.derive(answers)[self.names.value]
        return score

    def band(self, score: Score) -> str:
        return self.bands[bisect_right(self._band_starts, score)]

    @cached_property
    def maximum(self) -> Score:
        """The score at the top of every scale, or above it where lowering one rating at a time pays."""
        best = {criterion.key: criterion.top for criterion in self.criteria}
        for criterion in self.criteria:
            best = max((best | {criterion.key: answer} for answer in reversed(criterion.answers)), key=self.score)
        return self.score(best)

    def values(self, answers: Answers) -> Tree:
        """A result's `calculation`, without the clock."""
        derived = self.derive(answers)
        summary = {self.names.maximum: self.maximum, self.names.band: self.band(derived[self.names.value])}
        return {name: plain(value) for name, value in (derived | summary).items()}

    def calculate(self, answers: Answers) -> Calculation:
        """Raises ValueError for a score that cannot go on the clock."""
        combination = self._combination(answers)
        if combination not in self._calculations:
            values = self.values(answers)
            score, band = values[self.names.value], values[self.names.band]
            share = gap_closed_percent(score, self._clock) if self._clock else None
            self._calculations[combination] = Calculation(self.score(answers), score, band, share, values)
        return self._calculations[combination]

    def _combination(self, answers: Answers) -> tuple[Answer, ...]:
        return tuple(map(answers.__getitem__, self._keys))


def calculate_score(
    assessment: Any, scoring: Scoring, clock: Clock | None = None, cumulative_points: int | None = None
) -> Tree:
    """One assessment's `calculation`, as in a result. Pass `config.scoring` and `config.clock`."""
    given = assessment if isinstance(assessment, Mapping) else assessment.model_dump()
    values = scoring.values({criterion.key: _answer_in(given, criterion) for criterion in scoring.criteria})
    if clock is None:
        return values
    points = clock.initial_evidence_points if cumulative_points is None else cumulative_points
    return values | {"clock": asdict(advance(points, values[scoring.names.value], clock))}


def _answer_in(assessment: Mapping[str, Any], criterion: Criterion) -> Answer:
    """The assessment may be nested as in a result, or flat."""
    group = assessment.get(criterion.group)
    given = (group if isinstance(group, Mapping) else assessment).get(criterion.key)
    level = criterion.level(given.get("score") if isinstance(given, Mapping) else given)
    if level is None:
        raise ValueError(f"{criterion.key} needs a whole rating from 0 to {criterion.top}")
    return level.key
