"""Write a large document as indented JSON, a piece at a time."""

from collections.abc import Iterator
from itertools import islice

from msgspec import json

from engine.trees import Tree

_MEMBERS_AT_ONCE = 100


def json_pieces(document: Tree) -> Iterator[bytes]:
    """Yield the document as pieces of indented JSON.

    A top-level value that is an iterator becomes an array, a few members at a time, so it is never in memory whole.
    """
    for position, (key, value) in enumerate(document.items()):
        yield b"%b\n  %b: " % (b"," if position else b"{", json.encode(key))
        if not isinstance(value, Iterator):
            yield _nested_json(value)
            continue
        opening = b"["
        while members := list(islice(value, _MEMBERS_AT_ONCE)):
            yield opening + _nested_json(members).removeprefix(b"[").removesuffix(b"\n  ]")
            opening = b","
        yield b"[]" if opening == b"[" else b"\n  ]"
    yield b"\n}\n"


def _nested_json(value: object) -> bytes:
    """Return a value as JSON that is indented to sit one level inside the document."""
    return json.format(json.encode([value])).removeprefix(b"[\n  ").removesuffix(b"\n]")
