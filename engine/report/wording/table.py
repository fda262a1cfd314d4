"""Put a table of groups into a grid and sentences, which the terminal and a Markdown file both show."""

import re
from collections.abc import Callable, Iterator, Sequence
from math import floor

from engine.errors import shorten
from engine.operations.grouping.groups import group_name, group_text
from engine.operations.table.rows import RowDifference, TableRow
from engine.operations.table.table import GroupTable
from engine.report.terminal.printing import number
from engine.report.wording.changes import Grid
from engine.statistics.differences import Verdict

_MOST_SHARES = 12
_FEWEST_ROWS_FOR_CHANCE = 2


def lead_sentence(table: GroupTable) -> str:
    """Return the sentences that say what is measured, and what a difference is."""
    shares = f" Each percentage is a share of the row's count, by {table.shares_of}." if _shown_levels(table) else ""
    if table.all.mean is None:
        return shares.strip() or f"{table.of} has no numbers, and too many values to show their shares."
    difference = f" The difference is {table.compares}." if table.compares else ""
    direction = "" if table.is_better_assumed else f", where {table.better} is better"
    return f"The mean is of {table.of}{direction}.{difference}{shares}"


def table_grid(table: GroupTable, rows: Sequence[TableRow]) -> Grid:
    """Return these rows and then that of all items. A column that has nothing to show is left out."""
    everything = [*rows, table.all]
    places = _decimal_places(table)
    columns: dict[str, Callable[[TableRow], str]] = {">Count": lambda row: f"{row.count:,}"}
    if any(row.failed for row in everything):
        columns[">Failed"] = lambda row: f"{row.failed:,}"
    if any(row.excluded for row in everything):
        columns[">Excluded"] = lambda row: f"{row.excluded:,}"
    if any(row.lost for row in everything):
        columns[">Lost"] = lambda row: f"{row.lost:,}"
    if table.all.mean is not None:
        if any(row.measured < row.count for row in everything):
            columns[">Measured"] = lambda row: f"{row.measured:,}"
        columns[">Total"] = lambda row: "" if row.total is None else number(round(row.total, places))
        columns[">Mean"] = lambda row: "" if row.mean is None else f"{row.mean:,.{places}f}"
        columns[">95% interval"] = lambda row: _span(row.low, row.high, f",.{places}f")
    if table.compares:
        columns |= _difference_columns(places)
    levels = _shown_levels(table)
    cells = [
        [*_group_cells(row, table), *(cell(row) for cell in columns.values()), *(_share(row, each) for each in levels)]
        for row in everything
    ]
    return Grid(
        [*(name.lstrip(">") for name in table.by or [" "]), *columns, *(f">{_brief(each)}" for each in levels)], cells
    )


def remark_lines(table: GroupTable) -> Iterator[str]:
    """Yield the sentences that say how to read the intervals and the verdicts."""
    if table.all.mean is not None:
        method = "Wilson's interval for a share" if table.is_a_share else "Student's interval"
        yield f"A mean has {method}, which takes the items as a random sample and the ratings as right."
    if any(row.lost for row in (table.all, *table.rows)):
        yield "A lost item has a number in the baseline, while its pair is absent or has none."
    differences = [row.difference for row in (table.all, *table.rows) if row.difference]
    if any(map(_is_held_back, differences)):
        yield "A difference is undecided if one more opposite item could undo it, even if its interval leaves out 0."
    if len(table.rows) >= _FEWEST_ROWS_FOR_CHANCE and table.all.mean is not None:
        yield "Among many rows, some differ by chance: one in twenty may look clearly better or worse when it is not."


def items_heading(table: GroupTable) -> str:
    """Return the words that say which items are listed."""
    if table.compares:
        return f"The {len(table.items):,} whose difference is worst:"
    if table.is_ordered:
        return f"The worst {len(table.items):,}, where {table.better} is better:"
    return f"The first {len(table.items):,} that match:"


def items_grid(table: GroupTable) -> Grid:
    """Return a row for each of the listed items."""
    has_titles = any(item.title != item.id for item in table.items)
    rows = [
        [
            item.id,
            item.value if isinstance(item.value, str) else number(item.value),
            *([] if item.baseline is None else [number(item.baseline)]),
            *([shorten(item.title, 80)] if has_titles else []),
        ]
        for item in table.items
    ]
    return Grid(
        ["Id", f">{table.of}", *([">Baseline"] if table.compares else []), *(["Title"] if has_titles else [])], rows
    )


def unmet_lines(table: GroupTable) -> Iterator[str]:
    """Yield a sentence for each requirement that a row does not meet."""
    for each in table.unmet:
        yield f"Not met for {group_name(each.group)}: {each.requirement}, since {each.cause}."


def met_sentence(table: GroupTable) -> str:
    """Return the words that say that every row meets the requirements, and whether some items have no number."""
    overall = table.all
    coverage = f" Only {overall.measured:,} of {overall.count:,} items have a number for {table.of}."
    return "Every row meets the requirements." + (coverage if 0 < overall.measured < overall.count else "")


def _difference_columns(places: int) -> dict[str, Callable[[TableRow], str]]:
    """Return the columns of a table with a baseline, by heading. A row with no pair leaves them blank."""
    cells: dict[str, Callable[[RowDifference], str]] = {
        ">Baseline": lambda each: f"{each.baseline:,.{places}f}",
        ">Difference": lambda each: f"{each.mean:+,.{places}f}",
        ">Its 95% interval": lambda each: _span(each.low, each.high, f"+,.{places}f"),
        "Verdict": lambda each: each.verdict,
    }

    def column(cell: Callable[[RowDifference], str]) -> Callable[[TableRow], str]:
        return lambda row: cell(row.difference) if row.difference else ""

    return {heading: column(cell) for heading, cell in cells.items()}


def _shown_levels(table: GroupTable) -> list[str]:
    """Return the values whose shares get a column. There is no room for them beside differences, or for very many."""
    levels = list(table.all.shares)
    return [] if table.compares or len(levels) > _MOST_SHARES else levels


def _decimal_places(table: GroupTable) -> int:
    """Return 2, or more where that is needed to show two digits of the largest mean."""
    largest = max(abs(row.mean or 0) for row in (table.all, *table.rows))
    return next((places for places in range(2, 9) if not largest or largest * 10**places >= 10), 9)


def _group_cells(row: TableRow, table: GroupTable) -> list[str]:
    names = [group_text(value) for value in row.group.values()] or ["All"]
    return names + [""] * (len(table.by) - len(names))


def _brief(level: str) -> str:
    """Return a value as the heading of its share. A long fraction is cut to four decimals, with a mark."""
    return re.sub(r"^(-?\d+\.\d{4})\d{8,}$", r"\1…", level)


def _share(row: TableRow, level: str) -> str:
    """Return a share as a whole percentage, which is never rounded to 0% or to 100%."""
    if (share := row.shares.get(level)) is None:
        return ""
    return "<1%" if 0 < share < 0.01 else ">99%" if 0.99 < share < 1 else f"{floor(100 * share + 0.5)}%"


def _span(low: float | None, high: float | None, form: str) -> str:
    return "" if low is None or high is None else f"{low:{form}} to {high:{form}}"


def _is_held_back(difference: RowDifference) -> bool:
    """Return whether a difference is undecided although it is not 0, and has no interval that holds 0."""
    low, high = (difference.mean if end is None else end for end in (difference.low, difference.high))
    return difference.verdict is Verdict.UNDECIDED and not low <= 0 <= high
