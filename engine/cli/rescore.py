from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from engine.cli.common import ReportOption, SavedConfigOption, SavedSpecOption, deliver, reported_errors
from engine.report.terminal import notice


def rescore(
    result: Annotated[Path, Argument(metavar="RESULT", help="A saved result.")],
    output: Annotated[Path, Option(metavar="FILE", help="Where to write the new result. Must be new.")],
    report: ReportOption = None,
    config_file: SavedConfigOption = None,
    spec: SavedSpecOption = None,
    ratings: Annotated[Path | None, Option(metavar="FILE", help="Corrections, missing ratings and decisions.")] = None,
) -> None:
    """Recompute a result from its ratings, with no model. Exits 1 if any item lacks a rating or had failed."""
    from engine.files.writing import require_new
    from engine.operations.rescore import rescore_file

    with reported_errors():
        require_new(output, report)
        edition = rescore_file(result, spec=spec, config_file=config_file, ratings_file=ratings, notice=notice)
        deliver(edition, output, report)
