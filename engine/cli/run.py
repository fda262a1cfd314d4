"""The `run` command."""

from datetime import datetime
from pathlib import Path
from typing import Annotated

import typer
from typer import Option

from engine.cli.common import (
    ConfigOption,
    DateOrderOption,
    EncodingOption,
    HideOption,
    MapOption,
    ReportOption,
    ShowOption,
    SkipInvalidOption,
    SpecOption,
    field_choice,
    map_templates,
    note_result_suffix,
    reported_errors,
    save_and_exit,
)
from engine.cli.help import Topic
from engine.cli.model_options import (
    ConcurrencyOption,
    EstimateOption,
    MaxCostOption,
    ModelOption,
    ProviderOption,
    StoreOption,
)
from engine.options import DEFAULT_STORE
from engine.report.terminal.printing import notice

EXAMPLE = "rubricate run --spec rubric.toml --input items.csv --output rated.json --report rated.html"


def run(
    input_files: Annotated[
        list[Path] | None,
        Option(
            "--input",
            metavar="FILE",
            help="The items to rate: a table, JSON, a feed or a folder of texts. Repeat it for several.",
            rich_help_panel=Topic.INPUT,
        ),
    ] = None,
    last: Annotated[
        Path | None,
        Option(
            "--from",
            metavar="RESULT",
            help="Continue this result: keep its ratings and corrections, and add any new items.",
            rich_help_panel=Topic.EDITIONS,
        ),
    ] = None,
    index: Annotated[
        Path | None,
        Option(
            metavar="DIR",
            help="Keep every edition in this folder. It takes the place of --from and --output.",
            rich_help_panel=Topic.EDITIONS,
        ),
    ] = None,
    date: Annotated[
        datetime | None,
        Option(
            metavar="DAY",
            formats=["%Y-%m-%d"],
            help="With --index, the edition's date as YYYY-MM-DD. The default is today.",
            rich_help_panel=Topic.EDITIONS,
        ),
    ] = None,
    rerate: Annotated[
        list[str] | None,
        Option(
            metavar="ID",
            help="Have the model rate this item again. Repeat it for several, or give `all`.",
            rich_help_panel=Topic.EDITIONS,
        ),
    ] = None,
    rerate_criteria: Annotated[
        list[str] | None,
        Option(
            "--rerate-criterion",
            metavar="KEY",
            help="Have the model rate only this criterion again, for the items of --rerate or else for all.",
            rich_help_panel=Topic.EDITIONS,
        ),
    ] = None,
    output: Annotated[
        Path | None,
        Option(
            metavar="FILE",
            callback=note_result_suffix,
            help="Where to save the result. The file must not exist yet.",
            rich_help_panel=Topic.OUTPUT,
        ),
    ] = None,
    reports: ReportOption = None,
    config_file: ConfigOption = None,
    spec: SpecOption = None,
    ratings: Annotated[
        list[Path] | None,
        Option(
            metavar="FILE",
            help="Take ratings from this file in place of a model. With --from or --index, they are corrections. "
            "Repeat it for several.",
            rich_help_panel=Topic.INPUT,
        ),
    ] = None,
    show: ShowOption = None,
    hide: HideOption = None,
    maps: MapOption = None,
    skip_invalid: SkipInvalidOption = False,
    encoding: EncodingOption = None,
    date_order: DateOrderOption = None,
    validate_only: Annotated[
        bool,
        Option(
            "--validate-only",
            help="Only check the files, and say which fields the model would see.",
            rich_help_panel=Topic.INPUT,
        ),
    ] = False,
    offline: Annotated[
        bool,
        Option(
            "--offline", help="Send no request, and use only --ratings and stored replies.", rich_help_panel=Topic.COST
        ),
    ] = False,
    provider: ProviderOption = None,
    model: ModelOption = None,
    limit: Annotated[
        int | None,
        Option(min=1, metavar="N", help="Rate only the first N items, to try a setup.", rich_help_panel=Topic.INPUT),
    ] = None,
    concurrency: ConcurrencyOption = None,
    repeats: Annotated[
        int,
        Option(
            min=1,
            max=100,
            metavar="N",
            help="Rate each item N times, and take the consensus.",
            rich_help_panel=Topic.MODEL,
        ),
    ] = 1,
    store: StoreOption = DEFAULT_STORE,
    no_store: Annotated[
        bool, Option("--no-store", help="Neither reuse stored replies nor store new ones.", rich_help_panel=Topic.COST)
    ] = False,
    estimate: EstimateOption = False,
    max_cost: MaxCostOption = None,
    batch: Annotated[
        bool,
        Option(
            "--batch",
            help="Use the provider's Batch API, which costs half and can take a day for each stage.",
            rich_help_panel=Topic.COST,
        ),
    ] = False,
) -> None:
    """Have a model rate items, work out their scores, and save the result.

    It exits 1 if any item failed. Replies are stored, so a second run pays only for those that are missing.
    """
    if index and (last or output):
        remedy = "To start an index from a result, copy that into the folder as 0001.json." if last else ""
        raise typer.BadParameter(f"it cannot go with --from or --output. {remedy}".strip(), param_hint="--index")
    if date and not index:
        raise typer.BadParameter("it goes only with --index.", param_hint="--date")
    if not (input_files or last or index):
        raise typer.BadParameter("it is required, except with --from or --index.", param_hint="--input")
    if (rerate or rerate_criteria) and not (last or index):
        flag = "--rerate" if rerate else "--rerate-criterion"
        raise typer.BadParameter("it goes only with --from or --index.", param_hint=flag)
    if maps and not (input_files or ratings):
        raise typer.BadParameter("it goes only with --input or --ratings.", param_hint="--map")
    if not (output or index or validate_only or estimate):
        cause = "it is required, except with --validate-only or --estimate, or with --index."
        raise typer.BadParameter(cause, param_hint="--output")
    if batch and (no_store or offline):
        raise typer.BadParameter("it cannot go with --no-store or --offline.", param_hint="--batch")
    if no_store and store != DEFAULT_STORE:
        raise typer.BadParameter("it cannot go with --store.", param_hint="--no-store")
    fields = field_choice(show, hide)

    from engine.cli.run_index import following_latest, run_index
    from engine.cli.run_setup import RunArguments, RunCommand, require_outputs
    from engine.inputs.options import read_options
    from engine.operations.rerating import EVERY_ITEM, Rerating
    from engine.operations.run import RunOptions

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
        rerating = (
            Rerating(rerate or [EVERY_ITEM], rerate_criteria or [], repeats) if rerate or rerate_criteria else None
        )
        given = RunArguments(
            last, input_files or [], ratings or [], spec, config_file, provider, model, fields, reading, rerating, limit
        )
        if validate_only or estimate:
            job = RunCommand(following_latest(given, index) if index else given, options)
            if validate_only:
                job.validate()
            else:
                job.estimate()
        elif index:
            run_index(index, date.date().isoformat() if date else None, given, options, reports or [])
        elif output:
            job = RunCommand(given, options)
            require_outputs(output, reports or [])
            save_and_exit(job.edition(), output, reports or [])
