"""Turn what a person wants done to an item into an act, and refuse one that makes no sense."""

from collections.abc import Mapping
from contextlib import suppress

from msgspec import Struct
from msgspec.structs import replace

from engine.domain.answers import NOT_APPLICABLE, Answer, finding_quotes
from engine.domain.criteria import Criterion
from engine.domain.quotes import unfound_quotes
from engine.editions.recording import Recorded
from engine.editions.staleness import evidence_digest, mark_of
from engine.errors import ExpressionError, RubricateError, quote
from engine.inputs.ratings.review_log import DecisionName, LoggedAct, ShownNumbers
from engine.operations.review.state import ReviewState
from engine.trees import Tree


class ProposedChange(Struct, frozen=True):
    """What a person wants done to one item, before it is checked and becomes an act."""

    ratings: dict[str, Answer] = {}
    texts: dict[str, Tree] = {}
    """These are the edited fields of each stage's output, by the stage's name."""
    reason: str = ""
    decision: DecisionName | None = None
    into: str | None = None
    """This is the id of the item that a merge joins it to."""


class ActComposer:
    """Builds and checks one author's next act on one item."""

    def __init__(self, state: ReviewState, item_id: str, author: str, *, is_blind: bool) -> None:
        self._state, self._item_id, self._author, self._is_blind = state, item_id, author, is_blind
        self._entry = entry = state.entries[item_id]
        self._scoring = state.methodology.scoring.for_item(entry.item.fields)
        self._current_answers = self._scoring.answers_of(entry.outcome.current.ratings)

    def needs_a_reason(self, key: str) -> bool:
        """Return whether the author must give a reason to change this criterion's answer.

        A reason is needed if the item had an answer when the review began, or if someone else has given one since. A
        blind review needs none, since it shows nobody else's answers.
        """
        start, acts = self._state.start.entries[self._item_id], self._state.acts_on(self._item_id).active
        by_others = any(key in act.ratings and act.author != self._author for act in acts)
        return not self._is_blind and (by_others or key in start.outcome.current.ratings)

    def inapplicable_criteria(self, ratings: Mapping[str, Answer]) -> list[str]:
        """Return the keys of the criteria whose `when` is false once these ratings override the current answers."""
        answers, ruled_out = {**self._current_answers, **ratings}, []
        for key in self._scoring.conditions:
            with suppress(ExpressionError):  # the replay reports it
                if self._scoring.applies(key, answers) is False:
                    answers[key] = NOT_APPLICABLE
                    ruled_out.append(key)
        return ruled_out

    def reopened_criteria(self, ratings: Mapping[str, Answer]) -> list[Criterion]:
        """Return the criteria that were ruled out, and that need an answer once these ratings override the others."""
        ruled_out = dict.fromkeys(self.inapplicable_criteria(ratings), NOT_APPLICABLE)
        answers, reopened = {**self._current_answers, **ratings, **ruled_out}, []
        for key in self._scoring.conditions:
            criterion = self._scoring.by_key[key]
            if answers.get(key) == NOT_APPLICABLE and NOT_APPLICABLE not in criterion.allow:
                with suppress(ExpressionError):  # the replay reports it
                    reopened += [criterion] if self._scoring.applies(key, answers) else []
        return reopened

    def unanswered_criteria(self, ratings: Mapping[str, Answer]) -> list[Criterion]:
        """Return the criteria that still need an answer once these ratings override the current answers."""
        answered = {*self._current_answers, *ratings, *self.inapplicable_criteria(ratings)}
        reopened = self.reopened_criteria(ratings)
        return [each for each in self._scoring.criteria if each.key not in answered or each in reopened]

    def compose(self, change: ProposedChange, blank: LoggedAct) -> LoggedAct:
        """Return the act that records the change, with what its author saw. Raise for an answer that is not a level.

        `blank` supplies the act's number, time, author and item id. Answers that are unchanged do not count as ratings.
        A criterion that the new answers rule out is set to NOT_APPLICABLE.
        """
        criteria, current = self._scoring.by_key, self._current_answers
        for key, answer in change.ratings.items():
            if answer not in criteria.get(key, ()):
                raise RubricateError(f"{quote(key)} cannot be {quote(answer)}. Choose one of its levels.")
        answers = current | change.ratings | dict.fromkeys(self.inapplicable_criteria(change.ratings), NOT_APPLICABLE)
        ratings = {key: answers[key] for key in criteria if answers.get(key) != current.get(key)}
        refers_to_score = bool(change.texts) or change.decision == "sign_off"
        unchanged = {key: answer for key, answer in answers.items() if key not in ratings}
        start = self._state.start.entries[self._item_id].item
        return replace(
            blank,
            reason=change.reason.strip() or None,
            ratings=ratings,
            texts=change.texts,
            decision=change.decision,
            into=change.into if change.decision == "merge" else None,
            admits=bool(ratings) and self._entry.outcome.is_excluded_by_gate,
            kept=unchanged if ratings or refers_to_score else {},
            asked={key: criteria[key].label for key in ratings if criteria[key].is_from_item},
            showed=self._shown_numbers(answers) if refers_to_score else None,
            saw=evidence_digest(self._entry.item.fields, self._state.methodology),
            mark="" if self._is_blind else mark_of(start, self._state.methodology),
        )

    def validate(self, act: LoggedAct, replay: Recorded) -> None:
        """Raise RubricateError if the act is not allowed. `replay` is the item's replay with this act as its last."""
        before, after = self._entry.outcome, replay.entry.outcome
        if self._is_blind and (act.texts or act.is_editorial):
            raise RubricateError("A blind review takes only ratings.")
        if before.current.withdrawal and not act.is_editorial:
            raise RubricateError("It is withdrawn. Restore it first.")
        earlier = {each for rating in self._entry.item.ratings for each in finding_quotes(rating.answer)}
        evidence = self._state.methodology.shown.evidence(self._entry.item.fields)
        if unfound := [each for each in unfound_quotes(act.ratings.values(), evidence) if each not in earlier]:
            raise RubricateError(f"The quote {quote(unfound[0])} is not in the evidence. Copy it word for word.")
        if act.ratings and (reopened := self.reopened_criteria(act.ratings)):
            raise RubricateError(f"“{reopened[0].label}” applies now. Answer it too.")
        if replay.fault:
            raise RubricateError(replay.fault)
        if not (act.decision or act.ratings) and replay.entry.item.edits == self._entry.item.edits:
            raise RubricateError("Nothing has changed.")
        if act.decision == "merge" and act.into not in self._state.entries:
            raise RubricateError("Choose which one to merge it into.")
        if act.decision == "keep_both" and not before.same_event_as:
            raise RubricateError("It is not flagged as the same event as another.")
        if act.decision == "restore" and not (before.current.withdrawal or before.is_excluded_by_gate):
            raise RubricateError("It is not withdrawn, so there is nothing to restore.")
        if act.decision == "sign_off" and not (after.calculation or after.is_excluded_by_gate):
            raise RubricateError("It has no score to sign off. Rate every criterion first.")
        if not act.reason and (act.is_editorial or any(map(self.needs_a_reason, act.ratings))):
            raise RubricateError("Give a reason, which readers will see.")

    def _shown_numbers(self, answers: Mapping[str, Answer]) -> ShownNumbers | None:
        """Return the score, band and share of the clock's gap closed, or None if these answers cannot be scored."""
        if len(answers) == len(self._scoring.criteria):
            with suppress(ExpressionError, ValueError):  # the replay reports it
                numbers = self._scoring.calculate(answers)
                return ShownNumbers(numbers.score, numbers.band, numbers.gap_closed_percent)
        return None
