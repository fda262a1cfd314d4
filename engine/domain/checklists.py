"""Checklists: criteria that each item brings with it, in place of or beside the spec's own."""

from collections.abc import Mapping
from typing import Any

from msgspec import Struct

from engine.domain.criteria import Criterion, Level, Scale

CHECKLIST = "checklist"
"""This is the key of the group that holds a checklist's criteria."""
POINTS_MET = "points_met"
POINTS_POSSIBLE = "points_possible"
MET = "met"
NOT_MET = "not_met"
MAX_ENTRIES = 200


class Checklist(Struct, frozen=True):
    """Where a spec finds each item's checklist, and how it reads one entry."""

    field: str
    """This field of the item holds the list of entries."""
    text: str = "criterion"
    points: str = "points"
    """`text` and `points` name the keys of one entry."""
    note: str = ""

    def criteria_of(self, fields: Mapping[str, Any]) -> list[Criterion]:
        """Return a criterion for each entry of the checklist in an item's fields."""
        entries = enumerate(fields[self.field], 1)
        return [entry_criterion(number, entry[self.text], entry[self.points]) for number, entry in entries]


def entry_criterion(number: int, text: str = "", points: float = 0) -> Criterion:
    """Return the criterion, met or not met, for one entry of a checklist.

    Its scale is nominal (unordered), since meeting it may gain points or lose them.
    """
    worth = int(points) if points == int(points) else points
    levels = Level(NOT_MET, "Not met.", "Not met", 0), Level(MET, "Met.", "Met", worth)
    return Criterion(
        f"criterion_{number}", CHECKLIST, text, levels, scale=Scale.NOMINAL, direction="none", is_from_item=True
    )


def blank_entries(number: int) -> list[Criterion]:
    """Return `number` placeholder checklist criteria, for callers that need only their keys or their levels' keys."""
    return [entry_criterion(position + 1) for position in range(number)]


def statistics_key(criterion: Criterion) -> str:
    """Return the key under which a criterion's statistics are given.

    A checklist's criteria differ from item to item, so they are pooled under one key.
    """
    return CHECKLIST if criterion.is_from_item else criterion.key
