"""Drive jobs in rounds: all that is due goes out in batches, and the replies make the next round due."""

import time
from collections import Counter
from collections.abc import Iterable

from engine.errors import RunStopped, count, shorten
from engine.judge.driving import TICK_SECONDS, Line, resume
from engine.judge.faults import Fault, Reach
from engine.judge.requests import Answer, Request, Work
from engine.judge.store import StoredBatch

_FIRST_POLL_SECONDS = 0.2
_LONGEST_POLL_SECONDS = 60.0
_UNANSWERED = Fault(Reach.PASSING, "the batch ended without a reply to this request. Run again.", maybe_billed=True)


def drive_in_batches(jobs: Iterable[Work[None]], line: Line) -> None:
    waiting = [(job, requests) for job in jobs if (requests := resume(job, None))]
    while waiting:
        answers = _Round(line, [request for _, requests in waiting for request in requests]).finish()
        waiting = [(job, due) for job, asked in waiting if (due := resume(job, [answers[r.label.key] for r in asked]))]


class _Round:
    def __init__(self, line: Line, requests: list[Request]) -> None:
        from engine.judge.batch_api import BatchApi

        self._line = line
        self._api = BatchApi(line)
        self._wanted = {request.label.key: request for request in requests}
        self._answers: dict[str, Answer] = {}
        self._failures: Counter[str] = Counter()

    def finish(self) -> dict[str, Answer]:
        while self._wanted:
            batches = self._adopt()
            batches += self._submit({key for batch in batches for key in batch.labels})
            self._await(batches)
        return self._answers

    def _adopt(self) -> list[StoredBatch]:
        """Batches that an earlier run submitted for these requests."""
        stored = self._line.store.open_batches(self._line.endpoint.url)
        ours = [batch for batch in stored if not batch.labels.keys().isdisjoint(self._wanted)]
        batches = [batch for batch in ours if self._api.recover(batch)]
        for batch in batches:
            self._line.notice(f"waiting for {batch.batch_id}, which was submitted earlier.")
            for key in batch.labels.keys() & self._wanted.keys():
                self._line.budget.reserve(self._wanted[key])
        return batches

    def _submit(self, already_out: set[str]) -> list[StoredBatch]:
        from engine.judge.batch_api import split

        affordable: list[Request] = []
        batches = []
        for request in (request for key, request in self._wanted.items() if key not in already_out):
            if not self._line.budget.fits(request):
                if not affordable and not already_out:
                    raise self._line.budget.reached(request)
                break
            self._line.budget.reserve(request)
            affordable.append(request)
        for lines in split(affordable):
            self._heed_interruption()
            batches.append(self._api.submit(lines))
            self._line.notice(
                f"submitted {batches[-1].batch_id} with {count(len(lines), 'request')}. It is safe to stop."
            )
        return batches

    def _await(self, batches: list[StoredBatch]) -> None:
        pause = _FIRST_POLL_SECONDS
        while batches := [batch for batch in batches if not self._collect(batch)]:
            until, pause = time.monotonic() + pause, min(pause * 1.5, _LONGEST_POLL_SECONDS)
            while time.monotonic() < until:
                self._heed_interruption()
                time.sleep(TICK_SECONDS)

    def _collect(self, stored: StoredBatch) -> bool:
        if (batch := self._api.finished(stored)) is None:
            return False
        requests = {key: self._wanted[key] for key in stored.labels if key in self._wanted}
        outcomes = self._api.outcomes(batch, next((request.body["model"] for request in requests.values()), ""))
        paid = [
            (label, reply) for key, label in stored.labels.items() if isinstance(reply := outcomes.get(key), Answer)
        ]
        self._line.store.close_batch(stored, paid)
        if batch.status in ("failed", "cancelled"):
            reasons = " ".join(str(error.message) for error in (batch.errors and batch.errors.data) or [])
            said = shorten(self._line.transport.redacted(reasons), 300)
            raise RunStopped(f"{stored.batch_id} has status {batch.status}. {said}".strip())
        for key, request in requests.items():
            outcome = outcomes.get(key, _UNANSWERED)
            self._line.budget.settle(request, outcome)
            if isinstance(outcome, Fault):
                if outcome.reach is Reach.RUN:
                    raise RunStopped(outcome.cause)
                self._failures[key] += 1
                if outcome.reach is not Reach.ITEM and self._failures[key] <= self._line.retries:
                    continue
                outcome = Answer(fault=outcome.cause)
            self._answers[key] = outcome
            del self._wanted[key]
        return True

    def _heed_interruption(self) -> None:
        if self._line.interruption.give_up_at is not None:
            raise RunStopped("interrupted. Batches that were submitted keep running.")
