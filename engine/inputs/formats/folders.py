"""Read a folder of texts, PDFs and Word files as a table, with a row for each file."""

import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from engine.errors import Notice, RubricateError, first_few
from engine.files.limits import MAX_FILE_BYTES, MAX_RECORDS, over_limit
from engine.files.reading import MEGABYTE, read_text
from engine.inputs.bad_rows import BadRows
from engine.inputs.formats.documents import DOCUMENT_READERS, INSTALL_THE_EXTRA, can_read_documents, document_text
from engine.inputs.options import ReadOptions
from engine.inputs.tables.table import Table

_TEXT_SUFFIXES = (".md", ".txt")
# Optional front matter, and then a top-level heading.
_TITLE = re.compile(r"(?:---\n.*?\n---\n)?\s*# +([^\n]+)", re.DOTALL)


def folder_table(folder: Path, options: ReadOptions, bad_rows: BadRows) -> Table:
    """Return an input table with the id, title and text of each visible document in a folder, at any depth.

    Raise if there is no document, or if the folder is over a limit.
    """
    documents = _documents_in(folder, options.notice)
    if len(documents) > MAX_RECORDS:
        raise over_limit(folder, MAX_RECORDS, "files")
    if sum(path.stat().st_size for path in documents if path.is_file()) > MAX_FILE_BYTES:
        raise over_limit(folder, MAX_FILE_BYTES // MEGABYTE, "MB")
    return Table.from_records("its files", _document_rows(folder, documents, options, bad_rows))


def _documents_in(folder: Path, notice: Notice) -> list[Path]:
    """Return the files to read, in order, or raise if there are none. Warn of the rest, and of links to elsewhere."""

    def names(paths: Iterable[Path]) -> str:
        return first_few([_relative_name(path, folder) for path in paths])

    documents, need_the_extra, others = list[Path](), list[Path](), list[Path]()
    has_the_extra = can_read_documents()
    for path in sorted(_visible_files(folder), key=lambda path: path.parts):
        suffix = path.suffix.lower()
        # Reading a pipe or a device may never end. A broken link is kept, to be named as unreadable.
        is_special = os.path.exists(path) and not path.is_file()  # noqa: PTH110, since Path.exists can raise
        if is_special or suffix not in (*_TEXT_SUFFIXES, *DOCUMENT_READERS):
            others.append(path)
        else:
            (documents if suffix in _TEXT_SUFFIXES or has_the_extra else need_the_extra).append(path)
    unread = f"{folder}: {names(need_the_extra)}: not read. {INSTALL_THE_EXTRA}"
    if not documents:
        cause = "holds no .md, .txt, .pdf or .docx file. Name a folder that does, or one file of records."
        raise RubricateError(unread if need_the_extra else f"{folder}: {cause}")
    if need_the_extra:
        notice(unread)
    if others:
        notice(f"{folder}: only ordinary .md, .txt, .pdf and .docx files are read, and not {names(others)}.")
    home = os.path.realpath(folder)
    if outside := [path for path in documents if not Path(os.path.realpath(path)).is_relative_to(home)]:
        notice(f"{folder}: {names(outside)}: read through a link to a file outside the folder.")
    return documents


def _visible_files(folder: Path) -> Iterator[Path]:
    """Yield the files in a folder at any depth, leaving out hidden files and folders. Raise at an unreadable folder.

    A link to a folder is not followed, and is yielded like a file.
    """

    def refuse(error: OSError) -> None:
        """Raise for a folder that cannot be listed, which `os.walk` would otherwise skip."""
        raise RubricateError(f"{error.filename}: cannot be read: {error.strerror}. Check the folder.")

    for parent, folders, names in os.walk(folder, onerror=refuse):
        folders[:] = [name for name in folders if not name.startswith(".")]
        links = [name for name in folders if Path(parent, name).is_symlink()]
        # Word keeps a lock file such as ~$report.docx beside each document that is open.
        yield from (Path(parent, name) for name in names + links if not name.startswith((".", "~$")))


def _document_rows(
    folder: Path, documents: list[Path], options: ReadOptions, bad_rows: BadRows
) -> Iterator[tuple[str, dict[str, str]]]:
    """Yield each document's place and its row. Add a document that is empty or unreadable to `bad_rows`.

    The id is the relative path without its suffix. The title is the opening `# heading`, or else the file's stem.
    """
    for path in documents:
        place, item_id = _relative_name(path, folder), _relative_name(path.with_suffix(""), folder)
        try:
            text = _text_of(path, options).strip()
        except RubricateError as error:
            bad_rows.add(place, None, str(error).removeprefix(f"{path}: "))
            continue
        if text:
            heading = _TITLE.match(text)
            title = heading[1].strip() if heading else item_id.rpartition("/")[2]
            yield place, {"id": item_id, "title": title, "text": text}
        else:
            bad_rows.add(place, None, "is empty. Fill it in, or remove it.")


def _text_of(path: Path, options: ReadOptions) -> str:
    if path.suffix.lower() in DOCUMENT_READERS:
        return document_text(path, options.notice)
    return read_text(path, options.encoding, options.notice)


def _relative_name(path: Path, folder: Path) -> str:
    """Return a path relative to the folder, as valid text with forward slashes."""
    return path.relative_to(folder).as_posix().encode(errors="replace").decode()
