"""The queue: progress, search, filters, and a page of items."""

import re
from collections import Counter
from collections.abc import Mapping
from urllib.parse import urlencode

from msgspec import Struct
from msgspec.structs import asdict

from engine.domain.items import Item
from engine.judge.replies.quotes import plain_text
from engine.operations.review.queue import QueueEntry
from engine.report.page.charts import clock_face
from engine.review.frame import Frame
from engine.trees import scalars

PAGE_SIZE = 50
_ACCENTS = re.compile("[\u0300-\u036f]")


class Filters(Struct, frozen=True):
    search: str = ""
    state: str = ""
    """`todo`, `done`, or empty for both."""
    show: str = ""
    """A flag, or `band:NAME`."""

    @classmethod
    def of(cls, query: Mapping[str, str]) -> "Filters":
        return cls(*(query.get(name, "") for name in ("search", "state", "show")))

    @property
    def query(self) -> str:
        return urlencode({name: value for name, value in asdict(self).items() if value})


class QueueScreen:
    def __init__(self, frame: Frame) -> None:
        self._frame = frame
        self._words: dict[str, tuple[Item, str]] = {}

    def page(self, query: Mapping[str, str]) -> str:
        frame, filters, state = self._frame, Filters.of(query), self._frame.review.state
        places = sorted(self.matching(filters), key=lambda place: place.is_done)
        pages = max(-(-len(places) // PAGE_SIZE), 1)
        number = min(int(given), pages) if re.fullmatch("[1-9][0-9]{0,8}", given := query.get("page", "")) else 1
        calculations = (entry.outcome.calculation for entry in state.entries.values())
        reading = frame.headline().clock
        return frame.page(
            "queue",
            "Queue",
            filters=filters,
            places=places[(number - 1) * PAGE_SIZE : number * PAGE_SIZE],
            matches=len(places),
            has_one_to_do=any(not place.is_done for place in places),
            page=number,
            pages=pages,
            flag_counts=state.queue.flag_counts,
            band_counts=Counter(each.band for each in calculations if each),
            reading=reading,
            face=clock_face(state.methodology.clock, reading),
        )

    def matching(self, filters: Filters, always: str | None = None) -> list[QueueEntry]:
        """In the queue's order. `always` names one to keep, so that it has neighbours."""
        words = [word.strip("'") for word in _folded(filters.search).split()]
        return [
            place
            for place in self._frame.review.state.queue.places.values()
            if place.name == always or (_passes(place, filters) and (not words or self._has(place, words)))
        ]

    def _has(self, place: QueueEntry, words: list[str]) -> bool:
        item = place.entry.item
        if place.name not in self._words or self._words[place.name][0] is not item:
            texts = [
                self._frame.reader.fields(item.fields),
                *item.outputs.values(),
                *(each.rationale for each in item.ratings),
            ]
            said = (each for each in scalars(texts) if each is not None and not isinstance(each, bool))
            self._words[place.name] = item, _folded(" ".join(map(str, said)))
        text = self._words[place.name][1]
        return all(word in text for word in words)


def _passes(place: QueueEntry, filters: Filters) -> bool:
    if filters.state and place.is_done != (filters.state == "done"):
        return False
    if not filters.show or filters.show in place.flags:
        return True
    calculation = place.entry.outcome.calculation
    return calculation is not None and filters.show == f"band:{calculation.band}"


def _folded(text: str) -> str:
    """The same whatever its case, accents, quotation marks and dashes."""
    plain = plain_text(text).casefold()
    return plain if plain.isascii() else _ACCENTS.sub("", plain)
