from pathlib import Path
from typing import Annotated

from typer import Argument

from engine.cli.common import (
    EncodingOption,
    JsonOption,
    MapOption,
    SavedConfigOption,
    SavedSpecOption,
    print_json,
    reported_errors,
    templates,
)
from engine.report.terminal import notice


def compare(
    a: Annotated[Path, Argument(metavar="A", help="A result, or a ratings file.")],
    b: Annotated[Path, Argument(metavar="B", help="Another of either kind.")],
    spec: SavedSpecOption = None,
    config_file: SavedConfigOption = None,
    maps: MapOption = None,
    encoding: EncodingOption = None,
    as_json: JsonOption = False,
) -> None:
    """Show how far two sets of ratings agree. Both are scored by the first result's rules."""
    from engine.inputs.options import read_options
    from engine.operations.compare import compare_files
    from engine.report.comparison import print_comparison

    with reported_errors():
        reading = read_options(templates(maps), encoding, notice)
        found = compare_files(a, b, spec=spec, config_file=config_file, reading=reading)
    if as_json:
        print_json(found)
    else:
        print_comparison(found)
