"""Tell a server that fails everything from a few items that fail on their own."""

from engine.errors import RunStopped, first_few
from engine.judge.backends.store import Store
from engine.judge.exchange import Fault, FaultKind

_FAILURES_FROM_THE_START = 3
_FAILURES_IN_A_ROW = 5


class Health:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._has_answered = False
        self._failed: dict[str, str] = {}
        """The items that have failed since the last reply, with the cause."""

    def answered(self) -> None:
        self._has_answered = True
        self._failed.clear()

    def failed(self, item: str, fault: Fault) -> None:
        # A rejection is the item's own fault, unless all that the server has ever said is that one rejection.
        if fault.kind is not FaultKind.FAILS_ITEM or (self._is_unproven and {*self._failed.values()} <= {str(fault)}):
            self._failed[item] = str(fault)

    def in_doubt(self, *, work_remains: bool) -> bool:
        """With nothing left to send, a stop would save nothing and would withhold the result."""
        if self._is_unproven:
            return len(self._failed) >= _FAILURES_FROM_THE_START
        return len(self._failed) >= _FAILURES_IN_A_ROW and work_remains

    def stop(self) -> RunStopped:
        return RunStopped(
            f"every request is failing ({first_few(list(self._failed))}): {list(self._failed.values())[-1]}"
        )

    @property
    def _is_unproven(self) -> bool:
        return not self._has_answered and not self._store.has_answered
