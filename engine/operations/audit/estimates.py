"""What a result's figures would be if people had rated every item.

These types are also the layout of `audit --json`.
"""

from collections import Counter
from collections.abc import Sequence

from msgspec import Struct

from engine.domain.checklists import measured_as
from engine.domain.outcomes import Entry
from engine.expressions.functions import plain
from engine.operations.audit.draws import Draw, Population
from engine.operations.audit.measures import MeasureTotal, sums_of
from engine.operations.audit.returns import ReturnedRatings, peoples_entries
from engine.scoring.clock import Clock, seconds_at
from engine.statistics.comparison import AnswerPair, PairedRatings, paired_ratings
from engine.statistics.sampling import CONFIDENCE, guaranteed_interval, standard_error, student_holds, student_interval

_LARGER_BY = (2, 4)


class Figure(Struct, frozen=True):
    model: float
    estimate: float
    low: float
    high: float


class Range(Struct, frozen=True):
    low: float
    high: float


class Approximate(Struct, frozen=True):
    """Student's interval."""

    total: Range
    clock: Range | None
    standard_error: float


class Outlook(Struct, frozen=True):
    sample: int
    half_width: float
    """Of the guaranteed interval of the total or, with no total, of the widest share."""


class Audit(Struct, frozen=True):
    seed: int
    sample: int
    rated_by: list[str]
    """The sample's authors or, where a row names none, its file."""
    different: int
    """Of the sample: those on which people gave any other answer."""
    population: int
    settled: int
    """They count as they stand."""
    uncounted: int
    """Failed, or excluded by a gate. No figure covers them."""
    confidence: float
    total: Figure | None
    average: Figure | None
    clock: Figure | None
    """In seconds remaining."""
    shares: dict[str, dict[str, Figure]] | None
    approximate: Approximate | None
    criteria: dict[str, PairedRatings]
    """In the sample. A bias is the model less people."""
    larger: list[Outlook]


def audit_of(population: Population, returns: ReturnedRatings) -> Audit:
    edition, by_people = population.edition, peoples_entries(population, returns)
    sums, clock = sums_of(population, returns.draw.seed, by_people), edition.methodology.clock
    score = sums[0] if edition.methodology.scoring.names.value else None
    size, items, counted = len(by_people), len(population.entries), len(edition.scored)
    total = _figure(score, start=clock.initial_evidence_points if clock else 0) if score else None
    larger = sorted({min(size * times, items) for times in _LARGER_BY} - {size})
    return Audit(
        seed=returns.draw.seed,
        sample=size,
        rated_by=sorted({row.author or row.file_name for row in returns.rows.values()}),
        different=sum(each.outcome.answers != population.entries[each.item.id].outcome.answers for each in by_people),
        population=items,
        settled=counted - items,
        uncounted=sum(not (each.outcome.calculation or each.outcome.current.withdrawal) for each in edition.entries),
        confidence=CONFIDENCE,
        total=total,
        average=_figure(score, among=counted) if score else None,
        clock=_on_the_clock(total, clock) if total and clock else None,
        shares=None if score else _shares(sums, counted),
        approximate=_approximate(score, total, clock) if score and total and student_holds(score.sample) else None,
        criteria=_criteria(population, by_people),
        larger=[_outlook(sums, each, population) for each in larger],
    )


def outlook_with_no_difference(population: Population, draw: Draw) -> Outlook:
    return _outlook(sums_of(population, draw.seed, population.drawn(draw)), draw.size, population)


def _figure(found: MeasureTotal, *, start: int = 0, among: int = 1) -> Figure:
    totals = [plain(each) + start for each in (found.model, found.estimate, *found.interval)]
    return Figure(*(totals if among == 1 else [each / among for each in totals]))


def _on_the_clock(total: Figure, clock: Clock) -> Figure:
    """More points leave less time, so the ends change places."""
    return Figure(*(seconds_at(points, clock) for points in (total.model, total.estimate, total.high, total.low)))


def _shares(sums: Sequence[MeasureTotal], counted: int) -> dict[str, dict[str, Figure]]:
    shares: dict[str, dict[str, Figure]] = {}
    for each in sums:
        shares.setdefault(each.measure.name, {})[each.measure.word] = _figure(each, among=counted)
    return shares


def _approximate(score: MeasureTotal, total: Figure, clock: Clock | None) -> Approximate:
    low, high = (total.model + end for end in student_interval(score.sample))
    seconds = Range(seconds_at(high, clock), seconds_at(low, clock)) if clock else None
    return Approximate(Range(low, high), seconds, standard_error(score.sample))


def _criteria(population: Population, by_people: Sequence[Entry]) -> dict[str, PairedRatings]:
    scoring = population.edition.methodology.scoring
    pairs = {key: Counter[AnswerPair]() for key in scoring.measured}
    for entry in by_people:
        theirs, models = entry.outcome.answers, population.entries[entry.item.id].outcome.answers
        for criterion in scoring.for_item(entry.item.fields).criteria:
            pairs[measured_as(criterion)][theirs[criterion.key], models[criterion.key]] += 1
    return {key: paired_ratings(criterion, pairs[key]) for key, criterion in scoring.measured.items()}


def _outlook(sums: Sequence[MeasureTotal], size: int, population: Population) -> Outlook:
    widest = max((guaranteed_interval(each.sample.continued(size)).half_width for each in sums), default=0.0)
    has_total = population.edition.methodology.scoring.names.value
    return Outlook(size, max(widest, 0.0) / (1 if has_total else len(population.edition.scored)))
