"""Count the steps that a template takes, and stop it at the limit. docs/spec.md states the limit.

A step is about one operation, or one member or `CHARACTERS_PER_STEP` characters of a value that an operation handles.
"""

import re
from collections.abc import Iterator, MappingView, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from html import escape
from typing import Any, TypeVar

from jinja2 import Undefined

from engine.expressions.limits import bounded

T = TypeVar("T")

MAX_STEPS = 5_000_000
CHARACTERS_PER_STEP = 20

_TOO_MANY_STEPS = f"it takes more than the limit of {MAX_STEPS:,} steps"
_PADDING = {"batch", "center", "expandtabs", "indent", "ljust", "rjust", "slice", "to_bytes", "tojson", "zfill"}
_INSERTING = {"join", "translate", "urlize", "wordwrap"}
_PERCENT_WIDTHS = re.compile(r"[%)][-+ #0]*(\d*)\.?(\d*)")

_steps_left: ContextVar[list[int]] = ContextVar("steps_left")


@contextmanager
def counting_steps() -> Iterator[None]:
    """Allow the block `MAX_STEPS` steps of its own."""
    token = _steps_left.set([MAX_STEPS])
    try:
        yield
    finally:
        _steps_left.reset(token)


def spend(steps: int) -> None:
    """Count these steps, and raise OverflowError if the limit is passed."""
    left = _steps_left.get()
    left[0] -= steps
    if left[0] < 0:
        raise OverflowError(_TOO_MANY_STEPS)


def counted(value: T) -> T:
    """Spend the steps that it takes to go through a value, and return the value."""
    weigh(value)
    return value


def weigh(value: object) -> int:
    """Spend the steps that it takes to go through a value, and return their number.

    A member counts each time that it appears, as it would in print, and it counts for more if it is deeply nested.
    """
    if isinstance(value, str):  # by far the commonest
        spend(steps := 1 + len(value) // CHARACTERS_PER_STEP)
        return steps
    steps, depth, level = 1, 0, [value]
    while level:
        members: list[object] = []
        for part in level:
            if isinstance(part, str):
                cost = len(part) // CHARACTERS_PER_STEP
            elif isinstance(part, (list, tuple, dict, set, range, MappingView)):
                cost = 2 + len(part) * (1 + depth // 8)
                members += (*part, *part.values()) if isinstance(part, dict) else part  # type: ignore[arg-type]
            elif isinstance(part, Undefined):
                continue
            else:
                cost = 2 + len(str(bounded(part))) // CHARACTERS_PER_STEP
            if cost:
                spend(cost)
                steps += cost
        depth, level = depth + 1, members
    return steps


def spend_on_call(name: str, subject: Any, arguments: Sequence[Any]) -> None:
    """Spend the steps for a filter, test or method before it runs, and raise if its result could pass the limit.

    Most take time and memory in proportion to what they are given. The others are named here, since one call of
    theirs could exhaust the machine before its result is counted.
    """
    size, given = weigh(subject), sum(map(weigh, arguments))
    numbers = sum(abs(each) for each in arguments if isinstance(each, int))
    if isinstance(subject, (str, bytes)):  # a search, at its worst
        spend(len(subject) * sum(len(each) for each in arguments if isinstance(each, (str, bytes))) // 2_000)
    if name in _PADDING or name in _INSERTING:
        added = (1 + given) * CHARACTERS_PER_STEP + (numbers if name in _PADDING else 0)
        require_room(size * CHARACTERS_PER_STEP * added)
    if name == "replace":
        text, old = str(subject), str(arguments[0]) if arguments else ""
        places = len(text) if isinstance(subject, bytes) else max(text.count(old), escape(text).count(old))
        require_room(places * given * CHARACTERS_PER_STEP)
    elif name == "round":
        spend(numbers**2)
    elif name == "sum" and any(isinstance(each, (list, tuple)) for each in arguments):
        spend(len(subject) * (size + given) // 100)
    elif name in ("urlize", "wordcount", "wordwrap"):
        spend(sum(4 + len(word) ** 2 // 100 for word in re.findall(r"\S+|\s+", str(subject), re.ASCII)))
    elif name == "striptags":
        spend(str(subject).count("<") * size // 500)
    elif name in ("encode", "decode") and re.search("punycode|idna", str(arguments), re.IGNORECASE):
        spend(len(subject) ** 2)


def require_room_for_percent(text: object, values: Any) -> None:
    """Raise if `text % values` could pass the limit, by its widths or by repeating a value."""
    text = str(text)
    widths = sum(int(digits or 0) for pair in _PERCENT_WIDTHS.findall(text) for digits in pair)
    if re.search(r"%[-+ #0-9.]*\*", text) and isinstance(values, tuple):
        widths += sum(abs(each) for each in values if isinstance(each, int))
    require_room(widths + text.count("%(") * weigh(values) * CHARACTERS_PER_STEP)


def require_room(characters: int) -> None:
    """Raise OverflowError if a text of this length would take more steps than the limit allows."""
    if characters > MAX_STEPS * CHARACTERS_PER_STEP:
        raise OverflowError(_TOO_MANY_STEPS)
