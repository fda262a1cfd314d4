"""The backend that buys each reply with an HTTP request of its own, not in a batch. Requests run concurrently."""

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
from engine.judge.backends.traffic import ServerLine, ServerQueue, Traffic
from engine.judge.backends.warm_up import warm_up_turn
from engine.judge.exchange import Fault, FaultKind, RawReply, Request, RequestId
from engine.options import Option

_WORTH_RETRYING = (FaultKind.TRANSIENT, FaultKind.UNREACHABLE)
_WORTH_A_PAUSE = (FaultKind.BUSY, FaultKind.OVERLOADED)
_RETRIES_WHEN_SINGLED_OUT = 5  # a server near its limit refuses some requests and not others


@dataclass
class _Tries:
    """The history of one request's tries so far."""

    sent_at: list[float] = field(default_factory=list)
    retries: int = 0
    first_overloaded_at: float | None = None
    failed: tuple[RawReply, ...] = ()


class LiveBackend:
    """Sends each request to one server, tries again where that may help, and stores every reply as it comes."""

    def __init__(
        self, connection: Connection, line: ServerLine, store: ReplyStore, traffic: Traffic, health: Health
    ) -> None:
        self.health = health
        self._connection = connection
        self._store = store
        self._traffic = traffic
        self._line = line
        self._queue = ServerQueue(traffic, line, self.health)
        self._unsaved: list[tuple[RequestId, RawReply]] = []

    async def complete(self, request: Request) -> RawReply | Fault:
        """Return the server's reply to the request, or its final fault. An exception halts all of the run's traffic."""
        try:
            return await self._buy(request)
        except Exception as error:
            self._traffic.halt(error)
            raise

    async def _buy(self, request: Request) -> RawReply | Fault:
        """Queue and send the request until a reply is stored, the request fails for good, or the run has to stop.

        A request that is already in an uncollected batch stops the run, so that it is not paid for twice.
        """
        self._store.require_writable()
        if request.key in self._keys_in_open_batches:
            cause = "some of these requests are in a batch that was already submitted."
            raise RunStopped(f"{cause} Add {Option.BATCH} to collect it.")
        tries = _Tries()
        while True:  # a busy server sends the request back to the queue, at no cost to its retries
            async with self._queue.permit(), warm_up_turn(request.cached_prefix, self._line, self._traffic):
                response = await self._send_with_retries(request, tries)
            if isinstance(response, RawReply):
                self.health.record_reply(request, response)
                await self._save(request.id, response)
                return replace(response, failed_tries=tries.failed)
            if response.kind in (FaultKind.STOPS_RUN, FaultKind.UNREACHABLE):
                raise RunStopped(request.slot.named_in(str(response)))
            all_should_wait = response.kind in _WORTH_A_PAUSE and not self._is_singled_out(response, tries)
            if not (all_should_wait and self._queue.pause(response, tries.sent_at[-1])):
                self.health.record_failure(request, response, tries.sent_at[0])
                return replace(response, failed_tries=tries.failed)

    async def _send_with_retries(self, request: Request, tries: _Tries) -> RawReply | Fault:
        """Send the request, and retry after a wait while its fault allows. A wait over LONGEST_WAIT ends that."""
        response = await self._send(request, tries)
        while isinstance(response, Fault) and tries.retries < self._retries_allowed(response, tries):
            wait = backoff(tries.retries) if response.retry_after is None else response.retry_after
            if wait > LONGEST_WAIT:
                break
            tries.retries += 1
            await self._traffic.sleep(wait)
            response = await self._send(request, tries)
        return response

    def _retries_allowed(self, fault: Fault, tries: _Tries) -> int:
        """Return how many retries a request with this fault may have in all."""
        if self._is_singled_out(fault, tries):
            return max(self._connection.retries, _RETRIES_WHEN_SINGLED_OUT)
        return self._connection.retries if fault.kind in _WORTH_RETRYING else 0

    def _is_singled_out(self, fault: Fault, tries: _Tries) -> bool:
        """Tell whether the server reports an overload for this request alone, so that other requests need not wait.

        That is so if the server has answered a request that was sent after this one's first overload.
        """
        since = tries.first_overloaded_at
        return fault.kind is FaultKind.OVERLOADED and since is not None and self._line.last_answered_sent_at > since

    async def _send(self, request: Request, tries: _Tries) -> RawReply | Fault:
        """Send the request once, as soon as the queue allows, and note the try."""
        transport = self._connection.transport
        tries.sent_at.append(await self._queue.start_request(request, is_retry=bool(tries.sent_at)))
        response = await transport.send(request, self._connection.tier)
        self._queue.finish_request(request, response, tries.sent_at[-1])
        if isinstance(response, Fault):
            tries.failed += response.failed_tries
            if response.kind is FaultKind.OVERLOADED and tries.first_overloaded_at is None:
                tries.first_overloaded_at = time.monotonic()
        return response

    async def _save(self, request_id: RequestId, reply: RawReply) -> None:
        """Write a reply to the store. Replies that come in together share one commit."""
        self._unsaved.append((request_id, reply))
        try:
            await asyncio.sleep(0)
        finally:
            replies, self._unsaved = self._unsaved, []
            self._store.add(replies)

    @cached_property
    def _keys_in_open_batches(self) -> set[str]:
        return {key for batch in self._store.open_batches(self._connection.endpoint.url) for key in batch.requests}
