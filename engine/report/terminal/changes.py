"""Print what changed between two editions."""

from engine.domain.changes import Changes
from engine.editions.edition import History
from engine.report.terminal.printing import one_line, say, table
from engine.report.wording.changes import Grid, cause_grid, describe_movement, edition_grid, item_grid, listed_changes
from engine.report.wording.method_changes import method_changes
from engine.spec.rubric import Rubric

_ITEMS_IN_A_SUMMARY = 25
_EDITIONS_IN_A_SUMMARY = 6


def print_changes(changes: Changes, rubric: Rubric, limit: int | None = None) -> None:
    """Print the changes by cause and by item. With a limit, list editors' changes and only that many others."""
    say(one_line(f"Since {changes.before.day}: {describe_movement(changes, rubric)}"))
    for sentence in method_changes(changes, rubric):
        say(one_line(sentence))
    if not (changes.items or changes.rules):
        say("No rating or score has changed.")
    listed = listed_changes(changes.items, limit) if limit and len(changes.items) > limit else changes.items
    print_grid(cause_grid(changes, rubric))
    print_grid(item_grid(changes, listed, rubric, titles=None))
    if len(changes.items) > len(listed):
        say(f"{len(changes.items) - len(listed):,} smaller changes are not shown. `changes` lists them all.")


def print_history(history: History, rubric: Rubric) -> None:
    """Print the changes since the last edition, and a table of recent editions. A first edition prints nothing."""
    if history.changes:
        say()
        print_changes(history.changes, rubric, _ITEMS_IN_A_SUMMARY)
        print_grid(edition_grid([*history.editions, history.changes.after], rubric, _EDITIONS_IN_A_SUMMARY))


def print_grid(grid: Grid) -> None:
    """Print a blank line and the grid, unless it has no rows."""
    if grid.rows:
        say()
        table(grid.headings, grid.rows)
