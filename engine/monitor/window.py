"""Read the dates of a ledger's records, and hold them against the days that a run covers."""

from collections.abc import Iterable
from datetime import UTC, date, datetime
from typing import Any

from msgspec import Struct

_FIRST_MILLISECONDS = 1e11  # as seconds, this would be the year 5138


class Window(Struct, frozen=True):
    """The days from `since` to `today`, both included.

    With no `since`, every record counts, and `today` serves only to notice later ones. With neither, no date is read.
    """

    since: date | None = None
    today: date | None = None


def day_of(stamp: object) -> date | None:
    """Return a timestamp's day, or None if it cannot be read.

    It may be an ISO date or time, or Unix seconds or milliseconds. A time with a zone counts by its day in UTC.
    """
    try:
        text = str(stamp).strip()
        if len(text) > len("YYYYMMDD") and text.replace(".", "", 1).isdigit():
            seconds = float(text)
            moment = datetime.fromtimestamp(seconds / 1000 if seconds >= _FIRST_MILLISECONDS else seconds, UTC)
        else:
            moment = datetime.fromisoformat(text)
        return (moment.astimezone(UTC) if moment.tzinfo else moment).date()
    except (ValueError, OverflowError, OSError):
        return None


def latest_day(stamps: Iterable[Any]) -> date:
    """Return the latest day among these timestamps, or the earliest possible day if none can be read.

    Timestamps of one form sort as their times do, so usually only the greatest has to be read.
    """
    given = list(filter(None, stamps))
    if len(set(map(type, given))) == 1 and (day := day_of(max(given))):
        return day
    return max(filter(None, map(day_of, given)), default=date.min)
