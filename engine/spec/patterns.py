"""A schema's `pattern`, matched within a time limit, since a pattern can backtrack without end."""

import math
import re

from engine.errors import ExpressionError, quote

MAX_MATCH_SECONDS = 1.0
MAX_UNROLLED_LENGTH = 100_000

_REPEAT = re.compile(r"(\)\s*)?\{(\d+)")


def matches(pattern: str, text: str) -> bool:
    import regex  # few specs have a pattern

    try:
        return bool(regex.search(pattern, text, timeout=MAX_MATCH_SECONDS))
    except TimeoutError:
        cause = f"the pattern {quote(pattern)} takes more than {MAX_MATCH_SECONDS:g} second on {quote(text)}."
        raise ExpressionError(cause, "Rewrite it so that a text can match in only one way.") from None


def pattern_fault(pattern: str) -> str:
    """Why a pattern cannot be used. Compiling one writes out its repeats, so they are measured first."""
    import regex

    repeats = [(bool(group_end), max(1, int(times[:12]))) for group_end, times in _REPEAT.findall(pattern)]
    length = len(pattern) + sum(times for is_group, times in repeats if not is_group)
    if length * math.prod(times for is_group, times in repeats if is_group) > MAX_UNROLLED_LENGTH:
        return f"the pattern's repeats come to more than the limit of {MAX_UNROLLED_LENGTH:,}. Use minLength instead."
    try:
        regex.compile(pattern)
    except (regex.error, RecursionError) as error:
        return f"the pattern {quote(pattern)} cannot be read: {error}. Correct it."
    return ""
