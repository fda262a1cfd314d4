"""Errors that a user can act on, and the helpers that word them."""

import shlex
from collections.abc import Callable, Iterable, Mapping, Sequence
from difflib import get_close_matches

Notice = Callable[[str], None]
"""A function that receives each note for the user. A note does not stop the work."""

_PLACES_SHOWN = 5
_CAUSES_SHOWN = 30


class RubricateError(Exception):
    """Bad input or a stopped run. Each of its `problems` is a message that names a place, a cause and a remedy.

    >>> try:
    ...     rubric.rate(frame, show=["replies"])
    ... except rubricate.RubricateError as error:
    ...     print(error.problems[0])
    'replies' is to be shown, but no item has that field. Did you mean 'reply'?
    """

    status: int | None = None
    """The exit status, where it is not the command's usual one for an error."""

    def __init__(self, *problems: str) -> None:
        super().__init__("\n".join(problems))
        self.problems = problems


class ExpressionError(RubricateError):
    """A spec's expression or pattern failed on the values that it was given."""

    def __init__(self, cause: str, remedy: str) -> None:
        super().__init__(f"{cause} {remedy}")
        self.cause = cause
        self.remedy = remedy


class RunStopped(RubricateError):
    """A run cannot go on, and writes no result."""


def ignore(_message: str) -> None:
    """Discard a message for the user. This is the default Notice."""


def suggest(name: object, known: Iterable[object]) -> str:
    """Return the remedy for an unknown name: "Did you mean …?", else the choices, or "Remove it." if there are none."""
    choices = {str(choice).lower(): str(choice) for choice in known}
    if close := get_close_matches(str(name).lower(), choices, n=1):
        return f"Did you mean '{choices[close[0]]}'?"
    return f"Choose from: {first_few(list(choices.values()), 15)}." if choices else "Remove it."


def first_few(names: Sequence[str], limit: int = _PLACES_SHOWN) -> str:
    """Return the first `limit` names and a count of the rest, such as `a, b and 3 more`."""
    rest = f" and {len(names) - limit:,} more" if len(names) > limit else ""
    return ", ".join(names[:limit]) + rest


def shorten(text: str, limit: int = 60) -> str:
    """Return the text, cut to `limit` characters with an ellipsis if it is longer."""
    return text if len(text) <= limit else text[: limit - 1] + "…"


def quote(value: object) -> str:
    """Return a user's value as a message shows it: in quotes if it is text, and shortened."""
    return shorten(repr(value))


def count(number: int, singular: str, plural: str = "") -> str:
    """Return a number with its noun, such as `1 row` or `1,200 rows`."""
    return f"{number:,} {singular if number == 1 else plural or singular + 's'}"


def grouped(file: object, places_by_cause: Mapping[str, Sequence[str]]) -> list[str]:
    """Return one message for each cause, so that a fault repeated on 500 rows reads as one line.

    Causes beyond the first `_CAUSES_SHOWN` are only counted, in a last message.
    """
    problems = [f"{file}: {first_few(places)}: {cause}" for cause, places in places_by_cause.items()]
    if len(problems) > _CAUSES_SHOWN:
        problems[_CAUSES_SHOWN:] = [f"{file}: and {len(problems) - _CAUSES_SHOWN:,} more problems."]
    return problems


def raise_grouped(file: object, places_by_cause: Mapping[str, Sequence[str]]) -> None:
    """Raise one RubricateError with the messages that `grouped` gives, if there are any."""
    if problems := grouped(file, places_by_cause):
        raise RubricateError(*problems)


def command_line(*words: object) -> str:
    """Return a `rubricate` command with these words, quoted so that a user can paste it into a shell."""
    return shlex.join(["rubricate", *map(str, words)])
