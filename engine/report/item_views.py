"""What the page shows of each item."""

from collections import defaultdict
from collections.abc import Iterator
from functools import cache
from typing import Any

from markupsafe import Markup, escape
from msgspec import Struct

from engine.domain.criteria import Criterion
from engine.domain.outcomes import ClockStep, Entry, Outcome, Stability
from engine.domain.ratings import NO_RATIONALE, Rating
from engine.editions.decisions import merged_into, withdrawals
from engine.editions.edition import Edition
from engine.errors import shorten
from engine.report.wording import (
    as_lines,
    decision_notice,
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
from engine.trees import Tree

_FIELD_CHARACTERS = 2_000


class Passage(Struct, frozen=True):
    """One field of a stage, an item or a calculation."""

    title: str | None
    label: str
    text: object
    is_headline: bool


class Source(Struct, frozen=True):
    title: str
    url: str | None


class ItemView(Struct, frozen=True):
    position: int
    id: str
    title: str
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
    headline: object
    prose: list[Passage]
    stale: bool
    fields: list[Passage]
    """The item itself, where the spec names no summary of it."""
    outcomes: list[Passage]
    """The bands and tables other than the leading one."""
    values: list[Passage]
    """The other derived values."""
    remarks: list[Passage]
    ratings: Markup
    """Each with its reason; empty where none counts."""
    rater: str
    doubt: Stability | None
    outdated: str
    notices: list[str]
    merged: list[Source]
    """The items that have joined it."""
    editors: list[str]
    """Of its prose."""
    tags: list[str]


class ItemViewer:
    def __init__(self, edition: Edition, macros: Any) -> None:
        """`macros` are those of the item template. Markup that many items share is rendered once."""
        self._rubric = rubric = edition.methodology.spec
        self._scoring = edition.methodology.scoring
        self._state = cache(macros.state)
        self._macros, by_key = macros, self._scoring.by_key
        self._cell = cache(lambda key, answer: macros.cell(by_key[key], answer))
        self._before_reason = cache(lambda key, answer: macros.before_reason(by_key[key], answer))
        names = self._scoring.names
        others = [name for name in self._scoring.value_names if name not in (names.value, names.band, names.maximum)]
        self._other_outcomes = [name for name in others if name in self._scoring.outcomes]
        self._other_values = [] if rubric.is_format_1 else [name for name in others if name not in self._other_outcomes]
        self._after_reason, self._after_plain_reason = macros.after_reason, macros.after_reason(None, None, None, None)
        self._titles = {entry.item.id: rubric.items.title_of(entry.item.fields) for entry in edition.entries}
        self._merged: dict[str, list[Source]] = defaultdict(list)
        standing = withdrawals(edition.entries)
        for item in (entry.item for entry in edition.entries):
            if (joined := merged_into(item.id, standing)) != item.id:
                self._merged[joined].append(Source(self._titles[item.id], source_of(item.fields, rubric)))

    def view(self, entry: Entry, position: int) -> ItemView:
        rubric, roles, fields, outcome = self._rubric, self._rubric.items, entry.item.fields, entry.outcome
        band, withdrawal = outcome.calculation.band if outcome.calculation else None, outcome.standing.withdrawal
        status = withdrawal.act.value if withdrawal else outcome.status.value
        prose = passages(outcome, rubric.later_stages, rubric)
        tags = [
            band and f"band:{band}",
            "withdrawn" if withdrawal else status,
            "review" if outcome.needs_review else None,
        ]
        return ItemView(
            position=position,
            id=entry.item.id,
            title=roles.title_of(fields),
            date=fields.get(roles.date),
            url=source_of(fields, rubric),
            summary=None if withdrawal else fields.get(roles.summary),
            state=self._state(band, status, outcome.needs_review),
            cells=Markup("".join([self._cell(each.key, outcome.answers.get(each.key)) for each in rubric.criteria])),
            error=str(outcome.failure) if outcome.failure else None,
            score=outcome.calculation.score if outcome.calculation else None,
            band=band,
            height=self._scoring.height(outcome.calculation) if outcome.calculation else None,
            step=outcome.clock_step,
            headline=next((passage.text for passage in prose if passage.is_headline), None),
            prose=[passage for passage in prose if not passage.is_headline],
            stale=shows_stale_prose(outcome, rubric),
            fields=[] if rubric.is_format_1 or roles.summary or withdrawal else list(self._own_fields(fields)),
            outcomes=_values(outcome, self._other_outcomes),
            values=_values(outcome, self._other_values),
            remarks=[] if withdrawal else passages(outcome, [*rubric.earlier_stages, rubric.rating_stage], rubric),
            ratings=Markup("".join(self._ratings(entry)) if outcome.answers else ""),
            rater=rated_by(outcome),
            doubt=outcome.stability if outcome.is_unstable else None,
            outdated=outdated_note(entry),
            notices=self._notices(entry),
            merged=self._merged.get(entry.item.id, []),
            editors=prose_authors(entry.item, rubric) if prose else [],
            tags=[tag for tag in tags if tag],
        )

    def _ratings(self, entry: Entry) -> Iterator[str]:
        standing = entry.outcome.standing
        scoring = self._scoring.for_item(entry.item.fields)
        split, corrections = split_answers(entry.item, scoring), standing.latest_corrections
        for key, criterion in scoring.by_key.items():
            rating = standing.ratings[key]
            is_anothers = rating.round and rating.rater != standing.rated_by
            notes = rating.quote, split.get(key), corrections.get(key), is_anothers and rater_name(rating.rater)
            if criterion.is_from_item:
                yield self._macros.before_reason(criterion, rating.answer)
            else:
                yield self._before_reason(key, rating.answer)
            yield escape(_reason(rating, criterion))
            yield self._after_reason(*notes) if any(notes) else self._after_plain_reason

    def _own_fields(self, fields: Tree) -> Iterator[Passage]:
        roles, checklist = self._rubric.items, self._rubric.checklist
        shown_elsewhere = (roles.id, roles.title, roles.date, roles.url, checklist and checklist.field)
        for name, value in fields.items():
            if name not in shown_elsewhere and value not in (None, "", [], {}):
                yield Passage(None, value_label(name), shorten(as_lines(value), _FIELD_CHARACTERS), False)

    def _notices(self, entry: Entry) -> list[str]:
        return [decision_notice(each, self._titles.get(each.into or "")) for each in entry.item.editorial_decisions]


def passages(outcome: Outcome, stages: list[Stage], rubric: Rubric) -> list[Passage]:
    """The fields that say something."""
    found = []
    for stage in stages:
        if (output := outcome.outputs.get(stage.output)) is None:
            continue
        for name, schema in rubric.stage_fields[stage.name].items():
            if (value := output.get(name)) not in (None, "", []) and value is not False:
                label = schema.get("title", value_label(name))
                found.append(Passage(schema.get("title"), label, _as_text(value), name == stage.headline))
    return found


def source_of(fields: Tree, rubric: Rubric) -> str | None:
    """Only an address that is safe to link to."""
    url = str(fields.get(rubric.items.url) or "")
    return url if url.startswith(("http://", "https://")) else None


def _values(outcome: Outcome, names: list[str]) -> list[Passage]:
    values = outcome.calculation.values if outcome.calculation else {}
    return [Passage(None, value_label(name), value_text(values[name]), False) for name in names if values]


def _reason(rating: Rating, criterion: Criterion) -> str:
    if (
        rating.rationale == NO_RATIONALE
        and (level := criterion.level(rating.answer))
        and level.text
        and not criterion.is_from_item
    ):
        return f"{level.text} (The level’s wording; no rationale was supplied.)"
    return rating.rationale


def _as_text(value: object) -> object:
    if isinstance(value, list):
        return ", ".join(map(str, value))
    return "Yes" if value is True else value
