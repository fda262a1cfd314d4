"""The sheets of an xlsx workbook. It is measured first, since a tiny file can unpack to any size."""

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
    """The rows of the visible sheet with data whose header fits best. A whole header fills `needed` fields."""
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
    """The rows stay packed until the reader has let go of its own copy, and are let go as they are unpacked."""
    try:
        valueless = _measure(path, file)
        file.seek(0)
        workbook = CalamineWorkbook.from_filelike(file)
        names = [sheet.name for sheet in workbook.sheets_metadata if sheet.visible == SheetVisibleEnum.Visible]
        sheets = {name: _packed_rows(workbook.get_sheet_by_name(name)) for name in names}
    except (RubricateError, KeyboardInterrupt):
        raise
    except BaseException:  # the reader is native code, and its panics are not Exceptions
        raise RubricateError(f"{path}: is not a sound xlsx workbook. Save it again, as xlsx or CSV.") from None
    if valueless:
        notice(
            f"{path}: cells with an error, or a formula with no saved value, count as blank: {first_few(valueless)}."
        )
    return sheets


def _packed_rows(sheet: CalamineSheet) -> deque[bytes]:
    margin = [""] * (sheet.start[1] if sheet.start else 0)
    return deque(pickle.dumps([*margin, *row]) for row in sheet.iter_rows())


def _measure(path: Path, file: IO[bytes]) -> list[str]:
    """Raises if the workbook is over a limit. Gives the cells that show something but have no value."""
    with zipfile.ZipFile(file) as archive:
        archive.getinfo("[Content_Types].xml")
        members = sorted(archive.infolist(), key=lambda member: "sharedstrings" not in member.filename.lower())
        if sum(member.file_size for member in members) > MAX_FILE_BYTES:
            raise over_limit(path, MAX_FILE_BYTES // 2**20, "MB once unpacked")
        gauge = _Gauge(path)
        for member in members:
            with archive.open(member) as part:  # reading fails if a part is larger than it claims
                if member.filename.lower().endswith((".xml", ".rels")):
                    gauge.read(part)
                elif member.filename.lower().endswith("workbook.bin"):
                    raise ValueError("a binary workbook cannot be measured")
    return gauge.valueless


class _Gauge:
    """Counts what the reader would hold: each sheet's whole rectangle, and a shared string once for each use."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._shared_lengths: list[int] = []
        self._characters = self._earlier_cells = 0
        self._row = self._column = self._height = self._width = 0
        self._element = self._cell_type = self._cell = ""
        self._awaits_value = False
        self.valueless: list[str] = []

    def read(self, xml: IO[bytes]) -> None:
        self._earlier_cells += self._height * self._width
        self._row = self._column = self._height = self._width = 0
        parser = expat.ParserCreate()
        parser.buffer_text = True
        parser.StartElementHandler, parser.CharacterDataHandler = self._open, self._text
        parser.StartDoctypeDeclHandler = self._refuse
        parser.ParseFile(xml)

    def _open(self, name: str, attributes: dict[str, str]) -> None:
        self._element = element = name.rpartition(":")[2]
        if element == "c":
            self._column, self._cell_type = self._column + 1, attributes.get("t", "")
            self._cell, self._awaits_value = attributes.get("r", "?"), False
            if self._cell_type == "e":
                self.valueless.append(self._cell)
            if named := _CELL_NAME.fullmatch(attributes.get("r", "")):
                self._row = int(named[2])
                self._column = sum((ord(c) - 64) * 26**i for i, c in enumerate(reversed(named[1].upper())))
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
            raise over_limit(self._path, MAX_VALUES, "cells up to its last one in use")

    def _text(self, text: str) -> None:
        if self._element == "v" and self._awaits_value and text.strip():
            self.valueless.pop()
            self._cell, self._awaits_value = "", False
        elif self._element == "t" and self._shared_lengths and not self._row:
            self._shared_lengths[-1] += len(text)
        elif self._element == "v" and self._cell_type == "s" and text.strip():
            self._characters += self._shared_lengths[int(text)]
            if self._characters > MAX_FILE_BYTES:
                raise over_limit(self._path, MAX_FILE_BYTES // 2**20, "MB once unpacked")

    def _refuse(self, *_: object) -> None:
        raise ValueError("a workbook has no document type")
