import math
from decimal import Decimal, localcontext
from types import MappingProxyType

import pytest
from hypothesis import given
from hypothesis import strategies as st

from engine import scoring
from engine.domain.outcomes import ClockReading, ClockStep
from engine.scoring.clock import MAX_POINTS, Clock, advance, reading_at
from engine.scoring.labels import band_label
from tests.helpers import AMPLIFIERS, CHECKS, KEYS

CLOCK = Clock(900.0, 1000.0)
TINY = math.ulp(0.0)
ratings = st.tuples(*[st.integers(0, 1)] * 3, *[st.integers(0, 2)] * 5).map(lambda r: dict(zip(KEYS, r, strict=True)))
points = st.integers(0, 5000) | st.integers(0, MAX_POINTS)
clocks = st.builds(Clock, st.floats(1e-3, 1e300), st.floats(1e-3, 1e12))


@pytest.mark.parametrize(
    ("digits", "raw", "score", "band", "gap", "moves", "reading"),
    [
        ("00000000", 0, 0, "NO_MOVEMENT", 0, 0, "13:08"),
        ("01010000", 2, 2, "CANARY", 0.14, 1.092, "13:07"),
        ("11100000", 3, 7, "CRITICAL", 0.48, 3.816, "13:05"),
        ("11102000", 5, 9, "CRITICAL", 0.62, 4.903, "13:03"),
        ("11122200", 9, 13, "EXISTENTIAL", 0.90, 7.072, "13:01"),
        ("11122222", 13, 17, "EXISTENTIAL", 1.17, 9.236, "12:59"),
    ],
)
def test_worked_examples(config, digits, raw, score, band, gap, moves, reading):
    given_ratings = dict(zip(KEYS, map(int, digits), strict=True))
    found = scoring.calculate_score(given_ratings, config.scoring, config.clock, cumulative_points=191)
    step = found["clock"]
    assert (found["raw_source_total"], found["total_score"], found["classification"]) == (raw, score, band)
    assert (round(step["gap_closed_percent"], 2), round(step["delta_seconds"], 3)) == (gap, moves)
    assert scoring.format_remaining_time(step["remaining_seconds_after"]) == reading
    assert found["max_score"] == 17


@pytest.mark.parametrize(
    ("total", "reading", "pressure"),
    [
        (0, "15:00", "0.0"),
        (113, "13:52", "7.5"),
        (191, "13:08", "12.4"),
        (1000, "07:30", "50.0"),
        (2000, "03:45", "75.0"),
    ],
)
def test_totals(config, total, reading, pressure):
    assert scoring.format_remaining_time(scoring.remaining_seconds(total, config.clock)) == reading
    assert scoring.format_evidence_pressure(scoring.evidence_pressure_percent(total, config.clock)) == pressure


@given(ratings, st.sampled_from(KEYS))
def test_no_raised_rating_lowers_score_or_band(config, before, key):
    after = before | {key: min(before[key] + 1, 1 if key in KEYS[:3] else 2)}
    low, high = (scoring.calculate_score(r, config.scoring) for r in (before, after))
    assert high["total_score"] >= low["total_score"]
    assert config.scoring.bands.index(high["classification"]) >= config.scoring.bands.index(low["classification"])


@given(points, points, clocks)
def test_more_points_never_add_time(a, b, clock):
    assert scoring.remaining_seconds(max(a, b), clock) <= scoring.remaining_seconds(min(a, b), clock)


@given(st.integers(0, 100_000), st.integers(1, 17), st.floats(500, 1e15))
def test_movement_matches_a_high_precision_oracle(before, score, half_scale):
    with localcontext(prec=80):
        left = [900 * Decimal(2) ** (-Decimal(total) / Decimal(half_scale)) for total in (before, before + score)]
        expected = [left[1], left[0] - left[1], 100 * (1 - left[1] / left[0])]
    step = advance(before, score, Clock(900.0, half_scale))
    found = [step.remaining_seconds_after, step.delta_seconds, step.gap_closed_percent]
    assert found == pytest.approx([float(value) for value in expected], rel=1e-13, abs=0)


@given(st.integers(0, 17), st.integers(1, 100))
def test_the_bound_holds_on_both_sides(score, excess):
    assert advance(MAX_POINTS - score, score, CLOCK).cumulative_points_after == 2**53 - 1
    for before in (MAX_POINTS - score + excess, -excess):
        with pytest.raises(ValueError, match=r"2\*\*53"):
            advance(before, score, CLOCK)


@pytest.mark.parametrize("value", [True, 1.0, "1", None])
def test_points_are_integers(value):
    with pytest.raises(ValueError, match="whole number"):
        scoring.remaining_seconds(value, CLOCK)


@given(st.integers(1_100_000, MAX_POINTS - 17), st.integers(0, 17))
def test_underflow_keeps_the_smallest_time_and_movement(before, score):
    step = advance(before, score, CLOCK)
    assert (step.remaining_seconds_after, step.delta_seconds) == (TINY, TINY if score else 0)


def test_nothing_underflows_or_overflows_early():
    assert scoring.remaining_seconds(1_500_000, Clock(1e308, 1000.0)) == math.ldexp(1e308, -1500)
    assert scoring.remaining_seconds(7, Clock(900.0, TINY)) == TINY


@given(st.lists(st.integers(0, 17), max_size=30), st.randoms())
def test_the_order_of_events_does_not_change_the_end(scores, chance):
    total, moved = 0, 0.0
    for score in chance.sample(scores, len(scores)):
        step = advance(total, score, CLOCK)
        total, moved = step.cumulative_points_after, moved + step.delta_seconds
    assert 900 - moved == pytest.approx(scoring.remaining_seconds(sum(scores), CLOCK), rel=1e-12)


def test_labels():
    assert [scoring.format_remaining_time(s) for s in (0.999, 1, 2.5, 59.5)] == ["<00:01", "00:01", "00:03", "01:00"]
    movements = [scoring.format_movement_seconds(s) for s in (0, TINY, 1, 4.903)]
    assert movements == ["NO MOVEMENT", "<1 SECOND CLOSER", "1.00 SECONDS CLOSER", "4.90 SECONDS CLOSER"]
    assert [scoring.format_evidence_pressure(p) for p in (99.94, 99.95, 100)] == ["99.9", "<100", "<100"]
    assert band_label("NO_MOVEMENT") == "NO MOVEMENT"
    for label, value in [(scoring.format_remaining_time, math.nan), (scoring.format_remaining_time, -1)]:
        with pytest.raises(ValueError, match="finite"):
            label(value)
    with pytest.raises(ValueError, match="from 0 to 100"):
        scoring.format_evidence_pressure(100.5)


def test_a_floor_takes_its_share_off_the_gap():
    floored = Clock(900.0, 10.0, floor_seconds=100.0)
    assert advance(10, 10, floored) == ClockStep(10, 20, 500, 300, 200, 50)
    assert reading_at(20, floored) == ClockReading(20, 300, 75)


def test_the_points_start_from_those_that_the_clock_carries_over(config):
    step = scoring.calculate_score(dict.fromkeys(KEYS, 0), config.scoring, Clock(900.0, 10.0, 7))["clock"]
    assert step["cumulative_points_before"] == 7


@pytest.mark.parametrize("rating", [2, -1, True, 1.0, None])
def test_a_bad_rating_is_never_scored(config, rating):
    with pytest.raises(ValueError, match="t1"):
        scoring.calculate_score(dict.fromkeys(KEYS, 0) | {"t1": rating}, config.scoring)


def test_an_assessment_may_be_any_mapping(config):
    groups = {"trifecta": CHECKS, "amplifiers": AMPLIFIERS}
    cell = MappingProxyType({"score": 1})
    assessment = {group: MappingProxyType(dict.fromkeys(keys, cell)) for group, keys in groups.items()}
    assert scoring.calculate_score(MappingProxyType(assessment), config.scoring)["total_score"] == 12


def test_the_prior_points_may_be_given_by_position(config):
    step = scoring.calculate_score(dict.fromkeys(KEYS, 1), config.scoring, config.clock, 191)["clock"]
    assert (step["cumulative_points_before"], step["cumulative_points_after"]) == (191, 203)
