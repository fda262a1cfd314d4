from dataclasses import replace
from fractions import Fraction

import pytest

from engine.domain.criteria import Criterion, Level
from engine.domain.outcomes import Calculation
from engine.domain.ratings import Rating, UnknownRater
from engine.errors import ExpressionError
from engine.expressions import Expression
from engine.scoring import calculate_score
from engine.scoring.clock import Clock
from engine.scoring.definition import ScoreNames
from engine.scoring.derived import Bands, Formula
from engine.scoring.formulas import Scoring
from tests.helpers import KEYS

CRITERIA = [Criterion(key, "g", key, tuple(Level(number, "") for number in range(3))) for key in "ab"]


def scoring_of(clock=None, **formulas):
    derived = {name: Formula(Expression(source, name), name == "total") for name, source in formulas.items()}
    derived["band"] = Bands("bands", "total", {"MID": 0.3, "HIGH": 2}, "LOW")
    return Scoring(CRITERIA, derived, ScoreNames("total", "most", "band"), {}, clock)


@pytest.mark.parametrize(
    ("total", "maximum"),
    [("g.a + g.b", 4), ("g.a - g.b", 2), ("[0, 5, 1][g.a] + [3, 0, 0][g.b]", 8), ("10 if g.a + g.b == 0 else 2", 10)],
)
def test_the_maximum_is_sought_below_the_top_too(total, maximum):
    assert scoring_of(total=total).maximum == maximum


def test_a_band_starts_exactly_at_its_threshold():
    scoring = scoring_of(part="g.a * 0.1", high="part > 1", total="part + g.b * 0.2")
    values = {"part": 0.1, "high": False, "total": 0.3, "most": 0.6, "band": "MID"}
    assert scoring.calculate({"a": 1, "b": 1}) == Calculation(Fraction(3, 10), 0.3, "MID", None, values)
    assert [scoring.derived["band"].band(score) for score in (Fraction(299, 1000), 1, 2)] == ["LOW", "MID", "HIGH"]
    assert calculate_score({"a": 1, "b": 1}, scoring) == values


@pytest.mark.parametrize(
    ("names", "keys", "highest_first", "lowest_first"),
    [
        (ScoreNames("total", "most", "band"), [1, None, 2, 0.5], [2, 0, 3, 1], [3, 0, 2, 1]),
        (ScoreNames("", "", "band"), [1, None, 2, 1], [2, 0, 3, 1], [0, 3, 2, 1]),
        (ScoreNames("", "", ""), [0, 0, 0, 0], [0, 1, 2, 3], [0, 1, 2, 3]),
    ],
)
def test_items_rank_by_score_or_else_by_band_with_the_absent_last(names, keys, highest_first, lowest_first):
    scoring = replace(scoring_of(total="g.a / g.b if g.b else none"), names=names)
    found = [scoring.calculate({"a": a, "b": b}) for a, b in ((1, 1), (1, 0), (2, 1), (1, 2))]
    assert list(map(scoring.sort_key, found)) == keys
    for order, is_descending in ((highest_first, True), (lowest_first, False)):
        assert sorted(found, key=scoring.ranking(highest_first=is_descending)) == [found[place] for place in order]


def test_a_calculation_knows_its_share_of_the_clock():
    assert scoring_of(Clock(60.0, 2.0), total="g.a").calculate({"a": 2, "b": 0}).gap_closed_percent == 50


@pytest.mark.parametrize(("formulas", "given"), [({"total": "true"}, "True"), ({"x": "[1]", "total": "1"}, "[1]")])
def test_a_formula_must_give_what_a_result_can_hold(formulas, given):
    with pytest.raises(ExpressionError) as caught:
        scoring_of(**formulas).score({"a": 0, "b": 0})
    assert str(caught.value).startswith(f"{next(iter(formulas))}: gives {given}. Make it give a number")


def test_a_rating_off_its_scale_is_no_answer():
    ratings = {key: Rating(key, answer, "", UnknownRater()) for key, answer in {"c": 1, "b": 2, "a": 3}.items()}
    assert scoring_of(total="1").answers_of(ratings) == {"b": 2}


def test_the_trace_shows_the_table_entry_that_applied(config):
    scope = config.scoring.derived_scope(dict.fromkeys(KEYS, 1))
    trace = config.scoring.derived["trifecta_points"].expression.trace(scope)
    assert (trace.text, trace.value) == ("scoring.trifecta_points[trifecta_active]", 7)
    assert [(part.text, part.value) for part in trace.parts] == [
        ("scoring.trifecta_points", [0, 1, 3, 7]),
        ("trifecta_active", 3),
    ]
