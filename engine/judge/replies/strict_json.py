"""Parses a reply's JSON strictly.

Its errors are quoted in corrections, and so are part of request keys. That is why replies cannot use `jiter`, as files
do.
"""

import json
import math
import re
from typing import Any

from engine.errors import quote
from engine.files.strict_json import MAX_DEPTH, TOO_DEEP, JsonError
from engine.trees import levels

SURROGATE = re.compile("[\ud800-\udfff]")


def parse_reply(text: str) -> Any:
    """Parse a reply's JSON, and refuse repeated keys, NaN, Infinity, lone surrogates and deep nesting."""
    try:
        value = _DECODER.decode(text)
    except json.JSONDecodeError as error:
        raise JsonError(f"line {error.lineno}, column {error.colno}: {error.msg}") from None
    except RecursionError:
        raise JsonError(TOO_DEEP) from None
    except JsonError:
        raise
    except ValueError:
        raise JsonError("a number has too many digits") from None
    _refuse_depth_and_surrogates(value)
    return value


def _refuse_depth_and_surrogates(value: Any) -> None:
    """Refuse a value that is nested too deep, or that holds a lone surrogate."""
    for depth, level in enumerate(levels(value)):
        if depth > MAX_DEPTH:
            raise JsonError(TOO_DEEP)
        for node in level:
            if type(node) is str and not node.isascii() and SURROGATE.search(node):
                raise JsonError(f"{quote(node)} holds a lone surrogate, which is not a character")


def _object_with_unique_keys(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """Build an object from its pairs, and refuse a repeated key."""
    table = dict(pairs)
    if len(table) < len(pairs):
        seen: set[str] = set()
        for key, _ in pairs:
            if key in seen:
                raise JsonError(f"the key {quote(key)} is repeated in the object that opens {quote(pairs[0])}")
            seen.add(key)
    return table


def _finite_number(text: str) -> float:
    """Parse a number, and refuse NaN and the infinities."""
    if not math.isfinite(number := float(text)):
        raise JsonError(f"{quote(text)} is not a finite number")
    return number


_DECODER = json.JSONDecoder(
    object_pairs_hook=_object_with_unique_keys, parse_constant=_finite_number, parse_float=_finite_number
)
