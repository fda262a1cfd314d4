"""The `compare` command."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, BadParameter, Option

from engine.cli.common import (
    EncodingOption,
    JsonOption,
    MapOption,
    ReferenceOption,
    SavedConfigOption,
    SavedSpecOption,
    map_templates,
    print_json,
    reported_errors,
)
from engine.cli.help import Topic
from engine.errors import count
from engine.report.terminal.printing import notice, warn

if TYPE_CHECKING:
    from engine.inputs.options import ReadOptions
    from engine.operations.compare.sources import NamedSource
    from engine.spec.methodology import Methodology

EXAMPLE = "rubricate compare rated.json --reference people.csv"


def compare(
    sources: Annotated[
        list[Path],
        Argument(
            metavar="SOURCE...", help="The raters: results, ratings files, review logs, or tables of several raters."
        ),
    ],
    reference: ReferenceOption = None,
    disagreements: Annotated[
        Path | None,
        Option(
            metavar="FILE",
            help="Also write every disagreement to a new .csv or .parquet file.",
            rich_help_panel=Topic.OUTPUT,
        ),
    ] = None,
    members: Annotated[
        bool,
        Option(
            "--members",
            help="Compare the models of a result's panel, in place of their consensus.",
            rich_help_panel=Topic.INPUT,
        ),
    ] = False,
    spec: SavedSpecOption = None,
    config_file: SavedConfigOption = None,
    maps: MapOption = None,
    encoding: EncodingOption = None,
    as_json: JsonOption = False,
) -> None:
    """Show how far raters agree with one another, or with a reference.

    Every rater's answers are scored by the rules of the first result.
    """
    if disagreements and disagreements.suffix.lower() not in (".csv", ".parquet"):
        raise BadParameter("the name must end in .csv or .parquet.", param_hint="--disagreements")

    from engine.files.writing import require_new
    from engine.inputs.options import read_options
    from engine.operations.compare.comparison import RaterComparison
    from engine.operations.compare.many import ManyRaters
    from engine.operations.compare.two import TwoRaters
    from engine.report.sheets.disagreements import disagreement_columns
    from engine.report.terminal.comparison import print_comparison
    from engine.report.terminal.raters import print_raters
    from engine.report.terminal.reference import print_against_reference
    from engine.report.tidy_files import write_tidy

    paths = [*sources, *(reference or [])]
    with reported_errors():
        require_new(disagreements)
        reading = read_options(map_templates(maps), encoding, notice)
        opened, methodology = _open_sources(paths, spec, config_file, reading)
        raters, people = opened[: len(sources)], opened[len(sources) :]
        comparison = RaterComparison(raters, methodology, notice, reference=people, by_member=members)
        found = comparison.agreement()
        if disagreements:
            disputed = comparison.disagreements()
            write_tidy(disagreements, disagreement_columns(comparison, disputed, notice))
            warn(f"Saved {disagreements}, with {count(len(disputed), 'disagreement')}.")
    if len({path.resolve() for path in paths}) < len(paths):
        notice("a file is given twice, so its raters agree with themselves.")
    if as_json:
        print_json(found)
    elif isinstance(found, TwoRaters):
        print_comparison(found)
    elif isinstance(found, ManyRaters):
        print_raters(found)
    else:
        print_against_reference(found)


def _open_sources(
    paths: list[Path], spec: str | None, config_file: Path | None, reading: "ReadOptions"
) -> "tuple[list[NamedSource], Methodology]":
    """Read every file, and return them with the methodology that scores them all.

    The results are read first, because they decide the methodology that the other files are read by. With no result, it
    comes from `spec` and `config_file`, as for `run`.
    """
    from engine.inputs.ratings.many_raters import read_raters
    from engine.operations.compare.comparison import shared_rules
    from engine.operations.compare.sources import NamedSource
    from engine.operations.configuration import open_config
    from engine.operations.opening import open_if_result
    from engine.spec.config import read_config_file
    from engine.spec.loading import load_spec
    from engine.spec.methodology import Methodology

    chosen = load_spec(spec) if spec else None
    results = [open_if_result(path, chosen) for path in paths]
    if saved := [result for result in results if result]:
        given = read_config_file(config_file) if config_file else None
        methodology = shared_rules(saved, chosen, given, str(paths[0]), notice)
    else:
        methodology = Methodology.require(open_config(config_file, spec, notice))
    if reading.maps and all(results):
        notice("--map changes nothing, since every file is a result.")
    is_one_of_several = results.count(None) > 1 or not saved
    opened = [
        NamedSource(str(path), result or read_raters(path, methodology, reading, beside_ratings=is_one_of_several))
        for path, result in zip(paths, results, strict=True)
    ]
    return opened, methodology
