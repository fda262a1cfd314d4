"""What follows from an item's records under a methodology."""

from collections.abc import Mapping
from enum import StrEnum, auto
from fractions import Fraction

from msgspec import Struct

from engine.domain.criteria import Answer
from engine.domain.failures import Failure
from engine.domain.items import Item
from engine.domain.ratings import Decision, FileRater, Rater, Rating
from engine.trees import Tree

Score = int | Fraction


class Status(StrEnum):
    EXCLUDED = auto()
    ASSESSED = auto()
    WRITTEN = auto()
    ERROR = auto()


class Correction(Struct, frozen=True):
    rating: Rating
    earlier: Rating | None


class CurrentRatings(Struct, frozen=True):
    """The last word on each criterion. Of the methodology, only the scales play a part in it."""

    ratings: Mapping[str, Rating]
    extra_fields: Tree
    corrections: tuple[Correction, ...]
    rated_by: Rater | None
    reviewed_by: FileRater | None
    ties: tuple[str, ...] = ()
    """The criteria on which the samples were evenly split."""
    is_admitted: bool = False
    """A person has let it through the gates."""
    withdrawal: Decision | None = None
    awaits_rerating: bool = False

    def answer(self, key: str) -> Answer | None:
        return rating.answer if (rating := self.ratings.get(key)) else None

    @property
    def latest_corrections(self) -> dict[str, Correction]:
        """Those that stand."""
        return {
            each.rating.criterion: each
            for each in self.corrections
            if self.ratings[each.rating.criterion].is_correction
        }


class Calculation(Struct, frozen=True):
    """One object serves every item with the same answers."""

    exact_score: Score | None
    score: int | float | None
    """None where the spec has no score."""
    band: str | None
    """The leading band or table's word, if there is one."""
    gap_closed_percent: float | None
    """None without a clock."""
    values: Tree
    """Each derived value, and the maximum, under the spec's names."""

    @property
    def points(self) -> int | float:
        """What it adds to a total. A spec with a clock has a score."""
        return self.score or 0

    @property
    def exact_points(self) -> Score:
        return self.exact_score or 0


class ClockStep(Struct, frozen=True):
    cumulative_points_before: int
    cumulative_points_after: int
    remaining_seconds_before: float
    remaining_seconds_after: float
    delta_seconds: float
    gap_closed_percent: float


class ClockReading(Struct, frozen=True):
    cumulative_points: int
    remaining_seconds: float
    evidence_pressure_percent: float


class Stability(Struct, frozen=True, omit_defaults=True):
    """How far an item's samples stray from its outcome."""

    scores: list[int | float]
    score_range: tuple[int | float, int | float] | None
    bands: list[str]
    needs_review: bool
    ties: tuple[str, ...] = ()
    unstable: tuple[str, ...] = ()
    """The other bands and tables on which they differ."""


class Outcome(Struct, frozen=True):
    current: CurrentRatings
    answers: Mapping[str, Answer]
    """Those that count: one for every criterion, or none."""
    outputs: Mapping[str, Tree]
    """Each stage's output that counts, by output name."""
    calculation: Calculation | None
    failure: Failure | None
    due: tuple[str, ...]
    """The stages that a model could be asked next."""
    is_written: bool
    stale: tuple[str, ...]
    """The stages whose prose was written for other numbers."""
    stability: Stability | None
    clock_step: ClockStep | None = None
    """Known only within an edition, since it depends on the items before."""
    is_outdated: bool = False
    """It was judged on evidence or wording that has changed since."""

    @property
    def status(self) -> Status:
        if self.failure:
            return Status.ERROR
        if self.calculation is None:
            return Status.EXCLUDED
        return Status.WRITTEN if self.is_written else Status.ASSESSED

    @property
    def is_unstable(self) -> bool:
        return self.stability is not None and self.stability.needs_review

    @property
    def needs_review(self) -> bool:
        return self.is_unstable or self.is_outdated

    @property
    def is_shut_out(self) -> bool:
        """By a gate, and not by a person."""
        return self.status is Status.EXCLUDED and self.current.withdrawal is None


class Entry(Struct, frozen=True):
    item: Item
    outcome: Outcome
