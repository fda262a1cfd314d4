"""Tell a server that fails everything from items that fail on their own.

Items are taken from all over the input, so a streak of failures is unlikely unless the server is at fault. A rerun
sends little but what failed before, so the store remembers those requests, and they make no streak.
"""

from msgspec.structs import replace

from engine.errors import RunStopped, first_few
from engine.judge.backends.store import ReplyStore
from engine.judge.exchange import Fault, FaultKind, Label, Request

_FAILURES_FROM_THE_START = 5
_FAILURES_IN_A_ROW = 10
_FAILURES_AND_NOTHING_ELSE = 3
_FLAGS_TO_A_FAILURE = 5  # a filter mostly objects to the item, but it may object to the instructions


class Health:
    def __init__(self, store: ReplyStore) -> None:
        self._store = store
        self._answered_at: float | None = None
        self._failed: dict[Label, Fault] = {}
        self._streak: dict[str, Fault] = {}
        """By item."""

    def answered(self, now: float) -> None:
        self._answered_at = now
        self._streak.clear()

    def failed(self, request: Request, fault: Fault, first_sent_at: float) -> None:
        label, fault = request.label, replace(fault, cause=request.slot.named_in(fault.cause))
        self._failed[label] = fault
        is_news = self._answered_at is None or first_sent_at > self._answered_at
        if is_news and not self._store.has_failed(label.key):
            self._streak[label.item] = fault

    @property
    def in_doubt(self) -> bool:
        flags = sum(fault.kind is FaultKind.FLAGGED for fault in self._streak.values())
        failures = len(self._streak) - flags + flags // _FLAGS_TO_A_FAILURE
        return failures >= (_FAILURES_IN_A_ROW if self._is_proven else _FAILURES_FROM_THE_START)

    def stop(self) -> RunStopped:
        return _all_failing(self._streak, " If it is these items that fail, the next run goes past them.")

    def require_any_answer(self) -> None:
        """At the end of a run. A result with nothing but a server's failures would only be in the way."""
        faults = {label.item: fault for label, fault in self._failed.items() if fault.kind is not FaultKind.FLAGGED}
        if not self._is_proven and len(faults) >= _FAILURES_AND_NOTHING_ELSE:
            raise _all_failing(faults)

    def remember_failures(self) -> None:
        self._store.add_failures([label.key for label in self._failed])

    @property
    def _is_proven(self) -> bool:
        return self._answered_at is not None or self._store.has_answered


def _all_failing(by_item: dict[str, Fault], hint: str = "") -> RunStopped:
    return RunStopped(f"every request is failing ({first_few(list(by_item))}): {list(by_item.values())[-1]}{hint}")
