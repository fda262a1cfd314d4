"""Read the files that a run is given, and set it up."""

from collections.abc import Sequence
from pathlib import Path

from msgspec import Struct

from engine.errors import count
from engine.inputs.dates import DateOrder
from engine.inputs.items import Dataset, load_dataset
from engine.inputs.ratings import load_corrections, load_ratings
from engine.operations.configuration import open_config
from engine.operations.next_config import Given, next_config
from engine.operations.next_edition import News, NextEdition
from engine.operations.rescore import open_edition
from engine.operations.run import Run, RunOptions, start_entries
from engine.spec.loading import load_spec
from engine.spec.methodology import Methodology


class Sources(Struct, frozen=True):
    items: Path | None
    ratings: Path | None
    spec: str | None
    config: Path | None
    provider: str | None
    model: str | None
    date_order: DateOrder | None
    limit: int | None


def first_edition(sources: Sources, options: RunOptions) -> Run:
    notice, limit = options.notice, sources.limit
    methodology = Methodology.require(open_config(sources.config, sources.spec, notice))
    methodology = methodology.on_every_stage(provider=sources.provider, model=sources.model)
    dataset = _dataset(sources, methodology, options)
    supplied = load_ratings(sources.ratings, methodology, notice=notice) if sources.ratings else None
    entries, items = start_entries(dataset, methodology, supplied, notice), methodology.spec.items
    if limit is not None and limit < len(entries):
        notice(f"--limit leaves out {count(len(entries) - limit, items.singular, items.plural)}.")
    return Run(methodology, entries[:limit], options)


def next_edition(path: Path, sources: Sources, rerate: Sequence[str], options: RunOptions) -> NextEdition:
    spec = load_spec(sources.spec) if sources.spec else None
    last, given = open_edition(path, spec), Given(spec, sources.config, sources.provider, sources.model)
    config = next_config(last.methodology, given, str(path), options.notice)
    dataset = _dataset(sources, config.methodology, options)
    ratings = load_corrections(sources.ratings, config.methodology, options.notice) if sources.ratings else None
    return NextEdition(last, path, config, News(dataset, ratings, rerate, sources.limit), options)


def _dataset(sources: Sources, methodology: Methodology, options: RunOptions) -> Dataset:
    if sources.items is None:
        return Dataset([])
    return load_dataset(sources.items, methodology, date_order=sources.date_order, notice=options.notice)
