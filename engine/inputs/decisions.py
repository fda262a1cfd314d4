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
    for act, words in _WORDS.items():
        if found := re.fullmatch(words, cell.strip(), re.IGNORECASE | re.DOTALL):
            if not (by.author and by.reason):
                raise ValueError("needs an author and a reason, which readers will see. Fill in both.")
            return Decision(act, by, found.groupdict().get("into"))
    raise ValueError(f"cannot be {quote(cell)}. {suggest(cell, _CHOICES)}")


def is_decision(cell: str) -> bool:
    return any(re.fullmatch(words, cell.strip(), re.IGNORECASE | re.DOTALL) for words in _WORDS.values())


def decision_text(decision: Decision) -> str:
    """As a ratings file takes it."""
    return f"merge into {decision.into}" if decision.into else decision.act.replace("_", " ")
