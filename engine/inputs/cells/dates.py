"""Read dates as people write them. The order of day and month is worked out from a whole column, never guessed."""

import re
import unicodedata
from collections.abc import Iterable
from datetime import UTC, date, datetime, timedelta
from typing import Literal

from engine.errors import quote
from engine.options import Option

DateOrder = Literal["dmy", "mdy"]

# In English, Dutch, French, German, Italian, Portuguese and Spanish, without accents. Any three first letters will do.
_MONTHS = [
    "january januari janvier gennaio janeiro enero",
    "february februari fevrier febbraio fevereiro febrero",
    "march maart mrt mars marz mrz marzo marco",
    "april avril aprile abril",
    "may mei mai maggio maio mayo",
    "june juni juin giugno junho junio",
    "july juli juillet luglio julho julio",
    "august augustus aout agosto",
    "september septembre settembre setembro septiembre",
    "october oktober octobre ottobre outubro octubre",
    "november novembre novembro noviembre",
    "december dezember decembre dicembre dezembro diciembre",
]
_FILLERS = "monday tuesday wednesday thursday friday saturday sunday st nd rd th of at de".split()
# In any language, as in "mar, 06 ott 2026". A month has no comma after it, and is not followed by another.
_WEEKDAY = re.compile(r"^[a-z-]+\.?,\s*(?=\d\d?\W+[a-z]{2})")
_TIME = re.compile(r"(?:t|[\s,]+)\d{1,2}:\d\d.*")
_TIME_BEFORE_YEAR = re.compile(r"^([a-z]{3} [a-z]{3} +\d\d?) [\d:]{8}(?: [+-]\d{4}| [a-z]{3,4})?( \d{4})\b.*")
_SPREADSHEET_EPOCH = date(1899, 12, 30)


def possible_dates(cell: object) -> dict[DateOrder, date]:
    """Return the dates that a cell could mean, by date order: "dmy" (day first) or "mdy" (month first).

    3/4/2025 has a different date for each order, 13/4/2025 has only "dmy", and 2025-04-03 has one date under both. A
    cell that is no date gives an empty dict. A spreadsheet's serial number is accepted, and so is Unix time, which is
    read in UTC. Any other timestamp keeps the day that it is written with, whatever its time zone.
    """
    if isinstance(cell, date):
        return _in_both_orders(cell.date() if isinstance(cell, datetime) else cell)
    text = str(cell).strip().lower()
    if day := serial_day(cell):
        return _in_both_orders(day)
    if found := re.fullmatch(r"(?:/date\()?([12]\d{9})(?:\d{3}){0,3}(?:\.\d+|\)/)?", text):
        return _in_both_orders(datetime.fromtimestamp(int(found[1]), UTC).date())
    text = _TIME_BEFORE_YEAR.sub(r"\1\2", text)
    text = re.sub(r"^(\d{4})(\d\d)(\d\d)(?:\.0|t\d{4,6}.*|\d{6})?$", r"\1-\2-\3", _TIME.sub("", text))
    text = _WEEKDAY.sub("", re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFD", text)))
    numbers, months = re.findall(r"\d+", text), []
    for word in re.findall(r"[a-z]+", text):
        named = [number for number, names in enumerate(_MONTHS, 1) if len(word) > 2 and f" {word}" in f" {names}"]
        if not named and not any(filler.startswith(word) for filler in _FILLERS):
            return {}
        months += named
    if len(months) == 1 and len(numbers) == 2:
        if all(len(number) < 4 for number in numbers) and not re.search(r"\d\W*[a-z]+\W*\d", text):
            return {}  # "10-12 March" is a span of days, not a day in 2012
        year, day_of_month = numbers if len(numbers[0]) == 4 else reversed(numbers)
        return _in_both_orders(_date_or_none(year, str(months[0]), day_of_month))
    if months or len(numbers) != 3:
        return {}
    if len(numbers[0]) == 4:
        return _in_both_orders(_date_or_none(*numbers))
    first, second, year = numbers
    candidates: dict[DateOrder, date | None] = {
        "dmy": _date_or_none(year, second, first),
        "mdy": _date_or_none(year, first, second),
    }
    return {order: found_day for order, found_day in candidates.items() if found_day}


def serial_day(cell: object) -> date | None:
    """Return the date for a spreadsheet's five-digit serial number, such as 2025-01-01 for 45658, or else None.

    Unless the cell is a float, a number that falls before 1970 is more likely not a date, and gives None.
    """
    if not (found := re.fullmatch(r"([1-7]\d{4})(?:[.,]\d+)?", str(cell).strip())):
        return None
    day = _SPREADSHEET_EPOCH + timedelta(days=int(found[1]))
    return day if day.year >= 1970 or isinstance(cell, float) else None


def infer_date_order(cells: Iterable[tuple[str, object]]) -> DateOrder:
    """Return whether a column's dates put the day or the month first, given each cell with its place.

    A date such as 13/4/2025 settles it. Return "dmy" if the order makes no difference. Raises ValueError if the column
    has both orders, if it has an ambiguous date and none that settles it, or if a year could be first or last, as in
    01-02-03.
    """
    examples: dict[DateOrder, str] = {}
    ambiguity = ""
    for place, cell in cells:
        found = possible_dates(cell)
        if found and re.match(r"\s*\d\d-\d\d-\d\d\b", str(cell)):
            remedy = f"If the year is last, give {Option.DATE_ORDER} dmy or mdy; else write it with four digits."
            raise ValueError(f"{place}: {quote(cell)} may begin or end with its year. {remedy}")
        if len(found) == 1:
            examples.setdefault(next(iter(found)), f"{place} has {quote(cell)}")
        elif len(set(found.values())) == 2 and not ambiguity:
            ambiguity = f"{place}: {quote(cell)} could be {found['dmy']} or {found['mdy']}"
    if len(examples) == 2:
        raise ValueError(
            f"{' and '.join(examples.values())}: day and month come in both orders. Write them all one way."
        )
    if ambiguity and not examples:
        raise ValueError(f"{ambiguity}. Say which with {Option.DATE_ORDER} dmy or {Option.DATE_ORDER} mdy.")
    return next(iter(examples), "dmy")


def _in_both_orders(day: date | None) -> dict[DateOrder, date]:
    """Return an unambiguous date under both "dmy" and "mdy", or an empty dict for None."""
    return {"dmy": day, "mdy": day} if day else {}


def _date_or_none(year: str, month: str, day: str) -> date | None:
    """Return the date with these parts, or None if it is invalid. A two-digit year is from 1969 to 2068."""
    try:
        century = {2: 1900 if int(year) >= 69 else 2000, 4: 0}[len(year)]
        return date(century + int(year), int(month), int(day))
    except (KeyError, OverflowError, ValueError):
        return None
