"""Fill in a column map's template from one row's cells."""

from collections.abc import Sequence

from msgspec import Struct

from engine.inputs.cells.values import as_json, as_text, is_blank
from engine.inputs.tables.table import CellGetter, Cells


class ColumnPath(Struct, frozen=True):
    """A column, with the keys that lead to a value nested inside its cells, if any."""

    index: int
    keys: list[str]

    def cell(self, cells: Cells) -> object:
        """Return this path's value in a row, or None if it is blank."""
        return _nested_value(cells.get(self.index), self.keys) if self.keys else cells.get(self.index)


def fill_template(parts: Sequence[str | list[CellGetter]], cells: Cells) -> object:
    """Return a column map's value in one row, or None if its template has slots and all of them are blank.

    A slot is a pair of braces, given here as a getter for each column that it names. A template that is one slot and
    nothing else keeps the cell's type. Any other gives text.
    """
    slots = {
        position: _first_not_blank(part, cells) for position, part in enumerate(parts) if not isinstance(part, str)
    }
    if slots and all(cell is None for cell in slots.values()):
        return None
    if slots and len(parts) == 1:
        return slots[0]
    texts = {position: "" if cell is None else as_text(cell) for position, cell in slots.items()}
    return "".join(part if isinstance(part, str) else texts[position] for position, part in enumerate(parts))


def _first_not_blank(sources: list[CellGetter], cells: Cells) -> object:
    """Return the first of these values that is not blank in the row, or None."""
    return next((cell for cell_of in sources if (cell := cell_of(cells)) is not None), None)


def without_keys(cell: object, paths: list[list[str]]) -> object:
    """Return an object without the keys at `paths` and without its blank values. Return any other cell as it is."""
    if not isinstance(cell, dict):
        return cell
    rest = {
        key: without_keys(part, [path[1:] for path in paths if path[:1] == [key]])
        for key, part in cell.items()
        if [key] not in paths and not is_blank(part)
    }
    return {key: part for key, part in rest.items() if part != {}}


def _nested_value(cell: object, keys: list[str]) -> object:
    """Return the value that `keys` lead to inside a cell, or None. A text cell is parsed as JSON first."""
    value = as_json(cell) if isinstance(cell, str) else cell
    for key in keys:
        if isinstance(value, list):
            value = {str(position): member for position, member in enumerate(value)}
        value = value.get(key) if isinstance(value, dict) else None
    return None if is_blank(value) else value
