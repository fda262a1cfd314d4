"""Translate each format of a spec as it loads. No other module asks which format a spec has."""

from msgspec import Struct, convert

from engine.domain.dialect import Dialect
from engine.errors import RubricateError, suggest
from engine.spec.keys.rubric import RubricKeys
from engine.spec.shorthand import default_schemas, with_defaults
from engine.trees import Tree

_LATEST = 2
_KINDS = ("rubric", "ledger")
_FORMAT_1 = Dialect(
    fixed_files=True,
    basic_expressions=True,
    numbered_levels=True,
    scores_everything=True,
    strict_json=True,
    brief_output=True,
)


class TranslatedRubric(Struct, frozen=True):
    """A rubric of any format, in the one form that the engine works with."""

    keys: RubricKeys
    table: Tree
    """The same keys in the layout of the TOML files, which is how templates read them."""
    default_schemas: dict[str, Tree]
    """The JSON Schemas that the spec need not write itself, by the names under which its keys refer to them."""


def dialect_of(main: Tree) -> Dialect:
    """Return the options that follow from the format of a spec's main file."""
    return Dialect() if _is_latest(main) else _FORMAT_1


def kind_of(main: Tree, file: str) -> str:
    """Return the kind of spec that a main file declares. Refuse a kind or a format that this release cannot read."""
    if type(found := main.get("format")) is int and found > _LATEST:
        raise RubricateError(f"{file}: has spec format {found}; this release reads {_LATEST}. Upgrade Rubricate.")
    if "kind" not in main and (type(found) is not int or found < _LATEST):
        cause = "is missing" if found is None else f"is {found!r}"
        raise RubricateError(f"{file}: format: {cause}. Begin the spec with the line: format = {_LATEST}")
    if (kind := main.get("kind", "rubric")) not in _KINDS:
        raise RubricateError(f"{file}: kind: {kind!r} is unknown. {suggest(kind, _KINDS)}")
    if kind == "ledger" and _is_latest(main):
        raise RubricateError(f"{file}: format: only a rubric has format {_LATEST}. Set format = 1.")
    return str(kind)


def extension_fault(main: Tree, base_main: Tree, base_name: str) -> str:
    """Return why a spec's format is too old for the spec that it extends, or an empty string."""
    is_too_old = _is_latest(base_main) and not _is_latest(main)
    return f"{base_name} has format {_LATEST}. Set format = {_LATEST}." if is_too_old else ""


def translate_rubric(written: Tree) -> TranslatedRubric:
    """Read a rubric's TOML keys into their types. Raises msgspec's ValidationError if they do not fit."""
    if not _is_latest(written):  # format 1 has no defaults, and every criterion is in a group
        criteria = _placed(written["criteria"], groups=set(written["criteria"]))
        return TranslatedRubric(convert(written | {"criteria": criteria}, RubricKeys), written, {})
    table = with_defaults(written)
    groups = {name for name, entry in table["criteria"].items() if _holds_criteria(entry)}
    keys = convert(table | {"criteria": _placed(table["criteria"], groups)}, RubricKeys)
    return TranslatedRubric(keys, table, default_schemas(keys, needs_title="title" in written.get("items", {})))


def _is_latest(main: Tree) -> bool:
    return bool(main.get("format") == _LATEST)


def _holds_criteria(entry: Tree) -> bool:
    """Return whether a table under `[criteria]` is a group, and not a criterion itself."""
    return "levels" not in entry and any(isinstance(part, dict) and "levels" in part for part in entry.values())


def _placed(criteria: Tree, groups: set[str]) -> list[Tree]:
    """Return the tables under `[criteria]` as one list, in the layout of PlacedCriterion."""
    placed = []
    for name, entry in criteria.items():
        if name in groups:
            placed += [{"group": name, "key": key, "keys": member} for key, member in entry.items()]
        else:
            placed.append({"group": "", "key": name, "keys": entry})
    return placed
