from pathlib import Path
from typing import Annotated

from typer import Argument, Option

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
from engine.report.terminal.printing import notice


def compare(
    sources: Annotated[
        list[Path],
        Argument(metavar="SOURCE...", help="Results, ratings files, logs, or tables of item,rater,criterion,rating."),
    ],
    members: Annotated[bool, Option("--members", help="Take each member of a result's panel as a rater.")] = False,
    spec: SavedSpecOption = None,
    config_file: SavedConfigOption = None,
    maps: MapOption = None,
    encoding: EncodingOption = None,
    as_json: JsonOption = False,
) -> None:
    """Show how far two or more raters agree. All are scored by the first result's rules."""
    from engine.inputs.options import read_options
    from engine.operations.compare import compare_files
    from engine.operations.compare.two import TwoRaters
    from engine.report.terminal.comparison import print_comparison
    from engine.report.terminal.raters import print_raters

    with reported_errors():
        reading = read_options(templates(maps), encoding, notice)
        found = compare_files(sources, spec=spec, config_file=config_file, reading=reading, by_member=members)
    if as_json:
        print_json(found)
    elif isinstance(found, TwoRaters):
        print_comparison(found)
    else:
        print_raters(found)
