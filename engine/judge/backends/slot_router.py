"""Routes requests in a run whose stages, or whose panel's members, may have different servers."""

from collections.abc import Mapping

from engine.domain.settings import ModelSlot
from engine.judge.backends import Backend
from engine.judge.exchange import Deferred, Fault, RawReply, Request


class SlotRouter:
    """A backend that hands each request to the backend of its model slot."""

    def __init__(self, backends: Mapping[ModelSlot, Backend]) -> None:
        self._backends = backends

    async def complete(self, request: Request) -> RawReply | Fault | Deferred:
        return await self._backends[request.slot].complete(request)
