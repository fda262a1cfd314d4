"""What a scoring consists of: its criteria, the answers that they allow together, and what its formulas read."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

from msgspec import Struct

from engine.domain.checklists import CHECKLIST, POINTS_MET, POINTS_POSSIBLE, Checklist, entry_criterion
from engine.domain.criteria import NOT_APPLICABLE, Answer, Criterion, Scale, selection
from engine.domain.dialect import Dialect
from engine.domain.ratings import Rating
from engine.expressions import Expression
from engine.expressions.functions import exact
from engine.expressions.tree import VALUE_OF
from engine.expressions.words import Word
from engine.scoring.answers import Answers, RatingRules, by_group, in_formula
from engine.scoring.clock import Clock
from engine.scoring.derived import Bands, DecisionTable, Derived, Formula
from engine.trees import Tree


class ScoreNames(Struct, frozen=True):
    """The names of the derived values that lead a result. A name is empty where the spec has no such thing."""

    value: str = ""
    """This names the score."""
    maximum: str = ""
    """A result holds the highest possible score under this name."""
    band: str = ""
    """This names the value that is shown as an item's band: a set of bands, or a decision table of words."""


@dataclass(frozen=True, eq=False, repr=False)
class ScoringDefinition:
    """A spec's criteria and derived values, with one config's constants.

    A derived value is one that is worked out from the answers, by a formula, bands or a decision table. `Space` works
    them out for all combinations of answers at once, and `Scoring` for one item's answers.
    """

    criteria: Sequence[Criterion]
    derived: Mapping[str, Derived]
    """Each derived value comes after those that it reads."""
    names: ScoreNames
    constants: Tree
    clock: Clock | None = None
    conditions: Mapping[str, Expression] = field(default_factory=dict)
    """This holds the `when` of each criterion that has one."""
    rules: RatingRules = field(default_factory=RatingRules)
    checklist: Checklist | None = None
    dialect: Dialect = field(default_factory=Dialect)

    def for_item(self, fields: Mapping[str, Any]) -> Self:
        """Return the scoring with the criteria of the item's own checklist added, if the spec has a checklist."""
        return self.with_entries(self.checklist.criteria_of(fields)) if self.checklist else self

    def with_entries(self, entries: Sequence[Criterion]) -> Self:
        """Return a copy of the scoring with these criteria added, one for each entry of an item's checklist."""
        return replace(self, criteria=[*self.criteria, *entries])

    @cached_property
    def by_key(self) -> dict[str, Criterion]:
        """Return the criteria by their keys."""
        return {criterion.key: criterion for criterion in self.criteria}

    @property
    def measured(self) -> dict[str, Criterion]:
        """Return the criteria for which statistics are given, keyed by `statistics_key`. A checklist counts as one."""
        return self.by_key | ({CHECKLIST: entry_criterion(1, "Checklist")} if self.checklist else {})

    @cached_property
    def outcomes(self) -> dict[str, list[str]]:
        """Return the words that each set of bands and each decision table of words can give, lowest first.

        These are derived values, keyed by name, and are unrelated to the `Outcome` type.
        """
        return {name: each.words for name, each in self.derived.items() if not isinstance(each, Formula) and each.words}

    @property
    def bands(self) -> list[str]:
        """Return the words that the value named by `names.band` can give, lowest first."""
        return self.outcomes.get(self.names.band, [])

    @cached_property
    def value_names(self) -> list[str]:
        """Return the fields of a result's `calculation`, in order and without the clock."""
        formulas, bands, tables = (
            [name for name, each in self.derived.items() if isinstance(each, kind)]
            for kind in (Formula, Bands, DecisionTable)
        )
        points = [POINTS_MET, POINTS_POSSIBLE] if self.checklist else []
        return [*points, *formulas, *filter(None, [self.names.maximum]), *bands, *tables]

    def answers_of(self, ratings: Mapping[str, Rating]) -> dict[str, Answer]:
        """Return the ratings' answers in the order of the criteria, leaving out any that is off its scale."""
        return {
            key: rating.answer
            for key, allowed in self._allowed.items()
            if (rating := ratings.get(key)) and rating.answer in allowed
        }

    @cached_property
    def _allowed(self) -> dict[str, Criterion | set[Answer]]:
        """Return each criterion's valid answers for a quick `in` test: a set, or for a multi-select the criterion."""
        return {each.key: each if each.scale is Scale.MULTI else set(each.answers) for each in self.criteria}

    def applies(self, key: str, answers: Answers) -> bool | None:
        """Return whether a criterion's `when` holds: True if it has none, and None if an answer it reads is missing."""
        if not (condition := self.conditions.get(key)):
            return True
        if not self.read_by_condition(key) <= answers.keys():
            return None
        given = [criterion for criterion in self.criteria if criterion.key in answers]
        values = {criterion.key: in_formula(criterion, answers[criterion.key]) for criterion in given}
        return condition.holds(values | by_group(given, values))

    def read_by_condition(self, key: str) -> set[str]:
        """Return the keys of the criteria that this criterion's `when` reads."""
        reads = self.conditions[key].reads
        steps = {step for path in reads for step in path[:2]}
        whole_groups = {path[0] for path in reads if len(path) == 1}
        return {each.key for each in self.criteria if each.key in steps or each.group in whole_groups}

    def ruled_out(self, answers: Answers) -> dict[str, Answer]:
        """Return not_applicable for each unanswered criterion whose `when` the other answers make false."""
        found: dict[str, Answer] = {}
        for key in self.conditions:
            if key not in answers and self.applies(key, {**answers, **found}) is False:
                found[key] = NOT_APPLICABLE
        return found

    def condition_faults(self, answers: Answers) -> list[str]:
        """Return a sentence for each answer that is at odds with its criterion's `when`.

        A model is sent these words.
        """
        faults = []
        for key, condition in self.conditions.items():
            applies, is_skipped = self.applies(key, answers), answers[key] == NOT_APPLICABLE
            if applies and is_skipped and NOT_APPLICABLE not in self.by_key[key].allow:
                faults.append(f"{key} applies, since {condition.source}, so it cannot be {NOT_APPLICABLE}.")
            elif not applies and not is_skipped:
                faults.append(f"{key} must be {NOT_APPLICABLE}, since it applies only when {condition.source}.")
        return faults

    def allows(self, answers: Answers) -> bool:
        """Return whether the answers fit every `when` and keep the rules on ratings. Their scales are not checked."""
        return not self.condition_faults(answers) and all(
            rule.holds(self.rule_scope(answers)) for rule in self.rules.checks
        )

    def completed(self, answers: Answers, *, high: bool = False) -> dict[str, Answer]:
        """Return the answers with each missing one at the bottom of its scale, or at the top if `high` is set.

        A missing answer whose criterion does not apply becomes not_applicable.
        """
        filled = dict(answers)
        for each in (criterion for criterion in self.criteria if criterion.key not in answers):
            if not self.applies(each.key, filled):
                filled[each.key] = NOT_APPLICABLE
            elif each.scale is Scale.MULTI:
                filled[each.key] = selection(each.level_keys if high else ())
            else:
                filled[each.key] = each.top if high else each.levels[0].key
        return filled

    def arranged(self, by_key: Mapping[str, Any]) -> Tree:
        """Lay out a value for each criterion as formulas read it: as `group.key`, and also as plain `key`.

        Under the dialect option `basic_expressions`, a criterion that has a group is only in its group.
        """
        nested = by_group(self.criteria, by_key)
        return nested if self.dialect.basic_expressions else nested | dict(by_key)

    def scope(self, answers: Answers) -> Tree:
        """Return what a formula can read for these answers, other than derived values."""
        scope = self.arranged({each.key: in_formula(each, answers[each.key]) for each in self.criteria})
        scope |= {"scoring": self.constants, VALUE_OF: self.level_value}
        if self.checklist:
            entries = [criterion for criterion in self.criteria if criterion.is_from_item]
            scope[POINTS_MET] = sum(self.level_value(each.key, answers[each.key]) for each in entries)
            scope[POINTS_POSSIBLE] = sum(max(self.level_value(each.key, each.top), 0) for each in entries)
        return scope

    def rule_scope(self, answers: Answers) -> Tree:
        """Return what the rules on ratings can read for these answers."""
        cells = {each.key: {"score": in_formula(each, answers[each.key])} for each in self.criteria}
        return self.rules.settings | self.rules.scope(self.criteria, cells)

    def needed_for(self, names: set[str]) -> list[str]:
        """Return the derived values among these names and all that they depend on, in the order of evaluation."""
        needed = set(names)
        for name in reversed(list(self.derived)):
            if name in needed:
                needed |= self.derived[name].reads
        return [name for name in self.derived if name in needed]

    def level_value(self, key: str, answer: Any) -> Any:
        """Return a formula's `value(key)`: the `value` of the answer's level, or the level's key if it has none.

        A group gives a dict of its criteria's numbers, and a multi-select gives the sum over its chosen levels. An
        abstention raises TypeError.
        """
        if isinstance(answer, dict):
            return {member: self.level_value(member, part) for member, part in answer.items()}
        if isinstance(answer, list):
            return sum(self.level_value(key, chosen) for chosen in answer)
        if (level := self.by_key[key].level(answer.text if isinstance(answer, Word) else answer)) is None:
            raise TypeError(f"{answer!r} has no value")
        return level.key if level.value is None else exact(level.value)
