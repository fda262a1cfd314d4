"""Starts and stops a run's coroutines. One that waits for a paid reply is cancelled only at the time to give up."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Coroutine, Iterable
from dataclasses import dataclass
from typing import Any, TypeVar

from engine.errors import RunStopped

T = TypeVar("T")

TICK_SECONDS = 0.1
"""A wait checks this often whether the user has interrupted the run."""


def run_blocking(work: Callable[[], Coroutine[Any, Any, T]]) -> T:
    """Run a coroutine to its end, even where this thread already runs an event loop, as in a notebook."""
    if not _is_in_event_loop():
        return asyncio.run(work())
    from anyio.from_thread import start_blocking_portal

    with start_blocking_portal() as portal:
        result: T = portal.call(work)
    return result


def _is_in_event_loop() -> bool:
    try:
        return asyncio.get_running_loop().is_running()
    except RuntimeError:
        return False


async def finish_all(awaitables: Iterable[Awaitable[T]]) -> list[T]:
    """Await all of these concurrently, and return their results in order.

    An error is raised only once all have ended.
    """
    waiting = list(awaitables)
    if len(waiting) == 1:
        return [await waiting[0]]
    results = []
    for result in await asyncio.gather(*waiting, return_exceptions=True):
        if isinstance(result, BaseException):
            raise result
        results.append(result)
    return results


@dataclass
class Interruption:
    """The user's request to stop.

    A signal handler sets it, and the run checks it between steps, so that no reply is dropped half-handled.
    """

    give_up_at: float | None = None
    """At this `time.monotonic()`, requests in flight are abandoned. It is None until the user interrupts."""

    def raise_if_interrupted(self, note: str = "") -> None:
        """Raise RunStopped, with the note in its message, if the user has interrupted the run."""
        if self.give_up_at is not None:
            raise RunStopped(f"interrupted. {note}".strip())

    async def watch(self, work: Awaitable[T], halt: Callable[[RunStopped], None]) -> T:
        """Await the work and return its result.

        After an interruption, call `halt`. If the work still runs at `give_up_at`, cancel it and raise RunStopped.
        """
        task = asyncio.ensure_future(work)
        try:
            while not task.done():
                if self.give_up_at is not None:
                    halt(stop := RunStopped("interrupted."))
                    if time.monotonic() > self.give_up_at:
                        raise stop
                await asyncio.wait([task], timeout=TICK_SECONDS)
            return task.result()
        finally:
            task.cancel()
            await asyncio.gather(task, return_exceptions=True)
