"""Read JSON from a server, any part of which may be missing, null or of the wrong type."""

import json

from engine.trees import Tree


def parsed(body: str) -> object:
    """Or the text itself, if it is not JSON."""
    try:
        return json.loads(body)
    except (ValueError, RecursionError):
        return body


def as_table(value: object) -> Tree:
    return value if isinstance(value, dict) else {}


def as_tables(value: object) -> list[Tree]:
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


def first_table(value: object) -> Tree:
    return next(iter(as_tables(value)), {})


def as_text(value: object) -> str:
    return value if isinstance(value, str) else ""


def as_count(value: object) -> int | None:
    return value if type(value) is int and 0 <= value < 2**53 else None
