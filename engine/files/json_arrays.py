"""The arrays in a JSON document, with their members unparsed: parsed at once, they can take 4 times its size."""

import re
from collections import deque
from collections.abc import Iterator
from itertools import accumulate
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Raw

from engine.files.limits import MAX_VALUES, over_limit
from engine.files.strict_json import TOO_DEEP, JsonError, parse_json
from engine.trees import KeyPath

_STRING = re.compile(rb'"(?:[^"\\]++|\\.)*+"?', re.DOTALL)
_OF_OBJECTS = re.compile(rb"\s*\[\s*[{\]]")
_EMPTY = re.compile(rb"\s*\[\s*\]")
_OBJECT = re.compile(rb"\s*\{")
_DEEPEST_ARRAY = 3


def require_few_values(path: Path, data: bytes) -> None:
    # The first count is quick, but takes in the marks inside strings too.
    if _marks(data, 0) > MAX_VALUES and any(total > MAX_VALUES for total in accumulate(_marks_between_strings(data))):
        raise over_limit(path, MAX_VALUES, "values")


def _marks(data: bytes, start: int, end: int | None = None) -> int:
    return data.count(b",", start, end) + data.count(b"[", start, end) + data.count(b"{", start, end)


def _marks_between_strings(data: bytes) -> Iterator[int]:
    start = 0
    for string in _STRING.finditer(data):
        yield _marks(data, start, string.start())
        start = string.end()
    yield _marks(data, start)


def arrays_of_objects(data: bytes) -> dict[KeyPath, Raw]:
    """By the keys that lead to each. Empty arrays count too. Raises JsonError."""
    try:
        return dict(_arrays(msgspec.json.decode(data, type=Raw), ()))
    except RecursionError:
        raise JsonError(TOO_DEEP) from None
    except ValueError as error:
        parse_json(data)  # its words name the line
        raise JsonError(str(error)) from None


def _arrays(value: Raw, keys: KeyPath) -> Iterator[tuple[KeyPath, Raw]]:
    if _OF_OBJECTS.match(value):
        yield keys, value
    elif _OBJECT.match(value) and len(keys) < _DEEPEST_ARRAY:
        for key, part in msgspec.json.decode(value, type=dict[str, Raw]).items():
            yield from _arrays(part, (*keys, key))


def is_empty(array: Raw) -> bool:
    return bool(_EMPTY.match(array))


def around(data: bytes, array: Raw) -> Any:
    """The document with that array empty. Raises JsonError."""
    return parse_json(data.replace(array, b"[]"))


def members(array: Raw) -> deque[bytes]:
    """Copies, so that each can be let go once it is read."""
    return deque(map(bytes, msgspec.json.decode(array, type=list[Raw])))
