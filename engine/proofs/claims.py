"""What is claimed of a rubric's scoring. Each claim is proved, refuted by its smallest example, or left unproved."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import Any

from engine.diagrams.store import FAILED, FALSE, TRUE, Diagram, UnprovedError
from engine.domain.checklists import POINTS_MET, POINTS_POSSIBLE
from engine.domain.criteria import NOT_APPLICABLE, UNKNOWN, Scale, answer_text
from engine.errors import ExpressionError, first_few
from engine.expressions.functions import plain
from engine.proofs.direction import wrong_step
from engine.proofs.findings import Finding, FindingStatus, failed, passed, unbroken_invariant
from engine.scoring.answers import Answers
from engine.scoring.derived import Bands, DecisionTable, Formula
from engine.scoring.formulas import Scoring
from engine.spec.base import Invariant


def prove(scoring: Scoring, invariants: Iterable[Invariant] = ()) -> Iterator[Finding]:
    try:
        prover = _Prover(scoring)
    except UnprovedError as error:
        yield _unproved("anything about the scoring", error)
        return
    groundwork = list(prover.groundwork())
    yield from groundwork
    if all(finding.status is not FindingStatus.FAIL for finding in groundwork):  # or the rest would speak of only some
        yield from prover.claims(invariants)


def always_works_out(scoring: Scoring) -> bool:
    """It is proved that no legal combination makes a value fail."""
    try:
        return all(finding.status is FindingStatus.OK for finding in _Prover(scoring).groundwork())
    except UnprovedError:
        return False


def _unproved(claim: str, error: UnprovedError) -> Finding:
    return Finding(FindingStatus.UNPROVED, f"{claim}: {error}.")


class _Prover:
    def __init__(self, scoring: Scoring) -> None:
        self._scoring = scoring
        self._space = scoring.space
        self._store = scoring.space.store

    def groundwork(self) -> Iterator[Finding]:
        """That each value can be worked out at all."""
        scoring, from_items = self._scoring, self._read_from_items()
        findings = self._tried("that the conditions and rules can be worked out", self._conditions)
        for name, derived in scoring.derived.items():
            # What a formula makes of an item's own points shows only with the item, and is checked when that is read.
            if name not in from_items or not isinstance(derived, Formula):
                findings += self._tried(f"that {name} can always be worked out", partial(self._totality, name))
        yield from findings
        if all(finding.status is FindingStatus.OK for finding in findings) and scoring.derived.keys() - from_items:
            but = ", but for those that read an item's own points" if from_items else ""
            yield passed(f"every value can be worked out for {self._extent()}{but}")

    def claims(self, invariants: Iterable[Invariant]) -> Iterator[Finding]:
        scoring, score = self._scoring, self._scoring.names.value
        if score and not scoring.checklist:
            yield from self._tried("the highest score", self._maximum)
        for name, derived in scoring.derived.items():
            if isinstance(derived, Formula):
                is_directed = name == score
            else:  # the score's own bands rise with it
                is_directed = derived.direction != "none" and not (isinstance(derived, Bands) and derived.of == score)
            if is_directed and any(criterion.direction != "none" for criterion in scoring.criteria):
                yield from self._tried(f"the direction of {name}", partial(self._direction, name))
            if isinstance(derived, Bands):
                yield from self._tried(f"that each band of {name} can be reached", partial(self._reach, name, derived))
        if scoring.clock:
            yield from self._tried("that every score suits the clock", self._whole_points)
        for invariant in invariants:
            yield from self._tried(f"the invariant '{invariant.name}'", partial(self._invariant, invariant))

    def _tried(self, claim: str, proof: Callable[[], Iterable[Finding]]) -> list[Finding]:
        try:
            with self._space.attempt():
                return list(proof())
        except UnprovedError as error:
            return [_unproved(claim, error)]

    def _read_from_items(self) -> set[str]:
        names = {POINTS_MET, POINTS_POSSIBLE} if self._scoring.checklist else set()
        for name, derived in self._scoring.derived.items():
            names |= {name} if derived.reads & names else set()
        return names

    def _conditions(self) -> Iterator[Finding]:
        space, scoring, store = self._space, self._scoring, self._store
        for key, condition in scoring.conditions.items():
            earlier = scoring.criteria[: list(scoring.by_key).index(key)]
            if found := self._smallest(store.both(store.failing(space.truth(condition)), space.possible_on(earlier))):
                yield self._fault(partial(scoring.applies, key, found), found)
                return
            if store.both(store.where(bool, space.truth(condition)), space.possible_on(earlier)) == FALSE:
                yield failed(f"{condition.place}: never holds, so {key} is never rated. Correct it.")
        for check, truth in zip(scoring.rules.checks, space.rule_truths, strict=True):
            if found := self._smallest(store.both(store.failing(truth), space.possible)):
                yield self._fault(partial(check.holds, scoring.rule_scope(found)), found)
        if space.legal == FALSE:
            yield failed("no ratings keep all of the rules. Loosen one.")

    def _totality(self, name: str) -> Iterator[Finding]:
        derived = self._scoring.derived[name]
        if found := self._smallest(self._space.failing(name)):
            yield self._fault(lambda: derived(self._scope_for(derived.reads, found)), found)
        elif isinstance(derived, DecisionTable):
            yield passed(f"the table {name} has no gap and no conflict")

    def _maximum(self) -> Iterator[Finding]:
        yield passed(f"the highest score is {plain(self._space.highest())}")

    def _direction(self, name: str) -> Iterator[Finding]:
        scoring, derived = self._scoring, self._scoring.derived[name]
        is_reversed = not isinstance(derived, Formula) and derived.direction == "down"
        what = "the score" if name == scoring.names.value else name
        if (step := wrong_step(self._space, name, is_reversed=is_reversed)) is None:
            is_plain = not is_reversed and all(criterion.direction != "down" for criterion in scoring.criteria)
            claim = f"never lowers {what}" if is_plain else f"never moves {what} against its direction"
            free = [each.key for each in scoring.criteria if each.direction == "none" and each.scale is Scale.ORDINAL]
            but = f", other than {first_few(free)}," if free else ""
            yield passed(f"raising one rating{but} {claim} ({self._extent()})")
            return
        should_rise = (step.criterion.direction == "up") != is_reversed
        key, (verb, moves) = step.criterion.key, ("lower", "falls") if should_rise else ("raise", "rises")
        then = f"with {key}={step.after[key]} it {moves} to {self._outcome(step.after, name)}"
        remedy = "" if scoring.dialect.numbered_levels else f" If that is meant, set `direction` on {key}."
        yield failed(f"raising a rating can {verb} {what}. {self._example(step.before, name)}; {then}.{remedy}")

    def _reach(self, name: str, bands: Bands) -> Iterator[Finding]:
        numbers = self._legal_values(bands.of)
        reached = {str(bands.band(number)) for number in numbers}
        what = "score" if bands.of == self._scoring.names.value else bands.of
        for band in (band for band in bands.words if band not in reached):
            cause = f"the band {band} is unreachable: no ratings give it"
            yield failed(f"{cause}. The highest {what} is {plain(max(numbers))}. Move a threshold.")
        if len(reached) == len(bands.words):
            yield passed(f"each of the {len(reached)} bands of {name} can be reached")

    def _whole_points(self) -> Iterator[Finding]:
        name = self._scoring.names.value
        unfit = self._store.where(lambda score: type(score) is not int or score < 0, self._space.diagram(name))
        if found := self._smallest(self._store.both(unfit, self._space.legal)):
            yield failed(f"a clock needs whole scores from 0 up. {self._example(found, name)}.")

    def _invariant(self, invariant: Invariant) -> Iterator[Finding]:
        space, store = self._space, self._store
        applies = store.both(space.legal, space.truth(invariant.when))
        holds = store.choose(applies, space.truth(invariant.check), TRUE)
        if found := self._smallest(store.failing(holds)):
            reads = {str(path[0]) for each in (invariant.when, invariant.check) for path in each.reads}
            scope = self._scope_for(reads, found)
            yield self._fault(lambda: invariant.when.holds(scope) and invariant.check.holds(scope), found)
        elif found := self._smallest(store.without(TRUE, holds)):
            example = self._example(found, self._scoring.names.value or self._scoring.names.band)
            yield failed(f"the invariant '{invariant.name}' is broken. {example}.")
        else:
            yield unbroken_invariant(invariant, store.count(applies), self._extent())

    def _smallest(self, condition: Diagram) -> Answers | None:
        return self._space.variables.smallest(condition)

    def _legal_values(self, name: str) -> list[Any]:
        return self._store.values(self._store.choose(self._space.legal, self._space.diagram(name), FAILED))

    def _extent(self) -> str:
        legal = "" if self._space.legal == TRUE else " legal"
        return f"all {self._store.count(self._space.legal):,}{legal} combinations"

    def _scope_for(self, names: set[str], answers: Answers) -> dict[str, Any]:
        """With only what those names need, since other values may fail, or need an item."""
        scoring, scope = self._scoring, self._scoring.scope(answers)
        for name in scoring.needed_for(names):
            scope[name] = scoring.derived[name](scope)
        return scope | ({scoring.names.maximum: scoring.maximum} if scoring.names.maximum in names else {})

    def _fault(self, trial: Callable[[], object], answers: Answers) -> Finding:
        """The ordinary arithmetic words the cause."""
        try:
            trial()
        except ExpressionError as error:
            remedy = error.remedy
            if word := next(
                (word for word in (UNKNOWN, NOT_APPLICABLE) if repr(word) in error.cause.rpartition("fails:")[2]), ""
            ):
                remedy = f"Say what it comes to, with an `if` or a table: '{word}' is never a zero."
            return failed(f"{error.cause} Smallest example: {self._described(answers)}. {remedy}")
        raise AssertionError("a fault was proved, and did not happen")

    def _example(self, answers: Answers, name: str) -> str:
        described = f"Smallest counterexample: {self._described(answers)}"
        if not name or name in self._read_from_items():
            return described
        return (
            f"{described} {'scores' if name == self._scoring.names.value else 'gives'} {self._outcome(answers, name)}"
        )

    def _described(self, answers: Answers) -> str:
        if not all(criterion.counts_from_zero for criterion in self._scoring.criteria):
            return ", ".join(f"{key}={answer_text(answer)}" for key, answer in answers.items())
        raised = [f"{key}={rating}" for key, rating in answers.items() if rating]
        rest = " and all else 0" if len(raised) < len(answers) else ""
        return f"{', '.join(raised)}{rest}" if raised else "every rating 0"

    def _outcome(self, answers: Answers, name: str) -> str:
        names = self._scoring.names
        band = names.band if name == names.value and names.band not in self._read_from_items() else ""
        scope = self._scope_for({name, band}, answers)
        return f"{plain(scope[name])} ({scope[band]})" if band else str(plain(scope[name]))
