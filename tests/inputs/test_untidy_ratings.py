import json

import pytest

from engine import RubricateError, load_config, load_ratings
from tests.helpers import KEYS, example_run, read_sheet, story, substance, write, write_ratings, write_sheet
from tests.inputs.test_inputs import workbook
from tests.spec.language.rubrics import write_spec

MARKS = ["NA", "n/a", "NaN", "#N/A", "null", "-"]
REGIONS = """format = 2
title = "Regions"
criteria.region = { scale = "nominal", levels = { NA = "North America.", EU = "Europe." } }
criteria.size.levels = ["Small.", "Large."]
"""
ZEROS = "0" * 8


def scores(path, config, **options):
    return {name: row.scores for name, row in load_ratings(path, config, **options).rows.items()}


@pytest.mark.parametrize("mark", MARKS)
def test_a_mark_of_no_value_is_a_missing_rating(config, mark):
    notes = []
    ratings = write("r.csv", f"id,t1,decision\na,1,{mark}\nb,{mark},")
    assert scores(ratings, config, notice=notes.append) == {"a": {"t1": 1}, "b": {}}
    assert notes == [f"r.csv: row 3: '{mark}' counts as blank."]


def test_unless_a_level_has_that_key():
    config = load_config(spec=write_spec(REGIONS))
    ratings = write("r.csv", "id,region,size\na,NA,NA\nb,n/a,1")
    assert scores(ratings, config) == {"a": {"region": "NA"}, "b": {"size": 1}}


def test_a_sheet_whose_blanks_r_has_filled_changes_nothing(run, rescore):
    first = example_run(run, "--report", "sheet.csv")
    rows = [{name: cell or "NA" for name, cell in row.items()} for row in read_sheet("sheet.csv")]
    again = rescore(run.output, "--ratings", write_sheet("r.csv", rows))
    assert (substance(again), again["provenance"]["items"]) == (substance(first), first["provenance"]["items"])


@pytest.mark.parametrize(
    "last", ["Total,2,0,0,0,0,0,0,0", "TOTAL:,7,7", "Average,0.5,0", "Sum,1,0,0,0,0,0,0,0", ",2,0,0", ",,,,,,,,,Total"]
)
def test_a_row_of_totals_is_left_out(run, last):
    rows = [f"id,{','.join(KEYS)},author", "a,1,0,0,0,0,0,0,0", "b,1,0,0,0,0,0,0,0", last]
    result = run([story("a"), story("b")], "--ratings", write("r.csv", "\n".join(rows)), "--offline")
    assert len(result["stories"]) == 2 and "row 4: left out, as a row of totals" in run.printed


def test_but_not_a_story_of_that_name_or_a_row_that_lacks_its_id(run):
    ratings = write_ratings({"a": ZEROS, "Total": "11100000"})
    assert run([story("a"), story("Total")], "--ratings", ratings, "--offline")["cumulative_points"] > 0
    run([story("a")], "--ratings", write_ratings({"a": "11100000", "": "11100000"}), status=1)
    assert "row 3: id is missing" in run.printed
    run([story("a"), story("sum")], "--ratings", write_ratings({"a": ZEROS, "sum": "70000000"}), status=1)
    assert "row 3: t1 must be one of 0, 1. It has 7." in run.printed


def test_a_mark_of_no_value_signs_nothing(run, rescore):
    example_run(run)
    rescore(run.output, "--ratings", write("r.csv", "id,decision,author,reason\nrefund-bot,retract,NA,NA"), status=1)
    assert "needs an author and a reason" in rescore.printed


@pytest.mark.parametrize(
    ("original", "changed", "cause"),
    [
        ("007", "7", "made it of '007', as a number"),
        ("1.10", "1.1", "made it of '1.10'"),
        ("1478718412345678999", "1478718412345670000", "made it of '1478718412345678999'"),
        ("1478718412345678999", "1.47872E+18", "has rounded it"),
        ("3-4", "4-Mar", "for a date"),
    ],
)
def test_an_id_that_a_spreadsheet_has_changed(run, original, changed, cause):
    run([story(original)], "--ratings", write_ratings({changed: ZEROS}), status=1)
    assert "A spreadsheet" in run.printed and cause in run.printed


@pytest.mark.parametrize(
    ("rated", "is_noted"), [(["1.1"], True), (["1.10"], False), (["1.1", "1.10"], False), (["2"], False)]
)
def test_an_id_that_a_spreadsheet_could_have_made_of_another(run, rescore, rated, is_noted):
    ids = ["1.1", "1.10", "2"]
    run([story(name) for name in ids], "--ratings", write_ratings(dict.fromkeys(ids, ZEROS)))
    rescore(run.output, "--ratings", write_ratings(dict.fromkeys(rated, ZEROS), "again.csv"))
    assert ("row 2 is taken for '1.1', not '1.10'" in rescore.printed) == is_noted
    assert ("A spreadsheet" in rescore.printed) == is_noted
    run([story(name) for name in ids], "--ratings", "again.csv", "--validate-only")
    assert run.printed.count("A spreadsheet") == is_noted


def test_the_same_in_other_places(items, cli, run, server):
    with pytest.raises(RubricateError, match="has lost digits"):
        items("s.xlsx", workbook([list(story("a")), [1.47871841234567e18, *list(story("a").values())[1:]]]))
    sides = write_ratings({"007": ZEROS, "b": ZEROS}, "a.csv"), write_ratings({"7": ZEROS, "b": ZEROS}, "b.csv")
    assert "b.csv: row 2: the other side has no id '7'. A spreadsheet" in cli("compare", *sides, status=1).output
    run([story("007")])
    run([story("7")], "--from", run.output)
    assert "may have changed these ids, which now count as new: 7 (007)" in run.printed


def test_each_map_goes_to_the_file_that_has_its_field(run, rescore, cli):
    source = write("s.csv", "key,title,url,date,note\n5,T,https://example.com/a,2026-01-01,S")
    ratings = write("r.csv", f"Case,first,{','.join(KEYS[1:])}\n5,1,1,1,0,0,0,0,0")
    for id_maps in (["id=x{key|Case}"], ["id=x{key}", "--map", "ratings_id=x{Case}"]):
        flags = ["--map", *id_maps, "--map", "summary={note}", "--map", "t1={first}", "--map", "author=Desk"]
        result = run(source, "--ratings", ratings, *flags, "--offline")
        assert result["provenance"]["items"]["x5"]["rated_by"]["author"] == "Desk"
    other, flags = write("o.json", json.dumps([{"n": 5, "mine": 0}])), ["--map", "id=x{n}", "--map", "t1={mine}"]
    assert rescore(run.output, "--ratings", other, *flags)["cumulative_points"] < result["cumulative_points"]
    by_config = rescore(run.output, "--ratings", other, config='columns = { id = "x{n}", t1 = "{mine}" }')
    assert by_config["cumulative_points"] < result["cumulative_points"]
    assert json.loads(cli("compare", run.output, other, *flags, "--json").stdout)["criteria"]["t1"]["agreement"] == 0
