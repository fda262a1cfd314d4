"""Lets one request fill a server's cache before the others that begin with the same text go out."""

import asyncio
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress

from engine.judge.backends.traffic import ServerLine, Traffic

_LONGEST_WAIT = 5.0  # a server reads a prompt in seconds, although its model may then think for minutes


@asynccontextmanager
async def warm_up_turn(prefix: str, line: ServerLine, traffic: Traffic) -> AsyncIterator[None]:
    """Wait while the first request with this `Request.cached_prefix` is under way, and then let the block send one."""
    if prefix not in line.warm and prefix in line.first_sent_at:
        with suppress(TimeoutError):
            async with asyncio.timeout(line.first_sent_at[prefix] + _LONGEST_WAIT - time.monotonic()):
                await traffic.wait_until(lambda now: prefix in line.warm)
    line.first_sent_at.setdefault(prefix, time.monotonic())
    try:
        yield
    finally:
        line.warm.add(prefix)  # the permit's release then wakes the others
