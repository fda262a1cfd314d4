"""Read delimited text, such as CSV and TSV, in whatever dialect a spreadsheet or a database wrote it."""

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
"""A table's header must be within this many rows of the top."""

_Quoting = Literal["doubled", "backslash", "none"]
"""A quotation mark inside a cell is written twice or after a backslash, or else cells are never quoted."""
_SEPARATORS = ",;\t|"
_ESCAPED = re.compile(r'\\(["\\])')
_SAMPLE_CHARACTERS = 200_000


def delimited_rows(path: Path, text: IO[str], fit: Callable[[Row], int], notice: Notice) -> Iterator[Row]:
    """Yield the rows of delimited text, after detecting its separator and its quoting. Raise at a malformed row.

    `fit` scores a row as a header, by the number of known fields that it names.
    """
    csv.field_size_limit(max(csv.field_size_limit(), MAX_RECORD_CHARACTERS))
    separator = _detect_separator(re.split(r"\r*\n|\r", text.read(_SAMPLE_CHARACTERS), maxsplit=HEADER_ROWS), fit)
    quoting = _detect_quoting(path, text, separator)
    if quoting == "backslash":
        notice(f'{path} seems to write a quotation mark as \\", so it was read that way.')
    number = 0
    try:
        for number, row in enumerate(_parse_rows(path, text, separator, quoting), 1):
            if separator == "\t" and any("\n" in cell and cell.count("\t") >= len(row) - 1 > 0 for cell in row):
                notice(f"{path}: row {number}: a quoted cell seems to run into other rows. Check its quotation marks.")
            yield list(row)
    except csv.Error as error:
        cause = 'a quotation mark is not closed, or is inside a quoted cell. Close it, or write it twice ("") there'
        if "limit" in str(error):
            cause = f"a cell is over the limit of {MAX_RECORD_CHARACTERS:,} characters. Shorten it"
        raise RubricateError(f"{path}: row {number + 1}: {cause}.") from None


def _detect_separator(lines: Iterable[str], fit: Callable[[Row], int]) -> str:
    """Return the separator under which one of the first lines fits best as a header.

    If no line has a known heading, return the separator that gives the first line the most cells.
    """
    first_lines = [line.rstrip() for line in islice(lines, HEADER_ROWS) if line.strip()] or [""]

    def score(separator: str) -> tuple[int, int]:
        """Return the best header fit under this separator and, if nothing fits, the width of the first line."""
        rows = [list[object](next(csv.reader([line], delimiter=separator))) for line in first_lines]
        best = max(map(fit, rows))
        return best, 0 if best else len(rows[0])

    return max(_SEPARATORS, key=score)


def _detect_quoting(path: Path, text: IO[str], separator: str) -> _Quoting:
    """Return the text's quoting style: the first of "doubled", "backslash" and "none" that parses the whole text.

    "backslash" is tried only if the text has a backslash before a quotation mark, and "none" only for tab-separated
    text. If no style parses, return "none" for tab-separated text, and "doubled" for any other.
    """
    text.seek(0)
    alternatives: list[_Quoting] = ["backslash"] if any('\\"' in line for line in text) else []
    alternatives += ["none"] if separator == "\t" else []
    if not alternatives:
        return "doubled"
    for quoting in ("doubled", *alternatives):
        try:
            deque(_parse_rows(path, text, separator, quoting), maxlen=0)
        except csv.Error:
            continue
        return quoting
    return "none" if separator == "\t" else "doubled"


def _parse_rows(path: Path, text: IO[str], separator: str, quoting: _Quoting) -> Iterator[list[str]]:
    """Yield the rows of the text from its start, in the given dialect. Raise if it has too many cells."""
    cells = pending_cells = 0

    def lines() -> Iterator[str]:
        """Yield each line for the csv module, counting its separators against the limit on cells."""
        nonlocal pending_cells
        text.seek(0)
        for line in text:
            pending_cells += line.count(separator)  # before the row is built
            if cells + pending_cells > MAX_VALUES:
                raise over_limit(path, MAX_VALUES, "cells")
            # The csv module's own escapes would drop every other backslash too.
            yield _ESCAPED.sub(_as_standard_csv, line) if quoting == "backslash" else line

    if quoting == "none":
        reader = csv.reader(lines(), delimiter=separator, quoting=csv.QUOTE_NONE)
    else:
        reader = csv.reader(lines(), delimiter=separator, skipinitialspace=True, strict=True)
    for row in reader:
        cells, pending_cells = cells + max(len(row) - 1, 0), 0
        yield row


def _as_standard_csv(escape: re.Match[str]) -> str:
    """Convert a backslash escape to standard CSV: an escaped quotation mark is doubled, and a backslash is single."""
    return '""' if escape[1] == '"' else "\\"
