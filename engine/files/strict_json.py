"""Parse JSON without the leniencies that would hide a fault."""

import math
from typing import Any

import jiter

from engine.trees import levels

MAX_DEPTH = 64
TOO_DEEP = f"it is nested more than {MAX_DEPTH} levels deep"


class JsonError(ValueError):
    """The text is not acceptable JSON."""


def parse_json(text: str | bytes) -> Any:
    """Parse JSON, refusing repeated keys, lone surrogates, numbers that are not finite, and deep nesting."""
    value = parse_trusted_json(text.encode() if isinstance(text, str) else text)
    for depth, level in enumerate(levels(value)):
        if depth > MAX_DEPTH:
            raise JsonError(TOO_DEEP)
        if math.inf in level or -math.inf in level:
            raise JsonError("a number is beyond the limit of about 1.8e308")
    return value


def parse_trusted_json(data: bytes) -> Any:
    """Parse JSON with fewer checks, for a large file that Rubricate wrote.

    Unlike `parse_json`, it accepts a number such as 1e999, and up to 200 levels of nesting.
    """
    try:
        return jiter.from_json(data, allow_inf_nan=False, catch_duplicate_keys=True, cache_mode="keys")
    except ValueError as error:
        cause = str(error)
    if cause.startswith("expected value") and (b"NaN" in data or b"Infinity" in data):
        cause += " (JSON has no NaN or Infinity)"
    if "hex escape" in cause:
        cause += " (a lone surrogate is half of a character)"
    raise JsonError(TOO_DEEP if cause.startswith("recursion limit") else cause)
