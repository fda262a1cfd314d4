"""Rate items, with stored replies and requests to a model."""

from __future__ import annotations

import asyncio
import math
from collections import deque
from collections.abc import Callable, Iterator, Mapping
from contextlib import AsyncExitStack, closing, contextmanager, suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

from engine.domain.outcomes import Entry
from engine.domain.settings import ModelSlot
from engine.editions.edition import History
from engine.errors import ExpressionError, Notice, RubricateError, RunStopped, count, ignore
from engine.judge.backends import Backend
from engine.judge.backends.batch import BatchBackend
from engine.judge.backends.connection import Connection, connections_by_slot
from engine.judge.backends.endpoint import Client
from engine.judge.backends.health import Health
from engine.judge.backends.live import LiveBackend
from engine.judge.backends.slot_router import SlotRouter
from engine.judge.backends.store import ReplyStore
from engine.judge.backends.stored import StoredBackend
from engine.judge.backends.traffic import Traffic
from engine.judge.cost.budget import Budget, unknown_price_error
from engine.judge.cost.estimate import Estimate
from engine.judge.cost.prices import Prices
from engine.judge.exchange import Request
from engine.judge.item import ItemJudge, ItemProgress
from engine.judge.judges import stage_judges
from engine.judge.tasks import Interruption, finish_all, run_blocking
from engine.operations.run_pool import RunPool
from engine.options import Option
from engine.spec.configs.providers import SlotConfig
from engine.spec.methodology import Methodology
from engine.trees import sha256

_FEWEST_UNDER_WAY = 8  # so that there are others to try when the server keeps refusing one item
_GOLDEN_RATIO = (1 + 5**0.5) / 2
_CANCELLED = "cancelled, with {} in flight. The replies will be stored if the event loop goes on until they come."


@dataclass(frozen=True)
class RunOptions:
    """How a run gets its replies: from where, how many at once, and at what cost."""

    client: Client | None = None
    offline: bool = False
    concurrency: int | None = None
    """The most requests at once to each server. None means the provider's default."""
    store: Path | None = None
    repeats: int = 1
    batch: bool = False
    max_cost: float | None = None
    is_trial: bool = False
    """The run reuses no reply that an edition was made from, and asks for no prose."""
    interruption: Interruption = field(default_factory=Interruption)
    notice: Notice = ignore
    pool: RunPool | None = None
    """Runs on one event loop that are given the same pool share their connections and their pacing."""

    def __post_init__(self) -> None:
        if self.repeats < 1 or (self.concurrency is not None and self.concurrency < 1):
            raise RubricateError("concurrency and repeats must be at least 1.")


class Run:
    """Takes entries (items with their outcomes) through the stages that are due.

    Use each instance for one `judge`, `judge_on_this_loop` or `estimate`.
    """

    def __init__(self, methodology: Methodology, options: RunOptions) -> None:
        self.methodology = methodology
        self._entries: list[Entry] = []
        self._options, self._pool = options, options.pool or RunPool()
        self._connections = connections_by_slot(
            methodology,
            tier=_service_tier(methodology, options),
            concurrency=options.concurrency,
            client=options.client,
            notice=options.notice,
            offline=options.offline,
        )
        self._prices = {
            slot: Prices(methodology.connection.prices, connection.endpoint.provider.price_list, connection.tier)
            for slot, connection in self._connections.items()
        }
        self._budget = Budget(options.max_cost, self._prices)
        addresses = {slot: connection.endpoint.url for slot, connection in self._connections.items()}
        self._judges = stage_judges(methodology, addresses, is_trial=options.is_trial)
        self._judge = ItemJudge(self._judges, options.repeats, self._prices)
        self._traffic = Traffic(self._budget, options.notice, self._pool.changed)
        self._finished: list[Entry] = []
        self._on_finished: Callable[[], object] = lambda: None

    def judge(
        self, entries: list[Entry], on_item_finished: Callable[[], object] = lambda: None
    ) -> tuple[list[Entry], History]:
        """Judge every entry, and return the entries with the prompts' hashes and the usage.

        The entries come in the order in which they finished. If the run stops, the `RunStopped` says how to resume it.
        """
        with self._judging(entries, on_item_finished):
            run_blocking(lambda: self._options.interruption.watch(self._finish(), self._traffic.halt))
        return self._finished, self._history()

    async def judge_on_this_loop(
        self, entries: list[Entry], on_item_finished: Callable[[], object]
    ) -> tuple[list[Entry], History]:
        """Do what `judge` does, on the running event loop.

        If this is cancelled, it ends at once and nothing more is sent. The requests in flight are being paid for, so a
        task stays behind to store their replies.
        """
        with self._judging(entries, on_item_finished):
            task = asyncio.ensure_future(self._finish())
            try:
                await asyncio.wait([task])  # unlike a plain await, this does not pass a cancellation on
            except asyncio.CancelledError:
                self._pool.abandon(task)
                self._options.interruption.give_up_at = math.inf
                if self._options.store and (self._traffic.in_flight or self._options.batch):
                    self._traffic.halt(RunStopped("cancelled."), _CANCELLED)
                else:
                    task.cancel()
                raise
            task.result()
        return self._finished, self._history()

    @contextmanager
    def _judging(self, entries: list[Entry], on_item_finished: Callable[[], object]) -> Iterator[None]:
        """Make the run ready to finish these entries in the block, and add to any stop how to resume."""
        self.require_models_and_prices(entries)
        self._entries, self._on_finished = entries, on_item_finished
        try:
            yield
        except RunStopped as stop:
            raise RunStopped(f"{stop}\n{self._how_to_resume()}") from None

    def _history(self) -> History:
        hashes = {name: sha256(judges[0].instructions) for name, judges in self._judges.by_stage.items()}
        return History(hashes, self._judge.usage(self._budget.lost_requests))

    def share_limit_with(self, earlier: Run) -> None:
        """Count what an earlier run has spent against this run's cost limit."""
        self._budget.carry_on_from(earlier._budget)

    def estimate(self, entries: list[Entry], earlier: Estimate | None = None) -> Estimate:
        """Return the requests that the store cannot answer, with their price. Nothing is sent.

        They are added to any `earlier` run's estimate, except for those that it holds, which will be stored by then.
        """
        self._entries = entries
        estimate = earlier or Estimate()
        stored_by_then, needed_slots = set(estimate.keys), set[ModelSlot]()
        for progress in run_blocking(self._look_in_store):
            estimate.item_ids.append(progress.entry.item.id)
            for request in (*progress.deferred, *self._later_requests(progress)):
                if request.key not in stored_by_then:
                    is_due = request.slot.stage == progress.deferred[0].slot.stage
                    estimate.add(request, self._prices[request.slot], certain=is_due)
                    needed_slots.add(request.slot)
                    if self._options.store:  # an equal request will find this one's reply there
                        stored_by_then.add(request.key)
        for config in self._lacking_models():
            if config.slot in needed_slots:
                provider, model = config.server.provider.name, config.settings.model
                cause = f"{provider} has no model {model}, which is the spec's default for {config.slot.stage}"
                raise RubricateError(f"{cause}. Name one of its own with {Option.MODEL}, or with model in the config.")
        return estimate

    def _later_requests(self, progress: ItemProgress) -> Iterator[Request]:
        """Yield drafts of a waiting item's requests for its later stages, unless a gate is known to be closed."""
        stages, scope = list(self._judges.by_stage), self._judge.scope(progress.entry)
        for name in stages[stages.index(progress.deferred[0].slot.stage) + 1 :]:
            judges = self._judges.for_item(name, progress.entry.item)
            with suppress(ExpressionError):  # a gate that reads outputs still to come may yet open
                if not judges[0].stage.when.holds(scope):
                    continue
            for repeat in range(self._options.repeats if judges[0].stage.rates else 1):
                yield from (judge.draft_request(scope, self._judges.first_sample + repeat) for judge in judges)

    def require_models_and_prices(self, entries: list[Entry]) -> None:
        """Raise if the run may need a model that its provider lacks, or one with no price under a cost limit."""
        options, slots = self._options, self.methodology.slots.items()
        is_limited = options.max_cost is not None and not options.offline
        lacks_a_price = is_limited and not all(self._prices[slot].knows(each.settings.model) for slot, each in slots)
        if lacks_a_price or self._lacking_models():
            # The model's stage may be turned off, or the store may hold all of its replies.
            estimate = Run(self.methodology, replace(options, notice=ignore, pool=None)).estimate(entries)
            if is_limited and estimate.unpriced:
                raise unknown_price_error(sorted(estimate.unpriced))

    def _lacking_models(self) -> list[SlotConfig]:
        """Return the slots that would send the spec's default model to a provider that is known not to have it."""
        if self._options.offline:
            return []
        methodology = self.methodology
        unchosen = (config for slot, config in methodology.slots.items() if not methodology.has_chosen_model(slot))
        return [config for config in unchosen if config.server.provider.lacks(config.settings.model)]

    async def _look_in_store(self) -> list[ItemProgress]:
        """Take each item as far as stored replies allow, and return those that need a request."""
        with closing(ReplyStore(self._options.store, create=False)) as store:
            return await self._advance(self._entries, StoredBackend(store))

    async def _finish(self) -> None:
        """Judge every entry offline, in batches or live, as the options say."""
        options, pool = self._options, self._pool
        async with pool, AsyncExitStack() as stack:
            store = pool.store(options.store, create=not options.offline)
            for slot, connection in self._connections.items():
                if connection.endpoint.client:  # it has the caller's connections, and each call may bring another
                    stack.push_async_callback(connection.aclose)
                else:
                    self._connections[slot] = pool.connection(connection)
            if options.offline and store.is_empty:  # no request is worth building
                self._finished = list(map(self._judge.finish_offline, self._entries))
            elif options.offline:
                await self._advance(self._entries, StoredBackend(store))
            elif options.batch:
                await self._finish_in_batches(store)
            else:
                await self._finish_live(store)

    async def _finish_live(self, store: ReplyStore) -> None:
        """Judge every entry, immediately sending each request that the store cannot answer."""
        live = {
            connection: LiveBackend(
                connection,
                self._pool.line(connection),
                store,
                self._traffic,
                Health(store, lambda: backend.has_answered),
            )
            for connection in self._distinct_connections
        }
        backend: StoredBackend = StoredBackend(store, self._by_slot(live))
        # With more items under way than requests allowed, the server stays busy while the last items finish.
        at_once = max(3 * sum(connection.concurrency for connection in live) - 2, _FEWEST_UNDER_WAY)
        try:
            await self._advance(_scattered(self._entries), backend, at_once)
        finally:
            for each in live.values():
                each.health.remember_failures()
        for each in live.values():
            each.health.require_any_answer()

    async def _finish_in_batches(self, store: ReplyStore) -> None:
        """Judge every entry in rounds. Each round sends the waiting requests in batches, and waits for the replies."""
        options, entries = self._options, self._entries
        backends = {
            connection: BatchBackend(connection, store, self._budget, options.interruption, options.notice)
            for connection in self._distinct_connections
        }
        while waiting := await self._advance(entries, self._by_slot(backends)):
            requests = [request for progress in waiting for request in progress.deferred]
            for connection, backend in backends.items():
                await backend.fetch([each for each in requests if self._connections[each.slot] is connection])
            entries = [progress.entry for progress in waiting]

    @property
    def _distinct_connections(self) -> list[Connection]:
        """Return each connection once, since model slots with the same server share one."""
        return list(dict.fromkeys(self._connections.values()))

    def _by_slot(self, backends: Mapping[Connection, Backend]) -> Backend:
        """Return a backend that hands each request to the backend of its model slot's connection."""
        return SlotRouter({slot: backends[connection] for slot, connection in self._connections.items()})

    async def _advance(self, entries: list[Entry], backend: Backend, at_once: int = 1) -> list[ItemProgress]:
        """Take each item as far as the backend allows, `at_once` at a time, and return those with a deferred request.

        The others are added to `_finished` and reported.
        """
        untouched, waiting = deque(entries), []

        async def work() -> None:
            """Advance one item after another from the shared queue, until it is empty."""
            try:
                while untouched:
                    self._options.interruption.raise_if_interrupted()
                    progress = await self._judge.advance(untouched.popleft(), backend, offline=self._options.offline)
                    if progress.deferred:
                        waiting.append(progress)
                    else:
                        self._finished.append(progress.entry)
                        self._on_finished()
                    if untouched:
                        await asyncio.sleep(0)  # stored replies never wait, and would starve the loop's other tasks
            finally:
                untouched.clear()  # after an error, nothing new is begun

        await finish_all(work() for _ in range(min(at_once, len(entries))))
        return waiting

    def _how_to_resume(self) -> str:
        """Return the sentences that tell the user of a stopped run what was kept and how to go on."""
        if not (bought := self._budget.replies):
            return "No result was written, and no new reply came in. To go on, run the same command."
        so_far = f"No result was written, and {count(bought, 'reply', 'replies')} came in."
        if self._options.store is None:
            return f"{so_far} With no store, the next run starts afresh."
        return f"{so_far} All are kept in {self._options.store}: run the same command to go on."


def _service_tier(methodology: Methodology, options: RunOptions) -> str:
    """Return the provider's service tier that the run asks for and is priced by.

    It is "batch" for a batch, and otherwise the config's. With a cost limit, "auto" becomes "default".
    """
    tier = "batch" if options.batch else methodology.connection.service_tier
    # With a budget, "auto" is unsafe: an account set to priority would be billed above what is reserved.
    return "default" if tier == "auto" and options.max_cost is not None else tier


def _scattered(entries: list[Entry]) -> list[Entry]:
    """Return the entries in an order that puts neighbours far apart.

    That way, a stretch of items that all fail is not taken for a failing server.
    """
    return [entries[index] for index in sorted(range(len(entries)), key=lambda index: index * _GOLDEN_RATIO % 1)]
