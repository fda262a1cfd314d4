"""Turn the arguments of `rate` into a run."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from logging import INFO
from typing import Literal, TypedDict

from msgspec import structs

from engine.domain.outcomes import Entry
from engine.editions.edition import Edition
from engine.errors import RubricateError, quote
from engine.inputs.items import Dataset
from engine.inputs.options import ReadOptions
from engine.inputs.source import Rows, Source, place_in_rows
from engine.judge.backends.endpoint import Client
from engine.operations.advance import EditionInputs
from engine.operations.opening import open_items, open_ratings
from engine.operations.rerating import EVERY_ITEM, Rerating
from engine.operations.resolve import MethodChanges, Policy, Resolved, resolve
from engine.operations.run import RunOptions
from engine.operations.run_job import RunJob
from engine.operations.run_pool import RunPool
from engine.options import DEFAULT_STORE
from engine.report.wording.fields import fields_in_view
from engine.spec.config import StrPath
from engine.spec.configs.parts import FieldChoice
from engine.spec.methodology import Methodology
from engine.spec.shown_fields import needless_hiding
from rubricate._blocking import progress_bar
from rubricate._calls import Names, listed
from rubricate._clients import usable_client
from rubricate._held import Held
from rubricate._matching import RatedRows
from rubricate._messages import log, notice
from rubricate._method import Method, path_of
from rubricate._order import InputRows, Order, made_up_ids, order_by_id
from rubricate._rated import Rated
from rubricate._sources import Given, RatingsLike, RowsLike, each_of, given_rows, reading_of


class RateOptions(TypedDict, total=False):
    """The options of `rate`, `arate` and `estimate`. They are those of the command `run`, with the same defaults.

    - `show` lists the only fields that the model sees, and `hide` those that it must not see, such as gold labels.
    - `model` and `provider` are for every stage. `client` is an `OpenAI` or an `AsyncOpenAI` of your own.
    - `max_cost` stops the call, with an error, before it spends more US dollars. `batch=True` uses the Batch API.
    - `store` is where replies are kept, by default `.rubricate/replies.sqlite`. None keeps and reuses none.
    - `ratings` take the place of a model's: a frame, rows or a path, or a list of those. `offline=True` sends nothing.
    - `repeats` rates each row that many times. `concurrency` limits the requests at once. `limit` takes the first rows.
    - `columns` fills fields from other columns, as in `{"text": "{body}"}`. `skip_invalid=True` goes on without
      invalid rows. `encoding` and `date_order` say how to read a file and its dates.
    - `previous` is a result to carry on. `rerate` (ids, or `"all"`) and `rerate_criteria` have parts of it rated again.

    >>> options: rubricate.RateOptions = {"show": ["reply"], "model": "gpt-5.4", "max_cost": 5}
    >>> by_model = rubric.rate(frame, **options)
    """

    show: Names
    hide: Names
    model: str | None
    provider: str | None
    client: Client | None
    max_cost: float | None
    batch: bool
    store: StrPath | None
    ratings: RatingsLike | None
    offline: bool
    repeats: int
    concurrency: int | None
    limit: int | None
    columns: Mapping[str, str] | None
    skip_invalid: bool
    encoding: str | None
    date_order: Literal["dmy", "mdy"] | None
    previous: Rated | None
    rerate: str | int | Sequence[str | int]
    rerate_criteria: Names


class RateCall:
    """One call of `rate`, `arate` or `estimate`, with its rows and ratings read. Only `arate` has a `pool`."""

    def __init__(
        self,
        method: Method,
        loaded: Methodology,
        rows: RowsLike | None,
        options: RateOptions,
        pool: RunPool | None,
    ) -> None:
        _require_fitting_options(rows, options)
        previous = options.get("previous")
        self._options, self._previous = options, None if previous is None else previous._held
        self._made_up_ids: list[str] = []
        resolved = self._resolved(method, loaded)
        inputs, self._order = self._read(rows, resolved.methodology)
        id_field = resolved.methodology.spec.items.id
        if self._made_up_ids and not resolved.methodology.shown.hides(id_field):
            # A made-up id says nothing of its row, and the same row would be bought again under another.
            resolved = structs.replace(
                resolved, methodology=resolved.methodology.choosing(FieldChoice(hide=[id_field]))
            )
        self.run_options = self._run_options(pool)
        self.job = RunJob(self._previous.last if self._previous else None, resolved, inputs, self.run_options)

    @contextmanager
    def watching(self, due: list[Entry]) -> Iterator[Callable[[], object]]:
        """Log what the model sees, and show a progress bar if the run takes long."""
        methodology = self.job.methodology
        if due and not self.run_options.offline and log.isEnabledFor(INFO):
            log.info(fields_in_view(methodology.shown, (entry.item.fields for entry in due)))
        with progress_bar(len(due), methodology.spec.items.plural) as advance:
            yield advance

    def rated(self, edition: Edition) -> Rated:
        """Return the edition as a result. It is in the order of the rows or the previous result, if that has all."""
        orders = (self._order, self._previous and self._previous.order)
        order = next((each for each in orders if each and each.covers(edition)), None) or order_by_id(edition)
        is_own = self._previous is None or self._previous.is_own
        held = Held(edition, order, is_own=is_own, client=self._options.get("client"))
        held.note_problems()
        return Rated(held)

    def _resolved(self, method: Method, loaded: Methodology) -> Resolved:
        """Return the methodology to run under: the rubric's with these options, laid over any previous result's."""
        options, previous = self._options, self._previous
        fields = FieldChoice(listed(options.get("show", ())), listed(options.get("hide", ())))
        if "show" in options and not fields.show:
            raise RubricateError("`show` is empty, so the model would see nothing. List some fields, or leave it out.")
        if fault := needless_hiding(fields):
            raise RubricateError(f"`hide`: {fault}")
        provider, model = options.get("provider"), options.get("model")
        if previous is None:
            with_fields = loaded.choosing(fields)
            with_models = partial(with_fields.on_every_stage, provider=provider, model=model, notice=notice)
            return Resolved(with_fields.kept(("models", provider, model), with_models))
        changes = MethodChanges(method.spec, method.config_file, provider, model, fields, previous.is_own)
        resolved = resolve(previous.last.methodology, changes, Policy.CARRY_ON, previous.label, notice)
        if resolved.put_back:
            notice(resolved.put_back)
        return resolved

    def _read(self, rows: RowsLike | None, methodology: Methodology) -> tuple[EditionInputs, Order | None]:
        """Read the rows and the ratings. Ratings with no ids are matched to the rows, or to the previous result."""
        options, rubric, previous = self._options, methodology.spec, self._previous
        columns, encoding, limit = options.get("columns"), options.get("encoding"), options.get("limit")
        if rows is None and previous:
            corrections = previous.corrections(options.get("ratings"), methodology, columns, encoding)
            return EditionInputs(None, corrections, self._rerating(), limit), None
        items = given_rows(rows, "rows", rubric.items.id)
        ratings = [given_rows(*each, rubric.items.id) for each in each_of(options.get("ratings"), "ratings")]
        reading = replace(
            reading_of(columns, encoding, [items, *ratings]),
            date_order=options.get("date_order"),
            skips_invalid=options.get("skip_invalid", False),
        )
        dataset = self._read_items(items, methodology, reading, bool(ratings))
        order = self._order_of(items, dataset, rubric.items.id)
        rated = RatedRows(order, rubric, dict(zip(dataset.origins, dataset.items, strict=True)))
        sources = [rated.matched(each, reading) for each in ratings]
        files = open_ratings(sources, methodology, reading, corrects=previous is not None, beside_items=True)
        return EditionInputs(dataset, files, self._rerating(), limit), order

    def _read_items(
        self, given: Given, methodology: Methodology, reading: ReadOptions, beside_ratings: bool
    ) -> Dataset:
        """Read the rows. Those that join a previous result need ids of their own."""

        def fallback_ids(_: Source, rows: int) -> list[str]:
            if self._previous:
                raise RubricateError(f"{given.source}: has no id column, which rows need to join a `previous` result.")
            self._made_up_ids = made_up_ids(given.levels, rows)
            return self._made_up_ids

        if self._previous and self._previous.order.are_ids_made_up:
            remedy = "Give the rows an id column, or rate old and new rows together: stored replies cost nothing."
            raise RubricateError(f"`previous` was made from rows with no ids, so no row can join it. {remedy}")
        own = replace(reading, adds_to_result=self._previous is not None, fallback_ids=fallback_ids)
        dataset = open_items([given.source], methodology, own, beside_ratings=beside_ratings)
        if not dataset.items:
            notice(f"{given.source}: is empty, so nothing is rated.")
        return dataset

    def _order_of(self, given: Given, dataset: Dataset, id_field: str) -> Order:
        """Return the order of the input's rows."""
        ids: list[str | None]
        if self._made_up_ids:
            ids = list(self._made_up_ids)
        elif isinstance(given.source, Rows):
            id_at = {origin.place: item_id for item_id, origin in dataset.origins.items()}
            ids = [id_at.get(place_in_rows(position)) for position in range(len(given.source.records))]
        else:
            return Order(list(dataset.origins))
        maps = (
            each for each in dataset.options.maps if each.field == id_field and len(each.parts) == len(each.names) == 1
        )
        id_column = next((each.names[0] for each in maps), "")
        return Order(ids, InputRows(1, ids, bool(self._made_up_ids), given.levels, id_column), given.index)

    def _run_options(self, pool: RunPool | None) -> RunOptions:
        options, store = self._options, self._options.get("store", DEFAULT_STORE)
        return RunOptions(
            client=usable_client(options.get("client"), is_blocking=pool is None),
            offline=options.get("offline", False),
            concurrency=options.get("concurrency"),
            store=None if store is None else path_of(store, "store"),
            repeats=options.get("repeats", 1),
            batch=options.get("batch", False),
            max_cost=options.get("max_cost"),
            notice=notice,
            pool=pool,
        )

    def _rerating(self) -> Rerating | None:
        ids, criteria = listed(self._options.get("rerate", ())), listed(self._options.get("rerate_criteria", ()))
        return Rerating(ids or [EVERY_ITEM], criteria, self._options.get("repeats", 1)) if ids or criteria else None


def _require_fitting_options(rows: object, options: RateOptions) -> None:
    """Raise for options that cannot go together."""
    previous = options.get("previous")
    if not isinstance(previous, Rated | None):
        raise RubricateError(f"`previous` must be a result, as `rubricate.open` returns one. It is {quote(previous)}.")
    if previous is None and rows is None:
        raise RubricateError("there are no rows to rate. Give a DataFrame, a list of dicts or a path.")
    if previous is None and ("rerate" in options or "rerate_criteria" in options):
        raise RubricateError("`rerate` and `rerate_criteria` go only with `previous`.")
    if isinstance(options.get("store"), bool):
        raise RubricateError("`store` must be a path, or None to keep no replies.")
    if options.get("batch") and (options.get("offline") or options.get("store", DEFAULT_STORE) is None):
        raise RubricateError("`batch=True` cannot go with `offline=True` or `store=None`.")
