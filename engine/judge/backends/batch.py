"""The backend that buys replies through a provider's Batch API."""

import asyncio
import time
from collections import Counter
from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING

from msgspec.structs import replace

from engine.errors import Notice, RunStopped, count
from engine.judge.backends.connection import Connection
from engine.judge.backends.store import ReplyStore, StoredBatch
from engine.judge.backends.stored import StoredBackend
from engine.judge.cost.budget import Budget
from engine.judge.exchange import Deferred, Fault, FaultKind, RawReply, Request, RequestId
from engine.judge.tasks import TICK_SECONDS, Interruption

if TYPE_CHECKING:
    from engine.judge.backends.batch_api import BatchApi

_FIRST_POLL_SECONDS = 0.2
_LONGEST_POLL_SECONDS = 60.0
_SAFE_TO_STOP = "It is safe to stop: the same command collects the replies later."
_STILL_RUNNING = "Batches that were submitted keep running."
_UNANSWERED = Fault(
    FaultKind.TRANSIENT, "the batch ended without a reply to this request.", "Run again.", maybe_billed=True
)


class BatchBackend:
    """Answers requests in rounds, for one server.

    `complete` first defers a request. `fetch` then sends all deferred requests in batches, and after that `complete`
    answers them.
    """

    def __init__(
        self, connection: Connection, store: ReplyStore, budget: Budget, interruption: Interruption, notice: Notice
    ) -> None:
        self._connection = connection
        self._store = store
        self._stored = StoredBackend(store)
        self._budget = budget
        self._interruption = interruption
        self._notice = notice
        self._pending: dict[str, Request] = {}
        self._fetched: dict[RequestId, RawReply | Fault] = {}
        self._failure_counts: Counter[str] = Counter()
        self._failed_tries: dict[str, tuple[RawReply, ...]] = {}

    async def complete(self, request: Request) -> RawReply | Fault | Deferred:
        """Return the fetched or stored response to the request, or defer the request if there is none."""
        return self._fetched.get(request.id) or await self._stored.complete(request)

    async def fetch(self, requests: Sequence[Request]) -> None:
        """Send these requests in batches, and wait until each has a reply or a final fault."""
        self._pending = {request.key: request for request in requests}
        # A stage that is still under way reads its earlier replies again. Those of other stages can go.
        under_way = {(request.id.item_id, request.id.stage) for request in requests}
        self._fetched = {
            request_id: response
            for request_id, response in self._fetched.items()
            if (request_id.item_id, request_id.stage) in under_way
        }
        while self._pending:
            self._store.require_writable()
            batches = await self._resume_batches()
            batches += await self._submit({key for batch in batches for key in batch.requests})
            await self._wait_for(batches)

    @cached_property
    def _api(self) -> "BatchApi":
        """Open the Batch API on first use, so that a run that sends nothing imports no SDK."""
        from engine.judge.backends.batch_api import BatchApi

        return BatchApi(self._connection, self._store, next(iter(self._pending.values())))

    async def _resume_batches(self) -> list[StoredBatch]:
        """Return the batches that an earlier run submitted for pending requests, and reserve their cost."""
        stored = self._store.open_batches(self._connection.endpoint.url)
        ours = [batch for batch in stored if not batch.requests.keys().isdisjoint(self._pending)]
        batches = [batch for batch in ours if await self._api.recover(batch)]
        for batch in batches:
            self._notice(f"waiting for {batch.batch_id}, which was submitted earlier.")
            for key in batch.requests.keys() & self._pending.keys():
                self._budget.reserve(self._pending[key])
        return batches

    async def _submit(self, submitted_keys: set[str]) -> list[StoredBatch]:
        """Submit the pending requests that are in no batch yet, as many as the budget allows.

        Stop the run if the budget allows none and there is no earlier batch to wait for.
        """
        affordable: list[Request] = []
        for request in (request for key, request in self._pending.items() if key not in submitted_keys):
            if not self._budget.fits(request):
                if not affordable and not submitted_keys:
                    raise self._budget.limit_error(request)
                break
            self._budget.reserve(request)
            affordable.append(request)
        batches = []
        for lines in self._api.split(affordable):
            self._interruption.raise_if_interrupted(_STILL_RUNNING)
            batches.append(await self._api.submit(lines))
            self._notice(f"submitted {batches[-1].batch_id} with {count(len(lines), 'request')}. {_SAFE_TO_STOP}")
        return batches

    async def _wait_for(self, batches: list[StoredBatch]) -> None:
        """Poll the batches, less and less often, until all have been collected."""
        pause = _FIRST_POLL_SECONDS
        while batches := [batch for batch in batches if not await self._collect(batch)]:
            until, pause = time.monotonic() + pause, min(pause * 1.5, _LONGEST_POLL_SECONDS)
            while time.monotonic() < until:
                self._interruption.raise_if_interrupted(_STILL_RUNNING)
                await asyncio.sleep(TICK_SECONDS)

    async def _collect(self, stored: StoredBatch) -> bool:
        """Store a finished batch's replies, delete its files and settle its requests. Return False if it still runs.

        A batch that failed or was cancelled stops the run, once its replies are stored.
        """
        if (batch := await self._api.finished(stored)) is None:
            return False
        requests = [self._pending[key] for key in stored.requests if key in self._pending]
        responses = await self._api.responses(batch, self._pending)
        paid = [
            (request_id, reply)
            for key, request_id in stored.requests.items()
            if isinstance(reply := responses.get(key), RawReply)
        ]
        self._store.close_batch(stored, paid)
        # Where a line could not be read, the output file has the only copy of a paid reply.
        is_fully_read = batch.status != "completed" or responses.keys() >= stored.requests.keys()
        files = stored.file_id, batch.error_file_id, batch.output_file_id if is_fully_read else None
        if undeleted := await self._api.delete_files(*files):
            self._notice(f"{', '.join(undeleted)} could not be deleted from the server. The replies are safe.")
        self._api.require_not_failed(batch)
        for request in requests:
            # Another run with this store may have collected the batch, and deleted its files.
            response = responses.get(request.key) or request.choose_stored(self._store.find(request.key))
            self._settle(request, response or _UNANSWERED)
        return True

    def _settle(self, request: Request, response: RawReply | Fault) -> None:
        """Charge a response to the budget, and keep it as the request's answer.

        After a fault that may pass, the request stays pending while it has retries left. A STOPS_RUN fault is raised as
        RunStopped.
        """
        key = request.key
        self._budget.settle(request, response)
        if isinstance(response, Fault):
            if response.kind is FaultKind.STOPS_RUN:
                raise RunStopped(request.slot.named_in(str(response)))
            self._failure_counts[key] += 1
            self._failed_tries[key] = self._failed_tries.get(key, ()) + response.failed_tries
            is_final = response.kind in (FaultKind.FAILS_ITEM, FaultKind.FLAGGED)
            if not is_final and self._failure_counts[key] <= self._connection.retries:
                return  # it stays pending, and goes into the next batch
        self._fetched[request.id] = replace(response, failed_tries=self._failed_tries.pop(key, ()))
        del self._pending[key]
