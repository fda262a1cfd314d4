"""The three kinds of derived value: formulas, bands and decision tables. Each is a function of a scope."""

from bisect import bisect_right
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import Any

from msgspec import Struct

from engine.domain.criteria import Direction
from engine.errors import ExpressionError, quote
from engine.expressions import Expression
from engine.expressions.evaluation import Scope
from engine.expressions.functions import exact, plain
from engine.expressions.words import Word

NUMBERS = (int, Fraction)


@dataclass(frozen=True)
class Formula:
    expression: Expression
    is_score: bool = False
    is_text: bool = False
    """It may give plain text, as in format 1. Otherwise that becomes a Word, which the alphabet does not order."""

    @property
    def reads(self) -> set[str]:
        return {str(path[0]) for path in self.expression.reads}

    def __call__(self, scope: Scope) -> Any:
        return self.checked(self.expression(scope))

    def checked(self, value: Any) -> Any:
        """A result can hold a number, a word or a truth."""
        if type(value) not in (NUMBERS if self.is_score else (*NUMBERS, bool, str, Word)):
            raise ExpressionError(f"{self.expression.place}: gives {quote(value)}.", "Make it give a number.")
        return Word(value) if type(value) is str and not self.is_text else value


@dataclass(frozen=True)
class Bands:
    place: str
    of: str
    starts: Mapping[str, int | float]
    """Each band's lowest value, rising."""
    lowest: str = ""
    """A band for all that is below those."""
    direction: Direction = "up"
    is_text: bool = False
    """It gives plain text, as format 1 has it, and not a Word."""

    @property
    def reads(self) -> set[str]:
        return {self.of}

    @cached_property
    def words(self) -> list[str]:
        return [self.lowest, *self.starts] if self.lowest else list(self.starts)

    @cached_property
    def _exact_starts(self) -> list[Any]:
        return list(map(exact, self.starts.values()))

    def __call__(self, scope: Scope) -> Word | str:
        return self.band(scope[self.of])

    def band(self, value: Any) -> Word | str:
        if type(value) not in NUMBERS:
            raise ExpressionError(f"{self.place}: {self.of} is {quote(value)}.", "Make it give a number.")
        index = bisect_right(self._exact_starts, value) - (0 if self.lowest else 1)
        if index < 0:
            cause = f"{self.place}: {self.of} is {plain(value)}, which is below every band."
            raise ExpressionError(cause, f"Start {self.words[0]} lower.")
        return self.words[index] if self.is_text else Word(self.words[index], self.words)


class Row(Struct, frozen=True):
    cells: tuple[frozenset[str] | None, ...]
    """For each input, the `cell_key` of each value that it covers. None covers all."""
    outcome: str | int | float

    def covers(self, keys: Sequence[str]) -> bool:
        return all(cell is None or key in cell for cell, key in zip(self.cells, keys, strict=True))


class Match(Struct, frozen=True):
    """The row that applies."""

    row: Row
    number: int
    """From 1, among the rows or among the overrides."""
    is_override: bool


@dataclass(frozen=True)
class DecisionTable:
    place: str
    inputs: Sequence[str]
    outcomes: Sequence[str | int | float]
    """Lowest first."""
    rows: Sequence[Row]
    overrides: Sequence[Row] = ()
    """Where one of these applies, the rows do not."""
    direction: Direction = "up"

    @property
    def reads(self) -> set[str]:
        return set(self.inputs)

    @cached_property
    def words(self) -> list[str]:
        """Empty for a table of numbers."""
        return [outcome for outcome in self.outcomes if isinstance(outcome, str)]

    def value_of(self, outcome: str | int | float) -> Any:
        return Word(outcome, self.words) if isinstance(outcome, str) else exact(outcome)

    def __call__(self, scope: Scope) -> Any:
        return self.value_of(self.match(scope).row.outcome)

    def match(self, scope: Scope) -> Match:
        """Of rows that overlap and agree, the last."""
        keys = [cell_key(scope[name]) for name in self.inputs]
        for kind, rows in (("overrides", self.overrides), ("rows", self.rows)):
            numbers = {row.outcome: number for number, row in enumerate(rows, 1) if row.covers(keys)}
            if len(numbers) == 1:
                [number] = numbers.values()
                return Match(rows[number - 1], number, is_override=kind == "overrides")
            if numbers:
                given = " and ".join(f"row {number} gives {outcome}" for outcome, number in numbers.items())
                cause = f"{self.place}: its {kind} conflict: for {self._case(scope)}, {given}."
                raise ExpressionError(cause, "Narrow one of them.")
        raise ExpressionError(f"{self.place}: has a gap: no row covers {self._case(scope)}.", "Add one.")

    def _case(self, scope: Scope) -> str:
        return ", ".join(f"{name}={_as_typed(scope[name])}" for name in self.inputs)


Derived = Formula | Bands | DecisionTable


def _as_typed(value: Any) -> str:
    return cell_key(value) if isinstance(value, bool) else str(plain(value))


def cell_key(value: Any) -> str:
    """The same text for a value and for any way in which a table's cell may write it."""
    value = exact(value)
    if type(value) is Fraction:
        return str(value.numerator) if value.denominator == 1 else repr(float(value))
    return str(value).casefold()
