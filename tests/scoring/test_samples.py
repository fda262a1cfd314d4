"""The search for an example tries only legal combinations, and reaches those that matter."""

import pytest

from engine.scoring.samples import Samples, steps_up
from tests.proofs.random_specs import rubric_of

LEVELS = {"levels": ["Low.", "Middle.", "High."]}
WIDE = {"scale": "number", "minimum": 0, "maximum": 100}
TAGS = {"scale": "multi", "levels": {"x": {"value": 1}, "y": {"value": -2}, "z": {"value": 4}}}
ERRORS = {"scale": "findings", "direction": "up", "fields": {"weight": {"levels": {"1": "Small.", "5": "Large."}}}}


def samples_of(criteria, score="0", given=(), **more):
    data = {"format": 2, "title": "Sampled", "criteria": criteria, "calculation": {"found": score}}
    return Samples(rubric_of(data | more)[1], given)


def test_answers_are_fitted_to_each_condition():
    criteria = {
        "a": LEVELS,
        "b": LEVELS | {"when": "a > 0"},
        "c": LEVELS | {"when": "a > 0", "allow": ["not_applicable"]},
    }
    samples, skipped = samples_of(criteria), {"b": "not_applicable", "c": "not_applicable"}
    assert samples.fitted({"a": 0, "b": 2, "c": 1}) == {"a": 0} | skipped
    assert samples.fitted({"a": 1} | skipped) == {"a": 1, "b": 0, "c": "not_applicable"}
    assert samples.fitted({"a": 1, "b": 2, "c": 1}) == {"a": 1, "b": 2, "c": 1}


def test_answers_that_break_a_rule_or_a_condition_are_no_sample():
    rules = {"rater": {"rules": [{"check": "a.score != 2", "message": "No."}]}}
    samples = samples_of({"a": LEVELS, "b": LEVELS | {"when": "1 / a > 0"}}, stages=rules)
    assert [samples.fitted({"a": a, "b": 0}) for a in range(3)] == [None, {"a": 1, "b": 0}, None]


def test_the_plainest_combinations_come_first_and_the_rest_are_seeded():
    samples = samples_of({"a": WIDE | {"allow": ["unknown"]}, "b": LEVELS}, given=[{"a": 33}])
    varied = [tuple(each.values()) for each in samples.varied(samples.scoring.criteria[:1])]
    assert varied[:10] == [(a, 0) for a in (0, 0, 1, 2, 4, 8, 16, 32, 64, 100)]
    assert varied[10:14] == [("unknown", 0), ("unknown", 0), (100, 2), (33, 0)]
    assert set(varied[14:]) == {(a, 0) for a in (0, 36, 68, 84, 92, 96, 98, 99, 100, "unknown")}
    assert varied == [tuple(each.values()) for each in samples.varied(samples.scoring.criteria[:1])]


@pytest.mark.parametrize(
    ("criteria", "score", "best"),
    [
        ({"a": WIDE, "b": WIDE}, "7 - abs(a - 37) - abs(b - 81)", 7),
        ({"a": WIDE}, "none if a > 90 else 1 / a", 1),
        ({"a": LEVELS}, "none", None),
        ({"tags": TAGS}, "value(tags)", 5),
        ({"errors": ERRORS}, "0 - abs(value(errors) - 13)", 0),
    ],
)
def test_the_search_climbs_to_the_best_value(criteria, score, best):
    assert samples_of(criteria, score).best("found", merit=lambda value: value, enough=7) == best


def test_the_search_keeps_the_start_that_led_to_the_greatest_merit():
    samples = samples_of({"a": LEVELS, "b": LEVELS}, "1 if a + b == 0 else 2 if a + b == 4 else 3")
    assert samples.best("found", merit=lambda value: -value, enough=0) == 1


def test_the_search_ends_at_a_value_that_is_good_enough():
    samples = samples_of({"a": WIDE}, "50 - abs(a - 50)")
    assert [samples.best("found", lambda value: value, enough) for enough in (0, 36, 50)] == [0, 36, 50]


def test_a_step_up_is_the_next_level_or_one_more_finding():
    a, errors = samples_of({"a": LEVELS | {"allow": ["unknown"]}, "errors": ERRORS}).scoring.criteria
    assert [steps_up(a, answer) for answer in (0, 1, 2, "unknown")] == [[1], [2], [], []]
    weights = [[finding["weight"] for finding in step] for step in steps_up(errors, ({"weight": 1},))]
    assert weights == [[1, 1], [1, 5]]
