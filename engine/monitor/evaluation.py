"""Put the metrics, the verdict and the change since the prior article together. No I/O."""

from dataclasses import asdict, dataclass
from datetime import UTC, date, datetime
from fractions import Fraction
from pathlib import Path

from engine.monitor.articles import Article, ending
from engine.monitor.folding import Fold
from engine.monitor.methodology import LedgerMethodology
from engine.monitor.metrics import MetricCalculator, defined
from engine.spec.templates import render
from engine.trees import Tree, digest

_COMPARED_PLACES = 9  # an article holds floats, and other tools' hold their rounding errors too


@dataclass(frozen=True)
class Evaluation:
    verdict: str
    change: str | None
    output: Tree
    log: str
    article: str = ""
    notice: str = ""
    """Empty where the rules call for none."""


@dataclass(frozen=True)
class Movement:
    """One metric against the prior article's."""

    label: str
    before: float | None
    now: float | None
    compared: bool = False
    change: str | None = None
    places: int = 2


def stopped(methodology: LedgerMethodology, verdict: str, cause: str) -> Evaluation:
    """An evaluation of nothing."""
    calculator = MetricCalculator(methodology)
    output = calculator.output(calculator.measure({}), calculator.by_type({}), _now())
    return Evaluation(verdict, None, output, render(methodology.spec, "log.md.j2", stopped=cause, verdict=verdict))


def evaluate(
    methodology: LedgerMethodology, fold: Fold, history: list[Article], today: date, since: date | None, path: Path
) -> Evaluation:
    ledger, calculator, words = methodology.spec, MetricCalculator(methodology), methodology.spec.words
    metrics, by_type = calculator.measure(fold.cases), calculator.by_type(fold.cases)
    verdict = calculator.verdict(metrics)
    prior = history[0] if history else None
    movements = [
        _movement(methodology, name, prior.metrics[name] if prior else None, metrics[name]) for name in ledger.changes
    ]
    fired = [word for word in (words.regression, words.improved) if any(m.change == word for m in movements)]
    change = next(iter(fired), words.stable) if prior else words.first

    groups = {name: defined(calculator.leading_groups(members, metrics)) for name, members in fold.groups.items()}
    notes = {
        "undefined": [name for name, value in defined(metrics).items() if value is None],
        "rules": digest(methodology.rules)[:12] if methodology.profile == "custom" else None,
        "window_days": (today - since).days if since else None,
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
    notice = " ".join(render(ledger, "notice.txt.j2", **variables).split())
    unreadable = sum(counts.skipped > 0 and not counts.read for counts in fold.files)
    due = ledger.verdict["notify_when"](
        metrics | methodology.values | {"verdict": verdict, "change": change, "unreadable_files": unreadable}
    )
    return Evaluation(
        verdict,
        change,
        output,
        log=render(ledger, "log.md.j2", **variables),
        article=f"{render(ledger, 'article.md.j2', **variables)}\n\n{ending(output, notes)}",
        notice=notice if due else "",
    )


def _movement(methodology: LedgerMethodology, name: str, before: float | None, now: Fraction) -> Movement:
    words, rule = methodology.spec.words, methodology.spec.changes[name]
    label = methodology.spec.data["changes"][name]["label"]
    if before is None or defined(now) is None:
        return Movement(label, before, defined(now))
    exact = {"before": Fraction(before), "now": Fraction(now), "change": now - Fraction(before)}
    scope = methodology.values | {key: round(value, _COMPARED_PLACES) for key, value in exact.items()}
    change = words.regression if rule["regression"](scope) else words.improved if rule["improvement"](scope) else None
    # A third place shows why a move that looks like the margin did not count.
    places = 2 if all(round(scope[key], 2) == scope[key] for key in ("before", "now")) else 3
    return Movement(label, float(scope["before"]), defined(now), compared=True, change=change, places=places)


def _unlike(prior: Article | None, notes: Tree) -> list[str]:
    return [
        f"The prior article used {what}, so the change may come from that and not from the ledgers."
        for key, what in (("rules", "other rules"), ("window_days", "another window"))
        if prior and prior.notes.get(key) != notes[key]
    ]


def _now() -> str:
    return datetime.now(UTC).isoformat()
