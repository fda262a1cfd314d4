"""Named conditions that call for a notice, and leave the verdict alone. No I/O."""

import math
from collections.abc import Iterator, Mapping
from fractions import Fraction
from functools import cache

from msgspec import Struct

from engine.errors import ExpressionError, first_few
from engine.expressions import Expression
from engine.monitor.articles import Article, compared_form
from engine.monitor.folding import Fold
from engine.monitor.methodology import LedgerMethodology
from engine.monitor.metrics import MetricCalculator, defined, figures, shown_name
from engine.spec.base import reflowed
from engine.spec.ledger import Case
from engine.trees import Tree


class RaisedAlert(Struct, frozen=True):
    name: str
    text: str
    is_faulty: bool = False


def raised_alerts(
    methodology: LedgerMethodology, calculator: MetricCalculator, fold: Fold, now: Tree, prior: Article | None
) -> Iterator[RaisedAlert]:
    before = {name: prior.metrics.get(name) if prior else None for name in figures(now)}
    change = {name: None if was is None else now[name] - Fraction(was) for name, was in before.items()}
    constants = methodology.constants
    scope = constants | {"now": _rounded(now), "before": _rounded(before), "change": _rounded(change)}
    for name, alert in methodology.settings.alerts.items():
        condition = Expression(alert.when, f"alerts.{name}.when")
        try:
            if alert.each:
                members = _members_meeting(condition, calculator, fold.groups.get(alert.each, {}), constants)
                is_raised, details = bool(members), f"{alert.each} {first_few(members)}"
            else:
                is_raised, details = _is_met(condition, scope), _figures_read(condition, before, defined(now))
        except ExpressionError as error:  # it must not cost a bad week its notice
            yield RaisedAlert(name, reflowed(f"An alert could not be tried: {error}"), is_faulty=True)
            continue
        if is_raised:
            ending = f" ({details})." if details else "."
            yield RaisedAlert(name, reflowed(f"Alert {name}: {alert.message.rstrip('. ')}{ending}"))


def _members_meeting(
    condition: Expression,
    calculator: MetricCalculator,
    members: Mapping[str | None, Mapping[Case, int]],
    constants: Tree,
) -> list[str]:
    """Records with no name are no one's, so they raise nothing."""

    @cache  # in a large group, most members have the same few cases
    def is_met_by(cases: frozenset[tuple[Case, int]]) -> bool:
        return _is_met(condition, constants | {"now": _rounded(calculator.measure(dict(cases)))})

    found = (name for name, cases in members.items() if name is not None and is_met_by(frozenset(cases.items())))
    return [f"`{shown_name(name)}`" for name in sorted(found)]


def _is_met(condition: Expression, scope: Tree) -> bool:
    return bool(defined(condition.or_undefined(scope)))


def _rounded(metrics: Tree) -> Tree:
    """One that is undefined or unknown is NaN, which is neither above nor below anything."""
    missing = {name: math.nan for name, value in metrics.items() if value is None}
    known = {name: compared_form(value) for name, value in figures(metrics).items() if defined(value) is not None}
    return metrics | missing | known


def _figures_read(condition: Expression, before: Tree, now: Tree) -> str:
    """Each metric that the condition reads, with its prior value if it reads that too."""
    read = {path[:2] for path in condition.reads}
    shown = []
    for name in before:
        if read & {("before", name), ("change", name)}:
            shown.append(f"{name} {_figure(before[name])}→{_figure(now[name])}")
        elif ("now", name) in read:
            shown.append(f"{name} {_figure(now[name])}")
    return ", ".join(shown)


def _figure(value: float | None) -> str:
    return "undefined" if value is None else f"{value:,.3f}".rstrip("0").rstrip(".")
