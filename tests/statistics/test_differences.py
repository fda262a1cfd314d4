import random
from fractions import Fraction

import pytest

from engine.statistics.differences import Verdict, items_to_decide, sample_mean, sample_share, verdict_of


def fractions(*values):
    return list(map(Fraction, values))


def gains(chance, items, before, after):
    """Return the differences between two raters who are right independently, each with its own probability."""
    return [Fraction((chance.random() < after) - (chance.random() < before)) for _ in range(items)]


@pytest.mark.slow
def test_the_interval_is_scipys():
    from scipy.stats import ttest_rel

    chance = random.Random(0)
    for items in (2, 3, 10, 500):
        a, b = ([Fraction(chance.randrange(1000), 8) for _ in range(items)] for _ in "ab")
        found = sample_mean([second - first for first, second in zip(a, b, strict=True)])
        expected = ttest_rel(list(map(float, b)), list(map(float, a))).confidence_interval()
        assert found.interval == pytest.approx(tuple(expected), rel=1e-12)


@pytest.mark.slow
@pytest.mark.parametrize(("part", "whole"), [(0, 1), (1, 1), (0, 20), (3, 20), (20, 20), (499, 1000)])
def test_a_shares_interval_is_scipys_wilson_interval(part, whole):
    from scipy.stats import binomtest

    found = sample_share(part, whole)
    assert (found.items, found.mean) == (whole, part / whole)
    assert found.interval == pytest.approx(tuple(binomtest(part, whole).proportion_ci(method="wilson")), rel=1e-12)


@pytest.mark.parametrize(
    ("differences", "gap", "items"),
    [
        ([0], 0.1, 99),  # with no spread seen, 7.849 * 0.1 / 0.1 ** 2 + 2 / 0.1
        ([1, -1], 0.5, 67),  # with a variance of 2, 7.849 * 2 / 0.5 ** 2 + 2 / 0.5
        ([0.5, 0.5], 0.01, 500),  # 7.849 * 0.005 / 0.01 ** 2 + 1 / 0.01, rounded up
        ([1] * 40, 1, 41),  # always more than there are
    ],
)
def test_the_number_of_items_that_would_decide_it(differences, gap, items):
    assert items_to_decide(fractions(*differences), gap) == items


def test_equal_differences_have_no_interval():
    assert [sample_mean(fractions(*[2] * items)).interval for items in (1, 9)] == [None, None]


@pytest.mark.parametrize(
    ("differences", "verdict"),
    [
        ([0] * 50, "undecided"),
        ([1], "undecided"),
        ([1] * 5, "undecided"),
        ([-1] * 6, "worse"),
        ([1] * 5 + [0] * 15, "undecided"),  # though Student's interval leaves out 0
        ([1] * 7 + [0] * 13, "better"),
        ([1] * 10 + [0] * 10 + [9], "undecided"),  # and here too, where one difference is far the largest
    ],
)
def test_a_verdict_must_survive_one_item_against_it(differences, verdict):
    assert verdict_of(fractions(*differences)) == verdict


@pytest.mark.slow
@pytest.mark.parametrize("accuracy", [0.5, 0.7, 0.97])
def test_equal_raters_are_seldom_told_apart(accuracy):
    chance = random.Random(0)
    for items in (5, 20, 50, 200):
        decided = sum(verdict_of(gains(chance, items, accuracy, accuracy)) != Verdict.UNDECIDED for _ in range(2000))
        assert decided <= 100, items


@pytest.mark.slow
@pytest.mark.parametrize(("before", "after"), [(0.7, 0.8), (0.5, 0.9), (0.95, 1)])
def test_the_number_of_items_that_would_decide_it_does_so_four_times_in_five_or_a_little_more(before, after):
    chance = random.Random(0)
    sizes = [items_to_decide(gains(chance, 20, before, after), after - before) for _ in range(400)]
    found = sum(verdict_of(gains(chance, items, before, after)) == Verdict.BETTER for items in sizes)
    assert 0.75 <= found / 400 <= 0.95
