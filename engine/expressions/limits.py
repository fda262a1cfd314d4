"""Limits that keep an expression quick and small, whoever wrote it. docs/spec.md states them."""

import sys
from fractions import Fraction
from typing import Any

MAX_SOURCE_CHARACTERS = 20_000
MAX_DEPTH = 200
MAX_NUMBER = int(sys.float_info.max)  # every number has to leave as JSON
MAX_DENOMINATOR_DIGITS = 4_000
MAX_LENGTH = 1_000_000
NUMBER_TOO_LARGE = "a number is beyond the limit of about 1.8e308"

_MAX_DENOMINATOR = 10**MAX_DENOMINATOR_DIGITS


def bounded(value: Any) -> Any:
    """Return the value unchanged, or raise OverflowError if it is a number past a limit."""
    if type(value) is Fraction and value.denominator >= _MAX_DENOMINATOR:
        raise OverflowError(f"a fraction needs more than the limit of {MAX_DENOMINATOR_DIGITS:,} digits")
    if type(value) in (int, Fraction) and abs(value) > MAX_NUMBER:
        raise OverflowError(NUMBER_TOO_LARGE)
    return value


def require_short(length: int) -> None:
    """Raise OverflowError if a text or a list of this length would be past the limit."""
    if length > MAX_LENGTH:
        raise OverflowError(f"a text or list is longer than the limit of {MAX_LENGTH:,}")


def bounded_length(value: str | list[Any]) -> str | list[Any]:
    """Return a text or list unchanged, or raise OverflowError if it is too long, counting nested lists' members too."""
    length, waiting = 0, [value]
    while waiting:
        part = waiting.pop()
        length += len(part)
        require_short(length)
        if isinstance(part, list):
            waiting += [member for member in part if isinstance(member, list)]
    return value
