from pathlib import Path
from typing import Annotated

from typer import Argument

from engine.cli.common import JsonOption, SavedConfigOption, SavedSpecOption, print_json, reported_errors
from engine.report.terminal import notice


def compare(
    a: Annotated[Path, Argument(metavar="A", help="A result, or a ratings file.")],
    b: Annotated[Path, Argument(metavar="B", help="Another of either kind.")],
    spec: SavedSpecOption = None,
    config_file: SavedConfigOption = None,
    as_json: JsonOption = False,
) -> None:
    """Show how far two sets of ratings agree. Both are scored by the first result's rules."""
    from engine.operations.compare import compare_files
    from engine.report.comparison import print_comparison

    with reported_errors():
        found = compare_files(a, b, spec=spec, config_file=config_file, notice=notice)
    if as_json:
        print_json(found)
    else:
        print_comparison(found)
