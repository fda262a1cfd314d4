from itertools import product

import pytest

from engine import load_config
from engine.diagrams.store import UnprovedError
from engine.scoring.bounds import ScoreBounds
from tests.helpers import POSTMORTEM, write
from tests.studies import numbered_spec

CHECKLIST = """
format = 2
title = "Both kinds"
criteria.tone.levels = ["Curt.", "Polite.", "Friendly."]
checklist.field = "rubrics"
calculation.score = "{}"
"""


def by_brute_force(scoring):
    keys, choices = list(scoring.by_key), (criterion.answers for criterion in scoring.criteria)
    combinations = (dict(zip(keys, answers, strict=True)) for answers in product(*choices))
    scores = list(map(scoring.score, filter(scoring.allows, combinations)))
    return min(scores), max(scores)


def entries(*points):
    return {"rubrics": [{"criterion": "Does it.", "points": each} for each in points]}


@pytest.mark.parametrize("spec", ["countdown", "cvss31", POSTMORTEM])
def test_shipped_specs(spec):
    scoring = load_config(spec=spec).scoring
    assert ScoreBounds(scoring).of({}) == by_brute_force(scoring)


@pytest.mark.parametrize("score", ["a - 2 * b", "a * b - 3 * a", "round((a - b) / 3, 1)"])
def test_scores_that_do_not_just_rise(score):
    scoring = load_config(spec=numbered_spec("ab", range(1, 5), score=score)).scoring
    assert ScoreBounds(scoring).of({}) == by_brute_force(scoring)


@pytest.mark.parametrize(
    "score", ["points_met / points_possible", "tone * points_met", "max(points_met - 2, 2 - points_met)"]
)
def test_each_checklist_has_its_own(score):
    scoring = load_config(spec=write("both.toml", CHECKLIST.format(score))).scoring
    bounds = ScoreBounds(scoring)
    for fields in (entries(5, 3, -4), entries(1.5, -8, 2, 2), entries(7)):
        assert bounds.of(fields) == by_brute_force(scoring.for_item(fields))


def test_a_score_that_is_always_absent_has_no_bounds():
    scoring = load_config(spec=numbered_spec("ab", range(1, 5), score="a + b if a > 9 else none")).scoring
    with pytest.raises(UnprovedError, match=r"^the score has no bound$"):
        ScoreBounds(scoring).of({})


def test_points_that_add_up_in_very_many_ways(monkeypatch):
    monkeypatch.setattr("engine.diagrams.store.MAX_STEPS", 100_000)  # the real limit takes seconds to reach
    fields = entries(*(2**power for power in range(28)))
    assert ScoreBounds(load_config(spec="checklist").scoring).of(fields) == (0, 1)
    with pytest.raises(UnprovedError):
        ScoreBounds(load_config(spec=write("b.toml", CHECKLIST.format("points_met * points_met"))).scoring).of(fields)
