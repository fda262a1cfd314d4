"""The table that a sheet, delimited text, a feed, a folder, and JSON in another program's layout each become."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path
from statistics import median_high
from typing import Self

from engine.domain.ordering import natural_key
from engine.errors import Notice, RubricateError, first_few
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
_QUALTRICS_CELL = '{"ImportId":'


@dataclass(frozen=True)
class Table:
    """A list of headings, and the rows under them, each with its place in the file."""

    header_place: str
    headings: list[str]
    rows: deque[tuple[str, Cells]]
    has_types: bool = False
    """The cells are JSON values, whose types are meant, and not a spreadsheet's cells."""

    @classmethod
    def from_rows(
        cls, path: Path, rows: Iterable[Row], fit: Callable[[Row], int], bad_rows: BadRows, notice: Notice
    ) -> Self:
        """Find the header among the first rows, and return the table of the rows under it.

        `fit` counts the known fields that a row names. Blank rows and repeats of the header are left out. A row with a
        filled cell beyond the header is added to `bad_rows`. Raise if there are too many rows, or if every row is one
        cell wider than the header and some fill that cell.
        """
        numbered = enumerate(rows, 1)
        top = list(islice(numbered, HEADER_ROWS))
        start, header = _find_header(top, fit)
        if above := [f"row {number}" for number, row in top[: start - 1] if _could_be_data(row, header, fit)]:
            notice(f"{path}: {first_few(above)}: not read, since the header seems to be row {start}.")
        below = top[start:]
        if further := _further_header_rows(below):
            places = " and ".join(f"row {number}" for number, _ in below[:further])
            notice(f"{path}: {places}: left out, as the further header rows of a Qualtrics export.")
        table = cls(f"row {start}", [as_text(cell) for cell in header], deque())
        body = ((number, row) for number, row in chain(below[further:], numbered) if row not in (header, _END_OF_FENCE))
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
    def from_records(
        cls, header_place: str, placed: Iterable[tuple[str, Mapping[str, object]]], headings: Sequence[str] = ()
    ) -> Self:
        """Return a table with a row for each record, and a column for each of `headings` and each record's keys."""
        indexes = {heading: index for index, heading in enumerate(headings)}
        rows: deque[tuple[str, Cells]] = deque()
        for place, record in placed:
            cells = {indexes.setdefault(key, len(indexes)): cell for key, cell in record.items()}
            rows.append((place, {index: cell for index, cell in cells.items() if not is_blank(cell)}))
        return cls(header_place, list(indexes), rows, has_types=True)

    def column(self, cell_of: CellGetter) -> Iterator[tuple[str, object]]:
        """Yield each cell of a column that is not blank, with its place."""
        return ((place, cell) for place, cells in self.rows if (cell := cell_of(cells)) is not None)

    def add_row_numbers(self, heading: str, left_out: Iterable[str]) -> int:
        """Add a column that numbers the rows from 1, and return its index.

        The invalid rows at the places in `left_out` are counted too, so that mending one renumbers no other.
        """
        places = sorted(chain((place for place, _ in self.rows), left_out), key=natural_key)
        numbers, index = {place: number for number, place in enumerate(places, 1)}, len(self.headings)
        self.headings.append(heading)
        for place, cells in self.rows:
            cells[index] = str(numbers[place])
        return index


def cell_at(index: int) -> CellGetter:
    """Return the function that takes the cell in this column from a row."""
    return lambda cells: cells.get(index)


def _find_header(top: list[tuple[int, Row]], fit: Callable[[Row], int]) -> tuple[int, Row]:
    """Return the header with its number: the row that names the most known fields, or else the first wide row.

    A wide row fills more than half as many cells as a typical row does. That passes over a title, but not over a
    header with a few blank headings.
    """
    best = max(top, key=lambda pair: fit(pair[1]), default=(0, []))
    if fit(best[1]):
        return best
    widths = [_filled_width(row) for _, row in top]
    typical = median_high([width for width in widths if width] or [0])
    return next((pair for pair, width in zip(top, widths, strict=True) if 2 * width > typical), best)


def _filled_width(row: Row) -> int:
    """Return how many of a row's cells are filled. A row that lacks only its first, as pandas' header does, is full."""
    filled = _non_blank_cells(row).keys()
    return len(row) if filled and filled == set(range(1, len(row))) else len(filled)


def _could_be_data(row: Row, header: Row, fit: Callable[[Row], int]) -> bool:
    """Return whether a row above the header is too full to be a title. Above a guessed header, any may be."""
    return len(_non_blank_cells(row)) > (max(len(_non_blank_cells(header)) / 2, 1) if fit(header) else 0)


def _further_header_rows(below: list[tuple[int, Row]]) -> int:
    """Return how many rows under the header still belong to it. Qualtrics adds the questions, and then their ids."""
    for position, (_, row) in enumerate(below[:2], 1):
        cells = _non_blank_cells(row).values()
        if cells and all(str(cell).startswith(_QUALTRICS_CELL) for cell in cells):
            return position
    return 0


def _non_blank_cells(row: Row) -> Cells:
    """Return a row's cells that are not blank, by the index of their column."""
    return {index: cell for index, cell in enumerate(row) if type(cell) is not str or cell.strip()}
