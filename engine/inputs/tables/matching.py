"""Where in a table each field is: under its own heading or an alias, or wherever a map says."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from pathlib import Path

from engine.errors import Notice, RubricateError, first_few, quote, suggest
from engine.files.delimited import Row
from engine.inputs.cells.values import marks_missing
from engine.inputs.layout import Layout, heading_key
from engine.inputs.tables.column_maps import ColumnMap
from engine.inputs.tables.filling import ColumnPath, filled, without_keys
from engine.inputs.tables.suggestions import columns_of, holds_kind, map_flag, missing_columns
from engine.inputs.tables.table import CellOf, Cells, Table, at
from engine.spec.schemas import types_of

# How well a heading names a field. Common headings come after aliases, in their order.
_EXACT, _RESPELT, _ALIAS, _COMMON, _GUESS = 0, 1, 2, 3, 100


def header_fit(layout: Layout, maps: Sequence[ColumnMap]) -> Callable[[Row], int]:
    """How many fields a row would fill, as a header."""
    mapped = {heading_key(name): name for each in maps for slot in each.slots for name in slot}
    known = {heading_key(name): name for name in layout.telltales} | mapped | layout.by_heading
    return lambda row: len({known.get(heading_key(cell)) for cell in row[:1000]} - {None})


class Matching:
    def __init__(self, path: Path, table: Table, layout: Layout, maps: Sequence[ColumnMap], notice: Notice) -> None:
        self._path, self._table, self._layout, self._notice = path, table, layout, notice
        self._by_key = defaultdict(list)
        for index, heading in enumerate(table.headings):
            self._by_key[heading_key(heading)].append(index)
        self.cell_of: dict[str, CellOf] = {}
        """By field."""
        self.named: dict[int, str] = {}
        """By column: the field that it is."""
        self.used: set[int] = set()
        """The columns that go into some field, whole."""
        self._used_keys: dict[int, list[list[str]]] = defaultdict(list)
        self._problems: list[str] = []
        for column_map in maps:
            self._apply(column_map)
        self._match_headings({each.field for each in maps if not each.is_optional})
        if self._problems:
            raise RubricateError(*self._problems)

    def unread(self, cells: Cells) -> Cells:
        """What goes into no field."""
        rest = {index: cell for index, cell in cells.items() if index not in self.used}
        for index in self._used_keys.keys() & rest.keys():
            if (remainder := without_keys(rest.pop(index), self._used_keys[index])) != {}:
                rest[index] = remainder
        return dict(sorted(rest.items())) if self._used_keys else rest

    def _apply(self, column_map: ColumnMap) -> None:
        sources = {name: self._source(name) for slot in column_map.slots for name in slot}
        absent = [name for name, source in sources.items() if source is None]
        lack = f"{self._path}: {column_map.origin}: no column is named {first_few(list(map(quote, absent)))}"
        if any(all(sources[name] is None for name in slot) for slot in column_map.slots):
            if column_map.is_optional:
                self._notice(f"{lack}, so it does not apply to this file.")
            else:
                self._problems.append(f"{lack}. {suggest(absent[0], columns_of(self._table))}")
            return
        if absent:
            self._notice(f"{lack}, which counts as blank.")
        found = {name: source for name, source in sources.items() if source}
        for source in found.values():
            if source.keys:
                self._used_keys[source.index].append(source.keys)
            else:
                self.used.add(source.index)
        is_copy = len(column_map.parts) == len(sources) == 1  # the field itself then decides what NA means
        cell_of = {name: source.cell if is_copy else self._unmarked(name, source) for name, source in found.items()}
        parts = [
            part if isinstance(part, str) else [cell_of[name] for name in part if name in found]
            for part in column_map.parts
        ]
        self.cell_of[column_map.field] = lambda cells: filled(parts, cells)

    def _source(self, name: str) -> ColumnPath | None:
        if (index := self._index(name)) is not None:
            return ColumnPath(index, [])
        heading, *keys = name.split(".")
        if not keys or (outer := self._index(heading)) is None:
            return None
        return source if any(self._table.column((source := ColumnPath(outer, keys)).cell)) else None

    def _unmarked(self, name: str, source: ColumnPath) -> CellOf:
        if marked := [place for place, cell in self._table.column(source.cell) if marks_missing(cell)]:
            self._notice(f"{self._path}: {first_few(marked)}: the mark of no value in {quote(name)} counts as blank.")
        return lambda cells: None if marks_missing(cell := source.cell(cells)) else cell

    def _index(self, name: str) -> int | None:
        key = heading_key(name)
        alike = self._by_key.get(key, [])
        exact = [index for index in alike if self._table.headings[index] == name]
        indexes = exact if exact or not key else alike  # a name with no letter or digit is like no other
        if len(indexes) > 1:
            self._problems.append(f"{self._path}: several columns are named {quote(name)}. Rename all but one.")
        return next(iter(indexes), None)

    def _match_headings(self, mapped: set[str]) -> None:
        claims, layout = defaultdict[str, list[int]](list), self._layout
        for key, indexes in self._by_key.items():
            if (name := layout.by_heading.get(key)) and name not in self.cell_of:
                claims[name] += [index for index in indexes if not self._is_nested_text(name, index)]
        for name, indexes in ((name, indexes) for name, indexes in claims.items() if indexes):
            index = self._best(name, indexes)
            self.cell_of[name], self.named[index] = at(index), name
        self.used.update(self.named)
        if missing := [name for name in layout.required if name not in self.cell_of and name not in mapped]:
            self._problems += missing_columns(self._path, self._table, layout, missing, self.used)

    def _is_nested_text(self, name: str, index: int) -> bool:
        """As in `"title": {"rendered": …}`. The field is then missing, and the error suggests the key."""
        is_text = self._table.has_types and "string" in types_of(self._layout.fields[name])
        return is_text and {type(cell) for _, cell in self._table.column(at(index))} == {dict}

    def _best(self, name: str, indexes: list[int]) -> int:
        """An alias whose cells are of another kind, such as a True or False under `Published`, comes last."""
        table, schema = self._table, self._layout.fields.get(name, {})
        ranks = {index: self._rank(name, table.headings[index]) for index in indexes}
        merits = {
            index: (len(indexes) > 1 and rank >= _ALIAS and not holds_kind(schema, table.column(at(index))), rank)
            for index, rank in ranks.items()
        }
        best, *rivals = [index for index in indexes if merits[index] == min(merits.values())]
        heading = table.headings[best]
        if rivals:
            headings = first_few([quote(table.headings[index]) for index in (best, *rivals)])
            remedy = f"Rename all but one, or choose: {map_flag(name, heading)}"
            self._problems.append(f"{self._path}: {table.header_place}: {headings} all stand for {name}. {remedy}")
        elif ranks[best] == _GUESS or ranks[best] > min(ranks.values()):
            guess = f"{quote(heading)} is taken as the {name}, which is a guess"
            self._notice(f"{self._path}: {guess}. To choose, give {map_flag(name, 'COLUMN')}.")
        return best

    def _rank(self, name: str, heading: str) -> int:
        key, layout = heading_key(heading), self._layout
        if heading == name:
            return _EXACT
        if key == heading_key(name):
            is_named = heading in layout.aliases.get(name, [])
            return _GUESS if heading.startswith("_") and not is_named else _RESPELT  # `_id` is a database's own
        if key in map(heading_key, layout.aliases.get(name, [])):
            return _ALIAS
        return _COMMON + list(map(heading_key, layout.common_headings(name))).index(key)
