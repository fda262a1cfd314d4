"""Which of an item's ratings have the last word."""

from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from statistics import median_low, multimode

from msgspec import Struct
from msgspec.structs import replace

from engine.domain.criteria import NOT_APPLICABLE, UNKNOWN, Answer, Criterion, Scale, selection
from engine.domain.items import Item
from engine.domain.outcomes import Correction, CurrentRatings
from engine.domain.ratings import Act, ModelRater, PanelRater, Rater, Rating
from engine.errors import ExpressionError
from engine.scoring.formulas import Scoring
from engine.trees import Tree

Sample = dict[str, Rating]
"""By criterion."""


class _Vote(Struct, frozen=True):
    answer: Answer
    is_tie: bool = False


class Consensus(Struct, frozen=True):
    """What one round's samples come to."""

    ratings: Sample
    ties: tuple[str, ...]
    typical: int | None
    """The number of the sample that is nearest to it. None where there was only one."""
    rater: Rater


def current_ratings(item: Item, scoring: Scoring) -> CurrentRatings:
    """The first samples' consensus comes first. Each other rating, or round, then replaces what stood before it.

    Rating an item again replaces no correction.
    `scoring` must be the item's own. It tells only each criterion's scale, and where that applies.
    """
    ratings: dict[str, Rating] = {}
    extra_fields: Tree = {}
    ties: tuple[str, ...] = ()
    rated_by: Rater | None = None
    if item.repeats > 1 and (first := consensus_of(item, 0, scoring)):
        ratings, ties, rated_by = first.ratings, first.ties, first.rater
        extra_fields = extra_fields_of(item, 0, first.typical)
    corrections, rerated_by = [], None
    round_ends = {rating.round: rating for rating in item.ratings} if item.rounds else {}
    for rating in item.ratings:
        if not rating.round and rating.sample is None:
            if rating.is_correction:
                corrections.append(Correction(rating, ratings.get(rating.criterion)))
            if rated_by is None:
                rated_by = rating.rater
            ratings[rating.criterion] = rating
        elif (
            rating.round and rating is round_ends[rating.round] and (later := consensus_of(item, rating.round, scoring))
        ):
            is_whole = not item.rounds[rating.round - 1].criteria
            kept = {key: each for key, each in ratings.items() if is_whole and each.is_correction}
            ratings |= later.ratings | kept
            ties = (*(key for key in ties if key not in later.ratings), *later.ties)
            rerated_by = later.rater if is_whole else rerated_by
    for each in item.extra_fields:
        if each.sample is None and not each.round:
            extra_fields = each.fields
    standing = CurrentRatings(ratings, extra_fields, tuple(corrections), rerated_by or rated_by, None, ties)
    return _decided(item, standing, rerated_by) if item.decisions or item.rounds else standing


def _decided(item: Item, standing: CurrentRatings, rerated_by: Rater | None) -> CurrentRatings:
    rated_by, reviewed_by, withdrawal, is_admitted = standing.rated_by, None, None, False
    for decision in item.decisions:
        if decision.act is Act.ADMIT:
            rated_by, is_admitted = rerated_by or decision.by, True
        elif decision.act is Act.RESTORE:
            withdrawal, is_admitted = None, is_admitted or withdrawal is None
        elif decision.act.withdraws:
            withdrawal = decision
        elif decision.round == len(item.rounds):
            reviewed_by = decision.by
    is_rerating = bool(item.rounds) and not item.rounds[-1].criteria
    return replace(
        standing,
        rated_by=rated_by,
        reviewed_by=reviewed_by,
        is_admitted=is_admitted,
        withdrawal=withdrawal,
        awaits_rerating=is_rerating and reviewed_by is None and bool(missing_samples(item, len(item.rounds))),
    )


def consensus_of(item: Item, number: int, scoring: Scoring) -> Consensus | None:
    """None until the round has every sample, since a consensus of fewer would pass for one of all."""
    if missing_samples(item, number):
        return None
    samples = round_samples(item, number)
    rater = next(iter(samples[max(samples)].values())).rater
    if len(samples) == 1:
        return Consensus(samples[0], (), None, rater)
    votes = _votes(samples, scoring)
    ratings, typical = _in_typical_words(votes, samples, scoring)
    if len(panel := item.asking(number).panel) > 1:
        rater = PanelRater(tuple(member.name for member in panel))
        ratings = {key: replace(rating, rater=rater) for key, rating in ratings.items()}
    return Consensus(ratings, tuple(key for key, vote in votes.items() if vote.is_tie), typical, rater)


def extra_fields_of(item: Item, number: int, sample: int | None) -> Tree:
    return next((each.fields for each in item.extra_fields if (each.round, each.sample) == (number, sample)), {})


def missing_samples(item: Item, number: int) -> list[int]:
    given = round_samples(item, number)
    return [sample for sample in range(item.asking(number).samples) if sample not in given]


def round_samples(item: Item, number: int) -> dict[int, Sample]:
    """By number, in order. One that failed is absent. A later round's only answer is its sample 0."""
    samples: dict[int, Sample] = {}
    for rating in item.ratings:
        if rating.round == number and (number or rating.sample is not None):
            samples.setdefault(rating.sample or 0, {})[rating.criterion] = rating
    return dict(sorted(samples.items()))


def samples_of(item: Item) -> dict[int, Sample]:
    """By number: for each criterion, those of the last round that rated it."""
    samples = round_samples(item, 0)
    for number, asked in enumerate(item.rounds, 1):
        if len(later := round_samples(item, number)) == asked.samples:
            samples = {n: {key: each[key] for key in each if key not in later[0]} for n, each in samples.items()}
            if asked.samples > 1:
                samples |= {n: samples.get(n, {}) | each for n, each in later.items()}
    return {number: sample for number, sample in sorted(samples.items()) if sample}


def member_of(rating: Rating) -> str:
    """Empty unless one member of a panel gave it."""
    return (rating.rater.member or "") if isinstance(rating.rater, ModelRater) else ""


def ratings_by_member(item: Item, scoring: Scoring) -> dict[str, Sample]:
    """What each member of its panel said; with repeats, the consensus of that member's own samples."""
    own: dict[str, dict[int, Sample]] = {}
    for number, sample in samples_of(item).items():
        for key, rating in sample.items():
            if member := member_of(rating):
                own.setdefault(member, {}).setdefault(number, {})[key] = rating
    return {name: _in_typical_words(_votes(samples, scoring), samples, scoring)[0] for name, samples in own.items()}


def distance(criterion: Criterion | None, a: Answer, b: Answer) -> int:
    """The steps between two levels, the levels that only one selection has, or else 1 for any difference."""
    if isinstance(a, tuple) and isinstance(b, tuple):
        return len(set(a) ^ set(b))
    first, second = _rank(criterion, a), _rank(criterion, b)
    return int(a != b) if first is None or second is None else abs(first - second)


def _rank(criterion: Criterion | None, answer: Answer) -> int | None:
    """A number keeps its order when its criterion or its level has gone from the spec."""
    if isinstance(answer, int) and (criterion is None or criterion.scale is Scale.ORDINAL):
        return answer
    return criterion.rank(answer) if criterion else None


def _votes(samples: dict[int, Sample], scoring: Scoring) -> dict[str, _Vote]:
    by_criterion: dict[str, list[Answer]] = {}
    for sample in samples.values():
        for key, rating in sample.items():
            by_criterion.setdefault(key, []).append(rating.answer)
    votes = {key: _vote(scoring.by_key.get(key), answers) for key, answers in by_criterion.items()}
    # Whether a criterion applies follows from the consensus on others, so only samples that agree on that have a say.
    for key in (key for key in scoring.conditions if key in votes):
        criterion, applies = scoring.by_key[key], None
        with suppress(ExpressionError):  # it is reported when the answers are checked
            applies = scoring.applies(key, {name: vote.answer for name, vote in votes.items()})
        if applies is False or (applies and NOT_APPLICABLE not in criterion.allow):
            fitting = [answer for answer in by_criterion[key] if (answer != NOT_APPLICABLE) == applies]
            votes[key] = _vote(criterion, fitting or by_criterion[key])
    return votes


def _vote(criterion: Criterion | None, answers: Sequence[Answer]) -> _Vote:
    levels = [answer for answer in answers if answer not in (UNKNOWN, NOT_APPLICABLE)]
    ranked = {rank: answer for answer in levels if (rank := _rank(criterion, answer)) is not None}
    selections = [answer for answer in levels if isinstance(answer, tuple)]
    if selections:
        among_levels = _majorities(selections)
    elif levels and set(levels) == set(ranked.values()):
        ranks = {answer: rank for rank, answer in ranked.items()}
        among_levels = _Vote(ranked[median_low(map(ranks.__getitem__, levels))])
    else:
        return _mode(answers)
    # The samples that chose a level, whichever it was, count together against those that abstained.
    overall = _mode([among_levels.answer if answer in levels else answer for answer in answers])
    return replace(overall, is_tie=overall.is_tie or (among_levels.is_tie and overall.answer == among_levels.answer))


def _mode(answers: Sequence[Answer]) -> _Vote:
    """A tie goes to the earliest sample, so that the order of the levels plays no part."""
    first, *others = multimode(answers)
    return _Vote(first, bool(others))


def _majorities(selections: Sequence[tuple[int | str, ...]]) -> _Vote:
    doubled = {key: 2 * times for key, times in Counter(key for each in selections for key in each).items()}
    chosen = selection(key for key, times in doubled.items() if times > len(selections))
    return _Vote(chosen, len(selections) in doubled.values())


def _in_typical_words(votes: dict[str, _Vote], samples: dict[int, Sample], scoring: Scoring) -> tuple[Sample, int]:
    """Each answer with the rationale of the most typical sample that is nearest to it; and the most typical of all."""
    gaps = {
        number: {key: distance(scoring.by_key.get(key), each.answer, votes[key].answer) for key, each in sample.items()}
        for number, sample in samples.items()
    }
    by_typicality = sorted(samples, key=lambda number: sum(gaps[number].values()))
    chosen: Sample = {}
    for key, vote in votes.items():
        nearest = min((number for number in by_typicality if key in gaps[number]), key=lambda each: gaps[each][key])
        chosen[key] = replace(samples[nearest][key], answer=vote.answer)
    return chosen, by_typicality[0]
