"""The layout of `provenance`. Its keys are released: add some, and rename none. docs/results.md describes them."""

from typing import Annotated, Any

from msgspec import Meta, Struct

from engine.domain.changes import Changes, EditionSummary
from engine.domain.criteria import Answer
from engine.domain.failures import Failure
from engine.domain.items import Edit, ReplacedOutput
from engine.domain.outcomes import Stability
from engine.domain.ratings import MAX_SAMPLES, Act, Decision, FileRater, Member, Rater, Round
from engine.domain.skipped import SkippedRow
from engine.domain.usage import Attempt, Usage
from engine.editions.edition import EditionStamp
from engine.trees import Tree

FORMAT = 1


class Cell(Struct, frozen=True, omit_defaults=True):
    score: Answer
    rationale: str
    quote: str | None = None


class CorrectionNote(Struct, frozen=True):
    """In the file, its rater's keys stand beside these. Its rationale is that of whatever follows it."""

    criterion: str
    score: Answer
    earlier: Cell | None = None


class LogEntry(Struct, frozen=True, omit_defaults=True):
    """Ratings that one rater gave together."""

    by: Rater
    ratings: Annotated[dict[str, Cell], Meta(min_length=1)]
    is_correction: bool = False
    round: int = 0
    sample: int | None = None
    fields: Tree | None = None
    """The stage's own, as they came with a sample or in a later round."""


class Log(Struct, frozen=True, omit_defaults=True):
    """Every rating in order, for an item whose other notes cannot tell who gave which."""

    repeats: Annotated[int, Meta(ge=1, le=MAX_SAMPLES)]
    rounds: tuple[Round, ...]
    entries: list[LogEntry]
    panel: tuple[Member, ...] = ()


class ItemProvenance(Struct, frozen=True, omit_defaults=True):
    rated_by: Rater | None = None
    samples: list[Tree | None] = []
    quotes: dict[str, str] | None = None
    attempts: tuple[Attempt, ...] = ()
    reviewed_by: FileRater | None = None
    corrections: list[Tree] = []
    held: dict[str, Tree] = {}
    held_ratings: dict[str, Cell] = {}
    stale: dict[str, Tree] = {}
    stability: Stability | None = None
    failure: Failure | None = None
    decisions: tuple[Decision, ...] = ()
    edits: tuple[Edit, ...] = ()
    replaced: tuple[ReplacedOutput, ...] = ()
    edited_evidence: dict[str, str] = {}
    reworded: dict[str, str] = {}
    log: Log | None = None


class SpecCopy(Struct, frozen=True):
    name: str = ""
    shipped: bool = False
    documents: Any = None
    released: bool = False
    prompts: dict[str, str] = {}


class Provenance(Struct, frozen=True, kw_only=True, omit_defaults=True):
    format: int
    engine: str = ""
    draft: bool = False
    usage: Usage | None = None
    rescored_from: tuple[EditionStamp, ...] = ()
    editions: tuple[EditionSummary, ...] = ()
    changes: Changes | None = None
    skipped: tuple[SkippedRow, ...] = ()
    reliability: Any = None
    """Derived, so it is never read."""
    items: dict[str, Tree]
    methodology: SpecCopy


def implied_decisions(rated_by: Rater | None, reviewed_by: FileRater | None) -> tuple[Decision, ...]:
    """An item with no others has no `decisions` in the file."""
    admitted = [Decision(Act.ADMIT, rated_by)] if isinstance(rated_by, FileRater) else []
    signed = [Decision(Act.SIGN_OFF, reviewed_by)] if reviewed_by else []
    return (*admitted, *signed)
