"""Tell what a person did to a row of a sheet, and what they saw, by holding the row against its item's history.

An exported row has a checksum, which shows the cells that were changed, and a mark, which shows how much history it
had. All guesswork for a row that lacks either is here.
"""

from contextlib import suppress
from math import isclose

from msgspec.structs import replace

from engine.domain.criteria import answer_text
from engine.domain.events import SAW_ALL, Event, ProseBasis, Seen, text_cell
from engine.domain.items import Item
from engine.domain.outcomes import CurrentRatings, Entry
from engine.domain.ratings import Act, Decision, FileRater
from engine.editions.derivation import current_prose_basis, derive
from engine.editions.history import current_ratings
from engine.editions.recording import answers_given_with
from engine.editions.staleness import read_mark, seen_before, seen_in_version
from engine.errors import ExpressionError
from engine.inputs.ratings.checksums import had_cell
from engine.inputs.ratings.columns import DECISION, EDITORIAL_DECISION
from engine.inputs.ratings.decisions import decision_text
from engine.inputs.ratings.rated_rows import RatedRow
from engine.spec.methodology import Methodology
from engine.trees import Tree


def is_untouched(row: RatedRow, current: CurrentRatings) -> bool:
    """Return whether the row plainly does nothing. This quick test spares most rows of a sheet a `SheetRow`."""
    if row.author or row.reason or row.decision or row.texts or (row.origin and row.origin.changed):
        return False
    if not (row.origin or row.rationales or 1 < len(row.scores) == len(current.ratings)):
        return False  # its cells were typed, and confirm the answers
    return all(
        (rating := current.ratings.get(key))
        and rating.answer == answer
        and rating.rationale == row.rationales.get(key, rating.rationale)
        for key, answer in row.scores.items()
    )


def may_hide_a_correction(row: RatedRow, entry: Entry) -> bool:
    """Return whether a rating seems to have been changed in an exported row that has no checksum to tell which one.

    It seems so if the row has rationales, and gives an author or a reason or shows another score than the entry's.
    """
    origin, calculation = row.origin, entry.outcome.calculation
    if not (origin and origin.was_rated and origin.changed is None and row.rationales):
        return False
    return row.is_signed or (calculation is not None and _shows_another_score(row, calculation.points))


def _shows_another_score(row: RatedRow, points: float) -> bool:
    """Return whether the row's sheet showed a score other than this."""
    with suppress(ValueError):
        return row.origin is not None and not isclose(float(row.origin.score.replace(",", ".")), points, rel_tol=1e-6)
    return False


class SheetRow:
    """One row, held against its item. `known` is how many of the item's events the result being corrected has.

    A row that says nothing of what its author saw is taken to have been written with that result in view.
    """

    def __init__(
        self, row: RatedRow, item: Item, current: CurrentRatings, known: int, methodology: Methodology
    ) -> None:
        self._row, self._item, self._current, self._known = row, item, current, known
        self._methodology, self._scoring = methodology, methodology.scoring.for_item(item.fields)
        self._states = {len(item.events): current}
        self._checksum = row.origin.checksum if row.origin and row.origin.changed is not None else ""
        self._marked, self._version = read_mark(row.origin.mark, item) if row.origin else (None, "")
        self._is_copy = row.origin is not None or self._repeats_a_text()
        """The row comes from a sheet, and was not typed."""
        self._left_alone = self._find_left_alone()
        self._length = self._find_length()
        self._handed_in = self._find_handed_in()
        self.older: list[str] = []
        """These cells were left alone, and differ from what the item has now."""
        self.repeated: list[str] = []
        """These cells were handed in before."""

    def changes(self) -> RatedRow:
        """Return the row with only what its author did and has not handed in before. Fill `older` and `repeated`."""
        row, answers = self._row, self._row.scores
        if self._left_alone:
            self.older += [key for key in self._left_alone if answers[key] != self._current.answer(key)]
            if self.older or self._is_copy or not row.is_signed:  # otherwise it was typed in full, cell by cell
                answers = {key: answer for key, answer in answers.items() if key not in self._left_alone}
                ruled_out = self._scoring.ruled_out(answers).items()
                answers |= {key: answer for key, answer in ruled_out if row.scores.get(key) == answer}
        if self._handed_in:
            answers = {key: answer for key, answer in answers.items() if self._is_new(key, answer)}
        rationales = {
            key: text for key, text in row.rationales.items() if key in answers or self._is_reworded(key, text)
        }
        texts = {stage: fields for stage in row.texts if (fields := self._changed_texts(stage))}
        return replace(row, scores=answers, rationales=rationales, texts=texts, decision=self._decision())

    def lacks_a_signature(self, changes: RatedRow) -> bool:
        """Return whether the author typed a decision, but did not give both a name and a reason."""
        return bool(changes.decision and self._row.decision) and not (changes.author and changes.reason)

    def seen(self) -> Seen:
        """Return what the row's author saw."""
        item, events = self._item, self._item.events
        if self._length == len(events) and not self._is_copy:
            return SAW_ALL
        missed = tuple(position for position in range(self._length, len(events)) if not events[position].revision)
        if self._version:
            return replace(seen_in_version(self._version, item, self._methodology.spec), missed=missed)
        if self._is_copy and not self._shows_known_revisions():
            return Seen(missed, self._current.edited_evidence, self._current.reworded)
        return replace(seen_before(events[self._known :]), missed=missed)

    def basis(self, changes: RatedRow, earlier: Methodology) -> ProseBasis | None:
        """Return the numbers that the row's prose or sign-off is for, or None if they are not known.

        They follow from the answers that the author saw and gave, under the `earlier` rules of the result.
        """
        row = self._row
        if not (changes.texts or (changes.decision and (row.decision or not changes.scores))):
            return None
        for methodology in (earlier, self._methodology):
            scoring = methodology.scoring.for_item(self._item.fields)
            shown = scoring.answers_of(self._state(self._length).ratings)
            answers = shown | {key: each for key, each in row.scores.items() if each in scoring.by_key.get(key, ())}
            with suppress(ExpressionError, ValueError):
                if len(shown) == len(scoring.criteria) and _shows_another_score(row, scoring.calculate(shown).points):
                    return None
                if len(answers) == len(scoring.criteria):
                    return current_prose_basis(answers, scoring.calculate(answers))
        return None

    def _state(self, length: int) -> CurrentRatings:
        """Return what the item's first `length` events come to."""
        if length not in self._states:
            self._states[length] = current_ratings(self._item.as_of(length), self._scoring)
        return self._states[length]

    def _possible_states(self) -> list[CurrentRatings]:
        """Return each state of the item that the row could have been exported from."""
        lengths = range(1, len(self._item.events) + 1) if self._marked is None else [self._marked]
        return list(map(self._state, lengths))

    def _repeats_a_text(self) -> bool:
        """Return whether the row has a rationale or some prose that is on record, which nobody would type."""
        row, item = self._row, self._item
        if row.rationales and any(answers_given_with(text, key, item) for key, text in row.rationales.items()):
            return True
        return bool(row.texts) and any(
            isinstance(value, str) and value and self._was_ever(stage, name, value)
            for stage, fields in row.texts.items()
            for name, value in fields.items()
        )

    def _find_left_alone(self) -> list[str]:
        """Return the criteria whose cells hold what the sheet was, or could have been, exported with.

        A row with every answer and no rationale may be a sheet that was cut down to those. Any other was typed.
        """
        row, checksum = self._row, self._checksum
        if not (self._is_copy or (1 < len(row.scores) == len(self._scoring.criteria) and not row.rationales)):
            return []
        keys, states = [], self._possible_states()
        for key, answer in row.scores.items():
            held = [rating for state in states if (rating := state.ratings.get(key))]
            if len(held) > 1 and not checksum:  # a rationale tells which of them the cell had
                held = [rating for rating in held if _are_alike(rating.rationale, row.rationales.get(key))] or held
            was_held = answer in [each.answer for each in held]
            if was_held and (not checksum or had_cell(checksum, key, answer_text(answer))):
                keys.append(key)
        return keys

    def _find_length(self) -> int:
        """Return how many of the item's events the author saw: as the mark says, or else the most that fit the row."""
        if self._marked is not None:
            return self._marked
        if not (self._is_copy or self._left_alone):
            return self._known
        length = next((length for length in range(self._known, 0, -1) if self._fits(length)), 0)
        # A blank sheet is there to overrule a result's first ratings, so it is no dispute if it does.
        events = enumerate(self._item.events[: self._known], 1)
        return max(length, next((number for number, event in events if event.gives_first_ratings), 0))

    def _fits(self, length: int) -> bool:
        """Return whether the row could have been made from the item as it was after this many events."""
        row, state, checksum = self._row, self._state(length), self._checksum
        if state.withdrawal and checksum:
            text = decision_text(state.withdrawal)
            return any(had_cell(checksum, heading, text) for heading in (DECISION, EDITORIAL_DECISION))
        if checksum:
            shown = {key: answer_text(each.answer) for key, each in state.ratings.items() if key in row.scores}
            shown |= {f"{key}_rationale": state.ratings[key].rationale for key in shown}
            for stage, fields in row.texts.items():
                edited = self._item.as_of(length).edited_fields(stage)
                shown |= {name: str(edited[name]) for name in fields if name in edited}
            return all(had_cell(checksum, heading, text) for heading, text in shown.items())
        if state.withdrawal and self._is_copy:
            return not row.scores
        reworded = (key for key, text in row.rationales.items() if not _has_rationale(state, key, text))
        is_older = any(answers_given_with(row.rationales[key], key, self._item) for key in reworded)
        return not is_older and all(state.answer(key) == row.scores[key] for key in self._left_alone)

    def _shows_known_revisions(self) -> bool:
        """Return whether a row with no mark named all that had changed, and can be as new as those changes.

        Any release that records a revision's version also writes marks, so such a revision may be later than the row.
        """
        state, origin = self._state(self._known), self._row.origin
        if any(event.revision and event.revision.replaces for event in self._item.events[: self._known]):
            return False
        return all(origin and name in origin.review for name in (*state.edited_evidence, *state.reworded))

    def _find_handed_in(self) -> list[Event]:
        """Return the events that may have come from this row, when it was handed in before.

        They are its author's events that the row does not show. With no mark, those with its reason count too. A
        missing name matches any, since the author's column may have been dropped or filled in since, except that first
        ratings can only have come from a whole row under the same name, and not from an audit.
        """
        row, events = self._row, []
        may_be_first = len(row.scores) == len(self._scoring.criteria) and not (row.origin and row.origin.draw)
        for position, event in enumerate(self._item.events):
            if not isinstance(by := event.by, FileRater):
                continue
            if event.gives_first_ratings and not (may_be_first and by.author == row.author):
                continue
            has_the_reason = self._marked is None and row.reason in (None, by.reason)
            if (row.author in (None, by.author) or by.author is None) and (position >= self._length or has_the_reason):
                events.append(event)
        return events

    def _is_new(self, cell: str, value: object) -> bool:
        """Return whether the row has not given this value before. If it has, add the cell to `repeated`."""
        is_repeated = any(cell in each.cells and _are_alike(each.cells[cell], value) for each in self._handed_in)
        self.repeated += [cell] if is_repeated else []
        return not is_repeated

    def _is_reworded(self, key: str, rationale: str) -> bool:
        """Return whether the author wrote this rationale for the answer that the item has, and it is not on record."""
        is_present_answer = key in self._row.scores and self._row.scores[key] == self._current.answer(key)
        if not is_present_answer or _has_rationale(self._current, key, rationale):
            return False
        if not self._checksum:
            return not answers_given_with(rationale, key, self._item)
        handed_in = (
            rating.rationale for event in self._handed_in for rating in event.ratings if rating.criterion == key
        )
        return not had_cell(self._checksum, f"{key}_rationale", rationale) and rationale not in handed_in

    def _changed_texts(self, stage: str) -> Tree:
        """Return the fields of a stage that the author set. One whose spacing alone differs takes the item's text."""
        present, fields = self._present_texts(stage), {}
        for name, value in self._row.texts[stage].items():
            is_present = _are_alike(value, present.get(name))
            if not self._checksum and self._is_copy and self._was_ever(stage, name, value):
                self.older += [] if is_present else [name]
            elif self._is_new(text_cell(stage, name), value):
                fields[name] = present.get(name) if is_present else value
        return fields

    def _present_texts(self, stage_name: str) -> Tree:
        """Return the prose or flags that the item has for a stage, whether or not they count at present."""
        rubric = self._methodology.spec
        stage = next(each for each in rubric.stages if each.name == stage_name)
        if stage.rates:
            return rubric.extra_field_defaults | self._item.extra_fields
        return self._item.outputs.get(stage.output, {})

    def _was_ever(self, stage: str, name: str, value: object) -> bool:
        """Return whether a stage's field has this value, or has had it."""
        versions = [self._present_texts(stage), *(each.fields for each in self._item.replaced if each.stage == stage)]
        versions += [each for edit in self._item.edits if edit.stage == stage for each in (edit.fields, edit.earlier)]
        return any(name in version and _are_alike(version[name], value) for version in versions)

    def _decision(self) -> Decision | None:
        """Return the decision that the author made, if any. Signing a row that was flagged for review is a sign-off."""
        row, decision = self._row, self._row.decision
        if decision is None and row.is_signed and self._was_flagged() and not self.repeated:
            decision = Decision(Act.SIGN_OFF, row.rater)
        if decision is None:
            return None
        said = decision.act, decision.into
        may_be_exported = not self._checksum and (self._is_copy or not row.is_signed)
        if may_be_exported and said in map(_withdrawal_of, self._possible_states()):
            self.older += [] if said == _withdrawal_of(self._current) else [decision_text(decision)]
        elif said in ((event.decision, event.into) for event in self._handed_in):
            self.repeated.append(decision_text(decision))
        else:
            return decision
        return None

    def _was_flagged(self) -> bool:
        """Return whether the item needs review, and the row said so. A typed row with answers shows split samples."""
        origin = self._row.origin
        if not (origin.review if origin else self._row.scores and self._item.is_sampled):
            return False
        outcome = derive(self._item, self._methodology).outcome
        if origin:
            return outcome.needs_review or bool(outcome.stale and self._item.edits)
        return outcome.is_unstable and not (outcome.is_outdated or outcome.is_disputed)


def _has_rationale(state: CurrentRatings, key: str, text: str) -> bool:
    return key in state.ratings and _are_alike(state.ratings[key].rationale, text)


def _withdrawal_of(state: CurrentRatings) -> tuple[Act, str | None] | None:
    """Return the kind and the target of the withdrawal that is in force, or None if there is none."""
    return (state.withdrawal.act, state.withdrawal.into) if state.withdrawal else None


def _are_alike(a: object, b: object) -> bool:
    """Return whether two values are equal, ignoring the spacing of text, which a spreadsheet may change."""
    return a == b or (isinstance(a, str) and isinstance(b, str) and a.split() == b.split())
