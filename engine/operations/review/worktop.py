"""The items as a review's acts leave them, under one methodology. Each goes the way that `--ratings` takes it."""

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

from engine.domain.outcomes import Entry
from engine.editions.decisions import merge_fault, withdrawals
from engine.editions.outdating import sight_digest
from engine.errors import Notice, RubricateError, ignore
from engine.inputs.bad_rows import file_name
from engine.inputs.logged_ratings import logged_ratings, row_of
from engine.inputs.options import ReadOptions
from engine.inputs.rated_rows import RatingsFile
from engine.inputs.review_log import LoggedAct, ReviewLog, standing_acts
from engine.operations.corrections import Corrector
from engine.operations.review.queue import Queue
from engine.operations.review.subjects import Start


class Worktop:
    def __init__(self, start: Start, path: Path, log: ReviewLog, notice: Notice, *, is_unrated: bool) -> None:
        self.start, self.methodology, self._path = start, start.methodology, path
        self._is_unrated = is_unrated
        self.acts = standing_acts(log.acts)
        """By id: those that have not been undone."""
        ratings = logged_ratings(path, log, self.methodology, ReadOptions(notice=notice))
        before = {name: entry for name in ratings.rows if (entry := start.before(name))}
        after = Corrector(ratings, start.earlier, self.methodology).apply(start.entries, before, ignore)
        self.entries = dict(zip(start.entries, after, strict=True))

    @cached_property
    def queue(self) -> Queue:
        queue = Queue(self.start.entries, self.methodology, is_unrated=self._is_unrated)
        for name in self.acts:
            self._requeue(queue, name)
        return queue

    def digest(self, name: str) -> str:
        return sight_digest(self.entries[name].item.fields, self.methodology.spec)

    def has_changed_since_review(self, name: str) -> bool:
        return name in self.acts and self.acts[name][-1].saw != self.digest(name)

    def tried(self, name: str, acts: Sequence[LoggedAct]) -> Entry:
        """What the item would come to if these were its acts."""
        start, rows = self.start, [row_of(act, file_name(self._path)) for act in acts]
        corrector = Corrector(RatingsFile(self._path, {}), start.earlier, self.methodology)
        entry = corrector.with_acts(start.entries[name], start.before(name), rows)
        if corrector.faults:
            raise RubricateError(*corrector.faults)
        withdrawal = entry.outcome.standing.withdrawal
        if withdrawal and withdrawal.into and withdrawal != self.entries[name].outcome.standing.withdrawal:
            standing = withdrawals(self.entries.values()) | {entry.item.id: withdrawal}
            if fault := merge_fault(entry.item.id, standing):
                raise RubricateError(fault)
        return entry

    def settle(self, name: str, acts: list[LoggedAct], entry: Entry) -> None:
        self.entries[name], self.acts[name] = entry, acts
        if not acts:
            del self.acts[name]
        self._requeue(self.queue, name)

    def _requeue(self, queue: Queue, name: str) -> None:
        has_changed = self.has_changed_since_review(name)
        queue.update(name, self.entries[name], has_acts=name in self.acts, has_changed=has_changed)
