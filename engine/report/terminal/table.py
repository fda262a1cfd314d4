"""Print a table of groups."""

from engine.operations.table.table import GroupTable
from engine.report.terminal.changes import print_grid
from engine.report.terminal.printing import one_line, say
from engine.report.wording import table as wording

_MOST_ROWS = 100


def print_table(table: GroupTable) -> None:
    """Print up to `_MOST_ROWS` groups, how to read them, and any listed items."""
    say(one_line(wording.lead_sentence(table)))
    print_grid(wording.table_grid(table, table.rows[:_MOST_ROWS]))
    remarks = list(wording.remark_lines(table))
    if len(table.rows) > _MOST_ROWS:
        remarks.insert(
            0, f"The first {_MOST_ROWS} of {len(table.rows):,} rows are shown. --output and --json have all."
        )
    if remarks:
        say("\n" + "\n".join(remarks))
    if table.items:
        say(f"\n{wording.items_heading(table)}")
    print_grid(wording.items_grid(table))
