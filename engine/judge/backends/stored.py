"""The backend that answers from the reply store, at no cost."""

import asyncio

from engine.judge.backends import Backend
from engine.judge.backends.store import ReplyStore
from engine.judge.exchange import Deferred, Fault, RawReply, Request


class StoredBackend:
    """Answers from the store. Any other request goes to the fallback, or is deferred if there is no fallback."""

    def __init__(self, store: ReplyStore, fallback: Backend | None = None) -> None:
        self._store = store
        self._fallback = fallback
        self.has_answered = False
        """A look-up has found a reply."""

    async def complete(self, request: Request) -> RawReply | Fault | Deferred:
        """Return the stored reply, or the fallback's answer. If the same request is under way, wait for its reply."""
        store, key = self._store, request.key
        while key in store.awaited and self._fallback:
            await store.awaited[key].wait()
        self.has_answered |= bool(replies := store.find(key))
        if stored := request.choose_stored(replies):
            return stored
        if self._fallback is None:
            return Deferred(request)
        if store.path is None:
            return await self._fallback.complete(request)
        store.awaited[key] = asyncio.Event()
        try:
            return await self._fallback.complete(request)
        finally:
            store.awaited.pop(key).set()
