"""A sum stays within the limit on steps where it can, and other work is counted against that limit."""

import math

import pytest
import tomli_w

from engine import load_config
from tests.diagrams.rubrics import too_large_rubric
from tests.spec.language.rubrics import SMALLEST, write_spec


@pytest.fixture
def too_large(monkeypatch):
    return too_large_rubric(monkeypatch)


def test_a_sums_maximum_needs_no_whole_diagram_and_an_unproved_one_is_none(too_large):
    highest = load_config(spec=write_spec(tomli_w.dumps(too_large))).scoring.maximum
    assert float(highest) == pytest.approx(3 * sum(too_large["scoring"]["weights"].values()))
    too_large["calculation"]["score"] += " ** 2"
    assert load_config(spec=write_spec(tomli_w.dumps(too_large))).scoring.maximum is None


@pytest.mark.parametrize(
    ("wrapped", "of_total"),
    [
        ("round(SUM / 7, 1)", lambda total: round(total / 7, 1)),
        ("min(SUM, 50.5)", lambda total: 50.5),
        ("max(1, ceil(SUM))", math.ceil),
        ("floor(min(10 ** 9, 2 * SUM))", lambda total: math.floor(2 * total)),
    ],
)
def test_a_rounded_or_capped_sums_maximum_needs_no_whole_diagram(too_large, wrapped, of_total):
    too_large["calculation"]["score"] = wrapped.replace("SUM", too_large["calculation"]["score"])
    highest = load_config(spec=write_spec(tomli_w.dumps(too_large))).scoring.maximum
    assert float(highest) == of_total(3 * sum(too_large["scoring"]["weights"].values()))


def test_a_sum_that_doubles_again_and_again_stays_small():
    doubling = "".join(f'f{number + 1} = "f{number} + f{number}"\n' for number in range(40))
    spec = write_spec(f'{SMALLEST}[calculation]\nf0 = "tone + tone"\n{doubling}score = "f40"')
    assert load_config(spec=spec).scoring.maximum == 2**42


@pytest.mark.slow
def test_work_on_two_long_lists_counts_against_the_limit():
    constants = f"[scoring]\nlong = {list(range(4000))}\n"
    formula = '[calculation]\nscore = "0 + within(scoring.long + [tone], scoring.long)"'
    assert load_config(spec=write_spec(SMALLEST + constants + formula)).scoring.maximum is None
