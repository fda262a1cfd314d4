"""A named level, a band or a decision table's result, as a formula sees it."""

from collections.abc import Sequence
from typing import Any, NoReturn


class Word:
    """A word that equals its text, but is ordered by its scale and not by the alphabet, and is never a number."""

    def __init__(self, text: str, order: Sequence[str] = ()) -> None:
        """Take the word's scale as `order`, lowest first. Without one, `<` and `>` raise TypeError."""
        self.text = text
        self.order = tuple(order)

    def __str__(self) -> str:
        return self.text

    def __repr__(self) -> str:
        return repr(self.text)

    def __hash__(self) -> int:
        return hash(self.text)

    def __eq__(self, other: object) -> bool:
        return self.text == (other.text if isinstance(other, Word) else other)

    def __lt__(self, other: object) -> bool:
        return self._steps_above(other) < 0

    def __le__(self, other: object) -> bool:
        return self._steps_above(other) <= 0

    def __gt__(self, other: object) -> bool:
        return self._steps_above(other) > 0

    def __ge__(self, other: object) -> bool:
        return self._steps_above(other) >= 0

    def _steps_above(self, other: Any) -> int:
        """Return how many places this word is above another, or raise TypeError if they are not on one scale."""
        is_alike = other.order == self.order if isinstance(other, Word) else other in self.order
        if not (self.order and is_alike):
            raise TypeError(f"{self!r} is neither above nor below {other!r}")
        return self.order.index(self.text) - self.order.index(other)

    def __bool__(self) -> NoReturn:
        raise TypeError(f"{self!r} is neither true nor false")

    def _refuse_as_number(self, *_: object) -> NoReturn:
        raise TypeError(f"{self!r} is not a number")

    def _refuse_as_list(self, *_: object) -> NoReturn:
        raise TypeError(f"{self!r} is not a list")

    __radd__ = __neg__ = __pos__ = __abs__ = _refuse_as_number
    __len__ = __iter__ = __contains__ = _refuse_as_list
