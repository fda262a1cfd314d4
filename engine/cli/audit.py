"""The `audit` command."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, BadParameter, Option

from engine.cli.common import DeclaredOption, EncodingOption, JsonOption, print_json, reported_errors
from engine.cli.help import Topic
from engine.errors import RubricateError, command_line, count
from engine.report.terminal.printing import notice, say

if TYPE_CHECKING:
    from engine.inputs.options import ReadOptions
    from engine.operations.audit.draws import Draw, Population
    from engine.operations.audit.estimates import Audit
    from engine.operations.audit.returns import ReturnedRatings
    from engine.operations.grouping.variables import Variable

EXAMPLE = "rubricate audit rated.json --sample 10 --output audit.csv"


def audit(
    result: Annotated[Path, Argument(metavar="RESULT", help="A saved result.")],
    sample: Annotated[
        int | None,
        Option(
            min=1,
            metavar="N",
            help="Draw N items at random. With --ratings, change the size of that sample to N.",
            rich_help_panel=Topic.SAMPLE,
        ),
    ] = None,
    seed: Annotated[
        int | None,
        Option(
            min=0,
            max=10**18,
            metavar="S",
            help="The seed of the random draw. The default is 0.",
            rich_help_panel=Topic.SAMPLE,
        ),
    ] = None,
    output: Annotated[
        Path | None,
        Option(metavar="SHEET", help="The new .csv sheet for people to fill in.", rich_help_panel=Topic.SAMPLE),
    ] = None,
    ratings: Annotated[
        list[Path] | None,
        Option(
            metavar="SHEET",
            help="The filled sheet, or the log of `review --audit`. Repeat it if people shared the work.",
            rich_help_panel=Topic.INPUT,
        ),
    ] = None,
    by: Annotated[
        list[str] | None,
        Option(
            metavar="NAME",
            help="Also give an estimate for each group, such as each value of a field.",
            rich_help_panel=Topic.OUTPUT,
        ),
    ] = None,
    is_declared: DeclaredOption = False,
    encoding: EncodingOption = None,
    as_json: JsonOption = False,
) -> None:
    """Estimate the total that people would have given, from a random sample.

    Run it with --sample to draw a blank sheet. Once people have filled that in, run it with --ratings.
    """
    if not (sample or ratings):
        raise BadParameter("give --sample to draw a sheet, or --ratings to read one.")
    if (sample is None) != (output is None):
        raise BadParameter("--sample and --output go together.")
    if output and output.suffix.lower() != ".csv":
        raise BadParameter("the name must end in .csv.", param_hint="--output")
    if output and as_json:
        raise BadParameter("it cannot go with --sample.", param_hint="--json")
    if (by or is_declared) and sample:
        raise BadParameter("it cannot go with --sample.", param_hint="--by" if by else "--declared-random")
    if is_declared and seed is not None:
        raise BadParameter("it cannot go with --declared-random.", param_hint="--seed")

    from engine.files.writing import require_new
    from engine.inputs.options import read_options
    from engine.operations.audit.draws import Population
    from engine.operations.grouping.variables import EditionVariables
    from engine.operations.opening import open_edition
    from engine.report.audit import print_audit

    with reported_errors():
        require_new(output)
        population = Population(open_edition(result), str(result))
        reading = read_options(None, encoding, notice)
        returns = read_returns(population, ratings, seed, reading, is_declared=is_declared) if ratings else None
        population = returns.population if returns else population
        if sample and output:
            draw = population.draw(returns.draw.seed if returns else seed or 0, sample)
            _write_sheet(population, draw, returns, output)
        elif returns:
            found = estimate(returns, EditionVariables(population.edition, notice).to_group_by(by or ()))
            if as_json:
                print_json(found)
                return
            print_audit(found, population.edition)
            if found.larger and not is_declared:
                command = _audit_command(population.label, returns.labels, new_size=found.larger[0].sample)
                say(f"To extend it: {command}")


def read_returns(
    population: "Population", paths: list[Path], seed: int | None, reading: "ReadOptions", *, is_declared: bool
) -> "ReturnedRatings":
    """Read the sheets and logs in which people rated a draw."""
    from engine.operations.audit.returns import collect_returns
    from engine.operations.opening import open_ratings

    files = open_ratings(paths, population.edition.methodology, reading, corrects=True)
    return collect_returns(population, files, seed, reading.notice, is_declared=is_declared)


def estimate(returns: "ReturnedRatings", by: "Sequence[Variable]" = ()) -> "Audit":
    """Return the audit's estimates, also for the groups `by` these variables.

    If rows are unrated, the error offers a command that shrinks the draw to the rows before the first gap, if any.
    """
    from engine.operations.audit.estimates import audit_of
    from engine.operations.audit.returns import UnratedRowsError

    try:
        return audit_of(returns, by)
    except UnratedRowsError as error:
        if not error.usable_size:
            raise
        command = _audit_command(returns.population.label, returns.labels, new_size=error.usable_size)
        raise RubricateError(f"{error} Or keep only the first {error.usable_size:,} drawn: {command}") from None


def _audit_command(result: str, sheets: list[str], *, new_size: int | None = None) -> str:
    """Return the command line that reads these sheets or, with `new_size`, grows or shrinks their draw to that size."""
    ratings = (word for sheet in sheets for word in ("--ratings", sheet))
    resizing = ("--sample", new_size, "--output", "NEW.csv") if new_size else ()
    return command_line("audit", result, *ratings, *resizing)


def _write_sheet(population: "Population", draw: "Draw", returns: "ReturnedRatings | None", output: Path) -> None:
    """Write a draw's blind sheet, with any ratings that people have made so far, and say what to do next."""
    from engine.files.writing import write_new
    from engine.inputs.ratings.columns import Columns
    from engine.operations.audit.estimates import outlook_with_no_difference
    from engine.report.audit import describe_precision
    from engine.report.sheets.blank_sheet import audit_sheet
    from engine.report.sheets.result_sheet import csv_text

    rubric, outlook = population.edition.methodology.spec, outlook_with_no_difference(population, draw)
    drawn, rows = [entry.item for entry in population.drawn(draw)], returns.rows if returns else {}
    write_new(output, csv_text(*audit_sheet(population, draw, rows, notice), Columns(rubric)))
    among = count(len(population.entries), rubric.items.singular, rubric.items.plural)
    kept = f", with the ratings so far of {sum(item.id in rows for item in drawn):,}" if returns else ""
    say(f"Saved {output}: {draw.size:,} of the {among} that no person has settled, by seed {draw.seed}{kept}.")
    say(f"If people find no difference at all, expect {describe_precision(outlook, population.edition)}.")
    review = command_line("review", population.label, "--blind", "--audit", output)
    say(f"Have every row rated, in the sheet or with: {review}")
    say(f"Then: {_audit_command(population.label, [str(output)])}")
