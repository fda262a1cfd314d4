"""Decides when a live request may go out, given the pace, the budget, the server's health and any halt of the run."""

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
    """The state that all of a run's servers share: the budget, the requests in flight, and whether to halt."""

    def __init__(self, budget: Budget, notice: Notice, changed: asyncio.Event) -> None:
        """`changed` wakes the waiting requests. Runs that share a `ServerLine` must share it too."""
        self.budget = budget
        self.notice = notice
        self.in_flight = 0
        self._changed = changed
        self._halted_by: Exception | None = None

    def halt(self, cause: Exception, note: str = "stopping. Waiting for {} in flight.") -> None:
        """Stop all further sending. Requests in flight are still awaited, since they are being paid for.

        If there are any, the user gets the `note`, with their number.
        """
        if self._halted_by is None:
            self._halted_by = cause
            if self.in_flight:
                self.notice(note.format(count(self.in_flight, "request")))
            self.wake()

    def raise_if_halted(self) -> None:
        if self._halted_by is not None:
            raise self._halted_by

    async def sleep(self, seconds: float) -> None:
        """Wait for this long. If the run halts meanwhile, raise the exception that halted it at once."""
        with suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                await self.wait_until(lambda now: False)

    async def wait_until(self, is_ready: Callable[[float], bool], pacer: Pacer | None = None) -> None:
        """Wait until `is_ready(now)` holds. If the run halts first, raise the exception that halted it.

        The condition is checked again at each `wake`, and when the pacer's pause ends.
        """
        while self._halted_by is None:
            if is_ready(now := time.monotonic()):
                return
            pause = pacer.resume_at - now if pacer else 0
            with suppress(TimeoutError):
                async with asyncio.timeout(pause if pause > 0 else None):
                    await self._changed.wait()
        raise self._halted_by

    def wake(self) -> None:
        """Have every waiting request check its condition again."""
        self._changed.set()
        self._changed.clear()


class ServerLine:
    """The state of one server that all runs share: its pace, who is next, and what it has cached."""

    def __init__(self, concurrency: int) -> None:
        self.pacer = Pacer(concurrency)
        self.front = asyncio.Lock()
        self.permits_taken = 0
        self.last_answered_sent_at = float("-inf")
        """Of the requests that got a reply, the latest was sent at this time."""
        self.first_sent_at: dict[str, float] = {}
        """The first request with each `Request.cached_prefix` went at this time."""
        self.warm = {""}
        """The server has seen these prefixes. A request with no cached prefix never waits."""


class ServerQueue:
    """One run's requests to one server."""

    def __init__(self, traffic: Traffic, line: ServerLine, health: Health) -> None:
        self._traffic = traffic
        self._line, self._pacer = line, line.pacer
        self._health = health
        self._queued = self._in_flight = 0
        if not (line.permits_taken or line.front.locked()):
            line.pacer.start_afresh()  # or this run would give up at once, because earlier ones did

    @asynccontextmanager
    async def permit(self) -> AsyncIterator[None]:
        """Wait in line for one of the permits that limit concurrent requests, and hold it for the length of the block.

        A request keeps its permit between retries, so that no new requests are started against a dead server.
        """
        self._traffic.raise_if_halted()  # or it would wait its turn only to stop
        self._queued += 1
        async with self._line.front:
            await self._traffic.wait_until(lambda now: self._pacer.allows(self._line.permits_taken, now), self._pacer)
        self._queued -= 1
        self._line.permits_taken += 1
        try:
            yield
        finally:
            self._line.permits_taken -= 1
            self._traffic.wake()

    async def start_request(self, request: Request, *, is_retry: bool) -> float:
        """Wait until the request may be sent, reserve its cost, and return the time at which it goes."""
        pacer = self._pacer
        if not self._traffic.budget.fits(request):
            await self._wait_for_budget(request, is_retry)
        await self._traffic.wait_until(lambda now: now >= pacer.resume_at and self._may_send(request, is_retry), pacer)
        self._traffic.budget.reserve(request)
        self._in_flight += 1
        self._traffic.in_flight += 1
        return time.monotonic()

    async def _wait_for_budget(self, request: Request, is_retry: bool) -> None:
        """Lend the request's permit to other runs, until its own run's budget has room for it."""
        line = self._line
        line.permits_taken -= 1
        self._traffic.wake()
        try:
            await self._traffic.wait_until(
                lambda now: self._may_send(request, is_retry) and line.pacer.allows(line.permits_taken, now), line.pacer
            )
        finally:
            line.permits_taken += 1

    def finish_request(self, request: Request, response: RawReply | Fault, sent_at: float) -> None:
        """Take a request out of flight, charge it to the budget, and report any reply to the pacer and to `Health`."""
        self._in_flight -= 1
        self._traffic.in_flight -= 1
        self._traffic.budget.settle(request, response)
        self._traffic.wake()
        if isinstance(response, RawReply):
            self._line.last_answered_sent_at = max(self._line.last_answered_sent_at, sent_at)
            self._pacer.succeeded()
            self._health.record_answer(time.monotonic())

    def pause(self, fault: Fault, sent_at: float) -> bool:
        """Make all requests to this server wait after a refusal.

        Return False if more waiting would be of no use. A rate limit that outlasts the waiting stops the run instead.
        """
        now = time.monotonic()
        if not self._pacer.refused(sent_at, now, fault.retry_after):
            if fault.kind is FaultKind.BUSY:
                raise RunStopped(str(fault))
            return False
        if (wait := self._pacer.resume_at - now) > _NOTICEABLE_SECONDS and not self._in_flight:
            state = "at its rate limit" if fault.kind is FaultKind.BUSY else "overloaded"
            self._traffic.notice(f"the server is {state}. Waiting {wait:.0f} seconds.")
        return True

    def _may_send(self, request: Request, is_retry: bool) -> bool:
        """Tell whether the server's health and the budget let this request go now.

        If they do not, a request in flight may yet succeed or free some of the budget. With none in flight, raise
        RunStopped. A retry ignores the server's health when no other request is queued.
        """
        # With nothing new left to send, a stop would save nothing and would withhold the result.
        if self._health.in_doubt and (self._queued or not is_retry):
            if not self._in_flight:
                raise self._health.stop_error()
            return False
        if self._traffic.budget.fits(request):
            return True
        if not self._traffic.in_flight:
            raise self._traffic.budget.limit_error(request)
        return False
