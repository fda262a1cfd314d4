"""Render an edition as one self-contained web page, laid out according to its spec."""

import base64
import hashlib
from collections import Counter
from collections.abc import Iterator, Sequence
from heapq import nlargest
from typing import TYPE_CHECKING, cast

from msgspec import Struct, to_builtins

from engine.editions.edition import Edition
from engine.errors import Notice, ignore
from engine.report.explanation.method import explain_conditions, explain_rules
from engine.report.links import anchor_of
from engine.report.page.charts import clock_face, clock_path
from engine.report.page.filters import PageFilters
from engine.report.page.item_views import ItemMacros, ItemView, ItemViewer
from engine.report.page.shared_markup import SharedMarkup
from engine.report.page.site_view import SiteView
from engine.report.page.templating import ASSETS, STYLES, page_environment
from engine.report.page.timeline import timeline_of
from engine.report.published import without_hidden_fields
from engine.report.skipped import skipped_note
from engine.report.subtotals import leading_subtotals, subtotal_means
from engine.report.tallies import average_answers, average_score
from engine.report.terminal.printing import printable
from engine.report.wording.cautions import effect_of_doubts, effect_of_failures
from engine.report.wording.changes import (
    Grid,
    cause_grid,
    causes_in_brief,
    describe_movement,
    edition_grid,
    item_grid,
    listed_changes,
    seconds_note,
    titles_in,
)
from engine.report.wording.failures import failure_label, failure_verb
from engine.report.wording.items import rated_by
from engine.report.wording.method_changes import method_changes, method_changes_in_brief

if TYPE_CHECKING:  # a page with no audit needs none of its statistics
    from engine.report.audit import AuditView

_SCRIPTS = ("items.js", "search.js", "list.js", "address.js", "print.js")
_MOST_MOVERS = 5
_PAGE_SIZE = 100
"""This many items are in the document as it loads. The rest wait as text until the reader asks for them."""


class _ChangesView(Struct, frozen=True):
    """What the page says of the changes since the last edition."""

    since: str
    """This is the date of the last edition."""
    lede: str
    """These opening sentences say how the clock or the total moved, and whether the method changed."""
    method: list[str]
    seconds_note: str
    in_brief: str
    causes: Grid
    items: Grid
    anchors: list[str | None]
    """Each row of `items` links to its anchor here. An item that has left the edition has None."""
    total: int
    """This counts all the items that changed, of which `items` may leave out the smallest."""
    editions: Grid


class _Listing(Struct, frozen=True, omit_defaults=True):
    """The data by which the page's script filters, searches and sorts one item. The script reads these field names."""

    anchor: str
    position: int
    score: float | None
    moved: float | None
    heading: str
    tags: list[str]
    unseen: str
    values: list[int]
    """These are its `PageFilters.numbers_by_item`."""
    date: str | None = None
    """This is given only if the items are not in the order of their dates already."""


def page_pieces(
    edition: Edition,
    audit: "AuditView | None" = None,
    by: Sequence[str] = (),
    notice: Notice = ignore,
    site: SiteView | None = None,
) -> Iterator[str]:
    """Return the page's HTML a piece at a time, so that a large page is never in memory whole.

    Readers can filter by the names in `by`, as well as by those that every page has and those that the spec names.
    With a `site`, the page is one of a published index.
    """
    positions = {entry.item.id: position for position, entry in enumerate(edition.listed)}
    whole, edition = edition, without_hidden_fields(edition)
    filters = PageFilters(whole, edition, by, notice)
    rubric, environment = edition.methodology.spec, page_environment(edition.methodology)
    scoring = edition.methodology.scoring
    is_in_date_order = bool(rubric.items.date) and rubric.items.order[:1] == [rubric.items.date]
    environment.globals |= {"is_dated": bool(filters.dates.field), "withdrawn_since": site.withdrawn if site else {}}
    parts = cast(ItemMacros, environment.get_template("item.html.j2").module)
    shared = SharedMarkup()
    viewer = ItemViewer(edition, whole, parts, shared, filters.dates)
    views = [viewer.view(entry, positions[entry.item.id]) for entry in edition.entries]
    # This must be the order of the first choice in the page's "Sort" control.
    views.sort(key=lambda view: view.position)
    if is_ranked := bool(scoring.names.value or scoring.bands):
        views.sort(key=lambda view: (view.sort_key is None, -(view.sort_key or 0)))
    failed = [entry.outcome for entry in edition.entries if entry.outcome.failure]
    numbers = filters.numbers_by_item()
    listings = [_listing(view, numbers[view.id], None if is_in_date_order else view.date) for view in views]
    script = "\n".join((ASSETS / name).read_text("utf-8") for name in _SCRIPTS)
    pieces = environment.get_template("page.html.j2").generate(
        edition=edition,
        audit=audit,
        site=site,
        anchor_of=anchor_of,
        about=rubric.about,
        profile=edition.shown_profile,
        reading=edition.clock_reading,
        changes=_changes_view(edition),
        face=clock_face(edition.methodology.clock, edition.clock_reading),
        path=clock_path(edition),
        tags=Counter(tag for view in views for tag in view.tags),
        raters=Counter(rated_by(entry.outcome) for entry, _ in edition.scored),
        average=average_score(edition),
        averages=average_answers(edition),
        subtotals=leading_subtotals(scoring),
        subtotal_means=subtotal_means(edition),
        filters=filters,
        timeline=timeline_of(filters),
        is_in_date_order=is_in_date_order,
        failed=[view for view in views if "error" in view.tags],
        is_ranked=is_ranked,
        failure_label=failure_label(failed),
        failure_verb=failure_verb(failed),
        failures_effect=effect_of_failures(edition),
        skipped=edition.history.skipped and skipped_note(edition.history.skipped),
        doubted=[view for view in views if "review" in view.tags],
        doubts_effect=effect_of_doubts(edition),
        movers=nlargest(_MOST_MOVERS, filter(_seconds_moved, views), key=lambda view: _seconds_moved(view) or 0),
        rules=explain_rules(scoring),
        conditions=explain_conditions(scoring),
        parts=parts,
        shared=shared,
        shown=views[:_PAGE_SIZE],
        waiting=views[_PAGE_SIZE:],
        data={"pageSize": _PAGE_SIZE, "items": to_builtins(listings)},
        style="\n".join((ASSETS / name).read_text("utf-8") for name in STYLES),
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )
    return map(printable, pieces)


def _seconds_moved(view: ItemView) -> float | None:
    """Return how many seconds an item took off the clock, or None if the clock does not count it."""
    return view.step.delta_seconds if view.step else None


def _listing(view: ItemView, numbers: list[int], date: str | None) -> _Listing:
    """Return the data by which the page's script filters, searches and sorts an item."""
    moved = _seconds_moved(view)
    return _Listing(
        view.anchor, view.position, view.sort_key, moved, view.heading, view.tags, view.unseen_words, numbers, date
    )


def _changes_view(edition: Edition) -> _ChangesView | None:
    """Return what the page says of the changes since the last edition, or None for a first edition."""
    rubric, history = edition.methodology.spec, edition.history
    if (changes := history.changes) is None:
        return None
    listed = listed_changes(changes.items, _PAGE_SIZE)
    return _ChangesView(
        since=changes.before.day,
        lede=f"{describe_movement(changes, rubric)} {method_changes_in_brief(changes)}",
        method=method_changes(changes, rubric),
        seconds_note=seconds_note(changes, rubric),
        in_brief=causes_in_brief(changes, rubric),
        causes=cause_grid(changes, rubric),
        items=item_grid(changes, listed, rubric, titles_in(edition)),
        anchors=[anchor_of(change.id) if change.after else None for change in listed],
        total=len(changes.items),
        editions=edition_grid([*history.editions, changes.after], rubric),
    )
