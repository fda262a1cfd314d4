"""Read the files that a run is given, and set it up."""

from collections.abc import Callable, Sequence
from pathlib import Path

from msgspec import Struct

from engine.errors import count
from engine.inputs.items import Dataset, read_items
from engine.inputs.options import ReadOptions
from engine.inputs.ratings.rated_rows import RatingsFile
from engine.inputs.ratings.reading import read_corrections, read_ratings
from engine.inputs.routing import for_items, for_ratings
from engine.operations.configuration import open_config
from engine.operations.first_entries import first_entries
from engine.operations.next_config import MethodChanges, next_config
from engine.operations.next_edition import EditionInputs, NextEdition
from engine.operations.rescore import open_edition
from engine.operations.run import Run, RunOptions
from engine.spec.config import read_config_file
from engine.spec.loading import load_spec
from engine.spec.methodology import Methodology


class Sources(Struct, frozen=True):
    items: Path | None
    ratings: Path | None
    spec: str | None
    config: Path | None
    provider: str | None
    model: str | None
    reading: ReadOptions
    limit: int | None


def first_edition(sources: Sources, options: RunOptions) -> Run:
    notice, limit = options.notice, sources.limit
    methodology = Methodology.require(open_config(sources.config, sources.spec, notice))
    methodology = methodology.on_every_stage(provider=sources.provider, model=sources.model, notice=notice)
    dataset, items = _dataset(sources, methodology) or Dataset([]), methodology.spec.items
    entries, skipped = first_entries(dataset, methodology, _ratings(sources, methodology, read_ratings), notice)
    if limit is not None and limit < len(entries):
        notice(f"--limit leaves out {count(len(entries) - limit, items.singular, items.plural)}.")
    return Run(methodology, entries[:limit], options, skipped)


def next_edition(path: Path, sources: Sources, rerate: Sequence[str], options: RunOptions) -> NextEdition:
    spec = load_spec(sources.spec) if sources.spec else None
    last, config_file = open_edition(path, spec), read_config_file(sources.config) if sources.config else None
    given = MethodChanges(spec, config_file, sources.provider, sources.model)
    config = next_config(last.methodology, given, str(path), options.notice)
    dataset, ratings = _dataset(sources, config.methodology), _ratings(sources, config.methodology, read_corrections)
    return NextEdition(last, str(path), config, EditionInputs(dataset, ratings, rerate, sources.limit), options)


def _dataset(sources: Sources, methodology: Methodology) -> Dataset | None:
    if sources.items is None:
        return None
    options = for_items(sources.reading, methodology, beside_ratings=bool(sources.ratings))
    return read_items(sources.items, methodology, options)


def _ratings(
    sources: Sources, methodology: Methodology, read: Callable[[Path, Methodology, ReadOptions], RatingsFile]
) -> RatingsFile | None:
    if sources.ratings is None:
        return None
    return read(
        sources.ratings, methodology, for_ratings(sources.reading, methodology, beside_items=bool(sources.items))
    )
