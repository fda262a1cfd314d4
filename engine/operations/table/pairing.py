"""Pair a table's items with those of a baseline, which is another result or another part of the same one."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from statistics import mean

from msgspec import Struct
from msgspec.structs import replace

from engine.domain.outcomes import Entry
from engine.operations.grouping.variables import GroupValue
from engine.operations.table.measures import TableMeasure
from engine.operations.table.rows import RowDifference, TableRow, has_failed, table_row
from engine.statistics.differences import sample_mean, verdict_of


class EntryPair(Struct, frozen=True):
    """The entries of both sides that have one key and a number. Several on one side count by their mean."""

    own: list[Entry]
    baseline: list[Entry]
    own_number: Fraction
    baseline_number: Fraction

    @property
    def difference(self) -> Fraction:
        return self.own_number - self.baseline_number


@dataclass(frozen=True)
class Pairing:
    """A way to pair entries, with what is measured on each side."""

    measure: TableMeasure
    baseline_measure: TableMeasure
    key_of: Callable[[Entry], Hashable | None]
    """An entry is paired with those of the baseline that have its key. One with no key has no pair."""

    def pairs(self, own: Sequence[Entry], baseline: Sequence[Entry]) -> list[EntryPair]:
        """Return a pair for each key under which both sides have a number."""
        ours, theirs = self._by_key(own, self.measure), self._by_key(baseline, self.baseline_measure)
        return [
            EntryPair(entries, theirs[key], _mean(entries, self.measure), _mean(theirs[key], self.baseline_measure))
            for key, entries in ours.items()
            if key in theirs
        ]

    def row(self, group: dict[str, GroupValue], own: Sequence[Entry], baseline: Sequence[Entry]) -> TableRow:
        """Return the figures of the entries in `own` that have a pair, with their difference from the baseline.

        An item of either side that failed counts in `failed`, and one that a gate or an editor dropped in `excluded`.
        """
        pairs = self.pairs(own, baseline)
        row = table_row(group, [entry for pair in pairs for entry in pair.own], self.measure)
        uncounted = [entry for entry in (*own, *baseline) if entry.outcome.calculation is None]
        failed = {entry.item.id for entry in uncounted if has_failed(entry)}
        excluded = {entry.item.id for entry in uncounted} - failed
        accounted_for = {
            self.key_of(each) for each in own if each.item.id in self.measure.numbers or not each.outcome.calculation
        }
        by_key = self._by_key(baseline, self.baseline_measure)
        lost = sum(len(entries) for key, entries in by_key.items() if key not in accounted_for)
        return replace(row, failed=len(failed), excluded=len(excluded), difference=self._difference(pairs), lost=lost)

    def _difference(self, pairs: Sequence[EntryPair]) -> RowDifference | None:
        if not pairs:
            return None
        found = sample_mean([pair.difference for pair in pairs])
        verdict = verdict_of([self.measure.sign * pair.difference for pair in pairs], reach=self._reach)
        baseline = float(mean(pair.baseline_number for pair in pairs))
        return RowDifference(len(pairs), baseline, found.mean, found.low, found.high, verdict)

    @cached_property
    def _reach(self) -> Fraction:
        return reach_of([*self.measure.numbers.values(), *self.baseline_measure.numbers.values()])

    def _by_key(self, entries: Sequence[Entry], measure: TableMeasure) -> dict[Hashable, list[Entry]]:
        by_key = defaultdict[Hashable, list[Entry]](list)
        for entry in entries:
            if entry.item.id in measure.numbers and (key := self.key_of(entry)) is not None:
                by_key[key].append(entry)
        return by_key


def reach_of(numbers: Sequence[Fraction]) -> Fraction:
    """Return the gap between the lowest and the highest of all items' numbers, by which one more pair might differ."""
    return max(numbers) - min(numbers)


def _mean(entries: Sequence[Entry], measure: TableMeasure) -> Fraction:
    return Fraction(sum(measure.numbers[entry.item.id] for entry in entries), len(entries))
