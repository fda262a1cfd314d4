"""The functions that an expression may call."""

import math
from collections.abc import Callable, Iterable, Iterator
from fractions import Fraction
from functools import lru_cache
from itertools import pairwise
from typing import Any

from engine.errors import quote
from engine.expressions.limits import bounded
from engine.expressions.words import Word

Number = int | float | Fraction


class Tally:
    """A multiset, which holds each value with how often it occurs. If it is empty, its sum and extremes are NaN."""

    def __init__(self) -> None:
        self._amounts: list[tuple[Any, int]] = []
        self._total: Any = None

    def add(self, value: Any, amount: int) -> None:
        """Add `amount` copies of a value."""
        self._amounts.append((value, amount))
        self._total = None

    def __len__(self) -> int:
        return sum(amount for _, amount in self._amounts)

    def __iter__(self) -> Iterator[Any]:
        """Yield one value for each call of `add`, or NaN if empty. `min`, `max`, `all` and `any` need no copies."""
        return iter([value for value, _ in self._amounts] or [math.nan])

    def total(self) -> Any:
        """Return the sum of each value times its amount, or NaN if the tally is empty."""
        if self._total is None:
            self._total = sum(value * amount for value, amount in self._amounts) if self._amounts else math.nan
        return self._total


def exact(value: Any) -> Any:
    """Return a finite float as the fraction that it prints as, so that 0.1 is 1/10, and any other value unchanged."""
    return _fraction(value) if type(value) is float and math.isfinite(value) else value


def plain(value: Any) -> Any:
    """Return a value as JSON can hold it, with floats for fractions and text for Words. This undoes `exact`."""
    if isinstance(value, dict):
        return {key: plain(part) for key, part in value.items()}
    if isinstance(value, list):
        return [plain(part) for part in value]
    if type(value) is Word:
        return value.text
    return float(value) if type(value) is Fraction else value


def is_member(value: Any, group: Any) -> bool:
    """Return `value in group`, with a list's floats made exact first, so that 1/10 is in [0.1]."""
    return value in (map(exact, group) if isinstance(group, list) else group)


@lru_cache(maxsize=1024)
def _fraction(value: float) -> Fraction:
    """Return the fraction that a float's shortest decimal stands for."""
    return Fraction(repr(value))


def _values(*arguments: Any) -> list[Any]:
    """Return the exact values that an aggregate works on: those of a lone dict or list, or else the arguments."""
    group = arguments[0] if len(arguments) == 1 else arguments
    return [exact(value) for value in (group.values() if isinstance(group, dict) else group)]


def _total(values: Iterable[Any]) -> Any:
    """Add the values, checking the limits at each step. A sum of fractions can grow although its terms are small."""
    total = 0
    for value in values:
        total += value
        if type(total) is Fraction:
            bounded(total)
    return total


def _sum(group: Any) -> Any:
    return group.total() if isinstance(group, Tally) else _total(_values(group))


def _mean(group: Any) -> Any:
    """Return the mean of a dict's, a list's or a Tally's values, or NaN if there are none."""
    return _sum(group) / Fraction(len(group)) if len(group) else math.nan


def _weighted(group: Any, weights: Any) -> Any:
    """Return the sum of each of a group's values times the weight of its key."""
    if not (isinstance(group, dict) and isinstance(weights, dict)):
        raise TypeError("weighted() takes a group and a table with a weight for each of its keys, not lists")
    if missing := [key for key in group if key not in weights]:
        raise ValueError(f"no weight is given for {', '.join(missing)}")
    pairs = [(exact(value), exact(weights[key])) for key, value in group.items()]
    if not all(isinstance(number, Number) for pair in pairs for number in pair):
        raise TypeError("weighted() needs numbers")
    return _total(value * weight for value, weight in pairs)


def _round(value: Any, places: int = 0) -> Any:
    """Round exactly to some decimal places, with halves going up. NaN stays NaN."""
    if not 0 <= places <= 15:
        raise ValueError("round() takes 0 to 15 places")
    if not isinstance(value, Number):
        raise TypeError("round() needs a number")
    if value != value:
        return value
    scaled = math.floor(value * 10**places + Fraction(1, 2))
    return Fraction(scaled, 10**places) if places else scaled


def _to_whole(rounding: Callable[[Any], int], value: Any) -> Any:
    """Round a number with `ceil` or `floor`. NaN stays NaN."""
    if not isinstance(value, Number):
        raise TypeError(f"{rounding.__name__}() needs a number")
    return value if value != value else rounding(value)


def _text(value: Any) -> str:
    """Return the text of a string or a Word, and raise TypeError for anything else."""
    if not isinstance(value, str | Word):
        raise TypeError(f"{quote(plain(value))} is not text")
    return str(value)


FUNCTIONS: dict[str, Callable[..., Any]] = {
    "sum": _sum,
    "mean": _mean,
    "min": lambda *arguments: min(_values(*arguments)),
    "max": lambda *arguments: max(_values(*arguments)),
    "len": len,
    "all": lambda group: all(_values(group)),
    "any": lambda group: any(_values(group)),
    "abs": abs,
    "round": _round,
    "ceil": lambda value: _to_whole(math.ceil, value),
    "floor": lambda value: _to_whole(math.floor, value),
    "weighted": _weighted,
    "get": lambda table, key, otherwise: exact(table.get(key, otherwise)),
    "within": lambda members, table: all(is_member(exact(member), table) for member in members),
    "never_falls": lambda group: all(a <= b for a, b in pairwise(_values(group))),
    "words": lambda text: len(_text(text).split()),
    "lines": lambda text: len(_text(text).splitlines()),
    "lower": lambda text: _text(text).lower(),
    "split": lambda text, separator: [part.strip() for part in _text(text).split(separator)],
}
RESERVED_NAMES = [name for name in FUNCTIONS if name not in ("ceil", "floor")]
"""A spec may not give its own values these names. A released spec may use any other, so new functions stay out."""
