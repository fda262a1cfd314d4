"""Test the alerts, which are named conditions that call for a notice and leave the verdict alone. There is no I/O."""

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
from engine.monitor.metrics import MetricCalculator, figures, shown_name, without_nan
from engine.spec.base import reflowed
from engine.spec.ledger import Case
from engine.trees import Tree


class RaisedAlert(Struct, frozen=True):
    """An alert that is to be reported, with the sentence that reports it."""

    name: str
    text: str
    is_faulty: bool = False
    """If this is set, the alert's condition could not be worked out, and the text says why."""


def raised_alerts(
    methodology: LedgerMethodology, calculator: MetricCalculator, fold: Fold, now: Tree, prior: Article | None
) -> Iterator[RaisedAlert]:
    """Yield each alert whose condition holds for the metrics `now`, and each whose condition cannot be worked out.

    An alert that has `each` is tested on the metrics of each member of that group instead.
    """
    before = {name: prior.metrics.get(name) if prior else None for name in figures(now)}
    change = {name: None if was is None else now[name] - Fraction(was) for name, was in before.items()}
    constants = methodology.constants
    scope = constants | {"now": _comparable(now), "before": _comparable(before), "change": _comparable(change)}
    for name, alert in methodology.settings.alerts.items():
        condition = Expression(alert.when, f"alerts.{name}.when")
        try:
            if alert.each:
                members = _members_meeting(condition, calculator, fold.groups.get(alert.each, {}), constants)
                is_raised, details = bool(members), f"{alert.each} {first_few(members)}"
            else:
                is_raised, details = _is_met(condition, scope), _figures_text(condition, before, without_nan(now))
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
    """Return the members of a group whose own metrics meet a condition, as `shown_name`s in backticks.

    Records with no name belong to no member, so they raise no alert.
    """

    @cache  # in a large group, most members have the same few cases
    def is_met_by(cases: frozenset[tuple[Case, int]]) -> bool:
        return _is_met(condition, constants | {"now": _comparable(calculator.measure(dict(cases)))})

    found = (name for name, cases in members.items() if name is not None and is_met_by(frozenset(cases.items())))
    return [f"`{shown_name(name)}`" for name in sorted(found)]


def _is_met(condition: Expression, scope: Tree) -> bool:
    """Return whether a condition holds. It does not if it divides by zero or gives NaN."""
    return bool(without_nan(condition.or_undefined(scope)))


def _comparable(metrics: Tree) -> Tree:
    """Return the metrics with each number rounded by `compared_form`, and NaN for each None.

    NaN is neither above nor below anything.
    """
    missing = {name: math.nan for name, value in metrics.items() if value is None}
    known = {name: compared_form(value) for name, value in figures(metrics).items() if without_nan(value) is not None}
    return metrics | missing | known


def _figures_text(condition: Expression, before: Tree, now: Tree) -> str:
    """Return the metrics that a condition reads as text: `rate 0.2`, or `rate 0.1→0.2` if it reads the prior too."""
    read = {path[:2] for path in condition.reads}
    shown = []
    for name in before:
        if read & {("before", name), ("change", name)}:
            shown.append(f"{name} {_figure_text(before[name])}→{_figure_text(now[name])}")
        elif ("now", name) in read:
            shown.append(f"{name} {_figure_text(now[name])}")
    return ", ".join(shown)


def _figure_text(value: float | None) -> str:
    """Return a metric as text, with up to three decimals, or "undefined" for None."""
    return "undefined" if value is None else f"{value:,.3f}".rstrip("0").rstrip(".")
