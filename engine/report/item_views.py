"""What the page shows of each item."""

from collections.abc import Iterator

from msgspec import Struct

from engine.domain.criteria import Answer, Level
from engine.domain.outcomes import ClockStep, Correction, Entry, Outcome, Stability
from engine.domain.ratings import NO_RATIONALE, Rating
from engine.report.wording import rated_by, shows_stale_prose
from engine.scoring.stability import split_answers
from engine.spec.rubric import Rubric
from engine.spec.stages import Stage


class Passage(Struct, frozen=True):
    """One of a stage's own fields."""

    title: str | None
    label: str
    text: object
    is_headline: bool


class RatingView(Struct, frozen=True):
    label: str
    answer: Answer
    top: Answer
    reason: str
    quote: str | None
    samples: list[Answer] | None
    """Where they differ."""
    correction: Correction | None


class ItemView(Struct, frozen=True):
    position: int
    id: str
    title: str
    date: str | None
    url: str | None
    summary: str | None
    status: str
    error: str | None
    score: float | None
    band: str | None
    step: ClockStep | None
    headline: object
    prose: list[Passage]
    stale: bool
    remarks: list[Passage]
    ratings: list[RatingView]
    """One for every criterion, or none."""
    rater: str
    doubt: Stability | None
    tags: list[str]


class ItemViewer:
    def __init__(self, rubric: Rubric) -> None:
        self._rubric = rubric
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
            status=outcome.status.value,
            error=str(outcome.failure) if outcome.failure else None,
            score=outcome.calculation.score if outcome.calculation else None,
            band=band,
            step=outcome.clock_step,
            headline=next((passage.text for passage in prose if passage.is_headline), None),
            prose=[passage for passage in prose if not passage.is_headline],
            stale=shows_stale_prose(outcome, rubric),
            remarks=list(self._passages(outcome, [*rubric.earlier_stages, rubric.rating_stage])),
            ratings=list(self._ratings(entry)) if outcome.answers else [],
            rater=rated_by(outcome),
            doubt=outcome.stability if outcome.needs_review else None,
            tags=list(filter(None, tags)),
        )

    def _ratings(self, entry: Entry) -> Iterator[RatingView]:
        standing = entry.outcome.standing
        split, corrections = split_answers(entry.item, self._rubric.criteria), standing.latest_corrections
        for criterion in self._rubric.criteria:
            key, rating = criterion.key, standing.ratings[criterion.key]
            reason = _reason(rating, criterion.level(rating.answer))
            yield RatingView(
                criterion.label,
                rating.answer,
                criterion.top,
                reason,
                rating.quote,
                split.get(key),
                corrections.get(key),
            )

    def _passages(self, outcome: Outcome, stages: list[Stage]) -> Iterator[Passage]:
        """The fields that say something."""
        for stage in stages:
            output = outcome.outputs.get(stage.output, {})
            for name, schema in self._fields[stage.name].items():
                if (value := output.get(name)) not in (None, "", []) and value is not False:
                    label = schema.get("title", name.replace("_", " ").capitalize())
                    yield Passage(schema.get("title"), label, _as_text(value), name == stage.headline)


def _reason(rating: Rating, level: Level | None) -> str:
    if level and rating.rationale == NO_RATIONALE:
        return f"{level.text} (The level’s wording; no rationale was supplied.)"
    return rating.rationale


def _as_text(value: object) -> object:
    if isinstance(value, list):
        return ", ".join(map(str, value))
    return "Yes" if value is True else value
