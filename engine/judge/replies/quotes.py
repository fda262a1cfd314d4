"""Find a quotation in the evidence, ignoring only spacing and typographic marks."""

import re
import unicodedata
from collections.abc import Collection, Iterator, Sequence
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


def plain_text(text: str) -> str:
    """With straight quotation marks and one kind of dash, and with each accent apart from its letter."""
    return unicodedata.normalize("NFD", text).translate(_PLAIN)


def find_quotes(quotes: Collection[str], text: str) -> dict[str, tuple[int, int]]:
    """Where checked quotes begin and end in the text as it was written. One that is not there is left out."""
    if not quotes:
        return {}
    (squeezed, places), found = _without_spacing(text), {}
    for quote in quotes:
        if sought := _without_spacing(quote)[0].strip("'"):
            starts = (match.start() for match in re.finditer(f"(?={re.escape(sought)})", squeezed))
            if spans := [(places[start], places[start + len(sought) - 1] + 1) for start in starts]:
                # Whole words first, so that "safe" is not marked in "unsafe".
                found[quote] = min(spans, key=lambda span: sum(_splits_a_word(text, end) for end in span))
    return found


def _without_spacing(text: str) -> tuple[str, list[int]]:
    """With the place in the text of each character that is left."""
    characters, places = list[str](), list[int]()
    for place, written in enumerate(text):
        for character in written if written.isalnum() and written.isascii() else plain_text(written):
            if not character.isspace() and not (character == "-" and characters[-1:] == ["-"]):
                characters.append(character)
                places.append(place)
    return "".join(characters), places


def _splits_a_word(text: str, place: int) -> bool:
    return 0 < place < len(text) and text[place - 1 : place + 1].isalnum()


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
