"""Finds the answer in a reply's text, among thinking, prose and code fences."""

import json
import re
from collections.abc import Collection, Iterator
from itertools import islice
from typing import NamedTuple

from engine.trees import Tree

# A landmark is the start of a JSON object, or a tag that opens or closes thinking.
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
_MAX_PIECES = 1001  # 500 landmarks, and the prose around them
_LONGEST_TEXT = 1_000_000
_DECODER = json.JSONDecoder(strict=False)


class _Piece(NamedTuple):
    """A stretch of a reply: prose, a JSON object, or a tag that opens or closes a kind of thinking."""

    text: str
    value: Tree | None = None
    opens: str = ""
    closes: str = ""


def is_json(text: str) -> bool:
    """Tell whether the whole text is JSON, allowing for raw control characters in its strings."""
    try:
        _DECODER.decode(text)
    except (ValueError, RecursionError):
        return False
    return True


def answers_in(text: str, fields: Collection[str], evidence: str) -> list[str]:
    """Return the distinct candidate answers outside the text's thinking, whether or not they are valid.

    An answer is a JSON object that has one of these fields and is not quoted from the evidence. The remaining text is a
    candidate too if there is no such object, or if it uses a field's name as a key, as a broken answer would. A text
    that is over the limits on length or pieces gives none.
    """
    pieces = list(islice(_pieces(text), _MAX_PIECES + 1)) if len(text) <= _LONGEST_TEXT else []
    if len(pieces) > _MAX_PIECES:
        return []
    objects, rest, bare_evidence = {}, [], _without_spacing(evidence)
    for piece in _outside_thinking(pieces):
        if piece.value is None or piece.value.keys().isdisjoint(fields):
            rest.append(piece.text)
        elif _without_spacing(piece.text) not in bare_evidence:  # or an item could rate itself, by being quoted
            objects[json.dumps(piece.value, sort_keys=True)] = piece.text
    others = "".join(rest).strip()
    if not objects:
        return [_unfenced(others)] if others else []
    # A field's name used as a key elsewhere belongs to another answer: a broken one, or one in a wrapper.
    as_key = re.compile(rf"""(?:["']|\{{\s{{0,200}})(?:{"|".join(map(re.escape, fields))})["']?\s{{0,200}}:""")
    return [*objects.values(), *([others] if as_key.search(others) else [])]


def _pieces(text: str) -> Iterator[_Piece]:
    """Split the text into prose, JSON objects and thinking tags, in order. A tag inside an object is not split off."""
    position = 0
    while found := _LANDMARK.search(text, position):
        yield _Piece(text[position : found.start()])
        landmark = _object_at(text, found.start()) if found["object"] else _tag(found)
        yield landmark
        position = found.start() + len(landmark.text)
    yield _Piece(text[position:])


def _object_at(text: str, start: int) -> _Piece:
    """Return the JSON object that begins at `start`, or only its brace, as prose, if it does not parse."""
    try:
        value, end = _DECODER.raw_decode(text, start)
    except (ValueError, RecursionError):
        return _Piece("{")
    return _Piece(text[start:end], value)


def _tag(found: re.Match[str]) -> _Piece:
    """Return the piece for a tag that opens or closes thinking."""
    tag, kind = found[0], (found["word"] or "channel").lower()
    is_closing = found["closing_channel"] or tag[1] == "/" or "end_" in tag.lower()
    return _Piece(tag, closes=kind) if is_closing else _Piece(tag, opens=kind)


def _outside_thinking(pieces: list[_Piece]) -> list[_Piece]:
    """Return the pieces that are not thinking, or none at all if a thinking tag is never closed.

    A closing tag with no opening one makes all that comes before it thinking.
    """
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
    """Return the object inside a code fence, or else the text, so that a JSON error is not about the fence."""
    if not text.startswith("{") and (fenced := _FENCED.search(text)):
        block, closed, _ = fenced[1].partition("```")
        if closed and block.rstrip().endswith("}"):
            return block.rstrip()
    return text


def _without_spacing(text: str) -> str:
    """Return the text without the spacing and escapes that quoting may change."""
    return re.sub(r"\\[ntr]|[\s\\]", "", text)
