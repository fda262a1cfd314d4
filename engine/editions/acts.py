"""Apply a review's acts to one item. An act is one save in the review: ratings, prose, flags or a decision.

Each act says what its author saw, so nothing has to be guessed, as it does for a row of a sheet. The spec may have
changed since the review. What does not fit it is then held or skipped with a caution, and never refused.
"""

from collections.abc import Sequence
from enum import StrEnum

from msgspec import Struct
from msgspec.structs import replace

from engine.domain.items import Item, ProseBasis
from engine.domain.outcomes import Entry
from engine.domain.ratings import NO_RATIONALE, Act, Decision, Rating
from engine.editions.decisions import count_recorded_acts, with_decision, with_sign_off
from engine.editions.derivation import current_prose_basis, derive, prose_basis
from engine.editions.edits import MisfitEditError, with_edits
from engine.editions.staleness import evidence_digest
from engine.editions.supplied import broken_rule_fault
from engine.inputs.ratings.rated_rows import ActRow, RatedRow
from engine.spec.methodology import Methodology
from engine.spec.stages import Stage
from engine.trees import Tree


class Caution(StrEnum):
    """A warning that some of the acts did not have the effect that their author saw."""

    ON_RECORD = "the result already holds some of the acts, which are passed over"
    UNSEEN = "the evidence or the levels have changed since the review"
    OTHER_ANSWERS = "other answers have changed since the review"
    LAPSED = "a sign-off does not count, since its author saw something else"
    MISFIT_TEXT = "an edit of the prose or flags does not fit now, and is left out"
    BROKEN_RULE = "the ratings now break a rule, and earn nothing"


class Replay(Struct, frozen=True):
    """An item after its acts have been applied, with any warnings about them."""

    entry: Entry
    cautions: list[Caution]
    fault: str
    """This says why the spec does not allow the last act, with a remedy. It is empty if the spec allows it."""


def replay_acts(start: Entry, acts: Sequence[ActRow], methodology: Methodology) -> Replay:
    """Apply the acts to `start` in order, skipping those that it has on record already."""
    recorded = count_recorded_acts([act.row for act in acts], start.item)
    replayer = _Replayer(start, methodology)
    for act in acts[recorded:]:
        replayer.play(act)
    cautions = []
    if recorded:
        cautions.append(Caution.ON_RECORD)
    if recorded < len(acts) and acts[-1].saw != replayer.digest:
        cautions.append(Caution.UNSEEN)
    if replayer.entry is not start and broken_rule_fault(replayer.entry):
        cautions.append(Caution.BROKEN_RULE)
    cautions += dict.fromkeys(replayer.cautions)
    return Replay(_with_first_rating_joined(replayer.entry, start, methodology), cautions, replayer.fault)


class _Replayer:
    """Applies acts to one item, one at a time, and collects the cautions."""

    def __init__(self, start: Entry, methodology: Methodology) -> None:
        self.entry, self.fault = start, ""
        self.cautions: list[Caution] = []
        self.digest = evidence_digest(start.item.fields, methodology.spec)
        self._methodology, self._scoring = methodology, methodology.scoring.for_item(start.item.fields)

    def play(self, act: ActRow) -> None:
        """Apply one act: first a restoration, then ratings, then prose and flags, then a withdrawal or a sign-off."""
        row, decision, before = act.row, act.row.decision, self.entry
        self.fault = ""
        if decision and decision.act is Act.RESTORE:
            self._update(with_decision(self.entry, decision))
        if row.scores:
            self._update(self._item_with_ratings(act))
            self.fault = broken_rule_fault(self.entry)
        for stage in (stage for stage in self._methodology.spec.stages if stage.name in row.texts):
            self._apply_edits(stage, act)
        if decision and decision.act.withdraws:
            self._update(with_decision(self.entry, decision))
        elif not self.entry.outcome.current.withdrawal:
            self._apply_sign_off(act, has_changed_item=self.entry is not before)

    def _update(self, item: Item) -> None:
        """Make `item` the current item, and derive its outcome again if it differs."""
        if item != self.entry.item:
            self.entry = derive(item, self._methodology)

    def _item_with_ratings(self, act: ActRow) -> Item:
        """Return the item with the act's ratings added.

        They are corrections unless they are a complete first rating, so that no model replaces them. An unchanged
        answer is recorded only over an earlier correction, so that the act is known if it is handed in again. The act
        may also admit an item that a gate excluded, and clear `reworded` for the criteria that it rates. A caution is
        added if an answer that the author saw and kept has changed since.
        """
        row, item, current = act.row, self.entry.item, self.entry.outcome.current
        is_correction = bool(current.ratings) or not self._scoring.by_key.keys() <= row.scores.keys()
        ratings = [
            Rating(key, answer, row.reason or NO_RATIONALE, row.rater, is_correction=is_correction)
            for key, answer in row.scores.items()
            if answer != current.answer(key) or current.ratings[key].is_correction
        ]
        if any(current.answer(key) != answer for key, answer in act.kept.items()):
            self.cautions.append(Caution.OTHER_ANSWERS)
        opens_a_gate = act.admits and self.entry.outcome.is_excluded_by_gate
        rated_on_this_wording = row.scores.keys() if act.saw == self.digest else ()
        return replace(
            item,
            ratings=(*item.ratings, *ratings),
            decisions=(*item.decisions, Decision(Act.ADMIT, row.rater)) if opens_a_gate else item.decisions,
            reworded={key: was for key, was in item.reworded.items() if key not in rated_on_this_wording},
        )

    def _apply_edits(self, stage: Stage, act: ActRow) -> None:
        """Apply the act's edits of one stage. If they are invalid together, add a caution and try each field alone."""
        fields = act.row.texts[stage.name]
        if fault := self._try_edit(stage, fields, act):
            self.fault = self.fault or fault
            self.cautions.append(Caution.MISFIT_TEXT)
            for name, value in fields.items():
                self._try_edit(stage, {name: value}, act)

    def _try_edit(self, stage: Stage, fields: Tree, act: ActRow) -> str:
        """Set these fields of the stage and return "", or else change nothing and return why they do not fit."""
        entry, row = self.entry, replace(act.row, texts={stage.name: fields})
        if entry.outcome.calculation is None:
            return "It has no score, so it can have no prose or flags. Rate it first."
        try:
            self._update(with_edits(entry.item, entry, stage, row, self._methodology, _shown_basis(act), is_exact=True))
        except MisfitEditError as error:
            return str(error)
        return ""

    def _apply_sign_off(self, act: ActRow, *, has_changed_item: bool) -> None:
        """Record the act's sign-off if its author saw the present evidence, wording and answers, or else add a caution.

        If an act with no sign-off changes an item that another person has signed off, its author becomes the signer.
        """
        row, outcome = act.row, self.entry.outcome
        signer = outcome.current.reviewed_by
        if not (row.decision and row.decision.act is Act.SIGN_OFF):
            if has_changed_item and signer and signer.author != row.author:
                self._record_sign_off(row, upholds_prose=False, clears_changes=False)
            return
        saw_these_answers = (act.kept | row.scores) == self._scoring.answers_of(outcome.current.ratings)
        if act.saw == self.digest and saw_these_answers:
            upholds_prose = _shown_basis(act) == current_prose_basis(outcome.answers, outcome.calculation)
            self._record_sign_off(row, upholds_prose=upholds_prose, clears_changes=True)
        else:
            self.cautions.append(Caution.LAPSED)

    def _record_sign_off(self, row: RatedRow, *, upholds_prose: bool, clears_changes: bool) -> None:
        """Sign the item off without checking what the author saw. `with_sign_off` explains both flags."""
        self._update(
            with_sign_off(
                self.entry, row, self._methodology, upholds_prose=upholds_prose, clears_changes=clears_changes
            )
        )


def _shown_basis(act: ActRow) -> ProseBasis | None:
    """Return the score, band, clock share and answers that the act's author saw, or None if the log lacks them."""
    if (shown := act.showed) is None:
        return None
    return prose_basis(shown.score, shown.band, shown.gap_closed_percent, act.kept | act.row.scores)


def _with_first_rating_joined(entry: Entry, start: Entry, methodology: Methodology) -> Entry:
    """Return the entry with a first rating that took several saves turned from corrections into ordinary ratings.

    Each part was marked as a correction, so that no model would replace it. The entry is unchanged if `start` had
    ratings, or if the rating is still incomplete or breaks a rule.
    """
    additions = [each.rating for each in entry.outcome.current.corrections if each.earlier is None]
    if start.outcome.current.ratings or not additions or not entry.outcome.answers:
        return entry
    ratings = (replace(each, is_correction=False) if each in additions else each for each in entry.item.ratings)
    return derive(replace(entry.item, ratings=tuple(ratings)), methodology)
