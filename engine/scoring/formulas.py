"""Work out a score, bands and other values from an item's answers, by a spec's formulas and tables."""

from dataclasses import dataclass
from functools import cached_property

from engine.diagrams.store import UnprovedError
from engine.domain.criteria import Answer
from engine.domain.outcomes import Calculation, Score
from engine.expressions.functions import plain
from engine.expressions.words import Word
from engine.scoring.answers import Answers, with_words
from engine.scoring.clock import gap_closed_percent
from engine.scoring.definition import ScoringDefinition
from engine.scoring.space import Space
from engine.trees import Tree


@dataclass(frozen=True, eq=False, repr=False)
class Scoring(ScoringDefinition):
    """A scoring's definition, with the arithmetic that applies it. Each combination is worked out only once."""

    def derive(self, answers: Answers) -> Tree:
        """Return each derived value for these answers, with numbers as exact integers or fractions.

        The dict is cached, so callers must not change it.
        """
        combination = self._combination(answers)
        if combination not in self._derivations:
            scope = self.scope(answers)
            for name, derived in self.derived.items():
                scope[name] = derived(scope)
            self._derivations[combination] = {name: scope[name] for name in self.value_names if name in scope}
        return self._derivations[combination]

    def derived_scope(self, answers: Answers) -> Tree:
        """Return the scope with every derived value in it, so that any one of them can be traced."""
        return self.scope(answers) | self.derive(answers)

    def score(self, answers: Answers) -> Score:
        """Return the exact score for these answers."""
        score: Score = self.derive(answers)[self.names.value]
        return score

    @cached_property
    def space(self) -> Space:
        """Return this scoring's values over all combinations of answers. Every proof about it shares this one."""
        return Space(self)

    @cached_property
    def maximum(self) -> Score | None:
        """Return the highest score of any legal combination.

        It is None if the spec has no score or has a checklist, or if the proof fails. Under the dialect option
        `scores_everything`, a failed proof falls back on `_search_for_maximum`.
        """
        if not self.names.value or self.checklist:
            return None
        try:
            with self.space.attempt():
                highest: Score | None = self.space.highest()
            return highest
        except UnprovedError:
            return self._search_for_maximum() if self.dialect.scores_everything else None

    def _search_for_maximum(self) -> Score:
        """Return the best score found by starting at the top ratings and improving one criterion at a time.

        The search is greedy, so it may miss the true maximum, and it ignores the rules on ratings.
        """
        best = self.completed({}, high=True)
        for criterion in self.criteria:
            best = max((best | {criterion.key: answer} for answer in reversed(criterion.answers)), key=self.score)
        return self.score(best)

    def values(self, answers: Answers) -> Tree:
        """Return a result's `calculation` for these answers, without the clock."""
        derived = self.derive(answers)
        return {name: plain(self.maximum if name == self.names.maximum else derived[name]) for name in self.value_names}

    def worded_assessment(self, assessment: Tree) -> Tree:
        """Return an assessment for gates and rules, converted by `with_words` unless `basic_expressions` is set."""
        return assessment if self.dialect.basic_expressions else with_words(self.criteria, assessment)

    def worded_calculation(self, values: Tree) -> Tree:
        """Return a calculation for gates and rules, with each text as a Word unless `basic_expressions` is set."""
        if self.dialect.basic_expressions:
            return values
        return {
            name: Word(value, self.outcomes.get(name, ())) if isinstance(value, str) else value
            for name, value in values.items()
        }

    def calculate(self, answers: Answers) -> Calculation:
        """Return the calculation for these answers. Raise ValueError for a score that cannot go on the clock."""
        combination = self._combination(answers)
        if combination not in self._calculations:
            values = self.values(answers)
            exact_score, score = self.derive(answers).get(self.names.value), values.get(self.names.value)
            share = gap_closed_percent(values[self.names.value], self.clock) if self.clock else None
            self._calculations[combination] = Calculation(
                exact_score, score, values.get(self.names.band), share, values
            )
        return self._calculations[combination]

    def sort_key(self, calculation: Calculation) -> int | float:
        """Return what items are ranked by: the score or, without one, the band's position in `bands`, or else 0."""
        if calculation.score is None and calculation.band:
            return self.bands.index(calculation.band)
        return calculation.points

    @cached_property
    def _derivations(self) -> dict[tuple[Answer, ...], Tree]:
        """Cache the results of `derive`, by combination of answers."""
        return {}

    @cached_property
    def _calculations(self) -> dict[tuple[Answer, ...], Calculation]:
        """Cache the results of `calculate`, by combination of answers."""
        return {}

    def _combination(self, answers: Answers) -> tuple[Answer, ...]:
        """Return the answers as a tuple in the order of the criteria, to serve as a cache key."""
        return tuple(map(answers.__getitem__, self.by_key))
