"""The `table` command."""

from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, BadParameter, Exit, Option

from engine.cli.common import CHECK_FAILED, JsonOption, print_json, reported_errors
from engine.cli.help import Topic
from engine.report.terminal.printing import notice, one_line, say, warn

_MOST_UNMET = 20

EXAMPLE = 'rubricate table rated.json --by topic --require "mean >= 1"'


def table(
    result: Annotated[Path, Argument(metavar="RESULT", help="A saved result, or an index's folder.")],
    by: Annotated[
        list[str] | None,
        Option(
            metavar="NAME",
            help="Group by a field, a criterion, a derived value, rater, year, quarter, month or week. Repeat it to "
            "combine them.",
            rich_help_panel=Topic.SUMMARY,
        ),
    ] = None,
    where: Annotated[
        list[str] | None,
        Option(
            metavar="EXPRESSION",
            help="Count only the items for which this condition holds. Repeat it for several.",
            rich_help_panel=Topic.SUMMARY,
        ),
    ] = None,
    of: Annotated[
        str | None,
        Option(
            metavar="NAME",
            help="The name or the expression to measure. The default is the score.",
            rich_help_panel=Topic.SUMMARY,
        ),
    ] = None,
    better: Annotated[
        Literal["higher", "lower"] | None,
        Option(
            help="Whether a higher or a lower value is the good one. By default the spec decides.",
            rich_help_panel=Topic.SUMMARY,
        ),
    ] = None,
    against: Annotated[
        Path | None,
        Option(
            metavar="OTHER",
            help="Take this result as the baseline. Items are paired by id.",
            rich_help_panel=Topic.BASELINE,
        ),
    ] = None,
    between: Annotated[
        str | None,
        Option(
            metavar="FIELD",
            help="Compare systems within one result. This field names each item's system.",
            rich_help_panel=Topic.BASELINE,
        ),
    ] = None,
    pair_by: Annotated[
        list[str] | None,
        Option(
            metavar="FIELD",
            help="With --between, the field that the items of a pair share. Repeat it for several.",
            rich_help_panel=Topic.BASELINE,
        ),
    ] = None,
    baseline: Annotated[
        str | None,
        Option(
            metavar="VALUE", help="With --between, the system to take as the baseline.", rich_help_panel=Topic.BASELINE
        ),
    ] = None,
    require: Annotated[
        list[str] | None,
        Option(
            metavar="EXPRESSION",
            help="Exit 3 unless this condition holds for every row. Repeat it for several.",
            rich_help_panel=Topic.STATUS,
        ),
    ] = None,
    sort: Annotated[
        Literal["count", "total", "mean", "difference"] | None,
        Option(
            help="Put the largest count first, or the worst total, mean or difference.", rich_help_panel=Topic.OUTPUT
        ),
    ] = None,
    worst: Annotated[
        int | None,
        Option("--list", min=1, metavar="N", help="Also list the N worst items.", rich_help_panel=Topic.OUTPUT),
    ] = None,
    output: Annotated[
        Path | None,
        Option(
            metavar="FILE",
            help="Also write the table to a new .csv, .md or .parquet file.",
            rich_help_panel=Topic.OUTPUT,
        ),
    ] = None,
    as_json: JsonOption = False,
) -> None:
    """Sum up a result by group or over time, or compare two systems.

    It exits 3 if a row does not meet a --require.
    """
    if output and output.suffix.lower() not in (".csv", ".md", ".parquet"):
        raise BadParameter("the name must end in .csv, .md or .parquet.", param_hint="--output")
    if against and between:
        raise BadParameter("it cannot go with --between.", param_hint="--against")
    if bool(between) != bool(pair_by):
        raise BadParameter("--between and --pair-by go together.")
    if baseline is not None and not between:
        raise BadParameter("it goes only with --between.", param_hint="--baseline")
    if sort == "difference" and not (against or between):
        raise BadParameter("a difference needs --against or --between.", param_hint="--sort")

    from engine.files.writing import require_new, write_new
    from engine.operations.opening import open_edition
    from engine.operations.table.baselines import OtherResult, PartOfResult
    from engine.operations.table.table import TableRequest, make_table
    from engine.report.table_files import table_columns, table_markdown
    from engine.report.terminal.table import print_table
    from engine.report.tidy_files import write_tidy
    from engine.report.wording.table import met_sentence, unmet_lines

    with reported_errors():
        require_new(output)
        edition = open_edition(result)
        other = OtherResult(open_edition(against), str(against), str(result)) if against else None
        part = PartOfResult(between, pair_by or [], baseline) if between else None
        request = TableRequest(by or [], where or [], of, better, other or part, require or [], sort, worst or 0)
        found = make_table(edition, request, notice)
        if output and output.suffix.lower() == ".md":
            write_new(output, table_markdown(found))
        elif output:
            write_tidy(output, table_columns(found))
    for warning in found.warnings:
        warn(f"Warning: {one_line(warning)}")
    tell = warn if as_json else say
    if as_json:
        print_json(found)
    else:
        print_table(found)
    if output:
        tell(f"\nSaved {output}")
    if require:
        unmet = list(map(one_line, unmet_lines(found)))
        rest = [f"And {len(unmet) - _MOST_UNMET:,} more, which --json lists."] if unmet[_MOST_UNMET:] else []
        tell("\n" + ("\n".join([*unmet[:_MOST_UNMET], *rest]) or met_sentence(found)))
    raise Exit(CHECK_FAILED if found.unmet else 0)
