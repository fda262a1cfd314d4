"""What the page shows of each item."""

from collections import defaultdict
from collections.abc import Iterator
from functools import cache
from typing import Any
from urllib.parse import quote

from markupsafe import Markup, escape
from msgspec import Struct

from engine.domain.checklists import POINTS_MET, POINTS_POSSIBLE
from engine.domain.criteria import Answer, Criterion
from engine.domain.outcomes import ClockStep, Entry, Outcome, Stability
from engine.domain.ratings import NO_RATIONALE, FileRater
from engine.editions.decisions import merged_into, withdrawals
from engine.editions.edition import Edition
from engine.errors import shorten
from engine.report.explanation.steps import StepExplainer, stepped_names
from engine.report.page.shared_markup import SharedMarkup
from engine.report.wording.items import (
    as_lines,
    decision_notice,
    members_by_sample,
    outdated_note,
    prose_authors,
    rated_by,
    rater_name,
    shows_stale_prose,
    value_label,
    value_text,
)
from engine.scoring.stability import split_answers
from engine.spec.rubric import Rubric
from engine.spec.stages import Stage
from engine.trees import Tree, scalars

_FIELD_CHARACTERS = 2_000


class FieldView(Struct, frozen=True):
    """One field of a stage, an item or a calculation."""

    title: str | None
    label: str
    text: object
    is_headline: bool


class SourceLink(Struct, frozen=True):
    title: str
    url: str | None


class ItemView(Struct, frozen=True):
    position: int
    id: str
    anchor: str
    title: str
    heading: str
    """Its write-up's headline, or else its title."""
    date: str | None
    url: str | None
    summary: str | None
    state: Markup
    cells: Markup
    error: str | None
    score: float | None
    band: str | None
    height: float | None
    """What it is ranked by. None unless it is rated."""
    step: ClockStep | None
    working: Markup
    """The steps from its ratings to its score and outcomes."""
    prose: list[FieldView]
    stale: bool
    fields: list[FieldView]
    """The item itself, where the spec names no summary of it."""
    outcomes: list[FieldView]
    """The bands and tables other than the leading one."""
    values: list[FieldView]
    """The derived values that have no step."""
    extra_fields: list[FieldView]
    ratings: Markup
    """Each with its reason; empty where none counts."""
    rater: str
    doubt: Stability | None
    outdated: str
    signed_off: FileRater | None
    notices: list[str]
    merged: list[SourceLink]
    """The items that have joined it."""
    editors: list[str]
    """Of its prose."""
    tags: list[str]
    unseen_words: str
    """For search: the words of its fields that the card does not show."""


class ItemViewer:
    def __init__(self, edition: Edition, macros: Any, shared: SharedMarkup) -> None:
        """`macros` are those of the item template. What many items have in common is rendered once, into `shared`."""
        self._rubric = rubric = edition.methodology.spec
        self._scoring = edition.methodology.scoring
        self._macros, by_key, share = macros, self._scoring.by_key, shared.reference
        self._state = cache(lambda *parts: share(macros.state(*parts)))
        self._cell = cache(lambda key, answer: share(macros.cell(by_key[key], answer)))
        self._before_reason = cache(lambda key, answer: share(macros.before_reason(by_key[key], answer)))
        self._no_reason = cache(lambda key, answer: share(escape(_in_place_of_a_reason(by_key[key], answer))))
        self._step = cache(lambda step: share(macros.step(step)))
        self._working = StepExplainer(self._scoring)
        names = self._scoring.names
        others = [name for name in self._scoring.value_names if name not in (names.value, names.band, names.maximum)]
        self._other_outcomes = [name for name in others if name in self._scoring.outcomes]
        stepped = [*stepped_names(self._scoring), *((POINTS_MET, POINTS_POSSIBLE) if rubric.checklist else ())]
        self._other_values = [] if rubric.dialect.brief_output else [name for name in others if name not in stepped]
        self._after_plain_reason = macros.after_reason(None, None, None, None, None)
        self._titles = {entry.item.id: rubric.items.title_of(entry.item.fields) for entry in edition.entries}
        self._merged: dict[str, list[SourceLink]] = defaultdict(list)
        standing = withdrawals(edition.entries)
        for item in (entry.item for entry in edition.entries):
            if (joined := merged_into(item.id, standing)) != item.id:
                self._merged[joined].append(SourceLink(self._titles[item.id], source_of(item.fields, rubric)))

    def view(self, entry: Entry, position: int) -> ItemView:
        rubric, roles, fields, outcome = self._rubric, self._rubric.items, entry.item.fields, entry.outcome
        band, withdrawal = outcome.calculation.band if outcome.calculation else None, outcome.current.withdrawal
        status = withdrawal.act.value if withdrawal else outcome.status.value
        prose = passages(outcome, rubric.later_stages, rubric)
        tags = [
            band and f"band:{band}",
            "withdrawn" if withdrawal else status,
            "review" if outcome.needs_review else None,
        ]
        title, summary = self._titles[entry.item.id], None if withdrawal else fields.get(roles.summary)
        own_fields = (
            [] if rubric.dialect.brief_output or roles.summary or withdrawal else list(self._own_fields(fields))
        )
        steps = self._working.steps(outcome.answers, fields) if outcome.calculation else []
        seen = [entry.item.id, title, summary, *(passage.text for passage in own_fields)]
        return ItemView(
            position=position,
            id=entry.item.id,
            anchor=anchor_of(entry.item.id),
            title=title,
            heading=next((str(passage.text) for passage in prose if passage.is_headline), title),
            date=fields.get(roles.date),
            url=source_of(fields, rubric),
            summary=summary,
            state=self._state(band, status, outcome.needs_review),
            cells=Markup("".join([self._cell(each.key, outcome.answers.get(each.key)) for each in rubric.criteria])),
            error=str(outcome.failure) if outcome.failure else None,
            score=outcome.calculation.score if outcome.calculation else None,
            band=band,
            height=self._scoring.sort_key(outcome.calculation) if outcome.calculation else None,
            step=outcome.clock_step,
            working=Markup("".join(map(self._step, steps))),
            prose=[passage for passage in prose if not passage.is_headline],
            stale=shows_stale_prose(outcome, rubric),
            fields=own_fields,
            outcomes=_values(outcome, self._other_outcomes),
            values=_values(outcome, self._other_values),
            extra_fields=[] if withdrawal else passages(outcome, [*rubric.earlier_stages, rubric.rating_stage], rubric),
            ratings=Markup("".join(self._ratings(entry)) if outcome.answers else ""),
            rater=rated_by(outcome),
            doubt=outcome.stability if outcome.is_unstable else None,
            outdated=outdated_note(entry),
            signed_off=None if withdrawal else outcome.current.reviewed_by,
            notices=self._notices(entry),
            merged=self._merged.get(entry.item.id, []),
            editors=prose_authors(entry.item, rubric) if prose else [],
            tags=[tag for tag in tags if tag],
            unseen_words="" if withdrawal else " ".join(sorted(_words(fields) - _words(seen))),
        )

    def _ratings(self, entry: Entry) -> Iterator[str]:
        standing = entry.outcome.current
        scoring = self._scoring.for_item(entry.item.fields)
        split, corrections = split_answers(entry.item, scoring), standing.latest_corrections
        for key, criterion in scoring.by_key.items():
            rating = standing.ratings[key]
            is_anothers = rating.round and rating.rater != standing.rated_by
            members = key in split and members_by_sample(entry.item, criterion)
            notes = (
                rating.quote,
                split.get(key),
                members,
                corrections.get(key),
                is_anothers and rater_name(rating.rater),
            )
            if criterion.is_from_item:
                yield self._macros.before_reason(criterion, rating.answer)
            else:
                yield self._before_reason(key, rating.answer)
            if rating.rationale != NO_RATIONALE:
                yield f'<span class="own">{escape(rating.rationale)}</span>'
            else:
                yield NO_RATIONALE if criterion.is_from_item else self._no_reason(key, rating.answer)
            yield self._macros.after_reason(*notes) if any(notes) else self._after_plain_reason

    def _own_fields(self, fields: Tree) -> Iterator[FieldView]:
        roles, checklist = self._rubric.items, self._rubric.checklist
        shown_elsewhere = (roles.id, roles.title, roles.date, roles.url, checklist and checklist.field)
        for name, value in fields.items():
            if name not in shown_elsewhere and value not in (None, "", [], {}):
                yield FieldView(None, value_label(name), shorten(as_lines(value), _FIELD_CHARACTERS), False)

    def _notices(self, entry: Entry) -> list[str]:
        return [decision_notice(each, self._titles.get(each.into or "")) for each in entry.item.editorial_decisions]


def passages(outcome: Outcome, stages: list[Stage], rubric: Rubric) -> list[FieldView]:
    """The fields that say something."""
    found = []
    for stage in stages:
        if (output := outcome.outputs.get(stage.output)) is None:
            continue
        for name, schema in rubric.stage_fields[stage.name].items():
            if (value := output.get(name)) not in (None, "", []) and value is not False:
                label = schema.get("title", value_label(name))
                found.append(FieldView(schema.get("title"), label, _as_text(value), name == stage.headline))
    return found


def anchor_of(name: str) -> str:
    """It is its own form in an address. A full stop is escaped too, since mail and chat leave one off a link's end."""
    return "item-" + quote(name, safe="", errors="replace").replace(".", "%2E")


def source_of(fields: Tree, rubric: Rubric) -> str | None:
    """Only an address that is safe to link to."""
    url = str(fields.get(rubric.items.url) or "")
    return url if url.startswith(("http://", "https://")) else None


def _values(outcome: Outcome, names: list[str]) -> list[FieldView]:
    values = outcome.calculation.values if outcome.calculation else {}
    return [FieldView(None, value_label(name), value_text(values[name]), False) for name in names if values]


def _in_place_of_a_reason(criterion: Criterion, answer: Answer) -> str:
    level = criterion.level(answer)
    return f"{level.text} (The level’s wording; no rationale was supplied.)" if level and level.text else NO_RATIONALE


def _words(value: object) -> set[str]:
    """Of every text and number within it."""
    texts = [str(each) for each in scalars(value) if each is not None and not isinstance(each, bool)]
    return set(" ".join(texts).split())


def _as_text(value: object) -> object:
    if isinstance(value, list):
        return ", ".join(map(str, value))
    return "Yes" if value is True else value
