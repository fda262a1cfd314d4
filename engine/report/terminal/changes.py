"""Print what changed between two editions."""

from engine.domain.changes import Changes
from engine.editions.edition import History
from engine.report.terminal.printing import one_line, say, table
from engine.report.wording.changes import Grid, cause_grid, describe_movement, edition_grid, item_grid, rules_note
from engine.spec.rubric import Rubric

_ITEMS_IN_A_SUMMARY = 25
_EDITIONS_IN_A_SUMMARY = 6


def print_changes(changes: Changes, rubric: Rubric, limit: int | None = None) -> None:
    """Print the changes by cause and by item. With a limit, list only that many items, the largest first."""
    since = changes.before.generated_at[:10]
    say(one_line(f"Since {since}: {describe_movement(changes, rubric)} {rules_note(changes)}"))
    if not (changes.items or changes.rules):
        say("No rating or score has changed.")
    print_grid(cause_grid(changes, rubric))
    print_grid(item_grid(changes, changes.items[:limit], rubric, by_id=True))
    if limit and len(changes.items) > limit:
        say(f"The largest {limit} of {len(changes.items):,} are shown. `changes` lists them all.")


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
