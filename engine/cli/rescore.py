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
    note_result_suffix,
    reported_errors,
    save_and_exit,
)
from engine.cli.help import Topic
from engine.report.terminal.printing import notice

if TYPE_CHECKING:
    from engine.editions.edition import Edition
    from engine.inputs.options import ReadOptions

EXAMPLE = "rubricate rescore rated.json --ratings fixes.csv --output corrected.json"


def rescore(
    result: Annotated[Path, Argument(metavar="RESULT", help="A saved result.")],
    output: Annotated[
        Path,
        Option(
            metavar="FILE",
            callback=note_result_suffix,
            help="Where to save the new result. The file must not exist yet.",
            rich_help_panel=Topic.OUTPUT,
        ),
    ],
    reports: ReportOption = None,
    config_file: SavedConfigOption = None,
    spec: SavedSpecOption = None,
    ratings: Annotated[
        list[Path] | None,
        Option(
            metavar="FILE",
            help="A sheet or a review's log with corrections and decisions. Repeat it for several.",
            rich_help_panel=Topic.INPUT,
        ),
    ] = None,
    maps: MapOption = None,
    encoding: EncodingOption = None,
) -> None:
    """Apply corrections or other weights to a result, and save a new one.

    It calls no model. It exits 1 if any item has failed or lacks a rating.
    """
    if maps and not ratings:
        raise BadParameter("it goes only with --ratings.", param_hint="--map")

    from engine.files.writing import require_new
    from engine.inputs.options import read_options

    with reported_errors():
        require_new(output, *(reports or []))
        reading = read_options(map_templates(maps), encoding, notice)
        edition, put_back = _rescore_file(result, spec, config_file, ratings or [], reading)
        save_and_exit(edition, output, reports or [], put_back)


def _rescore_file(
    path: Path, spec: str | None, config_file: Path | None, ratings: list[Path], reading: "ReadOptions"
) -> "tuple[Edition, str]":
    """Read the files, and return the new edition with the lines that say which rules were put back.

    Returning frees the old result's memory before the new one is written.
    """
    from engine.operations.advance import EditionInputs, advance
    from engine.operations.opening import open_ratings, open_result
    from engine.operations.resolve import MethodChanges, Policy, resolve
    from engine.spec.config import read_config_file
    from engine.spec.loading import load_spec

    chosen = load_spec(spec) if spec else None
    last = open_result(path, chosen)
    changes = MethodChanges(chosen, read_config_file(config_file) if config_file else None)
    resolved = resolve(last.methodology, changes, Policy.RESCORE, last.label, notice)
    inputs = EditionInputs(ratings=open_ratings(ratings, resolved.methodology, reading, corrects=True))
    return advance(last, resolved.methodology, inputs, None, notice), resolved.put_back
