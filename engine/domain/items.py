"""An item with all that is on record about it. Nothing here is derived."""

from collections.abc import Mapping

from msgspec import Struct

from engine.domain.criteria import Answer
from engine.domain.failures import Failure
from engine.domain.ratings import Act, Decision, ExtraFields, FileRater, Member, Rating, Round
from engine.domain.usage import Attempt
from engine.trees import Tree


class ProseBasis(Struct, frozen=True):
    """The numbers that a piece of prose was written for. The prose is stale once they differ from the item's own."""

    score: int | float | None
    band: str | None
    gap_closed_percent: float | None
    ratings: dict[str, Answer]
    """Answers of 0 and empty selections are left out, so that a new criterion rated 0 makes no prose stale."""


class Edit(Struct, frozen=True, omit_defaults=True):
    """A person's change to some of a stage's fields other than ratings, such as its prose or flags.

    An edit with no fields confirms that stale prose, which a person wrote, still fits the new numbers.
    """

    stage: str
    by: FileRater
    fields: Tree
    earlier: Tree
    """These are the values that the edit replaced."""
    written_for: ProseBasis | None = None


class ReplacedOutput(Struct, frozen=True):
    """What a stage gave, other than ratings, before it was asked again."""

    stage: str
    fields: Tree


class Item(Struct, frozen=True):
    """One thing that is rated: its fields, with every record that people and models have added."""

    id: str
    fields: Tree
    ratings: tuple[Rating, ...] = ()
    extra_fields: tuple[ExtraFields, ...] = ()
    decisions: tuple[Decision, ...] = ()
    repeats: int = 1
    """This many samples were asked for in round 0, the first time that a model was asked."""
    panel: tuple[Member, ...] = ()
    """These members were asked in round 0."""
    rounds: tuple[Round, ...] = ()
    """These are the later rounds, from round 1 on."""
    edits: tuple[Edit, ...] = ()
    replaced: tuple[ReplacedOutput, ...] = ()
    edited_evidence: Mapping[str, str] = {}
    """These fields have changed since the item was judged. Each has a digest of what it was then."""
    reworded: Mapping[str, str] = {}
    """The levels of these criteria have changed since the item was judged. Each has a digest of what they were then."""
    outputs: Mapping[str, Tree] = {}
    """The stages that do not rate have given these outputs, by output name."""
    written_for: Mapping[str, ProseBasis | None] = {}
    """Each stage after the rating wrote its prose for these numbers. None means that the numbers are not known."""
    failure: Failure | None = None
    """The last failure on record. It reaches the `Outcome` only while its stage is still to be asked."""
    runs: Mapping[str, list[Tree]] = {}
    """The provider's details of each reply, as JSON, by stage."""
    attempts: tuple[Attempt, ...] = ()
    foreign_notes: Tree = {}
    """Another program added these keys to the item's provenance. They are only handed on."""

    @property
    def is_sampled(self) -> bool:
        """Return whether any round asked for more than one sample."""
        return self.repeats > 1 or any(each.samples > 1 for each in self.rounds)

    @property
    def editorial_decisions(self) -> list[Decision]:
        """Return the decisions that readers are shown, in order: retract, exclude, merge and restore."""
        return [each for each in self.decisions if each.act.withdraws or each.act is Act.RESTORE]

    def round_at(self, number: int) -> Round:
        """Return the round with this number. Round 0 is the first time that a model was asked."""
        return self.rounds[number - 1] if number else Round(self.repeats, panel=self.panel)

    def edited_fields(self, stage: str) -> Tree:
        """Return the fields of a stage that people have set, with their last values. No model's reply replaces them."""
        return {name: value for edit in self.edits if edit.stage == stage for name, value in edit.fields.items()}

    def last_edit(self, stage: str) -> Edit | None:
        """Return the last edit of a stage's fields, or None if nobody has edited them."""
        return next((edit for edit in reversed(self.edits) if edit.stage == stage), None)
