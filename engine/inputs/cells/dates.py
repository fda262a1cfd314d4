"""Dates as people write them. Day and month order is settled from a whole column, never guessed."""

import re
from collections.abc import Iterable
from datetime import UTC, date, datetime, timedelta
from typing import Literal

from engine.errors import quote

DateOrder = Literal["dmy", "mdy"]

_MONTHS = "january february march april may june july august september october november december".split()
_FILLERS = "monday tuesday wednesday thursday friday saturday sunday st nd rd th of at".split()
_TIME = re.compile(r"(?:t|[\s,]+)\d{1,2}:\d\d.*")
_TIME_BEFORE_YEAR = re.compile(r"^([a-z]{3} [a-z]{3} +\d\d?) [\d:]{8}(?: [+-]\d{4}| [a-z]{3,4})?( \d{4})\b.*")
_SPREADSHEET_EPOCH = date(1899, 12, 30)


def readings(cell: object) -> dict[DateOrder, date]:
    """The day that a cell means under each order in which it means one. A timestamp keeps its written day."""
    if isinstance(cell, date):
        return _either(cell.date() if isinstance(cell, datetime) else cell)
    text = str(cell).strip().lower()
    if day := serial_day(cell):
        return _either(day)
    if found := re.fullmatch(r"(?:/date\()?([12]\d{9})(?:\d{3}){0,3}(?:\.\d+|\)/)?", text):
        return _either(datetime.fromtimestamp(int(found[1]), UTC).date())
    text = _TIME_BEFORE_YEAR.sub(r"\1\2", text)
    text = re.sub(r"^(\d{4})(\d\d)(\d\d)(?:\.0|t\d{4,6}.*|\d{6})?$", r"\1-\2-\3", _TIME.sub("", text))
    numbers, months = re.findall(r"\d+", text), []
    for word in re.findall(r"[a-z]+", text):
        named = [number for number, month in enumerate(_MONTHS, 1) if len(word) > 2 and month.startswith(word)]
        if not named and not any(filler.startswith(word) for filler in _FILLERS):
            return {}
        months += named
    if len(months) == 1 and len(numbers) == 2:
        if all(len(number) < 4 for number in numbers) and not re.search(r"\d\W*[a-z]+\W*\d", text):
            return {}  # "10-12 March" is a span of days, not a day in 2012
        year, of_month = numbers if len(numbers[0]) == 4 else reversed(numbers)
        return _either(_day(year, str(months[0]), of_month))
    if months or len(numbers) != 3:
        return {}
    if len(numbers[0]) == 4:
        return _either(_day(*numbers))
    first, second, year = numbers
    options: dict[DateOrder, date | None] = {"dmy": _day(year, second, first), "mdy": _day(year, first, second)}
    return {order: found_day for order, found_day in options.items() if found_day}


def serial_day(cell: object) -> date | None:
    """A spreadsheet's count of days. In text, one before 1970 is more likely some other number."""
    if not (found := re.fullmatch(r"([1-7]\d{4})(?:[.,]\d+)?", str(cell).strip())):
        return None
    day = _SPREADSHEET_EPOCH + timedelta(days=int(found[1]))
    return day if day.year >= 1970 or isinstance(cell, float) else None


def settle_order(cells: Iterable[tuple[str, object]]) -> DateOrder:
    """The order of a column of (place, cell). Raises ValueError where the column does not tell."""
    proof: dict[DateOrder, str] = {}
    doubt = ""
    for place, cell in cells:
        found = readings(cell)
        if found and re.match(r"\s*\d\d-\d\d-\d\d\b", str(cell)):
            remedy = "If the year is last, give --date-order dmy or mdy; else write it with four digits."
            raise ValueError(f"{place}: {quote(cell)} may begin or end with its year. {remedy}")
        if len(found) == 1:
            proof.setdefault(next(iter(found)), f"{place} has {quote(cell)}")
        elif len(set(found.values())) == 2 and not doubt:
            doubt = f"{place}: {quote(cell)} could be {found['dmy']} or {found['mdy']}"
    if len(proof) == 2:
        raise ValueError(f"{' and '.join(proof.values())}: day and month come in both orders. Write them all one way.")
    if doubt and not proof:
        raise ValueError(f"{doubt}. Say which with --date-order dmy or --date-order mdy.")
    return next(iter(proof), "dmy")


def _either(day: date | None) -> dict[DateOrder, date]:
    return {"dmy": day, "mdy": day} if day else {}


def _day(year: str, month: str, day: str) -> date | None:
    try:
        century = {2: 1900 if int(year) >= 69 else 2000, 4: 0}[len(year)]
        return date(century + int(year), int(month), int(day))
    except (KeyError, OverflowError, ValueError):
        return None
