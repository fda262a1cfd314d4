"""Hold a result in memory, and read the ratings that are about it."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

from engine.domain.outcomes import Entry
from engine.domain.skipped import SkippedRow
from engine.editions.edition import Edition
from engine.errors import count, first_few
from engine.inputs.options import ReadOptions
from engine.inputs.ratings.rated_rows import RatingsFile
from engine.inputs.source import Rows, Source
from engine.judge.backends.endpoint import Client
from engine.operations.last_edition import LastEdition
from engine.operations.opening import open_ratings
from engine.operations.resolve import MethodChanges
from engine.report.skipped import print_skipped
from engine.report.terminal.printing import printed_by
from engine.report.tidy import LeftOut, counted_ratings, rationale_of
from engine.spec.methodology import Methodology
from engine.trees import Tree
from rubricate._edits import as_handed_back
from rubricate._matching import RatedRows, require_same_rows
from rubricate._messages import notice
from rubricate._method import Settings, config_file_of, method_of
from rubricate._order import Order
from rubricate._sources import each_of, given_rows, reading_of

if TYPE_CHECKING:
    from rubricate._rubric import Rubric

IN_MEMORY = "this result"
_MOST_CAUSES = 5


@dataclass(frozen=True)
class Held:
    """An edition, with the order of its rows and what is known of where it came from."""

    edition: Edition
    order: Order
    label: str = IN_MEMORY
    is_own: bool = False
    """It was made in this process, so the servers that it names are the caller's own."""
    client: Client | None = None
    """It was rated through this client of the caller's."""

    @cached_property
    def last(self) -> LastEdition:
        """The edition as an operation takes one to go on from."""
        return LastEdition.of(self.order.recorded_in(self.edition), self.label)

    @cached_property
    def rows(self) -> list[Entry | LeftOut]:
        return self.order.rows_of(self.edition)

    @cached_property
    def fields(self) -> dict[str, Tree]:
        """Each item's fields, by id."""
        return {entry.item.id: entry.item.fields for entry in self.edition.entries}

    def read(
        self, given: Sequence[tuple[object, str]], columns: Mapping[str, str] | None, encoding: str | None
    ) -> tuple[list[Source], ReadOptions]:
        """Return these arguments, each with its name, as sources of ratings for this result, and how to read them."""
        rubric = self.edition.methodology.spec
        sources = [given_rows(*each, rubric.items.id) for each in given]
        reading, rated = reading_of(columns, encoding, sources), RatedRows(self.order, rubric, self._cells)
        return [rated.matched(each, reading) for each in sources], reading

    def corrections(
        self, ratings: object, methodology: Methodology, columns: Mapping[str, str] | None, encoding: str | None
    ) -> list[RatingsFile]:
        """Read the argument `ratings` as sheets and logs about this result's items."""
        sources, reading = self.read(each_of(ratings, "ratings"), columns, encoding)
        sources = [as_handed_back(each, self.edition) if isinstance(each, Rows) else each for each in sources]
        return open_ratings(sources, methodology, reading, corrects=True)

    def require_same_rows(self, other: Held, name: str, *, may_differ: bool) -> bool:
        """Raise if made-up ids would pair rows of the two results that differ. Return whether the pairs are sure."""
        if not (self.order.are_ids_made_up or other.order.are_ids_made_up):
            return True
        names = {name for fields in self.fields.values() for name in fields} if may_differ else set()
        return require_same_rows(
            name, self.fields, list(other.fields.items()), [self.edition.methodology.spec.items.id], names
        )

    @cached_property
    def _cells(self) -> dict[str, Tree]:
        """Each item's fields and rationales, by id."""
        return {
            entry.item.id: entry.item.fields
            | {f"{key}_rationale": text for key, each in counted_ratings(entry).items() if (text := rationale_of(each))}
            for entry in self.edition.entries
        }

    def changes(self, spec: Rubric | Settings | None, config: Settings | None) -> MethodChanges:
        """Return what is to take the place of this result's spec and config. A loaded rubric brings its own config."""
        from rubricate._rubric import Rubric

        config_file = config_file_of(config)
        if spec is None:
            return MethodChanges(None, config_file, trusts_result=self.is_own)
        method = spec._method if isinstance(spec, Rubric) else method_of(spec, None)
        return MethodChanges(method.spec, config_file or method.config_file, trusts_result=self.is_own)

    def note_problems(self) -> None:
        """Tell the caller of skipped rows, failed items, items to review, and requests that were lost."""
        edition = self.edition
        note_skipped(edition.history.skipped)
        if failed := edition.failed_ids:
            causes = "".join(f"\n  {first_few(ids)}: {cause}" for cause, ids in list(failed.items())[:_MOST_CAUSES])
            amount = f"{sum(map(len, failed.values())):,} of {count(len(edition.entries), 'row')}"
            notice(f"{amount} failed. Each has the status 'error', and its `error` says why.{causes}")
        if flagged := [entry.item.id for entry in edition.entries if entry.outcome.needs_review]:
            notice(f"a person should look at these, which have `needs_review` set: {first_few(flagged)}.")
        if (usage := edition.history.usage) and usage.lost_requests and not edition.history.rescored_from:
            notice(f"{count(usage.lost_requests, 'request')} got no reply, and may have been billed.")


def note_skipped(rows: Sequence[SkippedRow]) -> None:
    if rows:
        notice(printed_by(lambda: print_skipped(rows)))
