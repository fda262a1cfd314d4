"""Read the text of a PDF or a Word file. The libraries for that come with the `documents` extra."""

import html
import logging
import re
import zipfile
from collections.abc import Callable
from importlib.util import find_spec
from io import BytesIO
from pathlib import Path

from engine.errors import Notice, RubricateError, first_few
from engine.files.limits import MAX_DOCUMENT_BYTES, MAX_FILE_BYTES, over_limit
from engine.files.reading import MEGABYTE, open_limited

INSTALL_THE_EXTRA = "To read PDFs and Word files, install Rubricate with its extra: rubricate[documents]."

# docx2python writes these into a document's text.
_PICTURE = re.compile(r"----Image alt text---->[^<]*<|----media/[\w.]+----")
_LINK = re.compile(r'<a href="([^"]*)">(.*?)</a>')

logging.getLogger("pypdf").addHandler(logging.NullHandler())  # or each flaw that it works around would be printed


def can_read_documents() -> bool:
    """Return whether the `documents` extra is installed."""
    return all(map(find_spec, ("pypdf", "docx2python")))


def document_text(path: Path, notice: Notice) -> str:
    """Return the text of a file whose suffix is in `DOCUMENT_READERS`. Raise if it is unreadable or has no text."""
    with open_limited(path, MAX_DOCUMENT_BYTES) as file:
        data = BytesIO(file.read())
    try:
        text = DOCUMENT_READERS[path.suffix.lower()](path, data, notice)
    except RubricateError:
        raise
    except Exception:  # both libraries raise errors of many kinds for a damaged file
        raise RubricateError(f"{path}: is damaged, or needs a password. Save it again, with no password.") from None
    if not text.strip():
        raise RubricateError(f"{path}: has no text. If it is a scan, run OCR on it first.")
    return re.sub(r"\n{3,}", "\n\n", text).encode(errors="replace").decode()  # a PDF can map to half a character


def _pdf_text(path: Path, data: BytesIO, notice: Notice) -> str:
    """Return the text of a PDF's pages. Warn if only some of them have any."""
    from pypdf import PdfReader

    pages = [page.extract_text().strip() for page in PdfReader(data).pages]
    if any(pages) and (blank := [f"page {number}" for number, text in enumerate(pages, 1) if not text]):
        notice(f"{path}: {first_few(blank)}: no text was found there, so a scan or a picture goes unread.")
    return "\n\n".join(pages)


def _word_text(path: Path, data: BytesIO, notice: Notice) -> str:
    """Return the text of a Word file, with its tables, headers and footnotes. Warn of pictures and equations."""
    from docx2python import docx2python

    with zipfile.ZipFile(data) as archive:
        if sum(member.file_size for member in archive.infolist()) > MAX_FILE_BYTES:
            raise over_limit(path, MAX_FILE_BYTES // MEGABYTE, "MB once unpacked")
    with docx2python(data, html=True, duplicate_merged_cells=False) as document:
        markup = "\n\n".join("\n".join(map(_row_markup, table)) for table in document.document)
    text = _LINK.sub(r"\2 (\1)", _PICTURE.sub("", markup)).replace("<sup>", "^")  # or 10 squared would be 102
    text = html.unescape(re.sub(r"<[^<>]*>", "", text))
    if text.strip() and (_PICTURE.search(markup) or "<latex>" in markup):
        notice(f"{path}: its pictures are not read, and its equations lose their layout.")
    return text


def _row_markup(cells: list[list[str]]) -> str:
    """Return a table's row with bars between its cells. Text outside any table comes as a row of one cell."""
    return "\n\n".join(cells[0]) if len(cells) == 1 else " | ".join(" ".join(cell) for cell in cells)


DOCUMENT_READERS: dict[str, Callable[[Path, BytesIO, Notice], str]] = {".pdf": _pdf_text, ".docx": _word_text}
