"""Items in, result out."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from engine.config import Config
from engine.errors import RubricateError
from engine.inputs.items import Dataset
from engine.inputs.ratings import RatingsFile
from engine.judge.endpoint import Client, find_endpoint
from engine.judge.examiner import Examiner
from engine.judge.live import drive
from engine.judge.requests import Work
from engine.results.assembly import Result, assemble
from engine.results.entry import Entry, source_note, supplied_assessment
from engine.spec.rubric import Stage
from engine.trees import sha256

DEFAULT_CONCURRENCY = 16


def evaluate(
    dataset: Dataset,
    config: Config,
    *,
    client: Client | None = None,
    ratings: RatingsFile | None = None,
    offline: bool = False,
    concurrency: int = DEFAULT_CONCURRENCY,
) -> Any:
    """Run every item through the methodology. Returns a Pydantic model of the spec's result schema."""
    options = Options(client=client, offline=offline, concurrency=concurrency)
    result = Run(config, start_entries(dataset, config, ratings), options).finish()
    return config.rubric.result_shape.model.model_validate(result.document())


@dataclass(frozen=True)
class Options:
    client: Client | None = None
    offline: bool = False
    concurrency: int = DEFAULT_CONCURRENCY

    def __post_init__(self) -> None:
        if self.concurrency < 1:
            raise RubricateError("concurrency must be at least 1.")


def start_entries(dataset: Dataset, config: Config, ratings: RatingsFile | None) -> list[Entry]:
    """An entry for each item, already rated where the ratings file rates it."""
    rubric = config.rubric
    entries = {item[rubric.items.id]: Entry(item) for item in dataset.items}
    if ratings:
        ratings.require_known(entries)
        ratings.require_whole([criterion.key for criterion in rubric.criteria])
        for name, row in ratings.rows.items():
            if row.scores:
                entries[name].outputs[rubric.rating_stage.output] = supplied_assessment(rubric, ratings, row)
                entries[name].notes["rated_by"] = source_note(ratings, row)
    return list(entries.values())


class Run:
    def __init__(self, config: Config, entries: list[Entry], options: Options) -> None:
        self._config = config
        self._entries = entries
        self._options = options
        self._endpoint = find_endpoint(config, options.client)
        self._examiners = {stage.name: Examiner(config, stage) for stage in config.rubric.stages}

    def finish(self, on_entry_done: Callable[[], None] = lambda: None) -> Result:
        jobs = (self._work(entry, on_entry_done) for entry in self._entries)
        drive(jobs, self._endpoint, self._config.values, self._options.concurrency)
        hashes = {name: sha256(examiner.instructions) for name, examiner in self._examiners.items()}
        return assemble(self._config, self._entries, hashes, {})

    def _work(self, entry: Entry, on_done: Callable[[], None]) -> Work[None]:
        rubric = self._config.rubric
        rated = rubric.rating_stage.output
        for stage in [] if rated in entry.outputs else [*rubric.earlier_stages, rubric.rating_stage]:
            yield from self._stage(entry, stage)
        if rated in entry.outputs:
            entry.calculate(self._config)
            for stage in rubric.later_stages:
                yield from self._stage(entry, stage)
        on_done()

    def _stage(self, entry: Entry, stage: Stage) -> Work[None]:
        scope = entry.scope(self._config)
        try:
            if entry.error or not stage.when(scope):
                return
            if self._options.offline:
                if entry.calculation is None:
                    entry.error = (
                        f"{stage.name}: no ratings, and the run is offline. Add a row to --ratings, or drop --offline."
                    )
                return
            verdict = yield from self._examiners[stage.name].ask(scope)
        except RubricateError as error:
            entry.error = f"{stage.name}: {error}"
            return
        entry.runs[stage.name] = [reply.run for reply in verdict.replies if reply.run]
        if verdict.output is None:
            entry.error = f"{stage.name}: {verdict.failure}"
            return
        entry.outputs[stage.output] = verdict.output
        if stage.rates:
            entry.outputs[stage.output] = self._config.rubric.stored_shape(stage).validate(verdict.output)
            entry.notes["rated_by"] = {"source": "model", "model": entry.runs[stage.name][-1]["model"]}
