"""Why an item has no outcome, or only part of one."""

from enum import StrEnum, auto

from msgspec import Struct

CALCULATION = "calculation"
"""Stands for the stage where the arithmetic fails."""


class FailureKind(StrEnum):
    PROVIDER = auto()
    """No reply came, or one that holds no answer."""
    INVALID_REPLY = auto()
    OFFLINE = auto()
    UNRATED = auto()
    MISFIT = auto()
    """The rating stage's own fields do not fit its schema."""
    BROKEN_RULE = auto()
    ARITHMETIC = auto()
    UNKNOWN = auto()
    """From a result that kept only the text."""


class Failure(Struct, frozen=True):
    stage: str
    kind: FailureKind
    cause: str
    remedy: str = ""

    def __str__(self) -> str:
        return f"{self.stage}: {self.cause} {self.remedy}".strip()
