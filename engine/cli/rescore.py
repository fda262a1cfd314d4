"""The `rescore` command."""

from pathlib import Path
from typing import Annotated

from typer import Argument, BadParameter, Option

from engine.cli.common import (
    EncodingOption,
    MapOption,
    ReportOption,
    SavedConfigOption,
    SavedSpecOption,
    deliver,
    reported_errors,
    templates,
)
from engine.report.terminal.printing import notice


def rescore(
    result: Annotated[Path, Argument(metavar="RESULT", help="A saved result.")],
    output: Annotated[Path, Option(metavar="FILE", help="Where to write the new result. Must be new.")],
    report: ReportOption = None,
    config_file: SavedConfigOption = None,
    spec: SavedSpecOption = None,
    ratings: Annotated[Path | None, Option(metavar="FILE", help="Corrections, missing ratings and decisions.")] = None,
    maps: MapOption = None,
    encoding: EncodingOption = None,
) -> None:
    """Recompute a result from its ratings, with no model. Exits 1 if any item lacks a rating or had failed."""
    if maps and not ratings:
        raise BadParameter("it goes only with --ratings.", param_hint="--map")

    from engine.files.writing import require_new
    from engine.inputs.options import read_options
    from engine.operations.rescore import rescore_file

    with reported_errors():
        require_new(output, report)
        reading = read_options(templates(maps), encoding, notice)
        edition = rescore_file(result, spec=spec, config_file=config_file, ratings_file=ratings, reading=reading)
        deliver(edition, output, report)
