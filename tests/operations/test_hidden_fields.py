"""Choosing the fields that a rater sees, through the commands."""

import json
import re
from pathlib import Path

import pytest

from tests.helpers import read_sheet, story, write, write_sheet, write_stories
from tests.spec.language.rubrics import SMALLEST, write_spec

REPLIES = "id,system,reply\nr1,old,It arrives on Friday.\nr2,new,Read the terms.\n"
PICTURE = "iVBORw0KGgo" + "A" * 80


@pytest.fixture
def desk(run, server):
    """Give a function that runs the smallest rubric on a table. Each call has a new store of replies."""

    def invoke(*flags, table=REPLIES, spec=SMALLEST, name="in.csv", **options):
        server.calls.clear()
        return run(write(name, table), "--spec", write_spec(spec), "--no-store", *flags, **options)

    return invoke


def sent(server):
    """Return the names of the fields in each request, once for each different list."""
    return {tuple(json.loads(call.turns[0]["content"])["item"]) for call in server.calls}


@pytest.mark.parametrize(
    ("flags", "spec", "config", "names"),
    [
        ([], "", None, ("id", "system", "reply")),
        (["--hide", "system"], "", None, ("id", "reply")),
        (["--show", "reply, system"], "", None, ("system", "reply")),
        (["--hide", "id", "--hide", "system"], "", None, ("reply",)),
        ([], '[items]\nshow = ["reply", "id"]', None, ("id", "reply")),
        ([], "", 'items.hide = ["system"]', ("id", "reply")),
        (["--hide", "id"], '[items]\nhide = ["system"]', None, ("reply",)),
        (["--show", "system"], '[items]\nhide = ["system"]', 'items.show = ["reply"]', ("system",)),
    ],
)
def test_the_model_gets_the_chosen_fields_and_the_run_names_them(desk, run, server, flags, spec, config, names):
    result = desk(*flags, spec=SMALLEST + spec, config=config)
    assert sent(server) == {names} and f"The model sees: {', '.join(names)}." in run.printed
    assert result["items"][0]["item"] == {"id": "r1", "system": "old", "reply": "It arrives on Friday."}


@pytest.mark.parametrize("flag", ["--validate-only", "--estimate"])
def test_a_dry_run_names_the_fields_too(desk, run, flag):
    desk(flag, "--hide", "system")
    assert "The model sees: id, reply. Hidden: system.\n" in run.printed


@pytest.mark.parametrize(
    ("flags", "spec", "config", "status", "complaint"),
    [
        (["--hide", "sistem"], "", None, 1, "no item has that field. Did you mean 'system'?"),
        (["--show", "reply.text"], "", None, 1, "'reply.text' is to be shown, but no item has"),
        (["--hide", "system", "--map", "reply={system}: {reply}"], "", None, 1, "'system' is to be hidden"),
        ([], '[items]\nhide = ["gold"]', None, 1, "'gold' is to be hidden"),
        ([], "", 'items.hide = ["gold"]', 1, "'gold' is to be hidden"),
        ([], "", 'items.hid = ["system"]', 1, "hid"),
        ([], "", "items.show = []", 1, "items.show"),
        (["--show", "reply", "--hide", "reply"], "", None, 2, "is not a key inside"),
        (["--hide", "system,"], "", None, 2, "a name is blank"),
        (["--hide", "system"], '[stages.rater.sees]\nwho = "item.system"', None, 1, "reads system, which is hidden"),
    ],
)
def test_a_choice_that_cannot_work_is_refused(desk, run, server, flags, spec, config, status, complaint):
    desk(*flags, spec=SMALLEST + spec, config=config, status=status)
    assert complaint in " ".join(run.printed.replace("│", "").split()) and not server.calls


def test_a_name_need_not_have_a_value_if_its_column_is_there_or_it_is_optional(desk, server):
    table = 'id,reply,"notes, if any"\na,Hello there.,\n'
    desk("--hide", '"notes, if any"', table=table, spec=f'{SMALLEST}[items]\nhide = ["gold"]\noptional = ["gold"]')
    assert sent(server) == {("id", "reply")}


def test_a_formula_that_reads_the_whole_item_gets_only_what_is_shown(desk, server):
    desk("--hide", "system", spec=f'{SMALLEST}[stages.rater.sees]\nagain = "item"')
    assert all(list(json.loads(call.turns[0]["content"])["again"]) == ["id", "reply"] for call in server.calls)


def test_showing_every_field_finds_the_replies_that_were_bought_with_nothing_hidden(run, server):
    flags = write("in.csv", REPLIES), "--spec", write_spec(SMALLEST)
    run(*flags)
    run(*flags, "--show", "reply,id,system")
    assert len(server.calls) == 2


def test_the_choice_is_kept_from_week_to_week(desk, run, rescore, server):
    desk("--hide", "system")
    rescore(run.output, config='items.hide = ["id"]')
    week = "id,system,topic,reply\nr3,new,billing,We refunded it.\n"
    result = desk("--from", rescore.output, table=week, config='items.hide = ["topic"]')
    assert sent(server) == {("reply",)} and result["config"]["items"] == {"hide": ["system", "id", "topic"]}
    desk("--from", run.output, "--show", "system,reply", table=week.replace("r3", "r4"))
    assert sent(server) == {("system", "reply")} and "3 items were made with other fields in view" in run.printed


def flagged(result):
    return [name for name, notes in result["provenance"]["items"].items() if notes.get("edited_evidence")]


@pytest.mark.parametrize("hidden_from", [0, 1, 2], ids=["the start", "the refresh", "afterwards"])
def test_a_refreshed_export_flags_only_what_is_shown(run, server, hidden_from):
    refreshed = [story("a", metadata={"ups": 9}), story("b", metadata={"ups": 9}, summary="It was a hoax.")]
    weeks = [[story(name, metadata={"ups": 1}) for name in "ab"], refreshed, refreshed]
    for week, items in enumerate(weeks):
        earlier = ["--from", run.output] if week else []
        result = run(items, *earlier, *(["--hide", "metadata"] if week == hidden_from else []))
        if week == 1 and hidden_from < 2:
            assert [(each["id"], each["edited"]) for each in result["provenance"]["changes"]["items"]] == [
                ("b", ["summary"])
            ]
    assert flagged(result) == ["b"]


def test_the_sheet_has_the_hidden_fields_and_can_be_handed_back(desk, run, rescore):
    table = 'id,reply,tone,status,info\na,Hello there.,2,=open,"{""gold"": 1, ""page"": 3}"\n'
    desk("--hide", "status,info.gold", "--report", "sheet.csv", table=table)
    [row] = read_sheet("sheet.csv")
    assert (row["item_tone"], row["item_status"], row["info.gold"], row["status"]) == ("2", "'=open", "1", "assessed")
    other = (int(row["tone"]) + 1) % 3
    result = rescore(run.output, "--ratings", write_sheet("back.csv", [row | {"tone": other}]))
    assert result["items"][0]["assessment"]["tone"]["score"] == other and "not read" not in rescore.printed


def test_a_sign_off_made_before_a_field_was_hidden_still_counts(desk, run, rescore):
    desk("--report", "sheet.csv")
    desk("--from", run.output, "--hide", "system")
    rows = [row | {"decision": "sign off", "author": "Ann", "reason": "Right."} for row in read_sheet("sheet.csv")]
    result = rescore(run.output, "--ratings", write_sheet("back.csv", rows))
    assert [notes["reviewed_by"]["author"] for notes in result["provenance"]["items"].values()] == ["Ann", "Ann"]


@pytest.mark.slow
def test_a_quote_from_a_hidden_field_is_not_accepted(desk, run, server):
    server.script = lambda call: call.reply(
        {"tone": {"quote": "very rude indeed", "rationale": "Scripted.", "score": 1}}
    )
    table, config = "id,reply,remark\na,Read the terms.,very rude indeed\n", "rater.quote_evidence = true"
    assert desk("--report", "before.html", table=table, config=config)["complete"]
    desk("--from", run.output, "--hide", "remark", "--report", "after.html", table=table)
    assert ["very rude" in Path(f"{name}.html").read_text("utf-8") for name in ("before", "after")] == [True, False]
    assert (
        "quote is not in the item"
        in desk("--hide", "remark", table=table, config=config, status=1)["items"][0]["error"]
    )


def test_an_audit_shows_a_text_that_is_named_like_a_criterion(desk, run, cli):
    spec = SMALLEST.replace("tone", "answer") + '[calculation]\nscore = "answer"'
    desk(table="id,answer,gold_label\na,It is in Paris on the Seine.,x\nb,Nobody knows that for sure.,x\n", spec=spec)
    printed = cli("audit", run.output, "--sample", 2, "--output", "audit.csv").output
    assert {row["item_answer"][:6] for row in read_sheet("audit.csv")} == {"It is ", "Nobody"}
    assert "leaves them out: gold_label." in printed


@pytest.mark.slow
def test_a_hidden_title_and_date_are_not_published(run, server):
    run([story("a", title="SECRET", published_date="2026-01-17"), story("b", published_date="2026-02-17")])
    flags = "--show", "summary", "--report", "page.html", "--report", "digest.md"
    run([story("c", title="SECRET")], "--from", run.output, *flags)
    assert not re.search(
        r"SECRET|2026-0\d-17|example\.com", Path("page.html").read_text() + Path("digest.md").read_text()
    )


@pytest.mark.parametrize(
    ("record", "flags", "complaint"),
    [
        ({"topic": "billing", "reply": " "}, ["--show", "reply,id"], "has nothing to rate"),
        ({"topic": [], "reply": {"text": None}}, [], "has nothing to rate"),
        ({"reply": f"See data:image/png;base64,{PICTURE}"}, [], "give --hide reply."),
        ({"reply": "\u200b"}, [], "has nothing to rate"),
        ({"reply": "Look.", "scan one": f"b'{PICTURE}'"}, [], "give --hide 'scan one'."),
        ({"reply": [{"source": {"type": "base64", "data": PICTURE}}]}, [], "give --hide reply.source.data."),
        ({"reply": "Too many words. " * 4000}, ["--model", "gpt-4"], "cannot fit the context of gpt-4, which is 8,192"),
    ],
)
def test_an_item_that_cannot_be_rated_is_an_invalid_row(desk, run, server, record, flags, complaint):
    fine = {"id": "fine", "reply": "Write data:image/png;base64,... there."}
    lines = {"table": f"{json.dumps(fine)}\n{json.dumps({'id': 'odd'} | record)}", "name": "in.jsonl"}
    desk(*flags, **lines, status=1)
    assert "in.jsonl: line 2 ('odd'): " in run.printed and complaint in run.printed and not server.calls
    result = desk(*flags, "--skip-invalid", **lines)
    assert [each["id"] for each in result["provenance"]["skipped"]] == ["odd"] and len(server.calls) == 1


def test_items_that_need_no_evidence_are_not_refused(desk, server):
    assert desk("--ratings", write("r.csv", "id,tone\na,1"), table="id,reply\na,\nb,Hello there.")["complete"]
    assert desk(table="id\nCVE-2026-0001")["complete"]


def test_an_earlier_item_that_cannot_be_sent_stays_in_the_result(desk, run, server):
    desk(table="id,topic,reply\na,billing,\nb,billing,We refunded it.")
    result = desk(
        "--from", run.output, "--show", "reply", "--rerate", "all", table="id,reply\nc,Hello there.", status=1
    )
    assert len(result["items"]) == 3 and len(server.calls) == 2 and "a: not sent to the model" in run.printed


def health_record(**more):
    rubrics = [{"criterion": "Asks how long it has hurt.", "points": 4, "tags": ["axis:context"]}]
    record = {"prompt_id": "k1", "prompt": [{"role": "user", "content": "My knee clicks."}], "rubrics": rubrics}
    given = {"ideal_completions_data": {"ideal_completion": "SECRET"}, "example_tags": ["SECRET"], "canary": "SECRET"}
    return write("records.jsonl", json.dumps(record | given | more))


@pytest.mark.parametrize(
    "response",
    [
        {"completion": "Since when?"},
        {"answer": "Since when?"},
        {"prompt": [{"role": "user", "content": "My knee clicks."}, {"role": "assistant", "content": "Since when?"}]},
    ],
)
def test_checklist_grades_the_response_without_the_ideal_one(run, server, response):
    result = run(health_record(**response), "--spec", "checklist")
    [call] = server.calls
    assert result["responses"][0]["response"]["id"] == call.item == "k1"
    assert "Since when?" in call.turns[0]["content"] and "SECRET" not in json.dumps(call.body)


@pytest.mark.parametrize(
    "response",
    [
        {},
        {"completion": "", "model": "small"},
        {"completion": [{"role": "assistant", "content": ""}]},
        {"prompt": "My knee clicks."},
    ],
)
def test_checklist_refuses_a_record_with_no_response(run, server, response):
    run(health_record(**response), "--spec", "checklist", status=1)
    assert "line 1 ('k1'): has no response to rate" in run.printed and not server.calls


def test_check_prints_the_request_that_a_run_sends(desk, cli, server):
    desk("--hide", "system", "--limit", 1)
    flags = "--spec", "spec.toml", "--show-prompt", "rater", "--input", "in.csv", "--hide", "system"
    _, instructions, message, rest = re.split(r"=== .* ===\n", cli("check", *flags).stdout)
    body = dict(server.calls[0].body)
    assert (instructions.strip(), message.strip()) == (
        body.pop("instructions").strip(),
        body.pop("input")[0]["content"],
    )
    assert json.loads(rest) == body


def test_check_says_what_a_later_stage_will_also_get(cli):
    outcome = cli("check", "--show-prompt", "writer", "--input", write_stories([story("a")]))
    assert '{"story": {"id": "a"' in outcome.stdout and "will also have assessment, score" in outcome.stderr
