"""The ways to get a reply: from the store, from a live server, or in a batch."""

from typing import Protocol

from engine.judge.exchange import Deferred, Fault, RawReply, Request


class Backend(Protocol):
    """A source of replies to requests."""

    async def complete(self, request: Request) -> RawReply | Fault | Deferred:
        """Return the reply to a request, a fault that concerns this request alone, or its deferral.

        A fault that concerns the whole run raises RunStopped.
        """
