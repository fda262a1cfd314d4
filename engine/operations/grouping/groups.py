"""Sort entries into groups by some variables."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import product
from typing import Any

from engine.domain.ordering import natural_key
from engine.domain.outcomes import Entry
from engine.errors import RubricateError
from engine.operations.grouping.variables import GroupValue, Variable, VariableKind

GroupKey = tuple[GroupValue, ...]
"""A group has one value for each of the variables."""

NO_VALUE = "(none)"
_MOST_GROUPS = 100_000


def grouped(entries: Iterable[Entry], variables: Sequence[Variable]) -> dict[GroupKey, list[Entry]]:
    """Return the entries of each group that has any. An entry with a list of values is in the group of each.

    Groups come in the order of a scale, of numbers or of time, or else with the commonest text first. Raise if there
    are too many.
    """
    groups = defaultdict[GroupKey, list[Entry]](list)
    for entry in entries:
        for key in product(*(variable.groups_of(entry.item.id) for variable in variables)):
            groups[key].append(entry)
            if len(groups) > _MOST_GROUPS:
                raise RubricateError(f"there are over {_MOST_GROUPS:,} groups, which is the limit. Group by less.")
    orders = [_order_of(variable, index, groups) for index, variable in enumerate(variables)]
    ordered = sorted(groups, key=lambda key: [order(value) for order, value in zip(orders, key, strict=True)])
    return {key: groups[key] for key in ordered}


def named_group(variables: Sequence[Variable], key: GroupKey) -> dict[str, GroupValue]:
    """Return a group's value for each variable, by the variable's name."""
    return {variable.name: value for variable, value in zip(variables, key, strict=True)}


def group_text(value: GroupValue) -> str:
    """Return a group's value as it would be typed in an expression, without quotes, or `NO_VALUE` for None."""
    return NO_VALUE if value is None else str(value).lower() if isinstance(value, bool) else str(value)


def group_name(group: Mapping[str, GroupValue]) -> str:
    """Return a group's name for a message, such as "topic = billing, year = 2025", or "all" for that of all items."""
    return ", ".join(f"{name} = {group_text(value)}" for name, value in group.items()) or "all"


def _order_of(variable: Variable, index: int, groups: dict[GroupKey, list[Entry]]) -> Callable[[GroupValue], Any]:
    """Return the sort key for the values of the variable at this index of the groups' keys. None comes last."""
    sizes = Counter[GroupValue]()
    for key, entries in groups.items() if variable.kind is not VariableKind.PERIOD else ():
        sizes[key[index]] += len(entries)

    def sort_key(value: GroupValue) -> Any:
        if value is None:
            return (3,)
        if value in variable.scale:
            return 0, variable.scale.index(value)
        return (2, -sizes[value], natural_key(value)) if isinstance(value, str) else (1, value)

    return sort_key
