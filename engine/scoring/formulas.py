"""From ratings to a score and a band, by a spec's formulas."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import Any

from engine.errors import RubricateError, quote
from engine.expressions import Expression
from engine.expressions.functions import exact, plain
from engine.scoring.clock import Clock, advance
from engine.trees import Tree

Ratings = Mapping[str, int]


@dataclass(frozen=True)
class Criterion:
    key: str
    group: str
    label: str
    levels: Sequence[str]
    note: str = ""

    @property
    def top(self) -> int:
        return len(self.levels) - 1


class Scoring:
    """A spec's criteria and formulas, with one config's constants."""

    def __init__(
        self, criteria: Sequence[Criterion], formulas: Mapping[str, Expression], score: Tree, constants: Tree
    ) -> None:
        self.criteria = criteria
        self.formulas = formulas
        self.constants = constants
        self.score_field: str = score["value"]
        self.maximum_field: str = score["maximum"]
        self.band_field: str = score["band"]
        self.thresholds: Tree = constants[score["thresholds"]]
        self.bands: list[str] = [score["lowest_band"], *self.thresholds]
        self._derived: dict[tuple[int, ...], Tree] = {}

    def scope(self, ratings: Ratings) -> Tree:
        """What a formula can read: the constants, and the ratings by group."""
        scope: Tree = {"scoring": self.constants}
        for criterion in self.criteria:
            scope.setdefault(criterion.group, {})[criterion.key] = ratings[criterion.key]
        return scope

    def derive(self, ratings: Ratings) -> Tree:
        """Each formula's exact value."""
        combination = tuple(ratings[criterion.key] for criterion in self.criteria)
        if combination not in self._derived:
            scope = self.scope(ratings)
            for name, formula in self.formulas.items():
                value = scope[name] = formula(scope)
                allowed = (int, Fraction) if name == self.score_field else (int, Fraction, bool, str)
                if type(value) not in allowed:
                    raise RubricateError(f"{formula.place}: gives {quote(value)}. Make it give a number.")
            self._derived[combination] = {name: scope[name] for name in self.formulas}
        return self._derived[combination]

    def score(self, ratings: Ratings) -> Any:
        return self.derive(ratings)[self.score_field]

    def band(self, score: Any) -> str:
        return self.bands[sum(exact(score) >= exact(lowest) for lowest in self.thresholds.values())]

    @cached_property
    def maximum(self) -> Any:
        """The score at the top of every scale, or above it where lowering some rating pays."""
        best = {criterion.key: criterion.top for criterion in self.criteria}
        for criterion in self.criteria:
            best = max((best | {criterion.key: level} for level in range(criterion.top, -1, -1)), key=self.score)
        return self.score(best)

    def calculate(self, ratings: Ratings) -> Tree:
        """A result's `calculation`, without the clock."""
        derived = self.derive(ratings)
        summary = {self.maximum_field: self.maximum, self.band_field: self.band(derived[self.score_field])}
        return {name: plain(value) for name, value in (derived | summary).items()}

    def ratings_in(self, assessment: Mapping[str, Any]) -> dict[str, int]:
        """The valid ratings in an assessment, be it nested as in a result or flat. Others are left out."""
        found = {}
        for criterion in self.criteria:
            group = assessment.get(criterion.group)
            rating = (group if isinstance(group, Mapping) else assessment).get(criterion.key)
            rating = rating.get("score") if isinstance(rating, Mapping) else rating
            if type(rating) is int and 0 <= rating <= criterion.top:
                found[criterion.key] = rating
        return found


def calculate_score(
    assessment: Any, scoring: Scoring, clock: Clock | None = None, cumulative_points: int | None = None
) -> Tree:
    """One assessment's `calculation`, as in a result. Pass `config.scoring` and `config.clock`."""
    ratings = scoring.ratings_in(assessment if isinstance(assessment, Mapping) else assessment.model_dump())
    for criterion in scoring.criteria:
        if criterion.key not in ratings:
            raise ValueError(f"{criterion.key} needs a whole rating from 0 to {criterion.top}")
    calculation = scoring.calculate(ratings)
    if clock:
        points = clock.initial_evidence_points if cumulative_points is None else cumulative_points
        calculation["clock"] = advance(points, calculation[scoring.score_field], clock)
    return calculation
