"""The table that a sheet, delimited text, a feed, a folder, and JSON in another program's layout each become."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path
from typing import Self

from engine.errors import RubricateError
from engine.files.delimited import HEADER_ROWS, Row
from engine.files.limits import MAX_RECORDS, over_limit
from engine.inputs.bad_rows import BadRows
from engine.inputs.cells.values import as_text, is_blank
from engine.trees import Tree

Cells = dict[int, object]
"""These are a row's cells that are not blank, by the index of their column."""
CellGetter = Callable[[Cells], object]
"""This is a function that takes one value from a row, or returns None if it is blank."""
PlacedRecord = tuple[str, Tree]
"""This is a record's place in its file, such as `row 3`, and the record."""

_END_OF_FENCE = ["```"]  # of a table that was copied from a chat


@dataclass(frozen=True)
class Table:
    """A list of headings, and the rows under them, each with its place in the file."""

    header_place: str
    headings: list[str]
    rows: deque[tuple[str, Cells]]
    has_types: bool = False
    """The cells are JSON values, whose types are meant, and not a spreadsheet's cells."""

    @classmethod
    def from_rows(cls, path: Path, rows: Iterable[Row], fit: Callable[[Row], int], bad_rows: BadRows) -> Self:
        """Find the header among the first rows, and return the table of the rows under it.

        The header is the row in which `fit` counts the most known fields, or else the first with the most filled cells.
        Blank rows and repeats of the header are left out. A row with a filled cell beyond the header is added to
        `bad_rows`. Raise if there are too many rows, or if every row is one cell wider than the header and some fill
        that cell.
        """
        numbered = enumerate(rows, 1)
        top = list(islice(numbered, HEADER_ROWS))
        start, header = max(top, key=lambda pair: fit(pair[1]), default=(0, []))
        if not fit(header):
            start, header = max(top, key=lambda pair: len(_non_blank_cells(pair[1])), default=(0, []))
        table = cls(f"row {start}", [as_text(cell) for cell in header], deque())
        body = ((number, row) for number, row in chain(top[start:], numbered) if row not in (header, _END_OF_FENCE))
        filled = ((number, row, cells) for number, row in body if (cells := _non_blank_cells(row)))
        widths: list[int] = []
        for number, row, cells in filled:
            if len(widths) == MAX_RECORDS:
                raise over_limit(path, MAX_RECORDS, bad_rows.plural)
            widths.append(len(row))
            if max(cells) < len(header):
                table.rows.append((f"row {number}", cells))
            else:
                cause = "has more cells than the header. Quote a cell that holds the separator."
                bad_rows.add(f"row {number}", None, cause)
        some_overflow = len(table.rows) < len(widths)
        if some_overflow and len(widths) > 1 and set(widths) == {len(header) + 1}:  # the rest would be one column off
            remedy = "If each row begins with its number, as R writes them, give that column a heading."
            raise RubricateError(f"{path}: every row has one cell more than the header. {remedy}")
        return table

    @classmethod
    def from_records(cls, header_place: str, placed: Iterable[tuple[str, Mapping[str, object]]]) -> Self:
        """Return a table with a row for each record, and a column for each key that any record has."""
        indexes: dict[str, int] = {}
        rows: deque[tuple[str, Cells]] = deque()
        for place, record in placed:
            cells = {indexes.setdefault(key, len(indexes)): cell for key, cell in record.items()}
            rows.append((place, {index: cell for index, cell in cells.items() if not is_blank(cell)}))
        return cls(header_place, list(indexes), rows, has_types=True)

    def column(self, cell_of: CellGetter) -> Iterator[tuple[str, object]]:
        """Yield each cell of a column that is not blank, with its place."""
        return ((place, cell) for place, cells in self.rows if (cell := cell_of(cells)) is not None)


def cell_at(index: int) -> CellGetter:
    """Return the function that takes the cell in this column from a row."""
    return lambda cells: cells.get(index)


def _non_blank_cells(row: Row) -> Cells:
    """Return a row's cells that are not blank, by the index of their column."""
    return {index: cell for index, cell in enumerate(row) if type(cell) is not str or cell.strip()}
