"""What the page shows of each item."""

from collections.abc import Iterator
from functools import cache
from typing import Any

from markupsafe import Markup, escape
from msgspec import Struct

from engine.domain.criteria import Criterion
from engine.domain.outcomes import ClockStep, Entry, Outcome, Stability
from engine.domain.ratings import NO_RATIONALE, Rating
from engine.report.wording import rated_by, shows_stale_prose
from engine.scoring.stability import split_answers
from engine.spec.methodology import Methodology
from engine.spec.stages import Stage


class Passage(Struct, frozen=True):
    """One of a stage's own fields."""

    title: str | None
    label: str
    text: object
    is_headline: bool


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
    step: ClockStep | None
    headline: object
    prose: list[Passage]
    stale: bool
    remarks: list[Passage]
    ratings: Markup
    """Each with its reason; empty where none counts."""
    rater: str
    doubt: Stability | None
    tags: list[str]


class ItemViewer:
    def __init__(self, methodology: Methodology, macros: Any) -> None:
        """`macros` are those of the item template. Markup that many items share is rendered once."""
        self._rubric = rubric = methodology.spec
        self._scoring = methodology.scoring
        self._state = cache(macros.state)
        levels = [(criterion, answer) for criterion in rubric.criteria for answer in [*criterion.answers, None]]
        self._cells = {(criterion.key, answer): macros.cell(criterion, answer) for criterion, answer in levels}
        self._before_reason = {(each.key, answer): macros.before_reason(each, answer) for each, answer in levels}
        self._after_reason, self._after_plain_reason = macros.after_reason, macros.after_reason(None, None, None)
        self._fields = {stage.name: rubric.schema(stage.schema_file)["properties"] for stage in rubric.stages}

    def view(self, entry: Entry, position: int) -> ItemView:
        rubric, roles, fields, outcome = self._rubric, self._rubric.items, entry.item.fields, entry.outcome
        band, url = outcome.calculation.band if outcome.calculation else None, str(fields.get(roles.url) or "")
        prose = list(self._passages(outcome, rubric.later_stages))
        tags = [band and f"band:{band}", outcome.status.value, "review" if outcome.needs_review else None]
        return ItemView(
            position=position,
            id=entry.item.id,
            title=fields[roles.title],
            date=fields.get(roles.date),
            url=url if url.startswith(("http://", "https://")) else None,
            summary=fields.get(roles.summary),
            state=self._state(band, outcome.status.value, outcome.needs_review),
            cells=Markup("".join([self._cells[each.key, outcome.answers.get(each.key)] for each in rubric.criteria])),
            error=str(outcome.failure) if outcome.failure else None,
            score=outcome.calculation.score if outcome.calculation else None,
            band=band,
            step=outcome.clock_step,
            headline=next((passage.text for passage in prose if passage.is_headline), None),
            prose=[passage for passage in prose if not passage.is_headline],
            stale=shows_stale_prose(outcome, rubric),
            remarks=list(self._passages(outcome, [*rubric.earlier_stages, rubric.rating_stage])),
            ratings=Markup("".join(self._ratings(entry)) if outcome.answers else ""),
            rater=rated_by(outcome),
            doubt=outcome.stability if outcome.needs_review else None,
            tags=list(filter(None, tags)),
        )

    def _ratings(self, entry: Entry) -> Iterator[str]:
        standing = entry.outcome.standing
        split, corrections = split_answers(entry.item, self._scoring), standing.latest_corrections
        for criterion in self._rubric.criteria:
            key, rating = criterion.key, standing.ratings[criterion.key]
            notes = rating.quote, split.get(key), corrections.get(key)
            yield self._before_reason[key, rating.answer]
            yield escape(_reason(rating, criterion))
            yield self._after_reason(*notes) if any(notes) else self._after_plain_reason

    def _passages(self, outcome: Outcome, stages: list[Stage]) -> Iterator[Passage]:
        """The fields that say something."""
        for stage in stages:
            if (output := outcome.outputs.get(stage.output)) is None:
                continue
            for name, schema in self._fields[stage.name].items():
                if (value := output.get(name)) not in (None, "", []) and value is not False:
                    label = schema.get("title", name.replace("_", " ").capitalize())
                    yield Passage(schema.get("title"), label, _as_text(value), name == stage.headline)


def _reason(rating: Rating, criterion: Criterion) -> str:
    if rating.rationale == NO_RATIONALE and (level := criterion.level(rating.answer)):
        return f"{level.text} (The level’s wording; no rationale was supplied.)"
    return rating.rationale


def _as_text(value: object) -> object:
    if isinstance(value, list):
        return ", ".join(map(str, value))
    return "Yes" if value is True else value
