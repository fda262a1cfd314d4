"""What other rules would do: to the items, to every combination of ratings, and to the spec's claims."""

from collections.abc import Mapping
from contextlib import suppress

from msgspec import Struct

from engine.diagrams.store import Diagram, UnprovedError
from engine.domain.criteria import Answer
from engine.domain.outcomes import Calculation, Entry
from engine.editions.derivation import derive
from engine.errors import ExpressionError
from engine.operations.review.totals import ReviewTotals, review_totals
from engine.proofs.claims import always_works_out, prove
from engine.proofs.effects import CombinationEffect, effect_on_combinations
from engine.proofs.findings import Finding
from engine.scoring.formulas import Scoring
from engine.spec.methodology import Methodology


class Move(Struct, frozen=True):
    name: str
    before: Calculation | None
    after: Calculation | None
    """None where the item does not count."""


class RuleEffects(Struct, frozen=True):
    methodology: Methodology
    moves: list[Move]
    """The items that change a band or an outcome, or begin or cease to count."""
    scores_changed: int
    before: ReviewTotals
    after: ReviewTotals
    combinations: CombinationEffect
    findings: list[Finding]


def effects_of_rules(rules: Methodology, current: Methodology, entries: Mapping[str, Entry]) -> RuleEffects:
    """`entries` are under the current rules."""
    findings = list(prove(rules.scoring, rules.spec.invariants))
    before = [entry.outcome.calculation for entry in entries.values()]
    after = before if rules.values == current.values else _calculations(rules, current, list(entries.values()))
    pairs = [Move(*each) for each in zip(entries, before, after, strict=True)]
    outcomes = list(rules.scoring.outcomes)
    return RuleEffects(
        rules,
        [move for move in pairs if _changes_outcome(move, outcomes)],
        sum(bool(move.before and move.after and move.before.score != move.after.score) for move in pairs),
        review_totals(before, current.clock),
        review_totals(after, rules.clock),
        effect_on_combinations(current.scoring, rules.scoring),
        findings,
    )


def _changes_outcome(move: Move, names: list[str]) -> bool:
    before, after = move.before, move.after
    if before is None or after is None:
        return before is not after
    return any(before.values[name] != after.values[name] for name in names)


def _calculations(rules: Methodology, current: Methodology, entries: list[Entry]) -> list[Calculation | None]:
    """Where the same answers are sure to count, only the arithmetic is done again."""
    if not _reads_a_change_before_counting(rules, current) and always_works_out(rules.scoring):
        with suppress(ExpressionError, ValueError):
            shortcut = _Shortcut(rules.scoring)
            return [shortcut.calculation(entry) if entry.outcome.answers else None for entry in entries]
    return [derive(entry.item, rules).outcome.calculation for entry in entries]


class _Shortcut:
    """The proofs' diagrams tell which answers give one score and the same outcomes. Those share one calculation.

    So only a calculation's score and outcomes are the item's own.
    """

    def __init__(self, scoring: Scoring) -> None:
        self._scoring = scoring
        self._diagrams: list[Diagram] = []
        self._by_leaves: dict[tuple[Diagram, ...], Calculation] = {}
        self._by_answers: dict[tuple[Answer, ...], Calculation] = {}
        if not scoring.checklist:
            with suppress(UnprovedError), scoring.space.attempt():
                names = filter(None, (scoring.names.value, *scoring.outcomes))
                self._diagrams = [scoring.space.diagram(name) for name in names]

    def calculation(self, entry: Entry) -> Calculation:
        scoring, answers = self._scoring, entry.outcome.answers
        if not self._diagrams:
            return scoring.for_item(entry.item.fields).calculate(answers)
        if (combination := tuple(answers.values())) not in self._by_answers:
            if (leaves := scoring.space.leaves_at(self._diagrams, answers)) not in self._by_leaves:
                self._by_leaves[leaves] = scoring.calculate(answers)
            self._by_answers[combination] = self._by_leaves[leaves]
        return self._by_answers[combination]


def _reads_a_change_before_counting(rules: Methodology, current: Methodology) -> bool:
    rubric = rules.spec
    checks = [stage.when for stage in (*rubric.earlier_stages, rubric.rating_stage)]
    checks += [rule.check for rule in rubric.rating_rules]
    read = {str(path[0]) for check in checks for path in check.reads}
    return any(rules.values.get(name) != current.values.get(name) for name in read)
