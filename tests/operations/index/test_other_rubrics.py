"""A running index under specs that are not the countdown."""

import json

from tests.helpers import read_sheet, write
from tests.operations.index.desk import SIGNED
from tests.spec.language.rubrics import (
    ANSWERS,
    EVERY_KIND,
    SMALLEST,
    in_turn,
    reply_of,
    scores,
    write_items,
    write_spec,
)

DEPTH = '\n[criteria.depth]\nwhen = "reach == \'world\'"\nlevels = { low = "Shallow.", high = "Deep." }\n'


def test_a_new_criterion_is_asked_only_where_it_applies_and_sees_the_answers_that_decide_it(desk):
    in_turn(desk.server, reply_of(**ANSWERS), reply_of(**ANSWERS | {"reach": "host"}))
    desk.run(None, "--input", write_items("a", "b"), "--spec", write_spec(EVERY_KIND), "--concurrency", 1)
    in_turn(desk.server, reply_of(depth="not_applicable"), reply_of(depth="high"))
    result = desk.run(None, "--spec", write_spec(EVERY_KIND + DEPTH))
    assert sorted(scores(record)["depth"] for record in result["items"]) == ["high", "not_applicable"]
    asked, corrected = desk.server.calls
    assert json.loads(asked.turns[0]["content"])["your_earlier_answers"]["reach"]["score"] == "world"
    assert "depth applies" in corrected.turns[-1]["content"] and list(asked.schema["properties"]) == ["depth"]


def test_a_rating_on_a_level_that_has_gone_is_asked_again_once(desk):
    desk.run(None, "--input", write_items("a"), "--spec", write_spec(SMALLEST), rows=[{"id": "a", "tone": 1}])
    desk.run(rows=[{"id": "a", "tone": 2}])
    desk.run(None, "--spec", write_spec(SMALLEST.replace(', "Friendly."', "")))
    assert len(desk.server.calls) == 1 and "reworded" not in desk.notes("a")
    changes = desk.changes()
    assert (changes["seconds"], changes["items"][0]["ratings"]["tone"]["before"]) == (None, 2)
    desk.run()
    assert not desk.server.calls and "No rating or score has changed." in desk.printed


def test_a_checklist_may_grow_but_not_move(desk):
    def responses(*texts):
        entries = [{"criterion": text, "points": 2} for text in texts]
        return "--input", write("in.jsonl", json.dumps({"id": "a", "response": "Hello.", "rubrics": entries}))

    desk.run(None, *responses("One", "Two"), "--spec", "checklist")
    assert desk.run(None, *responses("Zero", "One", "Two"), status=1) is None and "have moved" in desk.printed
    desk.run(None, *responses("One", "Too", "Three"))
    [call] = desk.server.calls
    assert json.loads(call.turns[0]["content"])["checklist"] == {"criterion_3": "Three"}
    assert list(desk.notes("a")["reworded"]) == ["criterion_2"]


def test_a_spec_that_has_a_decision_of_its_own(desk):
    desk.run(None, "--input", write_items("a", "b", "c"), "--spec", "ssvc")
    rows = desk.sheet(
        a={"editorial_decision": "exclude"} | SIGNED, b={"decision": "retract"} | SIGNED, c={"decision": "x"}
    )
    assert [record["status"] for record in desk.run(rows=rows)["vulnerabilities"]] == [
        "excluded",
        "excluded",
        "assessed",
    ]
    assert "not read: 'decision' (row 4)" in desk.printed
    desk.command("report", desk.path, "--output", "digest.md")


def test_evidence_in_a_blank_sheet_is_never_taken_for_a_rating(desk):
    items = write("in.csv", "id,tone,author,decision,checksum\na,2,Someone,retract,x\n")
    desk.command(
        "report",
        "--input",
        items,
        "--spec",
        write_spec(SMALLEST),
        "--output",
        "blank.csv",
        "--show",
        "tone,author,decision,checksum",
    )
    [row] = read_sheet("blank.csv")
    assert (row["item_tone"], row["tone"], row["author"], "decision" in row) == ("2", "", "", False)
    result = desk.run(None, "--input", items, "--spec", "spec.toml", "--offline", rows=[row | {"tone": 0}])
    assert scores(result["items"][0]) == {"tone": 0} and "not read" not in desk.printed
