"""Recognise ids that a spreadsheet has taken for numbers or dates, and so changed."""

import re
from collections.abc import Iterable

_NUMBER = re.compile(r"[+-]?\d{1,40}(?:[.,]\d+)?(?:[eE][+-]?\d\d?)?")
_SPREADSHEET_NUMBER = re.compile(r"-?(?:0|[1-9]\d{0,40})(?:[.,]0|[.,]\d*[1-9])?(?:[eE][+-]?\d\d?)?")
_ROUNDED = re.compile(r"\d(?:[.,]\d+)?E\+\d\d|\d\.\d+e\+\d\d")
_SPREADSHEET_DATE = re.compile(r"\d\d?-[A-Z][a-z]{2}(?:-\d\d)?|[A-Z][a-z]{2}-\d\d|\d\d?/\d\d?/\d{2,4}")
_REMEDY = "Import the column as text, or restore the id."

ROUNDED_CAUSE = f"A spreadsheet has rounded it, as a number. {_REMEDY}"


def is_rounded(item_id: object) -> bool:
    """Return whether an id looks like a long number that a spreadsheet has rounded, such as 1.47872E+18."""
    return isinstance(item_id, str) and bool(_ROUNDED.fullmatch(item_id))


def duplicate_remedy(item_id: str) -> str:
    """Return the remedy for an id that occurs twice, with a hint if a spreadsheet may have caused that."""
    if is_rounded(item_id):
        return ROUNDED_CAUSE
    hint = (
        " A spreadsheet can make one number of two ids, such as 1.1 and 1.10."
        if _SPREADSHEET_NUMBER.fullmatch(item_id)
        else ""
    )
    return f"Give each its own, or remove one.{hint}"


class ChangedIds:
    """An index of known ids, for finding the one that a spreadsheet may have turned into a given id."""

    def __init__(self, known: Iterable[str]) -> None:
        self._by_value = {_spreadsheet_value(item_id): item_id for item_id in known if _NUMBER.fullmatch(item_id)}

    def original(self, item_id: str) -> str | None:
        """Return the known id that a spreadsheet could have turned into `item_id`, such as 007 for 7, or None."""
        return self._by_value.get(_spreadsheet_value(item_id)) if _SPREADSHEET_NUMBER.fullmatch(item_id) else None

    def cause(self, item_id: str) -> str:
        """Return how a spreadsheet seems to have made this unknown id, with a remedy, or else an empty string."""
        if original := self.original(item_id):
            return f"A spreadsheet seems to have made it of {original!r}, as a number. {_REMEDY}"
        if _SPREADSHEET_DATE.fullmatch(item_id):
            return f"A spreadsheet seems to have taken it for a date. {_REMEDY}"
        return ROUNDED_CAUSE if is_rounded(item_id) else ""


def _spreadsheet_value(item_id: str) -> str:
    """Return the number that a spreadsheet would store for an id, as text.

    A spreadsheet keeps 15 digits, and may cut the rest off without rounding.
    """
    if item_id.isdecimal() and len(digits := item_id.lstrip("0")) > 15:
        item_id = digits[:15].ljust(len(digits), "0")
    return f"{float(item_id.replace(',', '.')):.15g}"
