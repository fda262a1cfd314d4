"""Word the commonest reasons why interactions were not accepted. A reason is an agent's own text, and stays text."""

from collections import Counter

from engine.errors import shorten
from engine.monitor.folding import Fold
from engine.monitor.methodology import LedgerMethodology

_LONGEST_REASON = 160


def reasons_section(methodology: LedgerMethodology, fold: Fold) -> str:
    """Return the article's section on the reasons for failure, or an empty string if none was read."""
    ledger, most = methodology.spec, methodology.settings.failure_reasons
    rejected = {case for case in fold.cases if not ledger.appraise(case, methodology.settings.scoring)["accepted"]}
    failures = Counter[str]()
    for reason, cases in fold.reasons.items():
        failures[_as_code(reason or "")] += sum(amount for case, amount in cases.items() if case in rejected)
    ranked = sorted((+failures).items(), key=lambda pair: (-pair[1], pair[0]))
    lines = [f"- {amount:,}: {reason or 'no reason was given'}" for reason, amount in ranked[:most]]
    if others := sum(amount for _, amount in ranked[most:]):
        lines.append(f"- {others:,}: other reasons")
    return "\n".join(["## The commonest reasons for failure", "", *lines]) if lines else ""


def _as_code(reason: str) -> str:
    """Return a reason as one short line of Markdown code, in which nothing is markup, or "" if it is blank."""
    printable = "".join(each if each.isprintable() else " " for each in reason[: 10 * _LONGEST_REASON])
    line = shorten(" ".join(printable.replace("`", "'").split()), _LONGEST_REASON)
    return line and f"`{line}`"
