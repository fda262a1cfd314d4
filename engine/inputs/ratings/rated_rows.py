"""Hold what a ratings file says of each item, and check that it fits the items."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field, replace
from typing import Self

from msgspec import Struct, structs

from engine.domain.answers import Answer
from engine.domain.criteria import Criterion, spoken
from engine.domain.ratings import Act, Decision, FileRater
from engine.domain.skipped import SkippedRow
from engine.errors import first_few, quote, raise_grouped, suggest
from engine.inputs.bad_rows import BadRows
from engine.inputs.cells.ids import ChangedIds
from engine.inputs.options import ReadOptions
from engine.inputs.ratings.review_log import ShownNumbers
from engine.inputs.source import Source
from engine.trees import Tree

_MAX_SUGGESTIONS = 5


class SheetOrigin(Struct, frozen=True):
    """What a row of an exported sheet shows of the item's state at the export, and of the edits made since."""

    was_rated: bool
    """The row says who rated the item, so it had ratings at the export."""
    score: str
    """This is the score that the sheet showed. It is empty if that cell has been changed."""
    review: str
    """This is the row's `review` cell, which says why the item needed review. It is "changed" if that was changed."""
    changed: frozenset[str] | None
    """These are the headings of the changed cells. It is None if the row has no usable checksum."""
    draw: str = ""
    """In an audit's sheet, this identifies the sample that was drawn."""
    checksum: str = ""
    mark: str = ""
    """This says which version of the item the row shows, as `mark_of` gives it."""


class RatedRow(Struct, frozen=True):
    """What one row of a ratings file says of one item. `scores` and `rationales` are by the criterion's key."""

    file_name: str
    place: str
    scores: dict[str, Answer]
    rationales: dict[str, str]
    author: str | None
    reason: str | None
    asked: dict[str, str] = {}
    """This is the wording of each rated checklist entry, from its `<key>_text` cell, by the entry's key."""
    decision: Decision | None = None
    texts: dict[str, Tree] = {}
    """These are the prose and flags that the row sets, by stage."""
    origin: SheetOrigin | None = None
    """Only a row of a sheet that Rubricate exported has this."""

    @property
    def is_signed(self) -> bool:
        """Return whether the row gives an author or a reason."""
        return bool(self.author or self.reason)

    @property
    def restores(self) -> bool:
        return self.decision is not None and self.decision.act is Act.RESTORE

    @property
    def rater(self) -> FileRater:
        """Return the `FileRater` to credit with this row's ratings and decision: its file, place, author and reason."""
        return FileRater(self.file_name, self.place, self.author, self.reason)


class ActRow(Struct, frozen=True):
    """One act of a review as a row of ratings, with what its author saw. `LoggedAct` explains the other fields."""

    row: RatedRow
    at: str
    saw: str
    mark: str
    kept: dict[str, Answer]
    showed: ShownNumbers | None
    admits: bool


class LoggedRows(Struct, frozen=True):
    """The acts of a review's log as rows, by item id and in order. `by_item` has those that were not undone."""

    by_item: dict[str, list[ActRow]]
    undone: dict[str, list[RatedRow]] = {}
    is_blind: bool = False
    draw: str = ""
    of: str = ""
    """This is the name of the file that was reviewed."""
    began: str = ""
    """This is the time of the first act."""


@dataclass(frozen=True)
class RatingsFile:
    """The usable rows of a ratings file, by item id, with the rows that were left out."""

    path: Source
    rows: dict[str, RatedRow]
    options: ReadOptions = field(default_factory=ReadOptions)
    skipped: tuple[SkippedRow, ...] = ()
    invalid_totals: Sequence[SkippedRow] = ()
    """These invalid rows were left out for an id such as `Total`, which a real item could also have."""
    log: LoggedRows | None = None
    """If the file is a review's log, this has its acts, and `rows` sums them up."""

    def keys_rated(self, item_id: str) -> Collection[str]:
        """Return the keys of the criteria that the file answers for this item."""
        return self.rows[item_id].scores.keys() if item_id in self.rows else ()

    def without_faulty_rows(self, fault_of: Callable[[str, RatedRow], str], *, may_be_totals: bool = False) -> Self:
        """Return the file without the rows that have a fault, or raise if they may not be skipped.

        `fault_of` is given an item's id and its row, and returns the cause, or an empty string for a good row. With
        `may_be_totals`, a faulty row with an id such as `Total` is left out with a note, even if no other may be.
        """
        bad_rows = BadRows(self.path, "ratings", self.options, may_be_totals=may_be_totals)
        for item_id, row in self.rows.items():
            if fault := fault_of(item_id, row):
                bad_rows.add(row.place, item_id, fault)
        rows = {item_id: row for item_id, row in self.rows.items() if row.place not in bad_rows}
        acts = {item_id: own for item_id, own in self.log.by_item.items() if item_id in rows} if self.log else {}
        log = self.log and structs.replace(self.log, by_item=acts)
        return replace(self, rows=rows, log=log, skipped=self.skipped + bad_rows.raise_or_skip(len(rows)))

    def only_known_items(self, ids: Collection[str], skipped_items: Sequence[SkippedRow] = ()) -> Self:
        """Return the file with only the rows for these ids, or raise if other rows may not be skipped.

        Also raise if an invalid row was taken for a row of totals, but its id, such as `Total`, is in `ids`.
        `skipped_items` are the input's rows that were left out, so that a rating of one can be explained.
        """
        raise_grouped(self.path, {each.causes[0]: [each.place] for each in self.invalid_totals if each.id in ids})
        unknown = [item_id for item_id in self.rows if item_id not in ids]
        changed, left_out = ChangedIds(ids if unknown else ()), {each.id: each for each in skipped_items}

        def fault(item_id: str) -> str:
            """Return why this id is not among the known ones, with a remedy."""
            if skipped := left_out.get(item_id):
                return f"it rates {skipped.place} of {skipped.file}, which is skipped. Correct that row."
            may_suggest = item_id in unknown[:_MAX_SUGGESTIONS]  # each suggestion searches all of the ids
            remedy = changed.cause(item_id) or (suggest(item_id, ids) if may_suggest else "Correct it.")
            return f"the id {quote(item_id)} is unknown. {remedy}"

        return self.without_faulty_rows(lambda item_id, _: "" if item_id in ids else fault(item_id), may_be_totals=True)

    def note_lookalikes(self, ids: Collection[str]) -> None:
        """Warn of rows that may be meant for an unrated item, whose id a spreadsheet has changed into another item's.

        For example, if both `1.1` and `1.10` are ids, a spreadsheet saves `1.10` as `1.1`, and the row rates the wrong
        item.
        """
        unrated = ChangedIds(item_id for item_id in ids if item_id not in self.rows)
        lookalikes = [
            f"{row.place} is taken for {quote(item_id)}, not {quote(other)}"
            for item_id, row in self.rows.items()
            if item_id in ids and (other := unrated.original(item_id))
        ]
        if lookalikes:
            self.options.notice(
                f"{self.path}: {first_few(lookalikes)}. A spreadsheet writes both alike, so check the id."
            )

    def only_fitting_rows(self, criteria_of: Callable[[str], Sequence[Criterion] | None]) -> Self:
        """Return the file with only the rows that fit their item's criteria, or raise if others may not be skipped.

        A row may rate only the criteria that its item has.
        """
        return self.without_faulty_rows(
            lambda item_id, row: _criteria_fault(row, criteria) if (criteria := criteria_of(item_id)) else ""
        )


def _criteria_fault(row: RatedRow, criteria: Sequence[Criterion]) -> str:
    """Return why a row does not fit its item's criteria, or an empty string if it does."""
    if criteria[-1].is_from_item:
        if beyond := row.scores.keys() - {criterion.key for criterion in criteria}:
            return f"its checklist has no {min(beyond)}. Clear that cell."
        if other := next((criterion.key for criterion in criteria if not _text_matches(row, criterion)), None):
            remedy = "Put the ratings in its present order, and clear the _text cells."
            return f"{other}_text is not what its checklist has as {other}. {remedy}"
    return ""


def _text_matches(row: RatedRow, criterion: Criterion) -> bool:
    """Return whether the row's `<key>_text` cell ends with this checklist entry's label, ignoring case and spacing.

    It is also true if the row has no such text, or does not rate the entry. A checklist's ratings go by position, so
    this check detects a reordered checklist. The text may open with the points, which are free to change.
    """
    asked = row.asked.get(criterion.key) if criterion.key in row.scores else None
    return asked is None or spoken(asked).endswith(spoken(criterion.label))
