"""What a trial asks, of which server, about which items, and at what cost."""

import json
import re
from pathlib import Path

import pytest

from tests.helpers import read_sheet, write, write_sheet
from tools.scripted_server import ScriptedServer, api_error
from tools.simulate_trials import StandIn, right_answer, spec_text

BETTER = spec_text(tone="Right in 90%.")


def test_no_reply_that_people_saw_is_used_and_a_second_trial_pays_only_for_its_candidate(
    settled, trial, server, over_http
):
    settled(5)
    files = set(Path().glob("*.json"))
    first = trial(spec=BETTER)
    assert len(server.calls) == 10 and first["baseline"]["usage"]["reused"]["replies"] == 0
    second = trial(spec=spec_text(tone="Right in 80%."))
    assert len(server.calls) == 15 and all("Right in 80%" in call.instructions for call in server.calls[10:])
    assert second["criteria"]["tone"]["baseline"] == first["criteria"]["tone"]["baseline"]
    assert trial(spec=BETTER)["criteria"] == first["criteria"] and len(server.calls) == 15
    assert set(Path().glob("*.json")) == files
    assert not any("secret" in str(call.body) for call in server.calls)


def test_a_run_uses_no_reply_of_a_trial(settled, trial, server, cli):
    settled(3)
    trial(spec=BETTER)
    cli("run", "--spec", "new.toml", "--input", "items.csv", "--hide", "gold", "--output", "new.json")
    assert len(server.calls) == 9


def test_a_change_of_arithmetic_alone_shares_its_replies(settled, cli, server):
    settled(4)
    new = write("new.toml", spec_text().replace('"tone + ', '"2 * tone + '))
    assert "Calls still needed: 4," in cli("trial", "settled.json", "--spec", new, "--estimate").stdout
    printed = cli("trial", "settled.json", "--spec", new).stdout
    assert len(server.calls) == 4 and "share their replies" in printed
    assert "They differ in calculation.score." in printed


def test_the_estimate_the_limit_and_the_repeats(settled, trial, cli, server):
    settled(6, "--repeats", 2)
    flags = ["trial", "settled.json", "--spec", write("new.toml", BETTER), "--estimate"]
    assert "Calls still needed: 24," in cli(*flags).stdout and not server.calls
    assert trial("--limit", 2, "--repeats", 3, spec=BETTER)["items"] == 2 and len(server.calls) == 12
    assert "takes a sample of 2 from the 6" in trial.notes
    assert "Calls still needed: 6," in cli(*flags, "--limit", 3, "--repeats", 3).stdout


def test_both_sides_share_one_cost_limit(settled, trial, server):
    settled(4)
    config = write("prices.toml", '[prices."gpt-5.4"]\ninput = 0\noutput = 1000\n[rater]\nmax_output_tokens = 400\n')
    trial("--config", config, "--baseline-config", config, "--max-cost", 2, "--concurrency", 1, spec=BETTER, status=1)
    assert len(server.calls) == 6  # each reply costs $0.30, and each request must have room for $0.40
    assert "--max-cost 2.0 is reached: $1.8000 is spent" in trial.notes and "6 replies came in" in trial.notes


def test_an_unknown_price_stops_a_limited_trial_before_the_baseline_is_bought(settled, trial, server):
    settled(2)
    trial("--model", "unlisted", "--max-cost", 5, status=1)
    assert "the price of unlisted is unknown" in trial.notes and not server.calls


def test_with_nothing_settled_it_shows_what_would_change(rated, trial, cli):
    rated(5, spec=spec_text(tone="Right in 0%."))
    cli(
        "rescore",
        "rated.json",
        "--ratings",
        write("one.csv", f"id,tone\ni1,{right_answer('i1', 'tone')}"),
        "--output",
        "r.json",
    )
    found = trial("--fail-if-worse", result="r.json", spec=spec_text(tone="Right in 100%."))
    assert (found["verdict"], found["reference"], found["criteria"]["tone"]["baseline"]) == (None, None, None)
    assert found["criteria"]["tone"]["changed"] == ["i0", "i1", "i2", "i3", "i4"]
    assert "not settled them, so they do not count: i1" in trial.notes and "checks nothing" in trial.notes
    assert "No verdict" in cli("trial", "r.json", "--spec", "new.toml").stdout


def test_a_reference_of_several_people_counts_by_their_consensus(rated, trial):
    rated(3, spec=spec_text(tone="Right in 100%."))
    right = {item: right_answer(item, "tone") for item in ("i0", "i1")}
    rows = [f"i0,{name},{right['i0']}" for name in ("ann", "bo")] + [f"i0,cy,{(right['i0'] + 1) % 3}"]
    rows += [f"i1,ann,{(right['i1'] + 1) % 3}", "elsewhere,ann,1", "i2,ann,0", "i2,bo,1"]
    found = trial("--reference", write("many.csv", "\n".join(["id,coder,tone", *rows])), result="rated.json")
    assert (found["items"], found["criteria"]["tone"]["baseline"], found["criteria"]["care"]["items"]) == (2, 0.5, 0)
    assert found["reference"]["is_blind"] is None and "not in rated.json: elsewhere" in trial.notes
    assert "evenly split on these, so they do not count: i2 (tone)" in trial.notes
    trial("--reference", write("other.csv", "id,tone\nx,1"), result="rated.json", status=1)
    assert "has no person's rating of any item of rated.json" in trial.notes


def test_a_sheet_tells_whether_it_was_blind(rated, trial, cli):
    rated(2)
    cli("report", "rated.json", "--output", "seen.csv")
    write_sheet("seen.csv", [row | {"author": "desk"} for row in read_sheet("seen.csv")])
    cli("audit", "rated.json", "--sample", 2, "--output", "blind.csv")
    write_sheet("blind.csv", [row | {"tone": 1} for row in read_sheet("blind.csv")])
    found = [trial("--reference", name, result="rated.json")["reference"] for name in ("seen.csv", "blind.csv")]
    assert [each["is_blind"] for each in found] == [False, True]


def test_an_invalid_reply_counts_as_wrong_and_no_answer_leaves_the_trial_incomplete(settled, trial, server, cli):
    perfect = dict.fromkeys(("tone", "facts", "care"), "Right in 100%.")
    settled(4, spec=spec_text(**perfect))
    script = server.script
    faults = {"i0": lambda call: call.reply("No."), "i1": lambda call: api_error(400, "content_filter")}
    server.script = lambda call: (faults.get(call.item, script) if "Be just." in call.instructions else script)(call)
    found = trial(spec=spec_text("Be just.", **perfect), status=1)
    assert (list(found["candidate"]["failed"]), list(found["unanswered"]), found["items"]) == (["i0"], ["i1"], 3)
    assert (found["criteria"]["tone"]["broke"], found["baseline"]["score"]["items"]) == (["i0"], 2)
    assert found["baseline"]["score"] == found["candidate"]["score"]
    assert "INCOMPLETE" in cli("trial", "settled.json", "--spec", "new.toml", status=1).stdout


def test_the_baseline_goes_only_to_a_server_that_the_user_has_named(settled, trial, server, monkeypatch):
    monkeypatch.delenv("OPENAI_BASE_URL")
    own = write("own.toml", f'base_url = "{server.url}"')
    settled(2, "--config", own)
    trial(spec=BETTER, status=1)
    assert "names a server of its own" in trial.notes
    with ScriptedServer(StandIn()) as other:
        elsewhere = write("other.toml", f'base_url = "{other.url}"')
        trial("--config", elsewhere, status=1)
        assert "--baseline-config" in trial.notes and not (server.calls or other.calls)
        trial("--config", elsewhere, "--baseline-config", own)
        assert (len(server.calls), len(other.calls)) == (2, 2)
    trial("--config", own, "--model", "small")
    assert [call.body["model"] for call in server.calls] == ["gpt-5.4"] * 2 + ["small"] * 2


def test_criteria_with_other_levels_are_not_scored(settled, trial):
    settled(2)
    found = trial(spec=spec_text().replace('"High."]', '"High.", "Top."]', 1))
    assert list(found["criteria"]) == ["facts", "care"] and "they are not scored: tone" in trial.notes
    trial("--spec", "risk-taxonomy", status=1)
    assert "shares no criterion with the result" in trial.notes


def test_a_result_that_was_rescored_under_other_words_is_pointed_out(settled, trial, cli):
    settled(2)
    trial()
    assert "an earlier rater prompt" not in trial.notes
    cli("rescore", "settled.json", "--spec", write("new.toml", spec_text("Be just.")), "--output", "moved.json")
    trial(result="moved.json")
    assert "an earlier rater prompt" in trial.notes


def test_a_checklists_entries_are_pooled(cli, server, trial):
    entries = [{"criterion": "Greets.", "points": 1}, {"criterion": "Helps.", "points": 2}]
    items = [{"id": name, "prompt": "Hi.", "completion": "Hello there.", "rubrics": entries} for name in "ab"]
    write("items.json", json.dumps(items))
    cli("run", "--spec", "checklist", "--input", "items.json", "--output", "rated.json")

    def answer(call):
        scores = {"criterion_1": "met", "criterion_2": "met" if call.body["model"] == "new" else "not_met"}
        return call.reply({"checklist": {key: {"rationale": "Scripted.", "score": own} for key, own in scores.items()}})

    server.script = answer
    people = write("people.csv", "id,criterion_1,criterion_2\na,met,met\nb,met,met")
    pooled = trial("--model", "new", "--reference", people, result="rated.json")["criteria"]["checklist"]
    assert (pooled["baseline"], pooled["candidate"], pooled["fixed"]) == (0.5, 1, ["a", "b"])


def test_the_page_has_each_fixed_and_broken_item_with_its_evidence_and_both_rationales(settled, trial):
    perfect = {"facts": "Right in 100%.", "care": "Right in 100%."}
    settled(2, spec=spec_text(tone="Right in 0%.", **perfect))
    write("settled.json", Path("settled.json").read_text("utf-8").replace("Reply i0", "<script>Reply i0"))
    trial("--report", "trial.html", spec=spec_text(tone="Right in 100%.", facts="Right in 0%.", care="Right in 100%."))
    page = Path("trial.html").read_text("utf-8")
    assert re.findall(r'class="flag[^>]*>(\w+)</span> <bdi>(\w+)', page) == [("fixed", "Tone"), ("broke", "Facts")] * 2
    assert page.count("Scripted, to be right in 0%.") == page.count("Scripted, to be right in 100%.") == 4
    assert "&lt;script&gt;Reply i0 here." in page and "<script" not in page and "secret" not in page


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--report", "a.csv"], "must end in .html"),
        (["--learn", "a.json"], "must end in .toml"),
        (["--learn-tokens", 9], "only with --learn"),
        (["--map", "id={x}"], "only with --reference"),
        (["--estimate", "--json"], "cannot go with --estimate"),
    ],
)
def test_a_flag_that_would_do_nothing_is_refused(cli, flags, message):
    assert message in cli("trial", "result.json", *flags, status=2).output


def test_a_reference_never_counts_a_models_answers_that_nobody_looked_at(rated, trial, cli):
    rated(4)
    cli("report", "rated.json", "--output", "sheet.csv")
    rows, signed = read_sheet("sheet.csv"), {"author": "desk", "reason": "Read it."}
    write_sheet(
        "sheet.csv",
        [rows[0] | signed | {"decision": "sign off"}, rows[1] | signed | {"decision": "retract"}, *rows[2:]],
    )
    cli("rescore", "rated.json", "--ratings", "sheet.csv", "--output", "settled.json")
    for reference in ("sheet.csv", "settled.json"):
        assert trial("--reference", reference, result="rated.json")["items"] == 1 and "do not count" in trial.notes
    trial("--reference", "rated.json", result="rated.json", status=1)
    assert "has no person's rating" in trial.notes
