"""Give the addresses that reports link to: an item's card, and its source."""

import re
from urllib.parse import quote

from engine.inputs.layout import COMMON_HEADINGS, heading_key
from engine.spec.rubric import Rubric
from engine.trees import Tree

_WEB_ADDRESS = re.compile(r"https?://\S*")
_SOURCE_HEADINGS = {*COMMON_HEADINGS["url"], "source", "sourceurl", "sourcelink"}


def anchor_of(item_id: str) -> str:
    """Return the HTML id of an item's card, which needs no further escaping in an address.

    A full stop is escaped too, because mail and chat programs leave one off the end of a link.
    """
    return "item-" + quote(item_id, safe="", errors="replace").replace(".", "%2E")


def safe_source_url(fields: Tree, rubric: Rubric) -> str | None:
    """Return an item's source address if it is safe to link to, which means HTTP or HTTPS, or else None."""
    url = str(fields.get(source_field(fields, rubric)) or "")
    return url if _WEB_ADDRESS.match(url) else None


def source_field(fields: Tree, rubric: Rubric) -> str:
    """Return the name of the field with an item's source, or "".

    A spec that takes any fields need name none. A field headed like a source, with one address, then serves.
    """
    if rubric.items.url or not rubric.takes_any_fields:
        return rubric.items.url
    named = (name for name, value in fields.items() if isinstance(value, str) and heading_key(name) in _SOURCE_HEADINGS)
    return next((name for name in named if _WEB_ADDRESS.fullmatch(fields[name])), "")
