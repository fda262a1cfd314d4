import json
import math
import random
from statistics import fmean

import krippendorff
import pytest

from tests.helpers import example_run, needs, oracle_kappa, read_sheet, write, write_ratings
from tests.studies import HANNA_CRITERIA, LLM_RUBRIC_MODEL, numbered_spec, q0_ratings, result_of, study, write_long

LEVELS = range(1, 6)


@pytest.fixture
def compare(cli):
    return lambda *arguments: json.loads(cli("compare", *arguments, "--json").stdout)


def oracle_alpha(rows, scale):
    given = {(item, rater): int(rating) for item, rater, _, rating in rows}
    items, raters = (sorted({key[side] for key in given}) for side in (0, 1))
    table = [[given.get((item, rater), math.nan) for item in items] for rater in raters]
    return pytest.approx(krippendorff.alpha(table, level_of_measurement=scale))


def sparse_rows(seed):
    chance = random.Random(seed)
    truths = {f"i{number}": chance.choice(LEVELS) for number in range(chance.randint(25, 60))}
    return [
        (item, f"r{rater}", "c", truth if chance.random() < 0.5 else chance.choice(LEVELS))
        for rater in range(chance.randint(4, 7))
        for item, truth in truths.items()
        if chance.random() < 0.6
    ]


@pytest.mark.parametrize("scale", ["ordinal", "nominal"])
@pytest.mark.parametrize("seed", range(8))
def test_alpha_on_sparse_tables_equals_the_packages(compare, scale, seed):
    rows = sparse_rows(seed)
    found = compare(write_long(rows), "--spec", numbered_spec("c", LEVELS, scale=scale))
    assert found["criteria"]["c"]["alpha"] == oracle_alpha(rows, scale)
    for rater in found["raters"]:
        assert rater["alpha_without"]["c"] == oracle_alpha([row for row in rows if row[1] != rater["name"]], scale)


@pytest.mark.slow
def test_pairs_and_each_rater_against_the_rest(compare, cli):
    rows, spec = sparse_rows(0), numbered_spec("c", LEVELS, score="c")
    found = compare(write_long(rows), "--spec", spec)

    def pairs(is_a, b):
        return [(x[3], y[3]) for x in rows for y in rows if x[0] == y[0] and is_a(x[1]) and y[1] == b]

    cases = [(each["criteria"]["c"], pairs(each["name"].__ne__, each["name"])) for each in found["raters"]]
    cases += [(each["criteria"]["c"], pairs(each["a"].__eq__, each["b"])) for each in found["pairs"]]
    assert len(found["pairs"]) == math.comb(len(found["raters"]), 2)
    for figures, given in cases:
        assert (figures["pairs"], figures["bias"]) == (len(given), pytest.approx(fmean(b - a for a, b in given)))
        assert figures["weighted_kappa"] == pytest.approx(oracle_kappa(given, list(LEVELS)))
        assert figures["rmse"] == pytest.approx(fmean((b - a) ** 2 for a, b in given) ** 0.5)

    first = [row for row in rows if row[1] == "r0"]
    two = compare(
        write_long(first, "a.csv"), write_long([row for row in rows if row[1] == "r1"], "b.csv"), "--spec", spec
    )
    assert two["criteria"]["c"]["alpha"] == oracle_alpha([row for row in rows if row[1] in ("r0", "r1")], "ordinal")
    assert (two["a"], two["scores"]) == ("r0", found["pairs"][0]["scores"])
    assert f"{sum(row[3] for row in first)} on {len(first)}" in cli("compare", "long.csv", "--spec", spec).output


def test_results_tables_and_long_files_mix(run, compare):
    example_run(run)
    wide = write_ratings({"approval-gate": "10000000", "audit-delay": "00000000"})
    long = write_long([("approval-gate", "ann", "T1", 1), ("approval-gate", "bo", "t1", ""), ("x", "bo", "t1", 0)])
    again = write_long([("approval-gate", "ann", "t1", 1)], "again.csv")
    found = compare(run.output, wide, long, again)
    names = [str(run.output), "ratings.csv", "long.csv: ann", "bo", "again.csv: ann"]
    assert [rater["name"] for rater in found["raters"]] == names
    assert (found["criteria"]["t1"]["ratings"], found["raters"][0]["clock"]["cumulative_points"]) == (6, 89)
    assert all("bo" not in (pair["a"], pair["b"]) for pair in found["pairs"])


def test_a_long_file_as_people_save_it(compare):
    spec = numbered_spec("c", LEVELS)
    clean = compare(
        write_long([("a", "x", "c", 1), ("a", "y", "c", 2), ("b", "x", "c", 3), ("b", "y", "c", 3)]), "--spec", spec
    )
    rows = "Study 4\n\nRater;ID;Rating;Criterion\n x ;a;1.0;C\ny;a;Level 2;c\nX.;b;3;c\ny;b;3;c\ny;b;3;c\nz;b;NA;c\n"
    assert compare(write("saved.csv", rows.encode("utf-16")), "--spec", spec) == clean


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ([("a", "x", "c", 1), ("a", "x", "c", 2)], "row 3 ('a'): c has another rating by 'x' in row 2"),
        ([("a", "x", "c", 9)], "row 2 ('a'): c cannot be '9'"),
        ([("a", "", "c", 1)], "has a rating but no rater"),
        ([("a", "x", "other", 1)], "study has no criterion 'other'. Give the --spec"),
        ([("a", "x", "c", 1)], "has one rater"),
        ([("a", f"r{number}", "c", 1) for number in range(201)], "over the limit of 200"),
    ],
)
def test_an_unsound_long_file_is_refused(cli, rows, message):
    assert message in cli("compare", write_long(rows), "--spec", numbered_spec("c", LEVELS), status=1).output


def test_what_only_looks_like_a_long_file(cli, compare):
    spec = numbered_spec(["rating"], LEVELS)
    wide = write("wide.csv", "id,rater,criterion,rating\na,x,overall,2\n")
    assert compare(wide, wide, "--spec", spec)["criteria"]["rating"]["items"] == 1
    long = write_long([("a", "x", "rating", 1), ("a", "y", "rating", 2)])
    assert compare(long, "--spec", spec)["criteria"]["rating"]["ratings"] == 2
    misnamed = write("misnamed.csv", "item,who,criterion,rating\na,x,t1,1\n")
    assert "name its column with --map 'rater={COLUMN}'" in cli("compare", misnamed, status=1).output


def test_other_commands_say_that_only_compare_reads_a_long_file(run, rescore):
    example_run(run)
    rescore(run.output, "--ratings", write_long([("approval-gate", "ann", "t1", 1)]), status=1)
    assert "only `compare` and `trial` read" in rescore.printed


@needs("REFERENCE_DATA")
@pytest.mark.parametrize("scale", ["ordinal", "nominal"])
@pytest.mark.slow
def test_alpha_on_hanna_equals_the_packages(compare, scale):
    found = compare(study("hanna"), "--spec", numbered_spec(HANNA_CRITERIA, LEVELS, scale=scale))
    rows = [tuple(row.values()) for row in read_sheet(study("hanna"))]
    for key in HANNA_CRITERIA:
        assert found["criteria"][key]["alpha"] == oracle_alpha([row for row in rows if row[2] == key], scale)


@needs("REFERENCE_DATA")
def test_the_llm_rubric_studys_figures_are_reproduced(cli, compare):
    spec, published = numbered_spec(["Q0"], range(1, 5), score="Q0"), pytest.approx([1.201643, 0.140091], abs=5e-7)
    model = next(
        each for each in compare(study("llm-rubric"), "--spec", spec)["raters"] if each["name"] == LLM_RUBRIC_MODEL
    )
    assert [model["criteria"]["Q0"]["rmse"], model["criteria"]["Q0"]["correlation"]] == published
    results = [result_of(cli, spec, ratings, f"{number}.json") for number, ratings in enumerate(q0_ratings())]
    two = compare(*results)["criteria"]["Q0"]
    assert [two["rmse"], two["correlation"]] == published
