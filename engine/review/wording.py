"""Words and addresses that the review's screens share."""

from collections.abc import Callable
from urllib.parse import urlencode

from engine.domain.criteria import answer_text
from engine.errors import first_few, shorten
from engine.inputs.ratings.review_log import LoggedAct
from engine.operations.review.queue import Flag
from engine.report.wording.items import value_label
from engine.spec.rubric import Rubric

FLAG_NAMES = {
    Flag.FAILED: "Failed",
    Flag.UNSTABLE: "Unstable",
    Flag.CHANGED: "Changed evidence",
    Flag.UNRATED: "Not rated",
    Flag.STALE: "Stale write-up",
    Flag.SHUT_OUT: "Excluded by a gate",
    Flag.WITHDRAWN: "Withdrawn",
}
_DONE = {"sign_off": "signed off", "retract": "retracted", "exclude": "excluded", "restore": "restored"}
_RATINGS_NAMED = 3


def item_address(name: str, filters: str = "") -> str:
    return f"item?{urlencode({'id': name})}{'&' if filters else ''}{filters}"


def act_in_words(act: LoggedAct, rubric: Rubric, title_of: Callable[[str], str]) -> str:
    labels = {criterion.key: criterion.label for criterion in rubric.criteria} | act.asked
    rated = [f"{shorten(labels.get(key, key), 40)} → {answer_text(each)}" for key, each in act.ratings.items()]
    edited = [value_label(name).lower() for fields in act.texts.values() for name in fields]
    parts = [
        ", ".join(rated) if len(rated) <= _RATINGS_NAMED else f"rated {len(rated)} criteria",
        f"edited {first_few(edited)}" if edited else "",
        f"merged into “{shorten(title_of(act.into))}”" if act.into else _DONE.get(act.decision or "", ""),
    ]
    text = "; ".join(filter(None, parts))
    return text[:1].upper() + text[1:]
