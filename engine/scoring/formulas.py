"""From answers to a score, bands and other values, by a spec's formulas and tables."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

from msgspec import Struct

from engine.diagrams.store import UnprovedError
from engine.domain.checklists import CHECKLIST, POINTS_MET, POINTS_POSSIBLE, Checklist, entry_criterion
from engine.domain.criteria import NOT_APPLICABLE, Answer, Criterion, Scale, selection
from engine.domain.dialect import Dialect
from engine.domain.outcomes import Calculation, Score
from engine.domain.ratings import Rating
from engine.expressions import Expression
from engine.expressions.functions import exact, plain
from engine.expressions.tree import VALUE_OF
from engine.expressions.words import Word
from engine.scoring.answers import Answers, RatingRules, by_group, in_formula, with_words
from engine.scoring.clock import Clock, gap_closed_percent
from engine.scoring.derived import Bands, DecisionTable, Derived, Formula
from engine.scoring.space import Space
from engine.trees import Tree


class ScoreNames(Struct, frozen=True):
    """Which of the derived values lead. A name is empty where the spec has no such thing."""

    value: str = ""
    maximum: str = ""
    band: str = ""
    """A band or a table of words."""


@dataclass(frozen=True, eq=False, repr=False)
class Scoring:
    """A spec's criteria and derived values, with one config's constants."""

    criteria: Sequence[Criterion]
    derived: Mapping[str, Derived]
    """Each after those that it reads."""
    names: ScoreNames
    constants: Tree
    clock: Clock | None = None
    conditions: Mapping[str, Expression] = field(default_factory=dict)
    """By criterion: its `when`."""
    rules: RatingRules = field(default_factory=RatingRules)
    checklist: Checklist | None = None
    dialect: Dialect = field(default_factory=Dialect)

    def for_item(self, fields: Mapping[str, Any]) -> Self:
        """With the criteria that the item brings, if it brings any."""
        return self.with_entries(self.checklist.criteria_of(fields)) if self.checklist else self

    def with_entries(self, entries: Sequence[Criterion]) -> Self:
        return replace(self, criteria=[*self.criteria, *entries])

    @cached_property
    def by_key(self) -> dict[str, Criterion]:
        return {criterion.key: criterion for criterion in self.criteria}

    @property
    def measured(self) -> dict[str, Criterion]:
        """What statistics are given for, by `measured_as`."""
        return self.by_key | ({CHECKLIST: entry_criterion(1, "Checklist")} if self.checklist else {})

    @cached_property
    def outcomes(self) -> dict[str, list[str]]:
        """The words of each band and table, lowest first."""
        return {name: each.words for name, each in self.derived.items() if not isinstance(each, Formula) and each.words}

    @property
    def bands(self) -> list[str]:
        """The leading outcome's words."""
        return self.outcomes.get(self.names.band, [])

    @cached_property
    def value_names(self) -> list[str]:
        """The fields of a result's `calculation`, without the clock."""
        formulas, bands, tables = (
            [name for name, each in self.derived.items() if isinstance(each, kind)]
            for kind in (Formula, Bands, DecisionTable)
        )
        points = [POINTS_MET, POINTS_POSSIBLE] if self.checklist else []
        return [*points, *formulas, *filter(None, [self.names.maximum]), *bands, *tables]

    def answers_of(self, ratings: Mapping[str, Rating]) -> dict[str, Answer]:
        """In the order of the criteria. A rating that is on none of their scales is left out."""
        return {
            key: rating.answer
            for key, allowed in self._allowed.items()
            if (rating := ratings.get(key)) and rating.answer in allowed
        }

    @cached_property
    def _allowed(self) -> dict[str, Criterion | set[Answer]]:
        return {each.key: each if each.scale is Scale.MULTI else set(each.answers) for each in self.criteria}

    def applies(self, key: str, answers: Answers) -> bool | None:
        """Whether a criterion's `when` holds. None if an answer that it reads is missing."""
        if not (condition := self.conditions.get(key)):
            return True
        given = [criterion for criterion in self.criteria if criterion.key in answers]
        steps = {step for path in condition.reads for step in path[:2]}
        whole_groups = {path[0] for path in condition.reads if len(path) == 1}
        if any(each.key not in answers and (each.key in steps or each.group in whole_groups) for each in self.criteria):
            return None
        values = {criterion.key: in_formula(criterion, answers[criterion.key]) for criterion in given}
        return condition.holds(values | by_group(given, values))

    def ruled_out(self, answers: Answers) -> dict[str, Answer]:
        """The criteria that have no answer, and that the others' answers make not applicable."""
        found: dict[str, Answer] = {}
        for key in self.conditions:
            if key not in answers and self.applies(key, {**answers, **found}) is False:
                found[key] = NOT_APPLICABLE
        return found

    def misapplied(self, answers: Answers) -> list[str]:
        """What is wrong with the answers to criteria that have a `when`. A model is sent these words."""
        faults = []
        for key, condition in self.conditions.items():
            applies, is_skipped = self.applies(key, answers), answers[key] == NOT_APPLICABLE
            if applies and is_skipped and NOT_APPLICABLE not in self.by_key[key].allow:
                faults.append(f"{key} applies, since {condition.source}, so it cannot be {NOT_APPLICABLE}.")
            elif not applies and not is_skipped:
                faults.append(f"{key} must be {NOT_APPLICABLE}, since it applies only when {condition.source}.")
        return faults

    def allows(self, answers: Answers) -> bool:
        return not self.misapplied(answers) and all(rule.holds(self.rule_scope(answers)) for rule in self.rules.checks)

    def completed(self, answers: Answers, *, high: bool = False) -> dict[str, Answer]:
        """With each missing answer at the bottom of its scale, or the top, unless it does not apply."""
        whole = dict(answers)
        for each in (criterion for criterion in self.criteria if criterion.key not in answers):
            if not self.applies(each.key, whole):
                whole[each.key] = NOT_APPLICABLE
            elif each.scale is Scale.MULTI:
                whole[each.key] = selection(each.level_keys if high else ())
            else:
                whole[each.key] = each.top if high else each.levels[0].key
        return whole

    def arranged(self, by_key: Mapping[str, Any]) -> Tree:
        """Each criterion by its group and, where the dialect allows, by its key alone."""
        nested = by_group(self.criteria, by_key)
        return nested if self.dialect.basic_expressions else nested | dict(by_key)

    def scope(self, answers: Answers) -> Tree:
        """What a formula can read, other than derived values."""
        scope = self.arranged({each.key: in_formula(each, answers[each.key]) for each in self.criteria})
        scope |= {"scoring": self.constants, VALUE_OF: self.level_value}
        if self.checklist:
            entries = [criterion for criterion in self.criteria if criterion.is_from_item]
            scope[POINTS_MET] = sum(self.level_value(each.key, answers[each.key]) for each in entries)
            scope[POINTS_POSSIBLE] = sum(max(self.level_value(each.key, each.top), 0) for each in entries)
        return scope

    def rule_scope(self, answers: Answers) -> Tree:
        cells = {each.key: {"score": in_formula(each, answers[each.key])} for each in self.criteria}
        return self.rules.settings | self.rules.scope(self.criteria, cells)

    def needed_for(self, names: set[str]) -> list[str]:
        """The derived values among these and all that they read, in working order."""
        needed = set(names)
        for name in reversed(list(self.derived)):
            if name in needed:
                needed |= self.derived[name].reads
        return [name for name in self.derived if name in needed]

    def level_value(self, key: str, answer: Any) -> Any:
        """`value(key)`. For a group it is a table of its criteria's, and for a multi-select the sum of those chosen."""
        if isinstance(answer, dict):
            return {member: self.level_value(member, part) for member, part in answer.items()}
        if isinstance(answer, list):
            return sum(self.level_value(key, chosen) for chosen in answer)
        if (level := self.by_key[key].level(answer.text if isinstance(answer, Word) else answer)) is None:
            raise TypeError(f"{answer!r} has no value")
        return level.key if level.value is None else exact(level.value)

    def derive(self, answers: Answers) -> Tree:
        """Each derived value, exactly."""
        combination = self._combination(answers)
        if combination not in self._derivations:
            scope = self.scope(answers)
            for name, derived in self.derived.items():
                scope[name] = derived(scope)
            self._derivations[combination] = {name: scope[name] for name in self.value_names if name in scope}
        return self._derivations[combination]

    def derived_scope(self, answers: Answers) -> Tree:
        """With every derived value, so that any one of them can be traced."""
        return self.scope(answers) | self.derive(answers)

    def score(self, answers: Answers) -> Score:
        score: Score = self.derive(answers)[self.names.value]
        return score

    @cached_property
    def space(self) -> Space:
        return Space(self)

    @cached_property
    def maximum(self) -> Score | None:
        """The highest score of any legal combination. None if there is no score, or if that cannot be proved."""
        if not self.names.value or self.checklist:
            return None
        try:
            with self.space.attempt():
                highest: Score | None = self.space.highest()
            return highest
        except UnprovedError:
            return self._highest_found() if self.dialect.scores_everything else None

    def _highest_found(self) -> Score:
        best = self.completed({}, high=True)
        for criterion in self.criteria:
            best = max((best | {criterion.key: answer} for answer in reversed(criterion.answers)), key=self.score)
        return self.score(best)

    def values(self, answers: Answers) -> Tree:
        """A result's `calculation`, without the clock."""
        derived = self.derive(answers)
        return {name: plain(self.maximum if name == self.names.maximum else derived[name]) for name in self.value_names}

    def worded_assessment(self, assessment: Tree) -> Tree:
        return assessment if self.dialect.basic_expressions else with_words(self.criteria, assessment)

    def worded_calculation(self, values: Tree) -> Tree:
        """For gates and rules, in which a band or an outcome is ordered as it is in a formula."""
        if self.dialect.basic_expressions:
            return values
        return {
            name: Word(value, self.outcomes.get(name, ())) if isinstance(value, str) else value
            for name, value in values.items()
        }

    def calculate(self, answers: Answers) -> Calculation:
        """Raises ValueError for a score that cannot go on the clock."""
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
        """What items are ranked by: the score, or else the place of the leading outcome."""
        if calculation.score is None and calculation.band:
            return self.bands.index(calculation.band)
        return calculation.points

    @cached_property
    def _derivations(self) -> dict[tuple[Answer, ...], Tree]:
        return {}

    @cached_property
    def _calculations(self) -> dict[tuple[Answer, ...], Calculation]:
        return {}

    def _combination(self, answers: Answers) -> tuple[Answer, ...]:
        return tuple(map(answers.__getitem__, self.by_key))
