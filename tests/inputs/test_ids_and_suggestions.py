"""Tables with no id column, with more than one header row, or with fields under other names."""

import json
import re
import shlex

import pytest

from engine import RubricateError, load_config, load_ratings
from tests.helpers import write
from tests.spec.language.rubrics import SMALLEST, write_spec


@pytest.fixture
def plain(items):
    """Give a function that reads a file under a rubric with no item schema."""
    config = load_config(spec=write_spec(SMALLEST))
    return lambda content, name="in.csv", **options: items(name, content, config=config, **options)


def suggested(read, *arguments):
    """Return the maps that the error from reading a file offers."""
    with pytest.raises(RubricateError) as caught:
        read(*arguments)
    return [shlex.split(flag)[0] for flag in re.findall(r"try --map (.*)", str(caught.value))]


@pytest.mark.parametrize("heading", ["", "Unnamed: 0"])
@pytest.mark.parametrize("more", [("", ""), (",seats", ",4")])
def test_the_index_of_a_data_frame_is_the_id(plain, items, heading, more):
    found = plain(f"{heading},remark{more[0]}\n0,Too cold.{more[1]}\n1,Late again.{more[1]}\n7,Clean.{more[1]}\n")
    assert [(each["id"], each["remark"]) for each in found] == [
        ("0", "Too cold."),
        ("1", "Late again."),
        ("7", "Clean."),
    ]
    assert items.notes == "in.csv: the unnamed first column is taken as the id."


def test_an_index_that_repeats_is_no_id(plain):
    assert suggested(plain, ",remark\n0,Too cold.\n0,Late again.\n") == ["id={#}"]


@pytest.mark.parametrize(
    "top",
    ["remark,seats,note", "remark,,note", "remark,seats,", "Trains\nremark,seats,note", ",Cab,\nremark,seats,note"],
)
def test_no_row_is_taken_for_a_header_that_names_no_field(plain, items, top):
    found = plain(f"{top}\nToo cold.,4,Wet\nLate again.,2,Dry\n", columns={"id": "{#}"})
    note = "in.csv: row 1: not read, since the header seems to be row 2."
    assert ([each["id"] for each in found], items.notes) == (["1", "2"], note if "\n" in top else "")


def test_rows_above_the_header_that_could_be_data_get_a_note(plain, items):
    assert len(plain("remark,language\nDingin.,id\nCold.,en\n", columns={"id": "{#}"})) == 1
    assert "row 1: not read, since the header seems to be row 2." in items.notes


def test_one_column_with_a_stray_comma_loses_no_row(plain):
    with pytest.raises(RubricateError, match="row 3: has more cells than the header"):
        plain("remark\nClean\nLate, again\nCold\n", columns={"id": "{#}"})


def test_row_numbers_are_not_suggested_for_several_files(run):
    run(write("a.csv", "text\nOne."), "--input", write("b.csv", "text\nTwo."), "--spec", write_spec(SMALLEST), status=1)
    assert "no column is named id" in run.printed and "{#}" not in run.printed


def test_a_survey_export_has_three_header_rows(plain, items):
    imports = ",".join(f'"{{""ImportId"":""{name}""}}"' for name in ("endDate", "_recordId", "QID4"))
    export = f"EndDate,ResponseId,Q4\nEnd Date,Response ID,How was the trip?\n{imports}\n2026-05-02,R_7x,Bumpy.\n"
    assert suggested(plain, export) == ["id={ResponseId}"]
    assert plain(export, columns={"id": "{ResponseId}"}) == [{"id": "R_7x", "EndDate": "2026-05-02", "Q4": "Bumpy."}]
    assert "row 2 and row 3: left out, as the further header rows" in items.notes


@pytest.mark.parametrize(
    ("content", "column"),
    [
        ("title,url,date,text\nA,https://a.example,2026-01-02,One text.\nB,https://a.example,2026-01-03,Another.", "#"),
        ("url,text\nhttps://a.example/1,One text.\nhttps://a.example/2,Another.", "url"),
        ("keywords,price,year\nrobots,5,2020\ndrones,7,2021\ncars,8,2022", "#"),
        ("text,ticket\nOne text.,T-1\nAnother.,T-2", "ticket"),
        ("text,case\nOne text.,4\nAnother.,5\nA third.,6", "case"),
        ("user_id,text\n" + "".join(f"{number % 300},Text.\n" for number in range(301)), "#"),
        ("ref,text\na1,One text.\n,Another.", "#"),
        ("text\nOne text.\nAnother.", "#"),
    ],
    ids=["dates", "addresses", "keywords", "codes", "numbers", "a late repeat", "a blank", "one column"],
)
def test_a_suggested_id_keeps_every_row(plain, content, column):
    assert suggested(plain, content) == [f"id={{{column}}}"]
    assert len(plain(content, columns={"id": f"{{{column}}}"})) == len(content.splitlines()) - 1


def test_a_suggestion_for_json_lines_suits_every_line(items):
    lines = "\n".join(json.dumps({"user_id": "u1", "link": f"https://a.example/{number}"}) for number in (1, 2))
    assert suggested(items, "in.jsonl", lines)[0] == "id={link}"


def test_a_list_of_names_is_not_offered_as_a_summary(items):
    names = ", ".join(f"{letter}. Writer" for letter in "ABCDEFGHIJKL")
    words = "; ".join(f"topic {letter}" for letter in "abcdefghijkl")
    paper = f'id,title,url,date,authors,keywords\na,On robots,https://a.example,2026-01-02,"{names}",{words}'
    assert suggested(items, "in.csv", paper) == []


def test_link_posts_are_offered_their_title_before_any_is_skipped(items):
    posts = "id,title,url,created_utc,selftext\np,A link,https://a.example,1771070400,\n"
    posts += "q,A question,https://b.example,1771070400,Who checks it?\n"
    with pytest.raises(RubricateError, match=r"(?s)try --map 'summary=\{selftext\|title\}'.*--skip-invalid"):
        items("in.csv", posts)
    found = items("in.csv", columns={"summary": "{selftext|title}"})
    assert [each["summary"] for each in found] == ["A link", "Who checks it?"]


def test_an_invalid_row_keeps_its_number(plain):
    found = plain('{"text": "a"}\n{oops\n\n{"text": "c"}\n', "in.jsonl", columns={"id": "r{#}"}, skip_invalid=True)
    assert found == [{"id": "r1", "text": "a"}, {"id": "r3", "text": "c"}]


def test_a_column_named_like_the_row_number_is_that_column(plain):
    assert plain("#,text\n40,One text.", columns={"id": "{#}"}) == [{"id": "40", "text": "One text."}]


def test_ratings_with_ids_of_their_own_are_not_numbered(config):
    numbered = {"columns": {"id": "{#}"}}
    assert list(load_ratings(write("sorted.csv", "id,t1\n2,1\n1,0"), config, **numbered).rows) == ["2", "1"]
    assert list(load_ratings(write("beside.csv", "text,t1\nb,1\na,0"), config, **numbered).rows) == ["1", "2"]


@pytest.mark.parametrize(("content", "flags"), [("text\nNew.", ["--map", "id=w{#}"]), (",text\n0,New.", [])])
def test_row_numbers_cannot_carry_a_result_on(run, server, content, flags):
    run(write("week.csv", content), "--spec", write_spec(SMALLEST), *flags)
    assert run("week.csv", "--from", run.output, *flags, status=1) is None
    assert "row numbers cannot be ids with --from" in run.printed
