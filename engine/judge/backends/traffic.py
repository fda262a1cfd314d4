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
    def __init__(self, concurrency: int, budget: Budget, health: Health, notice: Notice) -> None:
        self._pacer = Pacer(concurrency)
        self._budget = budget
        self._health = health
        self._notice = notice
        self._front_of_queue = asyncio.Lock()
        self._changed = asyncio.Event()
        self._queued = self._places_taken = self._in_flight = 0
        self._halted_by: Exception | None = None

    def halt(self, cause: Exception) -> None:
        """Send nothing more. What is in flight is still awaited: it is being paid for."""
        if self._halted_by is None:
            self._halted_by = cause
            if self._in_flight:
                self._notice(f"stopping. Waiting for {count(self._in_flight, 'request')} in flight.")
            self._wake()

    @asynccontextmanager
    async def place(self) -> AsyncIterator[None]:
        """First come, first served. A request keeps its place between tries, so a dead server draws no new work."""
        self._queued += 1
        async with self._front_of_queue:
            await self._until(lambda now: self._pacer.allows(self._places_taken, now))
        self._queued -= 1
        self._places_taken += 1
        try:
            yield
        finally:
            self._places_taken -= 1
            self._wake()

    async def rest(self, seconds: float) -> None:
        with suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                await self._until(lambda now: False)

    async def depart(self, request: Request, *, is_retry: bool) -> float:
        """Waits until the request may go, and gives the time at which it does."""
        await self._until(lambda now: now >= self._pacer.resume_at and self._is_clear(request, is_retry))
        self._budget.reserve(request)
        self._in_flight += 1
        return time.monotonic()

    def arrive(self, request: Request, response: RawReply | Fault, sent_at: float) -> None:
        self._in_flight -= 1
        self._budget.settle(request, response)
        self._wake()
        if isinstance(response, RawReply):
            self._pacer.succeeded()
            self._health.answered()
        elif response.kind is FaultKind.BUSY:
            self._slow_down(response, sent_at)

    def give_up(self, request: Request, fault: Fault) -> None:
        self._health.failed(request.label.item, fault)
        if self._health.in_doubt(work_remains=self._queued > 0) and not self._in_flight:
            raise self._health.stop()

    def _slow_down(self, fault: Fault, sent_at: float) -> None:
        now = time.monotonic()
        if not self._pacer.refused(sent_at, now, fault.retry_after):
            raise RunStopped(str(fault))
        if (wait := self._pacer.resume_at - now) > _NOTICEABLE_SECONDS and not self._in_flight:
            self._notice(f"the server is at its rate limit. Waiting {wait:.0f} seconds.")

    def _is_clear(self, request: Request, is_retry: bool) -> bool:
        """A request in flight may yet clear a doubt or free some of the budget. With none, the run stops."""
        in_doubt = self._health.in_doubt(work_remains=not is_retry or self._queued > 0)
        if not in_doubt and self._budget.fits(request):
            return True
        if self._in_flight:
            return False
        raise self._health.stop() if in_doubt else self._budget.reached(request)

    async def _until(self, is_ready: Callable[[float], bool]) -> None:
        while self._halted_by is None:
            if is_ready(now := time.monotonic()):
                return
            pause = self._pacer.resume_at - now
            with suppress(TimeoutError):
                async with asyncio.timeout(pause if pause > 0 else None):
                    await self._changed.wait()
        raise self._halted_by

    def _wake(self) -> None:
        self._changed.set()
        self._changed.clear()
