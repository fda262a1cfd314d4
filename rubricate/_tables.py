"""Sum up a result by group. The attributes of what is returned are the keys of the command's JSON."""

from __future__ import annotations

from collections.abc import Sequence

from engine.errors import RubricateError
from engine.operations.grouping.groups import group_text
from engine.operations.grouping.variables import GroupValue
from engine.operations.table.baselines import OtherResult, PartOfResult
from engine.operations.table.table import GroupTable, TableRequest, make_table
from engine.report.table_files import table_columns
from engine.report.terminal.printing import one_line, say
from engine.report.terminal.table import print_table
from engine.report.wording.table import unmet_lines
from rubricate._frames import Records, View, shown_as
from rubricate._held import IN_MEMORY, Held
from rubricate._messages import notice


class Table(Records, GroupTable, frozen=True):
    """Figures by group, as `all` and `rows`. Its frame has a row for each group.

    Each row has its `group`, `count`, `failed`, `total`, `mean`, `low`, `high`, `shares` and any `difference`. `items`
    are the worst ones, if they were asked for, and `unmet` are the requirements that do not hold.

    >>> table = rated.table(by="topic")
    >>> table.all.mean, table.rows[0].group, table.rows[0].mean
    (1.25, {'topic': 'billing'}, 1.0)
    """

    _view: View

    @property
    def passed(self) -> bool:
        """Whether every requirement holds for every row. A failed row never lets one pass.

        >>> rated.table(by="topic", require="mean >= 1.5").passed
        False
        """
        return not self.unmet


def baseline_of(
    held: Held, against: Held | None, between: str | None, pair_by: Sequence[str], value: GroupValue
) -> OtherResult | PartOfResult | None:
    """Return the baseline that a table's arguments name, if any. Raise if they do not go together."""
    if against and between:
        raise RubricateError("`against` cannot go with `between`.")
    if bool(between) != bool(pair_by):
        raise RubricateError("`between` and `pair_by` go together.")
    if value is not None and not between:
        raise RubricateError("`baseline` goes only with `between`. To compare with another result, use `against`.")
    if between:
        return PartOfResult(between, pair_by, None if value is None else group_text(value))
    if against is None:
        return None
    if not held.require_same_rows(against, "against", may_differ=True):
        notice("the rows have no ids of their own, so they are paired by their index, or else by position.")
    return OtherResult(against.edition, "the baseline" if against.label == IN_MEMORY else against.label, held.label)


def table_of(held: Held, request: TableRequest) -> Table:
    """Return the table, and log its warnings."""
    if request.sort == "difference" and request.baseline is None:
        raise RubricateError("a difference to sort by needs `against` or `between`.")
    found = make_table(held.edition, request, notice)
    for warning in found.warnings:
        notice(warning)

    def print_all() -> None:
        print_table(found)
        for line in unmet_lines(found):
            say(one_line(line))

    return shown_as(Table, found, View(lambda: table_columns(found), print_all))
