"""Lay the rows of a ratings file over items that have a past, and say what they changed."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

from engine.domain.criteria import answer_text
from engine.domain.items import Item
from engine.domain.outcomes import Entry, Standing
from engine.domain.ratings import Act, Decision, Rating
from engine.editions.decisions import (
    acts_on_record,
    decided,
    has_acted,
    merge_fault,
    merged_into,
    signed_off,
    withdrawals,
)
from engine.editions.derivation import derive
from engine.editions.edits import MisfitEditError, edited
from engine.editions.outdating import sight_digest
from engine.editions.supplied import (
    corrected,
    is_superseded,
    refuse_outdated,
    row_fault,
    shows_another_score,
    supplied_ratings,
)
from engine.errors import Notice, count, first_few, raise_grouped
from engine.inputs.decisions import decision_text
from engine.inputs.rated_rows import RatedRow, RatingsFile, Sight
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
        self._remarks: dict[str, list[str]] = defaultdict(list)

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
                after[name] = self.with_acts(entries[name], before.get(name), ratings.log.standing[name])
            else:
                after[name] = self._with_row(entries[name], before.get(name), row)
        for name, acts in ratings.log.undone.items() if ratings.log else ():
            if name in entries and acts_on_record(acts, entries[name].item):
                self._remarks["acts on these were undone, but the result holds them already"].append(name)
        raise_grouped(ratings.path, self._faults)
        check_merges(list(after.values()), ratings, notice)
        is_first_rating = ratings.log and ratings.rows and not before
        if (self._changes or not self._remarks) and not is_first_rating:
            changes = first_few(self._changes, _CHANGES_NAMED)
            notice(f"{count(len(self._changes), 'rating')} changed{': ' if changes else ''}{changes}.")
        for remark, names in self._remarks.items():
            notice(f"{remark}: {first_few(names, _CHANGES_NAMED)}.")
        return list(after.values())

    @property
    def faults(self) -> list[str]:
        """Why the rows so far cannot be taken, each with a remedy."""
        return list(self._faults)

    def with_acts(self, start: Entry, before: Entry | None, acts: Sequence[RatedRow]) -> Entry:
        """A review's acts on one item."""
        entry, known = start, acts_on_record(acts, start.item)
        if known:
            self._remarks["the result already holds acts on these, which are passed over"].append(start.item.id)
        if not (fresh := acts[known:]):
            return start
        digest = sight_digest(start.item.fields, self._methodology.spec)
        for act in fresh:
            entry = self._with_act(entry, before if before and entry is start else entry, act, digest)
        if (sight := fresh[-1].sight) and sight.digest != digest:
            self._remarks["the evidence or the levels of these have changed since their review"].append(start.item.id)
        return entry

    def _with_act(self, start: Entry, before: Entry, act: RatedRow, digest: str) -> Entry:
        """Unlike a sheet's row, it signs off only if it says so, and then only what its author saw."""
        entry, decision = self._with_ratings_and_texts(start, before, act), act.decision
        standing = entry.outcome.standing
        if decision and decision.act.withdraws:
            return self._with_decision(entry, decision)
        if standing.withdrawal:
            return entry
        if decision and decision.act is Act.SIGN_OFF:
            answers = self._methodology.scoring.for_item(entry.item.fields).answers_of(standing.ratings)
            if act.sight == Sight(digest, {key: each for key, each in answers.items() if key not in act.scores}):
                return self._signed_off(entry, act, with_prose=True, with_changes=True)
            self._remarks["these have changed since they were signed off, so that does not count"].append(entry.item.id)
        elif standing.reviewed_by and standing.reviewed_by.author != act.author and entry.item != start.item:
            return self._signed_off(entry, act, with_prose=False, with_changes=False)
        return entry

    def _with_ratings_and_texts(self, entry: Entry, before: Entry | None, row: RatedRow) -> Entry:
        if row.decision and row.decision.act is Act.RESTORE:
            entry = self._with_decision(entry, row.decision)
        return self._with_texts(self._with_ratings(entry, before, row), before, row)

    def _with_row(self, start: Entry, before: Entry | None, row: RatedRow) -> Entry:
        entry, decision = self._with_ratings_and_texts(start, before, row), row.decision
        if decision and decision.act.withdraws:
            return self._with_decision(entry, decision)
        if entry.outcome.standing.withdrawal:
            if entry.item != start.item:
                self._remarks["these stay withdrawn until a decision restores them"].append(entry.item.id)
            return entry
        if decision and decision.act is Act.SIGN_OFF:
            return self._signed_off(entry, row, with_prose=True, with_changes=True)
        return self._with_signature(entry, start, before, row) if before and row.rater.is_signed else entry

    def _with_signature(self, entry: Entry, start: Entry, before: Entry, row: RatedRow) -> Entry:
        """A name on a row vouches for what its sheet showed: not for what has changed since, and not a second time."""
        if has_acted(row.rater, start.item):
            if entry.outcome.needs_review:
                self._remarks["these rows were handed in before, so only `sign off` clears their flags"].append(
                    row.place
                )
            return entry
        was_shown = row.origin.was_flagged if row.origin else entry.item == start.item
        with_changes = was_shown and _judged_on(before.item) == _judged_on(start.item)
        with_prose = was_shown and entry.outcome.answers == before.outcome.answers and bool(before.outcome.stale)
        return self._signed_off(entry, row, with_prose=with_prose, with_changes=with_changes)

    def _signed_off(self, entry: Entry, row: RatedRow, *, with_prose: bool, with_changes: bool) -> Entry:
        item = signed_off(entry, row, self._methodology, with_prose=with_prose, with_changes=with_changes)
        if item != entry.item:
            self._remarks["signed off"].append(item.id)
        return self._derive(item, entry)

    def _with_decision(self, entry: Entry, decision: Decision) -> Entry:
        item = decided(entry, decision)
        remark = "these decisions were made before, or change nothing" if item is entry.item else "decided"
        self._remarks[remark].append(f"{item.id} {decision_text(decision)}")
        return self._derive(item, entry)

    def _with_ratings(self, entry: Entry, before: Entry | None, row: RatedRow) -> Entry:
        item, standing = entry.item, entry.outcome.standing
        is_partial = any(each.key not in row.scores for each in self._methodology.spec.criteria_for(item.fields))
        if before or is_partial:
            refuse_outdated(standing, row, self._ratings.path)
            was_excluded = bool(before and before.outcome.is_shut_out)
            after = self._derive(
                corrected(item, standing, row, was_excluded=was_excluded, is_partial=is_partial), entry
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

    def _note_ratings(self, item: Item, standing: Standing, row: RatedRow, added: tuple[Rating, ...]) -> None:
        for rating in added:
            name, earlier = f"{item.id} {rating.criterion}", standing.answer(rating.criterion)
            if earlier == rating.answer:
                self._remarks["rationales changed"].append(name)
            else:
                self._changes.append(
                    f"{name} {answer_text('none' if earlier is None else earlier)} → {answer_text(rating.answer)}"
                )
        for key, answer in row.scores.items():
            if answer != standing.answer(key) and is_superseded(key, item, standing, row):
                self._remarks["these cells are older than the ratings that stand"].append(f"{item.id} {key}")

    def _with_texts(self, entry: Entry, before: Entry | None, row: RatedRow) -> Entry:
        for stage in (stage for stage in self._methodology.spec.stages if stage.name in row.texts):
            item, is_older = entry.item, bool(before and shows_another_score(row, before))
            if (seen := self._as_seen(entry)) is None:
                self._remarks["these have no score, so their prose and flags are not read"].append(item.id)
                break
            try:
                entry = self._derive(edited(item, seen, stage, row, self._methodology, is_older=is_older), entry)
            except MisfitEditError as error:
                self._faults[str(error)].append(row.place)
            for edit in entry.item.edits[len(item.edits) :]:
                self._remarks["edited"] += [f"{item.id} {name}" for name in edit.fields]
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
