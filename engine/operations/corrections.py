"""Apply sheets and review logs to the items of a draft, and tell the user what they changed."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from msgspec.structs import replace

from engine.domain.answers import answer_text
from engine.domain.failures import FailureKind
from engine.domain.outcomes import CurrentRatings, Entry
from engine.domain.quotes import unfound_quotes
from engine.domain.ratings import Act, FileRater, Rating
from engine.domain.skipped import SkippedRow
from engine.editions.acts import count_recorded_acts, replay_acts
from engine.editions.derivation import derive
from engine.editions.merges import Merges
from engine.editions.recording import Caution, Recorded, Submission, broken_rule_fault, first_ratings, record
from engine.editions.sheet_rows import SheetRow, is_untouched, may_hide_a_correction
from engine.editions.shown_rows import ShownRow
from engine.errors import Notice, count, first_few, raise_grouped
from engine.inputs.ratings.decisions import decision_text
from engine.inputs.ratings.logged_ratings import for_present_items
from engine.inputs.ratings.rated_rows import LoggedRows, RatedRow, RatingsFile
from engine.operations.draft import Draft
from engine.options import Option

_NAMED = 20
_OLDER = "nothing is undone by these cells, which seem untouched and are older than the ratings that stand"
_OVERTAKEN = "these rationales are not applied, since the answer that they are for has been changed"
_REPEATED = "these were handed in before, and count only once"
_ONLY_SIGNED = "these rows have an author or a reason, but change nothing"
_REMEDIES = {
    _ONLY_SIGNED: "To sign an item off, set its decision to `sign off`.",
    _OLDER: "To take a correction back, change its cell in a sheet of the latest result.",
    _REPEATED: "To do the same again, make a new sheet from the latest result.",
    Caution.LAPSED: "Sign it off in a sheet or a review of the latest result.",
    Caution.NOTHING_TO_KEEP: "Put it in the row whose `review` names the other.",
    Caution.NOT_RESTORED: "Restore it in a sheet or a review of the latest result.",
}


def apply_ratings(draft: Draft, files: Sequence[RatingsFile], notice: Notice) -> tuple[SkippedRow, ...]:
    """Apply each file to the draft in turn, and return the rows that were skipped. Raise for any other fault."""
    applied = []
    for position, file in enumerate(files):
        corrector = _Corrector(draft, files[position + 1 :])
        applied.append(corrector.apply(file))
        for note in corrector.notes():
            notice(f"{file.path}: {note}" if len(files) > 1 else note)
    if any(row.decision and row.decision.into for file in applied for row in file.rows.values()):
        check_merges(draft.entries(), applied, notice)
    return tuple(row for file in applied for row in file.skipped)


class _Corrector:
    """Applies one sheet or log, and gathers its notes for the user. `later` are the files that will follow it."""

    def __init__(self, draft: Draft, later: Sequence[RatingsFile]) -> None:
        self._draft, self._later, self._methodology = draft, later, draft.methodology
        self._changes: list[str] = []
        """The ratings that changed, each as a note lists it."""
        self._notes: dict[str, list[str]] = defaultdict(list)
        """The items or cells that each note is about, by the note's text."""
        self._corrects = draft.last is not None
        """The file does more than give a first edition's items their first ratings."""

    def apply(self, ratings: RatingsFile) -> RatingsFile:
        """Apply the file, and return the file without the rows that were skipped."""
        draft, criteria_for = self._draft, self._methodology.spec.criteria_for
        if not ratings.rows.keys().isdisjoint(draft.items):  # a log with no known id at all is of something else
            ratings = for_present_items(ratings, draft.items)
        ratings.note_lookalikes(draft.items)
        ratings = ratings.only_known_items(draft.items, draft.skipped).only_fitting_rows(
            lambda item_id: criteria_for(draft.items[item_id].fields)
        )
        if ratings.log:
            self._apply_log(ratings.log)
        else:
            ratings = ratings.without_faulty_rows(self._apply_row)
        if not draft.last and any(row.origin and row.origin.was_rated for row in ratings.rows.values()):
            loss = "A plain run starts afresh, and loses who rated what, the flags and the earlier corrections."
            remedy = f"To keep those, use `run {Option.FROM} RESULT {Option.RATINGS}`."
            ratings.options.notice(f"{ratings.path} is a result's sheet. {loss} {remedy}")
        return ratings

    def notes(self) -> Iterator[str]:
        """Yield what the file changed, and what in it had no effect."""
        if self._changes or (self._corrects and not self._notes):
            changes = first_few(self._changes, _NAMED)
            yield f"{count(len(self._changes), 'rating')} changed{': ' if changes else ''}{changes}."
        for note, subjects in self._notes.items():
            yield f"{note}: {first_few(subjects, _NAMED)}. {_REMEDIES.get(note, '')}".strip()

    def _apply_log(self, log: LoggedRows) -> None:
        """Replay a review's acts on their items."""
        draft = self._draft
        shows_last = draft.last is not None and draft.last.was_reviewed_in(log)
        for item_id, acts in log.by_item.items():
            start = draft.entry(item_id)
            done = replay_acts(start, acts, self._methodology, draft.events_in_last(item_id), shows_known=shows_last)
            self._keep(item_id, start.outcome.current, done)
        for item_id, undone in log.undone.items():
            if item_id in draft.items and count_recorded_acts(undone, draft.items[item_id]):
                self._note("some acts on these items were undone, but the result holds them already", item_id)

    def _apply_row(self, item_id: str, row: RatedRow) -> str:
        """Apply a row of a sheet and return "", or else change nothing and return its fault."""
        draft, item = self._draft, self._draft.items[item_id]
        criteria = self._methodology.spec.criteria_for(item.fields)
        is_new, is_whole = not (draft.last and item_id in draft.last.items), len(row.scores) == len(criteria)
        if unfound_quotes(row.scores.values(), self._methodology.shown.evidence(item.fields)):
            self._note("a finding counts although its quote is not in the evidence", row.place)
        if is_new and is_whole and row.scores and not item.events:
            return self._rate_new_item(item_id, row)
        if row.scores and not (draft.last or item.ratings):
            given = row.scores.keys() | {key for file in self._later for key in file.keys_rated(item_id)}
            if missing := ", ".join(each.key for each in criteria if each.key not in given):
                return f"no rating for {missing}. Rate every criterion, or none."
        if is_untouched(row, current := draft.current(item_id)):
            return ""
        # On a new item, a few cells or a result's sheet must be meant to follow another file's first ratings.
        follows = not is_whole or (row.origin and row.origin.was_rated)
        known = min(1, len(item.events)) if is_new and follows else draft.events_in_last(item_id)
        return self._correct(item_id, row, current, known)

    def _rate_new_item(self, item_id: str, row: RatedRow) -> str:
        """Give a new item the row's ratings as its first, and then apply the row's texts and decision."""
        draft, item = self._draft, self._draft.items[item_id]
        entry = derive(item.with_event(first_ratings(row, draft.started_at)), self._methodology)
        if (failure := entry.outcome.failure) and failure.kind is FailureKind.MISFIT and not draft.last:
            return f"{failure.cause} {failure.remedy}"  # the rating stage has a field that no row gives
        if fault := broken_rule_fault(entry):
            return fault
        if may_hide_a_correction(row, entry):
            event = first_ratings(replace(row, rationales={}), draft.started_at)
            entry = derive(item.with_event(event), self._methodology)
            self._note("a rating seems to have been changed, so the row's rationales are not used", row.place)
        draft.update(item_id, entry)
        if not (row.texts or row.decision):
            return ""
        rest = replace(row, scores={}, rationales={})
        return self._correct(item_id, rest, entry.outcome.current, 1)

    def _correct(self, item_id: str, given: RatedRow, current: CurrentRatings, known: int) -> str:
        """Record what the row's author did and return "", or else change nothing and return why it is not allowed.

        `ShownRow` explains `known`.
        """
        draft, item = self._draft, self._draft.items[item_id]
        last = draft.last if draft.last and item_id in draft.last.items else None
        earlier = last.methodology if last else self._methodology
        row = SheetRow(ShownRow(given, item, current, known, earlier, self._methodology))
        changes = row.changes
        left_out = {_OLDER: row.older, _REPEATED: row.repeated, _OVERTAKEN: row.overtaken}
        for note, cells in left_out.items():
            for cell in cells:
                self._note(note, f"{item_id} {cell}")
        if row.lacks_a_signature:
            return "its decision needs an author and a reason, which readers will see. Fill in both."
        if not (changes.scores or changes.rationales or changes.texts or changes.decision):
            if given.is_signed and not any(left_out.values()):
                self._note(_ONLY_SIGNED, item_id)
            return ""
        admits = changes.restores and draft.entry(item_id).outcome.is_excluded_by_gate
        if last and changes.scores and not current.is_admitted:  # as in a first run, ratings from a file pass the gates
            admits |= last.entry(item_id).outcome.is_excluded_by_gate
        submission = Submission(changes, draft.started_at, row.seen(), row.basis(), admits)
        done = record(item, current, submission, self._methodology, earlier)
        if not done.fault:
            self._keep(item_id, current, done)
        elif submission.saw.missed:
            return f"{done.fault} The item has changed since this row was written, so start from a new sheet."
        return done.fault

    def _keep(self, item_id: str, was: CurrentRatings, done: Recorded) -> None:
        """Put the changed item in the draft, and note how it differs from what it was."""
        now, events = done.entry.outcome.current, done.entry.item.events[len(self._draft.items[item_id].events) :]
        self._draft.update(item_id, done.entry)
        self._corrects = True
        for caution in done.cautions:
            self._note(caution, item_id)
        if now.ratings and not was.ratings:
            self._note("rated", item_id)
        for key in {each.criterion: None for event in events for each in event.ratings} if was.ratings else ():
            self._note_change(f"{item_id} {key}", was.ratings.get(key), now.ratings[key])
        for name in [name for event in events for edit in event.edits for name in edit.fields]:
            self._note("edited", f"{item_id} {name}")
        for decision in now.decisions[len(was.decisions) :]:
            if decision.act is Act.SIGN_OFF:
                self._note("signed off", item_id)
            elif decision.act is not Act.ADMIT:
                self._note("decided", f"{item_id} {decision_text(decision)}")

    def _note_change(self, cell: str, earlier: Rating | None, rating: Rating) -> None:
        """Note a change of answer, with the name of any editor whom it overrules, or else a change of rationale."""
        if earlier and earlier.answer == rating.answer:
            self._note("rationales changed", cell)
            return
        old = answer_text(earlier.answer) if earlier else "none"
        if earlier and earlier.is_correction and isinstance(earlier.rater, FileRater) and earlier.rater.author:
            old += f" (from {earlier.rater.author})"
        self._changes.append(f"{cell} {old} → {answer_text(rating.answer)}")

    def _note(self, text: str, subject: str) -> None:
        self._notes[text].append(subject)


def check_merges(entries: Mapping[str, Entry], files: Sequence[RatingsFile], notice: Notice) -> None:
    """Raise if a file makes an invalid merge, and note any merge into an item that a gate has excluded.

    Earlier merges are not checked, since an item that others were merged into may be withdrawn later.
    """
    merges, shut_out = Merges(entries), dict[str, None]()
    for file in files:
        faults = defaultdict(list)
        for item_id, row in file.rows.items():
            if item_id not in merges.targets or entries[item_id].outcome.current.withdrawal != row.decision:
                continue
            if fault := merges.fault(item_id, may_be_withdrawn=bool(file.log)):
                faults[fault].append(row.place)
            elif entries[target := merges.targets[item_id]].outcome.is_excluded_by_gate:
                shut_out[target] = None
        raise_grouped(file.path, faults)
    if shut_out:
        remedy = "To have the model rate an excluded item, set its decision to `restore`."
        notice(f"a gate has excluded {first_few(list(shut_out))}, so the items merged there earn nothing. {remedy}")
