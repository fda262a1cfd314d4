"""List the worst of the items that a table covers. `ListedItem` is also their layout in its JSON."""

from collections.abc import Sequence
from heapq import nsmallest

from msgspec import Struct

from engine.domain.outcomes import Entry
from engine.operations.grouping.groups import group_text
from engine.operations.table.measures import TableMeasure
from engine.operations.table.pairing import EntryPair
from engine.spec.keys.rubric import ItemRoles


class ListedItem(Struct, frozen=True):
    """One item, with what was measured of it."""

    id: str
    title: str
    value: float | str
    baseline: float | None = None
    """This is the value of its pair, if the table has a baseline."""


def worst_items(entries: Sequence[Entry], measure: TableMeasure, roles: ItemRoles, most: int) -> list[ListedItem]:
    """Return the entries with the worst numbers. Where words are measured, go by their order, if they have one."""
    if measure.numbers or not (words := measure.categories):
        measured = [entry for entry in entries if entry.item.id in measure.numbers]
        worst = nsmallest(most, measured, key=lambda entry: measure.sign * measure.numbers[entry.item.id])
        return [_listed(entry, roles, float(measure.numbers[entry.item.id])) for entry in worst]
    values = {entry.item.id: words.groups_of(entry.item.id) for entry in entries if entry.outcome.calculation}
    ranks = {value: measure.sign * rank for rank, value in enumerate(words.ranked)}
    counted = (entry for entry in entries if entry.item.id in values)
    worst = nsmallest(most, counted, key=lambda entry: ranks.get(values[entry.item.id][0], len(ranks)))
    return [_listed(entry, roles, "; ".join(map(group_text, values[entry.item.id]))) for entry in worst]


def worst_pairs(pairs: Sequence[EntryPair], measure: TableMeasure, roles: ItemRoles, most: int) -> list[ListedItem]:
    """Return the pairs that differ most for the worse, each under its first item."""
    worst = nsmallest(most, pairs, key=lambda pair: measure.sign * pair.difference)
    return [_listed(pair.own[0], roles, float(pair.own_number), float(pair.baseline_number)) for pair in worst]


def _listed(entry: Entry, roles: ItemRoles, value: float | str, baseline: float | None = None) -> ListedItem:
    return ListedItem(entry.item.id, roles.title_of(entry.item.fields), value, baseline)
