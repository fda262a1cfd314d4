"""Hold the items as a review's acts leave them. Acts are applied just as when the log is handed in as ratings."""

from collections.abc import Collection, Sequence
from pathlib import Path

from engine.domain.outcomes import Entry
from engine.editions.acts import replay_acts
from engine.editions.derivation import derive
from engine.editions.merges import Merges, with_same_events
from engine.editions.recording import Caution, Recorded
from engine.errors import Notice, RubricateError, ignore
from engine.inputs.bad_rows import file_name
from engine.inputs.options import ReadOptions
from engine.inputs.ratings.logged_ratings import (
    LOST_MERGE,
    act_as_row,
    for_present_items,
    logged_ratings,
    without_lost_merge,
)
from engine.inputs.ratings.review_log import ItemActs, LoggedAct, ReviewLog, acts_by_item
from engine.operations.corrections import check_merges
from engine.operations.review.queue import Queue
from engine.operations.review.subjects import StartingPoint
from engine.spec.methodology import Methodology


class ReviewState:
    """The items, their active acts and the queue, under one methodology."""

    def __init__(self, start: StartingPoint, path: Path, log: ReviewLog, notice: Notice) -> None:
        self.start, self.methodology, self._log_name = start, start.methodology, file_name(path)
        self.entries = with_same_events(start.entries, start.methodology)
        self.queue = Queue(self.entries, start.methodology)
        self.acts: dict[str, ItemActs] = {}
        """These are each item's acts, by its id. An item that the log does not name is left out."""
        self.cautions: dict[str, list[str]] = {}
        """These are the warnings from replaying each item's acts, by its id."""
        # A log is refused here for the same faults as when it is handed in as ratings.
        criteria_for = self.methodology.spec.criteria_for
        logged = logged_ratings(path, log, self.methodology, ReadOptions(notice=notice))
        ratings = for_present_items(logged, self.entries).only_known_items(self.entries)
        ratings.only_fitting_rows(lambda item_id: criteria_for(self.entries[item_id].item.fields))
        self.gone = [item_id for item_id in logged.rows if item_id not in self.entries]
        """The log has acts on the items with these ids, which are no longer under review."""
        self._shows_start = bool(start.last and ratings.log and start.last.was_reviewed_in(ratings.log))
        for item_id, acts in acts_by_item(log.acts).items():
            if item_id in self.entries:
                self._store(item_id, acts, self.replay(item_id, acts.active))
        self._refresh(self.acts, has_other_merges=True)
        check_merges(self.entries, [ratings], ignore)

    @property
    def active_acts(self) -> list[LoggedAct]:
        """Return the acts that stand on all items, oldest first."""
        return sorted((act for acts in self.acts.values() for act in acts.active), key=lambda act: act.act)

    def acts_on(self, item_id: str) -> ItemActs:
        return self.acts.get(item_id, ItemActs())

    def replay(self, item_id: str, acts: Sequence[LoggedAct]) -> Recorded:
        """Return the item as these acts leave it, from where it was before any act. The state does not change."""
        return self._replay(item_id, self.start.entries[item_id], acts, self.methodology)

    def entry_under(self, item_id: str, rules: Methodology) -> Entry:
        """Return the item with its acts under other rules, by which a gate may treat those acts differently."""
        start, acts = derive(self.start.entries[item_id].item, rules), self.acts_on(item_id).active
        return self._replay(item_id, start, acts, rules).entry if acts else start

    def require_valid_merge(self, item_id: str, replay: Recorded) -> None:
        """Raise RubricateError if the replay newly merges the item into itself, or into a withdrawn item."""
        withdrawal = replay.entry.outcome.current.withdrawal
        is_new = withdrawal != self.entries[item_id].outcome.current.withdrawal
        if not (withdrawal and withdrawal.into and is_new):
            return
        if fault := Merges(self.entries | {item_id: replay.entry}).fault(item_id):
            raise RubricateError(fault)

    def update(self, item_id: str, acts: ItemActs, replay: Recorded) -> None:
        """Store the item's acts with the entry and cautions from their replay, and update the queue."""
        was, now = (each.outcome.current.withdrawal for each in (self.entries[item_id], replay.entry))
        self._store(item_id, acts, replay)
        self._refresh([item_id], has_other_merges=was != now)

    def _replay(self, item_id: str, start: Entry, acts: Sequence[LoggedAct], rules: Methodology) -> Recorded:
        rows = [without_lost_merge(act_as_row(act, self._log_name), self.entries) for act in acts]
        known = len(self.start.last.items[item_id].events) if self.start.last else 0
        return replay_acts(start, rows, rules, known, shows_known=self._shows_start)

    def _store(self, item_id: str, acts: ItemActs, replay: Recorded) -> None:
        has_lost_merge = any(act.into and act.into not in self.entries for act in acts.active)
        self.entries[item_id], self.acts[item_id] = replay.entry, acts
        self.cautions[item_id] = [*replay.cautions, *([LOST_MERGE] if has_lost_merge else [])]

    def _refresh(self, changed: Collection[str], *, has_other_merges: bool) -> None:
        """Update the queue for these items and, if merges may have changed, for any whose candidates have too."""
        checked = list(self.entries if has_other_merges else changed)
        before, self.entries = self.entries, with_same_events(self.entries, self.methodology, checked)
        affected = (
            item_id
            for item_id in checked
            if self.entries[item_id].outcome.same_event_as != before[item_id].outcome.same_event_as
        )
        for item_id in {*changed, *affected}:
            # An edit of its prose is no check of an item, and nor is telling it from another.
            is_checked = any(
                act.ratings or act.decision not in (None, "keep_both") for act in self.acts_on(item_id).active
            )
            has_changed = Caution.UNSEEN in self.cautions.get(item_id, ())
            self.queue.update(item_id, self.entries[item_id], is_checked=is_checked, has_changed=has_changed)
