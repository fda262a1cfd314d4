"""A map's value in one row."""

from collections.abc import Sequence

from msgspec import Struct

from engine.inputs.cells.values import as_json, as_text, is_blank
from engine.inputs.tables.table import CellOf, Cells


class ColumnPath(Struct, frozen=True):
    """A column, or a key within it."""

    index: int
    keys: list[str]

    def cell(self, cells: Cells) -> object:
        return _within(cells.get(self.index), self.keys) if self.keys else cells.get(self.index)


def filled(parts: Sequence[str | list[CellOf]], cells: Cells) -> object:
    """Blank where all of its columns are. One column alone keeps its type."""
    slots = {position: _first(part, cells) for position, part in enumerate(parts) if not isinstance(part, str)}
    if slots and all(cell is None for cell in slots.values()):
        return None
    if slots and len(parts) == 1:
        return slots[0]
    texts = {position: "" if cell is None else as_text(cell) for position, cell in slots.items()}
    return "".join(part if isinstance(part, str) else texts[position] for position, part in enumerate(parts))


def _first(sources: list[CellOf], cells: Cells) -> object:
    return next((cell for cell_of in sources if (cell := cell_of(cells)) is not None), None)


def without_keys(cell: object, paths: list[list[str]]) -> object:
    """An object's other keys, unless they are blank."""
    if not isinstance(cell, dict):
        return cell
    rest = {
        key: without_keys(part, [path[1:] for path in paths if path[:1] == [key]])
        for key, part in cell.items()
        if [key] not in paths and not is_blank(part)
    }
    return {key: part for key, part in rest.items() if part != {}}


def _within(cell: object, keys: list[str]) -> object:
    value = as_json(cell) if isinstance(cell, str) else cell
    for key in keys:
        if isinstance(value, list):
            value = {str(position): member for position, member in enumerate(value)}
        value = value.get(key) if isinstance(value, dict) else None
    return None if is_blank(value) else value
