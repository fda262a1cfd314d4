"""The record of an input row that a run left out."""

from msgspec import Struct


class SkippedRow(Struct, frozen=True):
    """An invalid row that was skipped, with its place and its faults."""

    file: str
    place: str
    id: str | None
    causes: tuple[str, ...]
