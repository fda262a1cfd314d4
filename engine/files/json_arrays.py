"""Find the arrays in a JSON document, and split them into members without parsing those.

Parsed all at once, a document can take 4 times its size in memory.
"""

import re
from collections import deque
from collections.abc import Iterator
from itertools import accumulate
from typing import Any

import msgspec
from msgspec import Raw

from engine.files.limits import MAX_VALUES, over_limit
from engine.files.strict_json import TOO_DEEP, JsonError, parse_json
from engine.trees import KeyPath

_STRING = re.compile(rb'"(?:[^"\\]++|\\.)*+"?', re.DOTALL)
_ARRAY_OF_OBJECTS = re.compile(rb"\s*\[\s*[{\]]")
_EMPTY = re.compile(rb"\s*\[\s*\]")
_OBJECT = re.compile(rb"\s*\{")
_DEEPEST_ARRAY = 3


def check_value_limit(path: object, data: bytes) -> None:
    """Raise if the JSON holds more values than the limit, without parsing it."""
    # The first count is quick, but includes the commas and brackets inside strings.
    if _count_delimiters(data, 0) > MAX_VALUES and any(
        total > MAX_VALUES for total in accumulate(_delimiters_outside_strings(data))
    ):
        raise over_limit(path, MAX_VALUES, "values")


def _count_delimiters(data: bytes, start: int, end: int | None = None) -> int:
    """Count the commas and opening brackets in a slice of the data. About one value follows each."""
    return data.count(b",", start, end) + data.count(b"[", start, end) + data.count(b"{", start, end)


def _delimiters_outside_strings(data: bytes) -> Iterator[int]:
    """Yield the count of commas and opening brackets in each stretch of the JSON that is outside a string."""
    start = 0
    for string in _STRING.finditer(data):
        yield _count_delimiters(data, start, string.start())
        start = string.end()
    yield _count_delimiters(data, start)


def arrays_of_objects(data: bytes) -> dict[KeyPath, Raw]:
    """Return the document's arrays of objects, unparsed, by key path, such as `("data", "items")`.

    An array counts if it is empty or its first member is an object. The search goes three keys deep, and not into
    arrays. Raises JsonError if the document's syntax is invalid.
    """
    try:
        return dict(_find_arrays(msgspec.json.decode(data, type=Raw), ()))
    except RecursionError:
        raise JsonError(TOO_DEEP) from None
    except ValueError as error:
        parse_json(data)  # its error names the line
        raise JsonError(str(error)) from None


def _find_arrays(value: Raw, keys: KeyPath) -> Iterator[tuple[KeyPath, Raw]]:
    """Yield each array of objects in `value` with the keys that lead to it, at most three keys deep."""
    if _ARRAY_OF_OBJECTS.match(value):
        yield keys, value
    elif _OBJECT.match(value) and len(keys) < _DEEPEST_ARRAY:
        for key, part in msgspec.json.decode(value, type=dict[str, Raw]).items():
            yield from _find_arrays(part, (*keys, key))


def is_empty(array: Raw) -> bool:
    """Return whether an unparsed JSON array has no members."""
    return bool(_EMPTY.match(array))


def parse_without_array(data: bytes, array: Raw) -> Any:
    """Parse the document as if `array` were empty. Raises JsonError if the rest is not valid."""
    return parse_json(data.replace(array, b"[]"))


def unparsed_members(array: Raw) -> deque[bytes]:
    """Return the array's members, unparsed. Each is a copy, so that it can be freed once it has been read."""
    return deque(map(bytes, msgspec.json.decode(array, type=list[Raw])))
