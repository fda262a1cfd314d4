"""A rubric's values over all of its combinations of answers at once."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property, partial, reduce
from typing import TYPE_CHECKING, Any

from engine.diagrams.lifting import Lifted, Lifter, Selection
from engine.diagrams.store import FAILED, FALSE, TRUE, Diagram, DiagramStore, UnprovedError
from engine.diagrams.sums import Sum
from engine.domain.checklists import CHECKLIST, MET, POINTS_MET, POINTS_POSSIBLE
from engine.domain.criteria import NOT_APPLICABLE, Answer, Criterion, LevelKey, Scale, selection
from engine.errors import ExpressionError
from engine.expressions import Expression
from engine.expressions.functions import exact
from engine.expressions.parsing import parse
from engine.expressions.tree import VALUE_OF
from engine.scoring.answers import Answers, in_formula
from engine.scoring.derived import Bands, DecisionTable, Formula, Row, cell_key

if TYPE_CHECKING:
    from engine.scoring.formulas import Scoring

_CHOSEN = None
"""In a multi-select's first variable: levels were chosen, and each has a variable of its own."""


class Variables:
    """The choices that make a combination. Criteria of one key, from two rubrics, share theirs."""

    def __init__(self, criteria: Sequence[Criterion]) -> None:
        self.choices: dict[tuple[str, LevelKey | None], list[Any]] = {}
        """By criterion and, for whether it is chosen, a multi-select's level."""
        for criterion in criteria:
            is_multi = criterion.scale is Scale.MULTI
            known = self.choices.setdefault((criterion.key, None), [])
            offered = [_CHOSEN, *criterion.abstentions] if is_multi else criterion.answers
            known += [answer for answer in offered if answer not in known]
            if is_multi:
                self.choices |= {(criterion.key, key): [False, True] for key in criterion.level_keys}
        self.numbers = {name: number for number, name in enumerate(self.choices)}
        self.store = DiagramStore(list(map(len, self.choices.values())))

    def diagram(self, key: str, level: LevelKey | None, reading: Callable[[Any], Any]) -> Diagram:
        return self.store.variable(self.numbers[key, level], list(map(reading, self.choices[key, level])))

    def levels_of(self, key: str) -> list[LevelKey]:
        return [level for owner, level in self.choices if owner == key and level is not None]

    def positions(self, answers: Answers) -> list[int]:
        positions = []
        for (key, level), choices in self.choices.items():
            chosen = answer if isinstance(answer := answers[key], tuple) else None
            own = (answer if chosen is None else _CHOSEN) if level is None else level in (chosen or ())
            positions.append(choices.index(own))
        return positions

    def smallest(self, condition: Diagram) -> dict[str, Answer] | None:
        if (positions := self.store.smallest(condition)) is None:
            return None
        picked = {name: choices[at] for (name, choices), at in zip(self.choices.items(), positions, strict=True)}
        return {
            key: selection(each for each in self.levels_of(key) if picked[key, each]) if answer is _CHOSEN else answer
            for (key, level), answer in picked.items()
            if level is None
        }


class Space:
    """Anything here may raise UnprovedError. Ask within `attempt`."""

    def __init__(self, scoring: Scoring, variables: Variables | None = None) -> None:
        self.scoring = scoring
        self.variables = variables or Variables(scoring.criteria)
        self.store = self.variables.store
        self._answers = {criterion.key: self._answer(criterion) for criterion in scoring.criteria}
        self._scope = scoring.arranged(self._answers) | {"scoring": self.store.leaf(scoring.constants)}
        self._scope[VALUE_OF] = scoring.level_value
        self._lifter = Lifter(self.store, self._scope)

    def add_checklist_points(self) -> None:
        """For one item's scoring, which has that item's entries among its criteria."""
        keys, value = [each.key for each in self.scoring.criteria if each.is_from_item], self.scoring.level_value
        self._scope[POINTS_MET] = Sum(
            self.store, tuple(self.variables.diagram(key, None, partial(value, key)) for key in keys)
        )
        self._scope[POINTS_POSSIBLE] = self.store.leaf(sum(max(value(key, MET), 0) for key in keys))

    @contextmanager
    def attempt(self) -> Iterator[None]:
        self.store.top_up_steps()
        try:
            yield
        except RecursionError:
            raise UnprovedError("its formulas are nested too deeply for so many criteria") from None

    def value(self, name: str) -> Lifted:
        """Only what it reads is worked out."""
        scoring, needed = self.scoring, self.scoring.needed_for({name})
        read = {name}.union(*(scoring.derived[other].reads for other in needed))
        if scoring.checklist and POINTS_MET not in self._scope and read & {CHECKLIST, POINTS_MET, POINTS_POSSIBLE}:
            raise UnprovedError("it depends on criteria that only the items hold")
        for other in (other for other in needed if other not in self._scope):
            self._scope[other] = self._derived(scoring.derived[other])
        if name == scoring.names.maximum and name not in self._scope:
            self._scope[name] = self.store.leaf(self.highest())
        found: Lifted = self._scope[name]
        return found

    def diagram(self, name: str) -> Diagram:
        return self._lifter.as_diagram(self.value(name))

    def value_at(self, diagram: Diagram, answers: Answers) -> Any:
        return self.store.contents[self.leaves_at([diagram], answers)[0]]

    def leaves_at(self, diagrams: Sequence[Diagram], answers: Answers) -> tuple[Diagram, ...]:
        positions, store, leaves = self.variables.positions(answers), self.store, []
        for diagram in diagrams:
            while not store.is_leaf(diagram):
                diagram = store.contents[diagram][positions[store.variables[diagram]]]
            leaves.append(diagram)
        return tuple(leaves)

    def failing(self, name: str) -> Diagram:
        """The legal combinations for which it cannot be worked out, although all that it reads can."""
        found = self.store.both(self._failing(name), self.legal)
        for other in sorted(self.scoring.derived[name].reads & self.scoring.derived.keys()):
            found = self.store.without(found, self._failing(other)) if found != FALSE else found
        return found

    def _failing(self, name: str) -> Diagram:
        derived = self.scoring.derived[name]
        if isinstance(derived, Bands) and derived.lowest:  # it has a band for any number
            return self._failing(derived.of)
        value = self.value(name)
        parts = value.terms if isinstance(value, Sum) else [self._lifter.as_diagram(value)]
        return reduce(self.store.either, map(self.store.failing, parts))

    def truth(self, expression: Expression) -> Diagram:
        for path in sorted(expression.reads, key=repr):
            self.value(str(path[0]))
        return self._lifter.truth(self._lifter.lift(parse(expression.source)))

    def highest(self) -> Any:
        return self.extreme(max)

    def extreme(self, pick: Callable[..., Any]) -> Any:
        """The score's, by `min` or `max`. None if no legal combination has one."""
        score = self.value(self.scoring.names.value)
        if isinstance(score, Sum):
            return score.extreme(self.legal, pick)
        return pick(
            self.store.values(self.store.choose(self.legal, self._lifter.as_diagram(score), FAILED)), default=None
        )

    @cached_property
    def possible(self) -> Diagram:
        """Each answer is on its scale, and is not_applicable where its `when` says so."""
        return self.possible_on(self.scoring.criteria)

    def possible_on(self, criteria: Sequence[Criterion]) -> Diagram:
        store, found = self.store, TRUE
        for criterion in reversed(criteria):
            found = store.both(self._is_on_scale(criterion), found)
            if condition := self.scoring.conditions.get(criterion.key):
                is_skipped = self.variables.diagram(criterion.key, None, lambda answer: answer == NOT_APPLICABLE)
                if_it_applies = TRUE if NOT_APPLICABLE in criterion.allow else store.without(TRUE, is_skipped)
                fits = store.choose(self.truth(condition), if_it_applies, is_skipped)
                found = store.both(store.where(bool, fits), found)
        return found

    @cached_property
    def legal(self) -> Diagram:
        """Possible, and allowed by the rules on ratings."""
        return reduce(self.store.both, (self.store.where(bool, holds) for holds in self.rule_truths), self.possible)

    @cached_property
    def rule_truths(self) -> list[Diagram]:
        rules = self.scoring.rules
        if not rules.checks:
            return []
        cells = {each.key: {"score": self._answers[each.key]} for each in self.scoring.criteria}
        settings = {name: self.store.leaf(exact(value)) for name, value in rules.settings.items()}
        lifter = Lifter(self.store, settings | rules.scope(self.scoring.criteria, cells))
        return [lifter.truth(lifter.lift(parse(check.source))) for check in rules.checks]

    def _answer(self, criterion: Criterion) -> Lifted:
        def reading(answer: Any) -> Any:
            # Beside a longer scale from another rubric, a position stops at this one's top.
            if criterion.counts_from_zero and type(answer) is int:
                return min(answer, len(criterion.levels) - 1)
            return answer if answer is _CHOSEN else in_formula(criterion, answer)

        given = self.variables.diagram(criterion.key, None, reading)
        if criterion.scale is not Scale.MULTI:
            return given
        levels = selection(criterion.level_keys)
        return Selection(given, {level: self.variables.diagram(criterion.key, level, bool) for level in levels})

    def _is_on_scale(self, criterion: Criterion) -> Diagram:
        variables, store, key = self.variables, self.store, criterion.key

        def fits(answer: Any) -> bool:
            if answer is _CHOSEN:
                return criterion.scale is Scale.MULTI
            return answer in criterion or (criterion.counts_from_zero and type(answer) is int and answer > 0)

        found, has_levels = variables.diagram(key, None, fits), variables.diagram(key, None, lambda a: a is _CHOSEN)
        for level in variables.levels_of(key):
            may_be_chosen = has_levels if criterion.level(level) else FALSE
            found = store.both(store.choose(variables.diagram(key, level, bool), may_be_chosen, TRUE), found)
        return found

    def _derived(self, derived: Formula | Bands | DecisionTable) -> Lifted:
        if isinstance(derived, DecisionTable):
            inputs = [self.store.apply(cell_key, self._lifter.as_diagram(self._scope[name])) for name in derived.inputs]
            otherwise = self._looked_up(derived, derived.rows, inputs, FAILED)
            return self._looked_up(derived, derived.overrides, inputs, otherwise)
        if isinstance(derived, Bands):
            return self.store.apply(_failing_plainly(derived.band), self._lifter.as_diagram(self._scope[derived.of]))
        value = self._lifter.lift(parse(derived.expression.source))
        if isinstance(value, Sum):
            return value
        return self.store.apply(_failing_plainly(derived.checked), self._lifter.as_diagram(value))

    def _looked_up(
        self, table: DecisionTable, rows: Sequence[Row], inputs: list[Diagram], otherwise: Diagram
    ) -> Diagram:
        store = self.store
        gives: dict[Any, Diagram] = {}
        for row in rows:
            tests = [store.where(cell.__contains__, key) for cell, key in zip(row.cells, inputs, strict=True) if cell]
            gives[row.outcome] = store.either(reduce(store.both, tests, TRUE), gives.get(row.outcome, FALSE))
        found, covered = otherwise, FALSE
        for outcome, condition in gives.items():
            unless_conflicting = store.choose(covered, FAILED, store.leaf(table.value_of(outcome)))
            found, covered = store.choose(condition, unless_conflicting, found), store.either(condition, covered)
        return store.choose(reduce(store.either, map(store.failing, inputs)), FAILED, found)


def _failing_plainly(function: Callable[[Any], Any]) -> Callable[[Any], Any]:
    """A diagram keeps only that a value fails. Its message comes from trying the counterexample."""

    def call(value: Any) -> Any:
        try:
            return function(value)
        except ExpressionError as error:
            raise ValueError from error

    return call
