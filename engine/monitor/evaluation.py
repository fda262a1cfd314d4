"""Put the metrics, the verdict and the change since the prior article together as texts. There is no I/O."""

from collections.abc import Mapping
from datetime import UTC, date, datetime
from fractions import Fraction
from pathlib import Path

from msgspec import Struct, field
from msgspec.structs import asdict

from engine.monitor.alerts import RaisedAlert, raised_alerts
from engine.monitor.articles import Article, ArticleNotes, article_ending, compared_form, notes_of
from engine.monitor.folding import Fold
from engine.monitor.methodology import LedgerMethodology
from engine.monitor.metrics import MetricCalculator, figures, without_nan
from engine.monitor.reasons import reasons_section
from engine.spec.keys.ledger import Words
from engine.spec.templates import render
from engine.trees import Tree, digest


class Evaluation(Struct, frozen=True):
    """All that one run of the monitor has to say."""

    verdict: str
    change: str | None
    """This is the spec's word for the change since the prior article, or None if there were no records."""
    output: Tree
    """This is the JSON block, as the spec's `output` lays it out."""
    log: str
    article: str = ""
    notice: str = ""
    """This is empty where the rules call for no notice."""
    alerts: list[RaisedAlert] = field(default_factory=list)
    why_empty: str = ""
    """If no record counted, this says why."""


class Movement(Struct, frozen=True):
    """One metric set against the prior article's. Templates read these fields by name."""

    label: str
    before: float | None
    now: float | None
    compared: bool = False
    """This says whether `before` is worth showing: both values are defined, or gaining or losing one is a change."""
    change: str | None = None
    """This is the spec's word for a regression or an improvement, or None for neither."""
    places: int = 2
    """This is the number of decimals to show."""


def stopped_log(methodology: LedgerMethodology, verdict: str, cause: str) -> str:
    """Return the log entry of a run that stopped without an article."""
    return render(methodology.spec, "log.md.j2", stopped=cause, verdict=verdict)


def evaluate_empty(methodology: LedgerMethodology, history: list[Article], today: date, cause: str) -> Evaluation:
    """Return the evaluation of a run in which no record counted. It has no article, and a notice only for an alert."""
    calculator, verdict = MetricCalculator(methodology), methodology.spec.words.empty
    metrics = calculator.measure({})
    alerts = list(raised_alerts(methodology, calculator, Fold(), metrics, history[0] if history else None))
    against = f" against {history[0].date}" if history else ""
    heading = f"{verdict}: {methodology.spec.about.title} found no records on {today}{against}."
    return Evaluation(
        verdict,
        None,
        calculator.output(metrics, calculator.by_type({}), _timestamp()),
        log=_with_bullets(stopped_log(methodology, verdict, cause), alerts),
        notice=" ".join([heading, *(alert.text for alert in alerts)]) if alerts else "",
        alerts=alerts,
        why_empty=cause,
    )


def evaluate(
    methodology: LedgerMethodology, fold: Fold, history: list[Article], today: date, since: date | None, path: Path
) -> Evaluation:
    """Work out the metrics, compare them with the prior article's, and render the article, the log and any notice.

    `history` has the earlier articles, newest first, and `path` is where this one will be written.
    """
    ledger, calculator, words = methodology.spec, MetricCalculator(methodology), methodology.spec.words
    metrics, by_type = calculator.measure(fold.cases), calculator.by_type(fold.cases)
    verdict = calculator.verdict(metrics)
    prior = history[0] if history else None
    movements = [_movement(methodology, name, prior.metrics if prior else {}, metrics[name]) for name in ledger.changes]
    change = _overall_change(words, movements) if prior else words.first

    groups = {name: without_nan(calculator.leading_groups(members, metrics)) for name, members in fold.groups.items()}
    notes = _notes(methodology, metrics, groups, (today - since).days if since else None)
    earlier = notes_of(prior).groups if prior else {}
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
        "metrics": without_nan(metrics),
        "by_type": without_nan(by_type),
        "breakdowns": {
            name: {
                "total": len(fold.groups[name]),
                "rows": [{"name": k, "now": v, "before": earlier.get(name, {}).get(k)} for k, v in rows.items()],
            }
            for name, rows in groups.items()
        },
        "trend": [*reversed(history), Article(today.isoformat(), without_nan(metrics))],
        "files": [asdict(counts) for counts in fold.files],
        "remarks": fold.remarks,
        "caveats": _caveats(notes_of(prior), notes) if prior else [],
    }
    output = calculator.output(metrics, by_type, _timestamp())
    alerts = list(raised_alerts(methodology, calculator, fold, metrics, prior))
    unreadable = sum(counts.is_unreadable for counts in fold.files)
    is_due = alerts or ledger.notify_when(
        metrics | methodology.constants | {"verdict": verdict, "change": change, "unreadable_files": unreadable}
    )
    # Alerts and reasons are put in here, and not by the templates, so that a config can ask for them under any spec.
    lede, _, body = render(ledger, "article.md.j2", **variables).partition("\n\n")
    reasons = reasons_section(methodology, fold) if fold.reasons else ""
    paragraphs = [lede, *(alert.text for alert in alerts), body, reasons, article_ending(output, notes)]
    return Evaluation(
        verdict,
        change,
        output,
        log=_with_bullets(render(ledger, "log.md.j2", **variables), alerts),
        article="\n\n".join(filter(None, paragraphs)),
        notice=_with_alerts(render(ledger, "notice.txt.j2", **variables), alerts) if is_due else "",
        alerts=alerts,
    )


def _overall_change(words: Words, movements: list[Movement]) -> str:
    """Return the spec's word for the overall change: regression if any metric regressed, else improved or stable."""
    changes = {movement.change for movement in movements}
    return next((word for word in (words.regression, words.improved) if word in changes), words.stable)


def _notes(
    methodology: LedgerMethodology, metrics: Tree, groups: Mapping[str, Mapping[str, Tree]], window_days: int | None
) -> ArticleNotes:
    """Return the ArticleNotes for this article: what a later run needs for its comparison, beyond the JSON block."""
    ledger = methodology.spec
    numbers = without_nan(figures(metrics))
    return ArticleNotes(
        undefined=[name for name, value in without_nan(metrics).items() if value is None],
        rules=digest(methodology.profile_rules)[:12] if methodology.profile == "custom" else None,
        window_days=window_days,
        metrics={name: value for name, value in numbers.items() if name not in ledger.metrics_in_output},
        groups={
            name: {member: {key: found[key] for key in ledger.changes} for member, found in rows.items()}
            for name, rows in groups.items()
        },
    )


def _with_bullets(log: str, alerts: list[RaisedAlert]) -> str:
    """Return the log entry with a bullet added for each alert."""
    return "\n- ".join([log, *(alert.text for alert in alerts)])


def _with_alerts(notice: str, alerts: list[RaisedAlert]) -> str:
    """Return the notice as one paragraph, with the alerts after its first line."""
    opening, _, rest = notice.partition("\n")
    return " ".join([*opening.split(), *(alert.text for alert in alerts), *rest.split()])


def _movement(methodology: LedgerMethodology, name: str, prior: Tree, now: Fraction) -> Movement:
    """Compare one metric with its value in the prior article, by the spec's `[changes.NAME]` table.

    `regression` is tested before `improvement`. If the metric has become defined or undefined, `on_defined` or
    `on_undefined` decides instead.
    """
    words, rule = methodology.spec.words, methodology.spec.changes[name]
    named = {"regression": words.regression, "improvement": words.improved}
    before = prior.get(name)
    if before is None or without_nan(now) is None:
        has_switched = name in prior and (before is None) != (without_nan(now) is None)
        change = named.get(rule.on_defined if before is None else rule.on_undefined) if has_switched else None
        return Movement(rule.label, before, without_nan(now), compared=change is not None, change=change)
    exact = {"before": before, "now": now, "change": now - Fraction(before)}
    scope = methodology.constants | {key: compared_form(value) for key, value in exact.items()}
    conditions = {words.regression: rule.regression, words.improved: rule.improvement}
    change = next((word for word, condition in conditions.items() if condition and condition(scope)), None)
    # A third place shows why a move that looks like the margin did not count.
    places = 2 if all(round(scope[key], 2) == scope[key] for key in ("before", "now")) else 3
    return Movement(rule.label, float(scope["before"]), without_nan(now), compared=True, change=change, places=places)


def _caveats(before: ArticleNotes, now: ArticleNotes) -> list[str]:
    """Return a warning if the prior article used different rules, and one if its window had a different length."""
    differences = {"other rules": before.rules != now.rules, "another window": before.window_days != now.window_days}
    return [
        f"The prior article used {what}, so the change may come from that and not from the ledgers."
        for what, differs in differences.items()
        if differs
    ]


def _timestamp() -> str:
    """Return the present time in UTC, in ISO form."""
    return datetime.now(UTC).isoformat()
