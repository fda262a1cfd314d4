"""Turn what a person wants done to an item into an act, and refuse one that makes no sense."""

from collections.abc import Mapping
from contextlib import suppress

from msgspec import Struct
from msgspec.structs import replace

from engine.domain.criteria import NOT_APPLICABLE, Answer
from engine.editions.acts import Replay
from engine.editions.staleness import evidence_digest
from engine.errors import ExpressionError, RubricateError, quote
from engine.inputs.ratings.review_log import Choice, LoggedAct, Shown
from engine.operations.review.state import ReviewState
from engine.trees import Tree


class ProposedChange(Struct, frozen=True):
    ratings: dict[str, Answer] = {}
    texts: dict[str, Tree] = {}
    reason: str = ""
    decision: Choice | None = None
    into: str | None = None


class Composer:
    def __init__(self, state: ReviewState, name: str, author: str, *, is_blind: bool) -> None:
        self._state, self._name, self._author, self._is_blind = state, name, author, is_blind
        self._entry = entry = state.entries[name]
        self._scoring = state.methodology.scoring.for_item(entry.item.fields)
        self._standing = self._scoring.answers_of(entry.outcome.current.ratings)

    def needs_a_reason(self, key: str) -> bool:
        """To change an answer that someone else gave is to correct it."""
        start, acts = self._state.start.entries[self._name], self._state.acts.get(self._name, [])
        by_others = any(key in act.ratings and act.author != self._author for act in acts)
        return not self._is_blind and (by_others or key in start.outcome.current.ratings)

    def inapplicable(self, ratings: Mapping[str, Answer]) -> list[str]:
        """The criteria that the others' answers rule out, with these ratings over those that stand."""
        answers, ruled_out = {**self._standing, **ratings}, []
        for key in self._scoring.conditions:
            with suppress(ExpressionError):  # it is reported when the item is worked out
                if self._scoring.applies(key, answers) is False:
                    answers[key] = NOT_APPLICABLE
                    ruled_out.append(key)
        return ruled_out

    def act_for(self, change: ProposedChange, blank: LoggedAct) -> LoggedAct:
        """`blank` has its number, time, author and id."""
        criteria, standing = self._scoring.by_key, self._standing
        for key, answer in change.ratings.items():
            if answer not in criteria.get(key, ()):
                raise RubricateError(f"{quote(key)} cannot be {quote(answer)}. Choose one of its levels.")
        answers = standing | change.ratings | dict.fromkeys(self.inapplicable(change.ratings), NOT_APPLICABLE)
        ratings = {key: answers[key] for key in criteria if answers.get(key) != standing.get(key)}
        speaks_of_numbers = bool(change.texts) or change.decision == "sign_off"
        return replace(
            blank,
            reason=change.reason.strip() or None,
            ratings=ratings,
            texts=change.texts,
            decision=change.decision,
            into=change.into if change.decision == "merge" else None,
            admits=bool(ratings) and self._entry.outcome.is_shut_out,
            kept={key: each for key, each in answers.items() if (ratings or speaks_of_numbers) and key not in ratings},
            asked={key: criteria[key].label for key in ratings if criteria[key].is_from_item},
            showed=self._shown(answers) if speaks_of_numbers else None,
            saw=evidence_digest(self._entry.item.fields, self._state.methodology.spec),
        )

    def require_sense(self, act: LoggedAct, replay: Replay) -> None:
        """`replay` has the act as its last."""
        before, after, is_editorial = self._entry.outcome, replay.entry.outcome, act.decision not in (None, "sign_off")
        if self._is_blind and (act.texts or is_editorial):
            raise RubricateError("A blind review takes only ratings.")
        if before.current.withdrawal and not is_editorial:
            raise RubricateError("It is withdrawn. Restore it first.")
        if replay.fault:
            raise RubricateError(replay.fault)
        if not act.decision and replay.entry.item == self._entry.item:
            raise RubricateError("Nothing has changed.")
        if act.decision == "merge" and not act.into:
            raise RubricateError("Choose the one that it joins.")
        if act.decision == "restore" and not (before.current.withdrawal or before.is_shut_out):
            raise RubricateError("It is not withdrawn, so there is nothing to restore.")
        if act.decision == "sign_off" and not (after.calculation or after.is_shut_out):
            raise RubricateError("It has no score to sign off. Rate every criterion first.")
        if not act.reason and (is_editorial or any(map(self.needs_a_reason, act.ratings))):
            raise RubricateError("Give a reason, which readers will see.")

    def _shown(self, answers: Mapping[str, Answer]) -> Shown | None:
        if len(answers) == len(self._scoring.criteria):
            with suppress(ExpressionError, ValueError):  # the replay says why
                numbers = self._scoring.calculate(answers)
                return Shown(numbers.score, numbers.band, numbers.gap_closed_percent)
        return None
