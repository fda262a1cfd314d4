import math
from collections import Counter

import krippendorff
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import cohen_kappa_score

from engine.scoring.agreement import kappa_interval, ordinal_alpha, weighted_kappa

ratings = st.integers(0, 3)


@pytest.mark.filterwarnings("ignore")
@given(st.lists(st.tuples(ratings, ratings), min_size=2, max_size=30))
def test_kappa_matches_scikit_learn(pairs):
    expected = cohen_kappa_score(*zip(*pairs, strict=True), weights="quadratic", labels=range(4))
    assert weighted_kappa(Counter(pairs)) == (None if math.isnan(expected) else pytest.approx(expected, abs=1e-12))


@pytest.mark.filterwarnings("ignore")
@given(st.lists(st.lists(ratings | st.just(math.nan), min_size=4, max_size=4), max_size=12))
def test_alpha_matches_the_krippendorff_package_with_ratings_missing(more):
    units = [[1, 1, math.nan, math.nan], *more]
    coders = list(map(list, zip(*units, strict=True)))
    expected = krippendorff.alpha(coders, value_domain=[0, 1, 2, 3], level_of_measurement="ordinal")
    found = ordinal_alpha([rating for rating in unit if not math.isnan(rating)] for unit in units)
    assert found == (None if math.isnan(expected) else pytest.approx(expected, abs=1e-12))


def test_the_interval_is_seeded_and_narrows_with_more_items():
    pairs = [(0, 0), (0, 1), (1, 1), (2, 2), (2, 1)] * 4
    (low, high), resamples = kappa_interval(pairs)
    assert kappa_interval(pairs[::-1]) == ([low, high], resamples)
    (closer_low, closer_high), _ = kappa_interval(pairs * 10)
    assert low < closer_low < weighted_kappa(Counter(pairs)) < closer_high < high


def test_what_is_undefined_is_none():
    assert [weighted_kappa(pairs) for pairs in ({}, {(0, 0): 9}, {(0, 1): 1})] == [None] * 3
    assert (kappa_interval([(0, 0)] * 9), ordinal_alpha([[1, 1], [2]]), ordinal_alpha([])) == ((None, 0), None, None)
