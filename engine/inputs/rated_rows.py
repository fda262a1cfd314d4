"""What a ratings file says of each item, and whether that fits the items."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from msgspec import Struct

from engine.domain.criteria import Answer, Criterion
from engine.domain.ratings import Decision, FileRater
from engine.errors import quote, raise_grouped, suggest
from engine.spec.criteria import spoken
from engine.trees import Tree


class Origin(Struct, frozen=True):
    """What a row of an exported sheet tells of itself."""

    was_rated: bool
    score: str
    """As it was shown."""
    was_flagged: bool
    changed: frozenset[str] | None
    """By column. None where the sheet has no checksums."""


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


@dataclass(frozen=True)
class RatingsFile:
    path: Path
    rows: dict[str, RatedRow]

    def require_known(self, ids: Collection[str]) -> None:
        unknown = [name for name in self.rows if name not in ids]
        faults = {
            f"the id {quote(name)} is unknown. {suggest(name, ids) if index < 5 else ''}".strip(): [
                self.rows[name].place
            ]
            for index, name in enumerate(unknown)
        }
        raise_grouped(self.path, faults)

    def require_fitting(self, criteria_by_id: Mapping[str, Sequence[Criterion]], *, whole: bool) -> None:
        """A row rates only what its item has. If `whole`, it rates all of that or nothing."""
        faults = defaultdict(list)
        for name, row in self.rows.items():
            if name in criteria_by_id and (fault := _misfit(row, criteria_by_id[name], whole=whole)):
                faults[fault].append(row.place)
        raise_grouped(self.path, faults)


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
