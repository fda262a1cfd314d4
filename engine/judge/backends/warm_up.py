"""Lets one request fill a server's cache before the others that begin with the same text go out."""

import asyncio
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress

from engine.judge.backends.traffic import Traffic

_LONGEST_WAIT = 5.0  # a server reads a prompt in seconds, although its model may then think for minutes


class CacheWarmUp:
    """Holds back the requests to one server while the first with their prefix is under way."""

    def __init__(self, traffic: Traffic) -> None:
        self._traffic = traffic
        self._started_at: dict[str, float] = {}
        self._warm = {""}  # a request with no cached prefix never waits

    @asynccontextmanager
    async def turn(self, prefix: str) -> AsyncIterator[None]:
        """Wait until a request with this `Request.cached_prefix` may be sent, and let the block send it."""
        if prefix not in self._warm and prefix in self._started_at:
            with suppress(TimeoutError):
                async with asyncio.timeout(self._started_at[prefix] + _LONGEST_WAIT - time.monotonic()):
                    await self._traffic.wait_until(lambda now: prefix in self._warm)
        self._started_at.setdefault(prefix, time.monotonic())
        try:
            yield
        finally:
            self._warm.add(prefix)  # the permit's release then wakes the others
