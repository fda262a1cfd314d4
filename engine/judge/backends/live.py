"""Send each request to the server now, try again where that may help, and store every reply as it comes."""

import asyncio
from collections.abc import Iterator
from functools import cached_property

from engine.errors import RunStopped
from engine.judge.backends.connection import Connection
from engine.judge.backends.pacing import LONGEST_WAIT, backoff
from engine.judge.backends.store import Store
from engine.judge.backends.traffic import Traffic
from engine.judge.exchange import Fault, FaultKind, Label, RawReply, Request

_WORTH_RETRYING = (FaultKind.PASSING, FaultKind.UNREACHABLE)


class LiveBackend:
    def __init__(self, connection: Connection, store: Store, traffic: Traffic) -> None:
        self._connection = connection
        self._store = store
        self._traffic = traffic
        self._unsaved: list[tuple[Label, RawReply]] = []

    async def complete(self, request: Request) -> RawReply | Fault:
        try:
            return await self._buy(request)
        except Exception as error:
            self._traffic.halt(error)
            raise

    async def _buy(self, request: Request) -> RawReply | Fault:
        if request.label.key in self._in_open_batches:
            cause = "some of these requests are in a batch that was already submitted."
            raise RunStopped(f"{cause} Add --batch to collect it.")
        retries = iter(range(self._connection.retries))
        while True:  # a busy server sends the request back to the queue, at no cost to its retries
            async with self._traffic.place():
                response = await self._send_until_settled(request, retries)
            if isinstance(response, RawReply):
                await self._save(request.label, response)
                return response
            if response.kind in (FaultKind.STOPS_RUN, FaultKind.UNREACHABLE):
                raise RunStopped(str(response))
            if response.kind is not FaultKind.BUSY:
                self._traffic.give_up(request, response)
                return response

    async def _send_until_settled(self, request: Request, retries: Iterator[int]) -> RawReply | Fault:
        response = await self._send(request, is_retry=False)
        while isinstance(response, Fault) and response.kind in _WORTH_RETRYING:
            if (retry := next(retries, None)) is None:
                break
            if (wait := backoff(retry) if response.retry_after is None else response.retry_after) > LONGEST_WAIT:
                break
            await self._traffic.rest(wait)
            response = await self._send(request, is_retry=True)
        return response

    async def _send(self, request: Request, *, is_retry: bool) -> RawReply | Fault:
        transport = self._connection.transport
        sent_at = await self._traffic.depart(request, is_retry=is_retry)
        response = await transport.send(request, self._connection.tier)
        self._traffic.arrive(request, response, sent_at)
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
