"""A run whose stages, and whose panel's members, may have different servers."""

from collections.abc import Mapping

from engine.domain.settings import Seat
from engine.judge.backends import Backend
from engine.judge.exchange import Deferred, Fault, RawReply, Request


class BySeat:
    def __init__(self, backends: Mapping[Seat, Backend]) -> None:
        self._backends = backends

    async def complete(self, request: Request) -> RawReply | Fault | Deferred:
        return await self._backends[request.seat].complete(request)
