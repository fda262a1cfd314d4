"""Work out one row of a table. These types are also the layout of the JSON that `table` prints."""

from collections import Counter
from collections.abc import Mapping, Sequence
from fractions import Fraction

from msgspec import Struct

from engine.domain.outcomes import Entry
from engine.expressions.functions import plain
from engine.operations.grouping.groups import group_text
from engine.operations.grouping.variables import GroupValue
from engine.operations.table.measures import TableMeasure
from engine.statistics.differences import SampleMean, Verdict, sample_mean, sample_share


class RowDifference(Struct, frozen=True):
    """How a row's items differ from those of the baseline that they are paired with."""

    pairs: int
    baseline: float
    """This is the baseline's mean over those pairs."""
    mean: float
    """This is the mean of the differences, each of which is the row's own value minus the baseline's."""
    low: float | None
    high: float | None
    verdict: Verdict


class TableRow(Struct, frozen=True):
    """The figures of one group of items."""

    group: Mapping[str, GroupValue]
    """This has the group's value for each name that the table is grouped by. It is empty for the row of all items."""
    count: int
    """This many of its items count. Those that `failed` or are `excluded`, by a gate or an editor, are apart."""
    failed: int
    excluded: int
    measured: int
    """This many of those that count have a number. The total and the mean are of these."""
    total: int | float | None
    mean: float | None
    low: float | None
    high: float | None
    shares: dict[str, float]
    """Each share is of the `count`. An item with several values counts in the share of each."""
    share_intervals: dict[str, tuple[float, float] | None]
    difference: RowDifference | None = None
    lost: int = 0
    """This many of the baseline's items have a number, while their pair is absent or has none."""


def table_row(group: Mapping[str, GroupValue], entries: Sequence[Entry], measure: TableMeasure) -> TableRow:
    """Return the figures of a group's entries."""
    counted = [entry.item.id for entry in entries if entry.outcome.calculation]
    failed = sum(map(has_failed, entries))
    numbers = [measure.numbers[item_id] for item_id in counted if item_id in measure.numbers]
    total, average = sum(numbers, Fraction()), _mean_of(numbers, measure) if numbers else None
    shares = {}
    if measure.categories and counted:
        tally = Counter(value for item_id in counted for value in measure.categories.groups_of(item_id))
        shares = {group_text(level): sample_share(tally[level], len(counted)) for level in measure.levels}
    return TableRow(
        group=group,
        count=len(counted),
        failed=failed,
        excluded=len(entries) - len(counted) - failed,
        measured=len(numbers),
        total=(int(total) if total.denominator == 1 else plain(total)) if numbers else None,
        mean=average.mean if average else None,
        low=average.low if average else None,
        high=average.high if average else None,
        shares={level: share.mean for level, share in shares.items()},
        share_intervals={level: share.interval for level, share in shares.items()},
    )


def has_failed(entry: Entry) -> bool:
    """Return whether a failure has left an item with no rating that counts."""
    return entry.outcome.calculation is None and entry.outcome.failure is not None


def _mean_of(numbers: Sequence[Fraction], measure: TableMeasure) -> SampleMean:
    return sample_share(int(sum(numbers)), len(numbers)) if measure.is_a_share else sample_mean(numbers)
