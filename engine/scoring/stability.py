"""How far repeated samples agree: on one item, and over many."""

from collections.abc import Sequence

from msgspec import Struct

from engine.domain.criteria import Answer, Criterion
from engine.domain.failures import FailureKind
from engine.domain.items import Item
from engine.domain.outcomes import Entry, Stability, Standing
from engine.expressions.functions import plain
from engine.scoring.clock import MAX_POINTS, Clock, remaining_seconds
from engine.scoring.consensus import samples_of
from engine.scoring.formulas import Answers, Scoring
from engine.statistics.agreement import most_reliable_first, ordinal_alpha


class CriterionReliability(Struct, frozen=True):
    alpha: float | None
    items: int
    unanimous: int


class Reliability(Struct, frozen=True, omit_defaults=True):
    repeats: int
    criteria: dict[str, CriterionReliability]
    """Least reliable last."""
    needs_review: list[str]
    points_range: tuple[int, int] | None = None
    remaining_seconds_range: tuple[float, float] | None = None


def sampled_answers(item: Item, scoring: Scoring) -> list[dict[str, Answer]]:
    return list(map(scoring.answers_of, samples_of(item).values())) if item.repeats > 1 else []


def split_answers(item: Item, scoring: Scoring) -> dict[str, list[Answer]]:
    """Each sample's answer, for the criteria on which they differ."""
    if not (samples := sampled_answers(item, scoring)):
        return {}
    seen = {criterion.key: _answers_on(criterion, samples) for criterion in scoring.criteria}
    return {key: answers for key, answers in seen.items() if len(set(answers)) > 1}


def stability_of(item: Item, standing: Standing, answers: Answers, scoring: Scoring) -> Stability | None:
    if not (samples := sampled_answers(item, scoring)):
        return None
    # A corrected rating is settled, whatever the samples said.
    settled = {key: answers[key] for key in standing.latest_corrections if key in answers}
    scores = [scoring.score({**answers, **sample, **settled}) for sample in samples]
    span = sorted([scoring.score(answers), *scores])
    bands = list(dict.fromkeys(map(scoring.band, span)))
    needs_review = len(bands) > 1 and standing.reviewed_by is None
    return Stability(plain(scores), (plain(span[0]), plain(span[-1])), bands, needs_review)


def reliability_of(entries: Sequence[Entry], scoring: Scoring, clock: Clock | None) -> Reliability | None:
    """None where no item that counts has samples."""
    sampled = [sampled_answers(entry.item, scoring) for entry in entries if _is_measured(entry)]
    if not sampled:
        return None
    found = {c.key: _criterion_reliability([_answers_on(c, samples) for samples in sampled]) for c in scoring.criteria}
    ranked = {key: found[key] for key in most_reliable_first({key: each.alpha for key, each in found.items()})}
    repeats, flagged = max(map(len, sampled)), [entry.item.id for entry in entries if entry.outcome.needs_review]
    if clock is None:
        return Reliability(repeats, ranked, flagged)
    low, high = _points_range(entries, clock)
    seconds = remaining_seconds(high, clock), remaining_seconds(low, clock)
    return Reliability(repeats, ranked, flagged, (low, high), seconds)


def _is_measured(entry: Entry) -> bool:
    """Medians that break a rule come of samples that disagree, so leaving those out would flatter the rest."""
    failure = entry.outcome.failure
    breaks_a_rule = failure is not None and failure.kind is FailureKind.BROKEN_RULE
    return entry.outcome.stability is not None or (breaks_a_rule and entry.item.repeats > 1)


def _answers_on(criterion: Criterion, samples: list[dict[str, Answer]]) -> list[Answer]:
    return [sample[criterion.key] for sample in samples if criterion.key in sample]


def _criterion_reliability(units: list[list[Answer]]) -> CriterionReliability:
    repeated = [unit for unit in units if len(unit) > 1]
    return CriterionReliability(ordinal_alpha(repeated), len(repeated), sum(len(set(unit)) == 1 for unit in repeated))


def _points_range(entries: Sequence[Entry], clock: Clock) -> tuple[int, int]:
    """With every item at its lowest score, and at its highest."""
    ranges = [
        entry.outcome.stability.score_range if entry.outcome.stability else (calculation.score, calculation.score)
        for entry in entries
        if (calculation := entry.outcome.calculation)
    ]
    low = int(clock.initial_evidence_points + sum(lowest for lowest, _ in ranges))
    high = int(clock.initial_evidence_points + sum(highest for _, highest in ranges))
    return min(max(low, 0), MAX_POINTS), min(high, MAX_POINTS)
