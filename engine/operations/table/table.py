"""Make the table that a user asks for. `GroupTable` is also the layout of the JSON that `table` prints."""

import math
from collections.abc import Sequence
from typing import Literal

from msgspec import Struct

from engine.domain.criteria import Better
from engine.domain.outcomes import Entry
from engine.editions.edition import Edition
from engine.errors import Notice, RubricateError, first_few
from engine.operations.grouping.expressions import expression_variable, matching
from engine.operations.grouping.groups import group_name, group_text, grouped, named_group
from engine.operations.grouping.variables import RATER, EditionVariables, GroupValue
from engine.operations.skipped_rows import note_skipped_rows
from engine.operations.table import cautions
from engine.operations.table.baselines import Baseline, OtherResult, PartOfResult, baseline_of
from engine.operations.table.measures import TableMeasure, default_measure, table_measure
from engine.operations.table.requirements import UnmetRequirement, row_names, unmet_requirements, unseen_groups
from engine.operations.table.rows import TableRow, has_failed, table_row
from engine.operations.table.worst import ListedItem, worst_items, worst_pairs
from engine.options import Option

RowOrder = Literal["count", "total", "mean", "difference"]
_Group = tuple[dict[str, GroupValue], list[Entry]]


class TableRequest(Struct, frozen=True):
    """What a user asks of a table."""

    by: Sequence[str] = ()
    where: Sequence[str] = ()
    """An item must meet all of these conditions."""
    of: str | None = None
    better: Better | None = None
    baseline: OtherResult | PartOfResult | None = None
    require: Sequence[str] = ()
    sort: RowOrder | None = None
    worst: int = 0
    """This many of the worst items are listed."""


class GroupTable(Struct, frozen=True):
    """An edition's figures by group."""

    of: str
    better: Better
    is_better_assumed: bool
    """Neither the spec nor the user has said which end is good."""
    is_ordered: bool
    """What is measured is a number, or a word on an ordered scale. Otherwise no item is worse than another."""
    is_a_share: bool
    """A number can only be 0 or 1, so a mean is a share, and has Wilson's interval."""
    shares_of: str | None
    by: list[str]
    compares: str | None
    """With a baseline, this says what each difference is, as in "new minus old"."""
    all: TableRow
    rows: list[TableRow]
    items: list[ListedItem]
    unmet: list[UnmetRequirement]
    warnings: list[str]


def make_table(edition: Edition, request: TableRequest, notice: Notice) -> GroupTable:
    """Return the table. Raise if the request names something unknown, or if no item matches."""
    variables, roles = EditionVariables(edition, notice), edition.methodology.spec.items
    by = variables.to_group_by(request.by)
    measure = table_measure(request.of or default_measure(variables, request.by), variables, request.better, notice)
    if request.sort in ("total", "mean") and not measure.numbers:
        remedy = f"Sort by count, or give {Option.OF} a number or a comparison."
        raise RubricateError(f"the rows have no {request.sort} to sort by, since {measure.name} is no number. {remedy}")
    conditions = [expression_variable(source, variables, Option.WHERE, notice) for source in request.where]
    entries = edition.listed
    for condition in conditions:
        entries = matching(entries, condition)
    if not entries:
        raise RubricateError(f"no {roles.singular} is left to count. Check {Option.WHERE}.")
    groups = [(named_group(by, key), own) for key, own in grouped(entries, by).items()]
    _note_counting(edition, entries, [own for _, own in groups], notice)
    warnings = [] if RATER in request.by else list(cautions.uneven_raters({group_name(g): own for g, own in groups}))
    if request.baseline is None:
        overall, compares = table_row({}, entries, measure), None
        rows = [table_row(group, own, measure) for group, own in groups if group]
        items = worst_items(entries, measure, roles, request.worst)
    else:
        baseline = baseline_of(request.baseline, entries, variables, measure, notice)
        overall, rows = _paired_rows(baseline, entries, groups)
        pairs = [pair for _, own, other in baseline.matchups(entries) for pair in baseline.pairing.pairs(own, other)]
        items, compares = worst_pairs(pairs, measure, roles, request.worst), baseline.compares
        warnings += [*baseline.warnings, *cautions.chosen_by_ratings([*by, *conditions])]
    group_names = list(rows[0].group) if rows else []
    names = row_names(group_names, list(map(group_text, measure.levels)), is_paired=compares is not None)
    # Where several sides are held against the baseline, all items together have no difference.
    checked = [overall] if overall.difference or compares is None else []
    checked += [row for row in rows if row.count or row.failed or row.lost or not row.excluded]
    unmet = unmet_requirements(request.require, checked, names)
    warnings += unseen_groups(request.require, rows)
    is_ordered = bool(measure.numbers or (measure.categories and measure.categories.ranked))
    if is_ordered and (compares or request.worst or request.sort not in (None, "count")):
        warnings += cautions.assumed_direction(measure)
    return GroupTable(
        of=measure.name,
        better=measure.better,
        is_better_assumed=measure.is_better_assumed,
        is_ordered=is_ordered,
        is_a_share=measure.is_a_share,
        shares_of=measure.categories.name if measure.categories else None,
        by=group_names,
        compares=compares,
        all=overall,
        rows=_sorted(rows, request.sort, measure),
        items=items,
        unmet=unmet,
        warnings=warnings,
    )


def _paired_rows(baseline: Baseline, entries: list[Entry], groups: Sequence[_Group]) -> tuple[TableRow, list[TableRow]]:
    """Return the row of all entries, and one for each group and each side that is held against the baseline."""
    pairing, (first, *others) = baseline.pairing, baseline.matchups(entries)
    whole_baseline = [*first.baseline, *baseline.absent]
    overall = table_row({}, entries, pairing.measure) if others else pairing.row({}, first.own, whole_baseline)
    rows = [
        pairing.row(group | side, own, other)
        for group, members in groups
        for side, own, other in baseline.matchups(members)
        if (group or side) and (own or other)
    ]
    return overall, rows


def _note_counting(edition: Edition, entries: list[Entry], groups: Sequence[list[Entry]], notice: Notice) -> None:
    """Tell the user of failed items, of skipped rows, and of items that are in several groups."""
    if failed := [entry.item.id for entry in entries if has_failed(entry)]:
        notice(f"these failed, and are counted apart, never as zero: {first_few(failed)}.")
    note_skipped_rows(edition, notice)
    if sum(map(len, groups)) > len(entries):
        notice("an item with a list of values counts under each of them, so the rows add up to more than all.")


def _sorted(rows: list[TableRow], order: RowOrder | None, measure: TableMeasure) -> list[TableRow]:
    """Return the rows with the largest count, or the worst total, mean or difference first, if an order is given."""

    def badness(row: TableRow) -> float:
        figures = {"total": row.total, "mean": row.mean, "difference": row.difference.mean if row.difference else None}
        if order == "count":
            return row.count
        return -math.inf if (figure := figures[str(order)]) is None else -measure.sign * figure

    return sorted(rows, key=badness, reverse=True) if order else rows
