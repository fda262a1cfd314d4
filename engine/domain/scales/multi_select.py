"""A criterion that takes any number of its levels."""

import re
from typing import Any

from engine.domain.answers import Answer, LevelKey, selection
from engine.domain.criteria import Criterion, quoted_keys, spoken
from engine.trees import Tree

NOTHING_CHOSEN = ("(none)", "none", "[]")
_PRINTED_LIST = re.compile(r"\[[^;|\n]+\]")  # as pandas writes a list into CSV
_SEPARATOR = re.compile(r"[;|\n]")


class MultiSelect(Criterion, frozen=True):
    """A criterion whose answer is a tuple of its levels' keys."""

    takes_list = True

    def extreme(self, *, high: bool) -> Answer:
        return selection(self.level_keys if high else ())

    def __contains__(self, answer: object) -> bool:
        is_selection = isinstance(answer, tuple) and all(map(self.level, answer)) and answer == selection(answer)
        return is_selection or answer in self.abstentions

    def answer_schema(self) -> Tree:
        return {"type": "array", "items": super().answer_schema()}

    def from_reply(self, given: Any) -> Answer | None:
        if given in self.abstentions:
            return str(given)
        if not isinstance(given, list) or any(str(each) not in self._by_text for each in given):
            return None
        return self._answer_with([self._by_text[str(each)] for each in given])

    @property
    def demand(self) -> str:
        instead = f", or of only one of {quoted_keys(self.abstentions)}" if self.abstentions else ""
        return f"a list of any of {quoted_keys(self.level_keys)}{instead}"

    @property
    def how_to_answer(self) -> str:
        return 'Give any number of these, separated by semicolons, or "none".'

    def read_cell(self, cell: Any) -> Answer:
        try:
            chosen = list(map(self.read_level, self._parts_of(cell)))
        except ValueError as error:
            if isinstance(cell, str) and "," in cell and not _SEPARATOR.search(cell):
                raise ValueError(f"{error} If a level's name has a comma, part the levels with semicolons.") from None
            raise
        if (answer := self._answer_with(chosen)) is None:
            abstention = next(each for each in chosen if each in self.abstentions)
            raise ValueError(f"cannot be {abstention} and also have a level. Keep one or the other.")
        return answer

    def could_be(self, cell: Any) -> bool:
        chosen = [key for part in self._parts_of(cell) if (key := self.named_by(part)) is not None]
        return len(chosen) == len(self._parts_of(cell)) and self._answer_with(chosen) is not None

    @property
    def answered_with(self) -> str:
        return "Any number of these may apply."

    def name_of(self, answer: Answer) -> str:
        """Return the chosen levels' names with semicolons between them, or "none"."""
        name_of_one = super().name_of
        if not isinstance(answer, tuple):
            return name_of_one(answer)
        return "; ".join(name_of_one(key) for key in self.level_keys if key in answer) or "none"

    def _answer_with(self, chosen: list[LevelKey]) -> Answer | None:
        """Return the answer with these levels, or a lone abstention, or None if an abstention is not alone."""
        if not any(each in self.abstentions for each in chosen):
            return selection(chosen)
        return chosen[0] if len(set(chosen)) == 1 else None

    def _parts_of(self, cell: Any) -> list[Any]:
        """Split a cell into the levels that it names. A cell such as `none` gives an empty list.

        The whole cell is tried as one level first. A label may hold a comma, so commas separate levels only in a cell
        with no semicolon, bar or line break.
        """
        if isinstance(cell, list):
            return cell
        text = str(cell)
        if spoken(text) in self._by_name:
            return [text]
        if spoken(text) in NOTHING_CHOSEN:
            return []
        if _PRINTED_LIST.fullmatch(text):
            return [part.strip(" '\"") for part in text[1:-1].split(",")]
        parts = _SEPARATOR.split(text) if _SEPARATOR.search(text) else text.split(",")
        return [part for part in parts if part.strip()]
