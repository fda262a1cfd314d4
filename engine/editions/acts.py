"""A review's acts, laid over one item. Each says what its author saw, so none of a sheet's guesses is needed.

The spec may have changed since. Then what no longer fits is held or passed over with a caution, and never refused.
"""

from collections.abc import Sequence
from enum import StrEnum

from msgspec import Struct
from msgspec.structs import replace

from engine.domain.items import Item, ProseBasis
from engine.domain.outcomes import Entry
from engine.domain.ratings import NO_RATIONALE, Act, Decision, Rating
from engine.editions.decisions import acts_on_record, with_decision, with_sign_off
from engine.editions.derivation import current_basis, derive, prose_basis
from engine.editions.edits import MisfitEditError, with_edits
from engine.editions.staleness import evidence_digest
from engine.editions.supplied import row_fault
from engine.inputs.ratings.rated_rows import ActRow, RatedRow
from engine.spec.methodology import Methodology
from engine.spec.stages import Stage
from engine.trees import Tree


class Caution(StrEnum):
    ON_RECORD = "the result already holds some of the acts, which are passed over"
    UNSEEN = "the evidence or the levels have changed since the review"
    OTHER_ANSWERS = "other answers have changed since the review"
    LAPSED = "a sign-off does not count, since its author saw something else"
    MISFIT_TEXT = "an edit of the prose or flags does not fit now, and is left out"
    BROKEN_RULE = "the ratings now break a rule, and earn nothing"


class Replay(Struct, frozen=True):
    entry: Entry
    cautions: list[Caution]
    fault: str
    """Why the spec does not allow the last act, with a remedy. Empty if it does."""


def replay_acts(start: Entry, acts: Sequence[ActRow], methodology: Methodology) -> Replay:
    known = acts_on_record([act.row for act in acts], start.item)
    player = _Player(start, methodology)
    for act in acts[known:]:
        player.play(act)
    cautions = {
        Caution.ON_RECORD: known,
        Caution.UNSEEN: known < len(acts) and acts[-1].saw != player.digest,
        Caution.BROKEN_RULE: player.entry is not start and row_fault(player.entry),
    }
    noted = [*(caution for caution, applies in cautions.items() if applies), *player.cautions]
    return Replay(_as_one_rating(player.entry, start, methodology), list(dict.fromkeys(noted)), player.fault)


class _Player:
    def __init__(self, start: Entry, methodology: Methodology) -> None:
        self.entry, self.fault = start, ""
        self.cautions: list[Caution] = []
        self.digest = evidence_digest(start.item.fields, methodology.spec)
        self._methodology, self._scoring = methodology, methodology.scoring.for_item(start.item.fields)

    def play(self, act: ActRow) -> None:
        row, decision, before, self.fault = act.row, act.row.decision, self.entry, ""
        if decision and decision.act is Act.RESTORE:
            self._become(with_decision(self.entry, decision))
        if row.scores:
            self._become(self._rated(act))
            self.fault = row_fault(self.entry)
        for stage in (stage for stage in self._methodology.spec.stages if stage.name in row.texts):
            self._edit(stage, act)
        if decision and decision.act.withdraws:
            self._become(with_decision(self.entry, decision))
        elif not self.entry.outcome.current.withdrawal:
            self._sign(act, has_changed_it=self.entry is not before)

    def _become(self, item: Item) -> None:
        if item != self.entry.item:
            self.entry = derive(item, self._methodology)

    def _rated(self, act: ActRow) -> Item:
        """Part of a first rating counts as corrections, so that no model replaces it.

        To agree with another's correction is put on record too, or the act could be handed in again.
        """
        row, item, standing = act.row, self.entry.item, self.entry.outcome.current
        is_correction = bool(standing.ratings) or not self._scoring.by_key.keys() <= row.scores.keys()
        ratings = [
            Rating(key, answer, row.reason or NO_RATIONALE, row.rater, is_correction=is_correction)
            for key, answer in row.scores.items()
            if answer != standing.answer(key) or standing.ratings[key].is_correction
        ]
        if any(standing.answer(key) != answer for key, answer in act.kept.items()):
            self.cautions.append(Caution.OTHER_ANSWERS)
        opens_a_gate = act.admits and self.entry.outcome.is_shut_out
        is_read = act.saw == self.digest
        return replace(
            item,
            ratings=(*item.ratings, *ratings),
            decisions=(*item.decisions, Decision(Act.ADMIT, row.rater)) if opens_a_gate else item.decisions,
            reworded={key: was for key, was in item.reworded.items() if not (is_read and key in row.scores)},
        )

    def _edit(self, stage: Stage, act: ActRow) -> None:
        """If the fields do not fit together, each that fits alone is still taken."""
        fields = act.row.texts[stage.name]
        if fault := self._try_edit(stage, fields, act):
            self.fault = self.fault or fault
            self.cautions.append(Caution.MISFIT_TEXT)
            for name, value in fields.items():
                self._try_edit(stage, {name: value}, act)

    def _try_edit(self, stage: Stage, fields: Tree, act: ActRow) -> str:
        entry, row = self.entry, replace(act.row, texts={stage.name: fields})
        if entry.outcome.calculation is None:
            return "It has no score, so it can have no prose or flags. Rate it first."
        try:
            self._become(with_edits(entry.item, entry, stage, row, self._methodology, _basis(act), is_exact=True))
        except MisfitEditError as error:
            return str(error)
        return ""

    def _sign(self, act: ActRow, *, has_changed_it: bool) -> None:
        """A sign-off covers only what its author saw. Whoever changes what another has signed takes that over."""
        row, outcome = act.row, self.entry.outcome
        signer = outcome.current.reviewed_by
        if not (row.decision and row.decision.act is Act.SIGN_OFF):
            if has_changed_it and signer and signer.author != row.author:
                self._sign_off(row, with_prose=False, with_changes=False)
        elif act.saw == self.digest and act.kept | row.scores == self._scoring.answers_of(outcome.current.ratings):
            with_prose = _basis(act) == current_basis(outcome.answers, outcome.calculation)
            self._sign_off(row, with_prose=with_prose, with_changes=True)
        else:
            self.cautions.append(Caution.LAPSED)

    def _sign_off(self, row: RatedRow, *, with_prose: bool, with_changes: bool) -> None:
        self._become(
            with_sign_off(self.entry, row, self._methodology, with_prose=with_prose, with_changes=with_changes)
        )


def _basis(act: ActRow) -> ProseBasis | None:
    if (shown := act.showed) is None:
        return None
    return prose_basis(shown.score, shown.band, shown.gap_closed_percent, act.kept | act.row.scores)


def _as_one_rating(entry: Entry, start: Entry, methodology: Methodology) -> Entry:
    """Once a first rating that was saved in parts is whole, its parts are no corrections."""
    additions = [each.rating for each in entry.outcome.current.corrections if each.earlier is None]
    if start.outcome.current.ratings or not additions or not entry.outcome.answers:
        return entry
    ratings = (replace(each, is_correction=False) if each in additions else each for each in entry.item.ratings)
    return derive(replace(entry.item, ratings=tuple(ratings)), methodology)
