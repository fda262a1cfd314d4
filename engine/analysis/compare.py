"""How far two raters agree. Every figure comes with the number of items that it rests on."""

from collections import Counter
from collections.abc import Sequence
from fractions import Fraction
from typing import Any

from engine.analysis.raters import Rater
from engine.config import Config
from engine.errors import RubricateError
from engine.expressions.functions import plain
from engine.scoring import remaining_seconds
from engine.statistics.agreement import Pair, most_reliable_first, weighted_kappa
from engine.statistics.bootstrap import kappa_intervals
from engine.trees import Tree

_DISAGREEMENTS_LISTED = 10


def compare(a: Rater, b: Rater, config: Config) -> Tree:
    """Both sides are scored by the one config, so that only the ratings differ. Differences are B less A."""
    scoring = config.scoring
    ratings = [{name: scoring.ratings_in(cells) for name, cells in rater.cells.items() if cells} for rater in (a, b)]
    shared = sorted(ratings[0].keys() & ratings[1].keys())
    scores = [{n: scoring.score(r) for n, r in side.items() if len(r) == len(scoring.criteria)} for side in ratings]
    scored = {name: (scores[0][name], scores[1][name]) for name in shared if name in scores[0] and name in scores[1]}

    criteria = {}
    for key in (criterion.key for criterion in scoring.criteria):
        pairs = [
            (ratings[0][n][key], ratings[1][n][key]) for n in shared if key in ratings[0][n] and key in ratings[1][n]
        ]
        criteria[key] = _agreement(pairs)
    bands = {band: dict.fromkeys(scoring.bands, 0) for band in scoring.bands}
    for first, second in scored.values():
        bands[scoring.band(first)][scoring.band(second)] += 1
    return {
        "a": a.name,
        "b": b.name,
        "methodology_profile": config.profile,
        "coverage": {
            "rated_in_a": len(ratings[0]),
            "rated_in_b": len(ratings[1]),
            "rated_in_both": len(shared),
            "only_in_a": sorted(ratings[0].keys() - ratings[1].keys()),
            "only_in_b": sorted(ratings[1].keys() - ratings[0].keys()),
        },
        "criteria": {
            key: criteria[key] for key in most_reliable_first({k: v["weighted_kappa"] for k, v in criteria.items()})
        },
        "scores": {
            "items": len(scored),
            "mean_difference": _mean([second - first for first, second in scored.values()]),
            "mean_absolute_difference": _mean([abs(second - first) for first, second in scored.values()]),
            "band_agreement": _mean([scoring.band(first) == scoring.band(second) for first, second in scored.values()]),
            "bands": bands,
        },
        "clocks": {
            side: {"shared": _clock(config, [own[name] for name in scored]), "all": _clock(config, list(own.values()))}
            for side, own in zip("ab", scores, strict=True)
        }
        if config.clock
        else None,
        "disagreements": _disagreements(a, b, shared, scored),
    }


def _agreement(pairs: Sequence[Pair]) -> Tree:
    [(interval, resamples)] = kappa_intervals([Counter(pairs)])
    return {
        "items": len(pairs),
        "agreement": _mean([first == second for first, second in pairs]),
        "weighted_kappa": weighted_kappa(Counter(pairs)),
        "kappa_interval": interval,
        "defined_resamples": resamples,
        "bias": _mean([second - first for first, second in pairs]),
        "a_higher": sum(first > second for first, second in pairs),
        "b_higher": sum(first < second for first, second in pairs),
    }


def _clock(config: Config, scores: list[int]) -> Tree | None:
    if not scores or not config.clock:
        return None
    points = config.clock.initial_evidence_points + sum(scores)
    try:
        return {
            "items": len(scores),
            "cumulative_points": points,
            "remaining_seconds": remaining_seconds(points, config.clock),
        }
    except ValueError as error:
        raise RubricateError(f"the clock cannot be read: {error}. Lower the starting points.") from None


def _disagreements(a: Rater, b: Rater, shared: list[str], scored: dict[str, tuple[Any, Any]]) -> list[Tree]:
    """Largest first: by the gap in score, and then by the gaps in ratings."""
    ranked = []
    for name in shared:
        first, second = a.cells[name], b.cells[name]
        differing = {
            k: {"a": first[k], "b": second[k]} for k in first if k in second and first[k]["score"] != second[k]["score"]
        }
        if differing:
            score_a, score_b = scored.get(name, (None, None))
            steps = sum(abs(cell["a"]["score"] - cell["b"]["score"]) for cell in differing.values())
            size = (abs(score_a - score_b) if name in scored else 0, steps)
            ranked.append(
                (size, {"id": name, "score_a": plain(score_a), "score_b": plain(score_b), "criteria": differing})
            )
    ranked.sort(key=lambda pair: pair[0], reverse=True)
    return [entry for _, entry in ranked[:_DISAGREEMENTS_LISTED]]


def _mean(values: Sequence[Any]) -> float | None:
    return float(sum(values) / Fraction(len(values))) if values else None
