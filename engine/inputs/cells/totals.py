"""The row of totals that people put under a table."""

import re
from collections.abc import Mapping, Sequence

_LABEL = re.compile(r"(?:grand |sub ?)?(?:totals?|sum|average|avg|mean|median|count)(?: \([^()]*\))?\W*", re.IGNORECASE)
_NUMBER = re.compile(r"[+-]?\d{1,15}(?:[.,]\d+)?")


def is_totals_label(text: str) -> bool:
    """A row under such an id is still read, if it is a valid one."""
    return bool(_LABEL.fullmatch(text))


def is_totals_row(name: str, others: Mapping[int, str], above: Sequence[Mapping[int, object]]) -> bool:
    """It has a label and no id; or, under a label or none, the sums of the rows above, which no such row has."""
    if not name and any(map(is_totals_label, others.values())):
        return True
    if (name and not is_totals_label(name)) or not all(map(_NUMBER.fullmatch, others.values())):
        return False
    columns = [(_number(text), [_number(str(cells.get(index))) for cells in above]) for index, text in others.items()]
    are_sums = all(abs(total - sum(column)) < 0.01 for total, column in columns)
    return are_sums and any(total > max(column) for total, column in columns)


def _number(text: str) -> float:
    return float(text.replace(",", ".")) if _NUMBER.fullmatch(text.strip()) else 0
