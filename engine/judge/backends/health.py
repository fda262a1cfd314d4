"""Tells a server that fails everything from items that fail on their own.

A streak is the items that have failed since the server last answered. Items are taken from all over the input, so a
long streak is unlikely unless the server is at fault. A rerun sends little but what failed before, so the store
remembers those requests, and they do not count towards a streak.
"""

from collections import defaultdict
from collections.abc import Callable

from msgspec.structs import replace

from engine.domain.settings import ModelSlot
from engine.errors import RunStopped, first_few
from engine.judge.backends.store import ReplyStore
from engine.judge.exchange import Fault, FaultKind, RawReply, Request, RequestId

_FAILURES_FROM_THE_START = 5
_FAILURES_IN_A_ROW = 10
_FAILURES_AND_NOTHING_ELSE = 3
_FLAGS_PER_FAILURE = 5  # a filter mostly objects to the item, but it may object to the instructions


class Health:
    """Tracks one server's answers and failures, to tell when the run should stop sending to it."""

    def __init__(self, store: ReplyStore, has_stored_reply: Callable[[], bool]) -> None:
        """`has_stored_reply` tells whether this run has found any reply in the store."""
        self._store, self._has_stored_reply = store, has_stored_reply
        self._answered_at: float | None = None
        self._failed: dict[RequestId, Fault] = {}
        self._streak: dict[str, Fault] = {}
        """These are the failures since the last answer, by item id."""
        self._cut: dict[ModelSlot, dict[str, Fault]] = defaultdict(dict)
        """For each model that has yet to give a whole reply, these are the faults of its cut ones, by item id."""
        self._has_whole_reply: set[ModelSlot] = set()

    def record_answer(self, now: float) -> None:
        """Note that the server has answered a request, which ends any streak of failures."""
        self._answered_at = now
        self._streak.clear()

    def record_reply(self, request: Request, reply: RawReply) -> None:
        """Note whether a reply was cut short, until its model gives one that is not. Each is paid for in vain.

        Call this before the reply is stored. A request that has a stored reply failed in an earlier run too.
        """
        if request.slot in self._has_whole_reply:
            return
        if (fault := request.cut_in(reply)) is None:
            self._has_whole_reply.add(request.slot)
            self._cut.pop(request.slot, None)
        elif not self._store.find(request.key):
            self._cut[request.slot][request.id.item_id] = fault

    def record_failure(self, request: Request, fault: Fault, first_sent_at: float) -> None:
        """Note that the run gave up on a request.

        The failure joins the streak unless the request was first sent before the last answer, or failed in an earlier
        run too.
        """
        fault = replace(fault, cause=request.slot.named_in(fault.cause))
        self._failed[request.id] = fault
        is_since_last_answer = self._answered_at is None or first_sent_at > self._answered_at
        if is_since_last_answer and not self._store.has_failed(request.key):
            self._streak[request.id.item_id] = fault

    @property
    def in_doubt(self) -> bool:
        """Tell whether the streak of failures is long enough to blame the server. A filter's refusals count less."""
        flags = sum(fault.kind is FaultKind.FLAGGED for fault in self._streak.values())
        failures = len(self._streak) - flags + flags // _FLAGS_PER_FAILURE
        is_failing = failures >= (_FAILURES_IN_A_ROW if self._has_ever_answered else _FAILURES_FROM_THE_START)
        return is_failing or self._always_cut() is not None

    def _always_cut(self) -> ModelSlot | None:
        """Return a model whose replies have all been cut short, if there are enough of them to blame its settings."""
        return next((slot for slot, faults in self._cut.items() if len(faults) >= _FAILURES_FROM_THE_START), None)

    def stop_error(self) -> RunStopped:
        """Return the error that stops a run whose server is in doubt."""
        if slot := self._always_cut():
            *_, fault = self._cut[slot].values()
            cause = f"no reply for {slot.table} is whole ({first_few(list(self._cut[slot]))}): {fault}"
            return RunStopped(f"{cause} Do that first: a cut reply is never reused, so the next run buys these again.")
        hint = " If these items are at fault and the server is not, the next run goes past them."
        return _all_failing_error(self._streak, hint)

    def require_any_answer(self) -> None:
        """Stop a finished run in which several items failed and no reply came, from the server or from the store.

        A result with nothing but a server's failures would only be in the way. A filter's refusals are not counted.
        """
        faults = {
            request_id.item_id: fault
            for request_id, fault in self._failed.items()
            if fault.kind is not FaultKind.FLAGGED
        }
        if not self._has_ever_answered and len(faults) >= _FAILURES_AND_NOTHING_ELSE:
            raise _all_failing_error(faults)

    def remember_failures(self) -> None:
        """Write the failed requests to the store, so that they make no streak in the next run."""
        self._store.add_failures([request_id.key for request_id in self._failed])

    @property
    def _has_ever_answered(self) -> bool:
        """Tell whether this run has had any reply, from the server or from the store."""
        return self._answered_at is not None or self._has_stored_reply()


def _all_failing_error(faults_by_item_id: dict[str, Fault], hint: str = "") -> RunStopped:
    """Return the error that names the failing items and quotes the last fault."""
    last_fault = list(faults_by_item_id.values())[-1]
    return RunStopped(f"every request is failing ({first_few(list(faults_by_item_id))}): {last_fault}{hint}")
