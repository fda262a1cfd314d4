"""What differs between two editions. These types are also the layout of `changes --json`, and of `provenance`."""

from enum import StrEnum, auto
from typing import Annotated

from msgspec import Meta, Struct

from engine.domain.criteria import Answer
from engine.domain.ratings import Decision, Rater

Number = int | float


class Cause(StrEnum):
    ADDED = auto()
    WITHDRAWN = auto()
    CORRECTED = auto()
    RERATED = auto()
    METHODOLOGY = auto()


Parts = dict[Cause, Number]


class EditionSummary(Struct, frozen=True):
    """Where one edition stood."""

    generated_at: str
    methodology_version: str
    methodology_profile: str
    items: int
    scored: int
    complete: bool
    points: Number
    remaining_seconds: Annotated[float, Meta(ge=0)] | None


class ItemState(Struct, frozen=True):
    status: str
    score: Number | None
    band: str | None


class RatingChange(Struct, frozen=True):
    before: Answer | None
    after: Answer
    by: Rater


class ItemChange(Struct, frozen=True, omit_defaults=True):
    id: str
    title: str
    before: ItemState | None
    after: ItemState | None
    """None in an edition that lacks it."""
    points: Parts
    """By each cause that played a part. Its other points may cancel out, or the spec may have no score."""
    seconds: float | None
    ratings: dict[str, RatingChange] = {}
    decision: Decision | None = None
    edited: tuple[str, ...] = ()
    """Its fields that differ."""
    reworded: tuple[str, ...] = ()
    rewritten: tuple[str, ...] = ()
    """The fields of prose and flags that a person has set."""


class Changes(Struct, frozen=True):
    before: EditionSummary
    after: EditionSummary
    points: Parts
    seconds: Parts | None
    """Of the time that remains, so more points give fewer. None unless both have a clock."""
    rules: list[str]
    """The keys of the methodology that differ."""
    items: list[ItemChange]
    """Largest first."""
