"""A run whose stages may have different servers."""

from collections.abc import Mapping

from engine.judge.backends import Backend
from engine.judge.exchange import Deferred, Fault, RawReply, Request


class ByStage:
    def __init__(self, backends: Mapping[str, Backend]) -> None:
        self._backends = backends

    async def complete(self, request: Request) -> RawReply | Fault | Deferred:
        return await self._backends[request.label.stage].complete(request)
