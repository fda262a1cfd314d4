"""The ways to get a reply: from the store, from a live server, or in a batch."""

from typing import Protocol

from engine.judge.exchange import Deferred, Fault, RawReply, Request


class Backend(Protocol):
    async def complete(self, request: Request) -> RawReply | Fault | Deferred:
        """A Fault concerns this request alone. One that concerns the whole run raises RunStopped."""
