"""A criterion's `when` decides whether it is rated, and what is said of an answer that is at odds with it."""

import pytest

from tests.proofs.random_specs import rubric_of

LEVELS = {"levels": ["Low.", "Middle.", "High."]}
SKIPPED = "not_applicable"


@pytest.fixture
def scoring():
    criteria = {
        "a": LEVELS,
        "b": LEVELS | {"when": "is_raised"},
        "c": LEVELS | {"when": "b == 2", "allow": [SKIPPED]},
    }
    return rubric_of({"format": 2, "title": "When", "criteria": criteria, "calculation": {"is_raised": "a > 0"}})[1]


def test_a_condition_is_open_until_the_answers_that_it_reads_are_given(scoring):
    assert [scoring.read_by_condition(key) for key in "bc"] == [{"a"}, {"b"}]
    assert [scoring.applies(key, {"a": 0}) for key in "abc"] == [True, False, None]


def test_one_answer_rules_out_a_chain_of_criteria(scoring):
    assert scoring.ruled_out({"a": 0}) == {"b": SKIPPED, "c": SKIPPED}
    assert scoring.ruled_out({"a": 1}) == scoring.ruled_out({"a": 0, "b": 2}) == {}
    assert scoring.why_skipped("c") == "It applies only when b == 2."


def test_missing_answers_are_filled_in_from_one_end_where_they_apply(scoring):
    assert scoring.completed({}) == {"a": 0, "b": SKIPPED, "c": SKIPPED}
    assert scoring.completed({"a": 1}) == {"a": 1, "b": 0, "c": SKIPPED}
    assert scoring.completed({"a": 1}, high=True) == {"a": 1, "b": 2, "c": 2}


@pytest.mark.parametrize(
    ("answers", "faults"),
    [
        ((1, 2, SKIPPED), []),
        ((1, SKIPPED, SKIPPED), ["b applies, since is_raised, so it cannot be not_applicable."]),
        ((1, 1, 0), ["c must be not_applicable, since it applies only when b == 2."]),
    ],
)
def test_an_answer_that_is_at_odds_with_its_condition(scoring, answers, faults):
    given = dict(zip("abc", answers, strict=True))
    assert (scoring.condition_faults(given), scoring.allows(given)) == (faults, not faults)
