"""Keep a result's rows in the order of its input, also when it is saved and opened."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any, Literal

from msgspec import Struct, ValidationError, convert, structs, to_builtins

from engine.domain.outcomes import Entry
from engine.editions.edition import Edition
from engine.inputs.cells.ids import is_rounded
from engine.inputs.cells.values import as_text, is_blank
from engine.inputs.source import place_in_rows
from engine.report.tidy import LeftOut
from rubricate._messages import notice
from rubricate._sources import IndexLevel

_PROVENANCE_KEY = "input_rows"


class InputRows(Struct, frozen=True):
    """The rows that were given in memory. This is the layout of `provenance.input_rows` in a saved result."""

    format: Literal[1]
    ids: list[str | None]
    """These are in the input's order. An invalid row may have none."""
    are_ids_made_up: bool
    index: list[IndexLevel]
    """There are no levels unless the input was a pandas frame."""
    id_column: str = ""
    """The ids were taken from the column of this name, by a column map."""


@dataclass(frozen=True)
class Order:
    """The order of a result's rows. Without `input_rows`, they came from a file and are known by their ids."""

    ids: Sequence[str | None]
    input_rows: InputRows | None = None
    index: Any = None
    """This is the frame's own index, as long as the result has not been saved and opened."""

    @property
    def are_ids_made_up(self) -> bool:
        return self.input_rows is not None and self.input_rows.are_ids_made_up

    def covers(self, edition: Edition) -> bool:
        return {entry.item.id for entry in edition.entries} <= set(self.ids)

    def rows_of(self, edition: Edition) -> list[Entry | LeftOut]:
        """Return an entry for each row, or else why the edition lacks it."""
        entries = {entry.item.id: entry for entry in edition.entries}
        of_rows = {each.place: each for each in edition.history.skipped if each.file == "rows"}
        by_id = {each.id: each for each in reversed(edition.history.skipped) if each.id}

        def left_out(position: int, item_id: str | None) -> LeftOut:
            skipped = of_rows.get(place_in_rows(position)) or by_id.get(item_id or "")
            return LeftOut(item_id, " ".join(skipped.causes) if skipped else "`limit` leaves it out.")

        return [entries.get(each or "") or left_out(position, each) for position, each in enumerate(self.ids)]

    def pandas_index(self, pandas: Any, id_field: str | None) -> Any:
        """Return the index for a frame of the rows: the input's, or else positions for rows in memory, or else ids."""
        if self.index is not None:
            return self.index.copy()
        if self.input_rows is None:
            return pandas.Index(self.ids, name=id_field)
        levels = [_restored(level, pandas) for level in self.input_rows.index] or [pandas.RangeIndex(len(self.ids))]
        return levels[0] if len(levels) == 1 else pandas.MultiIndex.from_arrays(levels)

    def recorded_in(self, edition: Edition) -> Edition:
        """Return the edition with the input's rows in its provenance, so that it is in order when it is opened."""
        notes = {key: note for key, note in edition.history.foreign_notes.items() if key != _PROVENANCE_KEY}
        notes |= {_PROVENANCE_KEY: to_builtins(self.input_rows)} if self.input_rows else {}
        return replace(edition, history=structs.replace(edition.history, foreign_notes=notes))


def order_in(edition: Edition) -> Order:
    """Return the order that an edition records, if it still fits, and otherwise that of its sheet and its page."""
    if recorded := edition.history.foreign_notes.get(_PROVENANCE_KEY):
        with suppress(ValidationError):
            rows = convert(recorded, InputRows)
            order = Order(rows.ids, rows)
            if order.covers(edition) and all(len(level.labels) == len(rows.ids) for level in rows.index):
                return order
        notice("the result no longer fits the rows that it was first made from, so its frames are indexed by id.")
    return order_by_id(edition)


def order_by_id(edition: Edition) -> Order:
    return Order([entry.item.id for entry in edition.listed])


def made_up_ids(levels: Sequence[IndexLevel], rows: int) -> list[str]:
    """Return ids for rows that have none: the labels of their index if those can serve, and else their positions."""
    labels = labels_of(levels)
    if len(set(labels)) == rows and not any(is_blank(label) or is_rounded(label) for label in labels):
        return labels
    return list(map(str, range(rows)))


def labels_of(levels: Sequence[IndexLevel]) -> list[str]:
    """Return an index's labels as text, which is blank for a missing one. With no index, there are none."""
    rows = zip(*(level.labels for level in levels), strict=True)
    return [as_text(list(row)) if len(row) > 1 else "" if row[0] is None else as_text(row[0]) for row in rows]


def _restored(level: IndexLevel, pandas: Any) -> Any:
    """Return a level as a pandas index of its own type, or of plain labels if pandas cannot turn them back."""
    index = pandas.Index(level.labels, name=level.name)
    try:
        return (
            pandas.Index(pandas.to_datetime(index).date, name=level.name)
            if level.dtype == "date"
            else index.astype(level.dtype)
        )
    except (TypeError, ValueError, ImportError):
        notice(f"the index had the type {level.dtype}, which cannot be restored, so its labels are text.")
        return index
