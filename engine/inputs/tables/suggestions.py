"""What to tell a user whose table lacks a field: its columns, and the `--map` that would most likely do."""

import re
import shlex
from collections.abc import Collection, Iterable
from difflib import SequenceMatcher
from itertools import islice, product
from pathlib import Path

from engine.errors import first_few, quote
from engine.inputs.cells.dates import readings
from engine.inputs.cells.values import as_text, is_blank
from engine.inputs.layout import Layout, heading_key
from engine.inputs.tables.table import Table
from engine.trees import Tree

_ROWS_SEEN = 200
_COLUMNS_SEEN = 200
_COLUMNS_NAMED = 40
_ID_LIKE = re.compile(r"id\b|key|ref|number|slug|\bno\b|#", re.IGNORECASE)
_Columns = dict[str, list[str]]
"""The first cells of each column, by the name that a map would use."""


def map_flag(field: str, column: str, before: str = "", after: str = "") -> str:
    name = re.sub(r"[{}|\s]+", " ", column).strip()
    return "--map " + shlex.quote(f"{field}={before}{{{name}}}{after}")


def columns_of(table: Table) -> _Columns:
    """With the keys one level down."""
    columns: _Columns = {heading: [] for heading in table.headings[:_COLUMNS_SEEN] if heading}
    for _, cells in islice(table.rows, _ROWS_SEEN):
        for index, cell in cells.items():
            if (heading := table.headings[index]) in columns and isinstance(cell, dict):
                for key, value in islice(cell.items(), _COLUMNS_SEEN):
                    columns.setdefault(f"{heading}.{key}", []).extend(_as_sample(value))
            elif heading in columns:
                columns[heading] += _as_sample(cell)
    parents = {name.rpartition(".")[0] for name in columns}
    return dict(
        islice(((name, cells) for name, cells in columns.items() if cells or name not in parents), _COLUMNS_SEEN)
    )


def _as_sample(cell: object) -> list[str]:
    return [] if is_blank(cell) or isinstance(cell, dict | list) else [as_text(cell)[:1000]]


def holds_kind(schema: Tree, column: Iterable[tuple[str, object]]) -> bool:
    return any(_is_of_kind(schema, as_text(cell)) for _, cell in islice(column, _ROWS_SEEN))


def _is_of_kind(schema: Tree, text: str) -> bool:
    if schema.get("format") == "date":
        return bool(readings(text[:60]))
    return schema.get("format") != "uri" or text.startswith(("http://", "https://"))


def missing_columns(path: Path, table: Table, layout: Layout, missing: list[str], used: Collection[int]) -> list[str]:
    columns, problems = columns_of(table), []
    taken = {table.headings[index] for index in used}
    # Dates and addresses are the surest, so they choose first.
    flags = dict.fromkeys(missing, "")
    for name in sorted(missing, key=lambda name: ("format" not in layout.fields[name], name != layout.id)):
        flags[name] = _likely_map(name, layout, columns, taken)
    for name, flag in flags.items():
        problems.append(f"{path}: {table.header_place}: no column is named {name}. Add one, or try {flag}")
    return [*problems, f"{path}: its columns are {first_few(list(map(quote, columns)), _COLUMNS_NAMED)}."]


def _likely_map(name: str, layout: Layout, columns: _Columns, taken: set[str]) -> str:
    """Adds the column that it chooses to those `taken`."""
    schema, role = layout.fields[name], layout.roles.get(name)
    if name == layout.id:
        return map_flag(name, _likely_id(columns, taken))
    fitting = {
        heading: cells
        for heading, cells in columns.items()
        if heading not in taken and sum(_is_of_kind(schema, cell) for cell in cells) * 2 > len(cells)
    }
    if not fitting and schema.get("format") == "uri":
        return map_flag(name, _likely_id(columns, set()), before="https://example.org/")
    if not fitting and schema.get("format") == "date":
        years = (key for key, cells in columns.items() if cells and re.fullmatch(r"(19|20)\d\d", cells[0]))
        year = next(years, "")
        return map_flag(name, year, after="-01-01") if year else f"--map {shlex.quote(f'{name}=YYYY-MM-DD')}"
    names = [name, *layout.aliases.get(name, []), *layout.common_headings(name)]

    def merit(heading: str) -> tuple[float, float]:
        likeness, words = _likeness(heading, names), _mean_words(columns[heading])
        by_cells = words if role == "summary" else -abs(words - 8) if role == "title" else likeness
        return likeness if likeness > 0.75 else 0, by_cells

    taken.add(best := max(fitting or columns, key=merit, default="COLUMN"))
    return map_flag(name, best)


def _likely_id(columns: _Columns, taken: set[str]) -> str:
    rows = max(map(len, columns.values()), default=0)

    def merit(heading: str) -> tuple[bool, bool, bool, bool, float]:
        cells = columns[heading]
        is_distinct = len(set(cells)) == rows
        is_address = any(cell.startswith("http") for cell in cells)
        is_id_like = bool(_ID_LIKE.search(heading)) and heading not in taken
        return is_distinct, is_id_like, is_address, not heading.startswith("_"), -len("".join(cells))

    return max(columns, key=merit, default="COLUMN")


def _likeness(heading: str, names: list[str]) -> float:
    pairs = product(map(heading_key, heading.split(".")), map(heading_key, names))
    return max(max(SequenceMatcher(None, key, wanted).ratio(), 0.8 * (wanted in key)) for key, wanted in pairs)


def _mean_words(cells: list[str]) -> float:
    return sum(len(cell.split()) for cell in cells) / len(cells) if cells else 0
