"""The items as a review's acts leave them, under one methodology. Each goes the way that `--ratings` takes it."""

from collections.abc import Sequence
from pathlib import Path

from engine.editions.acts import Caution, Replay, replay_acts
from engine.editions.decisions import merge_fault, withdrawals
from engine.errors import Notice, RubricateError, ignore
from engine.inputs.bad_rows import file_name
from engine.inputs.options import ReadOptions
from engine.inputs.ratings.logged_ratings import logged_ratings, row_of
from engine.inputs.ratings.review_log import LoggedAct, ReviewLog, active_acts
from engine.operations.corrections import check_merges
from engine.operations.review.queue import Queue
from engine.operations.review.subjects import Start


class ReviewState:
    def __init__(self, start: Start, path: Path, log: ReviewLog, notice: Notice, *, is_unrated: bool) -> None:
        self.start, self.methodology, self._log_name = start, start.methodology, file_name(path)
        self.entries = dict(start.entries)
        self.queue = Queue(start.entries, start.methodology, is_unrated=is_unrated)
        self.acts: dict[str, list[LoggedAct]] = {}
        """By id: those that have not been undone."""
        self.cautions: dict[str, list[Caution]] = {}
        criteria_for = self.methodology.spec.criteria_for
        ratings = logged_ratings(path, log, self.methodology, ReadOptions(notice=notice)).of_known(self.entries)
        ratings.fitting(lambda name: criteria_for(self.entries[name].item.fields), whole=False)
        for name, acts in active_acts(log.acts).items():
            self.settle(name, acts, self.replay(name, acts))
        check_merges(list(self.entries.values()), ratings, ignore)

    def replay(self, name: str, acts: Sequence[LoggedAct]) -> Replay:
        """What the item would come to if these were its acts."""
        return replay_acts(self.start.entries[name], [row_of(act, self._log_name) for act in acts], self.methodology)

    def require_sound_merge(self, name: str, replay: Replay) -> None:
        item, withdrawal = replay.entry.item, replay.entry.outcome.current.withdrawal
        is_new = withdrawal != self.entries[name].outcome.current.withdrawal
        if withdrawal and withdrawal.into and is_new:
            standing = withdrawals(self.entries.values()) | {item.id: withdrawal}
            if fault := merge_fault(item.id, standing):
                raise RubricateError(fault)

    def settle(self, name: str, acts: list[LoggedAct], replay: Replay) -> None:
        self.entries[name], self.cautions[name] = replay.entry, replay.cautions
        if acts:
            self.acts[name] = acts
        else:
            del self.acts[name]
        is_checked = any(act.ratings or act.decision for act in acts)  # to mend its prose is not to check it
        self.queue.update(name, replay.entry, is_checked=is_checked, has_changed=Caution.UNSEEN in replay.cautions)
