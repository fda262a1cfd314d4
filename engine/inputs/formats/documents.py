"""Read a folder of Markdown and text files as a table, with a row for each file."""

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
# Optional front matter, and then a top-level heading.
_TITLE = re.compile(r"(?:---\n.*?\n---\n)?\s*# +([^\n]+)", re.DOTALL)


def folder_table(folder: Path, options: ReadOptions, bad_rows: BadRows) -> Table:
    """Return an input table with the id, title and text of each visible .md or .txt file in a folder, at any depth.

    Warn of files of other kinds. Raise if there is no document, or if the folder is over a limit.
    """
    files = sorted(_visible_files(folder), key=lambda path: path.parts)
    documents = [path for path in files if path.suffix.lower() in _SUFFIXES]
    if not documents:
        raise RubricateError(f"{folder}: holds no .md or .txt file. Name a folder that does, or one file of records.")
    if len(documents) > MAX_RECORDS:
        raise over_limit(folder, MAX_RECORDS, "files")
    if sum(path.stat().st_size for path in documents if path.is_file()) > MAX_FILE_BYTES:
        raise over_limit(folder, MAX_FILE_BYTES // MEGABYTE, "MB")
    if others := [_relative_name(path, folder) for path in files if path.suffix.lower() not in _SUFFIXES]:
        options.notice(f"{folder}: only .md and .txt files are read, and not {first_few(others)}.")
    return Table.from_records("its files", _document_rows(folder, documents, options, bad_rows))


def _visible_files(folder: Path) -> Iterator[Path]:
    """Yield the files in a folder at any depth, leaving out hidden files and folders. Raise at an unreadable folder."""

    def refuse(error: OSError) -> None:
        """Raise for a folder that cannot be listed, which `os.walk` would otherwise skip."""
        raise RubricateError(f"{error.filename}: cannot be read: {error.strerror}. Check the folder.")

    for parent, folders, names in os.walk(folder, onerror=refuse):
        folders[:] = [name for name in folders if not name.startswith(".")]
        yield from (Path(parent, name) for name in names if not name.startswith("."))


def _document_rows(
    folder: Path, documents: list[Path], options: ReadOptions, bad_rows: BadRows
) -> Iterator[tuple[str, dict[str, str]]]:
    """Yield each document's place and its row. Add a document that is empty or unreadable to `bad_rows`.

    The id is the relative path without its suffix. The title is the opening `# heading`, or else the file's stem.
    """
    for path in documents:
        place, item_id = _relative_name(path, folder), _relative_name(path.with_suffix(""), folder)
        try:
            text = read_text(path, options.encoding, options.notice).strip()
        except RubricateError as error:
            bad_rows.add(place, None, str(error).removeprefix(f"{path}: "))
            continue
        if text:
            heading = _TITLE.match(text)
            title = heading[1].strip() if heading else item_id.rpartition("/")[2]
            yield place, {"id": item_id, "title": title, "text": text}
        else:
            bad_rows.add(place, None, "is empty. Fill it in, or remove it.")


def _relative_name(path: Path, folder: Path) -> str:
    """Return a path relative to the folder, as valid text with forward slashes."""
    return path.relative_to(folder).as_posix().encode(errors="replace").decode()
