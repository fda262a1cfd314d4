from fractions import Fraction
from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from engine.statistics.sampling import (
    AuditSample,
    Interval,
    estimated_sum,
    guaranteed_interval,
    model_weights,
    standard_error,
    student_holds,
    student_interval,
)
from tests.helpers import needs
from tests.studies import study
from tools.simulate_audits import llm_rubric_case, made_up_cases, random_case, trial

SCORES = st.lists(st.tuples(st.integers(0, 5), st.integers(0, 5)), min_size=2, max_size=40)


def sample_of(pairs, size, top=5):
    """Each pair is the model's score and the person's."""
    model = [a for a, _ in pairs]
    return AuditSample.of([b - a for a, b in pairs[:size]], [-a for a in model], [top - a for a in model], model)


@pytest.mark.parametrize("seed", range(5))
def test_the_estimate_and_the_t_interval_equal_svys(seed):
    svy, polars = pytest.importorskip("svy"), pytest.importorskip("polars")
    chance = np.random.RandomState(seed)
    pairs, size = chance.randint(0, 6, (chance.randint(120, 400), 2)).tolist(), chance.randint(3, 100)
    sample, items = sample_of(pairs, size), len(pairs)
    frame = polars.DataFrame({"y": sample.differences, "weight": items / size, "items": items})
    [theirs] = svy.Sample(frame, design=svy.Design(wgt="weight", pop_size="items")).estimation.total("y").estimates
    ours = [estimated_sum([b - a for a, b in pairs[:size]], items), standard_error(sample), *student_interval(sample)]
    assert list(map(float, ours)) == pytest.approx([theirs.est, theirs.se, theirs.lci, theirs.uci], rel=1e-9)


@pytest.mark.slow
@given(SCORES)
def test_a_larger_sample_never_widens_the_interval_and_the_whole_closes_it(pairs):
    intervals = [
        guaranteed_interval(sample_of(pairs, size)) for size in (0, len(pairs) // 2, len(pairs) - 1, len(pairs))
    ]
    truth = sum(b - a for a, b in pairs)
    assert (intervals[0], intervals[-1]) == ((-sum(a for a, _ in pairs), sum(5 - a for a, _ in pairs)), (truth, truth))
    if intervals[1].low <= truth <= intervals[1].high:
        assert intervals[1].low - 1e-6 <= intervals[2].low and intervals[2].high <= intervals[1].high + 1e-6


@pytest.mark.slow
def test_over_every_possible_draw_each_end_misses_at_most_once_in_forty():
    misses = []
    for places in combinations(range(30), 2):  # of the two items in which the whole difference lies
        pairs = [(0, int(place in places)) for place in range(30)]
        misses.append(guaranteed_interval(sample_of(pairs, 27, top=1)).high < 2)
    assert 0 < Fraction(sum(misses), len(misses)) <= Fraction(1, 40)


def test_with_no_difference_the_interval_is_not_much_wider_than_it_must_be():
    low, high = guaranteed_interval(sample_of([(0, 0)] * 100_000, 50, top=1))
    must = 1 - 0.025 ** (1 / 50)  # the share of wrong items that 50 draws all miss once in forty
    assert (low, must < high / 100_000 < 1.2 * must) == (0, True)


def test_the_t_interval_is_not_offered_where_it_could_mislead():
    varied = [(2, 2 + index % 5 - 2) for index in range(300)]
    assert student_holds(sample_of(varied, 50))
    assert not student_holds(sample_of(varied, 29))
    assert not student_holds(sample_of(varied[:79], 50))
    assert not student_holds(sample_of(varied, 50, top=17))  # one unseen item could outweigh them all
    assert not student_holds(sample_of([(2, 3)] * 300, 50))
    assert not student_holds(sample_of([(2, 2)] * 31 + [(2, 0), (2, 4)] * 100, 50))
    assert not student_holds(sample_of(([(0, 1)] * 9 + [(0, 5)]) * 30, 100))  # lopsided


@pytest.mark.parametrize("unit", [0.01, 1, 100, -1])
def test_whether_the_t_interval_holds_does_not_depend_on_the_unit_or_the_sign(unit):
    def holds(differences, least, most):
        low, high = sorted([least * unit, most * unit])
        return student_holds(
            AuditSample.of([each * unit for each in differences], [low] * 300, [high] * 300, [0] * 300)
        )

    leaning = [1, 1, 1, 2] * 15  # a skew of 1.15, which needs 34 items
    assert holds(leaning[:36], 1, 2)
    assert not holds(leaning[:32], 1, 2)
    assert not holds(leaning[:36], -5, 2)


# mutmut cannot select a test whose id is not ASCII.
@pytest.mark.slow
@pytest.mark.parametrize("case", list(made_up_cases()), ids=lambda case: case.name.replace("−", "-"))
def test_the_guarantee_holds_in_simulation(case):
    found = trial(case, case.sizes[0], audits=100)
    assert found.guaranteed_holds >= 0.95 and found.student_shown - found.student_shown_and_holds <= 0.05
    assert found.against_unweighed <= 1.05


@needs("REFERENCE_DATA")
@pytest.mark.slow
def test_the_guarantee_holds_on_llm_rubric():
    case = llm_rubric_case(study("llm-rubric"))
    assert (case.model.sum(), case.people.sum()) == (806, 630)
    found = trial(case, 50, audits=200)
    assert found.guaranteed_holds >= 0.95 and found.against_unweighed <= 0.9


def test_a_draws_weight_depends_only_on_the_draws_before_it():
    pairs = np.random.RandomState(0).randint(0, 6, (60, 2)).tolist()
    weights = model_weights(sample_of(pairs, 30)).tolist()
    assert weights[0] == 1 and min(weights) < 0.5
    for at in range(30):
        swapped = [*pairs[:at], pairs[-1], *pairs[at + 1 : -1], pairs[at]]
        assert model_weights(sample_of(swapped, 30)).tolist()[: at + 1] == weights[: at + 1]
    assert set(model_weights(sample_of([(a, a) for a, _ in pairs], 30))) == {1}


@pytest.mark.slow
def test_the_guarantee_holds_on_any_scale_however_good_the_model_is():
    for case in map(random_case, range(12)):
        assert trial(case, 30, audits=60).guaranteed_holds >= 0.95, case.name


def test_a_sample_is_continued_with_its_own_items_over_again():
    continued = sample_of([(0, 3), (2, 0), (4, 4), (1, 1), (0, 0), (0, 0)], 2).continued(5)
    assert continued.differences.tolist() == [3, -2, 3, -2, 3]
    assert (continued.model.tolist(), continued.most.tolist()) == ([0, 2, 0, 2, 0, 0], [5, 3, 5, 3, 5, 5])


def test_the_estimate_is_exact_and_is_shown_within_the_possible():
    assert estimated_sum([1, 0, 0], 10) == Fraction(10, 3)
    assert [Interval(1, 4).nearest(value) for value in (0, 2, 9)] == [1, 2, 4]
