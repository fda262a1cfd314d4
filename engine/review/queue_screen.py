"""Show the queue: the progress, the search, the filters, and one page of items."""

import math
import re
from collections import Counter
from collections.abc import Mapping
from urllib.parse import urlencode

from msgspec import Struct
from msgspec.structs import asdict

from engine.domain.items import Item
from engine.domain.quotes import plain_text
from engine.inputs.ratings.logged_ratings import gone_items_note
from engine.operations.review.queue import QueueEntry
from engine.report.page.charts import clock_face
from engine.review.frame import Frame
from engine.trees import scalars

PAGE_SIZE = 50
_SEARCH_TERM = re.compile(r'["“„«][^"“”«»]*["“”»]|\S+')
_STROKED = str.maketrans("øłđ", "old")
_ACCENTS = re.compile("[\u0300-\u036f]")


class Filters(Struct, frozen=True):
    """What a person has narrowed the queue to."""

    search: str = ""
    state: str = ""
    """This is `todo`, `done`, or empty for both."""
    show: str = ""
    """This is a flag, `band:NAME`, or empty for all."""

    @classmethod
    def of(cls, query: Mapping[str, str]) -> "Filters":
        """Return the filters that an address's query gives."""
        return cls(*(query.get(name, "") for name in ("search", "state", "show")))

    @property
    def query(self) -> str:
        """Return the filters that are set, as a query string."""
        return urlencode({name: value for name, value in asdict(self).items() if value})


class QueueScreen:
    """The screen that lists the items, and the search that other screens use too."""

    def __init__(self, frame: Frame) -> None:
        self._frame = frame
        self._search_texts: dict[str, tuple[Item, str]] = {}
        """This caches each item's searchable text by its id, with the `Item` that it was made from."""

    def page(self, query: Mapping[str, str]) -> str:
        """Render one page of the matching items, with those that are done last."""
        frame, filters, state = self._frame, Filters.of(query), self._frame.session.state
        listed = sorted(self.matching(filters), key=lambda queued: queued.is_done)
        pages = max(math.ceil(len(listed) / PAGE_SIZE), 1)
        given = query.get("page", "")
        number = min(int(given), pages) if re.fullmatch("[1-9][0-9]{0,8}", given) else 1
        calculations = (entry.outcome.calculation for entry in state.entries.values())
        reading = frame.totals().clock
        return frame.page(
            "queue",
            "Queue",
            filters=filters,
            listed=listed[(number - 1) * PAGE_SIZE : number * PAGE_SIZE],
            matches=len(listed),
            has_one_to_do=any(not queued.is_done for queued in listed),
            page=number,
            pages=pages,
            flag_counts=state.queue.flag_counts,
            band_counts=Counter(each.band for each in calculations if each),
            gone_note=state.gone and gone_items_note([f"“{each}”" for each in state.gone]),
            reading=reading,
            face=clock_face(state.methodology.clock, reading),
        )

    def matching(self, filters: Filters, keep_id: str | None = None) -> list[QueueEntry]:
        """Return the items that pass the filters, in the queue's order.

        The item `keep_id` is kept even if it does not pass, so that the caller can find its neighbours.
        """
        words = _search_terms(filters.search)
        return [
            queued
            for queued in self._frame.session.state.queue.by_id.values()
            if queued.item_id == keep_id
            or (_passes_filters(queued, filters) and (not words or self._has_words(queued, words)))
        ]

    def _has_words(self, queued: QueueEntry, words: list[str]) -> bool:
        """Return whether every word occurs in the item's visible fields, its stages' outputs or its rationales."""
        item = queued.entry.item
        if queued.item_id not in self._search_texts or self._search_texts[queued.item_id][0] is not item:
            texts = [
                self._frame.reader.visible_fields(item.fields),
                *item.outputs.values(),
                *(each.rationale for each in item.ratings),
            ]
            said = (each for each in scalars(texts) if each is not None and not isinstance(each, bool))
            self._search_texts[queued.item_id] = item, _normalized(" ".join(map(str, said)))
        text = self._search_texts[queued.item_id][1]
        return all(word in text for word in words)


def _passes_filters(queued: QueueEntry, filters: Filters) -> bool:
    """Return whether the item passes the filters by progress, flag and band. The search is not applied here."""
    if filters.state and queued.is_done != (filters.state == "done"):
        return False
    if not filters.show or filters.show in queued.flags:
        return True
    calculation = queued.entry.outcome.calculation
    return calculation is not None and filters.show == f"band:{calculation.band}"


def _search_terms(search: str) -> list[str]:
    """Return each phrase in double quotation marks and each other word of a search, as the page's own search does."""
    return [term for term in map(_normalized, _SEARCH_TERM.findall(search)) if term]


def _normalized(text: str) -> str:
    """Return the text in a form for searching. It ignores case, accents, the style of dashes, and marks round words."""
    plain = plain_text(text).casefold()
    words = (plain if plain.isascii() else _ACCENTS.sub("", plain).translate(_STROKED)).split()
    return " ".join(filter(None, (word.strip(".,;:!?'()") for word in words)))
