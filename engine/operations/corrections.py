"""Lay the rows of a ratings file over items that have a past, and say what they changed."""

from collections import defaultdict
from collections.abc import Mapping

from engine.domain.criteria import answer_text
from engine.domain.items import Item
from engine.domain.outcomes import Entry, Standing
from engine.domain.ratings import Act, Rating
from engine.editions.decisions import decided, has_acted, merge_fault, signed_off, withdrawals
from engine.editions.derivation import derive
from engine.editions.edits import MisfitEditError, edited
from engine.editions.supplied import corrected, refuse_outdated, row_fault, supplied_ratings
from engine.errors import Notice, count, first_few, raise_grouped
from engine.inputs.decisions import decision_text
from engine.inputs.rated_rows import RatedRow, RatingsFile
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
        ratings, rubric = self._ratings, self._methodology.spec
        ratings.require_known(entries)
        criteria = {name: rubric.criteria_for(entries[name].item.fields) for name in ratings.rows}
        ratings.require_fitting(criteria, whole=False)
        after = dict(entries)
        for name, row in ratings.rows.items():
            after[name] = self._with_row(entries[name], before.get(name), row)
        raise_grouped(ratings.path, self._faults)
        require_sound_merges(list(after.values()), ratings)
        changes = first_few(self._changes, _CHANGES_NAMED)
        notice(f"{count(len(self._changes), 'rating')} changed{': ' if changes else ''}{changes}.")
        for remark, names in self._remarks.items():
            notice(f"{remark}: {first_few(names, _CHANGES_NAMED)}.")
        return list(after.values())

    def _with_row(self, entry: Entry, before: Entry | None, row: RatedRow) -> Entry:
        act, start = row.decision.act if row.decision else None, entry
        if act is Act.RESTORE:
            entry = self._with_decision(entry, row)
        entry = self._with_texts(self._with_ratings(entry, before, row), row)
        if act and act.withdraws:
            return self._with_decision(entry, row)
        if entry.outcome.standing.withdrawal:
            if entry.item != start.item:
                self._remarks["these stay withdrawn until a decision restores them"].append(entry.item.id)
            return entry
        if act is Act.SIGN_OFF:
            return self._derive(signed_off(entry, row.rater, self._methodology, with_prose=True), entry)
        # A name on a row vouches for what its sheet showed: not for what has changed since, and not a second time.
        if not row.rater.is_signed or before is None or _notes(before.item) != _notes(start.item):
            return entry
        if has_acted(row.rater, start.item):
            if entry.outcome.needs_review:
                self._remarks["these rows were handed in before, so only `sign off` clears their flags"].append(
                    row.place
                )
            return entry
        is_as_shown = entry.outcome.answers == before.outcome.answers and bool(before.outcome.stale)
        return self._derive(signed_off(entry, row.rater, self._methodology, with_prose=is_as_shown), entry)

    def _with_decision(self, entry: Entry, row: RatedRow) -> Entry:
        if row.decision and (item := decided(entry, row.decision)) is not entry.item:
            self._remarks["decided"].append(f"{item.id} {decision_text(row.decision)}")
            return derive(item, self._methodology)
        return entry

    def _with_ratings(self, entry: Entry, before: Entry | None, row: RatedRow) -> Entry:
        item, standing = entry.item, entry.outcome.standing
        if before is None:
            after = derive(Item(item.id, item.fields, supplied_ratings(row)), self._methodology)
        else:
            refuse_outdated(standing, row, self._ratings.path)
            after = self._derive(corrected(item, standing, row, was_excluded=before.outcome.is_shut_out), entry)
        changed = _changes(standing, after.item.ratings[len(item.ratings) :])
        if changed and (fault := row_fault(after)):
            self._faults[fault].append(row.place)
        if before:
            self._changes += [f"{item.id} {change}" for change in changed]
        return after

    def _with_texts(self, entry: Entry, row: RatedRow) -> Entry:
        for stage in (stage for stage in self._methodology.spec.stages if stage.name in row.texts):
            item = entry.item
            if (seen := self._as_seen(entry)) is None:
                self._remarks["these have no score, so their prose and flags are not read"].append(item.id)
                break
            try:
                after = edited(item, seen, stage, row.texts[stage.name], row.rater, self._methodology)
            except MisfitEditError as error:
                self._faults[str(error)].append(row.place)
                continue
            self._remarks_on_edits(item, after)
            entry = self._derive(after, entry)
        return entry

    def _remarks_on_edits(self, item: Item, after: Item) -> None:
        for edit in after.edits[len(item.edits) :]:
            self._remarks["edited"] += [f"{item.id} {name}" for name in edit.fields]

    def _as_seen(self, entry: Entry) -> Entry | None:
        """Prose is written for the numbers of the result that the sheet came from, with the row's own corrections."""
        earlier = derive(entry.item, self._earlier) if entry.item.runs or entry.item.ratings else entry
        return next((each for each in (earlier, entry) if each.outcome.calculation), None)

    def _derive(self, item: Item, entry: Entry) -> Entry:
        return entry if item == entry.item else derive(item, self._methodology)


def require_sound_merges(entries: list[Entry], ratings: RatingsFile) -> None:
    """Only of the merges that the file makes: an item that others have joined may be withdrawn later."""
    merges = {name: row for name, row in ratings.rows.items() if row.decision and row.decision.into}
    standing, faults = withdrawals(entries) if merges else {}, defaultdict(list)
    for name, row in merges.items():
        if fault := merge_fault(name, standing):
            faults[fault].append(row.place)
    raise_grouped(ratings.path, faults)


def _notes(item: Item) -> tuple[object, ...]:
    return item.fields, item.edited_evidence, item.reworded


def _changes(before: Standing, added: tuple[Rating, ...]) -> list[str]:
    earlier = {key: rating.answer for key, rating in before.ratings.items()}
    return [
        f"{rating.criterion} {answer_text(earlier.get(rating.criterion, 'none'))} → {answer_text(rating.answer)}"
        for rating in added
        if earlier.get(rating.criterion) != rating.answer
    ]
