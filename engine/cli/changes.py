"""The `changes` command."""

from pathlib import Path
from typing import Annotated

from typer import Argument

from engine.cli.common import JsonOption, print_json, reported_errors
from engine.report.terminal.printing import notice

EXAMPLE = "rubricate changes rated.json corrected.json"


def changes(
    before: Annotated[
        Path,
        Argument(
            metavar="BEFORE", help="The earlier result. Given alone, a result or an index shows its own latest changes."
        ),
    ],
    after: Annotated[Path | None, Argument(metavar="[AFTER]", help="The later result, or an index's folder.")] = None,
    as_json: JsonOption = False,
) -> None:
    """Explain why the total and the clock differ between two results.

    It gives each item's share of the difference.
    """
    from engine.operations.changes import explain_changes, own_changes
    from engine.operations.opening import open_edition
    from engine.report.terminal.changes import print_changes

    with reported_errors():
        earlier = open_edition(before)
        later = open_edition(after) if after else earlier
        found = (
            explain_changes(earlier, later, str(before), str(after), notice)
            if after
            else own_changes(later, str(before))
        )
    rubric = later.methodology.spec
    del earlier, later  # a long table needs much memory too
    if as_json:
        print_json(found)
    else:
        print_changes(found, rubric)
