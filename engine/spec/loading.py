"""Find a spec, load it, and refuse it with every fault at once."""

import os
from contextlib import suppress
from dataclasses import replace
from importlib import import_module
from pathlib import Path
from typing import Any

from engine.errors import RubricateError, suggest
from engine.files.reading import read_json
from engine.spec.base import Spec
from engine.spec.files import EXAMPLES_FILE, MAIN_FILE, SpecFiles
from engine.spec.reading import SpecReader
from engine.spec.shipped import SHIPPED, shipped_names
from engine.trees import Tree

RELEASE_FORMAT = 1
_SPEC_FORMAT = 2
_KINDS = ("rubric", "ledger")


def load_spec(name_or_path: str | os.PathLike[str], *, thorough: bool = False) -> Spec:
    """A shipped spec by name, or a TOML file or a folder. Write ./NAME for a folder named like a shipped spec."""
    shipped = isinstance(name_or_path, str) and name_or_path in shipped_names()
    path = SHIPPED / name_or_path if shipped else Path(name_or_path)
    if not any(map(os.path.isfile, (path, path / MAIN_FILE))):  # Path.is_file can raise
        cause = f"is neither a shipped spec, nor a TOML file, nor a folder with a {MAIN_FILE}"
        raise RubricateError(f"{name_or_path}: {cause}. {suggest(name_or_path, shipped_names())}")
    if path.name == MAIN_FILE and os.path.isfile(path):  # noqa: PTH113
        path = path.parent
    label = f"spec/{name_or_path}" if shipped else str(path).encode(errors="replace").decode()
    source, main = SpecFiles.opened(path)
    kind = _class_for(main, label if source.is_one_file else f"{label}/{MAIN_FILE}")
    spec = kind({MAIN_FILE: main}, label, source, shipped=shipped)
    gathering = SpecReader(spec, source, _base_of(spec))
    gathering.gather(thorough=thorough)
    if source.release_file().exists():
        spec.released = _read_release(source.release_file())
    spec.is_draft = spec.released is None
    if not thorough:
        return _checked(spec, gathering.problems + _edit_problems(spec))
    spec.examples = gathering.examples.get("examples", [])
    examples = {EXAMPLES_FILE: gathering.examples} if gathering.examples else {}
    return _checked(spec, gathering.problems + _schema_problems(spec, spec.documents | examples))


def released_version(spec: Spec, version: object) -> Spec | None:
    """One of a spec's versions, current or earlier, at its last revision."""
    records = {path: _read_release(path) for path in (spec.source.release_files if spec.source else [])}
    releases = [
        _restored_release(record, str(path))
        for path, record in records.items()
        if record["documents"].get(MAIN_FILE, {}).get("version", "1.0") == version
    ]
    return max(releases, key=lambda release: release.about.revision, default=None)


def load_release(path: Path) -> Spec:
    return _restored_release(_read_release(path), str(path))


def _restored_release(record: Tree, label: str) -> Spec:
    return replace(restore_spec(record["documents"], label), released=record)  # checked, though it equals its record


def shipped_release(name: str, documents: object) -> Tree | None:
    """The record, current or earlier, that holds these documents."""
    paths = sorted((SHIPPED / name).glob("published*.json"), reverse=True) if name in shipped_names() else []
    return next((record for record in map(_read_release, paths) if record["documents"] == documents), None)


def restore_spec(documents: Any, label: str, released: Tree | None = None) -> Spec:
    """A spec from the copy that a release or a result keeps. It has no templates."""
    if not isinstance(documents, dict) or not isinstance(main := documents.get(MAIN_FILE), dict):
        raise RubricateError(f"{label}: its copy of the spec is damaged. Restore the file.")
    kind = _class_for(main, f"{label}/{MAIN_FILE}")
    files = [MAIN_FILE] if main.get("format") == 2 else kind.files
    wanted = {name: part for name, part in documents.items() if name in files or name.endswith(".json")}
    spec = kind(wanted, label, released=released)
    missing = [f"{label}: lacks {name}. Restore it." for name in files if name not in wanted]
    return _checked(spec, missing + _edit_problems(spec))


def _base_of(spec: Spec) -> Spec | None:
    if (name := spec.documents[MAIN_FILE].pop("extends", None)) is None:
        return None
    if name not in shipped_names() or spec.shipped or (base := load_spec(name)).kind != spec.kind:
        cause = f"{name!r} is not a shipped {spec.kind} spec"
        raise RubricateError(f"{spec.place('extends')}: {cause}. {suggest(name, shipped_names())}")
    if spec.is_format_1 and not base.is_format_1:
        raise RubricateError(f"{spec.place('format')}: {name} has format 2. Set format = 2.")
    return base


def _schema_problems(spec: Spec, documents: dict[str, Tree]) -> list[str]:
    from engine.spec.validation import file_problems

    return [problem for name, document in documents.items() for problem in file_problems(spec, name, document)]


def _edit_problems(spec: Spec) -> list[str]:
    # A file that equals the release passed this check then, and the validator is slow to import and to run.
    released = spec.released["documents"] if spec.released else {}
    edited = {name: part for name, part in spec.documents.items() if repr(part) != repr(released.get(name, ...))}
    return _schema_problems(spec, edited) if edited else []


def _checked(spec: Spec, problems: list[str]) -> Spec:
    # Malformed files can trip the deeper checks; what those find until then is still worth reporting.
    with suppress(*((AttributeError, LookupError, TypeError, ValueError) if problems else ())):
        problems.extend(spec.problems())
    if problems:
        raise RubricateError(*dict.fromkeys(problems))
    return spec


def _class_for(main: Tree, file: str) -> type[Spec]:
    if type(found := main.get("format")) is int and found > _SPEC_FORMAT:
        raise RubricateError(f"{file}: has spec format {found}; this release reads {_SPEC_FORMAT}. Upgrade Rubricate.")
    if "kind" not in main and (type(found) is not int or found < 2):
        cause = "is missing" if found is None else f"is {found!r}"
        raise RubricateError(f"{file}: format: {cause}. Begin the spec with the line: format = 2")
    if (kind := main.get("kind", "rubric")) not in _KINDS:
        raise RubricateError(f"{file}: kind: {kind!r} is unknown. {suggest(kind, _KINDS)}")
    if kind == "ledger" and found == 2:
        raise RubricateError(f"{file}: format: only a rubric has format 2. Set format = 1.")
    found_class: type[Spec] = getattr(import_module(f"engine.spec.{kind}"), kind.title())
    return found_class


def _read_release(path: Path) -> Tree:
    record = read_json(path)
    parts = ("documents", "templates")
    if not isinstance(record, dict) or not all(isinstance(record.get(part), dict) for part in parts):
        raise RubricateError(f"{path}: is not a record of a release. Restore it from version control.")
    if record.get("format") != RELEASE_FORMAT:
        raise RubricateError(f"{path}: has format {record.get('format')}, not {RELEASE_FORMAT}. Upgrade Rubricate.")
    return record
