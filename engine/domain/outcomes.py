"""The types that are derived from an item's records under a methodology."""

from collections.abc import Mapping
from enum import StrEnum, auto
from fractions import Fraction

from msgspec import Struct

from engine.domain.answers import Answer
from engine.domain.failures import Failure, FailureKind
from engine.domain.items import Item
from engine.domain.ratings import Act, Decision, FileRater, Rater, Rating
from engine.trees import Tree

Score = int | Fraction


class Status(StrEnum):
    """How far an item got, as a result states it."""

    EXCLUDED = auto()
    ASSESSED = auto()
    WRITTEN = auto()
    ERROR = auto()


class Correction(Struct, frozen=True):
    """A rating that corrects an item, with the rating that it replaced, if any."""

    rating: Rating
    earlier: Rating | None


class Opinion(Struct, frozen=True):
    """The answer or text that one person gave in a cell."""

    by: Rater
    value: object


class CurrentRatings(Struct, frozen=True):
    """What an item's history comes to: its current ratings, the decisions in force, and the reasons to review it.

    Of the methodology, only the criteria's scales and conditions play a part in it.
    """

    ratings: Mapping[str, Rating]
    corrections: tuple[Correction, ...]
    rated_by: Rater | None
    reviewed_by: FileRater | None
    """This person has signed off the current answers. The evidence or wording may have changed since."""
    ties: tuple[str, ...] = ()
    """The samples were evenly split on these criteria."""
    decisions: tuple[Decision, ...] = ()
    """These decisions took effect, in this order."""
    is_admitted: bool = False
    """A person has let the item through the gates, which are the conditions that it must meet to be rated."""
    withdrawal: Decision | None = None
    """This decision to retract, exclude or merge the item is in force."""
    awaits_rerating: bool = False
    """The item is to be rated again, and some samples of that round are missing."""
    is_fully_checked: bool = False
    """People have answered every criterion, other than by a file of first ratings, which may be a model's."""
    edited_evidence: Mapping[str, str] = {}
    """These fields have changed since the item was judged. Each has a digest of what it was then."""
    reworded: Mapping[str, str] = {}
    """The wording of these criteria has changed since they were rated. Each has a digest of what it was then."""
    conflicts: Mapping[str, tuple[Opinion, ...]] = {}
    """People filled in these cells differently, each without seeing the other's. The last opinion stands."""

    def answer(self, key: str) -> Answer | None:
        """Return the current answer to a criterion, or None if it has no rating."""
        return rating.answer if (rating := self.ratings.get(key)) else None

    @property
    def is_checked(self) -> bool:
        """Return whether a person has signed the item off, or people have answered every criterion."""
        return self.reviewed_by is not None or self.is_fully_checked

    @property
    def is_told_apart(self) -> bool:
        """Return whether a person has judged if the item repeats an event. Undoing a merge says that it does not."""
        return any(each.act in (Act.KEEP_BOTH, Act.MERGE) for each in self.decisions)

    @property
    def editorial_decisions(self) -> list[Decision]:
        """Return the decisions that readers are shown, in order: retract, exclude, merge and restore."""
        return [each for each in self.decisions if each.act.withdraws or each.act is Act.RESTORE]

    @property
    def latest_corrections(self) -> dict[str, Correction]:
        """Return the last correction of each criterion whose current rating is a correction."""
        return {
            each.rating.criterion: each
            for each in self.corrections
            if self.ratings[each.rating.criterion].is_correction
        }


class Calculation(Struct, frozen=True):
    """The values that the spec's formulas derive from a set of answers. Items with equal answers may share one."""

    exact_score: Score | None
    score: int | float | None
    """The score is None if the spec has none."""
    band: str | None
    """The word from the spec's main band or decision table (`score.band`, or its default), or None without one."""
    gap_closed_percent: float | None
    """The score closes this share of the clock's remaining gap. It is None without a clock."""
    values: Tree
    """These are the derived values and any maximum score, under the spec's names."""

    @property
    def points(self) -> int | float:
        """Return what the item adds to a total: its score, or 0 if the spec defines no score."""
        return self.score or 0

    @property
    def exact_points(self) -> Score:
        """Return the points as an integer or a fraction, so that sums of them are exact."""
        return self.exact_score or 0


class ClockStep(Struct, frozen=True):
    """How one item's points move the clock."""

    cumulative_points_before: int
    cumulative_points_after: int
    remaining_seconds_before: float
    remaining_seconds_after: float
    delta_seconds: float
    gap_closed_percent: float


class ClockReading(Struct, frozen=True):
    """What the clock shows at a total of points."""

    cumulative_points: int
    remaining_seconds: float
    evidence_pressure_percent: float


class Stability(Struct, frozen=True, omit_defaults=True):
    """How far the scores and bands of an item's samples differ from those of the answers that count."""

    scores: list[int | float]
    score_range: tuple[int | float, int | float] | None
    bands: list[str]
    needs_review: bool
    ties: tuple[str, ...] = ()
    unstable: tuple[str, ...] = ()
    """The other bands and decision tables whose results vary. `bands` has the words seen for the main band."""


class Outcome(Struct, frozen=True):
    """All that follows from one item's records under one methodology."""

    current: CurrentRatings
    answers: Mapping[str, Answer]
    """These answers count. There is one for every criterion, or there are none."""
    outputs: Mapping[str, Tree]
    """These outputs of the stages count, by output name."""
    calculation: Calculation | None
    failure: Failure | None
    due: tuple[str, ...]
    """A model could be asked for these stages next."""
    is_written: bool
    """A stage after the rating has an output that counts."""
    stale: tuple[str, ...]
    """The prose of these stages was written for other numbers."""
    stability: Stability | None
    clock_step: ClockStep | None = None
    """The step is known only within an edition, since it depends on the items before this one."""
    same_event_as: tuple[str, ...] = ()
    """The item may repeat the event of those with these ids, and nobody has decided. Only an edition can tell this."""

    @property
    def status(self) -> Status:
        """Return the first that applies: `error` (a failure), `excluded` (no calculation), `written`, `assessed`."""
        if self.failure:
            return Status.ERROR
        if self.calculation is None:
            return Status.EXCLUDED
        return Status.WRITTEN if self.is_written else Status.ASSESSED

    @property
    def is_unrated(self) -> bool:
        """Return whether the item lacks a score only because nobody has rated it yet. Its status is still `error`."""
        is_unasked = self.failure is not None and self.failure.kind in (FailureKind.UNRATED, FailureKind.OFFLINE)
        return is_unasked and self.calculation is None

    @property
    def is_unstable(self) -> bool:
        """Return whether the samples tie or vary on a band or decision table, and nobody has signed the item off."""
        return self.stability is not None and self.stability.needs_review

    @property
    def is_outdated(self) -> bool:
        """Return whether the item is not withdrawn, and was judged on evidence or wording that has changed since."""
        current = self.current
        if current.withdrawal or not (current.edited_evidence or current.reworded):
            return False
        return bool(current.ratings) or self.is_excluded_by_gate

    @property
    def is_disputed(self) -> bool:
        """Return whether the item is not withdrawn, and has a conflict between editors that nobody has settled."""
        return bool(self.current.conflicts) and not self.current.withdrawal

    @property
    def is_settled(self) -> bool:
        """Return whether a person has signed the item off, or people have answered every criterion, and that holds.

        A file's first ratings do not settle it: they may be a model's, whatever the file gives as their author.
        """
        return self.current.is_checked and not (self.is_outdated or self.is_disputed)

    @property
    def is_in_doubt(self) -> bool:
        """Return whether the item is unstable, outdated or disputed. A sign-off settles each of those."""
        return self.is_unstable or self.is_outdated or self.is_disputed

    @property
    def needs_review(self) -> bool:
        """Return whether a person should look at the item, because it is in doubt or may repeat an event."""
        return self.is_in_doubt or bool(self.same_event_as)

    @property
    def is_excluded_by_gate(self) -> bool:
        """Return whether a gate (the rating stage's `when`), and not a person, has excluded the item."""
        return self.status is Status.EXCLUDED and self.current.withdrawal is None


class Entry(Struct, frozen=True):
    """An item together with its outcome."""

    item: Item
    outcome: Outcome
