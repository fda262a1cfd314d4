"""Say where records come from: a file or a folder, or rows in memory."""

from dataclasses import dataclass
from pathlib import Path

from engine.trees import Tree


@dataclass(frozen=True, eq=False)
class Rows:
    """Records in memory, such as a DataFrame's. They are read like a JSON array in a file of this `name`."""

    name: str
    headings: list[str]
    """These are all of the columns, even those in which every value is missing."""
    records: list[Tree]
    """The values are JSON's. A record has no key for a missing value."""
    left_out: frozenset[int] = frozenset()
    """The records at these positions are not read."""

    def __str__(self) -> str:
        return self.name


Source = Path | Rows


def place_in_rows(position: int) -> str:
    """Return the place of a record among `Rows`. Positions count from 0, as in a DataFrame."""
    return f"position {position}"
