from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from engine.cli.common import ReportOption, SavedConfigOption, SavedSpecOption, deliver, reported_errors
from engine.errors import first_few
from engine.report.terminal import notice
from engine.trees import dotted, flatten


def rescore(
    result: Annotated[Path, Argument(metavar="RESULT", help="A saved result.")],
    output: Annotated[Path, Option(metavar="FILE", help="Where to write the new result. Must be new.")],
    report: ReportOption = None,
    config_file: SavedConfigOption = None,
    spec: SavedSpecOption = None,
    ratings: Annotated[Path | None, Option(metavar="FILE", help="Corrected or missing ratings.")] = None,
) -> None:
    """Recompute a result from its ratings, with no model. Exits 1 if any item lacks a rating or had failed."""
    from engine.files.reading import read_toml
    from engine.files.writing import require_new
    from engine.inputs.ratings import load_ratings
    from engine.results.reading import current_spec, read_result
    from engine.results.rescore import carried_over, overridden_rules, rescore
    from engine.spec.loading import load_spec

    with reported_errors():
        require_new(output, report)
        chosen = load_spec(spec) if spec else None
        saved = read_result(result, chosen)
        given = read_toml(config_file) if config_file else None
        config = carried_over(saved.config, chosen or current_spec(saved), given, str(config_file or result))
        overridden = overridden_rules(saved.config)
        if given is not None and (dropped := flatten(overridden).keys() - flatten(given).keys()):
            notice(f"{config_file} does not set {first_few(sorted(map(dotted, dropped)))}, so the spec's values apply.")
        deliver(
            rescore(saved, config, load_ratings(ratings, config, notice=notice) if ratings else None, notice),
            output,
            report,
        )
