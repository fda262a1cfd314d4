"""The `compare` command."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from engine.cli.common import (
    EncodingOption,
    JsonOption,
    MapOption,
    SavedConfigOption,
    SavedSpecOption,
    map_templates,
    print_json,
    reported_errors,
)
from engine.report.terminal.printing import notice

if TYPE_CHECKING:
    from engine.inputs.options import ReadOptions
    from engine.operations.compare.sources import RatingSource
    from engine.results.reading import SavedResult
    from engine.spec.base import Spec
    from engine.spec.methodology import Methodology

_KEYS_OF_A_RESULT = {"provenance", "methodology_profile", "prompt_sha256"}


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
    from engine.operations.compare import compare
    from engine.operations.compare.two import TwoRaters
    from engine.report.terminal.comparison import print_comparison
    from engine.report.terminal.raters import print_raters

    with reported_errors():
        reading = read_options(map_templates(maps), encoding, notice)
        opened, methodology = _open_sources(sources, spec, config_file, reading)
        found = compare(opened, [str(path) for path in sources], methodology, notice, by_member=members)
    if not isinstance(found, TwoRaters) and len({path.resolve() for path in sources}) < len(sources):
        notice("a file is given twice, so its raters agree with themselves.")
    if as_json:
        print_json(found)
    elif isinstance(found, TwoRaters):
        print_comparison(found)
    else:
        print_raters(found)


def _open_sources(
    paths: list[Path], spec: str | None, config_file: Path | None, reading: "ReadOptions"
) -> "tuple[list[RatingSource], Methodology]":
    """Read every file, and return them with the methodology that scores them all.

    The results are read first, because they decide the methodology that the other files are read by. With no result, it
    comes from `spec` and `config_file`, as for `run`.
    """
    from engine.inputs.routing import options_for_ratings
    from engine.operations.compare import shared_rules
    from engine.operations.configuration import open_config
    from engine.spec.config import read_config_file
    from engine.spec.loading import load_spec
    from engine.spec.methodology import Methodology

    chosen = load_spec(spec) if spec else None
    results = [_read_if_result(path, chosen) for path in paths]
    if saved := [result for result in results if result]:
        given = read_config_file(config_file) if config_file else None
        methodology = shared_rules(saved, chosen, given, str(paths[0]), notice)
    else:
        methodology = Methodology.require(open_config(config_file, spec, notice))
    reading = options_for_ratings(reading, methodology, beside_ratings=not saved)
    opened = [result or _read_ratings(path, methodology, reading) for path, result in zip(paths, results, strict=True)]
    return opened, methodology


def _read_if_result(path: Path, spec: "Spec | None") -> "SavedResult | None":
    """Return the result in a file, or None if the file should be read as ratings."""
    from engine.results.reading import read_result_json, result_from

    if path.suffix.lower() != ".json":
        return None
    document = read_result_json(path)
    is_result = isinstance(document, dict) and "ratings" not in document and document.keys() & _KEYS_OF_A_RESULT
    return result_from(document, path, spec) if is_result else None


def _read_ratings(path: Path, methodology: "Methodology", reading: "ReadOptions") -> "RatingSource":
    """Read a review's log, or an input table with a row per item or per rating. Warn of a log that is not blind."""
    from engine.inputs.ratings.long_ratings import LongFileError, read_long_file
    from engine.inputs.ratings.reading import read_ratings

    try:
        ratings = read_ratings(path, methodology, reading)
    except LongFileError:
        return read_long_file(path, methodology, reading)
    if ratings.log and not ratings.log.is_blind:
        notice(f"{path} was not rated with --blind. Any answer that was seen and left unchanged counts as agreement.")
    return ratings
