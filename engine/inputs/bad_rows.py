"""The rows of a file that cannot be used: refused together, or skipped and kept on record."""

from collections import defaultdict
from pathlib import Path

from msgspec import Struct

from engine.domain.skipped import SkippedRow
from engine.errors import RubricateError, count, first_few, grouped, quote
from engine.inputs.cells.totals import is_totals_label
from engine.inputs.options import ReadOptions

_FAULTS_KEPT = 10_000
_CAUSES_KEPT = 10


class _Fault(Struct, frozen=True):
    place: str
    id: str | None
    cause: str
    found: str


class BadRows:
    def __init__(self, path: Path, plural: str, options: ReadOptions, *, may_be_totals: bool = True) -> None:
        self.plural = plural
        self._path = path
        self._options = options
        self._may_be_totals = may_be_totals
        self._faults: dict[str, list[_Fault]] = defaultdict(list)
        self._causes: set[str] = set()
        self._totals: dict[str, None] = {}
        self._marks: dict[str, list[str]] = defaultdict(list)
        self.invalid_totals: list[SkippedRow] = []
        """Left out for their label, which a real item could have as its id."""
        self.advice: list[str] = []
        """Problems of the whole file that may lie behind those of its rows."""

    def __contains__(self, place: str) -> bool:
        return place in self._faults or place in self._totals

    def add(self, place: str, name: object, cause: str, found: str = "") -> None:
        """`found` is the value at fault, kept apart so that rows with one cause are grouped."""
        name = name.strip() or None if isinstance(name, str) else None
        if name and self._may_be_totals and is_totals_label(name):
            self.add_totals(place)
            self.invalid_totals.append(self._skipped([_Fault(place, name, cause, found)]))
        elif len(self._faults[place]) < _CAUSES_KEPT or not self._options.skips_invalid:
            self._faults[place].append(_Fault(place, name, cause, found))
            self._causes.add(cause)
        if len(self._causes) > _FAULTS_KEPT and not self._options.skips_invalid:
            raise RubricateError(*self._problems(), *self._offer(f"at least {len(self._faults):,} rows are invalid"))

    def add_totals(self, place: str) -> None:
        self._totals[place] = None

    def add_mark(self, place: str, cell: object) -> None:
        """A cell such as NA does not make its row a bad one, but the user is told."""
        self._marks[str(cell).strip()].append(place)

    def settle(self, good_rows: int) -> tuple[SkippedRow, ...]:
        """Raises, unless the user has asked to go on without them and there is something to go on with."""
        for mark, places in self._marks.items():
            self._options.notice(
                f"{self._path}: {first_few(list(dict.fromkeys(places)))}: {quote(mark)} counts as blank."
            )
        if self._totals:
            self._options.notice(f"{self._path}: {first_few(list(self._totals))}: left out, as a row of totals.")
        if self._faults and not good_rows:
            raise RubricateError(*self._problems(), *self.advice, *self._offer("no row is valid", can_skip=False))
        if (bad := len(self._faults)) and not self._options.skips_invalid:
            tally = f"{bad:,} of {count(bad + good_rows, 'row')} {'is' if bad == 1 else 'are'} invalid"
            raise RubricateError(*self._problems(), *self._offer(tally))
        return tuple(map(self._skipped, self._faults.values()))

    def _skipped(self, faults: list[_Fault]) -> SkippedRow:
        return SkippedRow(file_name(self._path), faults[0].place, faults[0].id, tuple(map(_with_value, faults)))

    def _problems(self) -> list[str]:
        places_by_cause = defaultdict(list)
        for fault in (fault for faults in self._faults.values() for fault in faults):
            place = fault.place if quote(fault.id) in fault.cause else named_place(fault.place, fault.id)
            places_by_cause[fault.cause].append(f"{place} has {fault.found}" if fault.found else place)
        return grouped(self._path, places_by_cause)

    def _offer(self, tally: str, *, can_skip: bool = True) -> list[str]:
        if self._options.skips_invalid is None:
            return []
        remedy = "--skip-invalid goes on without such rows" if can_skip else "--skip-invalid would leave nothing"
        return [f"{self._path}: {tally}. {remedy}."]


def named_place(place: str, name: object) -> str:
    return f"{place} ({quote(name)})" if isinstance(name, str) and name.strip() else place


def file_name(path: Path) -> str:
    return path.name.encode(errors="replace").decode()  # a path may hold bytes that are no text


def _with_value(fault: _Fault) -> str:
    return f"{fault.cause} It has {fault.found}." if fault.found else fault.cause
