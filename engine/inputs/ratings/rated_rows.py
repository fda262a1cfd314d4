"""What a ratings file says of each item, and whether that fits the items."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Self

from msgspec import Struct

from engine.domain.criteria import Answer, Criterion
from engine.domain.ratings import Decision, FileRater
from engine.domain.skipped import SkippedRow
from engine.errors import first_few, quote, raise_grouped, suggest
from engine.inputs.bad_rows import BadRows
from engine.inputs.cells.ids import ChangedIds
from engine.inputs.options import ReadOptions
from engine.inputs.ratings.review_log import Shown
from engine.spec.criteria import spoken
from engine.trees import Tree

_SUGGESTED = 5


class Origin(Struct, frozen=True):
    """What a row of an exported sheet tells of itself."""

    was_rated: bool
    score: str
    """As it was shown."""
    was_flagged: bool
    changed: frozenset[str] | None
    """By column. None where the sheet has no checksums."""
    draw: str = ""
    """In an audit's sheet."""


class RatedRow(Struct, frozen=True):
    file_name: str
    place: str
    scores: dict[str, Answer]
    rationales: dict[str, str]
    author: str | None
    reason: str | None
    asked: dict[str, str] = {}
    """What a sheet says each of a checklist's criteria is."""
    decision: Decision | None = None
    texts: dict[str, Tree] = {}
    """By stage: the prose and flags that it sets."""
    origin: Origin | None = None

    @property
    def rater(self) -> FileRater:
        return FileRater(self.file_name, self.place, self.author, self.reason)


class ActRow(Struct, frozen=True):
    """An act of a review, with what its author saw. The log's LoggedAct explains these."""

    row: RatedRow
    saw: str
    kept: dict[str, Answer]
    showed: Shown | None
    admits: bool


class LoggedRows(Struct, frozen=True):
    """A review's acts, by id and in order."""

    by_item: dict[str, list[ActRow]]
    undone: dict[str, list[RatedRow]] = {}
    is_blind: bool = False
    draw: str = ""


@dataclass(frozen=True)
class RatingsFile:
    path: Path
    rows: dict[str, RatedRow]
    options: ReadOptions = field(default_factory=ReadOptions)
    skipped: tuple[SkippedRow, ...] = ()
    invalid_totals: Sequence[SkippedRow] = ()
    log: LoggedRows | None = None
    """For a review's log. Its `rows` sum these up."""

    def without(self, fault_of: Callable[[str, RatedRow], str], *, may_be_totals: bool = False) -> Self:
        """The rows with a fault are refused, or else skipped."""
        bad_rows = BadRows(self.path, "ratings", self.options, may_be_totals=may_be_totals)
        for name, row in self.rows.items():
            if fault := fault_of(name, row):
                bad_rows.add(row.place, name, fault)
        rows = {name: row for name, row in self.rows.items() if row.place not in bad_rows}
        return replace(self, rows=rows, skipped=self.skipped + bad_rows.settle(len(rows)))

    def of_known(self, ids: Collection[str], skipped_items: Sequence[SkippedRow] = ()) -> Self:
        raise_grouped(self.path, {each.causes[0]: [each.place] for each in self.invalid_totals if each.id in ids})
        unknown = [name for name in self.rows if name not in ids]
        changed, left_out = ChangedIds(ids if unknown else ()), {each.id: each for each in skipped_items}

        def fault(name: str) -> str:
            if name in left_out:
                return f"it rates {left_out[name].place} of {left_out[name].file}, which is skipped. Correct that row."
            remedy = changed.cause(name) or (suggest(name, ids) if name in unknown[:_SUGGESTED] else "Correct it.")
            return f"the id {quote(name)} is unknown. {remedy}"

        return self.without(lambda name, _: "" if name in ids else fault(name), may_be_totals=True)

    def note_lookalikes(self, ids: Collection[str]) -> None:
        """Where both `1.1` and `1.10` are ids, a spreadsheet moves the second's row to the first."""
        unrated = ChangedIds(name for name in ids if name not in self.rows)
        doubts = [
            f"{row.place} is taken for {quote(name)}, not {quote(other)}"
            for name, row in self.rows.items()
            if name in ids and (other := unrated.original(name))
        ]
        if doubts:
            self.options.notice(f"{self.path}: {first_few(doubts)}. A spreadsheet writes both alike, so check the id.")

    def fitting(self, criteria_of: Callable[[str], Sequence[Criterion] | None], *, whole: bool) -> Self:
        """A row rates only what its item has. If `whole`, it rates all of that or nothing."""
        return self.without(
            lambda name, row: _misfit(row, criteria, whole=whole) if (criteria := criteria_of(name)) else ""
        )


def _misfit(row: RatedRow, criteria: Sequence[Criterion], *, whole: bool) -> str:
    if criteria[-1].is_from_item:
        if beyond := row.scores.keys() - {criterion.key for criterion in criteria}:
            return f"its checklist has no {min(beyond)}. Clear that cell."
        if other := next((criterion.key for criterion in criteria if not _is_about(row, criterion)), None):
            remedy = "Put the ratings in its present order, and clear the _text cells."
            return f"{other}_text is not what its checklist has as {other}. {remedy}"
    if whole and 0 < len(row.scores) < len(criteria):
        missing = ", ".join(criterion.key for criterion in criteria if criterion.key not in row.scores)
        return f"no rating for {missing}. Rate every criterion, or none."
    return ""


def _is_about(row: RatedRow, criterion: Criterion) -> bool:
    """A checklist's ratings go by position. A sheet's text may open with the points, which are free to change."""
    asked = row.asked.get(criterion.key) if criterion.key in row.scores else None
    return asked is None or spoken(asked).endswith(spoken(criterion.label))
