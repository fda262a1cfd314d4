"""Find a quotation in the evidence, ignoring only spacing and typographic marks."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from typing import Any

from engine.domain.criteria import Criterion, answer_from_json
from engine.spec.rubric import Rubric
from engine.trees import Tree, dotted, scalars

_PLAIN = str.maketrans(
    dict.fromkeys('‘’‚‛′‹›“”„‟″«»"', "'")
    | dict.fromkeys("‐‑‒–—―−", "-")
    | dict.fromkeys("\u00ad\u200b\u200c\u200d\u2060\ufeff", "")
    | {"…": "...", "ﬀ": "ff", "ﬁ": "fi", "ﬂ": "fl", "ﬃ": "ffi", "ﬄ": "ffl"}
)
# A word or a number, or else any one character. Scripts without spaces, from U+0E00 up, go a character at a time.
_TOKEN = re.compile(r"(?:(?![\u0e00-\u1cff\u2e80-\uffff])\w|(?<=\d)[.,](?=\d)|(?<=\w)'(?=t\b))+|\S")


def _tokens(text: str) -> str:
    plain = re.sub("-+", "-", unicodedata.normalize("NFC", text).translate(_PLAIN))
    return " ".join(_TOKEN.findall(plain))


def _says_something(tokens: str) -> bool:
    """Two words, or one long one: a lone "the" is in any text."""
    words = [token for token in tokens.split() if token[0].isalnum()]
    return len(words) > 1 or len("".join(words)) > 5


def _texts(value: Any) -> Iterator[str]:
    return (each for each in scalars(value) if isinstance(each, str))


def check_quotes(rubric: Rubric, item: Tree, assessment: Tree, asked: Sequence[Criterion] = ()) -> list[str]:
    """The faults in an assessment's quotes. One that is not found is blanked, and no fault repeats it."""
    passages = [f" {_tokens(text)} " for name in rubric.evidence_in(item) for text in _texts(item.get(name))]
    faults = []
    for criterion in asked or rubric.criteria_for(item):
        cell = criterion.cell_in(assessment)
        # Whole tokens only, so that "safe" is not found in "unsafe".
        sought = _tokens(cell["quote"]).strip("' ")
        if not _says_something(sought) or not any(f" {sought} " in passage for passage in passages):
            cell["quote"] = ""
            if criterion.needs_evidence(answer_from_json(cell["score"])):
                otherwise = "rate it 0" if criterion.counts_from_zero else "give an answer that needs none"
                faults.append(
                    f"{dotted(criterion.path)}.quote is not in the {rubric.items.singular}, or is too short. "
                    f"Copy one passage word for word, or {otherwise}."
                )
    return faults
