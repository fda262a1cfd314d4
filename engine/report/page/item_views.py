"""Gather what the page shows of each item, in its row of the grid and on its card."""

import html
import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from typing import Any, Protocol

from markupsafe import Markup, escape
from msgspec import Struct

from engine.domain.answers import Answer
from engine.domain.checklists import POINTS_MET, POINTS_POSSIBLE
from engine.domain.criteria import AnswerDetail, Criterion
from engine.domain.outcomes import ClockStep, Correction, Entry, Outcome, Stability
from engine.domain.quotes import is_quoted_from
from engine.domain.ratings import NO_RATIONALE, Act, FileRater
from engine.editions.edition import Edition
from engine.editions.merges import Merges
from engine.operations.grouping.periods import ItemDates
from engine.report.evidence.markup import fields_markup
from engine.report.evidence.values import heading_of, without_roles
from engine.report.explanation.steps import Step, StepExplainer, names_with_steps
from engine.report.links import anchor_of, safe_source_url, source_field
from engine.report.page.shared_markup import SharedMarkup
from engine.report.stage_fields import FieldView, headline_on_record, stage_field_views
from engine.report.subtotals import leading_subtotals
from engine.report.wording.failures import failure_note
from engine.report.wording.items import (
    Naming,
    conflict_note,
    decision_notice,
    edit_reasons,
    members_by_sample,
    outdated_note,
    prose_authors,
    rated_by,
    rater_name,
    same_event_note,
    shows_stale_prose,
    value_text,
)
from engine.scoring.formulas import Scoring
from engine.scoring.stability import split_answers
from engine.trees import Tree, scalars

_SEARCHED = re.compile(r'class="own"[^<>]*>([^<]*)')  # what search.js reads of a card

_ByAnswer = Callable[[str, Any], Markup]


class SourceLink(Struct, frozen=True):
    """An item's title, with the address of its source if that is safe to link to."""

    title: str
    url: str | None


class ItemView(Struct, frozen=True):
    """Everything that the page shows of one item."""

    position: int
    """This is its place in the order of `Edition.listed`, from 0."""
    id: str
    anchor: str
    title: str
    heading: str
    """This is the headline of its write-up, or else its title."""
    date: str | None
    url: str | None
    summary: str | None
    state: Markup
    """This is its band's badge, with flags such as "Failed"."""
    cells: Markup
    """These are the cells of its answers in the grid."""
    failure_note: str
    """This tells readers what it lacks. It is empty unless it has failed, or has not been rated."""
    is_unrated: bool
    score: float | None
    band: str | None
    sort_key: float | None
    """The page ranks items by this number. It is None unless the item has a score, or else a band."""
    step: ClockStep | None
    working: Markup
    """These are the steps from its ratings to its score, bands and decision tables' results."""
    prose: list[FieldView]
    stale: bool
    """This is true if its prose was written for other ratings or another score."""
    fields: Markup
    """These are its input fields. There are none if it is withdrawn, or the spec names a summary or has format 1."""
    outcomes: list[FieldView]
    """These are the results of the bands and decision tables, other than the one that `score.band` names."""
    values: list[FieldView]
    """These are the derived values that have no step in `working`, apart from the maximum. Format 1 shows none."""
    extra_fields: list[FieldView]
    """These are the output fields of the rating stage and the stages before it, apart from the ratings."""
    ratings: Markup
    """This lists each rating with its rationale. It is empty if no rating counts."""
    rater: str
    doubt: Stability | None
    """This says how the model's samples disagreed. It is None unless that disagreement needs review."""
    disputed: str
    outdated: str
    """This note says what has changed since it was judged. It is empty if nothing has."""
    same_event: str
    """This note names the items whose event it may repeat. It is empty if there are none."""
    signed_off: FileRater | None
    notices: list[str]
    """Each of these describes an editorial decision, such as a retraction."""
    merged: list[SourceLink]
    """These are the items that were merged into it."""
    editors: list[str]
    """These people edited its prose."""
    edit_reasons: list[str]
    former_headline: str | None
    """A retracted or merged item had this headline, by which readers may know it."""
    tags: list[str]
    """The page's filter finds it by these, such as "band:HIGH" and "review"."""
    unseen_words: str
    """These are its fields' words that search would not find in the id, title, summary or `fields` above."""


class ItemMacros(Protocol):
    """The macros of `item.html.j2` that are called from Python. Each renders the part of an item that it names."""

    def state(self, band: str | None, status: str, needs_review: bool, is_absent: bool) -> Markup:
        """Render the band's badge, with flags such as "Failed"."""
        ...

    def cell(self, criterion: Criterion, answer: Answer | None) -> Markup:
        """Render one answer as a cell of the grid."""
        ...

    def step(self, step: Step, /) -> Markup: ...

    def before_reason(self, criterion: Criterion, answer: Answer) -> Markup:
        """Render what precedes a rating's rationale: the criterion's label and the answer."""
        ...

    def after_reason(
        self,
        key: str,
        details: Sequence[AnswerDetail] | None,
        quote: str | None,
        samples: Sequence[Answer] | None,
        members: Sequence[str] | None,
        correction: Correction | None,
        rater: str | None,
    ) -> Markup:
        """Render what follows a rating's rationale: its parts, quote, differing samples, rater and correction."""
        ...


class ItemViewer:
    """Builds the `ItemView` of each item of one edition."""

    def __init__(
        self, edition: Edition, whole: Edition, macros: ItemMacros, shared: SharedMarkup, dates: ItemDates
    ) -> None:
        """Prepare for an edition that lacks the hidden fields. Formulas read those from the `whole` one.

        Markup that many items have in common is rendered once, into `shared`.
        """
        self._all_fields = {entry.item.id: entry.item.fields for entry in whole.entries}
        self._rubric = rubric = edition.methodology.spec
        self._scoring, self._shown = edition.methodology.scoring, edition.methodology.shown
        self._dates, self._naming = dates, Naming(rubric)
        self._macros, by_key, share = macros, self._scoring.by_key, shared.reference
        self._state = cache(lambda *parts: share(macros.state(*parts)))
        self._cell: _ByAnswer = cache(lambda key, answer: share(macros.cell(by_key[key], answer)))
        self._before_reason: _ByAnswer = cache(lambda key, answer: share(macros.before_reason(by_key[key], answer)))
        self._no_reason: _ByAnswer = cache(lambda key, answer: share(escape(_fallback_rationale(by_key[key], answer))))
        self._step = cache(lambda step: share(macros.step(step)))
        self._subtotals = leading_subtotals(self._scoring)
        self._explainer = StepExplainer(self._scoring)
        names = self._scoring.names
        others = [name for name in self._scoring.value_names if name not in (names.value, names.band, names.maximum)]
        self._other_outcomes = [name for name in others if name in self._scoring.outcomes]
        stepped = [*names_with_steps(self._scoring), *((POINTS_MET, POINTS_POSSIBLE) if rubric.checklist else ())]
        self._other_values = [] if rubric.dialect.brief_output else [name for name in others if name not in stepped]
        self._after_plain_reason = macros.after_reason("", None, None, None, None, None, None)
        self._titles = {entry.item.id: heading_of(entry.item.fields, self._shown) for entry in edition.entries}
        self._merged: dict[str, list[SourceLink]] = defaultdict(list)
        entries = {entry.item.id: entry for entry in edition.entries}
        for item_id, target in Merges(entries).targets.items():
            address = safe_source_url(entries[item_id].item.fields, rubric)
            self._merged[target].append(SourceLink(self._titles[item_id], address))

    def view(self, entry: Entry, position: int) -> ItemView:
        """Return the view of the entry at this position in the edition."""
        rubric, roles, fields, outcome = self._rubric, self._rubric.items, entry.item.fields, entry.outcome
        band, withdrawal = outcome.calculation.band if outcome.calculation else None, outcome.current.withdrawal
        status = withdrawal.act.value if withdrawal else outcome.status.value
        sort_key = self._scoring.sort_key(outcome.calculation) if outcome.calculation else None
        is_absent = outcome.calculation is not None and sort_key is None
        prose = stage_field_views(outcome, rubric.later_stages, rubric)
        tags = [
            band and f"band:{band}",
            "withdrawn" if withdrawal else status,
            "review" if outcome.needs_review else None,
            "absent" if is_absent else None,
        ]
        title, summary = self._titles[entry.item.id], None if withdrawal else fields.get(roles.summary)
        hides_fields = rubric.dialect.brief_output or roles.summary or withdrawal
        day, others = self._dates.by_id.get(entry.item.id), without_roles(fields, self._shown)
        in_byline = (self._dates.field if day else "", source_field(fields, rubric))
        others = {name: value for name, value in others.items() if name not in in_byline}
        own_fields = Markup() if hides_fields else fields_markup(others, folds=True)
        steps = self._explainer.steps(outcome.answers, self._all_fields[entry.item.id]) if outcome.calculation else []
        seen = [entry.item.id, title, summary, *map(html.unescape, _SEARCHED.findall(own_fields))]
        return ItemView(
            position=position,
            id=entry.item.id,
            anchor=anchor_of(entry.item.id),
            title=title,
            heading=next((str(passage.text) for passage in prose if passage.is_headline), title),
            date=day.isoformat() if day else None,
            url=safe_source_url(fields, rubric),
            summary=summary,
            state=self._state(band, "unrated" if outcome.is_unrated else status, outcome.needs_review, is_absent),
            cells=self._cells(outcome),
            failure_note=failure_note(outcome, rubric),
            is_unrated=outcome.is_unrated,
            score=outcome.calculation.score if outcome.calculation else None,
            band=band,
            sort_key=sort_key,
            step=outcome.clock_step,
            working=Markup("".join(map(self._step, steps))),
            prose=[passage for passage in prose if not passage.is_headline],
            stale=shows_stale_prose(outcome, rubric),
            fields=own_fields,
            outcomes=_derived_value_views(outcome, self._other_outcomes, self._scoring),
            values=_derived_value_views(outcome, self._other_values, self._scoring),
            extra_fields=[]
            if withdrawal
            else stage_field_views(outcome, [*rubric.earlier_stages, rubric.rating_stage], rubric),
            ratings=Markup("".join(self._rating_markup(entry)) if outcome.answers else ""),
            rater=rated_by(outcome),
            doubt=outcome.stability if outcome.is_unstable else None,
            disputed=conflict_note(outcome, self._naming),
            outdated=outdated_note(entry, self._naming),
            same_event=same_event_note([f"“{self._titles[each]}”" for each in outcome.same_event_as]),
            signed_off=None if withdrawal else outcome.current.reviewed_by,
            notices=self._notices(entry),
            merged=self._merged.get(entry.item.id, []),
            editors=prose_authors(entry.item, rubric) if prose else [],
            edit_reasons=[] if withdrawal else edit_reasons(entry.item),
            former_headline=headline_on_record(entry.item, rubric) if status in (Act.RETRACT, Act.MERGE) else None,
            tags=[tag for tag in tags if tag],
            unseen_words="" if withdrawal else " ".join(sorted(_words(fields) - _words(seen))),
        )

    def _cells(self, outcome: Outcome) -> Markup:
        """Return an item's cells in the grid: its subtotals if those lead, and else its answers."""
        if not self._subtotals:
            return Markup(
                "".join([self._cell(each.key, outcome.answers.get(each.key)) for each in self._rubric.criteria])
            )
        values = outcome.calculation.values if outcome.calculation else {}
        cell = Markup('<td data-label="{}">{}</td>')
        return Markup().join(
            cell.format(self._scoring.label(name), value_text(values.get(name))) for name in self._subtotals
        )

    def _rating_markup(self, entry: Entry) -> Iterator[str]:
        """Yield an item's ratings as HTML: each answer, rationale and quote, with any split samples or correction."""
        current = entry.outcome.current
        scoring = self._scoring.for_item(entry.item.fields)
        split, corrections = split_answers(entry.item, scoring), current.latest_corrections
        for key, criterion in scoring.by_key.items():
            rating = current.ratings[key]
            has_another_rater = rating.round and rating.rater != current.rated_by
            members = members_by_sample(entry.item, criterion) if key in split else None
            details = [
                each._replace(quote=self._publishable(each.quote, entry.item.fields) or "")
                for each in criterion.details(rating.answer)
            ]
            notes = (
                details,
                self._publishable(rating.quote, entry.item.fields),
                split.get(key),
                members,
                corrections.get(key),
                rater_name(rating.rater) if has_another_rater else None,
            )
            if criterion.is_from_item:
                yield self._macros.before_reason(criterion, rating.answer)
            else:
                yield self._before_reason(key, rating.answer)
            if rating.rationale != NO_RATIONALE:
                yield f'<span class="own">{escape(rating.rationale)}</span>'
            else:
                yield NO_RATIONALE if criterion.is_from_item else self._no_reason(key, rating.answer)
            yield self._macros.after_reason(key, *notes) if any(notes) else self._after_plain_reason

    def _publishable(self, passage: str | None, fields: Tree) -> str | None:
        """Return a rating's quote, or None if it may come from a field that has been hidden since."""
        return None if passage and self._shown.names and not is_quoted_from(passage, fields) else passage

    def _notices(self, entry: Entry) -> list[str]:
        """Return a sentence for each time that the item was retracted, excluded, merged or restored."""
        return [
            decision_notice(each, self._titles.get(each.into or ""))
            for each in entry.outcome.current.editorial_decisions
        ]


def _derived_value_views(outcome: Outcome, names: list[str], scoring: Scoring) -> list[FieldView]:
    """Return the named derived values of an item, or nothing if it has no calculation."""
    values = outcome.calculation.values if outcome.calculation else {}
    return [FieldView(None, scoring.label(name), value_text(values[name]), False) for name in names if values]


def _fallback_rationale(criterion: Criterion, answer: Answer) -> str:
    """Return the text to show for a rating with no rationale: its level's wording, or else `NO_RATIONALE`."""
    level = criterion.level(answer)
    return f"{level.text} (The level’s wording; no rationale was supplied.)" if level and level.text else NO_RATIONALE


def _words(value: object) -> set[str]:
    """Return the words of every text and number in a value, at any depth."""
    texts = [str(each) for each in scalars(value) if each is not None and not isinstance(each, bool)]
    return set(" ".join(texts).split())
