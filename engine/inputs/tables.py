"""Rows of cells → records, by a schema: find the header, match its columns, and type the cells."""

import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain, islice
from pathlib import Path
from typing import Any

from engine.errors import Notice, RubricateError, first_few, ignore, quote, raise_grouped
from engine.files.delimited import HEADER_ROWS, Row
from engine.files.limits import MAX_RECORDS, over_limit
from engine.inputs.cells import as_text, cell_reader
from engine.inputs.dates import DateOrder, settle_order
from engine.spec.models import Validator
from engine.spec.schemas import types_of
from engine.trees import Tree

Placed = tuple[str, Any]
"""A record, with where it stands in its file."""
_Body = list[tuple[str, dict[int, object]]]
"""Each row's place, and its cells that are not blank, by column."""


@dataclass(frozen=True)
class Inspector:
    see: Callable[[str, dict[str, str]], None]
    """Given a row's place and all of its cells: by field, or else by heading."""
    names_unread: bool
    """It tells the user of the columns that are not read."""


@dataclass(frozen=True)
class Layout:
    """What a file's records look like."""

    validator: Validator
    plural: str
    id: str
    aliases: Mapping[str, Sequence[str]] = field(default_factory=dict)
    extra: str = ""
    """The object field that takes other columns. With none, they are left out."""
    unread: Sequence[str] = ()
    """Columns to leave out without a notice."""
    takes_any: bool = False
    """Each other column is a field of its own."""
    is_lenient: bool = False
    """In JSON, the records may be a bare array or one under any name, and an id may be a number."""
    inspect: Callable[[Sequence[str]], Inspector | None] = lambda headings: None
    """Given a table's headings, it may ask to see the text of each row."""

    @property
    def fields(self) -> Tree:
        return dict(self.validator.schema["properties"])

    @cached_property
    def by_heading(self) -> dict[str, str]:
        aliased = {heading_key(alias): name for name, aliases in self.aliases.items() for alias in aliases}
        return aliased | {heading_key(name): name for name in self.fields}

    def fit(self, row: Row) -> int:
        """How many fields the row would name, as a header."""
        return len({self.by_heading.get(heading_key(cell)) for cell in row[:1000]} - {None})


def heading_key(heading: object) -> str:
    """What is left of a heading when case, spacing and punctuation are ignored."""
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKC", str(heading)[:200]).lower()))


def table_records(
    path: Path, rows: Iterable[Row], layout: Layout, order: DateOrder | None, notice: Notice
) -> Iterator[Placed]:
    numbered = enumerate(rows, 1)
    top = list(islice(numbered, HEADER_ROWS))
    start, header = max(top, key=lambda pair: layout.fit(pair[1]), default=(0, []))
    headings = [as_text(cell) for cell in header]
    columns = _match(path, f"row {start}", headings, layout)

    body: _Body = []
    for number, row in chain(top[start:], numbered):
        cells = {index: cell for index, cell in enumerate(row) if type(cell) is not str or cell.strip()}
        if cells and row != header:
            body.append((f"row {number}", cells))
            if len(body) > MAX_RECORDS:
                raise over_limit(path, MAX_RECORDS, layout.plural)
    if too_wide := [place for place, cells in body if max(cells) >= len(headings)]:
        raise_grouped(path, {"has more cells than the header. Quote a cell that holds the separator.": too_wide})

    used = set[int]().union(*(cells for _, cells in body))
    inspector = layout.inspect(headings)
    notice = ignore if inspector and inspector.names_unread else notice
    others = _name_others(path, headings, sorted(used - set(columns.values())), layout, notice)
    names = {index: heading or f"column {index + 1}" for index, heading in enumerate(headings)}
    names |= {index: name for name, index in columns.items()}
    readers = [(name, index, _column_reader(path, name, index, body, layout, order)) for name, index in columns.items()]
    for place, cells in body:
        if inspector:
            inspector.see(place, {name: as_text(cells.get(index, "")) for index, name in names.items()})
        record = {name: read(cells[index]) for name, index, read in readers if index in cells}
        more = {name: as_text(cells[index]) for index, name in others.items() if index in cells}
        if layout.takes_any and not layout.extra:
            record |= more
        elif more and isinstance(own := record.get(layout.extra, {}), dict):
            if clash := more.keys() & own.keys():
                raise RubricateError(
                    f"{path}: {place}: {quote(min(clash))} is a column and in {layout.extra}. Rename one."
                )
            record[layout.extra] = own | more
        yield place, record


def _match(path: Path, place: str, headings: list[str], layout: Layout) -> dict[str, int]:
    """Each field's column. A field's own name outranks an alias."""
    claims: dict[str, list[int]] = defaultdict(list)
    for index, heading in enumerate(headings):
        if name := layout.by_heading.get(heading_key(heading)):
            claims[name].append(index)
    required = layout.validator.schema.get("required", [])
    if not claims:
        raise RubricateError(f"{path}: has no header row. Add one that names the columns {', '.join(required)}.")
    columns, faults = {}, {}
    for name, indexes in claims.items():
        best = [index for index in indexes if heading_key(headings[index]) == heading_key(name)] or indexes
        columns[name] = best[0]
        if len(best) > 1:
            faults[f"{first_few([quote(headings[i]) for i in best])} all stand for {name}. Rename all but one."] = [
                place
            ]
    for name in (name for name in required if name not in columns):
        found = first_few([quote(heading) for heading in headings if heading], 12)
        wanted = " or ".join([name, *layout.aliases.get(name, [])])
        faults[f"no column is named {wanted}. Add or rename one; found {found}."] = [place]
    raise_grouped(path, faults)
    return columns


def _name_others(path: Path, headings: list[str], indexes: list[int], layout: Layout, notice: Notice) -> dict[int, str]:
    names: dict[int, str] = {}
    taken: set[str] = set()
    for index in indexes:
        name = headings[index].removeprefix(f"{layout.extra}.") or f"column {index + 1}"
        names[index] = f"{name} (column {index + 1})" if name in taken else name
        taken.add(name)
    if layout.takes_any and not layout.extra:
        return names
    unread = set(map(heading_key, layout.unread))
    if listed := first_few([quote(name) for name in names.values() if heading_key(name) not in unread], 12):
        notice(f"{path}: these columns {f'go into {layout.extra}' if layout.extra else 'are not read'}: {listed}.")
    return names if layout.extra else {}


def _column_reader(
    path: Path, name: str, index: int, body: _Body, layout: Layout, order: DateOrder | None
) -> Callable[[object], Any]:
    """How a column writes its dates and decimals is told from the whole of it."""
    schema = layout.fields[name]
    column = ((place, cells[index]) for place, cells in body if index in cells)
    if order is None and schema.get("format") == "date":
        try:
            order = settle_order(column)
        except ValueError as error:
            raise RubricateError(f"{path}: {name}: {error}") from None
    has_decimals = "number" in types_of(schema)
    return cell_reader(schema, order or "dmy", decimal_comma=has_decimals and any("," in str(c) for _, c in column))
