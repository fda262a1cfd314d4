"""Delimited text, in whatever dialect a spreadsheet or a database wrote it."""

import csv
import re
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from pathlib import Path
from typing import IO, Literal

from engine.errors import Notice, RubricateError
from engine.files.limits import MAX_RECORD_CHARACTERS, MAX_VALUES, over_limit

Row = list[object]
HEADER_ROWS = 50
"""How far down a header may stand."""

_Quoting = Literal["doubled", "backslash", "none"]
_SEPARATORS = ",;\t|"
_ESCAPED = re.compile(r'\\(["\\])')
_SAMPLE = 200_000


def delimited_rows(path: Path, text: IO[str], fit: Callable[[Row], int], notice: Notice) -> Iterator[Row]:
    """The rows, by the separator under which some early row fits best as a header."""
    csv.field_size_limit(max(csv.field_size_limit(), MAX_RECORD_CHARACTERS))
    separator = _separator(re.split(r"\r*\n|\r", text.read(_SAMPLE), maxsplit=HEADER_ROWS), fit)
    quoting = _quoting(path, text, separator)
    if quoting == "backslash":
        notice(f'{path} writes a quotation mark as \\", and was read so.')
    number = 0
    try:
        for number, row in enumerate(_rows(path, text, separator, quoting), 1):
            if separator == "\t" and any("\n" in cell and cell.count("\t") >= len(row) - 1 > 0 for cell in row):
                notice(f"{path}: row {number}: a quoted cell seems to take in other rows. Check its quotation marks.")
            yield list(row)
    except csv.Error as error:
        cause = 'a quotation mark is not closed, or stands in a quoted cell. Write it twice there ("")'
        if "limit" in str(error):
            cause = f"a cell is over the limit of {MAX_RECORD_CHARACTERS:,} characters. Shorten it"
        raise RubricateError(f"{path}: row {number + 1}: {cause}.") from None


def _separator(lines: Iterable[str], fit: Callable[[Row], int]) -> str:
    """Where no heading is known, the one that gives the first line most cells."""
    top = [line.rstrip() for line in islice(lines, HEADER_ROWS) if line.strip()] or [""]

    def merit(separator: str) -> tuple[int, int]:
        rows = [list[object](next(csv.reader([line], delimiter=separator))) for line in top]
        best = max(map(fit, rows))
        return best, 0 if best else len(rows[0])

    return max(_SEPARATORS, key=merit)


def _quoting(path: Path, text: IO[str], separator: str) -> _Quoting:
    """The standard one, unless only another can read the whole text. Tab-separated text often has none at all."""
    text.seek(0)
    others: list[_Quoting] = ["backslash"] if any('\\"' in line for line in text) else []
    others += ["none"] if separator == "\t" else []
    for quoting in ("doubled", *others) if others else ():
        try:
            deque(_rows(path, text, separator, quoting), maxlen=0)
        except csv.Error:
            continue
        return quoting
    return "none" if separator == "\t" else "doubled"


def _rows(path: Path, text: IO[str], separator: str, quoting: _Quoting) -> Iterator[list[str]]:
    cells = ahead = 0

    def lines() -> Iterator[str]:
        nonlocal ahead
        text.seek(0)
        for line in text:
            ahead += line.count(separator)  # before the row is built
            if cells + ahead > MAX_VALUES:
                raise over_limit(path, MAX_VALUES, "cells")
            # The csv module's own escapes would drop every other backslash too.
            yield _ESCAPED.sub(_unescaped, line) if quoting == "backslash" else line

    if quoting == "none":
        reader = csv.reader(lines(), delimiter=separator, quoting=csv.QUOTE_NONE)
    else:
        reader = csv.reader(lines(), delimiter=separator, skipinitialspace=True, strict=True)
    for row in reader:
        cells, ahead = cells + max(len(row) - 1, 0), 0
        yield row


def _unescaped(escape: re.Match[str]) -> str:
    return '""' if escape[1] == '"' else "\\"
