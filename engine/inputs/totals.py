"""The row of totals that people put under a table."""

import re
from collections.abc import Iterable, Mapping

_LABEL = re.compile(r"(?:grand |sub ?)?(?:totals?|sum|average|avg|mean|median|count)(?: \([^()]*\))?\W*", re.IGNORECASE)
_NUMBER = re.compile(r"[+-]?\d{1,15}(?:[.,]\d+)?")


def is_totals_label(text: str) -> bool:
    """A row under such an id is still read, if it is a valid one."""
    return bool(_LABEL.fullmatch(text))


def is_totals_row(name: str, others: Mapping[int, str], above: Iterable[Mapping[int, object]]) -> bool:
    """It has a label and no id; or it has no id but a label, and holds just the sums of the rows above."""
    if not name and any(map(is_totals_label, others.values())):
        return True
    if (name and not is_totals_label(name)) or not others or not all(map(_NUMBER.fullmatch, others.values())):
        return False
    remainders = {index: _number(text) for index, text in others.items()}
    for cells in above:
        remainders = {index: rest - _number(str(cells.get(index))) for index, rest in remainders.items()}
    return all(abs(rest) < 0.01 for rest in remainders.values())


def _number(text: str) -> float:
    return float(text.replace(",", ".")) if _NUMBER.fullmatch(text.strip()) else 0
