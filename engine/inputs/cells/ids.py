"""Ids that a spreadsheet has taken for numbers or dates, and so changed."""

import re
from collections.abc import Iterable

_NUMBER = re.compile(r"[+-]?\d{1,40}(?:[.,]\d+)?(?:[eE][+-]?\d\d?)?")
_AS_SHOWN = re.compile(r"-?(?:0|[1-9]\d{0,40})(?:[.,]0|[.,]\d*[1-9])?(?:[eE][+-]?\d\d?)?")
_ROUNDED = re.compile(r"\d(?:[.,]\d+)?E\+\d\d|\d\.\d+e\+\d\d")
_DAY = re.compile(r"\d\d?-[A-Z][a-z]{2}(?:-\d\d)?|[A-Z][a-z]{2}-\d\d|\d\d?/\d\d?/\d{2,4}")
_REMEDY = "Import the column as text, or restore the id."

ROUNDED = f"A spreadsheet has rounded it, as a number. {_REMEDY}"


def is_rounded(name: object) -> bool:
    return isinstance(name, str) and bool(_ROUNDED.fullmatch(name))


def duplicate_remedy(name: str) -> str:
    if is_rounded(name):
        return ROUNDED
    doubt = " A spreadsheet can make one number of two ids, such as 1.1 and 1.10." if _AS_SHOWN.fullmatch(name) else ""
    return f"Give each its own, or remove one.{doubt}"


class ChangedIds:
    def __init__(self, known: Iterable[str]) -> None:
        self._by_value = {_value(name): name for name in known if _NUMBER.fullmatch(name)}

    def original(self, name: str) -> str | None:
        return self._by_value.get(_value(name)) if _AS_SHOWN.fullmatch(name) else None

    def cause(self, name: str) -> str:
        """For an id that is not among the known ones. Empty if it shows no sign of a spreadsheet."""
        if original := self.original(name):
            return f"A spreadsheet seems to have made it of {original!r}, as a number. {_REMEDY}"
        if _DAY.fullmatch(name):
            return f"A spreadsheet seems to have taken it for a date. {_REMEDY}"
        return ROUNDED if is_rounded(name) else ""


def _value(name: str) -> str:
    """A spreadsheet keeps 15 digits, and may cut the rest off unrounded."""
    if name.isdecimal() and len(digits := name.lstrip("0")) > 15:
        name = digits[:15].ljust(len(digits), "0")
    return f"{float(name.replace(',', '.')):.15g}"
