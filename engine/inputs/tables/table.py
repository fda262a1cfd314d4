"""Headings over rows of cells. A sheet, delimited text, loose JSON, a feed and a folder each become one."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path
from typing import Any, Self

from engine.errors import RubricateError
from engine.files.delimited import HEADER_ROWS, Row
from engine.files.limits import MAX_RECORDS, over_limit
from engine.inputs.bad_rows import BadRows
from engine.inputs.cells.values import as_text, is_blank

Cells = dict[int, object]
"""A row's cells that are not blank, by column."""
CellOf = Callable[[Cells], object]
"""Takes one value from a row, or None."""
Placed = tuple[str, Any]
"""A record, with where it stands in its file."""

_END_OF_FENCE = ["```"]  # of a table that was copied from a chat


@dataclass(frozen=True)
class Table:
    header_place: str
    headings: list[str]
    rows: deque[tuple[str, Cells]]
    has_types: bool = False
    """Its cells are JSON values."""

    @classmethod
    def under_header(cls, path: Path, rows: Iterable[Row], fit: Callable[[Row], int], bad_rows: BadRows) -> Self:
        """The header is the early row that fits best, or else the first of the fullest."""
        numbered = enumerate(rows, 1)
        top = list(islice(numbered, HEADER_ROWS))
        start, header = max(top, key=lambda pair: fit(pair[1]), default=(0, []))
        if not fit(header):
            start, header = max(top, key=lambda pair: len(_cells(pair[1])), default=(0, []))
        table = cls(f"row {start}", [as_text(cell) for cell in header], deque())
        body = ((number, row) for number, row in chain(top[start:], numbered) if row not in (header, _END_OF_FENCE))
        filled = ((number, row, cells) for number, row in body if (cells := _cells(row)))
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
    def of_records(cls, header_place: str, placed: Iterable[tuple[str, Mapping[str, object]]]) -> Self:
        indexes: dict[str, int] = {}
        rows: deque[tuple[str, Cells]] = deque()
        for place, record in placed:
            cells = {indexes.setdefault(key, len(indexes)): cell for key, cell in record.items()}
            rows.append((place, {index: cell for index, cell in cells.items() if not is_blank(cell)}))
        return cls(header_place, list(indexes), rows, has_types=True)

    def column(self, cell_of: CellOf) -> Iterator[tuple[str, object]]:
        """Each cell that is not blank, with its place."""
        return ((place, cell) for place, cells in self.rows if (cell := cell_of(cells)) is not None)


def at(index: int) -> CellOf:
    return lambda cells: cells.get(index)


def _cells(row: Row) -> Cells:
    return {index: cell for index, cell in enumerate(row) if type(cell) is not str or cell.strip()}
