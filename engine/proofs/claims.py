"""Prove the claims about a rubric's scoring. Each is proved, refuted by its smallest example, or left unproved."""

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
from engine.trees import Tree


def prove(scoring: Scoring, invariants: Iterable[Invariant] = ()) -> Iterator[Finding]:
    """Yield the findings on whether every value can be worked out and, if none fails, those of `_Prover.claims`."""
    try:
        prover = _Prover(scoring)
    except UnprovedError as error:
        yield _unproved("anything about the scoring", error)
        return
    computability = list(prover.computability())
    yield from computability
    # If a value can fail, the other claims would cover only the combinations for which it does not.
    if all(finding.status is not FindingStatus.FAIL for finding in computability):
        yield from prover.claims(invariants)


def always_works_out(scoring: Scoring) -> bool:
    """Return whether it is proved that no legal combination makes a derived value, a `when` or a rule fail.

    It is also False if a `when` never holds or no combination is legal. Formulas that depend on a checklist's points
    are not checked.
    """
    try:
        return all(finding.status is FindingStatus.OK for finding in _Prover(scoring).computability())
    except UnprovedError:
        return False


def _unproved(claim: str, error: UnprovedError) -> Finding:
    """Return the finding that a claim could not be settled, with the reason."""
    return Finding(FindingStatus.UNPROVED, f"{claim}: {error}.")


class _Prover:
    """The proofs about one scoring. They share its diagrams and its limit on steps."""

    def __init__(self, scoring: Scoring) -> None:
        self._scoring = scoring
        self._space = scoring.space
        self._store = scoring.space.store

    def computability(self) -> Iterator[Finding]:
        """Yield the findings on whether each `when`, each rule and each derived value can always be worked out.

        Formulas that depend on a checklist's points are skipped.
        """
        scoring, from_items = self._scoring, self._checklist_dependent_names()
        findings = self._attempt("that the conditions and rules can be worked out", self._prove_conditions)
        for name, derived in scoring.derived.items():
            # What a formula makes of an item's own points shows only with the item, and is checked when that is read.
            if name not in from_items or not isinstance(derived, Formula):
                findings += self._attempt(
                    f"that {name} can always be worked out", partial(self._prove_computable, name)
                )
        yield from findings
        if all(finding.status is FindingStatus.OK for finding in findings) and scoring.derived.keys() - from_items:
            exception = ", but for those that read an item's own points" if from_items else ""
            yield passed(f"every value can be worked out for {self._extent()}{exception}")

    def claims(self, invariants: Iterable[Invariant]) -> Iterator[Finding]:
        """Yield the findings on the highest score, directions, bands, the clock and the spec's invariants."""
        scoring, score = self._scoring, self._scoring.names.value
        if score and not scoring.checklist:
            yield from self._attempt("the highest score", self._prove_maximum)
        for name, derived in scoring.derived.items():
            if isinstance(derived, Formula):
                is_directed = name == score
            else:  # the score's own bands rise with it
                is_directed = derived.direction != "none" and not (isinstance(derived, Bands) and derived.of == score)
            if is_directed and any(criterion.direction != "none" for criterion in scoring.criteria):
                yield from self._attempt(f"the direction of {name}", partial(self._prove_direction, name))
            if isinstance(derived, Bands):
                yield from self._attempt(
                    f"that each band of {name} can be reached", partial(self._prove_bands_reachable, name, derived)
                )
        if scoring.clock:
            yield from self._attempt("that every score suits the clock", self._prove_whole_scores)
        for invariant in invariants:
            yield from self._attempt(f"the invariant '{invariant.name}'", partial(self._prove_invariant, invariant))

    def _attempt(self, claim: str, proof: Callable[[], Iterable[Finding]]) -> list[Finding]:
        """Run a proof and return its findings, or one finding that the claim is unproved if it meets a limit."""
        try:
            with self._space.attempt():
                return list(proof())
        except UnprovedError as error:
            return [_unproved(claim, error)]

    def _checklist_dependent_names(self) -> set[str]:
        """Return the names of a checklist's point totals and of the values that depend on them, which vary by item."""
        names = {POINTS_MET, POINTS_POSSIBLE} if self._scoring.checklist else set()
        for name, derived in self._scoring.derived.items():
            if derived.reads & names:
                names.add(name)
        return names

    def _prove_conditions(self) -> Iterator[Finding]:
        """Yield a failure if a `when` or a rule can raise, a `when` never holds, or no combination is legal."""
        space, scoring, store = self._space, self._scoring, self._store
        for key, condition in scoring.conditions.items():
            earlier = scoring.criteria[: list(scoring.by_key).index(key)]
            if found := self._smallest(store.both(store.failing(space.truth(condition)), space.possible_on(earlier))):
                yield self._failure_of(partial(scoring.applies, key, found), found)
                return
            if store.both(store.where(bool, space.truth(condition)), space.possible_on(earlier)) == FALSE:
                yield failed(f"{condition.place}: never holds, so {key} is never rated. Correct it.")
        for check, truth in zip(scoring.rules.checks, space.rule_truths, strict=True):
            if found := self._smallest(store.both(store.failing(truth), space.possible)):
                yield self._failure_of(partial(check.holds, scoring.rule_scope(found)), found)
        if space.legal == FALSE:
            yield failed("no ratings keep all of the rules. Loosen one.")

    def _prove_computable(self, name: str) -> Iterator[Finding]:
        """Yield a failure if some legal combination makes a derived value fail.

        Otherwise, yield a pass for a decision table, and nothing for a formula or bands.
        """
        derived = self._scoring.derived[name]
        if found := self._smallest(self._space.failing(name)):
            yield self._failure_of(lambda: derived(self._scope_for(derived.reads, found)), found)
        elif isinstance(derived, DecisionTable):
            yield passed(f"the table {name} has no gap and no conflict")

    def _prove_maximum(self) -> Iterator[Finding]:
        """Yield the finding that states the highest score."""
        yield passed(f"the highest score is {plain(self._space.highest())}")

    def _prove_direction(self, name: str) -> Iterator[Finding]:
        """Yield the finding on whether raising one rating can ever move a value the wrong way."""
        scoring, derived = self._scoring, self._scoring.derived[name]
        is_reversed = not isinstance(derived, Formula) and derived.direction == "down"
        what = "the score" if name == scoring.names.value else name
        if (step := wrong_step(self._space, name, is_reversed=is_reversed)) is None:
            is_plain = not is_reversed and all(criterion.direction != "down" for criterion in scoring.criteria)
            claim = f"never lowers {what}" if is_plain else f"never moves {what} against its direction"
            undirected = [
                each.key for each in scoring.criteria if each.direction == "none" and each.scale is Scale.ORDINAL
            ]
            exception = f", other than {first_few(undirected)}," if undirected else ""
            yield passed(f"raising one rating{exception} {claim} ({self._extent()})")
            return
        should_rise = (step.criterion.direction == "up") != is_reversed
        key = step.criterion.key
        verb, moves = ("lower", "falls") if should_rise else ("raise", "rises")
        example = self._counterexample_text(step.before, name)
        then = f"with {key}={step.after[key]} it {moves} to {self._value_text(step.after, name)}"
        remedy = "" if scoring.dialect.numbered_levels else f" If that is meant, set `direction` on {key}."
        yield failed(f"raising a rating can {verb} {what}. {example}; {then}.{remedy}")

    def _prove_bands_reachable(self, name: str, bands: Bands) -> Iterator[Finding]:
        """Yield a failure for each band that no legal combination gives, or else one pass."""
        numbers = self._legal_values(bands.of)
        reached = {str(bands.band(number)) for number in numbers}
        what = "score" if bands.of == self._scoring.names.value else bands.of
        for band in (band for band in bands.words if band not in reached):
            cause = f"the band {band} is unreachable: no ratings give it"
            yield failed(f"{cause}. The highest {what} is {plain(max(numbers))}. Move a threshold.")
        if len(reached) == len(bands.words):
            yield passed(f"each of the {len(reached)} bands of {name} can be reached")

    def _prove_whole_scores(self) -> Iterator[Finding]:
        """Yield a failure if a score can be negative or have a fraction, which a clock cannot take."""
        name = self._scoring.names.value
        unfit = self._store.where(lambda score: type(score) is not int or score < 0, self._space.diagram(name))
        if found := self._smallest(self._store.both(unfit, self._space.legal)):
            yield failed(f"a clock needs whole scores from 0 up. {self._counterexample_text(found, name)}.")

    def _prove_invariant(self, invariant: Invariant) -> Iterator[Finding]:
        """Yield the finding on whether an invariant's check holds for every legal combination that meets its `when`."""
        space, store = self._space, self._store
        applies = store.both(space.legal, space.truth(invariant.when))
        holds = store.choose(applies, space.truth(invariant.check), TRUE)
        if found := self._smallest(store.failing(holds)):
            reads = {str(path[0]) for each in (invariant.when, invariant.check) for path in each.reads}
            scope = self._scope_for(reads, found)
            yield self._failure_of(lambda: invariant.when.holds(scope) and invariant.check.holds(scope), found)
        elif found := self._smallest(store.without(TRUE, holds)):
            example = self._counterexample_text(found, self._scoring.names.value or self._scoring.names.band)
            yield failed(f"the invariant '{invariant.name}' is broken. {example}.")
        else:
            yield unbroken_invariant(invariant, store.count(applies), self._extent())

    def _smallest(self, condition: Diagram) -> Answers | None:
        """Return the combination that meets a condition with the least sum of positions, or None if none meets it."""
        return self._space.variables.smallest(condition)

    def _legal_values(self, name: str) -> list[Any]:
        """Return each value that the legal combinations give to a name."""
        return self._store.values(self._store.choose(self._space.legal, self._space.diagram(name), FAILED))

    def _extent(self) -> str:
        """Return the words for what a proof covers, such as "all 1,152 legal combinations"."""
        legal = "" if self._space.legal == TRUE else " legal"
        return f"all {self._store.count(self._space.legal):,}{legal} combinations"

    def _scope_for(self, names: set[str], answers: Answers) -> Tree:
        """Return a scope with only the derived values that these names need. Others may fail, or need a checklist."""
        scoring, scope = self._scoring, self._scoring.scope(answers)
        for name in scoring.needed_for(names):
            scope[name] = scoring.derived[name](scope)
        return scope | ({scoring.names.maximum: scoring.maximum} if scoring.names.maximum in names else {})

    def _failure_of(self, trial: Callable[[], object], answers: Answers) -> Finding:
        """Run a calculation that was proved to fail for these answers, and return its error as a finding.

        A diagram knows only that a value fails. The ordinary evaluator says why.
        """
        try:
            trial()
        except ExpressionError as error:
            remedy, reason = error.remedy, error.cause.rpartition("fails:")[2]
            if word := next((word for word in (UNKNOWN, NOT_APPLICABLE) if repr(word) in reason), ""):
                remedy = f"Say what it comes to, with an `if` or a table: '{word}' is never a zero."
            return failed(f"{error.cause} Smallest example: {self._answers_text(answers)}. {remedy}")
        raise AssertionError("a fault was proved, and did not happen")

    def _counterexample_text(self, answers: Answers, name: str) -> str:
        """Describe a counterexample, with the named value that it gives, unless that value depends on a checklist."""
        described = f"Smallest counterexample: {self._answers_text(answers)}"
        if not name or name in self._checklist_dependent_names():
            return described
        verb = "scores" if name == self._scoring.names.value else "gives"
        return f"{described} {verb} {self._value_text(answers, name)}"

    def _answers_text(self, answers: Answers) -> str:
        """Return a combination as text. If every scale counts from zero, only the ratings above zero are listed."""
        if not all(criterion.counts_from_zero for criterion in self._scoring.criteria):
            return ", ".join(f"{key}={answer_text(answer)}" for key, answer in answers.items())
        raised = [f"{key}={rating}" for key, rating in answers.items() if rating]
        rest = " and all else 0" if len(raised) < len(answers) else ""
        return f"{', '.join(raised)}{rest}" if raised else "every rating 0"

    def _value_text(self, answers: Answers, name: str) -> str:
        """Return the named value for these answers, as text. A score gets its band, if that needs no checklist."""
        names = self._scoring.names
        band = names.band if name == names.value and names.band not in self._checklist_dependent_names() else ""
        scope = self._scope_for({name, band}, answers)
        return f"{plain(scope[name])} ({scope[band]})" if band else str(plain(scope[name]))
