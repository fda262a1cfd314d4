"""One item: its evidence beside its criteria, and all that a person can do to it."""

from collections.abc import Mapping

from msgspec import Struct
from starlette.datastructures import QueryParams

from engine.domain.outcomes import Entry
from engine.editions.decisions import merged_into, withdrawals
from engine.errors import RubricateError, quote, shorten
from engine.inputs.ratings.review_log import Choice, LoggedAct
from engine.operations.review.composing import ProposedChange
from engine.operations.review.queue import Flag
from engine.operations.review.totals import review_totals
from engine.report.explanation.method import conditions_of
from engine.report.explanation.steps import StepExplainer
from engine.report.page.item_views import passages, source_of
from engine.report.wording.items import decision_notice, outdated_note, shows_stale_prose
from engine.review.frame import ActionResponse, Frame
from engine.review.questions import answer_from, question_of, text_fields, texts_from
from engine.review.queue_screen import Filters, QueueScreen
from engine.review.wording import act_in_words, item_address

_TARGETS_LISTED = 20


class ItemScreen:
    class Draft(Struct, frozen=True):
        """The fields of the form that a person has changed."""

        address: str
        """The screen's query, with the item's id and the queue's filters."""
        version: str
        author: str = ""
        ratings: dict[str, list[str]] = {}
        texts: dict[str, dict[str, str]] = {}
        reason: str = ""
        decision: Choice | None = None
        into: str = ""
        """As the query of that item's address."""

    class Undo(Struct, frozen=True):
        act: int
        author: str
        address: str

    def __init__(self, frame: Frame, queue: QueueScreen) -> None:
        self._frame, self._review, self._queue = frame, frame.review, queue

    def first_to_do(self, query: Mapping[str, str]) -> str:
        filters = Filters.of(query)
        place = next((place for place in self._queue.matching(filters) if not place.is_done), None)
        return self._screen(place.name, filters) if place else self._queue.page(query)

    def page(self, query: Mapping[str, str]) -> str:
        return self._screen(query.get("id", ""), Filters.of(query))

    def merge_targets(self, query: Mapping[str, str]) -> str:
        search, own = query.get("search", "").strip().casefold(), query.get("id")
        places = self._queue.matching(Filters(search))
        names = [each.name for each in places if each.name != own and Flag.WITHDRAWN not in each.flags]
        names.sort(key=lambda name: (name.casefold() != search, search not in self._frame.title_of(name).casefold()))
        return self._frame.part("targets", names=names[:_TARGETS_LISTED], is_searched=bool(search))

    def preview(self, draft: Draft) -> ActionResponse:
        name = QueryParams(draft.address).get("id", "")
        saved = self._frame.entry(name)
        try:
            self._review.require_unchanged(name, draft.version)
            change = self._change(name, draft)
        except RubricateError as error:
            return ActionResponse(
                parts={"outcome": self._frame.part("refusal", problems=error.problems)}, problem=str(error)
            )
        values = self._outcome(name, self._review.preview(name, ProposedChange(change.ratings)), saved)
        parts = {part: self._frame.part(part, **values) for part in ("outcome", "working")}
        return ActionResponse(parts=parts, inapplicable=self._review.composer(name).inapplicable(change.ratings))

    def save(self, draft: Draft) -> ActionResponse:
        """A decision or a whole first rating leads on to the next. After a correction there may be more to do."""
        query = QueryParams(draft.address)
        name, filters = query.get("id", ""), Filters.of(query)
        self._review.require_author(draft.author)
        was_scored = self._frame.entry(name).outcome.calculation is not None
        self._review.require_unchanged(name, draft.version)
        act = self._review.record(name, self._change(name, draft))
        is_done = self._review.state.queue.places[name].is_done
        moves_on = is_done and act.decision != "restore" and (act.decision or not was_scored)
        following = self._next_to_do(name, filters) if moves_on else item_address(name, filters.query)
        return ActionResponse(self._told("Saved", act), following)

    def undo(self, undo: Undo) -> ActionResponse:
        self._review.require_author(undo.author)
        act = self._review.undo(undo.act)
        return ActionResponse(
            self._told("Undone", act), item_address(act.id, Filters.of(QueryParams(undo.address)).query)
        )

    def _told(self, verb: str, act: LoggedAct) -> str:
        words = act_in_words(act, self._review.state.methodology.spec, self._frame.title_of)
        return f"{verb}. “{shorten(self._frame.title_of(act.id), 48)}”: {words}."

    def _next_to_do(self, name: str, filters: Filters) -> str:
        places = self._queue.matching(filters, always=name)
        after = [place.name for place in places].index(name) + 1
        place = next((each for each in (*places[after:], *places[:after]) if not each.is_done), None)
        return item_address(place.name, filters.query) if place else f"./?{filters.query}"

    def _change(self, name: str, draft: Draft) -> ProposedChange:
        methodology = self._review.state.methodology
        criteria = methodology.scoring.for_item(self._frame.entry(name).item.fields).by_key
        if unknown := draft.ratings.keys() - criteria.keys():
            raise RubricateError(f"{quote(min(unknown))} is not one of its criteria.")
        ratings = {key: answer_from(criteria[key], values) for key, values in draft.ratings.items()}
        into = QueryParams(draft.into).get("id")
        return ProposedChange(ratings, texts_from(draft.texts, methodology.spec), draft.reason, draft.decision, into)

    def _outcome(self, name: str, entry: Entry, saved: Entry) -> dict[str, object]:
        state, outcome = self._review.state, entry.outcome
        scoring, clock = state.methodology.scoring, state.methodology.clock
        calculations = [each.outcome.calculation for other, each in state.entries.items() if other != name]
        own = scoring.for_item(entry.item.fields)
        return {
            "outcome": outcome,
            "was": saved.outcome.calculation,
            "reading": review_totals([*calculations, outcome.calculation], clock).clock if clock else None,
            "reading_was": self._frame.headline().clock if clock else None,
            "answered": len(own.answers_of(outcome.current.ratings)),
            "asked": len(own.criteria),
            "steps": StepExplainer(scoring).steps(outcome.answers, entry.item.fields) if outcome.calculation else [],
        }

    def _screen(self, name: str, filters: Filters) -> str:
        frame, review, entry = self._frame, self._review, self._frame.entry(name)
        state, item, rubric = review.state, entry.item, review.state.methodology.spec
        criteria = state.methodology.scoring.for_item(item.fields).criteria
        composer = review.composer(name)
        names = [place.name for place in self._queue.matching(filters, always=name)]
        position, standing = names.index(name), withdrawals(state.entries.values())
        return frame.page(
            "item",
            frame.title_of(name),
            name=name,
            entry=entry,
            place=state.queue.places[name],
            filters=filters,
            position=position + 1,
            matches=len(names),
            previous=names[position - 1] if position else None,
            following=names[position + 1] if position + 1 < len(names) else None,
            url=source_of(item.fields, rubric),
            evidence=frame.reader.evidence(item.fields, item.ratings),
            findings=passages(entry.outcome, rubric.earlier_stages, rubric),
            outdated=outdated_note(entry),
            cautions=state.cautions.get(name, []),
            is_stale=shows_stale_prose(entry.outcome, rubric),
            notices=[
                decision_notice(each, each.into and frame.title_of(each.into)) for each in item.editorial_decisions
            ],
            merged=[
                other for other, act in standing.items() if act and act.into and merged_into(other, standing) == name
            ],
            questions=[question_of(each, entry, needs_a_reason=composer.needs_a_reason(each.key)) for each in criteria],
            glance=[(each, entry.outcome.answers[each.key]) for each in rubric.criteria if entry.outcome.answers],
            conditions=conditions_of(state.methodology.scoring),
            inapplicable=composer.inapplicable({}),
            texts=text_fields(entry, rubric) if entry.outcome.calculation and not review.is_blind else [],
            acts=state.acts.get(name, []),
            **self._outcome(name, entry, entry),
        )
