"""Word the error for a table that lacks a field: list its columns, and suggest the likeliest column map."""

import re
import shlex
from collections.abc import Collection, Iterable
from difflib import SequenceMatcher
from itertools import islice, product
from pathlib import Path

from engine.errors import first_few, quote
from engine.inputs.cells.dates import possible_dates
from engine.inputs.cells.values import as_text, is_blank
from engine.inputs.layout import Layout, heading_key
from engine.inputs.tables.table import Table
from engine.options import Option
from engine.trees import Tree

_ROWS_SEEN = 200
_COLUMNS_SEEN = 200
_COLUMNS_NAMED = 40
_ID_LIKE = re.compile(r"id\b|key|ref|number|slug|\bno\b|#", re.IGNORECASE)
_Columns = dict[str, list[str]]
"""This holds the first cells of each column, by the name that a column map would use for it."""


def map_option(field: str, column: str, before: str = "", after: str = "") -> str:
    """Return the option that fills a field from a column, quoted for a user to paste into a shell."""
    name = re.sub(r"[{}|\s]+", " ", column).strip()
    return f"{Option.MAP} " + shlex.quote(f"{field}={before}{{{name}}}{after}")


def sample_columns(table: Table) -> _Columns:
    """Return sample cells of each column, by its name. Each key of a column of objects counts as a column."""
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
    """Return a list with the start of a cell's text, or an empty list if the cell is blank or nested."""
    return [] if is_blank(cell) or isinstance(cell, dict | list) else [as_text(cell)[:1000]]


def has_cell_of_kind(schema: Tree, column: Iterable[tuple[str, object]]) -> bool:
    """Return whether any of a column's first cells looks like the date or URL that a schema asks for.

    For any other schema, return whether the column has a cell at all.
    """
    return any(_is_of_kind(schema, as_text(cell)) for _, cell in islice(column, _ROWS_SEEN))


def _is_of_kind(schema: Tree, text: str) -> bool:
    """Return whether text looks like the date or URL that a schema asks for. Any text fits any other schema."""
    if schema.get("format") == "date":
        return bool(possible_dates(text[:60]))
    return schema.get("format") != "uri" or text.startswith(("http://", "https://"))


def missing_column_problems(
    path: Path, table: Table, layout: Layout, missing: list[str], used: Collection[int]
) -> list[str]:
    """Return a message for each missing field, with a column map to try, and one that lists the columns.

    `used` has the indexes of the columns that other fields have taken.
    """
    columns, problems = sample_columns(table), []
    taken = {table.headings[index] for index in used}
    # Dates and URLs are the easiest to recognise, so those fields choose their columns first.
    suggestions = dict.fromkeys(missing, "")
    for field in sorted(missing, key=lambda field: ("format" not in layout.fields[field], field != layout.id)):
        suggestions[field] = _likely_map(field, layout, columns, taken)
    for field, suggestion in suggestions.items():
        problems.append(f"{path}: {table.header_place}: no column is named {field}. Add one, or try {suggestion}")
    return [*problems, f"{path}: its columns are {first_few(list(map(quote, columns)), _COLUMNS_NAMED)}."]


def _likely_map(field: str, layout: Layout, columns: _Columns, taken: set[str]) -> str:
    """Return the column map option to suggest for a missing field, such as one that fills `title` from `headline`.

    If no column holds the URLs or dates that the field needs, suggest a placeholder. Except for an id or a placeholder,
    the chosen column is added to `taken`, so that the next field prefers another.
    """
    schema, role = layout.fields[field], layout.roles.get(field)
    if field == layout.id:
        return map_option(field, _likely_id(columns, taken))
    fitting = {
        heading: cells
        for heading, cells in columns.items()
        if heading not in taken and sum(_is_of_kind(schema, cell) for cell in cells) * 2 > len(cells)
    }
    if not fitting and schema.get("format") == "uri":
        return map_option(field, _likely_id(columns, set()), before="https://example.org/")
    if not fitting and schema.get("format") == "date":
        years = (key for key, cells in columns.items() if cells and re.fullmatch(r"(19|20)\d\d", cells[0]))
        year = next(years, "")
        return map_option(field, year, after="-01-01") if year else f"{Option.MAP} {shlex.quote(f'{field}=YYYY-MM-DD')}"
    names = [field, *layout.aliases.get(field, []), *layout.common_headings(field)]

    def rank(heading: str) -> tuple[float, float]:
        """Rank a column by a close likeness of its name, and then by its cells.

        A summary prefers the longest text, and a title prefers about eight words.
        """
        likeness, words = _likeness(heading, names), _mean_words(columns[heading])
        by_cells = words if role == "summary" else -abs(words - 8) if role == "title" else likeness
        return likeness if likeness > 0.75 else 0, by_cells

    taken.add(best := max(fitting or columns, key=rank, default="COLUMN"))
    return map_option(field, best)


def _likely_id(columns: _Columns, taken: set[str]) -> str:
    """Return the column that is most likely to hold ids."""
    rows = max(map(len, columns.values()), default=0)

    def rank(heading: str) -> tuple[bool, bool, bool, bool, float]:
        """Rank a column as the id. Distinct cells count most, and short cells least."""
        cells = columns[heading]
        is_distinct = len(set(cells)) == rows
        is_address = any(cell.startswith("http") for cell in cells)
        is_id_like = bool(_ID_LIKE.search(heading)) and heading not in taken
        return is_distinct, is_id_like, is_address, not heading.startswith("_"), -len("".join(cells))

    return max(columns, key=rank, default="COLUMN")


def _likeness(heading: str, names: list[str]) -> float:
    """Return the best similarity, from 0 to 1, between any dot-separated part of a heading and any of `names`."""
    pairs = product(map(heading_key, heading.split(".")), map(heading_key, names))
    return max(max(SequenceMatcher(None, key, wanted).ratio(), 0.8 * (wanted in key)) for key, wanted in pairs)


def _mean_words(cells: list[str]) -> float:
    """Return the mean number of words in the cells, or 0 if there are none."""
    return sum(len(cell.split()) for cell in cells) / len(cells) if cells else 0
