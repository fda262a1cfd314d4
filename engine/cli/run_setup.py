"""Read the files that `run` is given, and set up the operation that it calls."""

from collections.abc import Sequence
from pathlib import Path

from msgspec import Struct

from engine.cli.loading import open_corrections, open_edition, open_items
from engine.inputs.items import Dataset
from engine.inputs.options import ReadOptions
from engine.inputs.ratings.reading import read_ratings
from engine.inputs.routing import options_for_ratings
from engine.operations.configuration import open_config
from engine.operations.next_config import MethodChanges, next_config
from engine.operations.next_edition import EditionInputs, NextEdition
from engine.operations.run import Run, RunOptions, first_run
from engine.spec.config import read_config_file
from engine.spec.loading import load_spec
from engine.spec.methodology import Methodology


class RunArguments(Struct, frozen=True):
    """The files and choices that `run` was given, before any file is read."""

    items: Path | None
    ratings: Path | None
    spec: str | None
    config: Path | None
    provider: str | None
    model: str | None
    reading: ReadOptions
    limit: int | None


def set_up_first_edition(given: RunArguments, options: RunOptions) -> Run:
    """Read the methodology, the items and any ratings, and return the run that rates them."""
    methodology = Methodology.require(open_config(given.config, given.spec, options.notice))
    methodology = methodology.on_every_stage(provider=given.provider, model=given.model, notice=options.notice)
    dataset, ratings = _open_input(given, methodology) or Dataset([]), None
    if given.ratings:
        reading = options_for_ratings(given.reading, methodology, beside_items=bool(given.items))
        ratings = read_ratings(given.ratings, methodology, reading)
    return first_run(methodology, dataset, ratings, options, given.limit)


def set_up_next_edition(path: Path, given: RunArguments, rerate: Sequence[str], options: RunOptions) -> NextEdition:
    """Read the last result and any new items and corrections, and return the run that makes its next edition."""
    spec = load_spec(given.spec) if given.spec else None
    last = open_edition(path, spec)
    config_file = read_config_file(given.config) if given.config else None
    changes = MethodChanges(spec, config_file, given.provider, given.model)
    config = next_config(last.methodology, changes, str(path), options.notice)
    dataset, ratings = _open_input(given, config.methodology), None
    if given.ratings:
        ratings = open_corrections(given.ratings, config.methodology, given.reading, beside_items=bool(given.items))
    return NextEdition(last, str(path), config, EditionInputs(dataset, ratings, rerate, given.limit), options)


def _open_input(given: RunArguments, methodology: Methodology) -> Dataset | None:
    """Read the items of `--input`, if it was given."""
    if given.items is None:
        return None
    return open_items(given.items, methodology, given.reading, beside_ratings=bool(given.ratings))
