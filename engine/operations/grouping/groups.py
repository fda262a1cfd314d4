"""Sort entries into groups by some variables."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from itertools import product
from typing import Any

from engine.domain.ordering import natural_key
from engine.domain.outcomes import Entry
from engine.errors import RubricateError
from engine.operations.grouping.variables import GroupValue, Origin, Variable

GroupKey = tuple[GroupValue, ...]
"""A group has one value for each of the variables."""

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


def _order_of(variable: Variable, index: int, groups: dict[GroupKey, list[Entry]]) -> Callable[[GroupValue], Any]:
    """Return the sort key for the values of the variable at this index of the groups' keys. None comes last."""
    sizes = Counter[GroupValue]()
    for key, entries in groups.items() if variable.origin is not Origin.PERIOD else ():
        sizes[key[index]] += len(entries)

    def sort_key(value: GroupValue) -> Any:
        if value is None:
            return (3,)
        if value in variable.scale:
            return 0, variable.scale.index(value)
        return (2, -sizes[value], natural_key(value)) if isinstance(value, str) else (1, value)

    return sort_key
