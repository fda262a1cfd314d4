"""The backend that pays nothing."""

from engine.judge.backends import Backend
from engine.judge.backends.store import ReplyStore
from engine.judge.exchange import Deferred, Fault, RawReply, Request


class StoredBackend:
    """Answers from the store. Any other request goes to the backend behind it, or is deferred if there is none."""

    def __init__(self, store: ReplyStore, behind: Backend | None = None) -> None:
        self._store = store
        self._behind = behind

    async def complete(self, request: Request) -> RawReply | Fault | Deferred:
        if stored := request.choose(self._store.find(request.label.key)):
            return stored
        return await self._behind.complete(request) if self._behind else Deferred(request)
