"""Reads JSON from a server, any part of which may be missing, null or of the wrong type."""

import json

from engine.trees import Tree


def json_or_text(body: str) -> object:
    """Return the parsed body, or the text itself if it is not JSON."""
    try:
        return json.loads(body)
    except (ValueError, RecursionError):
        return body


def as_object(value: object) -> Tree:
    """Return the value if it is a JSON object, and otherwise an empty one."""
    return value if isinstance(value, dict) else {}


def as_objects(value: object) -> list[Tree]:
    """Return the JSON objects in a list, or none if the value is no list."""
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


def first_object(value: object) -> Tree:
    """Return the first JSON object in a list, or an empty one."""
    return next(iter(as_objects(value)), {})


def as_text(value: object) -> str:
    """Return the value if it is a string, and otherwise an empty one."""
    return value if isinstance(value, str) else ""


def as_count(value: object) -> int | None:
    """Return the value if it is an integer from 0 to 2**53 - 1, and otherwise None."""
    return value if type(value) is int and 0 <= value < 2**53 else None
