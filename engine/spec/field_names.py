"""Keep or drop the parts of an item's fields that dotted names lead to.

`info.gold` names the key `gold` of the object `info`. A name passes through a list to each of its members, and through
a text that holds JSON, as a table's cell may. A key with a dot in it, such as a column `user.name`, is named as it is.
"""

import json
from collections import defaultdict
from collections.abc import Collection, Iterator
from typing import Any

from engine.files.strict_json import JsonError, parse_json
from engine.trees import Tree


def is_within(name: str, outer: str) -> bool:
    """Return whether `name` is `outer`, or names something inside it."""
    return name == outer or name.startswith(f"{outer}.")


def only_named(value: Any, names: Collection[str]) -> Any:
    """Return the parts of a value that the names lead to, in their own order. A plain value gives None."""
    if isinstance(value, list):
        return [only_named(each, names) for each in value]
    if isinstance(value, dict):
        inner = {key: _names_inside(key, names) for key in value}
        kept = (key for key in value if key in names or inner[key])
        return {key: value[key] if key in names else only_named(value[key], inner[key]) for key in kept}
    parsed = _parsed(value)
    return None if parsed is None else json.dumps(only_named(parsed, names), ensure_ascii=False)


def without_named(value: Any, names: Collection[str]) -> Any:
    """Return a value without the parts that the names lead to.

    Broken JSON that mentions one of them cannot be taken apart, so it gives None.
    """
    if not names:
        return value
    if isinstance(value, list):
        return [without_named(each, names) for each in value]
    if isinstance(value, dict):
        return {key: without_named(part, _names_inside(key, names)) for key, part in value.items() if key not in names}
    if (parsed := _parsed(value)) is None:
        is_unsafe = _looks_like_json(value) and any(name.rpartition(".")[2] in value for name in names)
        return None if is_unsafe else value
    rest = without_named(parsed, names)
    return value if rest == parsed else json.dumps(rest, ensure_ascii=False)


def value_at(value: Any, name: str) -> Any:
    """Return what a dotted name leads to, or None. A name that passes through a list gives a flat list."""
    if isinstance(value, list):
        found = [value_at(each, name) for each in value]
        return [part for each in found for part in (each if isinstance(each, list) else [each]) if part is not None]
    if not isinstance(value, dict):
        return None if (parsed := _parsed(value)) is None else value_at(parsed, name)
    if name in value or "." not in name:
        return value.get(name)
    inner = (value_at(part, name[len(key) + 1 :]) for key, part in value.items() if name.startswith(f"{key}."))
    return next((each for each in inner if each is not None), None)


def named_values(value: Any, prefix: str = "", *, opens_json: bool = True) -> Iterator[tuple[str, Any]]:
    """Yield the dotted name and the value of every key, at any depth.

    A text that holds JSON is opened, unless it lies within a list, as a tool's result in a conversation does.
    """
    if isinstance(value, list):
        for each in value:
            yield from named_values(each, prefix, opens_json=False)
    elif isinstance(value, dict):
        for key, part in value.items():
            yield prefix + key, part
            inner = _parsed(part) if opens_json and isinstance(part, str) else part
            if isinstance(inner, dict | list):
                yield from named_values(inner, f"{prefix}{key}.", opens_json=opens_json)


def missing_from(kept: Tree, whole: Tree) -> Tree:
    """Return what `whole` has and `kept` lacks, by dotted name. A name that passes through a list gets a list."""
    missing: Tree = {}
    for key, value in whole.items():
        if key not in kept:
            missing[key] = value
        elif kept[key] != value:
            inner = _missing_inside(kept[key], value)
            missing |= {f"{key}.{name}": part for name, part in inner.items()} if inner else {key: value}
    return missing


def _missing_inside(kept: Any, whole: Any) -> Tree:
    """Return what `missing_from` does, for two objects, two lists or two texts of JSON. Anything else gives nothing."""
    kept, whole = (_parsed(each) if isinstance(each, str) else each for each in (kept, whole))
    if isinstance(kept, dict) and isinstance(whole, dict):
        return missing_from(kept, whole)
    by_name = defaultdict(list)
    if isinstance(kept, list) and isinstance(whole, list):
        for pair in zip(kept, whole, strict=True):
            for name, part in _missing_inside(*pair).items():
                by_name[name].append(part)
    return dict(by_name)


def _names_inside(key: str, names: Collection[str]) -> list[str]:
    """Return the rest of each name that begins with this key."""
    return [name[len(key) + 1 :] for name in names if name.startswith(f"{key}.")]


def _looks_like_json(value: object) -> bool:
    return isinstance(value, str) and value.lstrip().startswith(("{", "["))


def _parsed(value: Any) -> Any:
    """Return the object or the list that a text holds as JSON, or None if it holds neither."""
    try:
        return parse_json(value) if _looks_like_json(value) else None
    except JsonError:
        return None
