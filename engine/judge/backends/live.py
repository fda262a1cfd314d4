"""Send each request to the server now, try again where that may help, and store every reply as it comes."""

import asyncio
import time
from dataclasses import dataclass, field
from functools import cached_property

from msgspec.structs import replace

from engine.errors import RunStopped
from engine.judge.backends.connection import Connection
from engine.judge.backends.health import Health
from engine.judge.backends.pacing import LONGEST_WAIT, backoff
from engine.judge.backends.store import ReplyStore
from engine.judge.backends.traffic import Lane, Traffic
from engine.judge.exchange import Fault, FaultKind, Label, RawReply, Request

_WORTH_RETRYING = (FaultKind.PASSING, FaultKind.UNREACHABLE)
_WORTH_A_PAUSE = (FaultKind.BUSY, FaultKind.OVERLOADED)
_RETRIES_WHEN_SINGLED_OUT = 5  # a server near its limit refuses some requests and not others


@dataclass
class _Tries:
    """Those of one request so far."""

    sent_at: list[float] = field(default_factory=list)
    retries: int = 0
    first_overloaded_at: float | None = None
    failed: tuple[RawReply, ...] = ()


class LiveBackend:
    def __init__(self, connection: Connection, store: ReplyStore, traffic: Traffic) -> None:
        self.health = Health(store)
        self._connection = connection
        self._store = store
        self._traffic = traffic
        self._lane = Lane(traffic, connection.concurrency, self.health)
        self._unsaved: list[tuple[Label, RawReply]] = []

    async def complete(self, request: Request) -> RawReply | Fault:
        try:
            return await self._buy(request)
        except Exception as error:
            self._traffic.halt(error)
            raise

    async def _buy(self, request: Request) -> RawReply | Fault:
        self._store.require_writable()
        if request.label.key in self._in_open_batches:
            cause = "some of these requests are in a batch that was already submitted."
            raise RunStopped(f"{cause} Add --batch to collect it.")
        tries = _Tries()
        while True:  # a busy server sends the request back to the queue, at no cost to its retries
            async with self._lane.place():
                response = await self._send_until_settled(request, tries)
            if isinstance(response, RawReply):
                await self._save(request.label, response)
                return replace(response, failed_tries=tries.failed)
            if response.kind in (FaultKind.STOPS_RUN, FaultKind.UNREACHABLE):
                raise RunStopped(request.slot.named_in(str(response)))
            is_for_all = response.kind in _WORTH_A_PAUSE and not self._is_singled_out(response, tries)
            if not (is_for_all and self._lane.pause(response, tries.sent_at[-1])):
                self.health.failed(request, response, tries.sent_at[0])
                return replace(response, failed_tries=tries.failed)

    async def _send_until_settled(self, request: Request, tries: _Tries) -> RawReply | Fault:
        response = await self._send(request, tries)
        while isinstance(response, Fault) and tries.retries < self._retries_allowed(response, tries):
            wait = backoff(tries.retries) if response.retry_after is None else response.retry_after
            if wait > LONGEST_WAIT:
                break
            tries.retries += 1
            await self._traffic.rest(wait)
            response = await self._send(request, tries)
        return response

    def _retries_allowed(self, fault: Fault, tries: _Tries) -> int:
        if self._is_singled_out(fault, tries):
            return max(self._connection.retries, _RETRIES_WHEN_SINGLED_OUT)
        return self._connection.retries if fault.kind in _WORTH_RETRYING else 0

    def _is_singled_out(self, fault: Fault, tries: _Tries) -> bool:
        """The server has answered others since it first called itself overloaded, so they need not wait for this."""
        since = tries.first_overloaded_at
        return fault.kind is FaultKind.OVERLOADED and since is not None and self._lane.last_answered > since

    async def _send(self, request: Request, tries: _Tries) -> RawReply | Fault:
        transport = self._connection.transport
        tries.sent_at.append(await self._lane.depart(request, is_retry=bool(tries.sent_at)))
        response = await transport.send(request, self._connection.tier)
        self._lane.arrive(request, response, tries.sent_at[-1])
        if isinstance(response, Fault):
            tries.failed += response.failed_tries
            if response.kind is FaultKind.OVERLOADED and tries.first_overloaded_at is None:
                tries.first_overloaded_at = time.monotonic()
        return response

    async def _save(self, label: Label, reply: RawReply) -> None:
        """Replies that come in together share one commit."""
        self._unsaved.append((label, reply))
        try:
            await asyncio.sleep(0)
        finally:
            replies, self._unsaved = self._unsaved, []
            self._store.add(replies)

    @cached_property
    def _in_open_batches(self) -> set[str]:
        return {key for batch in self._store.open_batches(self._connection.endpoint.url) for key in batch.labels}
