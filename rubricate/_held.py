"""Hold a result in memory, and read the ratings that are about it."""

from __future__ import annotations

from collections import defaultdict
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
from engine.judge.backends.endpoint import Client
from engine.operations.last_edition import LastEdition
from engine.operations.opening import open_ratings
from engine.operations.resolve import MethodChanges
from engine.report.skipped import print_skipped
from engine.report.terminal.printing import printed_by
from engine.report.tidy import LeftOut
from engine.spec.methodology import Methodology
from engine.trees import Tree
from rubricate._messages import notice
from rubricate._method import Settings, config_file_of, method_of
from rubricate._order import Order, matching_ids
from rubricate._sources import Given, each_of, given_rows, reading_of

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

    def given(self, rows: object, name: str) -> Given:
        return given_rows(rows, name, self.edition.methodology.spec.items.id)

    def reading(self, given: Sequence[Given], columns: Mapping[str, str] | None, encoding: str | None) -> ReadOptions:
        """Return the options for reading these ratings, which match any that have no ids to this result's rows."""
        reading = reading_of(columns, encoding, given)
        return matching_ids(reading, given, self.order, self.fields, self.edition.methodology.spec)

    def corrections(
        self, ratings: object, methodology: Methodology, columns: Mapping[str, str] | None, encoding: str | None
    ) -> list[RatingsFile]:
        """Read the argument `ratings` as sheets and logs about this result's items."""
        given = [self.given(*each) for each in each_of(ratings, "ratings")]
        reading = self.reading(given, columns, encoding)
        return open_ratings([each.source for each in given], methodology, reading, corrects=True)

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
        edition, failed = self.edition, defaultdict[str, list[str]](list)
        note_skipped(edition.history.skipped)
        for entry in (entry for entry in edition.entries if entry.outcome.failure):
            failed[str(entry.outcome.failure)].append(entry.item.id)
        if failed:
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
