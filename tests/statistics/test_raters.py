import math
from collections import Counter
from itertools import combinations
from statistics import fmean

import krippendorff
import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace

from engine.domain.criteria import Criterion, Level, Scale
from engine.statistics.comparison import criteria_agreement, paired_ratings
from engine.statistics.raters import Coincidences, OverallAgreement, overall

ORDINAL = Criterion("c", "", "C", tuple(Level(number, "") for number in range(3)))
RATERS = range(4)
UNITS = st.lists(st.dictionaries(st.sampled_from(RATERS), st.integers(0, 2)), max_size=12)


def oracle_alpha(units, scale):
    if len({answer for unit in units if len(unit) > 1 for answer in unit.values()}) < 2:
        return None
    table = [[unit.get(rater, math.nan) for unit in units] for rater in RATERS]
    return pytest.approx(krippendorff.alpha(table, level_of_measurement=str(scale)), abs=1e-9)


@pytest.mark.filterwarnings("ignore")
@given(UNITS, st.sampled_from([Scale.ORDINAL, Scale.NOMINAL]), st.sampled_from(RATERS))
@pytest.mark.slow
def test_alpha_with_and_without_a_rater(units, scale, rater):
    found = Coincidences(replace(ORDINAL, scale=scale), units)
    rest = [{other: answer for other, answer in unit.items() if other != rater} for unit in units]
    assert (found.alpha(), found.alpha_without(rater)) == (oracle_alpha(units, scale), oracle_alpha(rest, scale))
    shared = [unit for unit in units if len(unit) > 1]
    assert (found.items, found.ratings) == (len(shared), sum(map(len, shared)))


@given(UNITS, st.sampled_from(RATERS))
def test_pairs_are_those_of_a_plain_listing(units, rater):
    found = Coincidences(ORDINAL, units)
    with_the_rest = [(unit[other], unit[rater]) for unit in units if rater in unit for other in unit if other != rater]
    assert found.against_the_rest(rater) == paired_ratings(ORDINAL, Counter(with_the_rest))
    listed = {(a, b): [(u[a], u[b]) for u in units if a in u and b in u] for a, b in combinations(RATERS, 2)}
    assert found.by_pair() == {two: paired_ratings(ORDINAL, Counter(pairs)) for two, pairs in listed.items() if pairs}


def test_overall_weighs_each_criterion_by_its_pairs():
    criteria = [paired_ratings(ORDINAL, Counter(pairs)) for pairs in ([(0, 0), (1, 1), (0, 2)], [(2, 1), (0, 0)], [])]
    kappa = fmean(each.weighted_kappa for each in criteria[:2])
    assert overall(criteria) == OverallAgreement(5, *map(pytest.approx, (3 / 5, kappa, 1 / 5, 1.0)))
    assert overall([]) == OverallAgreement(0, None, None, None, None)


def test_an_unknown_among_numbers_is_left_out_of_an_ordinal_alpha():
    found = Coincidences(replace(ORDINAL, allow=("unknown",)), [{0: 0, 1: 0, 2: "unknown"}, {0: 2, 1: 2}])
    assert (found.alpha(), found.ratings) == (1, 5)


def test_multi_selects_differ_by_the_levels_that_only_one_has():
    def alpha_with(pair):
        pairs = [((0,), (0,)), ((1, 2), (1, 2)), pair]
        found = criteria_agreement({"c": pairs}, {"c": replace(ORDINAL, scale=Scale.MULTI)})["c"]
        assert (found.bias, found.a_higher, found.b_higher) == (None, None, None)
        return found.alpha

    assert alpha_with(((0, 1), (0,))) > alpha_with(((0, 1), (2,)))
