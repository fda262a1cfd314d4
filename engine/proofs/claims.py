"""Properties of a rubric's scoring, tried on every combination of ratings."""

import random
from collections.abc import Iterator

from engine.expressions.functions import plain
from engine.proofs.combinations import Space, rating_space
from engine.proofs.findings import Finding, unbroken_invariant
from engine.scoring.formulas import Answers, Scoring
from engine.spec.base import Invariant
from engine.spec.methodology import Methodology
from engine.trees import Tree

_CLIMBS = 20


def prove(methodology: Methodology) -> Iterator[Finding]:
    scoring = methodology.scoring
    space = rating_space(scoring.criteria)
    if space.sampled:
        space = Space([*space.members, *_climbs(scoring)], space.total)
    # Smallest first, so that the first failure is the simplest counterexample.
    members = sorted(space.members, key=lambda ratings: (sum(ratings.values()), [-r for r in ratings.values()]))
    yield _monotonic(scoring, members, space.extent)

    reached = {scoring.band(score) for score in {scoring.score(ratings) for ratings in members}}
    for band in (band for band in scoring.bands if band not in reached):
        how = f"was not reached in {space.extent}" if space.sampled else "is unreachable: no ratings give it"
        yield Finding(False, f"the band {band} {how}. The highest score is {plain(scoring.maximum)}. Move a threshold.")
    if reached == set(scoring.bands):
        yield Finding(True, f"each of the {len(reached)} bands can be reached")

    if methodology.clock:
        unfit = (r for r in members if type(score := scoring.score(r)) is not int or score < 0)
        if found := next(unfit, None):
            yield Finding(False, f"a clock needs whole scores from 0 up. {_example(scoring, found)}")

    for invariant in methodology.spec.invariants:
        yield _invariant(scoring, invariant, members, space)


def _invariant(scoring: Scoring, invariant: Invariant, members: list[Tree], space: Space) -> Finding:
    applied = 0
    for ratings in members:
        scope = scoring.scope(ratings) | scoring.values(ratings) | scoring.derive(ratings)
        if invariant.when(scope):
            applied += 1
            if not invariant.check(scope):
                return Finding(False, f"the invariant '{invariant.name}' is broken. {_example(scoring, ratings)}")
    return unbroken_invariant(invariant, applied, space.extent)


def _monotonic(scoring: Scoring, members: list[Tree], extent: str) -> Finding:
    """Bands rise with the score, so a score that never falls means a band that never falls."""
    steps = 0
    for ratings in members:
        score = scoring.score(ratings)
        for criterion in (c for c in scoring.criteria if ratings[c.key] < c.top):
            raised = ratings | {criterion.key: ratings[criterion.key] + 1}
            steps += 1
            if scoring.score(raised) < score:
                fall = f"with {criterion.key}={raised[criterion.key]} it falls to {_outcome(scoring, raised)}"
                return Finding(
                    False, f"raising a rating can lower the score. {_example(scoring, ratings)[:-1]}; {fall}."
                )
    return Finding(True, f"raising a rating never lowers the score or the band ({steps:,} steps from {extent})")


def _climbs(scoring: Scoring) -> Iterator[Tree]:
    """Paths from all zeros to the top, for the extremes that a random sample never meets."""
    chance = random.Random(0)
    steps = [criterion.key for criterion in scoring.criteria for _ in range(criterion.top)]
    for _ in range(_CLIMBS):
        ratings = dict.fromkeys(steps, 0)
        yield ratings
        for key in chance.sample(steps, len(steps)):
            yield (ratings := ratings | {key: ratings[key] + 1})


def _example(scoring: Scoring, ratings: Answers) -> str:
    raised = [f"{key}={rating}" for key, rating in ratings.items() if rating]
    described = f"{', '.join(raised)} and all else 0" if raised else "every rating 0"
    return f"Smallest counterexample: {described} scores {_outcome(scoring, ratings)}."


def _outcome(scoring: Scoring, ratings: Answers) -> str:
    return f"{plain(scoring.score(ratings))} ({scoring.band(scoring.score(ratings))})"
