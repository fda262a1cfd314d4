"""The records of who said what about an item. They are appended, and never edited."""

from enum import Enum, auto

from msgspec import Struct

from engine.domain.criteria import Answer
from engine.trees import Tree

NO_RATIONALE = "No rationale was supplied."


class ModelRater(Struct, frozen=True, tag_field="source", tag="model"):
    model: str | None = None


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


Rater = ModelRater | FileRater | UnknownRater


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


class Remarks(Struct, frozen=True):
    """The rating stage's own fields, which come beside the ratings."""

    fields: Tree
    sample: int | None = None


class Act(Enum):
    ADMIT = auto()
    """It counts, whatever the gates say."""
    SIGN_OFF = auto()
    """It needs no more review."""


class Decision(Struct, frozen=True):
    act: Act
    by: FileRater
