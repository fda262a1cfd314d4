"""Hold a ledger in memory by column, with repeated keys resolved and joins made."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from functools import cached_property
from itertools import compress, repeat
from pathlib import Path
from typing import Any, Literal, NamedTuple

from engine.monitor.records import Batch, LedgerReader
from engine.monitor.window import Window, day_of, latest_day
from engine.spec.ledger import LedgerSource, Outcome

_BLANK_ROW = 0  # all None: what a record joins when there is none to join


class _Column(NamedTuple):
    """The key of one column in a LedgerTable."""

    holds: Literal["outcome", "group", "window"]
    name: str = ""
    """This names the group, or the join whose outcome the column holds. It is empty for the record's own outcome."""


_OUTCOME = _Column("outcome")
_IN_WINDOW = _Column("window")
"""This column says whether a record is recent enough to count, or has None if it has no readable date."""


class LedgerTable:
    """One source's records, with a row for each.

    A row counts unless another with the same key supersedes it, or it is dated before the window. A record that is
    dated after the window gets no row, so it supersedes nothing.
    """

    def __init__(
        self, source: LedgerSource, earlier_tables: Mapping[str, "LedgerTable"], window: Window, *, keep_last: bool
    ) -> None:
        """Start an empty table. With `keep_last`, the last record of a repeated key counts, and not the first."""
        self._since, self._end = window.since, None if source.date_is_expiry else window.today
        self.reader = LedgerReader(source, with_dates=bool(self._since or self._end))
        self.row_count = 0
        self.later = 0
        """This counts the records that were left out for being dated after the window."""
        self.counts_later_records = False
        """The window has no start, so every record counts, and some are dated after its end."""
        self._source = source
        self._earlier_tables = earlier_tables
        self._keep_last = keep_last
        self._columns: dict[_Column, list[Any]] = defaultdict(lambda: [None])
        # With one key that is not text, a dict keeps each key's hash. A large one is then quicker.
        self._row_by_key: dict[object, int] = {_BLANK_ROW: _BLANK_ROW}
        self._names: dict[object, object] = {}

    def read(self, folder: Path) -> None:
        """Read the source's ledger from the folder, and add a row for each record."""
        for batch in self.reader.batches(folder / self._source.file):
            batch = self._within_window(batch)
            first_row = self.row_count + 1
            self.row_count += len(batch[self._source.outcome])
            self._add_own_columns(batch)
            for name in self._source.joins:
                self._add_joined_columns(name, batch)
            self._add_keys(batch, range(first_row, self.row_count + 1))

    @property
    def superseded(self) -> int:
        """Count the rows that gave way to another with the same key."""
        return self.row_count + 1 - len(self._row_by_key)

    def counted_rows(self) -> dict[tuple[Outcome, ...], list[int]]:
        """Return the numbers of the rows that count, keyed by (the record's outcome, each joined record's outcome).

        Only the source's `joins_in_formulas` are in the key.
        """
        found: dict[tuple[Outcome, ...], list[int]] = {(): self._rows_by_window[True]}
        for column in (_OUTCOME, *(_Column("outcome", join) for join in self._source.joins_in_formulas)):
            found = {
                (*outcomes, outcome): part
                for outcomes, rows in found.items()
                for outcome, part in self._split(rows, column).items()
            }
        return found

    def members(self, group: str, rows: list[int]) -> Counter[object]:
        """Count how many of these rows belong to each member of a group, such as each agent."""
        return Counter(self._cells(_Column("group", group), rows))

    def outside_window(self) -> tuple[int, int]:
        """Return how many rows, superseded ones aside, are dated before `since`, and how many have no readable date.

        Both are 0 without `since`.
        """
        return len(self._rows_by_window[False]), len(self._rows_by_window[None])

    @cached_property
    def _rows_by_window(self) -> defaultdict[bool | None, list[int]]:
        """Return the rows that are not superseded, grouped by whether they are in the window."""
        _blank, *rows = self._row_by_key.values()
        return self._split(rows, _IN_WINDOW) if self._since else defaultdict(list, {True: rows})

    def _split(self, rows: list[int], column: _Column) -> defaultdict[Any, list[int]]:
        """Group rows by their value in a column."""
        cells, parts = self._columns[column], defaultdict(list)
        for row in rows:
            parts[cells[row]].append(row)
        return parts

    def _cells(self, column: _Column, rows: list[int]) -> list[Any]:
        """Return the rows' values in a column."""
        cells = self._columns[column]
        return [cells[row] for row in rows]

    def _within_window(self, batch: Batch) -> Batch:
        """Return the batch without the records that the window ends before, and note which others are in the window."""
        since, end = self._since, self._end
        if since is None:
            if end and not self.counts_later_records:
                self.counts_later_records = latest_day(batch[self._source.date]) > end
            return batch
        days = list(map(day_of, batch[self._source.date]))
        is_kept = [not (end and day and day > end) for day in days]
        self.later += is_kept.count(False)
        self._columns[_IN_WINDOW] += [day and day >= since for day in compress(days, is_kept)]
        return batch if all(is_kept) else {name: list(compress(values, is_kept)) for name, values in batch.items()}

    def _add_own_columns(self, batch: Batch) -> None:
        """Append what needs no join: each record's outcome and its `own_groups`."""
        self._columns[_OUTCOME] += batch[self._source.outcome]
        for group, field in self._source.own_groups.items():
            batch[field] = list(map(self._names.setdefault, batch[field], batch[field]))  # one copy of each name
            self._columns[_Column("group", group)] += batch[field]

    def _add_joined_columns(self, name: str, batch: Batch) -> None:
        """Follow one join for each record, and append the outcome and the group members of the joined record.

        They are None if no record matches. The outcome is kept only if a formula reads this join.
        """
        join = self._source.joins[name]
        other = self._earlier_tables[join.source]
        rows = list(map(other._row_by_key.get, batch[join.by], repeat(_BLANK_ROW)))
        if name in self._source.joins_in_formulas:
            self._columns[_Column("outcome", name)] += other._cells(_OUTCOME, rows)
        for ours, theirs in self._source.groups_from(name).items():
            self._columns[_Column("group", ours)] += other._cells(_Column("group", theirs), rows)

    def _add_keys(self, batch: Batch, rows: range) -> None:
        """Point each key at the row that counts for it: its last row if `keep_last` is set, or else its first."""
        keyed_rows = zip(_keys(self._source, batch, rows), rows, strict=True)
        if self._keep_last:
            self._row_by_key.update(keyed_rows)
        else:
            for key, row in keyed_rows:
                self._row_by_key.setdefault(key, row)


def _keys(source: LedgerSource, batch: Batch, rows: range) -> Iterable[object]:
    """Return each record's key, by which repeats are found: the values of the source's `key` fields.

    If the source has no `key`, or the record lacks all of its `identity` fields, the key is the row's unique number.
    """
    if not source.key:
        return rows
    parts = [batch[field] for field in source.key]
    keys = parts[0] if len(parts) == 1 else zip(*parts, strict=True)
    if all(batch[source.identity[0]]):
        return keys
    identities = zip(*(batch[field] for field in source.identity), strict=True)
    return [row if set(identity) == {None} else key for key, identity, row in zip(keys, identities, rows, strict=True)]
