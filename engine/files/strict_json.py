"""JSON without the leniencies that would hide a fault."""

import json
import math
import re
from typing import Any

from engine.errors import quote

MAX_DEPTH = 64
SURROGATE = re.compile("[\ud800-\udfff]")


class JsonError(ValueError):
    """The text is not acceptable JSON."""


def parse_json(text: str) -> Any:
    """Refuses repeated keys, NaN, Infinity, lone surrogates and deep nesting."""
    try:
        value = _DECODER.decode(text)
    except json.JSONDecodeError as error:
        raise JsonError(f"line {error.lineno}, column {error.colno}: {error.msg}") from None
    except RecursionError:
        raise JsonError(f"it is nested more than {MAX_DEPTH} levels deep") from None
    except JsonError:
        raise
    except ValueError:
        raise JsonError("a number has too many digits") from None
    _inspect(value)
    return value


def _inspect(value: Any) -> None:
    level = [value]
    for _ in range(MAX_DEPTH + 1):
        below: list[Any] = []
        for node in level:
            if type(node) is dict:
                if not "".join(node).isascii():
                    below += node
                below += node.values()
            elif type(node) is list:
                below += node
            elif type(node) is str and not node.isascii() and SURROGATE.search(node):
                raise JsonError(f"{quote(node)} holds a lone surrogate, which is not a character")
        if not below:
            return
        level = below
    raise JsonError(f"it is nested more than {MAX_DEPTH} levels deep")


def _unique(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    table = dict(pairs)
    if len(table) < len(pairs):
        seen: set[str] = set()
        for key, _ in pairs:
            if key in seen:
                raise JsonError(f"the key {quote(key)} is repeated in the object that opens {quote(pairs[0])}")
            seen.add(key)
    return table


def _finite(text: str) -> float:
    if not math.isfinite(number := float(text)):
        raise JsonError(f"{quote(text)} is not a finite number")
    return number


_DECODER = json.JSONDecoder(object_pairs_hook=_unique, parse_constant=_finite, parse_float=_finite)
