"""Translate a rubric of any format into its declared keys."""

from msgspec import Struct

from engine.spec.formats import is_latest
from engine.spec.formats.shorthand import default_schemas, with_defaults
from engine.spec.keys.reading import read_keys
from engine.spec.keys.rubric import RubricKeys
from engine.trees import Tree


class TranslatedRubric(Struct, frozen=True):
    """A rubric of any format, in the one form that the engine works with."""

    keys: RubricKeys
    table: Tree
    """The same keys in the layout of the TOML files, which is how templates read them."""
    default_schemas: dict[str, Tree]
    """The JSON Schemas that the spec need not write itself, by the names under which its keys refer to them."""


def translate_rubric(written: Tree) -> TranslatedRubric:
    """Return a rubric's TOML keys as types, with the defaults of its format filled in."""
    if not is_latest(written):  # format 1 has no defaults, and every criterion is in a group
        criteria = _flatten_criteria(written["criteria"], groups=set(written["criteria"]))
        return TranslatedRubric(read_keys(written | {"criteria": criteria}, RubricKeys), written, {})
    table = with_defaults(written)
    groups = {name for name, entry in table["criteria"].items() if _holds_criteria(entry)}
    keys = read_keys(table | {"criteria": _flatten_criteria(table["criteria"], groups)}, RubricKeys)
    return TranslatedRubric(keys, table, default_schemas(keys, needs_title="title" in written.get("items", {})))


def _holds_criteria(entry: Tree) -> bool:
    """Return whether a table under `[criteria]` is a group, and not a criterion itself."""
    return "levels" not in entry and any(isinstance(part, dict) and "levels" in part for part in entry.values())


def _flatten_criteria(criteria: Tree, groups: set[str]) -> list[Tree]:
    """Flatten `[criteria]` into dicts shaped like PlacedCriterion. `groups` names the keys that are groups."""
    placed = []
    for name, entry in criteria.items():
        if name in groups:
            placed += [{"group": name, "key": key, "keys": member} for key, member in entry.items()]
        else:
            placed.append({"group": "", "key": name, "keys": entry})
    return placed
