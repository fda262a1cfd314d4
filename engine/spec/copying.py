"""Copy a methodology to a folder or a file that stands alone."""

import os
import re
import tomllib
from contextlib import suppress
from pathlib import Path

import tomli_w

from engine.errors import RubricateError
from engine.files.reading import read_text
from engine.files.writing import require_new, write_new
from engine.spec.base import Spec
from engine.spec.files import EXAMPLES_FILE, MAIN_FILE, SpecFiles
from engine.spec.shipped import FILE_SCHEMAS, SHIPPED

_EDITOR_FOLDER = "editor"
_SCHEMA_DIRECTIVE = re.compile(r"^#:schema \S*/(\S*\n)", re.MULTILINE)


def write_starter(target: Path) -> None:
    """Write the small example rubric to a new file."""
    require_new(target)
    write_new(target, read_text(SHIPPED / "starter.toml"))


def copy_to_folder(spec: Spec, target: Path) -> None:
    """Copy a spec and its releases to a new folder, with the JSON Schemas that let an editor check its files."""
    source = _files_of(spec)
    files = _other_files(spec, source)
    if outside := [name for name in files if not (target / name).resolve().is_relative_to(target.resolve())]:
        raise RubricateError(f"{spec.label}: {outside[0]} is outside its folder. Copy the spec to a FILE.toml instead.")
    for path in FILE_SCHEMAS.glob(f"{spec.kind}-*.json" if spec.dialect.fixed_files else "rubric.schema.json"):
        files[f"{_EDITOR_FOLDER}/{path.name}"] = read_text(path)
    for name, text in _toml_files(spec, source).items():
        files[name] = _SCHEMA_DIRECTIVE.sub(rf"#:schema {_EDITOR_FOLDER}/\1", text)
    files |= {f"published{source.release_suffix(path)}.json": read_text(path) for path in source.release_files}
    try:
        if os.path.lexists(target) and (not target.is_dir() or any(target.iterdir())):
            raise RubricateError(f"{target}: already exists, and is never replaced. Choose a new or empty folder.")
        for name, text in files.items():
            (target / name).parent.mkdir(parents=True, exist_ok=True)
            write_new(target / name, text)
    except OSError as error:
        raise RubricateError(f"{target}: cannot be written: {error.strerror}. Choose another folder.") from None


def copy_to_file(spec: Spec, target: Path) -> None:
    """Copy a spec to one new TOML file, with its other files under `[files]` and its releases beside it."""
    source, copy = _files_of(spec), SpecFiles(target, is_one_file=True)
    text = _joined_toml([_SCHEMA_DIRECTIVE.sub("", text) for text in _toml_files(spec, source).values()])
    if others := _other_files(spec, source):
        text += "\n" if source.inner else "\n[files]\n"
        text += "\n".join(_file_entry(name, content) for name, content in others.items())
    releases = {copy.release_file(source.release_suffix(path) or ""): read_text(path) for path in source.release_files}
    require_new(target, copy.release_file(), *(path for path in releases if path != copy.release_file()))
    for path, content in {target: text, **releases}.items():
        write_new(path, content)


def _files_of(spec: Spec) -> SpecFiles:
    assert spec.source is not None
    return spec.source


def _toml_files(spec: Spec, source: SpecFiles) -> dict[str, str]:
    """Return the text of each of a spec's TOML files, by name."""
    others = [] if source.is_one_file else [*spec.files[1:], EXAMPLES_FILE]
    found = {name: read_text(source.folder / name) for name in others if (source.folder / name).exists()}
    return {MAIN_FILE: read_text(source.main)} | found


def _other_files(spec: Spec, source: SpecFiles) -> dict[str, str]:
    """Return the texts of a spec's templates, schemas and `named_files`, except those under `[files]`."""
    files = {f"{spec.template_folder_name}/{name}": text for name, text in spec.templates.items()}
    for name in [*(name for name in spec.documents if name.endswith(".json")), *spec.named_files]:
        if name not in source.inner and (source.folder / name).exists():  # else it is of the spec that this extends
            files[name] = source.text(name)
    return {name: text for name, text in files.items() if name not in source.inner}


def _joined_toml(texts: list[str]) -> str:
    """Return several TOML texts as one, with any `[files]` last.

    They are concatenated, which keeps their comments. If that would change their meaning or leave `[files]` before
    another table, the keys are written out afresh and the comments are lost.
    """
    keys, joined = {key: value for text in texts for key, value in tomllib.loads(text).items()}, "\n".join(texts)
    with suppress(tomllib.TOMLDecodeError):
        if tomllib.loads(joined) == keys and "files" not in list(keys)[:-1]:
            return joined
    return tomli_w.dumps(dict(sorted(keys.items(), key=lambda entry: entry[0] == "files")), multiline_strings=True)


def _file_entry(name: str, text: str) -> str:
    """Return the TOML that holds a file under `[files]`: a literal string, with no escapes, if the text allows one."""
    plain = tomli_w.dumps({name: text}, multiline_strings=True)
    literal = tomli_w.dumps({name: ""}).replace('= ""\n', f"= '''\n{text}'''\n")
    with suppress(tomllib.TOMLDecodeError):
        if tomllib.loads(literal) == {name: text}:
            return literal
    return plain
