"""The types that say why an item has no outcome, or only part of one."""

from enum import StrEnum, auto

from msgspec import Struct

CALCULATION = "calculation"
"""A failure of the arithmetic gives this as its stage."""


class FailureKind(StrEnum):
    """The kind of thing that went wrong."""

    PROVIDER = auto()
    """No reply came, or the reply holds no answer."""
    INVALID_REPLY = auto()
    OFFLINE = auto()
    UNRATED = auto()
    MISFIT = auto()
    """The rating stage's own fields do not fit its schema."""
    BROKEN_RULE = auto()
    ARITHMETIC = auto()
    UNKNOWN = auto()
    """The failure comes from a result that kept only its text."""


class Failure(Struct, frozen=True):
    """What stopped an item, and at which stage. Its cause and remedy are written into results."""

    stage: str
    kind: FailureKind
    cause: str
    remedy: str = ""

    def __str__(self) -> str:
        return f"{self.stage}: {self.cause} {self.remedy}".strip()
