"""Work out what other rules would do: to the items, to every combination of ratings, and to the spec's claims."""

from collections.abc import Callable, Mapping
from contextlib import suppress

from msgspec import Struct

from engine.diagrams.store import Diagram, UnprovedError
from engine.domain.answers import Answer
from engine.domain.outcomes import Calculation, Entry
from engine.errors import ExpressionError
from engine.operations.review.totals import ReviewTotals, review_totals
from engine.proofs.claims import always_works_out, prove
from engine.proofs.effects import CombinationEffect, effect_on_combinations
from engine.proofs.findings import Finding
from engine.scoring.extremes import resists_diagrams
from engine.scoring.formulas import Scoring
from engine.spec.methodology import Methodology


class OutcomeChange(Struct, frozen=True):
    """An item's calculation under the current rules and under the proposed ones. None means that it does not count."""

    item_id: str
    before: Calculation | None
    after: Calculation | None


class RuleEffects(Struct, frozen=True):
    """All that would change if `methodology` replaced the current rules."""

    methodology: Methodology
    outcome_changes: list[OutcomeChange]
    """These are the items that change a band or a decision table's result, or that begin or cease to count."""
    changes_by_outcome: dict[str, int]
    """For each band or decision table, by name, this many items count under both rules and get another result."""
    scores_changed: int
    before: ReviewTotals
    after: ReviewTotals
    combinations: CombinationEffect
    findings: list[Finding]
    """These say whether each of the spec's claims holds under the other rules."""


def effects_of_rules(
    rules: Methodology,
    current: Methodology,
    entries: Mapping[str, Entry],
    entry_under: Callable[[str, Methodology], Entry],
) -> RuleEffects:
    """Return what would change if `rules` replaced `current`. `entries` are the items under the current rules, by id.

    `entry_under` works out the item with an id under other rules, where no shortcut serves.
    """
    findings = list(prove(rules.scoring, rules.spec.invariants))
    before = [entry.outcome.calculation for entry in entries.values()]
    after = before if rules.values == current.values else _recalculate(rules, current, entries, entry_under)
    changes = [OutcomeChange(*each) for each in zip(entries, before, after, strict=True)]
    outcomes = list(rules.scoring.outcomes)
    pairs = [(change.before, change.after) for change in changes if change.before and change.after]
    return RuleEffects(
        rules,
        [change for change in changes if _changes_outcome(change, outcomes)],
        {name: sum(old.values[name] != new.values[name] for old, new in pairs) for name in outcomes},
        sum(old.score != new.score for old, new in pairs),
        review_totals(before, current.clock),
        review_totals(after, rules.clock),
        effect_on_combinations(current.scoring, rules.scoring),
        findings,
    )


def _changes_outcome(change: OutcomeChange, names: list[str]) -> bool:
    """Return whether any named band or decision table gives another result, or the item begins or ceases to count."""
    before, after = change.before, change.after
    if before is None or after is None:
        return before is not after
    return any(before.values[name] != after.values[name] for name in names)


def _recalculate(
    rules: Methodology,
    current: Methodology,
    entries: Mapping[str, Entry],
    entry_under: Callable[[str, Methodology], Entry],
) -> list[Calculation | None]:
    """Return each item's calculation under `rules`, or None for an item that does not count.

    If the new rules cannot change which items count, and their formulas cannot fail, the current answers are scored by
    `_CachingCalculator`. Otherwise each item is derived again in full.
    """
    if not _may_change_what_counts(rules, current) and always_works_out(rules.scoring):
        with suppress(ExpressionError, ValueError):
            calculator = _CachingCalculator(rules.scoring)
            return [
                calculator.calculation(entry) if entry.outcome.calculation or entry.outcome.answers else None
                for entry in entries.values()
            ]
    return [entry_under(item_id, rules).outcome.calculation for item_id in entries]


class _CachingCalculator:
    """Caches one calculation for all items with the same score and the same results of bands and decision tables.

    The decision diagrams tell which answers lead to those. So a calculation's other values may be another item's. With
    a checklist, or if diagrams would be slow or cannot be built, nothing is cached.
    """

    def __init__(self, scoring: Scoring) -> None:
        self._scoring = scoring
        self._diagrams: list[Diagram] = []
        self._by_leaves: dict[tuple[Diagram, ...], Calculation] = {}
        self._by_answers: dict[tuple[Answer, ...], Calculation] = {}
        if not (scoring.varies_by_item or resists_diagrams(scoring.space, set(scoring.derived))):
            with suppress(UnprovedError), scoring.space.attempt():
                names = filter(None, (scoring.names.value, *scoring.outcomes))
                self._diagrams = [scoring.space.diagram(name) for name in names]

    def calculation(self, entry: Entry) -> Calculation:
        """Return a calculation that has this item's score, and its results of bands and decision tables."""
        scoring, answers = self._scoring, entry.outcome.answers
        if not self._diagrams:
            return scoring.for_item(entry.item.fields).calculate(answers)
        if (combination := tuple(answers.values())) not in self._by_answers:
            if (leaves := scoring.space.leaves_at(self._diagrams, answers)) not in self._by_leaves:
                self._by_leaves[leaves] = scoring.calculate(answers)
            self._by_answers[combination] = self._by_leaves[leaves]
        return self._by_answers[combination]


def _may_change_what_counts(rules: Methodology, current: Methodology) -> bool:
    """Return whether a changed setting is read by a gate up to the rating stage, or by a rule on the ratings."""
    rubric = rules.spec
    checks = [stage.when for stage in (*rubric.earlier_stages, rubric.rating_stage)]
    checks += [rule.check for rule in rubric.rating_rules]
    read = {str(path[0]) for check in checks for path in check.reads}
    return any(rules.values.get(name) != current.values.get(name) for name in read)
