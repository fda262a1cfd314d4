from pathlib import Path
from typing import Annotated

from typer import Argument

from engine.cli.common import JsonOption, SavedConfigOption, SavedSpecOption, open_config, print_json, reported_errors
from engine.report.terminal import notice


def compare(
    a: Annotated[Path, Argument(metavar="A", help="A result, or a ratings file.")],
    b: Annotated[Path, Argument(metavar="B", help="Another of either kind.")],
    spec: SavedSpecOption = None,
    config_file: SavedConfigOption = None,
    as_json: JsonOption = False,
) -> None:
    """Show how far two sets of ratings agree. Both are scored by the first result's rules."""
    from engine.analysis.compare import compare
    from engine.analysis.raters import open_result, rater_of
    from engine.files.reading import read_toml
    from engine.report.agreement import print_comparison
    from engine.results.rescore import carried_over, check_criteria
    from engine.spec.loading import load_spec

    with reported_errors():
        chosen = load_spec(spec) if spec else None
        results = [open_result(path, chosen) for path in (a, b)]
        if saved := results[0] or results[1]:
            given = read_toml(config_file) if config_file else None
            config = carried_over(saved.config, chosen or saved.config.spec, given, str(config_file or a))
        else:
            config = open_config(config_file, spec)
        for result in filter(None, results):
            check_criteria(result.config, config, notice)
        found = compare(rater_of(a, results[0], config, notice), rater_of(b, results[1], config, notice), config)
    if as_json:
        print_json(found)
    else:
        print_comparison(found)
