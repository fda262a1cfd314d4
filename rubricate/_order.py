"""Keep a result's rows in the order of its input, and match other rows that have no ids to them."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any, Literal

from msgspec import Struct, ValidationError, convert, structs, to_builtins

from engine.domain.outcomes import Entry
from engine.editions.edition import Edition
from engine.errors import RubricateError, count, first_few, quote
from engine.inputs.cells.ids import is_rounded
from engine.inputs.cells.values import as_text, is_blank
from engine.inputs.layout import heading_key
from engine.inputs.options import ReadOptions
from engine.inputs.ratings.columns import Columns
from engine.inputs.source import Rows, Source, place_in_rows
from engine.report.tidy import LeftOut
from engine.spec.rubric import Rubric
from engine.trees import Tree
from rubricate._messages import notice
from rubricate._sources import Given, IndexLevel

_PROVENANCE_KEY = "input_rows"
_GIVE_IDS = "Give both an id column."


class InputRows(Struct, frozen=True):
    """The rows that were given in memory. This is the layout of `provenance.input_rows` in a saved result."""

    format: Literal[1]
    ids: list[str | None]
    """These are in the input's order. An invalid row may have none."""
    are_ids_made_up: bool
    index: list[IndexLevel]
    """There are no levels unless the input was a pandas frame."""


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
            return self.index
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
    labels = _labels(levels)
    if len(set(labels)) == rows and not any(is_blank(label) or is_rounded(label) for label in labels):
        return labels
    return list(map(str, range(rows)))


def matching_ids(
    reading: ReadOptions, given: Sequence[Given], order: Order, items: Mapping[str, Tree], rubric: Rubric
) -> ReadOptions:
    """Return the options with a way to give ids to ratings in memory that have none: those of the rows that they match.

    `items` has the fields of the rated rows, by id.
    """
    levels_of = {id(each.source): each.levels for each in given}
    columns = Columns(rubric)
    about_ratings = {*columns.rating_schemas, *columns.shown, *(name for each in reading.maps for name in each.names)}
    about_ratings -= {rubric.items.title, rubric.items.date, rubric.items.url}

    def fallback_ids(source: Source, _: int) -> list[str] | None:
        # A table of several raters may call its ids `item`, and is then read in another way.
        if not isinstance(source, Rows) or {"item", "itemid"}.intersection(map(heading_key, source.headings)):
            return None
        if order.input_rows is None:
            return None
        positions = _matching_positions(source, levels_of[id(source)], order.input_rows)
        ids = [order.ids[position] or place_in_rows(position) for position in positions]
        pairs = [(items[each], record) for each, record in zip(ids, source.records, strict=True) if each in items]
        require_same_rows(source.name, pairs, about_ratings)
        return ids

    return replace(reading, fallback_ids=fallback_ids)


def require_same_rows(name: str, pairs: Sequence[tuple[Tree, Tree]], ignored: Collection[str]) -> None:
    """Raise if rows that were matched without ids seem to be other rows.

    That is so if they share columns whose values vary, and none of those has the same values on both sides.
    """
    shared = dict.fromkeys(key for ours, theirs in pairs for key in theirs if key in ours and key not in ignored)
    differing = []
    for key in shared:
        texts = [(as_text(ours[key]), as_text(theirs[key])) for ours, theirs in pairs if key in ours and key in theirs]
        if any(ours != theirs for ours, theirs in texts):
            differing.append(quote(key))
        elif len(set(texts)) > 1:
            return
    if differing:
        cause = f"its rows do not line up with the rated ones, since they differ in {first_few(differing)}"
        raise RubricateError(f"{name}: {cause}. Keep the index and the order of the rated rows. Or {_GIVE_IDS.lower()}")


def _matching_positions(ratings: Rows, levels: Sequence[IndexLevel], rated: InputRows) -> Sequence[int]:
    """Return the position of the rated row for each row of ratings: by index if both have one, and else by position."""
    ours, theirs, rows = _labels(rated.index), _labels(levels), len(ratings.records)
    if not (ours and theirs):
        if rows != len(rated.ids):
            cause = f"has {count(rows, 'row')} and no id, so it cannot be matched to the {len(rated.ids):,} rated"
            raise RubricateError(f"{ratings}: {cause}. {_GIVE_IDS}")
        notice(f"{ratings} has no id, so its rows are matched to the rated rows by position.")
    if not (ours and theirs) or ours == theirs:
        return range(rows)
    position_of = {label: position for position, label in enumerate(ours)}
    if len(position_of) < len(ours):
        raise RubricateError(f"{ratings}: has no id, and the index of the rated rows repeats labels. {_GIVE_IDS}")
    if unknown := [quote(label) for label in theirs if label not in position_of]:
        cause = f"has no id, and its index has labels that the rated rows lack: {first_few(unknown)}"
        raise RubricateError(f"{ratings}: {cause}. Keep the index of the rated rows. Or {_GIVE_IDS.lower()}")
    return [position_of[label] for label in theirs]


def _labels(levels: Sequence[IndexLevel]) -> list[str]:
    """Return an index's labels as text, which is blank for a missing one. With no index, there are none."""
    rows = zip(*(level.labels for level in levels), strict=True)
    return [as_text(list(row)) if len(row) > 1 else "" if row[0] is None else as_text(row[0]) for row in rows]


def _restored(level: IndexLevel, pandas: Any) -> Any:
    """Return a level as a pandas index of its own type, or of plain labels if pandas cannot turn them back."""
    index = pandas.Index(level.labels, name=level.name)
    try:
        return index.astype(level.dtype)
    except (TypeError, ValueError, ImportError):
        notice(f"the index had the type {level.dtype}, which cannot be restored, so its labels are text.")
        return index
