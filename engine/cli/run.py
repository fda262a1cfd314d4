from pathlib import Path
from typing import Annotated

import typer
from typer import Option

from engine.cli.common import ConfigOption, SpecOption, deliver, open_config, reported_errors
from engine.errors import count
from engine.report.terminal import progress, say


def run(
    input_file: Annotated[Path, Option("--input", metavar="FILE", help="The items to rate.")],
    output: Annotated[Path | None, Option(metavar="FILE", help="Where to write the result. Must be new.")] = None,
    config_file: ConfigOption = None,
    spec: SpecOption = None,
    ratings: Annotated[Path | None, Option(metavar="FILE", help="Ratings to use in place of a model's.")] = None,
    validate_only: Annotated[bool, Option("--validate-only", help="Check the files, and do no more.")] = False,
    offline: Annotated[bool, Option("--offline", help="Make no request.")] = False,
    concurrency: Annotated[int, Option(min=1, max=1000, metavar="N", help="The most requests at once.")] = 16,
) -> None:
    """Rate items, score them and write one result. Exits 1 if any item failed."""
    if output is None and not validate_only:
        raise typer.BadParameter("it is required, except with --validate-only.", param_hint="--output")

    from engine.files.writing import require_new
    from engine.inputs.items import load_dataset
    from engine.inputs.ratings import load_ratings
    from engine.pipeline import Options, Run, start_entries

    with reported_errors():
        config = open_config(config_file, spec)
        dataset, items = load_dataset(input_file, config), config.rubric.items
        entries = start_entries(dataset, config, load_ratings(ratings, config) if ratings else None)
        job = Run(config, entries, Options(offline=offline, concurrency=concurrency))
        if validate_only or output is None:
            total = count(len(entries), items.singular, items.plural)
            say(f"Valid: {total}, {config.profile} profile. No request was made.")
            return
        require_new(output)
        with progress(len(entries), items.plural) as advance:
            result = job.finish(advance)
        deliver(result, output)
