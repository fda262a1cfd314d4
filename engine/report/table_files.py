"""Lay out a table of groups as columns, with every figure in full, or as Markdown, as the terminal shows it."""

from msgspec.structs import astuple

from engine.operations.table.rows import RowDifference, TableRow
from engine.operations.table.table import GroupTable
from engine.report.digest import escape_markdown, markdown_table
from engine.report.tidy import Tidy, tidy_of_rows
from engine.report.wording import table as wording

_FIGURES = ("count", "failed", "excluded", "lost", "measured", "total", "mean", "low", "high")


def table_columns(table: GroupTable) -> Tidy:
    """Return a row for each group. That of all items is there only if there are no groups, so that columns add up."""
    levels, of_difference = list(table.all.shares), RowDifference.__struct_fields__ if table.compares else ()
    figures = [*_FIGURES, *(f"difference.{name}" for name in of_difference), *(f"shares.{each}" for each in levels)]
    figures += [f"share_intervals.{level}.{end}" for level in levels for end in ("low", "high")]

    def cells(row: TableRow) -> list[object]:
        difference = astuple(row.difference) if row.difference else [None] * len(of_difference)
        return [
            *row.group.values(),
            *(getattr(row, name) for name in _FIGURES),
            *difference,
            *map(row.shares.get, levels),
            *(end for level in levels for end in row.share_intervals.get(level) or (None, None)),
        ]

    headings = [*(f"group.{name}" if name in figures else name for name in table.by), *figures]
    return tidy_of_rows(headings, list(map(cells, table.rows or [table.all])))


def table_markdown(table: GroupTable) -> str:
    """Return the table with its warnings, its remarks, any listed items and any unmet requirements."""
    blocks = [
        *(f"**Warning:** {escape_markdown(each)}" for each in table.warnings),
        escape_markdown(wording.lead_sentence(table)),
        markdown_table(wording.table_grid(table, table.rows)),
        *map(escape_markdown, wording.remark_lines(table)),
        wording.items_heading(table) if table.items else "",
        markdown_table(wording.items_grid(table)),
        *map(escape_markdown, wording.unmet_lines(table)),
    ]
    return "\n\n".join(filter(None, blocks)) + "\n"
