"""Find a spec and load it, or refuse it with as many of its faults as can be found at once."""

import os
from contextlib import suppress
from dataclasses import replace
from importlib import import_module
from pathlib import Path
from typing import Any

from engine.errors import RubricateError, suggest
from engine.spec.base import Spec
from engine.spec.files import EXAMPLES_FILE, MAIN_FILE, SpecFiles
from engine.spec.formats import dialect_of, extension_fault, kind_of
from engine.spec.reading import SpecReader
from engine.spec.releases import Release, read_release
from engine.spec.shipped import SHIPPED, shipped_names
from engine.trees import Tree


def load_spec(name_or_path: str | os.PathLike[str], *, thorough: bool = False) -> Spec:
    """Load a shipped spec by its name, or a TOML file, or a folder. Write ./NAME for a folder with a shipped name.

    A thorough load also keeps and validates the worked examples, and validates even the files that equal the release.
    """
    shipped = isinstance(name_or_path, str) and name_or_path in shipped_names()
    path = SHIPPED / name_or_path if shipped else Path(name_or_path)
    if not any(map(os.path.isfile, (path, path / MAIN_FILE))):  # Path.is_file can raise
        cause = f"is neither a shipped spec, nor a TOML file, nor a folder with a {MAIN_FILE}"
        raise RubricateError(f"{name_or_path}: {cause}. {suggest(name_or_path, shipped_names())}")
    if path.name == MAIN_FILE and os.path.isfile(path):  # noqa: PTH113
        path = path.parent
    label = f"spec/{name_or_path}" if shipped else str(path).encode(errors="replace").decode()
    return _read_spec(*SpecFiles.open(path), label, shipped=shipped, thorough=thorough)


def spec_from_table(table: Tree, label: str, *, thorough: bool = False) -> Spec:
    """Load the spec that a TOML file named `label` in the working folder would give, if it held this table."""
    return _read_spec(*SpecFiles.holding(table, Path(label)), label, shipped=False, thorough=thorough)


def _read_spec(source: SpecFiles, main: Tree, label: str, *, shipped: bool, thorough: bool) -> Spec:
    """Return the spec with this main file, after reading the rest of it and checking all."""
    spec_class = _class_for(main, label if source.is_one_file else f"{label}/{MAIN_FILE}")
    extends = main.pop("extends", None)
    spec = spec_class({MAIN_FILE: main}, label, source, shipped=shipped)
    base = None if extends is None else _load_base(spec, extends)

    reader = SpecReader(spec, source, base)
    spec = reader.read(thorough=thorough)
    released = base.released if base else None
    if source.release_file().exists():
        released = read_release(source.release_file())
    spec = replace(spec, released=released, is_draft=released is None)
    if not thorough:
        return _require_no_problems(spec, reader.problems + _problems_since_release(spec))
    spec = replace(spec, example_tables=reader.examples.get("examples", []))
    examples = {EXAMPLES_FILE: reader.examples} if reader.examples else {}
    return _require_no_problems(spec, reader.problems + _schema_problems(spec, spec.documents | examples))


def released_version(spec: Spec, version: object) -> Spec | None:
    """Return one of a spec's released versions at its last revision, or None if it has no such version."""
    records = {path: read_release(path) for path in (spec.source.release_files if spec.source else [])}
    releases = [
        _restore_release(record, str(path))
        for path, record in records.items()
        if record.documents.get(MAIN_FILE, {}).get("version", "1.0") == version
    ]
    return max(releases, key=lambda release: release.about.revision, default=None)


def load_release(path: Path) -> Spec:
    """Return the spec that a release file such as `published.json` holds, validated."""
    return _restore_release(read_release(path), str(path))


def shipped_release(name: str, documents: object) -> Release | None:
    """Return the release of a shipped spec, current or earlier, that holds exactly these documents."""
    paths = sorted((SHIPPED / name).glob("published*.json"), reverse=True) if name in shipped_names() else []
    return next((record for record in map(read_release, paths) if record.documents == documents), None)


def restore_spec(documents: Any, label: str, released: Release | None = None) -> Spec:
    """Validate and return a spec from the documents that a release or a result keeps. It has no templates."""
    if not isinstance(documents, dict) or not isinstance(main := documents.get(MAIN_FILE), dict):
        raise RubricateError(f"{label}: its copy of the spec is damaged. Restore the file.")
    spec_class = _class_for(main, f"{label}/{MAIN_FILE}")
    files = spec_class.files if dialect_of(main).fixed_files else (MAIN_FILE,)
    wanted = {name: part for name, part in documents.items() if name in files or name.endswith(".json")}
    spec = spec_class(wanted, label, released=released)
    missing = [f"{label}: lacks {name}. Restore it." for name in files if name not in wanted]
    return _require_no_problems(spec, missing + _problems_since_release(spec))


def _restore_release(record: Release, label: str) -> Spec:
    """Return the spec that a release holds, validated in full, since anyone can edit a release file."""
    return replace(restore_spec(record.documents, label), released=record)


def _load_base(spec: Spec, name: Any) -> Spec:
    """Load the shipped spec that `extends` names."""
    if name not in shipped_names() or spec.shipped or (base := load_spec(name)).kind != spec.kind:
        cause = f"{name!r} is not a shipped {spec.kind} spec"
        raise RubricateError(f"{spec.place('extends')}: {cause}. {suggest(name, shipped_names())}")
    if fault := extension_fault(spec.documents[MAIN_FILE], base.documents[MAIN_FILE], name):
        raise RubricateError(f"{spec.place('format')}: {fault}")
    return base


def _schema_problems(spec: Spec, documents: dict[str, Tree]) -> list[str]:
    """Return the ways in which some of a spec's documents break their JSON Schemas."""
    from engine.spec.checks.files import file_problems  # jsonschema is slow to import

    return [problem for name, document in documents.items() for problem in file_problems(spec, name, document)]


def _problems_since_release(spec: Spec) -> list[str]:
    """Return the schema problems of the documents that differ from the release, or of all if there is no release."""
    released = spec.released.documents if spec.released else {}
    edited = {name: part for name, part in spec.documents.items() if repr(part) != repr(released.get(name, ...))}
    return _schema_problems(spec, edited) if edited else []


def _require_no_problems(spec: Spec, problems: list[str]) -> Spec:
    """Return the spec, or raise RubricateError with `problems` and any that `spec.problems()` adds."""
    # Malformed files can trip the deeper checks; what those find until then is still worth reporting.
    with suppress(*((AttributeError, LookupError, TypeError, ValueError) if problems else ())):
        problems.extend(spec.problems())
    if problems:
        raise RubricateError(*dict.fromkeys(problems))
    return spec


def _class_for(main: Tree, file: str) -> type[Spec]:
    """Return Rubric or Ledger, as the main file says. Only that one is imported, to start sooner."""
    kind = kind_of(main, file)
    spec_class: type[Spec] = getattr(import_module(f"engine.spec.{kind}"), kind.title())
    return spec_class


def is_installed(spec: Spec) -> bool:
    """Return whether a spec, such as a result's copy, is a shipped one that this release still has."""
    return bool(spec.shipped) and spec.name in shipped_names()
