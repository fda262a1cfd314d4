"""An item with all that is on record about it. Nothing here is derived."""

from collections.abc import Mapping

from msgspec import Struct

from engine.domain.criteria import Answer
from engine.domain.failures import Failure
from engine.domain.ratings import Act, Decision, ExtraFields, FileRater, Member, Rating, Round
from engine.domain.usage import Attempt
from engine.trees import Tree


class ProseBasis(Struct, frozen=True):
    """The numbers that a write-up may speak of."""

    score: int | float | None
    band: str | None
    gap_closed_percent: float | None
    ratings: dict[str, Answer]
    """Those above zero, so that a new criterion rated 0 outdates nothing."""


class Edit(Struct, frozen=True, omit_defaults=True):
    """A person has set some of a stage's own fields. With none, they let stale prose of theirs stand."""

    stage: str
    by: FileRater
    fields: Tree
    earlier: Tree
    written_for: ProseBasis | None = None


class ReplacedOutput(Struct, frozen=True):
    """What a stage gave before it was asked again, other than ratings."""

    stage: str
    fields: Tree


class Item(Struct, frozen=True):
    id: str
    fields: Tree
    ratings: tuple[Rating, ...] = ()
    extra_fields: tuple[ExtraFields, ...] = ()
    decisions: tuple[Decision, ...] = ()
    repeats: int = 1
    """How many samples were asked for at first."""
    panel: tuple[Member, ...] = ()
    """Of whom, as in a Round."""
    rounds: tuple[Round, ...] = ()
    edits: tuple[Edit, ...] = ()
    replaced: tuple[ReplacedOutput, ...] = ()
    edited_evidence: Mapping[str, str] = {}
    """The fields that have changed since it was judged, each with a digest of what it was then."""
    reworded: Mapping[str, str] = {}
    """The same, for the levels of its criteria."""
    outputs: Mapping[str, Tree] = {}
    """What the stages that do not rate have given, by output name."""
    written_for: Mapping[str, ProseBasis | None] = {}
    """By later stage. None where the numbers are not known."""
    failure: Failure | None = None
    """It counts for as long as its stage is due."""
    runs: Mapping[str, list[Tree]] = {}
    """By stage: the provider's account of each reply."""
    attempts: tuple[Attempt, ...] = ()
    foreign_notes: Tree = {}
    """What another program added to its provenance. It is only handed on."""

    @property
    def is_sampled(self) -> bool:
        return self.repeats > 1 or any(each.samples > 1 for each in self.rounds)

    @property
    def editorial_decisions(self) -> list[Decision]:
        """Its withdrawals and restorations, in order. Readers are told of them."""
        return [each for each in self.decisions if each.act.withdraws or each.act is Act.RESTORE]

    def asking(self, number: int) -> Round:
        """A later round, or for 0 what was asked at first."""
        return self.rounds[number - 1] if number else Round(self.repeats, panel=self.panel)

    def edited_fields(self, stage: str) -> Tree:
        """What people have set. No model's reply replaces it."""
        return {name: value for edit in self.edits if edit.stage == stage for name, value in edit.fields.items()}

    def last_edit(self, stage: str) -> Edit | None:
        return next((edit for edit in reversed(self.edits) if edit.stage == stage), None)
