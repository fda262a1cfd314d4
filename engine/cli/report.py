from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from engine.cli.common import left_to_the_exit, report_kind, reported_errors, write_report


def report(
    result: Annotated[Path, Argument(metavar="RESULT", help="A saved result.")],
    output: Annotated[
        Path, Option(metavar="FILE", callback=report_kind, help="A new .html page, or a .csv to edit and hand back.")
    ],
) -> None:
    """Turn a result into a web page, or a sheet of its ratings."""
    from engine.files.writing import require_new
    from engine.operations.rescore import open_edition

    with reported_errors():
        require_new(output)
        write_report(left_to_the_exit(open_edition(result)), output)
