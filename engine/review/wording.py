"""Words and addresses that the review's screens share."""

from collections.abc import Callable
from urllib.parse import urlencode

from engine.errors import first_few, shorten
from engine.inputs.ratings.review_log import LoggedAct
from engine.operations.review.queue import QueueFlag
from engine.report.wording.items import Naming
from engine.spec.rubric import Rubric

FLAG_NAMES = {
    QueueFlag.FAILED: "Failed",
    QueueFlag.SAME_EVENT: "Same event?",
    QueueFlag.DISPUTED: "Editors disagree",
    QueueFlag.UNSTABLE: "Unstable",
    QueueFlag.CHANGED: "Changed evidence",
    QueueFlag.UNRATED: "Not rated",
    QueueFlag.STALE: "Stale write-up",
    QueueFlag.SHUT_OUT: "Excluded by a gate",
    QueueFlag.WITHDRAWN: "Withdrawn",
}
_DECISION_WORDS = {
    "sign_off": "signed off",
    "retract": "retracted",
    "exclude": "excluded",
    "restore": "restored",
    "keep_both": "kept both",
}
_MOST_RATINGS_NAMED = 3


def item_address(item_id: str, filters: str = "") -> str:
    """Return the relative address of an item's screen, with the query string of the queue's filters."""
    return f"item?{urlencode({'id': item_id})}{'&' if filters else ''}{filters}"


def act_in_words(act: LoggedAct, rubric: Rubric, title_of: Callable[[str], str]) -> str:
    """Return a short account of an act, which is one saved change to an item, such as "Tone → 2; signed off"."""
    naming = Naming(rubric)
    labels = {criterion.key: criterion.label for criterion in rubric.criteria} | act.asked
    rated = [f"{shorten(labels.get(key, key), 40)} → {naming.answer(key, each)}" for key, each in act.ratings.items()]
    edited = [naming.of(name).lower() for fields in act.texts.values() for name in fields]
    parts = [
        ", ".join(rated) if len(rated) <= _MOST_RATINGS_NAMED else f"rated {len(rated)} criteria",
        f"edited {first_few(edited)}" if edited else "",
        f"merged into “{shorten(title_of(act.into))}”" if act.into else _DECISION_WORDS.get(act.decision or "", ""),
    ]
    text = "; ".join(filter(None, parts))
    return text[:1].upper() + text[1:]
