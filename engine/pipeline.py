"""Items in, result out."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import closing, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from engine.config import Config, StrPath
from engine.errors import ExpressionError, Notice, RubricateError, RunStopped, count, ignore
from engine.inputs.items import Dataset
from engine.inputs.ratings import RatingsFile
from engine.judge.batch import drive_in_batches
from engine.judge.driving import Interruption, Line, resume
from engine.judge.endpoint import Client, find_endpoint
from engine.judge.estimate import Estimate
from engine.judge.examiner import Examiner, Verdict
from engine.judge.live import LiveDriver
from engine.judge.prices import Prices
from engine.judge.requests import Work, together
from engine.judge.spending import Budget, attempt_note, totals
from engine.judge.store import Store
from engine.results.assembly import Result, assemble
from engine.results.entry import Entry, source_note, supplied_assessment
from engine.results.samples import adopt_samples
from engine.spec.models import build_model
from engine.spec.rubric import Stage
from engine.trees import Tree, sha256

DEFAULT_CONCURRENCY = 16
_FLEX_TIMEOUT_SECONDS = 900.0


def evaluate(
    dataset: Dataset,
    config: Config,
    *,
    client: Client | None = None,
    ratings: RatingsFile | None = None,
    offline: bool = False,
    concurrency: int = DEFAULT_CONCURRENCY,
    store: StrPath | None = None,
    repeats: int = 1,
) -> Any:
    """Run every item through the methodology. Returns a Pydantic model of the spec's result schema."""
    options = Options(
        client=client, offline=offline, concurrency=concurrency, store=Path(store) if store else None, repeats=repeats
    )
    result = Run(config, start_entries(dataset, config, ratings), options).finish()
    return build_model(config.rubric.result_validator.schema, "Result").model_validate(result.document())


@dataclass(frozen=True)
class Options:
    client: Client | None = None
    offline: bool = False
    concurrency: int = DEFAULT_CONCURRENCY
    store: Path | None = None
    repeats: int = 1
    batch: bool = False
    max_cost: float | None = None
    interruption: Interruption = field(default_factory=Interruption)
    notice: Notice = ignore

    def __post_init__(self) -> None:
        if min(self.concurrency, self.repeats) < 1:
            raise RubricateError("concurrency and repeats must be at least 1.")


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
    """Good for one `finish` or one `estimate`."""

    def __init__(self, config: Config, entries: list[Entry], options: Options) -> None:
        self._config = config
        self._entries = entries
        self._options = options
        self._endpoint = find_endpoint(config, options.client)
        self._examiners = {stage.name: Examiner(config, stage, self._endpoint.url) for stage in config.rubric.stages}
        self._prices = Prices(config.values["prices"])
        self._tier: str = "batch" if options.batch else config.values["service_tier"]
        if self._tier == "auto" and options.max_cost is not None:
            self._tier = "default"  # or an account set to priority would be billed above what is reserved
        self._attempts: dict[str, list[Tree]] = {"bought": [], "reused": []}

    def finish(self, on_entry_done: Callable[[], None] = lambda: None) -> Result:
        options = self._options
        with closing(Store(options.store, create=not options.offline)) as store, closing(self._line(store)) as line:
            jobs = (self._work(entry, store, on_entry_done) for entry in self._entries)
            try:
                if options.batch:
                    drive_in_batches(jobs, line)
                else:
                    LiveDriver(jobs, line).drive()
            except RunStopped as stop:
                raise RunStopped(f"{stop}\n{self._way_on(line.budget.replies)}") from None
        usage: Tree = {kind: totals(attempts) for kind, attempts in self._attempts.items()}
        usage["total"] = totals(attempt for attempts in self._attempts.values() for attempt in attempts)
        usage["lost_requests"] = line.budget.lost_requests
        hashes = {name: sha256(examiner.instructions) for name, examiner in self._examiners.items()}
        return assemble(self._config, self._entries, hashes, {"usage": usage})

    def estimate(self) -> Estimate:
        estimate, stages = Estimate(self._prices, self._tier), self._config.rubric.stages
        with closing(Store(self._options.store, create=False)) as store:
            for entry in self._entries:
                if not (due := resume(self._work(entry, store, lambda: None), None)):
                    continue
                current = self._examiners[due[0].label.stage]
                for request in due:
                    estimate.add(request, current.attempts, certain=True)
                scope = entry.scope(self._config)
                for stage in stages[stages.index(current.stage) + 1 :]:
                    with suppress(ExpressionError):  # a gate that reads outputs still to come may yet open
                        if not stage.when(scope):
                            continue
                    examiner = self._examiners[stage.name]
                    for _ in self._samples(stage):
                        estimate.add(examiner.outline(scope), examiner.attempts, certain=False)
        return estimate

    def _line(self, store: Store) -> Line:
        options, values = self._options, self._config.values
        patient = self._tier == "flex" and "request_timeout_seconds" not in self._config.overrides
        timeout = _FLEX_TIMEOUT_SECONDS if patient else values["request_timeout_seconds"]
        budget, retries = Budget(options.max_cost, self._prices, self._tier), values["api_max_retries"]
        return Line(
            self._endpoint,
            store,
            budget,
            self._tier,
            timeout,
            retries,
            options.concurrency,
            options.interruption,
            options.notice,
        )

    def _way_on(self, bought: int) -> str:
        if not bought:
            return "No result was written, and no new reply came in. To go on, run the same command."
        so_far = f"No result was written, and {count(bought, 'reply', 'replies')} came in."
        if self._options.store is None:
            return f"{so_far} With no store, the next run starts afresh."
        return f"{so_far} All are kept in {self._options.store}: run the same command to go on."

    def _work(self, entry: Entry, store: Store, on_done: Callable[[], None]) -> Work[None]:
        rubric = self._config.rubric
        rated = rubric.rating_stage.output
        for stage in [] if rated in entry.outputs else [*rubric.earlier_stages, rubric.rating_stage]:
            yield from self._stage(entry, stage, store)
        if rated in entry.outputs:
            entry.calculate(self._config)
            for stage in rubric.later_stages:
                yield from self._stage(entry, stage, store)
        on_done()

    def _samples(self, stage: Stage) -> range:
        return range(self._options.repeats if stage.rates else 1)

    def _stage(self, entry: Entry, stage: Stage, store: Store) -> Work[None]:
        scope, examiner, offline = entry.scope(self._config), self._examiners[stage.name], self._options.offline
        try:
            if entry.error or not stage.when(scope):
                return
            asked = yield from together([examiner.ask(scope, store, n, offline=offline) for n in self._samples(stage)])
        except ExpressionError as error:
            entry.error = f"{stage.name}: {error}"
            return
        verdicts = [verdict for verdict in asked if verdict]
        if len(verdicts) == len(asked):
            self._record(entry, stage, verdicts)
        elif entry.calculation is None:
            lack = f"only {len(verdicts)} of {len(asked)} samples are stored" if verdicts else "no ratings"
            entry.error = f"{stage.name}: {lack}, and the run is offline. Use --ratings, or drop --offline."

    def _record(self, entry: Entry, stage: Stage, verdicts: list[Verdict]) -> None:
        replies = [pair for verdict in verdicts for pair in verdict.replies]
        entry.runs[stage.name] = [reply.run for reply, _ in replies if reply.run]
        for reply, reused in replies:
            note = attempt_note(self._prices, reply, stage.name, self._config.values[stage.name]["model"])
            entry.notes.setdefault("attempts", []).append(note)
            self._attempts["reused" if reused else "bought"].append(note)
        if len(verdicts) > 1:
            entry.notes["samples"] = [verdict.output for verdict in verdicts]
        outputs = [verdict.output for verdict in verdicts if verdict.output is not None]
        if len(outputs) < len(verdicts):  # a median of fewer samples would pass for one of all
            entry.error = f"{stage.name}: {next(verdict.failure for verdict in verdicts if verdict.failure)}"
        elif stage.rates:
            entry.notes["rated_by"] = {"source": "model", "model": replies[-1][0].model}
            adopt_samples(self._config, entry, outputs)
        else:
            entry.outputs[stage.output] = outputs[0]
