import json
import random
from fractions import Fraction

import pytest

from tests.helpers import read_sheet, substance, write, write_sheet
from tests.spec.language.rubrics import in_turn, reply_of, write_rows, write_spec


def response(name, *points):
    rubrics = [{"criterion": f"Says thing {number}.", "points": each} for number, each in enumerate(points, 1)]
    return {"id": name, "prompt": [{"role": "user", "content": "Help?"}], "completion": "Rest.", "rubrics": rubrics}


def write_responses(*responses):
    return write("responses.jsonl", "\n".join(map(json.dumps, responses)))


def marks(*are_met):
    return {
        "checklist": reply_of(
            **{f"criterion_{n}": "met" if is_met else "not_met" for n, is_met in enumerate(are_met, 1)}
        )
    }


def test_cases_worked_by_hand(run, server):
    cases = {
        "all": ((5, 3), (1, 1), (8, 8, 1)),
        "a fault": ((7, 5, 10, -6), (1, 0, 1, 1), (11, 22, 0.5)),
        "a fault avoided": ((4, 4, -9), (1, 0, 0), (4, 8, 0.5)),
        "below zero": ((2, -8), (0, 1), (-8, 2, -4)),
        "tenths": ((0.1, 0.2, 0.7), (1, 1, 0), (0.3, 1, 0.3)),
    }
    server.script = lambda call: call.reply(marks(*cases[call.item][1]))
    result = run(write_responses(*(response(name, *case[0]) for name, case in cases.items())), "--spec", "checklist")
    found = {each["response"]["id"]: tuple(each["calculation"].values()) for each in result["responses"]}
    assert found == {name: case[2] for name, case in cases.items()}


def test_random_checklists_against_the_definition(run):
    chance, items, rows, expected = random.Random(0), [], [], {}
    for name in map(str, range(100)):
        points = [chance.randint(1, 10), *(chance.randint(-10, 10) for _ in range(chance.randint(0, 47)))]
        met = [chance.random() < 0.5 for _ in points]
        items.append(response(name, *points))
        rows.append({"id": name} | {f"criterion_{number}": is_met for number, is_met in enumerate(met, 1)})
        earned = sum(each for each, is_met in zip(points, met, strict=True) if is_met)
        expected[name] = float(Fraction(earned, sum(each for each in points if each > 0)))
    ratings = write("ratings.json", json.dumps({"ratings": rows}))
    result = run(write_responses(*items), "--spec", "checklist", "--ratings", ratings, "--offline")
    assert {each["response"]["id"]: each["calculation"]["score"] for each in result["responses"]} == expected


def test_the_model_sees_no_points_so_new_ones_cost_nothing(run, server):
    run(write_responses(response("a", 5, -3)), "--spec", "checklist")
    [call] = server.calls
    shown = json.loads(call.turns[0]["content"])
    assert shown["checklist"] == {"criterion_1": "Says thing 1.", "criterion_2": "Says thing 2."}
    assert (list(shown["response"]), call.schema["properties"]["checklist"]["required"]) == (
        ["id", "prompt", "completion"],
        list(shown["checklist"]),
    )
    assert run(write_responses(response("a", 9, -1)), "--spec", "checklist")["complete"]
    assert len(server.calls) == 1


@pytest.mark.slow
def test_repeats_sheets_corrections_and_comparison(run, rescore, cli, server):
    in_turn(server, marks(1, 0, 1), marks(1, 1, 1))
    flags = "--spec", "checklist", "--repeats", 2, "--concurrency", 1, "--report", "sheet.csv"
    result = run(write_responses(response("a", 5, 3, -2)), *flags)
    assert result["provenance"]["items"]["a"]["stability"]["ties"] == ["criterion_2"]
    assert result["provenance"]["reliability"]["criteria"]["checklist"] == {"alpha": 0, "items": 3, "unanimous": 2}
    [row] = read_sheet("sheet.csv")
    assert (row["criterion_3_text"], row["criterion_3"], row["score"]) == ("[-2] Says thing 3.", "met", "0.375")
    assert substance(rescore(run.output, "--ratings", "sheet.csv")) == substance(result)
    assert "not read" not in rescore.printed
    corrected = rescore(
        run.output, "--ratings", write_sheet("sheet.csv", [row | {"criterion_3": "No"}]), "--report", "page.html"
    )
    assert corrected["responses"][0]["calculation"]["score"] == 0.625
    for other in (rescore.output, "sheet.csv"):
        found = json.loads(cli("compare", run.output, other, "--json").stdout)
        assert (found["criteria"]["checklist"]["agreement"], found["scores"]["mean_difference"]) == (2 / 3, 0.25)


@pytest.mark.parametrize(
    ("item", "row", "complaint"),
    [
        (response("a", -5), "a,met,", "('a'): its checklist cannot be scored"),
        (response("a"), "a,met,", "rubrics must have at least 1 item"),
        (response("a", *[1] * 201), "a,met,", "rubrics must have at most 200 items"),
        (response("a", 5), "a,met,met", "its checklist has no criterion_2"),
        (response("a", 5, 1), "a,met,", "no rating for criterion_2"),
    ],
)
def test_what_cannot_be_scored_is_refused_before_any_request(run, server, item, row, complaint):
    ratings = write_rows(row, header="id,criterion_1,criterion_2")
    run(write_responses(item), "--spec", "checklist", "--ratings", ratings, status=1)
    assert complaint in run.printed and not server.calls


def test_a_claim_on_an_items_own_points_is_never_called_proved(cli):
    spec = write_spec('format = 2\nextends = "checklist"\n[[invariants]]\nname = "Capped"\ncheck = "score <= 1"')
    assert "unproved  the invariant 'Capped'" in cli("check", "--spec", spec, status=1).output


def test_ratings_do_not_follow_their_place_into_another_checklist(run, cli, server):
    item = response("a", 5, -3)
    run(write_responses(item), "--spec", "checklist", "--report", "sheet.csv")
    first, swapped = run.output, write_responses(item | {"rubrics": item["rubrics"][::-1]})
    run(swapped, "--spec", "checklist", "--ratings", "sheet.csv", status=1)
    assert "criterion_1_text is not what its checklist has as criterion_1" in run.printed
    run(swapped, "--spec", "checklist")
    assert "the checklists of a differ" in cli("compare", first, run.output).output
    assert run(write_responses(response("a", 1, 2)), "--spec", "checklist", "--ratings", "sheet.csv")["complete"]


def test_another_spec_may_take_other_points_but_not_other_criteria(run, rescore, cli, server):
    server.script = lambda call: call.reply(marks(1, 0))
    item = response("a", 1, 1)
    item["rubrics"] = [entry | {"weight": weight} for entry, weight in zip(item["rubrics"], (9, 1), strict=True)]
    run(write_responses(item), "--spec", "checklist")
    spec = write_spec('format = 2\nextends = "checklist"\nchecklist.points = "weight"')
    assert rescore(run.output, "--spec", spec)["responses"][0]["calculation"]["score"] == 0.9
    other = write_rows("a,no,no", header="id,criterion_1,criterion_2")
    assert "a: A 0.9, B 0" in cli("compare", run.output, other, "--spec", spec).output
    rescore(run.output, "--spec", write_spec('format = 2\nextends = "checklist"\nchecklist.field = "v2"'), status=1)
    assert "ratings are of rubrics[].criterion, not of v2[].criterion" in rescore.printed
