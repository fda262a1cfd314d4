"""One rater's ratings, scored by the methodology that all sides share, so that only the ratings differ."""

from collections.abc import Collection, Mapping

from msgspec import Struct

from engine.domain.checklists import MAX_ENTRIES, blank_entries
from engine.domain.criteria import Answer, Criterion
from engine.domain.outcomes import Calculation
from engine.domain.ratings import Rating
from engine.editions.derivation import assessment_of, broken_rules
from engine.errors import Notice, RubricateError, first_few
from engine.scoring.clock import Clock, remaining_seconds
from engine.scoring.formulas import Scoring
from engine.spec.methodology import Methodology
from engine.statistics.comparison import (
    ScoreAgreement,
    score_agreement,
)

Given = dict[str, dict[str, Rating]]
"""By id, and then by criterion."""


class ClockTotal(Struct, frozen=True):
    items: int
    cumulative_points: int
    remaining_seconds: float


class Side(Struct, frozen=True):
    name: str
    answers: dict[str, dict[str, Answer]]
    """By id and then by criterion, for the items that have any."""
    ratings: dict[str, Mapping[str, Rating]]
    """The records behind those answers."""
    calculations: dict[str, Calculation]
    """By id, for those that can be scored."""
    criteria: dict[str, Mapping[str, Criterion]]
    """By id: those that the item has."""


def side_of(rater: str, given: Given, scorings: dict[str, Scoring], methodology: Methodology, notice: Notice) -> Side:
    """`scorings` are by id, where the items bring criteria."""
    side, illegal = Side(rater, {}, {}, {}, {}), []
    has_checklist = methodology.spec.checklist is not None
    general = methodology.scoring.with_entries(blank_entries(MAX_ENTRIES)) if has_checklist else methodology.scoring
    for name, ratings in given.items():
        scoring = scorings.get(name, general)
        # A result made on other scales may hold ratings that mean nothing on these.
        if answers := scoring.answers_of(ratings):
            side.answers[name], side.ratings[name], side.criteria[name] = answers, ratings, scoring.by_key
        if len(answers) < len(scoring.criteria) or (has_checklist and name not in scorings):
            continue
        if _breaks_a_rule(ratings, scoring, methodology):
            illegal.append(name)
            continue
        try:
            side.calculations[name] = scoring.calculate(answers)
        except ValueError as error:
            raise RubricateError(
                f"{rater}: {name}: its score cannot go on the clock: {error}. Correct the formula."
            ) from None
    if illegal:
        notice(f"{rater}: the ratings of {first_few(illegal)} break a rule of the spec, so they get no score.")
    return side


def _breaks_a_rule(ratings: Mapping[str, Rating], scoring: Scoring, methodology: Methodology) -> bool:
    rubric = methodology.spec
    return bool(
        rubric.limits_ratings
        and broken_rules(rubric, scoring, assessment_of(scoring.criteria, ratings), methodology.values)
    )


def clock_total(side: Side, names: Collection[str], clock: Clock) -> ClockTotal | None:
    if not names:
        return None
    points = sum((side.calculations[name].points for name in names), start=clock.initial_evidence_points)
    try:
        return ClockTotal(len(names), int(points), remaining_seconds(points, clock))
    except ValueError as error:
        raise RubricateError(f"the clock cannot be read: {error}. Lower the starting points.") from None


def scores_between(a: Side, b: Side, methodology: Methodology) -> ScoreAgreement:
    both = [(own, b.calculations[name]) for name, own in a.calculations.items() if name in b.calculations]
    return score_agreement(
        len(both),
        [(first.exact_points, second.exact_points) for first, second in both if first.score is not None],
        [(first.band, second.band) for first, second in both if first.band and second.band],
        methodology.scoring.bands,
    )
