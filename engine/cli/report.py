"""The `report` command."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from engine.cli.audit import estimate, read_returns
from engine.cli.common import (
    ConfigOption,
    DateOrderOption,
    DeclaredOption,
    EncodingOption,
    HideOption,
    MapOption,
    ShowOption,
    SkipInvalidOption,
    SpecOption,
    check_report_suffix,
    field_choice,
    map_templates,
    reported_errors,
)
from engine.cli.help import Topic
from engine.report.terminal.printing import notice, say

if TYPE_CHECKING:
    from engine.editions.edition import Edition
    from engine.inputs.options import ReadOptions
    from engine.operations.advance import Pending
    from engine.report.audit import AuditView
    from engine.spec.methodology import Methodology

EXAMPLE = "rubricate report rated.json --output sheet.csv"


def report(
    output: Annotated[
        Path,
        Option(
            metavar="FILE",
            callback=check_report_suffix,
            help="A new .html page, .md digest, .csv sheet to correct, or .parquet table.",
            rich_help_panel=Topic.OUTPUT,
        ),
    ],
    result: Annotated[Path | None, Argument(metavar="RESULT", help="A saved result, or an index's folder.")] = None,
    since: Annotated[
        Path | None,
        Option(
            metavar="EARLIER",
            help="Show what has changed since this result, in place of the previous edition.",
            rich_help_panel=Topic.OUTPUT,
        ),
    ] = None,
    overwrite: Annotated[
        bool, Option("--overwrite", help="Replace the page or the digest if it exists.", rich_help_panel=Topic.OUTPUT)
    ] = False,
    audit: Annotated[
        list[Path] | None,
        Option(
            metavar="SHEET",
            help="Add an audit's estimate, from this filled sheet. Repeat it for several.",
            rich_help_panel=Topic.INPUT,
        ),
    ] = None,
    is_declared: DeclaredOption = False,
    by: Annotated[
        list[str] | None,
        Option(
            metavar="NAME",
            help="Give the page a chart and a filter for this field. Repeat it for several.",
            rich_help_panel=Topic.OUTPUT,
        ),
    ] = None,
    input_files: Annotated[
        list[Path] | None,
        Option(
            "--input",
            metavar="FILE",
            help="Write a blank sheet for these items, in place of a result's. Repeat it for several files.",
            rich_help_panel=Topic.INPUT,
        ),
    ] = None,
    spec: SpecOption = None,
    config_file: ConfigOption = None,
    show: ShowOption = None,
    hide: HideOption = None,
    maps: MapOption = None,
    skip_invalid: SkipInvalidOption = False,
    encoding: EncodingOption = None,
    date_order: DateOrderOption = None,
) -> None:
    """Turn a result into a web page, a digest or a sheet to correct.

    With --input in place of a result, it writes a blank sheet for people to fill in.
    """
    is_sheet, is_data = output.suffix.lower() == ".csv", output.suffix.lower() in (".csv", ".parquet")
    if bool(result) == bool(input_files):
        raise typer.BadParameter("give either a result or --input.", param_hint="RESULT")
    if audit and is_data:
        raise typer.BadParameter("it goes only with a result's page or digest.", param_hint="--audit")
    if since and is_data:
        raise typer.BadParameter("it goes only with a result's page or digest.", param_hint="--since")
    if is_declared and not audit:
        raise typer.BadParameter("it goes only with --audit.", param_hint="--declared-random")
    if by and (is_data or output.suffix.lower() == ".md"):
        raise typer.BadParameter("it goes only with a page. For a table by group, see `table`.", param_hint="--by")
    if input_files and not is_sheet:
        raise typer.BadParameter("with --input, the name must end in .csv.", param_hint="--output")
    if result and (show or hide):
        raise typer.BadParameter("--show and --hide go only with --input. For a result, give them to `run --from`.")
    if result and (spec or config_file or date_order or maps or skip_invalid or (encoding and not audit)):
        raise typer.BadParameter("--spec, --config and the flags for reading go only with --input. See `rescore`.")
    fields = field_choice(show, hide)

    from engine.inputs.options import read_options
    from engine.operations.changes import following
    from engine.operations.opening import open_edition, open_unrated
    from engine.report.files import require_report_path, write_report

    with reported_errors():
        replaces = require_report_path(output, overwrite=overwrite)
        reading = read_options(map_templates(maps), encoding, notice, date_order=date_order, skips_invalid=skip_invalid)
        if input_files:
            methodology, pending = open_unrated(input_files, spec, config_file, fields, reading)
            _write_blank_sheet(methodology, pending, input_files, output)
        elif result:
            edition = open_edition(result)
            if since:
                edition = following(open_edition(since), edition, str(since), str(result), notice)
            view = _audit_view(edition, result, audit, reading, is_declared=is_declared) if audit else None
            write_report(edition, output, notice, replaces=replaces, audit=view, by=by or ())
            say(f"Saved {output}")


def _audit_view(
    edition: "Edition", result: Path, sheets: list[Path], reading: "ReadOptions", *, is_declared: bool
) -> "AuditView":
    """Read an audit's sheets, and return its estimates as a page or a digest shows them."""
    from engine.operations.audit.draws import Population
    from engine.report.audit import audit_view

    population = Population(edition, str(result))
    return audit_view(estimate(read_returns(population, sheets, None, reading, is_declared=is_declared)), edition)


def _write_blank_sheet(methodology: "Methodology", pending: "Pending", inputs: list[Path], output: Path) -> None:
    """Write a sheet in which people can rate the items that were read from `inputs`."""
    from engine.files.writing import write_new
    from engine.report.sheets.blank_sheet import blank_sheet_text
    from engine.report.skipped import print_skipped

    write_new(output, blank_sheet_text([entry.item for entry in pending.entries], methodology, notice))
    flags = " ".join(f"--input {path}" for path in inputs)
    say(f"Saved {output}. Fill it in, and give it to `run {flags} --ratings {output}`.")
    print_skipped(pending.skipped)
