"""Which items most need a person, and which are done."""

from collections import Counter
from collections.abc import Mapping
from enum import StrEnum, auto

from msgspec import Struct

from engine.domain.failures import FailureKind
from engine.domain.outcomes import Entry, Outcome
from engine.spec.methodology import Methodology


class Flag(StrEnum):
    """The first three lead the queue, in this order."""

    FAILED = auto()
    UNSTABLE = auto()
    CHANGED = auto()
    UNRATED = auto()
    STALE = auto()
    SHUT_OUT = auto()
    WITHDRAWN = auto()


_URGENT = (Flag.FAILED, Flag.UNSTABLE, Flag.CHANGED)


class QueueEntry(Struct, frozen=True):
    name: str
    entry: Entry
    flags: tuple[Flag, ...]
    is_done: bool


class Queue:
    """Its order is that of the start, so that an item stays where it is while a person works."""

    def __init__(self, entries: Mapping[str, Entry], methodology: Methodology, *, is_unrated: bool) -> None:
        self._scoring, self._is_unrated = methodology.scoring, is_unrated
        places = (self._place(name, entry, is_checked=False, has_changed=False) for name, entry in entries.items())
        self.places = {place.name: place for place in sorted(places, key=self._urgency)}

    def update(self, name: str, entry: Entry, *, is_checked: bool, has_changed: bool) -> None:
        self.places[name] = self._place(name, entry, is_checked=is_checked, has_changed=has_changed)

    @property
    def done(self) -> int:
        return sum(place.is_done for place in self.places.values())

    @property
    def flag_counts(self) -> Counter[Flag]:
        return Counter(flag for place in self.places.values() for flag in place.flags)

    def _place(self, name: str, entry: Entry, *, is_checked: bool, has_changed: bool) -> QueueEntry:
        outcome, flags = entry.outcome, self._flags(entry.outcome, has_changed)
        is_seen = is_checked or outcome.current.reviewed_by is not None
        is_settled = not (outcome.needs_review or has_changed) and bool(outcome.calculation or outcome.is_shut_out)
        return QueueEntry(name, entry, flags, Flag.WITHDRAWN in flags or (is_seen and is_settled))

    def _flags(self, outcome: Outcome, has_changed: bool) -> tuple[Flag, ...]:
        if outcome.current.withdrawal:
            return (Flag.WITHDRAWN,)
        awaits_rating = self._is_unrated and outcome.failure is not None and outcome.failure.kind is FailureKind.UNRATED
        flags = {
            Flag.FAILED: outcome.failure and not awaits_rating,
            Flag.UNSTABLE: outcome.is_unstable,
            Flag.CHANGED: outcome.is_outdated or has_changed,
            Flag.UNRATED: awaits_rating,
            Flag.STALE: outcome.stale,
            Flag.SHUT_OUT: outcome.is_shut_out,
        }
        return tuple(flag for flag, applies in flags.items() if applies)

    def _urgency(self, place: QueueEntry) -> tuple[int, bool, float]:
        calculation = place.entry.outcome.calculation
        rank = next((_URGENT.index(flag) for flag in place.flags if flag in _URGENT), len(_URGENT))
        return rank, calculation is None, -abs(self._scoring.sort_key(calculation)) if calculation else 0
