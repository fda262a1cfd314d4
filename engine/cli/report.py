"""The `report` command."""

import os
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from engine.cli.audit import estimate, read_returns
from engine.cli.common import (
    ConfigOption,
    DateOrderOption,
    EncodingOption,
    MapOption,
    SkipInvalidOption,
    SpecOption,
    check_report_suffix,
    map_templates,
    reported_errors,
    write_report,
)
from engine.errors import RubricateError
from engine.report.terminal.printing import notice, say

if TYPE_CHECKING:
    from engine.editions.edition import Edition
    from engine.inputs.options import ReadOptions
    from engine.report.audit import AuditView


def report(
    output: Annotated[
        Path,
        Option(
            metavar="FILE",
            callback=check_report_suffix,
            help="A .html page, a .md digest, or a .csv to edit and hand back.",
        ),
    ],
    result: Annotated[Path | None, Argument(metavar="RESULT", help="A saved result.")] = None,
    overwrite: Annotated[bool, Option("--overwrite", help="Replace a page or a digest that exists.")] = False,
    audit: Annotated[
        list[Path] | None,
        Option(metavar="SHEET", help="Show the estimate from these ratings, as for `audit --ratings`."),
    ] = None,
    input_files: Annotated[
        list[Path] | None,
        Option(
            "--input", metavar="FILE", help="In place of a result: items, for a blank sheet. Repeat it for several."
        ),
    ] = None,
    spec: SpecOption = None,
    config_file: ConfigOption = None,
    maps: MapOption = None,
    skip_invalid: SkipInvalidOption = False,
    encoding: EncodingOption = None,
    date_order: DateOrderOption = None,
) -> None:
    """Turn a result into a web page, a digest or a sheet of its ratings; or items into a blank sheet."""
    is_sheet = output.suffix.lower() == ".csv"
    if bool(result) == bool(input_files):
        raise typer.BadParameter("give either a result or --input.", param_hint="RESULT")
    if audit and is_sheet:
        raise typer.BadParameter("it goes only with a result's page or digest.", param_hint="--audit")
    if input_files and not is_sheet:
        raise typer.BadParameter("with --input, the name must end in .csv.", param_hint="--output")
    if result and (spec or config_file or date_order or maps or skip_invalid or (encoding and not audit)):
        raise typer.BadParameter("--spec, --config and the flags for reading go only with --input. See `rescore`.")

    from engine.cli.loading import open_edition
    from engine.files.writing import require_new
    from engine.inputs.options import read_options

    with reported_errors():
        if replaces := os.path.isfile(output):  # noqa: PTH113, since Path.is_file can raise
            _require_replaceable(output, is_sheet=is_sheet, overwrite=overwrite)
        else:
            require_new(output)
        reading = read_options(map_templates(maps), encoding, notice, date_order=date_order, skips_invalid=skip_invalid)
        if input_files:
            _write_blank_sheet(input_files, output, spec, config_file, reading)
        elif result:
            edition = open_edition(result)
            view = _audit_view(edition, result, audit, reading) if audit else None
            write_report(edition, output, replaces=replaces, audit=view)
            say(f"Saved {output}")


def _audit_view(edition: "Edition", result: Path, sheets: list[Path], reading: "ReadOptions") -> "AuditView":
    """Read an audit's sheets, and return its estimates as a page or a digest shows them."""
    from engine.operations.audit.draws import Population
    from engine.report.audit import audit_view

    population = Population(edition, str(result))
    return audit_view(estimate(read_returns(population, sheets, None, reading)), edition)


def _require_replaceable(path: Path, *, is_sheet: bool, overwrite: bool) -> None:
    """Raise unless the existing file may be replaced. A sheet or a result never may."""
    from engine.results.reading import looks_like_a_result

    if is_sheet:
        raise RubricateError(f"{path}: already exists, and a sheet is never replaced. Choose a new name.")
    if looks_like_a_result(path):
        raise RubricateError(f"{path}: seems to be a result, which is never replaced. Choose a new name.")
    if not overwrite:
        raise RubricateError(f"{path}: already exists. Choose a new name, or give --overwrite.")


def _write_blank_sheet(
    items: list[Path], output: Path, spec: str | None, config_file: Path | None, reading: "ReadOptions"
) -> None:
    """Read the items, and write a sheet in which people can rate them."""
    from engine.cli.loading import open_items
    from engine.files.writing import write_new
    from engine.operations.configuration import open_config
    from engine.report.sheets.blank_sheet import blank_sheet_text
    from engine.report.skipped import print_skipped
    from engine.spec.methodology import Methodology

    methodology = Methodology.require(open_config(config_file, spec, notice))
    dataset = open_items(items, methodology, reading)
    write_new(output, blank_sheet_text(dataset, methodology.spec))
    inputs = " ".join(f"--input {path}" for path in items)
    say(f"Saved {output}. Fill it in, and give it to `run {inputs} --ratings {output}`.")
    print_skipped(dataset.skipped)
