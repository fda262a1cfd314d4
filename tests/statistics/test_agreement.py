import math
import random
from collections import Counter

import krippendorff
import pytest
from hypothesis import given
from hypothesis import strategies as st

from engine.statistics.agreement import most_reliable_first, ordinal_alpha, weighted_kappa
from engine.statistics.bootstrap import kappa_intervals as intervals_of
from tests.helpers import oracle_kappa


def kappa_intervals(tables):
    return intervals_of(tables, [weighted_kappa] * len(tables))


ratings = st.integers(0, 3)


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore")
@given(st.lists(st.tuples(ratings, ratings), min_size=2, max_size=30))
def test_kappa_matches_scikit_learn(pairs):
    expected = oracle_kappa(pairs, labels=range(4))
    assert weighted_kappa(Counter(pairs)) == (None if math.isnan(expected) else pytest.approx(expected, abs=1e-12))


@pytest.mark.filterwarnings("ignore")
@given(st.lists(st.lists(ratings | st.just(math.nan), min_size=4, max_size=4), max_size=12))
def test_alpha_matches_the_krippendorff_package_with_ratings_missing(more):
    units = [[1, 1, math.nan, math.nan], *more]
    coders = list(map(list, zip(*units, strict=True)))
    expected = krippendorff.alpha(coders, value_domain=[0, 1, 2, 3], level_of_measurement="ordinal")
    found = ordinal_alpha(([rating for rating in unit if not math.isnan(rating)], 1) for unit in units)
    assert found == (None if math.isnan(expected) else pytest.approx(expected, abs=1e-12))


def plain_bootstrap(pairs):
    """The textbook loop, with the draws that earlier releases made."""
    chance = random.Random(0)
    kappas = [weighted_kappa(Counter(chance.choices(sorted(pairs), k=len(pairs)))) for _ in range(1000)]
    defined = sorted(kappa for kappa in kappas if kappa is not None)
    outside = len(defined) // 40
    return (defined[outside], defined[-1 - outside]), len(defined)


def test_the_interval_leaves_out_a_fortieth_on_each_side():
    chance = random.Random(1)
    samples = [[(a := chance.randint(0, 3), chance.choice([a, a, 0, 2])) for _ in range(n)] for n in (60, 25, 60)]
    samples += [[(0, 0)] * 5 + [(1, 1), (1, 0)], [(0, 0), (1, 1)]]  # kappa is often undefined
    assert kappa_intervals([Counter(pairs) for pairs in samples]) == list(map(plain_bootstrap, samples))


def test_the_interval_narrows_with_more_items():
    pairs = [(0, 0), (0, 1), (1, 1), (2, 2), (2, 1)] * 4
    ((low, high), _), ((closer_low, closer_high), _) = kappa_intervals([Counter(pairs), Counter(pairs * 10)])
    assert low < closer_low < weighted_kappa(Counter(pairs)) < closer_high < high


def test_what_is_undefined_is_none():
    assert [weighted_kappa(pairs) for pairs in ({}, {(0, 0): 9}, {(0, 1): 1})] == [None] * 3
    assert kappa_intervals([{}, {(0, 0): 9}]) == [(None, 0)] * 2
    assert (ordinal_alpha([([1, 1], 1), ([2], 1)]), ordinal_alpha([])) == (None, None)


def test_the_least_reliable_comes_last():
    assert most_reliable_first({"a": -0.5, "b": 1.0, "c": None, "d": 0.3}) == ["c", "b", "d", "a"]
