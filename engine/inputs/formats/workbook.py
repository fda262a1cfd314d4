"""Read a sheet of an xlsx workbook. The workbook is measured first, since a tiny file can unpack to any size."""

import pickle
import re
import zipfile
from collections import deque
from collections.abc import Callable, Iterator
from itertools import islice
from pathlib import Path
from typing import IO
from xml.parsers import expat

from python_calamine import CalamineSheet, CalamineWorkbook, SheetVisibleEnum

from engine.errors import Notice, RubricateError, first_few, quote
from engine.files.delimited import HEADER_ROWS, Row
from engine.files.limits import MAX_FILE_BYTES, MAX_VALUES, over_limit

_CELL_NAME = re.compile(r"\$?([A-Za-z]{1,7})\$?(\d+)")


def best_sheet(path: Path, file: IO[bytes], fit: Callable[[Row], int], needed: int, notice: Notice) -> Iterator[Row]:
    """Return the rows of the visible sheet with the best header, and warn if other visible sheets go unread.

    `fit` counts the known fields that a row names. A sheet with more than one row and a fit of at least `needed` comes
    first, and then the highest fit decides.
    """
    sheets = _read_sheets(path, file, notice)
    fits = {
        name: max((fit(pickle.loads(row)) for row in islice(rows, HEADER_ROWS)), default=0)
        for name, rows in sheets.items()
    }
    best = max(fits, key=lambda name: (fits[name] >= needed and len(sheets[name]) > 1, fits[name]), default="")
    if sum(map(bool, sheets.values())) > 1:
        notice(f"{path} has several sheets. Only {quote(best)} was read.")
    rows = sheets.get(best, deque())
    return (pickle.loads(rows.popleft()) for _ in range(len(rows)))


def _read_sheets(path: Path, file: IO[bytes], notice: Notice) -> dict[str, deque[bytes]]:
    """Return the rows of each visible sheet, pickled, by the sheet's name.

    Raise if the workbook is invalid or too large, and warn of cells with an error or an uncalculated formula.

    Pickled rows are small. That saves memory while the library still holds its own copy of the workbook, and each can
    be freed as it is unpickled.
    """
    try:
        valueless = _check_size(path, file)
        file.seek(0)
        workbook = CalamineWorkbook.from_filelike(file)
        names = [sheet.name for sheet in workbook.sheets_metadata if sheet.visible == SheetVisibleEnum.Visible]
        sheets = {name: _pickled_rows(workbook.get_sheet_by_name(name)) for name in names}
    except (RubricateError, KeyboardInterrupt):
        raise
    except BaseException:  # the reader is native code, and its panics are not Exceptions
        raise RubricateError(f"{path}: is not a valid xlsx workbook. Save it again, as xlsx or CSV.") from None
    if valueless:
        notice(
            f"{path}: cells with an error, or a formula with no saved value, count as blank: {first_few(valueless)}."
        )
    return sheets


def _pickled_rows(sheet: CalamineSheet) -> deque[bytes]:
    """Return a sheet's rows pickled, with the blank columns on the left that the library leaves out."""
    margin = [""] * (sheet.start[1] if sheet.start else 0)
    return deque(pickle.dumps([*margin, *row]) for row in sheet.iter_rows())


def _check_size(path: Path, file: IO[bytes]) -> list[str]:
    """Raise if the workbook is over a limit. Return the cells that hold an error, or a formula with no saved value."""
    with zipfile.ZipFile(file) as archive:
        if not any("workbook." in name.lower() for name in archive.namelist()):
            raise RubricateError(f"{path}: is a zip archive with no xlsx workbook in it. Unpack it, or save it as CSV.")
        archive.getinfo("[Content_Types].xml")
        members = sorted(archive.infolist(), key=lambda member: "sharedstrings" not in member.filename.lower())
        if sum(member.file_size for member in members) > MAX_FILE_BYTES:
            raise over_limit(path, MAX_FILE_BYTES // 2**20, "MB once unpacked")
        scanner = _SizeScanner(path)
        for member in members:
            with archive.open(member) as part:  # reading fails if a part is larger than it claims
                if member.filename.lower().endswith((".xml", ".rels")):
                    scanner.read(part)
                elif member.filename.lower().endswith("workbook.bin"):
                    raise ValueError("a binary workbook cannot be measured")
    return scanner.valueless


def _column_number(letters: str) -> int:
    """Return the number of a spreadsheet's column: 1 for A, and 27 for AA."""
    return sum((ord(letter) - 64) * 26**power for power, letter in enumerate(reversed(letters.upper())))


class _SizeScanner:
    """A scanner of a workbook's XML, which raises if the library would need too much memory to load it.

    It counts what the library would hold: each sheet's whole rectangle, and a shared string once for each use. It also
    lists, in `valueless`, the cells that hold an error or a formula with no saved value.
    """

    def __init__(self, path: Path) -> None:
        self._path = path
        self._shared_lengths: list[int] = []
        self._characters = self._earlier_cells = 0
        self._row = self._column = self._height = self._width = 0
        self._element = self._cell_type = self._cell = ""
        self._awaits_value = False
        self.valueless: list[str] = []

    def read(self, xml: IO[bytes]) -> None:
        """Scan one XML part of the workbook, and add its size to the totals."""
        self._earlier_cells += self._height * self._width
        self._row = self._column = self._height = self._width = 0
        parser = expat.ParserCreate()
        parser.buffer_text = True
        parser.StartElementHandler, parser.CharacterDataHandler = self._on_start_tag, self._on_text
        parser.StartDoctypeDeclHandler = self._on_doctype
        parser.ParseFile(xml)

    def _on_start_tag(self, name: str, attributes: dict[str, str]) -> None:
        """Handle an opening tag: track the current cell and the sheet's extent, and check the limit on cells.

        A cell with an error or a formula is added to `valueless`. `_on_text` removes it if the formula has a value.

        The tags are `c` for a cell, `f` for its formula, `v` or `is` for its value, `si` for a shared string, and `sst`
        for the table of shared strings.
        """
        self._element = element = name.rpartition(":")[2]
        if element == "c":
            self._column, self._cell_type = self._column + 1, attributes.get("t", "")
            self._cell, self._awaits_value = attributes.get("r", "?"), False
            if self._cell_type == "e":
                self.valueless.append(self._cell)
            if named := _CELL_NAME.fullmatch(attributes.get("r", "")):
                self._row = int(named[2])
                self._column = _column_number(named[1])
        elif element == "f" and self._cell_type in ("", "n") and self._cell and not self._awaits_value:
            self.valueless.append(self._cell)
            self._awaits_value = True
        elif element == "row":
            self._row, self._column = int(attributes.get("r", self._row + 1)), 0
        elif element in ("v", "is"):
            self._height, self._width = max(self._height, self._row), max(self._width, self._column)
        elif element == "si":
            self._shared_lengths.append(0)
        claimed = int(attributes.get("uniqueCount", 0)) if element == "sst" else len(self._shared_lengths)
        if max(self._earlier_cells + self._height * self._width, claimed) > MAX_VALUES:
            raise over_limit(self._path, MAX_VALUES, "cells, counting blank ones up to the last in use")

    def _on_text(self, text: str) -> None:
        """Handle an element's text: note a formula's value, measure a shared string, or count a use of one."""
        if self._element == "v" and self._awaits_value and text.strip():
            self.valueless.pop()
            self._cell, self._awaits_value = "", False
        elif self._element == "t" and self._shared_lengths and not self._row:
            self._shared_lengths[-1] += len(text)
        elif self._element == "v" and self._cell_type == "s" and text.strip():
            self._characters += self._shared_lengths[int(text)]
            if self._characters > MAX_FILE_BYTES:
                raise over_limit(self._path, MAX_FILE_BYTES // 2**20, "MB once unpacked")

    def _on_doctype(self, *_: object) -> None:
        """Refuse a document type declaration, since it could define entities that expand to any size."""
        raise ValueError("a workbook has no document type")
