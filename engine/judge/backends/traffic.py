"""When a live request may go out: within the pace, the budget and the server's health, and until the run halts."""

import asyncio
import time
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress

from engine.errors import Notice, RunStopped, count
from engine.judge.backends.health import Health
from engine.judge.backends.pacing import Pacer
from engine.judge.cost.budget import Budget
from engine.judge.exchange import Fault, FaultKind, RawReply, Request

_NOTICEABLE_SECONDS = 5


class Traffic:
    """What all of a run's servers share."""

    def __init__(self, budget: Budget, notice: Notice) -> None:
        self.budget = budget
        self.notice = notice
        self.in_flight = 0
        self._changed = asyncio.Event()
        self._halted_by: Exception | None = None

    def halt(self, cause: Exception) -> None:
        """Send nothing more. What is in flight is still awaited: it is being paid for."""
        if self._halted_by is None:
            self._halted_by = cause
            if self.in_flight:
                self.notice(f"stopping. Waiting for {count(self.in_flight, 'request')} in flight.")
            self.wake()

    async def rest(self, seconds: float) -> None:
        with suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                await self.until(lambda now: False)

    async def until(self, is_ready: Callable[[float], bool], pacer: Pacer | None = None) -> None:
        """It asks again at each change, and when the pacer's pause ends."""
        while self._halted_by is None:
            if is_ready(now := time.monotonic()):
                return
            pause = pacer.resume_at - now if pacer else 0
            with suppress(TimeoutError):
                async with asyncio.timeout(pause if pause > 0 else None):
                    await self._changed.wait()
        raise self._halted_by

    def wake(self) -> None:
        self._changed.set()
        self._changed.clear()


class Lane:
    """The traffic to one server."""

    def __init__(self, traffic: Traffic, concurrency: int, health: Health) -> None:
        self.last_answered = float("-inf")
        """When the latest of the requests that got a reply was sent."""
        self._traffic = traffic
        self._pacer = Pacer(concurrency)
        self._health = health
        self._front_of_queue = asyncio.Lock()
        self._queued = self._places_taken = self._in_flight = 0

    @asynccontextmanager
    async def place(self) -> AsyncIterator[None]:
        """First come, first served. A request keeps its place between tries, so a dead server draws no new work."""
        self._queued += 1
        async with self._front_of_queue:
            await self._traffic.until(lambda now: self._pacer.allows(self._places_taken, now), self._pacer)
        self._queued -= 1
        self._places_taken += 1
        try:
            yield
        finally:
            self._places_taken -= 1
            self._traffic.wake()

    async def depart(self, request: Request, *, is_retry: bool) -> float:
        """Waits until the request may go, and gives the time at which it does."""
        pacer = self._pacer
        await self._traffic.until(lambda now: now >= pacer.resume_at and self._is_clear(request, is_retry), pacer)
        self._traffic.budget.reserve(request)
        self._in_flight += 1
        self._traffic.in_flight += 1
        return time.monotonic()

    def arrive(self, request: Request, response: RawReply | Fault, sent_at: float) -> None:
        self._in_flight -= 1
        self._traffic.in_flight -= 1
        self._traffic.budget.settle(request, response)
        self._traffic.wake()
        if isinstance(response, RawReply):
            self.last_answered = max(self.last_answered, sent_at)
            self._pacer.succeeded()
            self._health.answered(time.monotonic())

    def pause(self, fault: Fault, sent_at: float) -> bool:
        """Everyone waits. False when waiting has stopped being of use."""
        now = time.monotonic()
        if not self._pacer.refused(sent_at, now, fault.retry_after):
            if fault.kind is FaultKind.BUSY:
                raise RunStopped(str(fault))
            return False
        if (wait := self._pacer.resume_at - now) > _NOTICEABLE_SECONDS and not self._in_flight:
            state = "at its rate limit" if fault.kind is FaultKind.BUSY else "overloaded"
            self._traffic.notice(f"the server is {state}. Waiting {wait:.0f} seconds.")
        return True

    def _is_clear(self, request: Request, is_retry: bool) -> bool:
        """A request in flight may yet clear a doubt or free some of the budget. With none, the run stops."""
        # With nothing new left to send, a stop would save nothing and would withhold the result.
        if self._health.in_doubt and (self._queued or not is_retry):
            if not self._in_flight:
                raise self._health.stop()
            return False
        if self._traffic.budget.fits(request):
            return True
        if not self._traffic.in_flight:
            raise self._traffic.budget.reached(request)
        return False
