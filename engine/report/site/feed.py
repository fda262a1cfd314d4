"""Write the Atom feed, which has an entry for each edition, with its new items and its retractions."""

from collections.abc import Sequence
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from msgspec import Struct

from engine.editions.edition import Edition
from engine.report.links import anchor_of
from engine.report.page.templating import page_environment
from engine.report.site.addresses import FEED
from engine.report.terminal.printing import one_line, printable
from engine.report.wording.changes import (
    describe_movement,
    is_by_an_editor,
    item_grid,
    listed_changes,
    new_entries,
    titles_in,
)
from engine.report.wording.method_changes import method_changes

_MOST_LISTED = 100
_NOT_IN_XML = dict.fromkeys((0xFFFE, 0xFFFF), "\ufffd")


class FeedEntry(Struct, frozen=True):
    """One edition in the feed."""

    address: str
    title: str
    updated: str
    summary: str
    html: str


def feed_entry(edition: Edition, address: str, title: str, summary: str) -> FeedEntry:
    """Return the entry for an edition that lacks its hidden fields."""
    rubric, changes, new = edition.methodology.spec, edition.history.changes, new_entries(edition)
    told = [each for each in changes.items if each.edited or is_by_an_editor(each)] if changes else []
    by_editors = listed_changes(told, _MOST_LISTED)
    template = page_environment(edition.methodology).get_template("feed-entry.html.j2")
    html = template.render(
        summary=summary,
        movement=describe_movement(changes, rubric) if changes else "",
        method=method_changes(changes, rubric) if changes else [],
        new=new[:_MOST_LISTED],
        more=len(new[_MOST_LISTED:]),
        amended=zip(by_editors, item_grid(changes, by_editors, rubric, titles_in(edition)).rows, strict=True)
        if by_editors and changes
        else None,
        address=address,
        anchor_of=anchor_of,
    )
    updated = f"{edition.history.date}T00:00:00Z" if edition.history.date else edition.stamp.generated_at
    return FeedEntry(address, title, updated, summary, html)


def feed_text(title: str, address: str, entries: Sequence[FeedEntry]) -> str:
    """Return the feed of the site at this address. `entries` has the oldest first."""
    feed = Element("feed", xmlns="http://www.w3.org/2005/Atom")
    _add_heading(feed, address, title, max(each.updated for each in entries))
    SubElement(feed, "link", rel="self", type="application/atom+xml", href=address + FEED)
    SubElement(SubElement(feed, "author"), "name").text = one_line(title)
    for each in reversed(entries):
        _add_heading(entry := SubElement(feed, "entry"), each.address, each.title, each.updated)
        SubElement(entry, "summary", type="text").text = one_line(each.summary)
        SubElement(entry, "content", type="html").text = printable(each.html)
    indent(feed)
    return f'<?xml version="1.0" encoding="utf-8"?>\n{tostring(feed, "unicode").translate(_NOT_IN_XML)}\n'


def _add_heading(parent: Element, address: str, title: str, updated: str) -> None:
    """Add the elements that a feed and an entry both need."""
    SubElement(parent, "id").text = address
    SubElement(parent, "title", type="text").text = one_line(title)
    SubElement(parent, "updated").text = updated
    SubElement(parent, "link", rel="alternate", type="text/html", href=address)
