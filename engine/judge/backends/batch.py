"""Answer in rounds. A request is first deferred; `fetch` sends all of those in batches, and then it is answered."""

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
from engine.judge.exchange import Deferred, Fault, FaultKind, Label, RawReply, Request
from engine.judge.tasks import TICK_SECONDS, Interruption

if TYPE_CHECKING:
    from engine.judge.backends.batch_api import BatchApi

_FIRST_POLL_SECONDS = 0.2
_LONGEST_POLL_SECONDS = 60.0
_STILL_RUNNING = "Batches that were submitted keep running."
_UNANSWERED = Fault(
    FaultKind.PASSING, "the batch ended without a reply to this request.", "Run again.", maybe_billed=True
)


class BatchBackend:
    def __init__(
        self, connection: Connection, store: ReplyStore, budget: Budget, interruption: Interruption, notice: Notice
    ) -> None:
        self._connection = connection
        self._store = store
        self._stored = StoredBackend(store)
        self._budget = budget
        self._interruption = interruption
        self._notice = notice
        self._wanted: dict[str, Request] = {}
        self._fetched: dict[Label, RawReply | Fault] = {}
        self._failures: Counter[str] = Counter()
        self._failed_tries: dict[str, tuple[RawReply, ...]] = {}

    async def complete(self, request: Request) -> RawReply | Fault | Deferred:
        return self._fetched.get(request.label) or await self._stored.complete(request)

    async def fetch(self, requests: Sequence[Request]) -> None:
        self._wanted = {request.label.key: request for request in requests}
        # A stage that is still under way goes over its earlier replies again. The others are done with.
        under_way = {(request.label.item, request.label.stage) for request in requests}
        self._fetched = {label: got for label, got in self._fetched.items() if (label.item, label.stage) in under_way}
        while self._wanted:
            self._store.require_writable()
            batches = await self._adopt()
            batches += await self._submit({key for batch in batches for key in batch.labels})
            await self._await(batches)

    @cached_property
    def _api(self) -> "BatchApi":
        from engine.judge.backends.batch_api import BatchApi

        return BatchApi(self._connection, self._store, next(iter(self._wanted.values())))

    async def _adopt(self) -> list[StoredBatch]:
        """Batches that an earlier run submitted for these requests."""
        stored = self._store.open_batches(self._connection.endpoint.url)
        ours = [batch for batch in stored if not batch.labels.keys().isdisjoint(self._wanted)]
        batches = [batch for batch in ours if await self._api.recover(batch)]
        for batch in batches:
            self._notice(f"waiting for {batch.batch_id}, which was submitted earlier.")
            for key in batch.labels.keys() & self._wanted.keys():
                self._budget.reserve(self._wanted[key])
        return batches

    async def _submit(self, already_out: set[str]) -> list[StoredBatch]:
        affordable: list[Request] = []
        for request in (request for key, request in self._wanted.items() if key not in already_out):
            if not self._budget.fits(request):
                if not affordable and not already_out:
                    raise self._budget.reached(request)
                break
            self._budget.reserve(request)
            affordable.append(request)
        batches = []
        for lines in self._api.split(affordable):
            self._interruption.heed(_STILL_RUNNING)
            batches.append(await self._api.submit(lines))
            self._notice(f"submitted {batches[-1].batch_id} with {count(len(lines), 'request')}. It is safe to stop.")
        return batches

    async def _await(self, batches: list[StoredBatch]) -> None:
        pause = _FIRST_POLL_SECONDS
        while batches := [batch for batch in batches if not await self._collect(batch)]:
            until, pause = time.monotonic() + pause, min(pause * 1.5, _LONGEST_POLL_SECONDS)
            while time.monotonic() < until:
                self._interruption.heed(_STILL_RUNNING)
                await asyncio.sleep(TICK_SECONDS)

    async def _collect(self, stored: StoredBatch) -> bool:
        if (batch := await self._api.finished(stored)) is None:
            return False
        requests = [self._wanted[key] for key in stored.labels if key in self._wanted]
        responses = await self._api.responses(batch, self._wanted)
        paid = [(label, got) for key, label in stored.labels.items() if isinstance(got := responses.get(key), RawReply)]
        self._store.close_batch(stored, paid)
        # Where a line could not be read, the output file has the only copy of a paid reply.
        is_whole = batch.status != "completed" or responses.keys() >= stored.labels.keys()
        files = stored.file_id, batch.error_file_id, batch.output_file_id if is_whole else None
        if left := await self._api.delete_files(*files):
            self._notice(f"{', '.join(left)} could not be deleted from the server. The replies are safe.")
        self._api.require_not_failed(batch)
        for request in requests:
            # Another run with this store may have collected the batch, and deleted its files.
            response = responses.get(request.label.key) or request.choose(self._store.find(request.label.key))
            self._settle(request, response or _UNANSWERED)
        return True

    def _settle(self, request: Request, response: RawReply | Fault) -> None:
        key = request.label.key
        self._budget.settle(request, response)
        if isinstance(response, Fault):
            if response.kind is FaultKind.STOPS_RUN:
                raise RunStopped(request.slot.named_in(str(response)))
            self._failures[key] += 1
            self._failed_tries[key] = self._failed_tries.get(key, ()) + response.failed_tries
            is_final = response.kind in (FaultKind.FAILS_ITEM, FaultKind.FLAGGED)
            if not is_final and self._failures[key] <= self._connection.retries:
                return  # it stays wanted
        self._fetched[request.label] = replace(response, failed_tries=self._failed_tries.pop(key, ()))
        del self._wanted[key]
