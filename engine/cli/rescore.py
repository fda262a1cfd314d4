"""The `rescore` command."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, BadParameter, Option

from engine.cli.common import (
    EncodingOption,
    MapOption,
    ReportOption,
    SavedConfigOption,
    SavedSpecOption,
    map_templates,
    reported_errors,
    save_and_exit,
)
from engine.report.terminal.printing import notice

if TYPE_CHECKING:
    from engine.editions.edition import Edition
    from engine.inputs.options import ReadOptions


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

    with reported_errors():
        require_new(output, report)
        reading = read_options(map_templates(maps), encoding, notice)
        save_and_exit(_rescore_file(result, spec, config_file, ratings, reading), output, report)


def _rescore_file(
    path: Path, spec: str | None, config_file: Path | None, ratings: Path | None, reading: "ReadOptions"
) -> "Edition":
    """Read the files, and return the new edition. Returning frees the old result's memory before the new is written."""
    from engine.cli.loading import open_corrections
    from engine.operations.rescore import rescored_edition, rules_for
    from engine.results.reading import read_result
    from engine.spec.config import read_config_file
    from engine.spec.loading import load_spec

    chosen = load_spec(spec) if spec else None
    saved = read_result(path, chosen)
    config = read_config_file(config_file) if config_file else None
    methodology = rules_for(saved, str(path), chosen, config, notice)
    corrections = open_corrections(ratings, methodology, reading) if ratings else None
    return rescored_edition(saved, methodology, corrections, notice)
