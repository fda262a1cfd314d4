"""Helpers for nested dicts, as TOML and JSON give them."""

import hashlib
import json
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

Tree = dict[str, Any]
"""A dict whose shape a user or a file format defines. What the engine defines has a declared type instead."""
KeyPath = tuple[str, ...]


def overlay(base: Mapping[str, Any], changes: Mapping[str, Any]) -> Tree:
    """Return `base` deep-merged with `changes`. Nested dicts merge key by key, and any other value is replaced."""
    merged = dict(base)
    for key, value in changes.items():
        both_tables = isinstance(value, Mapping) and isinstance(base.get(key), Mapping)
        merged[key] = overlay(base[key], value) if both_tables else value
    return merged


def flatten(tree: Mapping[str, Any], prefix: KeyPath = ()) -> dict[KeyPath, Any]:
    """Return each leaf by its path of keys: `{"a": {"b": 1}}` gives `{("a", "b"): 1}`. Empty dicts are dropped."""
    leaves: dict[KeyPath, Any] = {}
    for key, value in tree.items():
        path = (*prefix, key)
        leaves |= flatten(value, path) if isinstance(value, Mapping) else {path: value}
    return leaves


def unflatten(leaves: Mapping[KeyPath, Any]) -> Tree:
    """Return nested dicts from leaves by path, as `flatten` gives them."""
    tree: Tree = {}
    for (*parents, key), value in leaves.items():
        table = tree
        for parent in parents:
            table = table.setdefault(parent, {})
        table[key] = value
    return tree


def is_empty(value: object) -> bool:
    """Return whether a value is None, or a text, a list or a dict with nothing in it. Zero and false are not empty."""
    return value in (None, "", [], {})


def scalars(value: Any) -> Iterator[Any]:
    """Yield each value, at any depth, that is neither a dict nor a list."""
    if isinstance(value, dict | list):
        for part in value.values() if isinstance(value, dict) else value:
            yield from scalars(part)
    else:
        yield value


def levels(value: Any) -> Iterator[list[Any]]:
    """Walk a JSON value breadth first, and yield a list of the values at each depth.

    A dict's keys are listed with its values only if one of them is not ASCII.
    """
    level = [value]
    while level:
        yield level
        level, above = [], level
        for node in above:
            if type(node) is dict:
                if not "".join(node).isascii():
                    level += node
                level += node.values()
            elif type(node) is list:
                level += node


def changed_from(base: Mapping[str, Any], tree: Mapping[str, Any]) -> Tree:
    """Return the leaves of `tree` that differ from those of `base`, as nested dicts. A missing leaf counts as None."""
    old = flatten(base)
    return unflatten({path: value for path, value in flatten(tree).items() if old.get(path) != value})


def restricted(tree: Mapping[str, Any], *, to: Mapping[str, Any]) -> Tree:
    """Return `tree` with only the keys that `to` also has, at any depth. A dict in one must be a dict in both."""
    kept = {}
    for key, value in tree.items():
        if key in to and isinstance(value, Mapping) == isinstance(to[key], Mapping):
            kept[key] = restricted(value, to=to[key]) if isinstance(value, Mapping) else value
    return kept


def dotted(path: Iterable[object]) -> str:
    """Return a path of keys and indexes as text, such as `rater.panel[0].model`."""
    return "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in path).lstrip(".")


def sha256(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()


def digest(value: object) -> str:
    """Return the SHA-256 of a JSON value, whatever the order of its keys."""
    return sha256(json.dumps(value, sort_keys=True))
