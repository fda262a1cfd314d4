"""Find the new items that may report the same event as another item. Nothing is merged, and no model is asked.

docs/same-event.md has the rule and its measured accuracy.
"""

import re
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterator, Sequence
from urllib.parse import unquote, urlsplit

from engine.domain.items import Item
from engine.errors import Notice
from engine.operations.grouping.periods import clear_dates
from engine.spec.methodology import Methodology
from engine.trees import Tree, scalars

THRESHOLD = 0.3
"""Two texts are alike from this similarity up."""
SPAN_DAYS = 14
MOST_CANDIDATES = 5
_MOST_NEIGHBOURS = 10_000
_MOST_CHARACTERS = 2000
_BLOCK = 256
_TRACKING = re.compile(
    r"(utm|mc|pk|mtm|hsa|at|ns)_\w+|_hsenc|_hsmi|\w*clid|[gw]braid|_ga|_gl|igshid|mkt_tok|"
    r"ref|ref_src|smid|cmp|cmpid|ocid|guccounter",
    re.IGNORECASE,
)


def find_same_events(
    earlier: Sequence[Item], new: Sequence[Item], methodology: Methodology, notice: Notice
) -> dict[str, tuple[str, ...]]:
    """Return the ids of each new item's candidates, likeliest first, by its id. An item with none is left out.

    A candidate is an `earlier` item, or a new one that comes first by date and then in the input.
    """
    if not new or len(earlier) + len(new) < 2:
        return {}
    days = _days_of([*earlier, *new], methodology)
    items = [*earlier, *sorted(new, key=lambda item: days[item.id])]
    found = defaultdict[int, list[int]](list)
    for later, candidate in _with_one_address(items, len(earlier), methodology):
        found[later].append(candidate)
    for later, candidate in _with_alike_text(
        items, len(earlier), [days[each.id] for each in items], methodology, notice
    ):
        found[later].append(candidate)
    return {
        items[later].id: tuple(dict.fromkeys(items[each].id for each in candidates))[:MOST_CANDIDATES]
        for later, candidates in found.items()
    }


def plain_address(url: str) -> str:
    """Return an address without its scheme, `www.`, tracking parameters, fragment and final slash."""
    try:
        parts = urlsplit(url.strip())
    except ValueError:
        return url
    host, path = parts.netloc.lower().removeprefix("www."), unquote(parts.path).rstrip("/")
    kept = (each for each in parts.query.split("&") if each and not _TRACKING.fullmatch(each.partition("=")[0]))
    return f"{host}{path}?{'&'.join(sorted(kept))}"


def compared_text(fields: Tree, methodology: Methodology) -> str:
    """Return an item's title, twice, with the start of its summary or, if it has none, of its evidence."""
    roles, shown = methodology.spec.items, methodology.shown.of(fields)
    others = {
        name: value
        for name, value in methodology.shown.evidence(fields).items()
        if name not in (roles.id, roles.title, roles.date, roles.url)
    }
    parts = [shown.get(roles.title), shown.get(roles.title), shown.get(roles.summary) or others]
    return " ".join(each for each in scalars(parts) if isinstance(each, str))[:_MOST_CHARACTERS]


def _days_of(items: Sequence[Item], methodology: Methodology) -> dict[str, int]:
    """Return the number of each item's day, by its id. Items with no clear date share day 0."""
    dates = clear_dates({item.id: item.fields for item in items}, methodology.spec)
    return {item.id: dates[item.id].toordinal() if item.id in dates else 0 for item in items}


def _with_one_address(items: Sequence[Item], first_new: int, methodology: Methodology) -> Iterator[tuple[int, int]]:
    """Yield the position of each new item with those of the first items that have its address."""
    by_address = defaultdict[str, list[int]](list)
    for position, item in enumerate(items):
        if url := item.fields.get(methodology.spec.items.url):
            others = by_address[plain_address(str(url))]
            yield from ((position, other) for other in others[:MOST_CANDIDATES] if position >= first_new)
            others.append(position)


def _with_alike_text(
    items: Sequence[Item], first_new: int, days: Sequence[int], methodology: Methodology, notice: Notice
) -> Iterator[tuple[int, int]]:
    """Yield the position of each new item with those of the items before it that are most alike and near in date."""
    import numpy as np  # these are slow to import, and only a spec that looks for the same event needs them

    from engine.statistics.similarity import TextVectors

    vectors = TextVectors(compared_text(item.fields, methodology) for item in items)
    day_of, by_date = np.array(days), np.argsort(days, kind="stable")
    sorted_days, is_crowded = sorted(days), False
    for start in range(first_new, len(items), _BLOCK):
        rows = np.arange(start, min(start + _BLOCK, len(items)))
        low, high = (
            bisect_left(sorted_days, days[start] - SPAN_DAYS),
            bisect_right(sorted_days, days[rows[-1]] + SPAN_DAYS),
        )
        near = by_date[low:high]
        near = np.sort(near[near < rows[-1]])
        is_crowded |= len(near) > _MOST_NEIGHBOURS
        near = near[-_MOST_NEIGHBOURS:]
        table = vectors.similarities(rows.tolist(), near.tolist())
        is_match = (table >= THRESHOLD) & (near < rows[:, None]) & (abs(day_of[near] - day_of[rows, None]) <= SPAN_DAYS)
        for row in np.flatnonzero(is_match.any(axis=1)):
            matches = np.flatnonzero(is_match[row])
            best = matches[np.argsort(-table[row, matches].round(4), kind="stable")[:MOST_CANDIDATES]]
            yield from ((int(rows[row]), int(each)) for each in near[best])
    if is_crowded:
        cause = f"over {_MOST_NEIGHBOURS:,} {methodology.spec.items.plural} lie within {SPAN_DAYS} days of one another"
        notice(f"{cause}, so each text is compared with only the last {_MOST_NEIGHBOURS:,} to find the same event.")
