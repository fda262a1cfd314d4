"""A cell of a ratings file as the editorial decision that it stands for."""

import re

from engine.domain.ratings import Act, Decision, FileRater
from engine.errors import quote, suggest

_WORDS = {
    Act.RETRACT: "retract(?:ed)?",
    Act.EXCLUDE: "excluded?",
    Act.MERGE: r"merged?[\s_-]+into\b[\s:]*(?P<into>\S.*)",
    Act.RESTORE: "restored?",
    Act.SIGN_OFF: r"sign(?:ed)?[\s_-]*off",
}
_CHOICES = ["retract", "exclude", "merge into ID", "restore", "sign off"]


def read_decision(cell: str, by: FileRater) -> Decision:
    """Raises ValueError with a cause and a remedy."""
    if (meaning := _meaning(cell)) is None:
        raise ValueError(f"cannot be {quote(cell)}. {suggest(cell, _CHOICES)}")
    if not (by.author and by.reason):
        raise ValueError("needs an author and a reason, which readers will see. Fill in both.")
    act, into = meaning
    return Decision(act, by, into)


def is_decision(cell: str) -> bool:
    return _meaning(cell) is not None


def _meaning(cell: str) -> tuple[Act, str | None] | None:
    for act, words in _WORDS.items():
        if found := re.fullmatch(words, cell.strip(), re.IGNORECASE | re.DOTALL):
            return act, found.groupdict().get("into")
    return None


def decision_text(decision: Decision) -> str:
    """As a ratings file takes it."""
    return f"merge into {decision.into}" if decision.into else decision.act.replace("_", " ")
