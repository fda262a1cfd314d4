import json
from pathlib import Path

import pytest

from engine import evaluate, load_config, load_dataset, load_ratings
from engine.scoring import calculate_score
from tests.helpers import read, read_sheet, substance, write, write_sheet
from tests.spec.language.rubrics import (
    ANSWERS,
    EVERY_KIND,
    SMALLEST,
    in_turn,
    reply_of,
    scores,
    write_items,
    write_rows,
    write_spec,
)

ROWS = ("a,world,3,easy,health,people; data,", "b,site,unknown,hard,unknown,none,strong")


@pytest.fixture
def rated(run):
    return run(write_items("a", "b"), "--spec", write_spec(EVERY_KIND), "--ratings", write_rows(*ROWS), "--offline")


def test_the_smallest_rubric_runs_and_gives_a_page_and_a_sheet(run, cli, server):
    server.script = lambda call: call.reply(reply_of(tone=2 if call.item == "1" else 0))
    source = write("items.csv", "ID,Reply,channel\n1,Happy to help!,mail\n2,No.,chat\n3,Go away.,chat\n")
    result = run(source, "--spec", write_spec(SMALLEST), "--report", "page.html")
    [first] = [call for call in server.calls if call.item == "1"]
    assert json.loads(first.turns[0]["content"]) == {"item": {"id": "1", "Reply": "Happy to help!", "channel": "mail"}}
    assert "- `2`: Friendly." in server.calls[0].instructions
    assert [(scores(each), each["calculation"]) for each in result["items"]] == [({"tone": n}, {}) for n in (2, 0, 0)]
    assert result["methodology_profile"] == "draft"
    assert [line.split()[-3:] for line in run.printed.splitlines() if "Curt" in line or "Friendly" in line] == [
        ["0:", "Curt", "2"],
        ["2:", "Friendly", "1"],
    ]
    page = Path("page.html").read_text("utf-8")
    assert "is a draft" in page and "published rules" not in page and "Happy to help!" in page
    cli("report", run.output, "--output", "sheet.csv")
    assert [row["tone"] for row in read_sheet("sheet.csv")] == ["2", "0", "0"]


def test_items_may_be_a_bare_array_with_numbers_for_ids(run, server):
    result = run(write("items.json", '[{"id": 7, "text": ["a", 1]}]'), "--spec", write_spec(SMALLEST))
    assert result["items"][0]["item"] == {"id": "7", "text": ["a", 1]}


def test_each_derived_value_is_in_the_result_and_the_sheet(rated, run, cli):
    expected = [
        {"relief": 0, "risk": 4.5, "harms_people": True, "severity": "HIGH", "action": "now"},
        {"relief": 0.25, "risk": 0.75, "harms_people": False, "severity": "LOW", "action": "plan"},
    ]
    assert [record["calculation"] for record in rated["items"]] == expected
    cli("report", run.output, "--output", "sheet.csv")
    first, second = read_sheet("sheet.csv")
    assert {name: first[name] for name in expected[0]} == {name: str(value) for name, value in expected[0].items()}
    assert (first["assets"], second["assets"], first["guard"]) == ("data; people", "(none)", "not_applicable")


def test_an_untouched_sheet_changes_nothing_and_an_edited_one_corrects(rated, run, cli, rescore):
    cli("report", run.output, "--output", "sheet.csv")
    assert substance(rescore(run.output, "--ratings", "sheet.csv")) == substance(rated)
    assert "0 ratings changed" in rescore.printed and "not read" not in rescore.printed
    rows = read_sheet("sheet.csv")
    write_sheet("sheet.csv", [rows[0] | {"assets": "Money"}, rows[1] | {"reach": "HOST", "guard": ""}])
    corrected = rescore(run.output, "--ratings", "sheet.csv")
    assert "a assets data; people → money, b reach site → host, b guard strong → not_applicable" in rescore.printed
    assert corrected["items"][1]["calculation"]["action"] == "defer"
    assert rescore(rescore.output)["provenance"]["items"] == corrected["provenance"]["items"]


@pytest.mark.parametrize(
    "row",
    [
        "a,WORLD,3.0,TRIVIAL,Health,DATA|people,Not applicable",
        'a,Anyone.,clear, trivial ,hospitals,"people, data, data",NOT-APPLICABLE',
    ],
)
def test_a_ratings_file_takes_a_key_a_label_or_the_wording_in_any_case(row):
    config = load_config(spec=write_spec(EVERY_KIND))
    assert load_ratings(write_rows(row), config).rows["a"].scores == ANSWERS | {
        "clarity": 3,
        "assets": ("data", "people"),
    }


def test_ratings_as_json():
    config, given = load_config(spec=write_spec(EVERY_KIND)), {"id": "a", "clarity": 2, "assets": [], "sector": None}
    rows = load_ratings(write("r.json", json.dumps({"ratings": [given]})), config).rows
    assert rows["a"].scores == {"clarity": 2, "assets": ()}


@pytest.mark.parametrize(
    ("row", "complaint"),
    [
        ("a,wrld,3,easy,health,data,", "row 2 ('a'): reach cannot be 'wrld'. Did you mean 'world'?"),
        ("a,world,0,easy,health,data,", "clarity cannot be '0'. Choose from: 1, 2, 3, unknown."),
        ("a,unknown,3,easy,health,data,", "reach cannot be 'unknown'"),
        ("a,world,3,easy,health,data;not_applicable,", "assets cannot be not_applicable and also have a level"),
        ("a,world,3,easy,health,data,weak", "guard must be not_applicable, since it applies only when reach == 'site'"),
        ("a,site,3,easy,health,data,not_applicable", "guard applies, since reach == 'site'"),
        ("a,site,3,easy,health,data,", "no rating for guard"),
    ],
)
def test_a_row_that_the_spec_does_not_allow(run, row, complaint):
    run(write_items("a"), "--spec", write_spec(EVERY_KIND), "--ratings", write_rows(row), "--offline", status=1)
    assert complaint in run.printed


@pytest.mark.parametrize(
    ("wrong", "flaw"),
    [
        ({"guard": "weak"}, "guard must be not_applicable, since it applies only when reach == 'site'."),
        ({"clarity": "4"}, "clarity.score must be one of '1', '2', '3', 'unknown'."),
        ({"clarity": True}, "clarity.score must be one of"),
        ({"sector": "retail"}, "sector.score must be one of 'health', 'finance', 'transport', 'unknown'"),
        ({"assets": ["data", "not_applicable"]}, "assets.score must be a list of any of 'data', 'money', 'people', or"),
        ({"assets": "data"}, "assets.score must be a list"),
    ],
)
def test_a_reply_off_its_scale_gets_a_correction(run, server, wrong, flaw):
    in_turn(server, reply_of(**ANSWERS | wrong), reply_of(**ANSWERS | {"assets": ["not_applicable"]}))
    [record] = run(write_items("a"), "--spec", write_spec(EVERY_KIND))["items"]
    assert flaw in server.calls[1].turns[-1]["content"]
    assert scores(record) == ANSWERS | {"clarity": 3, "assets": "not_applicable"}


def test_a_level_value_is_in_no_request_and_rescores_for_free(run, rescore, server):
    in_turn(server, reply_of(**ANSWERS))
    first = run(write_items("a"), "--spec", write_spec(EVERY_KIND))
    lighter = "[criteria.effort.levels]\neasy.value = 0.6"
    again = run(write_items("a"), "--spec", "spec.toml", config=lighter)
    assert len(server.calls) == 1
    assert [each["items"][0]["calculation"]["risk"] for each in (first, again, rescore(run.output))] == [4.5, 1.8, 1.8]
    assert rescore(run.output, config="")["items"][0]["calculation"]["risk"] == 4.5


def test_a_quote_is_needed_for_any_answer_that_asserts_something(run, server):
    def quoted(reply, *keys):
        return {key: cell | {"quote": "All about a" if key in keys else ""} for key, cell in reply.items()}

    reply = reply_of(**ANSWERS | {"reach": "host", "clarity": "unknown", "effort": "hard", "assets": []})
    in_turn(server, quoted(reply), quoted(reply, "sector"))
    result = run(write_items("a"), "--spec", write_spec(EVERY_KIND), config="[rater]\nquote_evidence = true")
    assert server.calls[1].turns[-1]["content"].count(".quote is not in the item") == 1
    assert result["provenance"]["items"]["a"]["quotes"] == {"sector": "All about a"}


WRITER = """
[stages.rater]
rates = true
rules = [{ check = "reach.score >= 'site' or effort.score == 'hard'", message = "A lone host is never easy." }]

[stages.advice]
when = "calculation.action >= 'plan'"
sees = { action = "calculation.action", reach = "assessment.reach.score" }

[files]
"prompts/advice.md.j2" = "Advise."
"schemas/advice.schema.json" = '{"type": "object", "properties": {"text": {"type": "string"}}, "required": ["text"]}'
"""


def test_gates_and_rules_order_words_by_their_scale(run, server, cli):
    server.script = lambda call: call.reply({"text": "Scripted."})
    spec, rows = write_spec(EVERY_KIND + WRITER), [ROWS[0], "b,host,1,hard,health,none,"]
    result = run(write_items("a", "b"), "--spec", spec, "--ratings", write_rows(*rows))
    assert [record["status"] for record in result["items"]] == ["written", "assessed"]  # "now" < "plan" as text
    assert json.loads(server.calls[0].turns[0]["content"]).items() >= {"action": "now", "reach": "world"}.items()
    cli("report", run.output, "--output", "page.html")
    run(write_items("a"), "--spec", spec, "--ratings", write_rows("a,host,1,easy,health,none,"), status=1)
    assert "A lone host is never easy." in run.printed


def test_the_python_api(rated):
    config = load_config(spec="spec.toml")
    result = evaluate(load_dataset("items.json", config), config, ratings=load_ratings("ratings.csv", config))
    assert substance(json.loads(result.model_dump_json())) == substance(read("result-0.json"))
    assert calculate_score(result.items[0].assessment, config.scoring) == rated["items"][0]["calculation"]
    with pytest.raises(ValueError, match="guard must be not_applicable"):
        calculate_score(ANSWERS | {"clarity": 3, "guard": "weak"}, config.scoring)


def test_a_clock_needs_only_its_constants(run):
    spec = write_spec(SMALLEST + '[calculation]\nscore = "tone"\n[clock]\ninitial_seconds = 60\nhalf_scale_points = 2')
    ratings = write_rows("a,2", header="id,tone")
    result = run(write_items("a"), "--spec", spec, "--ratings", ratings, "--offline", "--report", "page.html")
    assert (result["cumulative_points"], result["remaining_seconds"]) == (2, 30)


@pytest.mark.parametrize(
    ("wrong", "complaint"),
    [
        ({"tone": 3}, "tone needs a whole rating from 0 to 2"),
        ({"reach": ["host"]}, "reach needs one of 'host', 'site', 'world'"),
        ({"assets": "data"}, "assets needs a list of any of 'data', 'money', 'people', 'not_applicable'"),
    ],
)
def test_calculate_score_names_what_a_criterion_takes(wrong, complaint):
    scoring = load_config(spec=write_spec(EVERY_KIND + SMALLEST.partition("\n\n")[2])).scoring
    with pytest.raises(ValueError) as caught:
        calculate_score(ANSWERS | {"clarity": 3, "tone": 0} | wrong, scoring)
    assert str(caught.value) == complaint
