"""Recognise the row of totals that people put under a table."""

import re
from collections.abc import Mapping, Sequence

_LABEL = re.compile(r"(?:grand |sub ?)?(?:totals?|sum|average|avg|mean|median|count)(?: \([^()]*\))?\W*", re.IGNORECASE)
_NUMBER = re.compile(r"[+-]?\d{1,15}(?:[.,]\d+)?")


def is_totals_label(text: str) -> bool:
    """Return whether text is a label such as `Total` or `Average`."""
    return bool(_LABEL.fullmatch(text))


def is_totals_row(item_id: str, other_cells: Mapping[int, str], rows_above: Sequence[Mapping[int, object]]) -> bool:
    """Return whether a row is a row of totals, given its id, its other cells and the rows above it.

    It is one in two cases. Either it has no id, and a label such as `Total` in another cell. Or its id is blank or such
    a label, each of its other cells is the sum of the column above, and at least one sum exceeds its column's largest
    number.
    """
    if not item_id and any(map(is_totals_label, other_cells.values())):
        return True
    if (item_id and not is_totals_label(item_id)) or not all(map(_NUMBER.fullmatch, other_cells.values())):
        return False
    columns = [
        (_number_or_zero(text), [_number_or_zero(str(cells.get(index))) for cells in rows_above])
        for index, text in other_cells.items()
    ]
    are_sums = all(abs(total - sum(column)) < 0.01 for total, column in columns)
    return are_sums and any(total > max(column) for total, column in columns)


def _number_or_zero(text: str) -> float:
    """Return the number in a cell, with a decimal point or comma, or 0 if it holds none."""
    return float(text.replace(",", ".")) if _NUMBER.fullmatch(text.strip()) else 0
