"""Write a large document as indented JSON, a piece at a time."""

from collections.abc import Iterator
from itertools import islice

from msgspec import Struct, json

_MEMBERS_AT_ONCE = 100


class LazyObject(Struct, frozen=True):
    """A JSON object whose members are made as they are written."""

    members: Iterator[tuple[str, object]]


def json_pieces(document: dict[str, object]) -> Iterator[bytes]:
    """Yield the document as pieces of indented JSON.

    Within its dicts, an iterator becomes an array and a `LazyObject` an object, a few members at a time, so that
    neither is ever in memory whole.
    """
    yield from _pieces(document, 0)
    yield b"\n"


def realised(value: object) -> object:
    """Return a document for `json_pieces` with its iterators made into lists, and its lazy objects into dicts."""
    if isinstance(value, dict):
        return {key: realised(part) for key, part in value.items()}
    if isinstance(value, LazyObject):
        return dict(value.members)
    return list(value) if isinstance(value, Iterator) else value


def _pieces(value: object, depth: int) -> Iterator[bytes]:
    """Yield a value as JSON that is indented to sit `depth` levels inside the document."""
    end_of_line = b"\n" + b"  " * depth
    if isinstance(value, dict) and value:
        for position, (key, part) in enumerate(value.items()):
            yield b"%b%b  %b: " % (b"," if position else b"{", end_of_line, json.encode(key))
            yield from _pieces(part, depth + 1)
        yield end_of_line + b"}"
    elif isinstance(value, Iterator | LazyObject):
        members, brackets = (value.members, b"{}") if isinstance(value, LazyObject) else (value, b"[]")
        before = brackets[:1]
        while some := list(islice(members, _MEMBERS_AT_ONCE)):
            text = _indented(dict(some) if isinstance(value, LazyObject) else some, depth)
            yield before + text[1 : -len(end_of_line) - 1]
            before = b","
        yield end_of_line + brackets[1:] if before == b"," else brackets
    else:
        yield _indented(value, depth)


def _indented(value: object, depth: int) -> bytes:
    """Return a value as JSON that is indented by `depth` levels. It is formatted inside that many arrays."""
    text = json.format(b"[" * depth + json.encode(value) + b"]" * depth)
    brackets = depth * (depth + 1)  # each takes a line, with its indentation
    return text[brackets + 2 * depth : len(text) - brackets]
