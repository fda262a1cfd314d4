"""The records of who said what about an item. They are appended, and never edited."""

from enum import StrEnum, auto
from typing import Annotated

from msgspec import UNSET, Meta, Struct, UnsetType

from engine.domain.criteria import Answer
from engine.trees import Tree

NO_RATIONALE = "No rationale was supplied."
MAX_SAMPLES = 10_000


class ModelRater(Struct, frozen=True, tag_field="source", tag="model"):
    model: str | None = None
    member: str | UnsetType = UNSET
    """Its name in a panel."""


class Member(Struct, frozen=True):
    """Of a panel. With another model under the same name, it is another member."""

    name: str
    model: str


class PanelRater(Struct, frozen=True, tag_field="source", tag="panel"):
    """The consensus of these members. Each one's own answers are samples."""

    members: tuple[str, ...]


class FileRater(Struct, frozen=True, tag_field="source", tag="file"):
    """A row of a ratings file."""

    file: str
    place: str
    author: str | None = None
    reason: str | None = None

    @property
    def is_signed(self) -> bool:
        return bool(self.author or self.reason)


class UnknownRater(Struct, frozen=True, tag_field="source", tag="unknown"):
    """The result that holds the rating does not say who gave it."""


Rater = ModelRater | PanelRater | FileRater | UnknownRater


class Rating(Struct, frozen=True):
    criterion: str
    answer: Answer
    rationale: str
    rater: Rater
    quote: str | None = None
    """None where no quote was asked for."""
    sample: int | None = None
    """Its number, where it is one of several samples that count only through their consensus."""
    group: str = ""
    """For a sample: where its criterion stood, which a later spec may no longer tell."""
    is_correction: bool = False
    round: int = 0
    """The number of the later round in which a model gave it, from 1."""


class Round(Struct, frozen=True, omit_defaults=True):
    """A model is asked about an item that has ratings already. Its answers count once every sample is in."""

    samples: Annotated[int, Meta(ge=1, le=MAX_SAMPLES)] = 1
    criteria: tuple[str, ...] = ()
    """Those that the item lacked. With none, it is rated again on all of them."""
    panel: tuple[Member, ...] = ()
    """The members, who take the samples in turn. Empty where one model gives them all."""


class ExtraFields(Struct, frozen=True):
    """The rating stage's own fields, which come beside the ratings."""

    fields: Tree
    sample: int | None = None
    round: int = 0


class Act(StrEnum):
    ADMIT = auto()
    """It counts, whatever the gates say."""
    SIGN_OFF = auto()
    """It needs no more review."""
    RETRACT = auto()
    EXCLUDE = auto()
    MERGE = auto()
    RESTORE = auto()
    """It undoes a withdrawal, or else opens the gates."""

    @property
    def withdraws(self) -> bool:
        return self in (Act.RETRACT, Act.EXCLUDE, Act.MERGE)


class Decision(Struct, frozen=True, omit_defaults=True):
    act: Act
    by: FileRater
    into: str | None = None
    """For a merge: the item that it joins."""
    round: int = 0
    """How many later rounds there had been. A sign-off does not cover the next."""
