"""Apply the rows of a ratings file to items that may already have ratings, and say what the rows changed."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence

from engine.domain.criteria import answer_text
from engine.domain.items import Item
from engine.domain.outcomes import CurrentRatings, Entry
from engine.domain.ratings import Act, Decision, Rating
from engine.editions.acts import replay_acts
from engine.editions.decisions import (
    count_recorded_acts,
    final_merge_target,
    is_row_on_record,
    merge_fault,
    with_decision,
    with_sign_off,
    withdrawals,
)
from engine.editions.derivation import current_prose_basis, derive
from engine.editions.edits import MisfitEditError, with_edits
from engine.editions.supplied import (
    broken_rule_fault,
    is_superseded,
    refuse_outdated_row,
    shows_another_score,
    supplied_ratings,
    with_corrections,
)
from engine.errors import Notice, count, first_few, raise_grouped
from engine.inputs.ratings.decisions import decision_text
from engine.inputs.ratings.rated_rows import ActRow, RatedRow, RatingsFile
from engine.spec.methodology import Methodology

_CHANGES_NAMED = 20


class Corrector:
    """Applies one ratings file or review log, and gathers its errors and its notes for the user. Use it only once."""

    def __init__(self, ratings: RatingsFile, earlier: Methodology, methodology: Methodology) -> None:
        """`earlier` is the methodology of the result that is corrected."""
        self._ratings = ratings
        self._earlier = earlier
        self._methodology = methodology
        self._faults: dict[str, list[str]] = defaultdict(list)
        """The places of the faulty rows, by the text of their error."""
        self._changes: list[str] = []
        """The ratings that changed, each as a note lists it."""
        self._notes: dict[str, list[str]] = defaultdict(list)
        """The items or cells that each note is about, by the note's text."""

    def apply(self, entries: Mapping[str, Entry], before: Mapping[str, Entry], notice: Notice) -> list[Entry]:
        """Return every entry with the file's corrections applied, and tell the user what changed. Raise for bad rows.

        `entries` are under the new methodology, and `before` has them as they were in the result that is corrected.
        Both are keyed by the ids that the file uses. A new item is not in `before`.
        """
        criteria_for = self._methodology.spec.criteria_for
        self._ratings.note_lookalikes(entries)
        ratings = self._ratings.only_known_items(entries).only_fitting_rows(
            lambda item_id: criteria_for(entries[item_id].item.fields), whole=False
        )
        after = dict(entries)
        for item_id, row in ratings.rows.items():
            if ratings.log:
                after[item_id] = self._with_acts(entries[item_id], ratings.log.by_item[item_id])
            else:
                after[item_id] = self._with_row(entries[item_id], before.get(item_id), row)
        for item_id, undone in ratings.log.undone.items() if ratings.log else ():
            if item_id in entries and count_recorded_acts(undone, entries[item_id].item):
                self._notes["some acts on these items were undone, but the result holds them already"].append(item_id)
        raise_grouped(ratings.path, self._faults)
        check_merges(list(after.values()), ratings, notice)
        if self._changes or not self._notes:
            changes = first_few(self._changes, _CHANGES_NAMED)
            notice(f"{count(len(self._changes), 'rating')} changed{': ' if changes else ''}{changes}.")
        for note, subjects in self._notes.items():
            notice(f"{note}: {first_few(subjects, _CHANGES_NAMED)}.")
        return list(after.values())

    def _with_acts(self, start: Entry, acts: Sequence[ActRow]) -> Entry:
        """Return the entry with a review's acts replayed on it, and note what they did."""
        replay = replay_acts(start, acts, self._methodology)
        before, item, current = start.item, replay.entry.item, start.outcome.current
        for caution in replay.cautions:
            self._notes[caution].append(item.id)
        if not current.ratings and replay.entry.outcome.current.ratings:
            self._notes["rated"].append(item.id)
        else:
            latest = {rating.criterion: rating for rating in item.ratings[len(before.ratings) :]}
            self._note_changes(item, current, latest.values())
        for edit in item.edits[len(before.edits) :]:
            self._notes["edited"] += [f"{item.id} {field}" for field in edit.fields]
        for decision in item.decisions[len(before.decisions) :]:
            self._notes["decided"].append(f"{item.id} {decision_text(decision)}")
        return replay.entry

    def _with_row(self, start: Entry, before: Entry | None, row: RatedRow) -> Entry:
        """Return the entry with one row applied: its ratings, its prose, and its decision or signature.

        A `restore` is applied first, and any other decision last. An item that stays withdrawn is not signed off.
        `start` is the entry under the new methodology, and `before` is the entry in the result, or None for a new item.
        """
        entry, decision = start, row.decision
        if decision and decision.act is Act.RESTORE:
            entry = self._with_decision(entry, decision)
        entry = self._with_texts(self._with_ratings(entry, before, row), before, row)
        if decision and decision.act.withdraws:
            return self._with_decision(entry, decision)
        if entry.outcome.current.withdrawal:
            if entry.item != start.item:
                self._notes["these items stay withdrawn until their decision is set to `restore`"].append(entry.item.id)
            return entry
        if decision and decision.act is Act.SIGN_OFF:
            return self._signed_off(entry, row, upholds_prose=True, clears_changes=True)
        return self._with_signature(entry, start, before, row) if before and row.rater.is_signed else entry

    def _with_signature(self, entry: Entry, start: Entry, before: Entry, row: RatedRow) -> Entry:
        """Return the entry signed off implicitly, by a row that has an author and a reason but no `sign off`.

        Such a row vouches only for what its sheet showed, and not for what has changed since. If the row is already on
        record, the entry is returned unchanged.
        """
        if is_row_on_record(row.rater, start.item):
            if entry.outcome.needs_review:
                note = "these rows were handed in before, so only `sign off` clears their flags"
                self._notes[note].append(row.place)
            return entry
        was_shown = row.origin.was_flagged if row.origin else entry.item == start.item
        clears_changes = was_shown and _evidence_state(before.item) == _evidence_state(start.item)
        upholds_prose = was_shown and entry.outcome.answers == before.outcome.answers and bool(before.outcome.stale)
        return self._signed_off(entry, row, upholds_prose=upholds_prose, clears_changes=clears_changes)

    def _signed_off(self, entry: Entry, row: RatedRow, *, upholds_prose: bool, clears_changes: bool) -> Entry:
        """Return the entry signed off by the row's author, and note any change. See `with_sign_off` for the options."""
        item = with_sign_off(entry, row, self._methodology, upholds_prose=upholds_prose, clears_changes=clears_changes)
        if item != entry.item:
            self._notes["signed off"].append(item.id)
        return self._derive(item, entry)

    def _with_decision(self, entry: Entry, decision: Decision) -> Entry:
        """Return the entry with a decision on record, and note whether that changed anything."""
        item = with_decision(entry, decision)
        note = "these decisions were made before, or change nothing" if item is entry.item else "decided"
        self._notes[note].append(f"{item.id} {decision_text(decision)}")
        return self._derive(item, entry)

    def _with_ratings(self, entry: Entry, before: Entry | None, row: RatedRow) -> Entry:
        """Return the entry with the row's ratings: as first ratings if they fully rate a new item, else as corrections.

        A correction from an outdated sheet may raise. A change that breaks a rule of the spec is kept for `apply` to
        raise.
        """
        item, current = entry.item, entry.outcome.current
        is_partial = len(row.scores) < len(self._methodology.spec.criteria_for(item.fields))
        if before or is_partial:
            refuse_outdated_row(current, row, self._ratings.path)
            was_excluded = bool(before and before.outcome.is_excluded_by_gate)
            after = self._derive(
                with_corrections(item, current, row, was_excluded=was_excluded, is_partial=is_partial), entry
            )
        else:
            after = derive(Item(item.id, item.fields, supplied_ratings(row)), self._methodology)
        added = after.item.ratings[len(item.ratings) :]
        changed = [rating for rating in added if current.answer(rating.criterion) != rating.answer]
        if changed and (fault := broken_rule_fault(after)):
            self._faults[fault].append(row.place)
        if before:
            self._note_ratings(item, current, row, added)
        return after

    def _note_ratings(self, item: Item, current: CurrentRatings, row: RatedRow, added: tuple[Rating, ...]) -> None:
        """Note the ratings that a row changed, and its cells that a later rating has superseded."""
        self._note_changes(item, current, added)
        for key, answer in row.scores.items():
            if answer != current.answer(key) and is_superseded(key, item, current, row):
                note = "these cells were not applied, since they are older than the ratings that stand"
                self._notes[note].append(f"{item.id} {key}")

    def _note_changes(self, item: Item, current: CurrentRatings, added: Iterable[Rating]) -> None:
        """Note each added rating as a change of answer, or else as a change of rationale."""
        for rating in added:
            cell, earlier = f"{item.id} {rating.criterion}", current.answer(rating.criterion)
            if earlier == rating.answer:
                self._notes["rationales changed"].append(cell)
            else:
                self._changes.append(
                    f"{cell} {answer_text('none' if earlier is None else earlier)} → {answer_text(rating.answer)}"
                )

    def _with_texts(self, entry: Entry, before: Entry | None, row: RatedRow) -> Entry:
        """Return the entry with the prose and flags that the row sets. They are ignored if the item has no score."""
        for stage in (stage for stage in self._methodology.spec.stages if stage.name in row.texts):
            item, is_older = entry.item, bool(before and shows_another_score(row, before))
            if (seen := self._entry_scored_for_prose(entry)) is None:
                self._notes["these items have no score, so their prose and flags are not read"].append(item.id)
                break
            basis = None if is_older else current_prose_basis(seen.outcome.answers, seen.outcome.calculation)
            try:
                entry = self._derive(with_edits(item, seen, stage, row, self._methodology, basis), entry)
            except MisfitEditError as error:
                self._faults[str(error)].append(row.place)
            for edit in entry.item.edits[len(item.edits) :]:
                self._notes["edited"] += [f"{item.id} {field}" for field in edit.fields]
        return entry

    def _entry_scored_for_prose(self, entry: Entry) -> Entry | None:
        """Return the entry with the score that the row's prose was written for, or None if it has no score.

        That is its score, after the row's corrections, under the rules of the result that the sheet came from. If those
        rules give it none, its score under the new rules is used.
        """
        earlier = derive(entry.item, self._earlier) if entry.item.runs or entry.item.ratings else entry
        return next((each for each in (earlier, entry) if each.outcome.calculation), None)

    def _derive(self, item: Item, entry: Entry) -> Entry:
        """Return the item with its outcome worked out, or `entry` itself if that already holds an equal item."""
        return entry if item == entry.item else derive(item, self._methodology)


def check_merges(entries: list[Entry], ratings: RatingsFile, notice: Notice) -> None:
    """Raise if the file makes an invalid merge, and note any merge into an item that a gate has excluded.

    Earlier merges are not checked, since an item that others were merged into may be withdrawn later.
    """
    merges = {item_id: row for item_id, row in ratings.rows.items() if row.decision and row.decision.into}
    if not merges:
        return
    withdrawn, faults = withdrawals(entries), defaultdict(list)
    for item_id, row in merges.items():
        is_in_force = withdrawn[item_id] == row.decision
        if is_in_force and (fault := merge_fault(item_id, withdrawn, may_be_withdrawn=bool(ratings.log))):
            faults[fault].append(row.place)
    raise_grouped(ratings.path, faults)
    targets = {final_merge_target(item_id, withdrawn) for item_id in merges}
    if shut_out := [
        entry.item.id for entry in entries if entry.item.id in targets and entry.outcome.is_excluded_by_gate
    ]:
        remedy = "To have the model rate an excluded item, set its decision to `restore`."
        notice(f"a gate has excluded {first_few(shut_out)}, so the items merged there earn nothing. {remedy}")


def _evidence_state(item: Item) -> tuple[object, ...]:
    """Return the item's fields and which evidence and criteria are marked as changed, to compare two versions."""
    return item.fields, item.edited_evidence, item.reworded
