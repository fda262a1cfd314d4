"""The backend that answers from the reply store, at no cost."""

from engine.judge.backends import Backend
from engine.judge.backends.store import ReplyStore
from engine.judge.exchange import Deferred, Fault, RawReply, Request


class StoredBackend:
    """Answers from the store. Any other request goes to the fallback, or is deferred if there is no fallback."""

    def __init__(self, store: ReplyStore, fallback: Backend | None = None) -> None:
        self._store = store
        self._fallback = fallback

    async def complete(self, request: Request) -> RawReply | Fault | Deferred:
        if stored := request.choose_stored(self._store.find(request.key)):
            return stored
        return await self._fallback.complete(request) if self._fallback else Deferred(request)
