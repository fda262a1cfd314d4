"""Find the answer in a reply's text, among thinking, prose and fences."""

import json
import re
from collections.abc import Collection, Iterator
from itertools import islice
from typing import NamedTuple

_TAG = r"(?:seed:)?(?:think|thinking|thought|reasoning)"
_OPENS = rf"<{_TAG}>|\[THINK\]|◁think▷|<\|START_THINKING\|>|<\|channel\|>analysis|<\|channel>thought"
_CLOSES = rf"</{_TAG}>|\[/THINK\]|◁/think▷|<\|END_THINKING\|>|<\|channel\|>final|<channel\|>"
_LANDMARK = re.compile(
    rf"""(?P<opens>{_OPENS})|(?P<closes>{_CLOSES})|\{{\s*+(?:\}}|["']?(?P<key>[^\s"'{{}}:][^"'{{}}:\n]{{0,200}}+)["']?\s*+:)""",
    re.IGNORECASE,
)
_MOST_LANDMARKS = 2_000
_DECODER = json.JSONDecoder(strict=False)


class _Found(NamedTuple):
    text: str
    """A JSON object, or all from the start of a broken one."""
    content: str
    """The same for two that differ only in layout."""
    is_answer: bool


def is_json(text: str) -> bool:
    try:
        _DECODER.decode(text)
    except (ValueError, RecursionError):
        return False
    return True


def answers_in(text: str, fields: Collection[str]) -> list[str]:
    """The different answers outside its thinking, valid or not. An answer is an object with one of these fields."""
    found: list[_Found] = []
    thinking_from: int | None = None
    landmarks = _landmarks(text, fields)
    for landmark in islice(landmarks, _MOST_LANDMARKS):
        if isinstance(landmark, _Found):
            found.append(landmark)
        elif landmark == "closes":  # some chat templates put the opening tag in the prompt
            del found[thinking_from or 0 :]
            thinking_from = None
        elif thinking_from is None:
            thinking_from = len(found)
    if next(landmarks, None):
        return []
    found = found[:thinking_from]
    answers = [each for each in found if each.is_answer] or found[:1]
    return list({each.content: each.text for each in answers}.values())


def _landmarks(text: str, fields: Collection[str]) -> Iterator[_Found | str]:
    """Objects, and where thinking opens or closes. A tag inside an object is only part of its text."""
    position = 0
    while match := _LANDMARK.search(text, position):
        position = match.end()
        if match.lastgroup in ("opens", "closes"):
            yield match.lastgroup
            continue
        try:
            value, position = _DECODER.raw_decode(text, match.start())
        except (ValueError, RecursionError):
            if match["key"] in fields:
                yield _Found(text[match.start() :], str(position), is_answer=True)
        else:
            is_answer = not value.keys().isdisjoint(fields)
            yield _Found(text[match.start() : position], json.dumps(value, sort_keys=True), is_answer)
