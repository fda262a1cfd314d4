"""Helpers for nested tables, as TOML and JSON give them."""

import hashlib
import json
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

Tree = dict[str, Any]
KeyPath = tuple[str, ...]


def overlay(base: Mapping[str, Any], changes: Mapping[str, Any]) -> Tree:
    """Tables merge key by key; any other value is replaced."""
    merged = dict(base)
    for key, value in changes.items():
        both_tables = isinstance(value, Mapping) and isinstance(base.get(key), Mapping)
        merged[key] = overlay(base[key], value) if both_tables else value
    return merged


def flatten(tree: Mapping[str, Any], prefix: KeyPath = ()) -> dict[KeyPath, Any]:
    leaves: dict[KeyPath, Any] = {}
    for key, value in tree.items():
        path = (*prefix, key)
        leaves |= flatten(value, path) if isinstance(value, Mapping) else {path: value}
    return leaves


def unflatten(leaves: Mapping[KeyPath, Any]) -> Tree:
    tree: Tree = {}
    for (*parents, key), value in leaves.items():
        table = tree
        for parent in parents:
            table = table.setdefault(parent, {})
        table[key] = value
    return tree


def scalars(value: Any) -> Iterator[Any]:
    """Whatever is neither a table nor a list, at any depth."""
    if isinstance(value, dict | list):
        for part in value.values() if isinstance(value, dict) else value:
            yield from scalars(part)
    else:
        yield value


def levels(value: Any) -> Iterator[list[Any]]:
    """The value, then all that it holds, and so on down. Keys count where they are not ASCII."""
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
    """The smallest overlay that gives `base` the values of `tree`."""
    old = flatten(base)
    return unflatten({path: value for path, value in flatten(tree).items() if old.get(path) != value})


def dotted(path: Iterable[object]) -> str:
    return "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in path).lstrip(".")


def sha256(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()


def digest(value: object) -> str:
    return sha256(json.dumps(value, sort_keys=True))
