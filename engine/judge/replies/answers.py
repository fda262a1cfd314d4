"""Find the answer in a reply's text, among thinking, prose and fences."""

import json
import re
from collections.abc import Collection, Iterator
from itertools import islice
from typing import NamedTuple

from engine.trees import Tree

_LANDMARK = re.compile(
    r"""
    (?P<object> \{ (?= \s{0,200} ["}] ) )
    # <think>, </seed:think>, [/THINK], ◁think▷, <|end_of_thought|>
    | [<\[◁] [/|\w:]{0,20}? (?P<word> think | thought | reasoning ) (?:ing)? (?: \s \w+ = [^<>\n]{0,80} | \| )? [>\]▷]
    | (?P<opening_channel> <\|channel\|>analysis | <\|channel>thought )
    | (?P<closing_channel> <\|channel\|>final | <channel\|> )
    """,
    re.IGNORECASE | re.VERBOSE,
)
_FENCED = re.compile(r"```(?:json)?\s*(\{.*)", re.DOTALL | re.IGNORECASE)
# Each try at an object may read the whole text.
_MOST_PIECES = 1001  # 500 landmarks, and the prose around them
_LONGEST_TEXT = 1_000_000
_DECODER = json.JSONDecoder(strict=False)


class _Piece(NamedTuple):
    """Prose, a JSON object, or a tag that opens or closes a kind of thinking."""

    text: str
    value: Tree | None = None
    opens: str = ""
    closes: str = ""


def is_json(text: str) -> bool:
    try:
        _DECODER.decode(text)
    except (ValueError, RecursionError):
        return False
    return True


def answers_in(text: str, fields: Collection[str], evidence: str) -> list[str]:
    """The different answers outside a text's thinking, sound or not. An answer has one of these fields."""
    pieces = list(islice(_pieces(text), _MOST_PIECES + 1)) if len(text) <= _LONGEST_TEXT else []
    if len(pieces) > _MOST_PIECES:
        return []
    objects, rest, quotable = {}, [], _bare(evidence)
    for piece in _outside_thinking(pieces):
        if piece.value is None or piece.value.keys().isdisjoint(fields):
            rest.append(piece.text)
        elif _bare(piece.text) not in quotable:  # or an item could rate itself, by being quoted
            objects[json.dumps(piece.value, sort_keys=True)] = piece.text
    others = "".join(rest).strip()
    if not objects:
        return [_unfenced(others)] if others else []
    # A field's name used as a key elsewhere belongs to another answer: a broken one, or one in a wrapper.
    as_key = re.compile(rf"""(?:["']|\{{\s{{0,200}})(?:{"|".join(map(re.escape, fields))})["']?\s{{0,200}}:""")
    return [*objects.values(), *([others] if as_key.search(others) else [])]


def _pieces(text: str) -> Iterator[_Piece]:
    """Prose and landmarks in turn. A tag inside an object is only part of its text."""
    position = 0
    while found := _LANDMARK.search(text, position):
        yield _Piece(text[position : found.start()])
        landmark = _object_at(text, found.start()) if found["object"] else _tag(found)
        yield landmark
        position = found.start() + len(landmark.text)
    yield _Piece(text[position:])


def _object_at(text: str, start: int) -> _Piece:
    try:
        value, end = _DECODER.raw_decode(text, start)
    except (ValueError, RecursionError):
        return _Piece("{")
    return _Piece(text[start:end], value)


def _tag(found: re.Match[str]) -> _Piece:
    tag, kind = found[0], (found["word"] or "channel").lower()
    is_closing = found["closing_channel"] or tag[1] == "/" or "end_" in tag.lower()
    return _Piece(tag, closes=kind) if is_closing else _Piece(tag, opens=kind)


def _outside_thinking(pieces: list[_Piece]) -> list[_Piece]:
    """Nothing, if thinking never ends: there is no telling where it would have."""
    outside: list[_Piece] = []
    open_kind = ""
    for piece in pieces:
        if open_kind:
            open_kind = "" if piece.closes == open_kind else open_kind
        elif piece.opens:
            open_kind = piece.opens
        elif piece.closes:  # some chat templates put the opening tag in the prompt
            outside.clear()
        else:
            outside.append(piece)
    return [] if open_kind else outside


def _unfenced(text: str) -> str:
    """So that a correction points at the fault in a broken answer, and not at its fence."""
    if not text.startswith("{") and (fenced := _FENCED.search(text)):
        block, closed, _ = fenced[1].partition("```")
        if closed and block.rstrip().endswith("}"):
            return block.rstrip()
    return text


def _bare(text: str) -> str:
    """Without the spacing and escapes that quoting may change."""
    return re.sub(r"\\[ntr]|[\s\\]", "", text)
