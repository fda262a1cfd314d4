"""What a run went on without."""

from msgspec import Struct


class SkippedRow(Struct, frozen=True):
    file: str
    place: str
    id: str | None
    causes: tuple[str, ...]
