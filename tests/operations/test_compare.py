import json

import pytest

from tests.helpers import (
    EXAMPLES,
    NINTH,
    POSTMORTEM,
    append,
    copy_spec,
    example_run,
    oracle_kappa,
    postmortem_run,
    read_sheet,
    story,
    write,
    write_ratings,
    write_sheet,
)


@pytest.fixture
def compare(cli):
    return lambda *arguments: json.loads(cli("compare", *arguments, "--json").stdout)


@pytest.mark.slow
def test_a_result_against_a_file_with_ratings_missing(run, cli, compare):
    example_run(run)
    original = read_sheet(EXAMPLES / "ratings.csv")
    rows = [dict(row) for row in original[:-1]]
    for row in rows[:4]:
        row |= {"governance_vacuum": 2, "governance_vacuum_rationale": "A second opinion."}
    rows[-1]["governance_vacuum"] = ""
    found = compare(run.output, write_sheet("other.csv", rows))

    pairs = [
        (int(a["governance_vacuum"]), int(b["governance_vacuum"])) for a, b in zip(original, rows[:-1], strict=False)
    ]
    key, worst = list(found["criteria"].items())[-1]
    assert (key, worst["items"], worst["agreement"], worst["bias"]) == ("governance_vacuum", 18, 14 / 18, 7 / 18)
    assert worst["weighted_kappa"] == pytest.approx(oracle_kappa(pairs))
    assert (found["criteria"]["t1"]["items"], found["coverage"]["only_in_a"]) == (19, ["harbour-takeover"])
    assert (found["scores"]["items"], found["scores"]["mean_difference"]) == (18, 7 / 18)
    assert found["scores"]["bands"]["CANARY"]["NOTABLE"] == 2
    points = [
        found["clocks"][side][extent]["cumulative_points"]
        for side, extent in (("a", "all"), ("a", "shared"), ("b", "shared"))
    ]
    assert points == [89, 61, 68]
    assert [entry["id"] for entry in found["disagreements"]][-1] == "audit-delay"
    printed = cli("compare", run.output, "other.csv").output
    assert all(
        part in printed for part in ("B higher by 0.39", "B 2: A second opinion.", "A 0: No gap", "14:06 on all its 20")
    )
    assert compare("other.csv", run.output)["scores"]["mean_difference"] == -7 / 18


def test_what_is_undefined_is_null(cli, compare):
    same = write_ratings({"a": "0" * 8, "b": "0" * 8})
    criterion = compare(same, same)["criteria"]["t1"]
    assert (criterion["agreement"], criterion["weighted_kappa"], criterion["kappa_interval"]) == (1, None, None)
    apart = compare(same, write("other.json", '{"ratings": [{"id": "c", "t1": 1}]}'))
    assert (apart["criteria"]["t1"]["agreement"], apart["scores"]["mean_difference"], apart["clocks"]["b"]["all"]) == (
        None,
    ) * 3
    assert "undefined" in cli("compare", same, "other.json").output


def test_the_second_methodology(run, server, cli, compare):
    postmortem_run(run)
    found = compare(POSTMORTEM / "ratings.csv", run.output)
    assert (found["clocks"], found["criteria"]["causes"]["items"]) == (None, 4)
    other = run.output
    example_run(run)
    assert "shares no criterion" in cli("compare", other, run.output, status=1).output


def test_a_rating_that_a_result_only_holds_is_not_compared(run, rescore, server, compare):
    append((spec := copy_spec()) / "criteria.toml", NINTH)
    run([story("a"), story("b")], "--spec", spec)
    rescore(run.output, "--spec", "countdown")
    criteria = compare(run.output, rescore.output)["criteria"]
    assert (criteria["t1"]["items"], criteria["concentration"]["items"]) == (2, 0)
