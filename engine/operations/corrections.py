"""Lay the rows of a ratings file over items that have a past, and say what they changed."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence

from engine.domain.criteria import answer_text
from engine.domain.items import Item
from engine.domain.outcomes import CurrentRatings, Entry
from engine.domain.ratings import Act, Decision, Rating
from engine.editions.acts import replay_acts
from engine.editions.decisions import (
    acts_on_record,
    has_acted,
    merge_fault,
    merged_into,
    with_decision,
    with_sign_off,
    withdrawals,
)
from engine.editions.derivation import current_basis, derive
from engine.editions.edits import MisfitEditError, with_edits
from engine.editions.supplied import (
    is_superseded,
    refuse_outdated,
    row_fault,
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
    """Good for one file."""

    def __init__(self, ratings: RatingsFile, earlier: Methodology, methodology: Methodology) -> None:
        """`earlier` is the methodology of the result that is corrected."""
        self._ratings = ratings
        self._earlier = earlier
        self._methodology = methodology
        self._faults: dict[str, list[str]] = defaultdict(list)
        self._changes: list[str] = []
        self._extra_fields: dict[str, list[str]] = defaultdict(list)

    def apply(self, entries: Mapping[str, Entry], before: Mapping[str, Entry], notice: Notice) -> list[Entry]:
        """Both are by the ids that the file uses. A new item is not in `before`."""
        criteria_for = self._methodology.spec.criteria_for
        self._ratings.note_lookalikes(entries)
        ratings = self._ratings.of_known(entries).fitting(
            lambda name: criteria_for(entries[name].item.fields), whole=False
        )
        after = dict(entries)
        for name, row in ratings.rows.items():
            if ratings.log:
                after[name] = self._with_acts(entries[name], ratings.log.by_item[name])
            else:
                after[name] = self._with_row(entries[name], before.get(name), row)
        for name, undone in ratings.log.undone.items() if ratings.log else ():
            if name in entries and acts_on_record(undone, entries[name].item):
                self._extra_fields["acts on these were undone, but the result holds them already"].append(name)
        raise_grouped(ratings.path, self._faults)
        check_merges(list(after.values()), ratings, notice)
        if self._changes or not self._extra_fields:
            changes = first_few(self._changes, _CHANGES_NAMED)
            notice(f"{count(len(self._changes), 'rating')} changed{': ' if changes else ''}{changes}.")
        for remark, names in self._extra_fields.items():
            notice(f"{remark}: {first_few(names, _CHANGES_NAMED)}.")
        return list(after.values())

    def _with_acts(self, start: Entry, acts: Sequence[ActRow]) -> Entry:
        replay = replay_acts(start, acts, self._methodology)
        before, item, standing = start.item, replay.entry.item, start.outcome.current
        for caution in replay.cautions:
            self._extra_fields[caution].append(item.id)
        if not standing.ratings and replay.entry.outcome.current.ratings:
            self._extra_fields["rated"].append(item.id)
        else:
            last_words = {rating.criterion: rating for rating in item.ratings[len(before.ratings) :]}
            self._note_changes(item, standing, last_words.values())
        for edit in item.edits[len(before.edits) :]:
            self._extra_fields["edited"] += [f"{item.id} {name}" for name in edit.fields]
        for decision in item.decisions[len(before.decisions) :]:
            self._extra_fields["decided"].append(f"{item.id} {decision_text(decision)}")
        return replay.entry

    def _with_row(self, start: Entry, before: Entry | None, row: RatedRow) -> Entry:
        entry, decision = start, row.decision
        if decision and decision.act is Act.RESTORE:
            entry = self._with_decision(entry, decision)
        entry = self._with_texts(self._with_ratings(entry, before, row), before, row)
        if decision and decision.act.withdraws:
            return self._with_decision(entry, decision)
        if entry.outcome.current.withdrawal:
            if entry.item != start.item:
                self._extra_fields["these stay withdrawn until a decision restores them"].append(entry.item.id)
            return entry
        if decision and decision.act is Act.SIGN_OFF:
            return self._signed_off(entry, row, with_prose=True, with_changes=True)
        return self._with_signature(entry, start, before, row) if before and row.rater.is_signed else entry

    def _with_signature(self, entry: Entry, start: Entry, before: Entry, row: RatedRow) -> Entry:
        """A name on a row vouches for what its sheet showed: not for what has changed since, and not a second time."""
        if has_acted(row.rater, start.item):
            if entry.outcome.needs_review:
                self._extra_fields["these rows were handed in before, so only `sign off` clears their flags"].append(
                    row.place
                )
            return entry
        was_shown = row.origin.was_flagged if row.origin else entry.item == start.item
        with_changes = was_shown and _judged_on(before.item) == _judged_on(start.item)
        with_prose = was_shown and entry.outcome.answers == before.outcome.answers and bool(before.outcome.stale)
        return self._signed_off(entry, row, with_prose=with_prose, with_changes=with_changes)

    def _signed_off(self, entry: Entry, row: RatedRow, *, with_prose: bool, with_changes: bool) -> Entry:
        item = with_sign_off(entry, row, self._methodology, with_prose=with_prose, with_changes=with_changes)
        if item != entry.item:
            self._extra_fields["signed off"].append(item.id)
        return self._derive(item, entry)

    def _with_decision(self, entry: Entry, decision: Decision) -> Entry:
        item = with_decision(entry, decision)
        remark = "these decisions were made before, or change nothing" if item is entry.item else "decided"
        self._extra_fields[remark].append(f"{item.id} {decision_text(decision)}")
        return self._derive(item, entry)

    def _with_ratings(self, entry: Entry, before: Entry | None, row: RatedRow) -> Entry:
        item, standing = entry.item, entry.outcome.current
        is_partial = len(row.scores) < len(self._methodology.spec.criteria_for(item.fields))
        if before or is_partial:
            refuse_outdated(standing, row, self._ratings.path)
            was_excluded = bool(before and before.outcome.is_shut_out)
            after = self._derive(
                with_corrections(item, standing, row, was_excluded=was_excluded, is_partial=is_partial), entry
            )
        else:
            after = derive(Item(item.id, item.fields, supplied_ratings(row)), self._methodology)
        added = after.item.ratings[len(item.ratings) :]
        changed = [rating for rating in added if standing.answer(rating.criterion) != rating.answer]
        if changed and (fault := row_fault(after)):
            self._faults[fault].append(row.place)
        if before:
            self._note_ratings(item, standing, row, added)
        return after

    def _note_ratings(self, item: Item, standing: CurrentRatings, row: RatedRow, added: tuple[Rating, ...]) -> None:
        self._note_changes(item, standing, added)
        for key, answer in row.scores.items():
            if answer != standing.answer(key) and is_superseded(key, item, standing, row):
                self._extra_fields["these cells are older than the ratings that stand"].append(f"{item.id} {key}")

    def _note_changes(self, item: Item, standing: CurrentRatings, added: Iterable[Rating]) -> None:
        for rating in added:
            name, earlier = f"{item.id} {rating.criterion}", standing.answer(rating.criterion)
            if earlier == rating.answer:
                self._extra_fields["rationales changed"].append(name)
            else:
                self._changes.append(
                    f"{name} {answer_text('none' if earlier is None else earlier)} → {answer_text(rating.answer)}"
                )

    def _with_texts(self, entry: Entry, before: Entry | None, row: RatedRow) -> Entry:
        for stage in (stage for stage in self._methodology.spec.stages if stage.name in row.texts):
            item, is_older = entry.item, bool(before and shows_another_score(row, before))
            if (seen := self._as_seen(entry)) is None:
                self._extra_fields["these have no score, so their prose and flags are not read"].append(item.id)
                break
            basis = None if is_older else current_basis(seen.outcome.answers, seen.outcome.calculation)
            try:
                entry = self._derive(with_edits(item, seen, stage, row, self._methodology, basis), entry)
            except MisfitEditError as error:
                self._faults[str(error)].append(row.place)
            for edit in entry.item.edits[len(item.edits) :]:
                self._extra_fields["edited"] += [f"{item.id} {name}" for name in edit.fields]
        return entry

    def _as_seen(self, entry: Entry) -> Entry | None:
        """Prose is written for the numbers of the result that the sheet came from, with the row's own corrections."""
        earlier = derive(entry.item, self._earlier) if entry.item.runs or entry.item.ratings else entry
        return next((each for each in (earlier, entry) if each.outcome.calculation), None)

    def _derive(self, item: Item, entry: Entry) -> Entry:
        return entry if item == entry.item else derive(item, self._methodology)


def check_merges(entries: list[Entry], ratings: RatingsFile, notice: Notice) -> None:
    """Only of the merges that the file makes: an item that others have joined may be withdrawn later."""
    merges = {name: row for name, row in ratings.rows.items() if row.decision and row.decision.into}
    standing, faults = withdrawals(entries) if merges else {}, defaultdict(list)
    for name, row in merges.items():
        if standing[name] == row.decision and (
            fault := merge_fault(name, standing, may_be_withdrawn=bool(ratings.log))
        ):
            faults[fault].append(row.place)
    raise_grouped(ratings.path, faults)
    ends = {merged_into(name, standing) for name in merges}
    if shut_out := [entry.item.id for entry in entries if entry.item.id in ends and entry.outcome.is_shut_out]:
        notice(
            f"a gate has excluded {first_few(shut_out)}, so what is merged there earns nothing. `restore` has it rated."
        )


def _judged_on(item: Item) -> tuple[object, ...]:
    return item.fields, item.edited_evidence, item.reworded
