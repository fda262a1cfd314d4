from collections import defaultdict
from fractions import Fraction
from statistics import correlation

import pytest
from msgspec.structs import replace

from engine.domain.criteria import Criterion, Level
from engine.statistics.agreement import weighted_kappa
from engine.statistics.bootstrap import kappa_intervals
from engine.statistics.comparison import CriterionAgreement, ScoreAgreement, criteria_agreement, score_agreement

THREE_LEVELS = Criterion("c", "", "C", tuple(Level(number, "") for number in range(3)))


def test_each_criterions_figures():
    mixed = [(0, 0), (0, 2), (0, 2), (2, 1), (1, 1), (1, 1), (1, 1), (0, 1), (2, 2), (2, 2)]
    found = criteria_agreement(
        {"mixed": mixed, "same": [(0, 0), (1, 1)], "unrated": []}, defaultdict(lambda: THREE_LEVELS)
    )
    assert list(found) == ["unrated", "same", "mixed"]
    [interval] = kappa_intervals([{pair: mixed.count(pair) for pair in mixed}], [weighted_kappa])
    figures = replace(found["mixed"], weighted_kappa=None, alpha=None)
    pearson = pytest.approx(correlation(*zip(*mixed, strict=True)))
    assert figures == CriterionAgreement(10, 0.6, None, *interval, 0.4, 1, 3, None, 1.0, pearson)
    assert (found["same"].weighted_kappa, found["unrated"]) == (
        1,
        CriterionAgreement(0, None, None, None, 0, None, 0, 0, None, None, None),
    )


def test_the_scores_figures():
    scores, bands = [(1, 4), (2, Fraction(1, 2)), (3, 3)], [("L", "H"), ("L", "L"), ("H", "H")]
    table = {"L": {"L": 1, "H": 1}, "H": {"L": 0, "H": 1}}
    interval = pytest.approx((-5.19187, 6.19187), abs=1e-5)
    assert score_agreement(3, scores, bands, ["L", "H"]) == ScoreAgreement(3, 0.5, interval, 1.5, 2 / 3, table)
