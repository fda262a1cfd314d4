"""Translate each format of a spec as it loads. No other package asks which format a spec has."""

from engine.domain.dialect import Dialect
from engine.errors import RubricateError, suggest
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


def dialect_of(main: Tree) -> Dialect:
    """Return the options that follow from the format of a spec's main file."""
    return Dialect() if is_latest(main) else _FORMAT_1


def kind_of(main: Tree, file: str) -> str:
    """Return a main file's `kind`, by default `rubric`. Refuse a kind or a format that this Rubricate cannot read."""
    if type(found := main.get("format")) is int and found > _LATEST:
        raise RubricateError(f"{file}: has spec format {found}; this release reads {_LATEST}. Upgrade Rubricate.")
    if "kind" not in main and (type(found) is not int or found < _LATEST):
        cause = "is missing" if found is None else f"is {found!r}"
        raise RubricateError(f"{file}: format: {cause}. Begin the spec with the line: format = {_LATEST}")
    if (kind := main.get("kind", "rubric")) not in _KINDS:
        raise RubricateError(f"{file}: kind: {kind!r} is unknown. {suggest(kind, _KINDS)}")
    if kind == "ledger" and is_latest(main):
        raise RubricateError(f"{file}: format: only a rubric has format {_LATEST}. Set format = 1.")
    return str(kind)


def extension_fault(main: Tree, base_main: Tree, base_name: str) -> str:
    """Return why a spec's format is too old for the spec that it extends, or an empty string."""
    is_too_old = is_latest(base_main) and not is_latest(main)
    return f"{base_name} has format {_LATEST}. Set format = {_LATEST}." if is_too_old else ""


def is_latest(main: Tree) -> bool:
    """Return whether a spec's main file has the latest format."""
    return bool(main.get("format") == _LATEST)
