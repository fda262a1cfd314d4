"""A folder of Markdown and text files as a table, with a row for each."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from engine.errors import RubricateError, first_few
from engine.files.limits import MAX_FILE_BYTES, MAX_RECORDS, over_limit
from engine.files.reading import MEGABYTE, read_text
from engine.inputs.bad_rows import BadRows
from engine.inputs.options import ReadOptions
from engine.inputs.tables.table import Table

_SUFFIXES = (".md", ".txt")
# Any front matter, and then a heading of the first rank.
_TITLE = re.compile(r"(?:---\n.*?\n---\n)?\s*# +([^\n]+)", re.DOTALL)


def folder_table(folder: Path, options: ReadOptions, bad_rows: BadRows) -> Table:
    files = sorted(_files(folder), key=lambda path: path.parts)
    documents = [path for path in files if path.suffix.lower() in _SUFFIXES]
    if not documents:
        raise RubricateError(f"{folder}: holds no .md or .txt file. Name a folder that does, or one file of records.")
    if len(documents) > MAX_RECORDS:
        raise over_limit(folder, MAX_RECORDS, "files")
    if sum(path.stat().st_size for path in documents if path.is_file()) > MAX_FILE_BYTES:
        raise over_limit(folder, MAX_FILE_BYTES // MEGABYTE, "MB")
    if others := [_name(path, folder) for path in files if path.suffix.lower() not in _SUFFIXES]:
        options.notice(f"{folder}: only .md and .txt files are read, and not {first_few(others)}.")
    return Table.of_records("its files", _rows(folder, documents, options, bad_rows))


def _files(folder: Path) -> Iterator[Path]:
    """At any depth, but for what is hidden."""

    def refuse(error: OSError) -> None:
        raise RubricateError(f"{error.filename}: cannot be read: {error.strerror}. Check the folder.")

    for parent, folders, names in os.walk(folder, onerror=refuse):
        folders[:] = [name for name in folders if not name.startswith(".")]
        yield from (Path(parent, name) for name in names if not name.startswith("."))


def _rows(
    folder: Path, documents: list[Path], options: ReadOptions, bad_rows: BadRows
) -> Iterator[tuple[str, dict[str, str]]]:
    for path in documents:
        place, name = _name(path, folder), _name(path.with_suffix(""), folder)
        try:
            text = read_text(path, options.encoding, options.notice).strip()
        except RubricateError as error:
            bad_rows.add(place, None, str(error).removeprefix(f"{path}: "))
            continue
        if text:
            heading = _TITLE.match(text)
            yield place, {"id": name, "title": heading[1].strip() if heading else name.rpartition("/")[2], "text": text}
        else:
            bad_rows.add(place, None, "is empty. Fill it in, or remove it.")


def _name(path: Path, folder: Path) -> str:
    return path.relative_to(folder).as_posix().encode(errors="replace").decode()
