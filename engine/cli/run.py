"""The `run` command."""

import math
from pathlib import Path
from typing import Annotated

import typer
from typer import Option

from engine.cli.common import (
    ConfigOption,
    DateOrderOption,
    EncodingOption,
    MapOption,
    ReportOption,
    SkipInvalidOption,
    SpecOption,
    map_templates,
    reported_errors,
    save_and_exit,
)
from engine.errors import count
from engine.report.terminal.printing import notice, progress, say

_STORE = Path(".rubricate/replies.sqlite")


def run(
    input_file: Annotated[
        Path | None, Option("--input", metavar="FILE", help="The items: a table, JSON, a feed or a folder of texts.")
    ] = None,
    last: Annotated[
        Path | None,
        Option("--from", metavar="RESULT", help="Carry this result on: keep what is settled, and add to it."),
    ] = None,
    rerate: Annotated[
        list[str] | None,
        Option(metavar="ID", help="With --from: have this item rated again. Repeat it, or give `all`."),
    ] = None,
    output: Annotated[Path | None, Option(metavar="FILE", help="Where to write the result. Must be new.")] = None,
    report: ReportOption = None,
    config_file: ConfigOption = None,
    spec: SpecOption = None,
    ratings: Annotated[
        Path | None, Option(metavar="FILE", help="Ratings to use in place of a model's; with --from, corrections.")
    ] = None,
    maps: MapOption = None,
    skip_invalid: SkipInvalidOption = False,
    encoding: EncodingOption = None,
    date_order: DateOrderOption = None,
    validate_only: Annotated[bool, Option("--validate-only", help="Check the files, and do no more.")] = False,
    offline: Annotated[bool, Option("--offline", help="Make no request: use --ratings and the store.")] = False,
    provider: Annotated[
        str | None, Option(metavar="NAME", help="The kind of server, such as ollama or anthropic, for every stage.")
    ] = None,
    model: Annotated[str | None, Option(metavar="NAME", help="The model for every stage.")] = None,
    limit: Annotated[
        int | None, Option(min=1, metavar="N", help="Take only the first N items, to try a setup.")
    ] = None,
    concurrency: Annotated[
        int | None, Option(min=1, max=1000, metavar="N", help="The most requests at once. Each provider has a default.")
    ] = None,
    repeats: Annotated[int, Option(min=1, max=100, metavar="N", help="Rate N times, and take the consensus.")] = 1,
    store: Annotated[
        Path, Option(metavar="FILE", help="Where replies are kept, so that none is bought twice.")
    ] = _STORE,
    no_store: Annotated[bool, Option("--no-store", help="Neither reuse nor keep replies.")] = False,
    estimate: Annotated[bool, Option("--estimate", help="Print the calls still needed and their price.")] = False,
    max_cost: Annotated[float | None, Option(min=0, metavar="USD", help="Stop before this run spends more.")] = None,
    batch: Annotated[bool, Option("--batch", help="Use the Batch API: half price, up to a day a stage.")] = False,
) -> None:
    """Rate items, score them and write one result. Exits 1 if any item failed."""
    if input_file is None and last is None:
        raise typer.BadParameter("it is required, except with --from.", param_hint="--input")
    if rerate and last is None:
        raise typer.BadParameter("it goes only with --from.", param_hint="--rerate")
    if maps and not (input_file or ratings):
        raise typer.BadParameter("it goes only with --input or --ratings.", param_hint="--map")
    if output is None and not (validate_only or estimate):
        raise typer.BadParameter("it is required, except with --validate-only or --estimate.", param_hint="--output")
    if batch and (no_store or offline):
        raise typer.BadParameter("it cannot go with --no-store or --offline.", param_hint="--batch")
    if no_store and store != _STORE:
        raise typer.BadParameter("it cannot go with --store.", param_hint="--no-store")
    if max_cost is not None and not math.isfinite(max_cost):
        raise typer.BadParameter("give a finite amount of dollars.", param_hint="--max-cost")

    from engine.cli.run_setup import RunArguments, set_up_first_edition, set_up_next_edition
    from engine.cli.signals import orderly_stop
    from engine.files.writing import require_new
    from engine.inputs.options import read_options
    from engine.operations.run import RunOptions
    from engine.report.skipped import print_skipped
    from engine.report.terminal.spending import print_estimate

    with reported_errors():
        options = RunOptions(
            offline=offline and not estimate,
            concurrency=concurrency,
            store=None if no_store else store,
            repeats=repeats,
            batch=batch,
            max_cost=max_cost,
            notice=notice,
        )
        reading = read_options(map_templates(maps), encoding, notice, date_order=date_order, skips_invalid=skip_invalid)
        given = RunArguments(input_file, ratings, spec, config_file, provider, model, reading, limit)
        job = set_up_next_edition(last, given, rerate or [], options) if last else set_up_first_edition(given, options)
        methodology, items = job.methodology, job.methodology.spec.items
        if validate_only:
            total = count(len(job.entries), items.singular, items.plural)
            say(f"Valid: {total}, {methodology.shown_profile} profile. No request was made.")
            if ratings and not last:
                say(f"{ratings} rates {sum(bool(entry.item.ratings) for entry in job.entries):,} of them.")
            print_skipped(job.skipped)
        elif estimate:
            print_estimate(job.estimate())
            print_skipped(job.skipped)
        elif output:
            require_new(output, report)
            with orderly_stop(options.interruption), progress(job.size, items.plural) as advance:
                edition = job.finish(advance)
            save_and_exit(edition, output, report)
