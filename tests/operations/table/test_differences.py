"""Holding a result, or a part of it, against a baseline."""

import pytest

from tests.operations.table.conftest import DESK, figures
from tools.simulate_differences import CASES, SIZES, false_verdicts

OLD = [{"quality": 3 + n % 2, "topic": "ab"[n // 20]} for n in range(40)]
NEW = [row | {"quality": row["quality"] - 2 * (row["topic"] == "b")} for row in OLD]


def test_two_results_are_paired_by_id(result, table):
    result(NEW)
    result(OLD, "old.json")
    gate = ["--require", "difference.verdict != 'worse'"]
    found = table("--against", "old.json", "--by", "topic", "--list", 1, *gate, status=3)
    same, worse = figures(found, "difference").values()
    assert (same["mean"], same["verdict"]) == (0, "undecided")
    assert worse == {"pairs": 20, "baseline": 3.5, "mean": -2, "low": None, "high": None, "verdict": "worse"}
    assert [each["group"] for each in found["unmet"]] == [{}, {"topic": "b"}] and found["warnings"] == []
    assert (found["items"][0]["value"], found["items"][0]["baseline"]) == (1, 3)
    assert table("--against", "old.json", "--better", "lower", *gate)["all"]["difference"]["verdict"] == "better"


def test_the_parts_of_one_result_give_the_same_figures(result, table):
    result(NEW)
    result(OLD, "old.json")
    both = [
        row | {"system": name, "case": n} for name, own in (("old", OLD), ("new", NEW)) for n, row in enumerate(own)
    ]
    parts = table("--between", "system", "--pair-by", "case", "--by", "topic", result=result(both, "both.json"))
    assert "'old' is taken as the baseline" in table.notes
    whole = table("--against", "old.json", "--by", "topic")
    assert (parts["all"], parts["rows"], parts["compares"]) == (whole["all"], whole["rows"], "new minus old")
    reversed_ = table("--between", "system", "--pair-by", "case", "--baseline", "new", result="both.json")
    assert reversed_["all"]["difference"]["mean"] == 1


def test_each_of_several_systems_is_held_against_the_baseline(result, table):
    rows = [{"quality": q, "system": name, "case": n} for name, q in (("a", 2), ("b", 0), ("c", 3)) for n in range(20)]
    result([*rows, {"quality": 1, "system": "c", "case": 0}, {"quality": 4, "system": "c", "case": 99}])
    found = table("--between", "system", "--pair-by", "case", "--require", "difference.mean > 0", status=3)
    assert {name: each["mean"] for name, each in figures(found, "difference").items()} == {"b": -2, "c": 0.95}
    assert [each["group"] for each in found["unmet"]] == [{"system": "b"}] and found["all"]["difference"] is None
    assert "1 item with no score on one side: i61" in table.notes and "by their mean" in table.notes


def test_a_failure_on_either_side_fails_a_requirement(result, table):
    result(OLD[:4])
    result([{"quality": None}, *OLD[1:5]], "old.json")
    found = table("--against", "old.json", "--require", "difference.verdict != 'worse'", status=3)
    assert (found["all"]["count"], found["all"]["failed"]) == (3, 1) and "lacks 1 item of old.json: i4" in table.notes
    table("--against", "result.json", "--require", "difference.verdict != 'worse'", result="old.json", status=3)


def test_other_rules_other_judges_and_groups_by_rating_get_a_warning(result, table):
    result(OLD[:2])
    result([row | {"author": "Bo"} for row in OLD[:2]], "old.json", DESK.replace("GOOD = 3", "GOOD = 4"))
    rules, judges, chosen = table("--against", "old.json", "--by", "grade")["warnings"]
    assert "other rules: bands.grade.from.GOOD" in rules and "rated by Bo" in judges and "own ratings (grade)" in chosen
    assert table.notes.count("Warning: ") == 3


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--between", "topic", "--pair-by", "id"], "nothing can be paired"),
        (["--between", "text", "--pair-by", "id"], "fewer than two values"),
        (["--between", "topic", "--pair-by", "text", "--baseline", "z"], "no topic is 'z'"),
        (["--against", "result.json", "--of", "grade"], "a difference needs numbers"),
    ],
)
def test_a_comparison_that_cannot_be_made_is_refused(result, table, flags, message):
    result(OLD[19:21])
    table(*flags, status=1)
    assert message in table.notes


@pytest.mark.slow
@pytest.mark.parametrize("case", CASES, ids=lambda case: case.name)
def test_equal_systems_are_seldom_told_apart(case):
    assert all(false_verdicts(case, items, 400) <= 0.05 for items in SIZES)


def test_items_that_the_result_has_lost_fail_a_requirement(result, table):
    result(OLD[:20])
    result(OLD, "old.json")
    found = table("--against", "old.json", "--by", "topic", "--require", "difference.verdict != 'worse'", status=3)
    assert (found["all"]["lost"], figures(found, "lost")) == (20, {"a": 0})
    assert table("--against", "result.json", "--require", "difference.mean == 0", result="old.json")["all"]["lost"] == 0
    result([row | {"wait": 1} for row in OLD], "timed.json")
    result([row | {"wait": 1 if n < 2 else None} for n, row in enumerate(OLD)], "blank.json")
    flags = ["--against", "timed.json", "--of", "wait", "--by", "topic", "--require", "difference.mean <= 0"]
    assert figures(table(*flags, result="blank.json", status=3), "lost") == {"a": 18, "b": 20}


def test_a_pair_is_in_the_group_of_the_side_that_is_not_the_baseline(result, table):
    sides = (("old", "May", 3, 5), ("new", "June", 1, 4))
    result(
        [{"system": name, "sent": sent, "quality": q, "case": n} for name, sent, q, size in sides for n in range(size)]
    )
    found = table("--between", "system", "--pair-by", "case", "--by", "sent")
    assert figures(found, "count") == {"May": 0, "June": 4} and figures(found, "lost") == {"May": 1, "June": 0}
    assert figures(found, "difference")["June"]["mean"] == -2 and found["all"]["lost"] == 1


def test_several_items_with_one_key_are_paired_only_within_their_group(result, table):
    qualities = {("old", "plot"): 1, ("old", "style"): 3, ("new", "plot"): 2, ("new", "style"): 2, ("new", "pace"): 0}
    result([{"system": name, "aspect": aspect, "quality": q, "case": 1} for (name, aspect), q in qualities.items()])
    found = figures(table("--between", "system", "--pair-by", "case", "--by", "aspect"), "difference")
    assert (found["plot"]["mean"], found["style"]["mean"], found["pace"]) == (1, -1, None)


def test_a_direction_that_nobody_gave_gets_a_warning(result, table, cli):
    result([row | {"wait": 1} for row in OLD])
    flags = ["--against", "result.json", "--of", "wait"]
    assert "which end of wait is good, so higher is assumed" in table(*flags)["warnings"][0]
    assert table(*flags, "--better", "lower")["warnings"] == table("--of", "wait")["warnings"] == []
    assert "is better" not in cli("table", "result.json", "--of", "wait").stdout.partition("\n")[0]
