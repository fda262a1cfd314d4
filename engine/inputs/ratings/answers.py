"""Read a cell of a ratings file as the answer that it stands for."""

import re
from collections import Counter
from typing import Any

from engine.domain.checklists import MET, NOT_MET
from engine.domain.criteria import Answer, Criterion, LevelKey, Scale, selection
from engine.errors import quote, suggest
from engine.inputs.cells.formula_escaping import unescape_formula
from engine.inputs.cells.values import is_missing_marker
from engine.spec.criteria import spoken

_WHOLE_NUMBER = re.compile(r"\+?(-?\d{1,15})(?:[.,]0*)?")
_PRINTED_LIST = re.compile(r"\[[^;|\n]+\]")  # as pandas writes a list into CSV
_TOO_SHORT_TO_GUESS = 3  # or NA would be taken for a misspelt N
_NOTHING_CHOSEN = ("(none)", "none", "[]")
_CHECKLIST_SYNONYMS = dict.fromkeys(["true", "yes", "1"], MET) | dict.fromkeys(["false", "no", "0"], NOT_MET)


class AnswerReader:
    """A reader of one criterion's cells. It accepts a level's key, label or wording, in any case."""

    def __init__(self, criterion: Criterion) -> None:
        self._criterion = criterion
        levels = criterion.levels
        uses = Counter(spoken(level.text) for level in levels)
        # Among numbered levels, a number is always a key.
        worded = [each for each in levels if not (criterion.is_numbered and _WHOLE_NUMBER.fullmatch(spoken(each.text)))]
        self._by_name: dict[str, LevelKey] = {
            **(_CHECKLIST_SYNONYMS if criterion.is_from_item else {}),
            **{spoken(level.text): level.key for level in worded if level.text and uses[spoken(level.text)] == 1},
            **{spoken(level.name): level.key for level in levels},
            **{spoken(answer): answer for answer in criterion.answers},
        }

    def is_missing(self, cell: Any) -> bool:
        """Return whether a cell is a marker for no value, such as NA, that is not also an answer to this criterion."""
        is_multi = self._criterion.scale is Scale.MULTI
        return is_missing_marker(cell) and spoken(cell) not in (*self._by_name, *(_NOTHING_CHOSEN if is_multi else ()))

    def accepts(self, cell: Any) -> bool:
        """Return whether a cell stands for an answer to this criterion."""
        parts = self._split_levels(cell) if self._criterion.scale is Scale.MULTI else [cell]
        if not all(self._name_in(part) in self._by_name for part in parts):
            return False  # without the cost of wording a remedy
        try:
            self.read(cell)
        except ValueError:
            return False
        return True

    def read(self, cell: Any) -> Answer:
        """Return the answer that a cell stands for. Raises ValueError, with a cause and a remedy, if there is none."""
        criterion = self._criterion
        if criterion.scale is not Scale.MULTI:
            return self._read_level(cell)
        chosen = [self._read_level(part) for part in self._split_levels(cell)]
        if abstention := next((each for each in chosen if each in criterion.abstentions), None):
            if len(set(chosen)) > 1:
                raise ValueError(f"cannot be {abstention} and also have a level. Keep one or the other.")
            return abstention
        return selection(chosen)

    def _split_levels(self, cell: Any) -> list[Any]:
        """Split a multi-select's cell into the levels that it names. A cell such as `none` gives an empty list.

        The whole cell is tried as one level first. A label may hold a comma, so commas separate levels only in a cell
        with no semicolon, bar or line break.
        """
        if isinstance(cell, list):
            return cell
        text = unescape_formula(str(cell))
        if spoken(text) in self._by_name:
            return [text]
        if spoken(text) in _NOTHING_CHOSEN:
            return []
        if _PRINTED_LIST.fullmatch(text):
            return [part.strip(" '\"") for part in text[1:-1].split(",")]
        return [part for part in re.split(r"[;|\n]" if re.search(r"[;|\n]", text) else ",", text) if part.strip()]

    def _name_in(self, cell: Any) -> str:
        """Return a cell's text in the form in which the levels' names are kept, such as 2 for 2.0."""
        name = spoken(unescape_formula(str(cell)))
        number = None if name in self._by_name else _WHOLE_NUMBER.fullmatch(name)
        return str(int(number[1])) if number else name

    def _read_level(self, cell: Any) -> LevelKey:
        """Return the key of the one level or abstention that a cell names, or raise ValueError."""
        if (name := self._name_in(cell)) not in self._by_name:
            likeness = cell if len(name) > _TOO_SHORT_TO_GUESS else ""
            raise ValueError(f"cannot be {quote(cell)}. {suggest(likeness, self._criterion.answers)}")
        return self._by_name[name]
