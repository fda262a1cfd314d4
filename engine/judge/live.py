"""Drive many jobs side by side. One thread makes every decision and stores every reply."""

import queue
import time
from collections import deque
from collections.abc import Iterable
from contextlib import closing, suppress
from dataclasses import dataclass, field
from functools import cached_property

from engine.errors import RunStopped, count
from engine.judge.driving import TICK_SECONDS, Line, resume
from engine.judge.faults import Fault, Reach
from engine.judge.health import Health
from engine.judge.pacing import LONGEST_WAIT, Pacer, backoff
from engine.judge.requests import Answer, Request, Work
from engine.judge.workers import Workers

_NOTICEABLE_SECONDS = 5


@dataclass
class _Job:
    work: Work[None]
    answers: list[Answer | None] = field(default_factory=list)


@dataclass(eq=False)
class _Ticket:
    """A request that still needs its answer."""

    job: _Job
    position: int
    request: Request
    failures: int = 0


@dataclass(eq=False)
class _Flight:
    ticket: _Ticket
    sent_at: float


class LiveDriver:
    def __init__(self, jobs: Iterable[Work[None]], line: Line) -> None:
        self._jobs = iter(jobs)
        self._exhausted = False
        self._line = line
        self._workers = Workers()
        self._pacer = Pacer(line.concurrency)
        self._due: deque[_Ticket] = deque()
        self._backlog = 2 * (line.concurrency - 1) or 1  # keeps every place busy while the last items run their stages
        self._answered: deque[_Job] = deque()
        self._flying: dict[_Flight, None] = {}  # oldest first
        self._resting: dict[_Ticket, float] = {}  # these keep their place, so that a dead server draws no new work
        self._arrivals: queue.SimpleQueue[tuple[_Flight, Answer | Fault | BaseException]] = queue.SimpleQueue()
        self._stop: RunStopped | None = None
        self._health = Health(line.store)

    def drive(self) -> None:
        with closing(self._workers):
            self._loop()
        if self._stop:
            raise self._stop

    def _loop(self) -> None:
        while True:
            try:
                self._dispatch()
            except RunStopped as stop:
                self._halt(stop)
            if not self._flying and (self._stop or (self._exhausted and not self._due and not self._resting)):
                break
            if (give_up_at := self._line.interruption.give_up_at) is not None and time.monotonic() > give_up_at:
                break
            self._receive()

    def _halt(self, stop: RunStopped) -> None:
        """Send nothing more, but wait for what is in flight: it is being paid for."""
        if self._stop is None and self._flying:
            self._line.notice(f"stopping. Waiting for {count(len(self._flying), 'request')} in flight.")
        self._stop = self._stop or stop

    def _dispatch(self) -> None:
        now = time.monotonic()
        for ticket in [ticket for ticket, until in self._resting.items() if until <= now]:
            del self._resting[ticket]
            self._due.appendleft(ticket)
        while not self._stop:
            if self._line.interruption.give_up_at is not None:
                raise RunStopped("interrupted.")
            if self._health.in_doubt(work_remains=bool(self._due) and not self._due[-1].failures):
                if self._flying:
                    return  # one of these may yet clear the doubt
                raise self._health.verdict()
            has_room = self._due and self._pacer.allows(len(self._flying) + len(self._resting), now)
            if has_room and self._line.budget.fits(self._due[0].request):
                self._launch(self._due.popleft())
            elif has_room and not self._flying:
                raise self._line.budget.reached(self._due[0].request)
            elif self._due and not self._arrivals.empty():
                return  # a free place is refilled first; checking replies can wait for a lull
            elif self._answered:
                self._advance(self._answered.popleft())
            elif self._exhausted or len(self._due) >= self._backlog:
                return
            elif work := next(self._jobs, None):
                self._advance(_Job(work))
            else:
                self._exhausted = True

    @cached_property
    def _in_open_batches(self) -> set[str]:
        return {key for batch in self._line.store.open_batches(self._line.endpoint.url) for key in batch.labels}

    def _launch(self, ticket: _Ticket) -> None:
        if ticket.request.label.key in self._in_open_batches:
            raise RunStopped(
                "some of these requests are in a batch that was already submitted. Add --batch to collect it."
            )
        transport, flight = self._line.transport, _Flight(ticket, time.monotonic())

        def send() -> None:
            try:
                self._arrivals.put((flight, transport.send(ticket.request, self._line.tier)))
            except BaseException as error:
                self._arrivals.put((flight, error))

        self._line.budget.reserve(ticket.request)
        self._flying[flight] = None
        self._workers.start(send)

    def _receive(self) -> None:
        pause = self._pacer.resume_at - time.monotonic()
        arrived = []
        with suppress(queue.Empty):
            arrived.append(self._arrivals.get(timeout=pause if 0 < pause < TICK_SECONDS else TICK_SECONDS))
            while True:
                arrived.append(self._arrivals.get_nowait())
        # Even a reply that was given up on is kept.
        self._line.store.add([(f.ticket.request.label, answer) for f, answer in arrived if isinstance(answer, Answer)])
        for flight, outcome in arrived:
            self._workers.note_finished()
            if flight in self._flying:
                self._land(flight, outcome)
        while self._arrivals.empty() and (oldest := next(iter(self._flying), None)):
            if time.monotonic() < oldest.sent_at + self._line.timeout:
                break
            self._land(oldest, self._line.transport.timed_out())

    def _land(self, flight: _Flight, outcome: Answer | Fault | BaseException) -> None:
        del self._flying[flight]
        ticket, now = flight.ticket, time.monotonic()
        if isinstance(outcome, BaseException):
            raise outcome
        self._line.budget.settle(ticket.request, outcome)
        if isinstance(outcome, Answer):
            self._pacer.succeeded()
            self._health.answered()
            self._answer(ticket, outcome)
        elif outcome.reach is Reach.ITEM:
            self._give_up(ticket, outcome)
        elif outcome.reach is Reach.BUSY and self._pacer.refused(flight.sent_at, now, outcome.retry_after):
            self._due.appendleft(ticket)
            if (wait := self._pacer.resume_at - now) > _NOTICEABLE_SECONDS and not self._flying:
                self._line.notice(f"the server is at its rate limit. Waiting {wait:.0f} seconds.")
        elif outcome.reach in (Reach.BUSY, Reach.RUN):
            self._halt(RunStopped(outcome.cause))
        else:
            self._retry(ticket, outcome, now)

    def _retry(self, ticket: _Ticket, fault: Fault, now: float) -> None:
        wait = backoff(ticket.failures) if fault.retry_after is None else fault.retry_after
        ticket.failures += 1
        if ticket.failures <= self._line.retries and wait <= LONGEST_WAIT:
            self._resting[ticket] = now + wait
        elif fault.reach is Reach.UNREACHABLE:
            self._halt(RunStopped(fault.cause))
        else:
            self._give_up(ticket, fault)

    def _give_up(self, ticket: _Ticket, fault: Fault) -> None:
        self._health.failed(ticket.request.label.item, fault)
        self._answer(ticket, Answer(fault=fault.cause))

    def _answer(self, ticket: _Ticket, answer: Answer) -> None:
        job = ticket.job
        job.answers[ticket.position] = answer
        if None not in job.answers:
            self._answered.append(job)

    def _advance(self, job: _Job) -> None:
        requests = resume(job.work, [answer for answer in job.answers if answer] or None)
        job.answers = [None] * len(requests)
        self._due.extend(_Ticket(job, position, request) for position, request in enumerate(requests))
