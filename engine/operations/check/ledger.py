"""Check that a ledger methodology is sound."""

from collections import Counter
from collections.abc import Iterator
from datetime import date
from pathlib import Path

from engine.errors import suggest
from engine.monitor.articles import Article
from engine.monitor.evaluation import evaluate, evaluate_empty, stopped_log
from engine.monitor.folding import FileCounts, Fold
from engine.monitor.methodology import LedgerMethodology
from engine.monitor.metrics import MetricCalculator, without_nan
from engine.operations.check.examples import check_examples, unmet_expectations
from engine.proofs.findings import Finding, failed, passed, unbroken_invariant
from engine.spec.keys.ledger import LedgerExample
from engine.spec.ledger import Case


def check_ledger(methodology: LedgerMethodology) -> Iterator[Finding]:
    """Yield the findings on the range of `p`, the invariants, the worked examples and the templates."""
    ledger = methodology.spec
    cases = {case: ledger.appraise(case, methodology.settings.scoring) for case in ledger.cases()}
    extent = f"all {len(cases):,} combinations of outcomes"
    yield passed(f"p is from 0 to 1 ({extent})")  # a config that breaks this does not load
    for invariant in ledger.invariants:
        applied = [case for case, scope in cases.items() if invariant.when(scope)]
        if case := next((case for case in applied if not invariant.check(cases[case])), None):
            yield failed(f"the invariant '{invariant.name}' is broken by {case[0]} with {ledger.describe(case)}.")
        else:
            yield unbroken_invariant(invariant, len(applied), extent)
    yield from check_examples(methodology, ledger.examples, _example_faults)
    yield from _check_templates(methodology, [case for case, scope in cases.items() if scope["accepted"]], list(cases))


def _check_templates(methodology: LedgerMethodology, accepted: list[Case], cases: list[Case]) -> Iterator[Finding]:
    """Render the article, the log, the notice and the alerts on made-up counts, and yield the findings.

    A faulty alert is a failed finding. Any other template that fails raises.
    """
    ledger = methodology.spec
    day = date(2000, 1, 1)
    prior = Article(day.isoformat(), dict.fromkeys(ledger.metrics, 0.5))
    evaluations = [evaluate_empty(methodology, [prior], day, "A cause.")]
    for counts in (Counter(cases), Counter(accepted), Counter(cases) - Counter(accepted)):
        groups: dict[str, dict[str | None, Counter[Case]]] = {
            name: {None: counts, "sample": counts} for source in ledger.sources.values() for name in source.groups
        }
        fold = Fold(counts, groups, [FileCounts("sample", skipped=1)], ["A remark."])
        for history, since in (([], None), ([prior], day)) if counts else ():
            evaluations.append(evaluate(methodology, fold, history, day, since, Path("sample")))
    stopped_log(methodology, "", "A cause.")
    yield passed("the article, the log and the notice render")
    yield from map(failed, sorted({alert.text for each in evaluations for alert in each.alerts if alert.is_faulty}))


def _example_faults(methodology: LedgerMethodology, example: LedgerExample) -> list[str]:
    """Return what is wrong with one worked example: unknown names, or metrics that are not as expected."""
    ledger, counts = methodology.spec, Counter[Case]()
    for entry in example.interactions:
        if not (source := ledger.sources.get(entry.source)):
            return [f"unknown source '{entry.source}'. {suggest(entry.source, ledger.sources)}"]
        joins, joined = entry.joins, ledger.joined(source)
        named = [(name, list(joined)) for name in joins] + [(entry.outcome, source.outcomes)]
        named += [(joins[name], other.outcomes) for name, other in joined.items() if name in joins]
        if faults := [f"unknown name '{word}'. {suggest(word, known)}" for word, known in named if word not in known]:
            return faults
        counts[source.name, entry.outcome, *map(joins.get, joined)] += entry.count
    calculator = MetricCalculator(methodology)
    metrics = calculator.measure(counts)
    return list(unmet_expectations(example.expect, without_nan(metrics) | {"verdict": calculator.verdict(metrics)}))
