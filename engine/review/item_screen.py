"""Show one item's evidence beside its criteria, and handle all that a person can do to it."""

from collections.abc import Callable, Mapping, Sequence

from msgspec import Struct
from msgspec.structs import asdict
from starlette.datastructures import QueryParams

from engine.domain.criteria import Criterion
from engine.domain.outcomes import Calculation, ClockReading, Entry, Outcome
from engine.editions.merges import Merges
from engine.errors import RubricateError, first_few, quote, shorten
from engine.inputs.ratings.review_log import DecisionName, LoggedAct
from engine.operations.review.composing import ProposedChange
from engine.operations.review.queue import QueueFlag
from engine.operations.review.totals import review_totals
from engine.report.explanation.method import explain_conditions
from engine.report.explanation.steps import Step, StepExplainer
from engine.report.stage_fields import stage_field_views
from engine.report.wording.items import Naming, conflict_note, decision_notice, outdated_note, shows_stale_prose
from engine.review.frame import ActionResponse, Frame
from engine.review.questions import answer_from, question_of, text_fields, texts_from
from engine.review.queue_screen import Filters, QueueScreen
from engine.review.wording import act_in_words, item_address

_TARGETS_LISTED = 20


class OutcomeView(Struct, frozen=True):
    """What the screen shows of an item's outcome, saved or not, beside the outcome that was last saved."""

    outcome: Outcome
    saved_calculation: Calculation | None
    reading: ClockReading | None
    saved_reading: ClockReading | None
    unanswered: list[Criterion]
    """These criteria apply to the item, and still need an answer."""
    asked: int
    """This is the number of the item's criteria."""
    steps: Sequence[Step]


class ItemScreen:
    """The screen on which a person rates, corrects, edits and decides on one item."""

    class Draft(Struct, frozen=True):
        """The request to preview or save the fields of the form that a person has changed."""

        address: str
        """This is the screen's query string, with the item's id and the queue's filters."""
        version: str
        """This is the version of the item that the page showed."""
        author: str = ""
        ratings: dict[str, list[str]] = {}
        texts: dict[str, dict[str, str]] = {}
        reason: str = ""
        decision: DecisionName | None = None
        into: str = ""
        """For a merge, this is the query string of the address of the item that stays."""

    class Reversal(Struct, frozen=True):
        """The request to undo or redo the act (one saved change) with this number."""

        act: int
        author: str
        address: str
        """This is the query string of the screen of the act's item."""
        reason: str = ""

    def __init__(self, frame: Frame, queue: QueueScreen) -> None:
        self._frame, self._session, self._queue = frame, frame.session, queue

    def first_to_do(self, query: Mapping[str, str]) -> str:
        """Render the first item that passes the query's filters and is not done, or the queue if there is none."""
        filters = Filters.of(query)
        queued = next((queued for queued in self._queue.matching(filters) if not queued.is_done), None)
        return self._render(queued.item_id, filters) if queued else self._queue.page(query)

    def page(self, query: Mapping[str, str]) -> str:
        """Render the item that the query names."""
        return self._render(query.get("id", ""), Filters.of(query))

    def merge_targets(self, query: Mapping[str, str]) -> str:
        """Render up to `_TARGETS_LISTED` items that match the search, to merge this one into.

        Withdrawn items are left out. An exact match of the id comes first, and then matches in the title.
        """
        search, own_id = query.get("search", "").strip().casefold(), query.get("id")
        listed = self._queue.matching(Filters(search))
        item_ids = [each.item_id for each in listed if each.item_id != own_id and QueueFlag.WITHDRAWN not in each.flags]
        item_ids.sort(key=lambda each: (each.casefold() != search, search not in self._frame.title_of(each).casefold()))
        return self._frame.part("targets", item_ids=item_ids[:_TARGETS_LISTED], is_searched=bool(search))

    def preview(self, draft: Draft) -> ActionResponse:
        """Reply with the outcome that the draft's ratings would give and the criteria that they rule out. Save nothing.

        If the draft is invalid, or the item has changed since the page was shown, reply with that problem instead.
        """
        item_id = QueryParams(draft.address).get("id", "")
        saved = self._frame.entry(item_id)
        try:
            self._session.require_author(draft.author)
            self._session.require_unchanged(item_id, draft.version)
            change = self._proposed_change(item_id, draft)
        except RubricateError as error:
            return ActionResponse(
                parts={"outcome": self._frame.part("refusal", problems=error.problems)}, problem=str(error)
            )
        entry = self._session.preview(item_id, ProposedChange(change.ratings))
        composer = self._session.composer(item_id)
        view = self._outcome_view(item_id, entry, saved, composer.unanswered_criteria(change.ratings))
        return ActionResponse(
            parts={part: self._frame.part(part, **asdict(view)) for part in ("outcome", "working")},
            inapplicable=composer.inapplicable_criteria(change.ratings),
            reopened=[each.key for each in composer.reopened_criteria(change.ratings)],
        )

    def save(self, draft: Draft) -> ActionResponse:
        """Record the draft in the review's log as one act, and reply with the screen to show next.

        That is the next item to do, if this one is done and the act was a decision or completed its first rating. A
        correction or a restore stays on this item, since there may be more to do. Raise ConflictError if the item has
        changed since the page was shown.
        """
        query = QueryParams(draft.address)
        item_id, filters = query.get("id", ""), Filters.of(query)
        self._session.require_author(draft.author)
        was_scored = self._frame.entry(item_id).outcome.calculation is not None
        self._session.require_unchanged(item_id, draft.version)
        act = self._session.record(item_id, self._proposed_change(item_id, draft))
        is_done = self._session.state.queue.by_id[item_id].is_done
        moves_on = is_done and act.decision != "restore" and (act.decision or not was_scored)
        following = self._next_to_do(item_id, filters) if moves_on else item_address(item_id, filters.query)
        message = self._confirmation("Saved", act)
        if act.ratings and (unanswered := self._session.composer(item_id).unanswered_criteria({})):
            message += f" Still to answer: {first_few([shorten(each.label, 40) for each in unanswered], 3)}."
        return ActionResponse(message, following)

    def undo(self, request: Reversal) -> ActionResponse:
        """Undo an item's last act, and reply with that item's screen."""
        return self._reverse(request, self._session.undo, "Undone")

    def redo(self, request: Reversal) -> ActionResponse:
        """Redo an item's last undone act, and reply with that item's screen."""
        return self._reverse(request, self._session.redo, "Redone")

    def _reverse(self, request: Reversal, step: Callable[[str, int, str], LoggedAct], verb: str) -> ActionResponse:
        query = QueryParams(request.address)
        self._session.require_author(request.author)
        act = step(query.get("id", ""), request.act, request.reason)
        return ActionResponse(self._confirmation(verb, act), item_address(act.id, Filters.of(query).query))

    def _confirmation(self, verb: str, act: LoggedAct) -> str:
        """Return the message that says which act was saved, undone or redone, and on which item."""
        words = act_in_words(act, self._session.state.methodology.spec, self._frame.title_of)
        return f"{verb}. “{shorten(self._frame.title_of(act.id), 48)}”: {words}."

    def _next_to_do(self, item_id: str, filters: Filters) -> str:
        """Return the address of the next matching item that is not done, wrapping round, or else that of the queue."""
        listed = self._queue.matching(filters, keep_id=item_id)
        after = [queued.item_id for queued in listed].index(item_id) + 1
        queued = next((each for each in (*listed[after:], *listed[:after]) if not each.is_done), None)
        return item_address(queued.item_id, filters.query) if queued else f"./?{filters.query}"

    def _proposed_change(self, item_id: str, draft: Draft) -> ProposedChange:
        """Parse the draft's form values, and raise RubricateError for an unknown criterion, answer or field."""
        methodology = self._session.state.methodology
        criteria = methodology.scoring.for_item(self._frame.entry(item_id).item.fields).by_key
        if unknown := draft.ratings.keys() - criteria.keys():
            raise RubricateError(f"{quote(min(unknown))} is not one of its criteria.")
        ratings = {key: answer_from(criteria[key], values) for key, values in draft.ratings.items()}
        into = QueryParams(draft.into).get("id")
        return ProposedChange(ratings, texts_from(draft.texts, methodology.spec), draft.reason, draft.decision, into)

    def _outcome_view(self, item_id: str, entry: Entry, saved: Entry, unanswered: list[Criterion]) -> OutcomeView:
        """Return the view of `entry`, which may have unsaved ratings, compared with the `saved` entry."""
        state, outcome = self._session.state, entry.outcome
        scoring, clock = state.methodology.scoring, state.methodology.clock
        calculations = [each.outcome.calculation for other, each in state.entries.items() if other != item_id]
        return OutcomeView(
            outcome=outcome,
            saved_calculation=saved.outcome.calculation,
            reading=review_totals([*calculations, outcome.calculation], clock).clock if clock else None,
            saved_reading=self._frame.totals().clock if clock else None,
            unanswered=unanswered,
            asked=len(scoring.for_item(entry.item.fields).criteria),
            steps=StepExplainer(scoring).steps(outcome.answers, entry.item.fields) if outcome.calculation else [],
        )

    def _render(self, item_id: str, filters: Filters) -> str:
        """Render an item's whole screen, with links to its neighbours under these filters."""
        frame, session, entry = self._frame, self._session, self._frame.entry(item_id)
        state, item, rubric = session.state, entry.item, session.state.methodology.spec
        criteria = state.methodology.scoring.for_item(item.fields).criteria
        composer = session.composer(item_id)
        item_ids = [queued.item_id for queued in self._queue.matching(filters, keep_id=item_id)]
        position, decisions = item_ids.index(item_id), entry.outcome.current.editorial_decisions
        return frame.page(
            "item",
            frame.title_of(item_id),
            item_id=item_id,
            entry=entry,
            queued=state.queue.by_id[item_id],
            filters=filters,
            position=position + 1,
            matches=len(item_ids),
            previous=item_ids[position - 1] if position else None,
            following=item_ids[position + 1] if position + 1 < len(item_ids) else None,
            evidence=frame.reader.evidence(item.fields, item.ratings),
            unmarked=frame.reader.evidence(item.fields, ()) if entry.outcome.same_event_as else None,
            candidates={
                other: frame.reader.evidence(frame.entry(other).item.fields, ())
                for other in entry.outcome.same_event_as
            },
            findings=stage_field_views(entry.outcome, rubric.earlier_stages, rubric),
            outdated=outdated_note(entry, Naming(rubric)),
            disputed=conflict_note(entry.outcome, Naming(rubric)),
            cautions=state.cautions.get(item_id, []),
            is_stale=shows_stale_prose(entry.outcome, rubric),
            notices=[decision_notice(each, each.into and frame.title_of(each.into)) for each in decisions],
            merged=[other for other, target in Merges(state.entries).targets.items() if target == item_id],
            questions=[question_of(each, entry, needs_a_reason=composer.needs_a_reason(each.key)) for each in criteria],
            glance=[(each, entry.outcome.answers[each.key]) for each in rubric.criteria if entry.outcome.answers],
            conditions=explain_conditions(state.methodology.scoring),
            inapplicable=composer.inapplicable_criteria({}),
            texts=text_fields(entry, rubric) if entry.outcome.calculation and not frame.review.is_blind else [],
            acts=state.acts_on(item_id),
            **asdict(self._outcome_view(item_id, entry, entry, composer.unanswered_criteria({}))),
        )
