"""Read a saved RSS or Atom feed as a table. Nothing is fetched."""

import io
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import IO, Any

import feedparser

from engine.errors import Notice, RubricateError
from engine.files.limits import MAX_FEED_BYTES, MAX_RECORDS, over_limit
from engine.files.reading import MEGABYTE
from engine.files.text import AUTO_DETECT, encoding_of
from engine.inputs.formats.html_text import html_as_text
from engine.inputs.tables.table import Table

_DECLARED_ENCODING = re.compile(rb"""encoding=["']([^"']{1,100})["']""")
_CDATA_OR_AMPERSAND = re.compile(rb"(<!\[CDATA\[.*?(?:\]\]>|\Z))|&(?!#?\w{1,40};)", re.DOTALL)
_END_OF_FEED = re.compile(rb"</(?:\w+:)?(?:rss|feed|RDF)\s*>")


def feed_table(path: Path, file: IO[bytes], encoding: str, notice: Notice) -> Table | None:
    """Return an input table with a row for each entry of an RSS or Atom feed, or None if the file is not a feed.

    The feed's XML declaration gives its encoding, unless the user names one. Raise if the feed is cut off, is over a
    limit or declares entities. Other invalid XML is read as far as possible, with a warning.
    """
    if len(data := file.read(MAX_FEED_BYTES + 1)) > MAX_FEED_BYTES:
        raise over_limit(path, MAX_FEED_BYTES // MEGABYTE, "MB for a feed")
    markup = data.replace(b"\0", b"")  # as it would be in UTF-8, if it is in UTF-16
    if b"<!ENTITY" in markup or any("<!ENTITY" in text for text in _other_readings(data, markup, encoding)):
        raise RubricateError(f"{path}: declares XML entities, which can expand to any size. Remove them.")
    if markup == data:  # or the parser would make "©=2" of a link's "&copy=2"
        data = _CDATA_OR_AMPERSAND.sub(lambda found: found[1] or b"&amp;", data)
    headers = {} if encoding == AUTO_DETECT else {"content-type": f"text/xml; charset={encoding_of(data, encoding)}"}
    try:
        # Bare bytes could be taken for a file's name.
        # Its sanitizer would drop all that follows an unclosed <script>. No markup is kept here, so none is needed.
        feed = feedparser.parse(
            io.BytesIO(data), response_headers=headers, sanitize_html=False, resolve_relative_uris=False
        )
    except (ValueError, LookupError, OverflowError, AssertionError) as error:
        raise RubricateError(f"{path}: is not a valid feed: {error}. Save it again.") from None
    if not feed.get("version"):
        return None
    if feed.bozo and not _END_OF_FEED.search(markup):
        raise RubricateError(f"{path}: the feed is cut off. Save it again.")
    if feed.bozo:
        notice(f"{path} is not valid XML ({feed.bozo_exception}), so check the {len(feed.entries):,} entries read.")
    if len(feed.entries) > MAX_RECORDS:
        raise over_limit(path, MAX_RECORDS, "entries")
    rows = ((f"entry {number}", _entry_row(entry)) for number, entry in enumerate(feed.entries, 1))
    return Table.from_records("its entries", rows)


def _other_readings(data: bytes, markup: bytes, encoding: str) -> Iterator[str]:
    """Yield the feed as text in each encoding that it or the user names. One such as UTF-7 can disguise its markup."""
    declared = {name.decode("latin-1") for name in _DECLARED_ENCODING.findall(markup.partition(b"\n")[0])}
    for name in declared | {encoding}:
        with suppress(LookupError, ValueError):  # the parser cannot use it either
            yield data.decode(name, "ignore")


def _entry_row(entry: Any) -> dict[str, str | None]:
    """Return a feed entry's cells, by heading. A missing id falls back to the link, and a summary to the content."""
    content = "\n\n".join(map(_plain_text, entry.get("content", [])))
    summary = _plain_text(entry["summary_detail"]) if "summary_detail" in entry else content
    return {
        "id": entry.get("id") or entry.get("link"),
        "title": _plain_text(entry["title_detail"]) if "title_detail" in entry else None,
        "link": entry.get("link"),
        "published": entry.get("published") or entry.get("updated"),
        "summary": summary,
        "content": None if content == summary else content,
        "author": entry.get("author"),
    }


def _plain_text(text: Any) -> str:
    """Return a feedparser title, summary or content as plain text."""
    return html_as_text(text["value"]) if "html" in text["type"] else str(text["value"])
