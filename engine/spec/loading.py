"""Find a spec, read its files and refuse it with every fault at once."""

import os
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from datetime import date
from importlib import import_module
from pathlib import Path
from typing import Any

from engine.errors import RubricateError, suggest
from engine.files.reading import read_json, read_text, read_toml
from engine.spec.base import Spec
from engine.trees import Tree, overlay

FORMAT = 1
RELEASE_FILE = "published.json"
_MAIN_FILE = "methodology.toml"
_EXAMPLES_FILE = "examples.toml"
_KINDS = ("rubric", "ledger")

_PACKAGE = Path(__file__).resolve().parents[1]
# A wheel carries the folders inside the package; a checkout has them beside it.
_HOME = _PACKAGE / "shipped" if (_PACKAGE / "shipped").is_dir() else _PACKAGE.parent
SHIPPED = _HOME / "spec"
FILE_SCHEMAS = SHIPPED / "schemas"


def shipped_names() -> list[str]:
    return sorted(path.parent.name for path in SHIPPED.glob(f"*/{_MAIN_FILE}"))


def default_name(kind: str) -> str:
    return str(read_toml(SHIPPED / "defaults.toml")[kind])


def load_spec(name_or_folder: str | os.PathLike[str], *, thorough: bool = False) -> Spec:
    """A shipped spec by name, or the one in a folder. Write ./NAME for a folder named like a shipped spec."""
    shipped = isinstance(name_or_folder, str) and name_or_folder in shipped_names()
    folder = SHIPPED / name_or_folder if shipped else Path(name_or_folder)
    if not os.path.isfile(folder / _MAIN_FILE):  # noqa: PTH113 (Path.is_file can raise)
        cause = f"is neither a shipped spec nor a folder with a {_MAIN_FILE}"
        raise RubricateError(f"{name_or_folder}: {cause}. {suggest(name_or_folder, shipped_names())}")
    label = f"spec/{name_or_folder}" if shipped else str(folder).encode(errors="replace").decode()
    main = _read_document(folder / _MAIN_FILE)
    spec = _class_for(main, label)({_MAIN_FILE: main}, label, folder, shipped=shipped)

    problems: list[str] = []

    def attempt(reader: Callable[[Path], Any], path: Path, into: Tree, name: str) -> None:
        try:
            into[name] = reader(path)
        except RubricateError as error:
            problems.extend(error.problems)

    base = _base_of(spec)
    schemas = [f"schemas/{path.name}" for path in sorted(folder.glob("schemas/*.json"))]
    for name in [*spec.files[1:], *schemas]:
        if not base or (folder / name).exists():
            attempt(_read_document, folder / name, spec.documents, name)
    spec.template_folder = _template_folder(folder, spec)
    for path in sorted(spec.template_folder.glob("*.j2")):
        attempt(read_text, path, spec.templates, path.name)
    if base:
        own_schemas = {name: spec.documents[name] for name in schemas if name in spec.documents}
        spec.documents = overlay(base.documents, spec.documents) | own_schemas
        spec.templates, spec.released = base.templates | spec.templates, base.released
    if (folder / RELEASE_FILE).exists():
        spec.released = _read_release(folder / RELEASE_FILE)
    if not thorough:
        return _checked(spec, problems + _edit_problems(spec))
    extra: Tree = {}
    if (folder / _EXAMPLES_FILE).exists():
        attempt(read_toml, folder / _EXAMPLES_FILE, extra, _EXAMPLES_FILE)
    spec.examples = extra.get(_EXAMPLES_FILE, {}).get("examples", [])
    return _checked(spec, problems + _schema_problems(spec, spec.documents | extra))


def released_version(spec: Spec, version: object) -> Spec | None:
    """One of a spec's versions, current or earlier, at its last revision."""
    releases = [
        _restored_release(record, f"{spec.label}/{path.name}")
        for path in sorted(spec.folder.glob("published*.json") if spec.folder else [])
        if (record := _read_release(path))["documents"].get(_MAIN_FILE, {}).get("version") == version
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
    if not isinstance(documents, dict) or not isinstance(documents.get(_MAIN_FILE), dict):
        raise RubricateError(f"{label}: its copy of the spec is damaged. Restore the file.")
    kind = _class_for(documents[_MAIN_FILE], label)
    wanted = {name: part for name, part in documents.items() if name in kind.files or name.endswith(".json")}
    spec = kind(wanted, label, released=released)
    missing = [f"{label}: lacks {name}. Restore it." for name in kind.files if name not in wanted]
    return _checked(spec, missing + _edit_problems(spec))


def _base_of(spec: Spec) -> Spec | None:
    if (name := spec.documents[_MAIN_FILE].pop("extends", None)) is None:
        return None
    if name not in shipped_names() or spec.shipped or (base := load_spec(name)).kind != spec.kind:
        cause = f"{name!r} is not a shipped {spec.kind} spec"
        raise RubricateError(f"{spec.label}/{_MAIN_FILE}: extends: {cause}. {suggest(name, shipped_names())}")
    return base


def _schema_problems(spec: Spec, documents: dict[str, Tree]) -> list[str]:
    from engine.spec.validation import file_problems

    return [
        problem
        for name, document in documents.items()
        for problem in file_problems(spec.label, name, document, FILE_SCHEMAS, spec.kind)
    ]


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


def _class_for(main: Tree, label: str) -> type[Spec]:
    if type(found := main.get("format")) is int and found > FORMAT:
        raise RubricateError(f"{label}: has spec format {found}; this release reads {FORMAT}. Upgrade Rubricate.")
    if (kind := main.get("kind")) not in _KINDS:
        raise RubricateError(f"{label}/{_MAIN_FILE}: kind: {kind!r} is unknown. {suggest(kind, _KINDS)}")
    found_class: type[Spec] = getattr(import_module(f"engine.spec.{kind}"), kind.title())
    return found_class


def _read_document(path: Path) -> Any:
    if path.suffix == ".json":
        return read_json(path)
    return {key: str(value) if type(value) is date else value for key, value in read_toml(path).items()}


def _read_release(path: Path) -> Tree:
    record = read_json(path)
    parts = ("documents", "templates")
    if not isinstance(record, dict) or not all(isinstance(record.get(part), dict) for part in parts):
        raise RubricateError(f"{path}: is not a record of a release. Restore it from version control.")
    if record.get("format") != FORMAT:
        raise RubricateError(f"{path}: has format {record.get('format')}, not {FORMAT}. Upgrade Rubricate.")
    return record


def _template_folder(folder: Path, spec: Spec) -> Path:
    """Inside the spec; else beside spec/, as in a checkout; else those of the shipped spec of that name."""
    kind, resolved = spec.template_folder_name, folder.resolve()
    candidates = [folder / kind, resolved.parent.parent / kind / resolved.name]
    if (name := spec.documents[_MAIN_FILE].get("name")) in shipped_names():
        candidates += [_HOME / kind / name, SHIPPED / name / kind]
    return next((path for path in candidates if path.is_dir()), candidates[0])
