"""How far repeated samples agree: on one item, and over many."""

from collections import Counter
from collections.abc import Sequence

from msgspec import Struct

from engine.domain.checklists import measured_as
from engine.domain.criteria import NOT_APPLICABLE, Answer, Criterion
from engine.domain.failures import FailureKind
from engine.domain.items import Item
from engine.domain.outcomes import CurrentRatings, Entry, Stability
from engine.expressions.functions import plain
from engine.scoring.answers import Answers
from engine.scoring.clock import MAX_POINTS, Clock, remaining_seconds
from engine.scoring.consensus import member_of, samples_of
from engine.scoring.formulas import Scoring
from engine.statistics.agreement import alpha_on, most_reliable_first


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
    members: tuple[str, ...] = ()
    """Of the panels that gave the samples."""


def sampled_answers(item: Item, scoring: Scoring) -> list[dict[str, Answer]]:
    return list(map(scoring.answers_of, samples_of(item).values())) if item.is_sampled else []


def split_answers(item: Item, scoring: Scoring) -> dict[str, list[Answer]]:
    """Each sample's answer, for the criteria on which they differ."""
    if not (samples := sampled_answers(item, scoring)):
        return {}
    seen = {criterion.key: _answers_on(criterion, samples) for criterion in scoring.criteria}
    return {key: answers for key, answers in seen.items() if len(set(answers)) > 1}


def stability_of(item: Item, standing: CurrentRatings, answers: Answers, scoring: Scoring) -> Stability | None:
    if not (samples := sampled_answers(item, scoring)):
        return None
    # A corrected rating is settled, whatever the samples said.
    settled = {key: answers[key] for key in standing.latest_corrections if key in answers}
    variants = [_where_they_apply({**answers, **sample, **settled}, answers, scoring) for sample in samples]
    # With a correction laid over it, a sample may be illegal, and then need have no value.
    legal = variants if scoring.dialect.scores_everything else filter(scoring.allows, variants)
    own, *others = map(scoring.derive, (answers, *legal))
    seen = {
        name: [word for word in words if any(values[name] == word for values in (own, *others))]
        for name, words in scoring.outcomes.items()
    }
    bands = seen.pop(scoring.names.band, [])
    unstable = tuple(name for name, words in seen.items() if len(words) > 1)
    ties = tuple(key for key in standing.ties if key in answers and key not in settled)
    needs_review = bool(len(bands) > 1 or unstable or ties) and standing.reviewed_by is None
    if not (name := scoring.names.value):
        return Stability([], None, bands, needs_review, ties, unstable)
    scores = [values[name] for values in others]
    span = sorted([own[name], *scores])
    return Stability(plain(scores), (plain(span[0]), plain(span[-1])), bands, needs_review, ties, unstable)


def _where_they_apply(variant: dict[str, Answer], final: Answers, scoring: Scoring) -> dict[str, Answer]:
    """A correction may decide otherwise than a sample whether some criterion applies."""
    for key in scoring.conditions:
        if not scoring.applies(key, variant):
            variant[key] = NOT_APPLICABLE
        elif variant[key] == NOT_APPLICABLE and NOT_APPLICABLE not in scoring.by_key[key].allow:
            variant[key] = final[key]
    return variant


def reliability_of(entries: Sequence[Entry], scoring: Scoring, clock: Clock | None) -> Reliability | None:
    """None where no item that counts has samples."""
    items = [entry.item for entry in entries if _is_measured(entry)]
    if not items:
        return None
    units: dict[str, list[list[Answer]]] = {key: [] for key in scoring.measured}
    for item in items:
        own = scoring.for_item(item.fields)
        samples = sampled_answers(item, own)
        for criterion in own.criteria:
            units[measured_as(criterion)].append(_answers_on(criterion, samples))
    found = {key: _criterion_reliability(criterion, units[key]) for key, criterion in scoring.measured.items()}
    ranked = {key: found[key] for key in most_reliable_first({key: each.alpha for key, each in found.items()})}
    by_item = [samples_of(item) for item in items]
    repeats = max(map(len, by_item))
    flagged = [entry.item.id for entry in entries if entry.outcome.is_unstable]
    ratings = (rating for given in by_item for sample in given.values() for rating in sample.values())
    members = tuple(dict.fromkeys(filter(None, map(member_of, ratings))))
    if clock is None:
        return Reliability(repeats, ranked, flagged, members=members)
    low, high = _points_range(entries, clock)
    seconds = remaining_seconds(high, clock), remaining_seconds(low, clock)
    return Reliability(repeats, ranked, flagged, (low, high), seconds, members)


def _is_measured(entry: Entry) -> bool:
    """Medians that break a rule come of samples that disagree, so leaving those out would flatter the rest."""
    failure = entry.outcome.failure
    breaks_a_rule = failure is not None and failure.kind is FailureKind.BROKEN_RULE
    return entry.outcome.stability is not None or (breaks_a_rule and entry.item.is_sampled)


def _answers_on(criterion: Criterion, samples: list[dict[str, Answer]]) -> list[Answer]:
    return [sample[criterion.key] for sample in samples if criterion.key in sample]


def _criterion_reliability(criterion: Criterion, units: list[list[Answer]]) -> CriterionReliability:
    repeated = [unit for unit in units if len(unit) > 1]
    unanimous = sum(len(set(unit)) == 1 for unit in repeated)
    return CriterionReliability(alpha_on(criterion, Counter(map(tuple, repeated))), len(repeated), unanimous)


def _points_range(entries: Sequence[Entry], clock: Clock) -> tuple[int, int]:
    """With every item at its lowest score, and at its highest."""
    ranges = [
        (outcome.stability and outcome.stability.score_range) or (outcome.calculation.points,) * 2
        for outcome in (entry.outcome for entry in entries)
        if outcome.calculation
    ]
    low = int(clock.initial_evidence_points + sum(lowest for lowest, _ in ranges))
    high = int(clock.initial_evidence_points + sum(highest for _, highest in ranges))
    return min(max(low, 0), MAX_POINTS), min(high, MAX_POINTS)
