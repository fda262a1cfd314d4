"""Match ratings to the rated rows where one side has no ids, and refuse those that seem to be of other rows."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property

from engine.errors import RubricateError, count, first_few, ignore, quote
from engine.inputs.bad_rows import BadRows
from engine.inputs.cells.values import as_text
from engine.inputs.layout import COMMON_HEADINGS, Layout, heading_key
from engine.inputs.options import ReadOptions
from engine.inputs.ratings.columns import Columns
from engine.inputs.records import unchecked_records
from engine.inputs.source import Rows, Source
from engine.spec.models import Validator
from engine.spec.rubric import Rubric
from engine.spec.schemas import record
from engine.trees import Tree
from rubricate._messages import notice
from rubricate._order import InputRows, Order, labels_of
from rubricate._sources import Given

_GIVE_IDS = "give both an id column"
_MAPPED_TO_IDS = ("id", "ratings_id", "item")


@dataclass(frozen=True)
class RatedRows:
    """The rows that ratings are about."""

    order: Order
    rubric: Rubric
    cells: Mapping[str, Tree]
    """Each item's id maps to its fields, and to the rationales that it has."""

    def matched(self, given: Given, reading: ReadOptions) -> Source:
        """Return ratings with the ids of these rows. Raise if those had to be guessed, and the rows seem to differ."""
        source, rated = given.source, self.order.input_rows
        if rated and isinstance(source, Rows) and not self._has_ids(source, reading):
            if rated.id_column and rated.id_column in source.headings:
                return _with_ids(source, [each.get(rated.id_column) for each in source.records], rated.id_column)
            ids = [rated.ids[position] for position in _matching_positions(source, given, rated)]
            self._line_up(
                source, [(each or "", cells) for each, cells in zip(ids, source.records, strict=True)], reading
            )
            return _with_ids(source, ids)
        cells = self._cells_in(source, reading) if self.order.are_ids_made_up else []
        if cells and not self._line_up(source, cells, reading):
            notice(f"the rated rows have no ids, so those of {source} are taken for their index labels or positions.")
        return source

    @cached_property
    def _columns(self) -> Columns:
        return Columns(self.rubric)

    @property
    def _id_headings(self) -> list[str]:
        """Return the headings under which a table of ratings, or of several raters, may have its ids."""
        return ["id", *self._columns.aliases["id"], *COMMON_HEADINGS["id"], "item", "item id"]

    def _has_ids(self, rows: Rows, reading: ReadOptions) -> bool:
        maps = (each for each in reading.maps if each.field in (*_MAPPED_TO_IDS, self.rubric.items.id))
        headings = {*self._id_headings, "Unnamed: 0", *(name for each in maps for name in each.names)}
        return not set(map(heading_key, headings)).isdisjoint(map(heading_key, rows.headings))

    def _cells_in(self, source: Source, reading: ReadOptions) -> list[tuple[str, Tree]]:
        """Return each row's id with all of its cells. A source that is no such table has none, and is refused later."""
        schema = record({"id": {"type": "string"}})
        layout = Layout(Validator(schema), "ratings", "id", {"id": self._id_headings}, takes_any=True, is_lenient=True)
        maps = [each for each in reading.maps if each.field == "id"]
        options = replace(reading, maps=maps, notice=ignore, skips_invalid=True)
        with suppress(RubricateError):
            records = unchecked_records(source, layout, options, BadRows(source, "ratings", options))
            return [(as_text(cells.get("id")), cells) for _, cells in records]
        return []

    def _line_up(self, source: Source, theirs: Sequence[tuple[str, Tree]], reading: ReadOptions) -> bool:
        """Do what `require_same_rows` does, without the columns that are about ratings, apart from rationales."""
        columns, roles = self._columns, self.rubric.items
        if any(columns.draw in cells or columns.mark in cells for _, cells in theirs):
            return True  # it is one of our own sheets, with our own ids
        rationales = {f"{criterion.key}_rationale" for criterion in columns.criteria}
        mapped = (name for each in reading.maps for name in each.names)
        ignored = {roles.id, *columns.rating_schemas, *columns.shown, *mapped}
        ignored -= {roles.title, roles.date, roles.url, *rationales} - {roles.id}
        return require_same_rows(str(source), self.cells, theirs, ignored, rationales)


def require_same_rows(
    name: str,
    ours: Mapping[str, Tree],
    theirs: Sequence[tuple[str, Tree]],
    ignored: Collection[str],
    may_differ: Collection[str] = (),
) -> bool:
    """Raise if rows that were paired without real ids seem to differ. Return whether some column bears the pairs out.

    A shared column speaks against the pairs if it has another row's value, or if no text in it is the same and it is
    not one that `may_differ`. A column that is the same on both sides outweighs it, if it tells as many rows apart.
    """
    pairs = [(ours[item_id], cells) for item_id, cells in theirs if item_id in ours]
    against, most_for = dict[str, int](), 0
    for key in dict.fromkeys(key for own, cells in pairs for key in cells if key in own and key not in ignored):
        texts = [(as_text(own[key]), as_text(cells[key])) for own, cells in pairs if key in own and key in cells]
        differing, told_apart = {other for own, other in texts if own != other}, len({own for own, _ in texts})
        is_all_new = all(own != other for own, other in texts) and key not in may_differ
        if not differing:
            most_for = max(most_for, told_apart)
        elif is_all_new or not differing.isdisjoint(as_text(each[key]) for each in ours.values() if key in each):
            against[quote(key)] = told_apart
    if doubts := [key for key, told_apart in against.items() if told_apart > most_for]:
        cause = f"its rows do not line up with the rated ones, since they differ in {first_few(doubts)}"
        raise RubricateError(f"{name}: {cause}. Keep the index and the order of the rated rows, or {_GIVE_IDS}.")
    return most_for > 0


def _with_ids(rows: Rows, ids: Sequence[object], without: str | None = None) -> Rows:
    """Return the rows with a column of these ids, in place of any column `without`."""
    records = [
        ({} if item_id is None else {"id": item_id}) | {name: cell for name, cell in cells.items() if name != without}
        for item_id, cells in zip(ids, rows.records, strict=True)
    ]
    return replace(rows, headings=["id", *(name for name in rows.headings if name != without)], records=records)


def _matching_positions(ratings: Rows, given: Given, rated: InputRows) -> Sequence[int]:
    """Return the position of the rated row for each row of ratings: by index if both have one, and else by position."""
    ours, theirs, rows = labels_of(rated.index), labels_of(given.levels), len(ratings.records)
    if not (ours and theirs):
        if rows != len(rated.ids):
            cause = f"has {count(rows, 'row')} and no id, so it cannot be matched to the {len(rated.ids):,} rated"
            raise RubricateError(f"{ratings}: {cause}. Give it a row for each, or {_GIVE_IDS}.")
        notice(f"{ratings} has no id, so its rows are matched to the rated rows by position.")
    if not (ours and theirs) or ours == theirs:
        return range(rows)
    position_of = {label: position for position, label in enumerate(ours)}
    if len(position_of) < len(ours):
        cause = "has no id, and the index of the rated rows repeats labels"
        raise RubricateError(f"{ratings}: {cause}. Give it the very same index, or {_GIVE_IDS}.")
    if unknown := [quote(label) for label in theirs if label not in position_of]:
        cause = f"has no id, and its index has labels that the rated rows lack: {first_few(unknown)}"
        raise RubricateError(f"{ratings}: {cause}. Keep the index of the rated rows, or {_GIVE_IDS}.")
    return [position_of[label] for label in theirs]
