"""Collect the rows of a file that cannot be used, to refuse them together or to skip them and keep them on record."""

from collections import defaultdict

from msgspec import Struct

from engine.domain.skipped import SkippedRow
from engine.errors import RubricateError, count, first_few, grouped, quote
from engine.inputs.cells.totals import is_totals_label
from engine.inputs.options import ReadOptions
from engine.inputs.source import Source
from engine.options import Option

_FAULTS_KEPT = 10_000
_CAUSES_KEPT = 10


class _Fault(Struct, frozen=True):
    """One thing that is wrong with one row. `found` is the value at fault, quoted, or empty."""

    place: str
    id: str | None
    cause: str
    found: str


class BadRows:
    """The faults found while one file is read.

    Add each as it is found, and call `raise_or_skip` at the end. `plural` is what messages call the file's records. If
    `may_be_totals`, an invalid row with an id such as `Total` is taken for a row of totals, and is left out with a
    notice.
    """

    def __init__(self, path: Source, plural: str, options: ReadOptions, *, may_be_totals: bool = True) -> None:
        self.plural = plural
        self._path = path
        self._options = options
        self._may_be_totals = may_be_totals
        self._faults: dict[str, list[_Fault]] = defaultdict(list)
        self._causes: set[str] = set()
        self._totals: dict[str, None] = {}
        self._places_by_marker: dict[str, list[str]] = defaultdict(list)
        self.invalid_totals: list[SkippedRow] = []
        """These invalid rows were left out for an id such as `Total`, which a real item could also have."""
        self.advice: list[str] = []
        """These problems of the whole file may explain its rows' faults. They are shown if no row is valid."""
        self.remedies: list[str] = []
        """Each of these would make some invalid rows valid. An error offers them before it offers to skip rows."""

    def __contains__(self, place: str) -> bool:
        """Return whether the row at this place is left out, for a fault or as a row of totals."""
        return place in self._faults or place in self._totals

    @property
    def places(self) -> list[str]:
        """Return the places of the rows that have a fault so far."""
        return list(self._faults)

    def add(self, place: str, item_id: object, cause: str, found: str = "") -> None:
        """Record a fault of the row at `place`. If `may_be_totals`, an id such as `Total` marks a totals row instead.

        `found` is the value at fault. It is kept apart from `cause`, so that rows with one cause can be grouped. If
        invalid rows are being skipped, only a row's first ten faults are kept. If not, raise once there are too many
        distinct causes.
        """
        item_id = (item_id.strip() or None) if isinstance(item_id, str) else None
        if item_id and self._may_be_totals and is_totals_label(item_id):
            self.add_totals(place)
            self.invalid_totals.append(self._skipped_row([_Fault(place, item_id, cause, found)]))
        elif len(self._faults[place]) < _CAUSES_KEPT or not self._options.skips_invalid:
            self._faults[place].append(_Fault(place, item_id, cause, found))
            self._causes.add(cause)
        if len(self._causes) > _FAULTS_KEPT and not self._options.skips_invalid:
            raise RubricateError(
                *self._problems(), *self._skipping_hint(f"at least {len(self._faults):,} rows are invalid")
            )

    def add_totals(self, place: str) -> None:
        """Record that the row at `place` is left out as a row of totals."""
        self._totals[place] = None

    def add_missing_marker(self, place: str, cell: object) -> None:
        """Record a cell such as NA that counts as blank. Its row stays valid, but the user is told."""
        self._places_by_marker[str(cell).strip()].append(place)

    def raise_or_skip(self, good_rows: int) -> tuple[SkippedRow, ...]:
        """Raise an error that lists the invalid rows, or return them as skipped rows.

        Rows are skipped only if the user has asked for that and at least one row is valid. Either way, first warn of
        rows of totals, and of markers such as NA that were read as blank.
        """
        for marker, places in self._places_by_marker.items():
            self._options.notice(
                f"{self._path}: {first_few(list(dict.fromkeys(places)))}: {quote(marker)} counts as blank."
            )
        if self._totals:
            self._options.notice(f"{self._path}: {first_few(list(self._totals))}: left out, as a row of totals.")
        if self._faults and not good_rows:
            raise RubricateError(
                *self._problems(), *self.advice, *self._skipping_hint("no row is valid", can_skip=False)
            )
        if (bad := len(self._faults)) and not self._options.skips_invalid:
            tally = f"{bad:,} of {count(bad + good_rows, 'row')} {'is' if bad == 1 else 'are'} invalid"
            raise RubricateError(*self._problems(), *self._skipping_hint(tally))
        return tuple(map(self._skipped_row, self._faults.values()))

    def _skipped_row(self, faults: list[_Fault]) -> SkippedRow:
        """Return the `SkippedRow` for one row, given its faults."""
        return SkippedRow(file_name(self._path), faults[0].place, faults[0].id, tuple(map(_cause_with_value, faults)))

    def _problems(self) -> list[str]:
        """Return a message for each cause, with the rows that have it, and then the `remedies`."""
        places_by_cause = defaultdict(list)
        for fault in (fault for faults in self._faults.values() for fault in faults):
            place = fault.place if quote(fault.id) in fault.cause else place_with_id(fault.place, fault.id)
            places_by_cause[fault.cause].append(f"{place} has {fault.found}" if fault.found else place)
        return [*grouped(self._path, places_by_cause), *self.remedies]

    def _skipping_hint(self, tally: str, *, can_skip: bool = True) -> list[str]:
        """Return an error's last line, as a list: `tally`, and what the option to skip invalid rows would do.

        The list is empty if the command has no such option.
        """
        if self._options.skips_invalid is None:
            return []
        effect = "goes on without such rows" if can_skip else "would leave nothing"
        return [f"{self._path}: {tally}. {Option.SKIP_INVALID} {effect}."]


def place_with_id(place: str, item_id: object) -> str:
    """Return a row's place followed by its id, as in `row 3 ('a')`, or the place alone if it has no id."""
    return f"{place} ({quote(item_id)})" if isinstance(item_id, str) and item_id.strip() else place


def file_name(path: Source) -> str:
    """Return the file's name for storing in a result, with `?` for any byte that is not valid text."""
    return path.name.encode(errors="replace").decode()  # a path may hold bytes that are no text


def _cause_with_value(fault: _Fault) -> str:
    """Return a fault's cause, followed by the value at fault if there is one."""
    return f"{fault.cause} It has {fault.found}." if fault.found else fault.cause
