"""Order the items by how much they need a person, and track which are done."""

from collections import Counter
from collections.abc import Mapping
from enum import StrEnum, auto

from msgspec import Struct

from engine.domain.outcomes import Entry, Outcome
from engine.spec.methodology import Methodology


class QueueFlag(StrEnum):
    """A state of an item that the queue points out. Items with the first six lead the queue, in this order."""

    FAILED = auto()
    SAME_EVENT = auto()
    UNRATED = auto()
    DISPUTED = auto()
    UNSTABLE = auto()
    CHANGED = auto()
    STALE = auto()
    SHUT_OUT = auto()
    WITHDRAWN = auto()


_URGENT = list(QueueFlag)[:6]


class QueueEntry(Struct, frozen=True):
    """An item in the queue, with its flags and whether a person has finished with it."""

    item_id: str
    entry: Entry
    flags: tuple[QueueFlag, ...]
    is_done: bool


class Queue:
    """A review's items, the most urgent first. The order is fixed at the start, so no item moves as a person works."""

    def __init__(self, entries: Mapping[str, Entry], methodology: Methodology) -> None:
        self._scoring = methodology.scoring
        unsorted = (
            self._queue_entry(item_id, entry, is_checked=False, has_changed=False) for item_id, entry in entries.items()
        )
        self.by_id = {queued.item_id: queued for queued in sorted(unsorted, key=self._sort_key)}

    def update(self, item_id: str, entry: Entry, *, is_checked: bool, has_changed: bool) -> None:
        """Refresh the item's flags and whether it is done.

        `is_checked` says that this review has rated it or decided on it. `has_changed` says that its evidence or the
        levels have changed since then.
        """
        self.by_id[item_id] = self._queue_entry(item_id, entry, is_checked=is_checked, has_changed=has_changed)

    @property
    def done_count(self) -> int:
        return sum(queued.is_done for queued in self.by_id.values())

    @property
    def flag_counts(self) -> Counter[QueueFlag]:
        """Return how many items have each flag."""
        return Counter(flag for queued in self.by_id.values() for flag in queued.flags)

    def _queue_entry(self, item_id: str, entry: Entry, *, is_checked: bool, has_changed: bool) -> QueueEntry:
        """Return the item's `QueueEntry`.

        It is done if it is withdrawn. It is also done if a person has checked it, it needs no further review, and it is
        scored or excluded by a gate.
        """
        outcome, flags = entry.outcome, self._flags(entry.outcome, has_changed)
        is_seen = is_checked or outcome.current.reviewed_by is not None
        is_settled = not (outcome.needs_review or has_changed) and bool(
            outcome.calculation or outcome.is_excluded_by_gate
        )
        return QueueEntry(item_id, entry, flags, QueueFlag.WITHDRAWN in flags or (is_seen and is_settled))

    def _flags(self, outcome: Outcome, has_changed: bool) -> tuple[QueueFlag, ...]:
        """Return the flags that apply, the most urgent first."""
        if outcome.current.withdrawal:
            return (QueueFlag.WITHDRAWN,)
        flags = {
            QueueFlag.FAILED: outcome.failure and not outcome.is_unrated,
            QueueFlag.SAME_EVENT: outcome.same_event_as,
            QueueFlag.UNRATED: outcome.is_unrated,
            QueueFlag.DISPUTED: outcome.is_disputed,
            QueueFlag.UNSTABLE: outcome.is_unstable,
            QueueFlag.CHANGED: outcome.is_outdated or has_changed,
            QueueFlag.STALE: outcome.stale,
            QueueFlag.SHUT_OUT: outcome.is_excluded_by_gate,
        }
        return tuple(flag for flag, applies in flags.items() if applies)

    def _sort_key(self, queued: QueueEntry) -> tuple[int, bool, float]:
        """Return a key that puts urgent flags first, and then the largest scores, whether positive or negative."""
        calculation = queued.entry.outcome.calculation
        rank = next((_URGENT.index(flag) for flag in queued.flags if flag in _URGENT), len(_URGENT))
        size = abs(self._scoring.sort_key(calculation) or 0) if calculation else 0
        return rank, calculation is None, -size
