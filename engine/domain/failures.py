"""The types that say why an item stopped before its last stage was done. Its `Outcome` holds the failure."""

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
    """The rating stage's extra fields, such as flags, do not fit its schema."""
    BROKEN_RULE = auto()
    ARITHMETIC = auto()
    """Any of the spec's expressions or patterns failed, or the score cannot go on the clock."""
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
