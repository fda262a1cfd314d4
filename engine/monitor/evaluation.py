"""Put the metrics, the verdict and the change since the prior article together. No I/O."""

from datetime import UTC, date, datetime
from fractions import Fraction
from pathlib import Path

from msgspec import Struct, field
from msgspec.structs import asdict

from engine.monitor.alerts import RaisedAlert, raised_alerts
from engine.monitor.articles import Article, compared_form, ending
from engine.monitor.folding import Fold
from engine.monitor.methodology import LedgerMethodology
from engine.monitor.metrics import MetricCalculator, defined, figures
from engine.spec.templates import render
from engine.trees import Tree, digest


class Evaluation(Struct, frozen=True):
    verdict: str
    change: str | None
    output: Tree
    log: str
    article: str = ""
    notice: str = ""
    """Empty where the rules call for none."""
    alerts: list[RaisedAlert] = field(default_factory=list)
    why_empty: str = ""


class Movement(Struct, frozen=True):
    """One metric against the prior article's."""

    label: str
    before: float | None
    now: float | None
    compared: bool = False
    change: str | None = None
    places: int = 2


def stopped_log(methodology: LedgerMethodology, verdict: str, cause: str) -> str:
    return render(methodology.spec, "log.md.j2", stopped=cause, verdict=verdict)


def evaluate_empty(methodology: LedgerMethodology, history: list[Article], today: date, cause: str) -> Evaluation:
    """There is no article, and only an alert calls for a notice."""
    calculator, verdict = MetricCalculator(methodology), methodology.spec.words.empty
    metrics = calculator.measure({})
    alerts = list(raised_alerts(methodology, calculator, Fold(), metrics, history[0] if history else None))
    against = f" against {history[0].date}" if history else ""
    heading = f"{verdict}: {methodology.spec.about.title} found no records on {today}{against}."
    return Evaluation(
        verdict,
        None,
        calculator.output(metrics, calculator.by_type({}), _now()),
        log=_with_bullets(stopped_log(methodology, verdict, cause), alerts),
        notice=" ".join([heading, *(alert.text for alert in alerts)]) if alerts else "",
        alerts=alerts,
        why_empty=cause,
    )


def evaluate(
    methodology: LedgerMethodology, fold: Fold, history: list[Article], today: date, since: date | None, path: Path
) -> Evaluation:
    ledger, calculator, words = methodology.spec, MetricCalculator(methodology), methodology.spec.words
    metrics, by_type = calculator.measure(fold.cases), calculator.by_type(fold.cases)
    verdict = calculator.verdict(metrics)
    prior = history[0] if history else None
    movements = [_movement(methodology, name, prior.metrics if prior else {}, metrics[name]) for name in ledger.changes]
    fired = [word for word in (words.regression, words.improved) if any(m.change == word for m in movements)]
    change = next(iter(fired), words.stable) if prior else words.first

    groups = {name: defined(calculator.leading_groups(members, metrics)) for name, members in fold.groups.items()}
    notes = {
        "undefined": [name for name, value in defined(metrics).items() if value is None],
        "rules": digest(methodology.rules)[:12] if methodology.profile == "custom" else None,
        "window_days": (today - since).days if since else None,
        "metrics": {k: v for k, v in defined(figures(metrics)).items() if k not in ledger.metrics_in_output},
        "groups": {
            name: {member: {key: found[key] for key in ledger.changes} for member, found in rows.items()}
            for name, rows in groups.items()
        },
    }
    earlier = prior.notes.get("groups", {}) if prior else {}
    variables = {
        "today": today,
        "since": since,
        "article": path.as_posix(),
        "profile": methodology.profile,
        "scoring": methodology.settings.scoring,
        "stopped": None,
        "verdict": verdict,
        "change": change,
        "prior": prior,
        "movements": [asdict(movement) for movement in movements],
        "metrics": defined(metrics),
        "by_type": defined(by_type),
        "breakdowns": {
            name: {
                "total": len(fold.groups[name]),
                "rows": [{"name": k, "now": v, "before": earlier.get(name, {}).get(k)} for k, v in rows.items()],
            }
            for name, rows in groups.items()
        },
        "trend": [*reversed(history), Article(today.isoformat(), defined(metrics))],
        "files": [asdict(counts) for counts in fold.files],
        "remarks": fold.remarks,
        "caveats": _unlike(prior, notes),
    }
    output = calculator.output(metrics, by_type, _now())
    alerts = list(raised_alerts(methodology, calculator, fold, metrics, prior))
    unreadable = sum(counts.is_unreadable for counts in fold.files)
    is_due = alerts or ledger.notify_when(
        metrics | methodology.constants | {"verdict": verdict, "change": change, "unreadable_files": unreadable}
    )
    # Alerts are put in here, and not by the templates, so that a config's alerts show under any spec.
    lede, _, body = render(ledger, "article.md.j2", **variables).partition("\n\n")
    paragraphs = [lede, *(alert.text for alert in alerts), body, ending(output, notes)]
    return Evaluation(
        verdict,
        change,
        output,
        log=_with_bullets(render(ledger, "log.md.j2", **variables), alerts),
        article="\n\n".join(filter(None, paragraphs)),
        notice=_with_alerts(render(ledger, "notice.txt.j2", **variables), alerts) if is_due else "",
        alerts=alerts,
    )


def _with_bullets(log: str, alerts: list[RaisedAlert]) -> str:
    return "\n- ".join([log, *(alert.text for alert in alerts)])


def _with_alerts(notice: str, alerts: list[RaisedAlert]) -> str:
    """One paragraph, with the alerts after the notice's first line."""
    opening, _, rest = notice.partition("\n")
    return " ".join([*opening.split(), *(alert.text for alert in alerts), *rest.split()])


def _movement(methodology: LedgerMethodology, name: str, prior: Tree, now: Fraction) -> Movement:
    words, rule = methodology.spec.words, methodology.spec.changes[name]
    named = {"regression": words.regression, "improvement": words.improved}
    before = prior.get(name)
    if before is None or defined(now) is None:
        has_switched = name in prior and (before is None) != (defined(now) is None)
        change = named.get(rule.on_defined if before is None else rule.on_undefined) if has_switched else None
        return Movement(rule.label, before, defined(now), compared=change is not None, change=change)
    exact = {"before": before, "now": now, "change": now - Fraction(before)}
    scope = methodology.constants | {key: compared_form(value) for key, value in exact.items()}
    conditions = {words.regression: rule.regression, words.improved: rule.improvement}
    change = next((word for word, condition in conditions.items() if condition and condition(scope)), None)
    # A third place shows why a move that looks like the margin did not count.
    places = 2 if all(round(scope[key], 2) == scope[key] for key in ("before", "now")) else 3
    return Movement(rule.label, float(scope["before"]), defined(now), compared=True, change=change, places=places)


def _unlike(prior: Article | None, notes: Tree) -> list[str]:
    return [
        f"The prior article used {what}, so the change may come from that and not from the ledgers."
        for key, what in (("rules", "other rules"), ("window_days", "another window"))
        if prior and prior.notes.get(key) != notes[key]
    ]


def _now() -> str:
    return datetime.now(UTC).isoformat()
