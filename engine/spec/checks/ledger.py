"""Cross-checks of a ledger methodology's keys: unknown names, clashes and broken joins."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING

from engine.errors import suggest
from engine.expressions import Expression
from engine.expressions.functions import RESERVED_NAMES
from engine.spec.keys.ledger import Alert
from engine.trees import Tree

if TYPE_CHECKING:
    from engine.spec.ledger import Ledger, LedgerSource

SETS = ("every", "accepted", "rejected")
_TEMPLATES = ("article.md.j2", "log.md.j2", "notice.txt.j2")


def find_problems(ledger: Ledger) -> Iterator[str]:
    """Yield the faults in a ledger methodology that the schemas of its files cannot see."""
    yield from _formula_problems(ledger)
    yield from _change_problems(ledger)
    earlier: dict[str, LedgerSource] = {}
    for source in ledger.sources.values():
        yield from _source_problems(ledger, source, earlier)
        earlier[source.name] = source
    for name in _TEMPLATES if ledger.template_folder else ():
        if name not in ledger.templates:
            yield f"{ledger.template_folder}: there is no {name}. Add it."


def _source_problems(ledger: Ledger, source: LedgerSource, earlier: dict[str, LedgerSource]) -> Iterator[str]:
    """Yield the faults in one `[sources.NAME]` table. `earlier` has the sources above it, which alone it may join."""
    place, scoring = ledger.place(f"sources.{source.name}"), ledger.keys.scoring
    tables = [name for name, table in scoring.items() if isinstance(table, dict) and table]
    if not source.is_boolean and (table := ledger.keys.sources[source.name].outcomes) not in tables:
        yield f"{place}.outcomes: is not a table under [scoring]. {suggest(table, tables)}"
    for outcome in source.outcomes:
        if isinstance(outcome, str) and outcome != even_out(outcome):
            yield f"{place}.outcomes: '{outcome}' could never match. Write it as '{even_out(outcome)}'."
    if source.identity and not source.key:
        yield f"{place}.identity: means nothing without a key. Add a key, or remove it."
    if source.absent_outcome not in (None, *source.outcomes):
        yield f"{place}.absent_outcome: is unknown. {suggest(source.absent_outcome, source.outcomes)}"
    names: Tree = {"scoring": scoring, source.outcome: frozenset(source.outcomes)}
    joinable = [name for name, other in earlier.items() if len(other.key) == 1]
    for name, join in source.joins.items():
        if join.source not in joinable:
            cause = "is not an earlier source with a key of one field"
            yield f"{place}.joins.{name}.source: {cause}. {suggest(join.source, joinable)}"
            continue
        other = earlier[join.source]
        names[name] = {other.outcome: frozenset(other.outcomes)}
        for head, _, group in (field.partition(".") for field in source.groups.values()):
            if head == name and group not in other.groups:
                yield f"{place}.groups: {other.name} has no group '{group}'. {suggest(group, other.groups)}"
    yield from source.p.problems(names)
    yield from source.accepted.problems(names)


def _formula_problems(ledger: Ledger) -> Iterator[str]:
    """Yield a problem for each name that is taken twice, and each unknown name in a formula outside the sources."""
    constants, words = {"scoring": ledger.keys.scoring}, ledger.words
    reserved = [*RESERVED_NAMES, *SETS, "p", "source", "scoring", "verdict", "change", "timestamp", "by_type"]
    for name, uses in Counter([*reserved, *ledger.values, *ledger.metrics]).items():
        if uses > 1:
            yield f"{ledger.place('metrics')}: the name '{name}' is already taken. Choose another."
    single: Tree = constants | {"p": None, "accepted": None, "source": frozenset(ledger.sources)}
    overall: Tree = constants | {name: dict.fromkeys(["p", *ledger.values]) for name in SETS}
    for formulas, names in ((ledger.values, single), (ledger.metrics, overall)):
        for name, formula in formulas.items():
            yield from formula.problems(names)
            names[name] = None
    metrics = dict.fromkeys(ledger.metrics)
    outcome = {
        "unreadable_files": None,
        "verdict": frozenset([words.ok, words.attention]),
        "change": frozenset([words.first, words.stable, words.improved, words.regression]),
    }
    checks = [
        *((rule.check, ledger.defaults) for rule in ledger.constraints),
        *((part, single) for invariant in ledger.invariants for part in (invariant.when, invariant.check)),
        *((leaf, metrics | {"timestamp": None, "by_type": metrics}) for leaf in ledger.output.values()),
        (ledger.rank, metrics | single),
        (ledger.attention_when, metrics | constants),
        (ledger.notify_when, metrics | constants | outcome),
    ]
    for expression, names in checks:
        yield from expression.problems(names)


def _change_problems(ledger: Ledger) -> Iterator[str]:
    """Yield a problem for each unknown name under `[changes]`."""
    movement = {"scoring": ledger.keys.scoring} | dict.fromkeys(["before", "now", "change"])
    in_every_article = dict.fromkeys(name for name in ledger.changes if name in ledger.metrics_in_output)
    for name, rule in ledger.changes.items():
        if name not in ledger.metrics:
            yield f"{ledger.place('changes.' + name)}: is not a metric. {suggest(name, ledger.metrics)}"
        for formula, names in (
            (rule.regression, movement),
            (rule.improvement, movement),
            (rule.was_undefined, in_every_article),
            (rule.recovered, ledger.keys.output),
        ):
            yield from formula.problems(names) if formula else ()


def alert_problems(ledger: Ledger, alerts: Mapping[str, Alert]) -> Iterator[str]:
    """Yield a problem for each unknown name in an alert's `when` or `each`."""
    metrics = dict.fromkeys(ledger.metrics)
    groups = dict.fromkeys(group for source in ledger.sources.values() for group in source.groups)
    for name, alert in alerts.items():
        if alert.each and alert.each not in groups:
            yield f"alerts.{name}.each: is not a group of the sources. {suggest(alert.each, groups)}"
        tables = dict.fromkeys(["now"] if alert.each else ["now", "before", "change"], metrics)
        condition = Expression(alert.when, f"alerts.{name}.when")
        yield from condition.problems(tables | {"scoring": ledger.keys.scoring})


def even_out(outcome: str) -> str:
    """Normalise a ledger record's outcome for matching: `Timed-out` becomes `timed_out`."""
    return "_".join(outcome.lower().replace("-", " ").split())
