"""Whether a trial's verdict can be trusted."""

import json
from pathlib import Path

import pytest

from tests.helpers import KEYS, read, stories, write, write_sheet, write_stories
from tools.simulate_trials import CRITERIA, GAIN, GUIDANCE_REWORDED, ONE_REWORDED, right_answer, simulate, spec_text


@pytest.mark.slow
@pytest.mark.parametrize(
    "case", [*ONE_REWORDED, GUIDANCE_REWORDED[0], GAIN], ids=lambda case: f"{case.name}-{case.items}"
)
def test_false_verdicts_are_rare_and_a_gain_is_found(case):
    verdicts = simulate(case, 100, Path())
    assert case.holds(verdicts), verdicts


def test_the_verdict_is_on_the_reworded_criterion_and_names_what_it_fixed_and_broke(settled, trial, server):
    settled(30, spec=spec_text(tone="Right in 30%."))
    replies, script = {}, server.script

    def remember(call):
        reply = script(call)
        replies["Right in 95%" in call.instructions, call.item] = json.loads(reply["output"][0]["content"][0]["text"])
        return reply

    server.script = remember
    found = trial(spec=spec_text(tone="Right in 95%."))
    before, after = (
        {
            item
            for (side, item), reply in replies.items()
            if side == new and reply["tone"]["score"] == right_answer(item, "tone")
        }
        for new in (False, True)
    )
    tone = found["criteria"]["tone"]
    assert (found["verdict"], found["judgement"]["criteria"], found["also_worse"]) == ("better", ["tone"], [])
    assert (tone["baseline"], tone["candidate"]) == (len(before) / 30, len(after) / 30)
    assert (set(tone["fixed"]), set(tone["broke"])) == (after - before, before - after)
    for side, new in (("baseline", False), ("candidate", True)):
        scores = [reply[key]["score"] for (own, _), reply in replies.items() if own == new for key in CRITERIA]
        assert found[side]["score"]["total"] == sum(scores)
    assert found["reference"]["score"]["total"] == sum(
        right_answer(f"i{n}", key) for n in range(30) for key in CRITERIA
    )


@pytest.mark.slow
def test_a_rewording_that_harms_another_criterion_names_it_and_fails_the_check(settled, cli, server):
    settled(20, spec=spec_text(tone="Right in 0%.", facts="Right in 100%."))
    script = server.script

    def with_a_side_effect(call):
        if "Right in 100%, now" in call.instructions:
            call.body["instructions"] = call.instructions.replace("Right in 100%.", "Right in 0%.")
        return script(call)

    server.script = with_a_side_effect
    new = write("new.toml", spec_text(tone="Right in 100%, now.", facts="Right in 100%."))
    assert "Verdict: better on tone" in (printed := cli("trial", "settled.json", "--spec", new).stdout)
    assert "clearly worse on facts." in printed and "The reference may not be blind" in printed
    cli("trial", "settled.json", "--spec", new, "--fail-if-worse", status=3)


@pytest.mark.parametrize("change", [{"guidance": "Be just."}, {"model": "other"}])
def test_the_verdict_is_on_every_criterion_if_more_than_criteria_changed(settled, trial, change):
    settled(4)
    flags = ["--model", change["model"]] if "model" in change else []
    found = trial(*flags, spec=spec_text(change.get("guidance", "Be fair."), tone="Right in 71%."))
    assert found["judgement"]["criteria"] == list(CRITERIA)


def test_an_undecided_trial_says_how_many_items_would_decide_it(settled, trial, cli):
    settled(8)
    needed = trial("--fail-if-worse", spec=spec_text(tone="Right in 75%."))["judgement"]["needed"]
    printed = cli("trial", "settled.json", "--spec", "new.toml").stdout
    assert "Verdict: undecided" in printed and f"needs about {needed['items']:,} settled items" in printed
    assert needed["items"] > 8


@pytest.mark.slow
def test_corrections_do_not_hide_the_new_answers(settled, trial, cli):
    """Rating again keeps the corrections, so `compare` finds full agreement with the file that they came from."""
    notes = dict.fromkeys(CRITERIA, "Right in 73%.")
    settled(150, spec=spec_text(**notes))
    new = write("new.toml", spec_text("Be just.", **notes))
    again = [word for number in range(150) for word in ("--rerate", f"i{number}")]
    cli("run", "--from", "settled.json", "--spec", new, *again, "--output", "again.json")
    compared = cli("compare", "again.json", "people.csv", "--json")
    assert json.loads(compared.stdout)["criteria"]["tone"]["weighted_kappa"] == 1
    assert "are not independent" in compared.stderr
    found = trial("--spec", new)
    assert found["verdict"] == "undecided"
    assert (found["judgement"]["baseline"], found["judgement"]["candidate"]) == pytest.approx((0.73, 0.73), abs=0.06)


@pytest.mark.slow
def test_the_baseline_gets_no_credit_for_the_replies_that_the_editors_accepted(rated, trial, cli):
    """Editors who leave most answers alone agree with the stored replies, and so a second plain run looks far worse."""
    notes = dict.fromkeys(CRITERIA, "Right in 55%.")
    rated(150, spec=spec_text(**notes))
    rows = []
    for number, record in enumerate(read("rated.json")["items"]):
        item_id, seen = record["item"]["id"], {key: record["assessment"][key]["score"] for key in CRITERIA}
        kept = seen if number % 5 else {key: right_answer(item_id, key) for key in CRITERIA}
        rows.append({"id": item_id, "author": "desk"} | kept)
    cli("rescore", "rated.json", "--ratings", write_sheet("editors.csv", rows), "--output", "settled.json")
    new = write("new.toml", spec_text("Be just.", **notes))
    plain = []
    for name, spec in (("old.json", "desk.toml"), ("new.json", new)):
        cli("run", "--spec", spec, "--input", "items.csv", "--hide", "gold", "--output", name)
        plain.append(json.loads(cli("compare", name, "editors.csv", "--json").stdout)["criteria"]["tone"]["agreement"])
    assert plain[0] > 0.85 and plain[1] < 0.55
    found = trial("--spec", new)
    assert found["verdict"] == "undecided"
    assert (found["judgement"]["baseline"], found["judgement"]["candidate"]) == pytest.approx((0.44, 0.44), abs=0.07)


@pytest.mark.slow
def test_a_model_that_drops_stories_at_the_gate_is_worse(cli, server, trial):
    cli("run", "--input", write_stories(stories(40)), "--output", "rated.json")
    decisions = [f"s{number:03},{'exclude' if number < 2 else 'sign off'},Ann,Checked." for number in range(40)]
    signed = write("signed.csv", "\n".join(["id,decision,author,reason", *decisions]))
    cli("rescore", "rated.json", "--ratings", signed, "--output", "settled.json")
    server.calls.clear()

    def drops_a_third(call):
        is_dropped = call.stage == "relevance" and call.body["model"] == "gpt-5.4-mini" and int(call.item[1:]) % 3 == 0
        return call.reply(call.output() | {"relevant_to_skynet": False}) if is_dropped else None

    server.script = drops_a_third
    found = trial("--model", "gpt-5.4-mini", "--fail-if-worse", status=3)
    baseline, candidate = found["baseline"], found["candidate"]
    assert (found["verdict"], len(candidate["dropped"]), baseline["dropped"]) == ("worse", 14, [])
    assert found["judgement"]["candidate"] == (40 - 13 - 1) / 40  # of the two that people excluded, it drops one
    assert [len(found["criteria"][key]["broke"]) for key in KEYS] == [13] * 8
    assert candidate["score"]["total"] < found["reference"]["score"]["total"] < baseline["score"]["total"]
    assert candidate["score"]["remaining_seconds"] > baseline["score"]["remaining_seconds"]
    assert baseline["cost_per_1000_usd"] == pytest.approx(baseline["usage"]["bought"]["cost_usd"] / 40 * 1000)
    assert candidate["cost_per_1000_usd"] < baseline["cost_per_1000_usd"] / 2
    assert found["gates_are_worse"] and found["reference"]["is_blind"] is False
    assert {call.stage for call in server.calls} == {"relevance", "scorer"}
    assert (
        "Only the candidate's gates drop 14 stories" in cli("trial", "settled.json", "--model", "gpt-5.4-mini").stdout
    )


def test_a_reference_of_corrected_items_alone_gets_a_caution(rated, cli):
    rated(3, spec=spec_text(tone="Right in 0%."))
    signed = write(
        "signed.csv", f"id,tone,decision,author,reason\ni0,{right_answer('i0', 'tone')},sign off,desk,Read it."
    )
    cli("rescore", "rated.json", "--ratings", signed, "--output", "settled.json")
    assert "If they checked only its mistakes" in cli("trial", "settled.json", "--model", "other").stdout


def test_a_setting_that_changes_no_request_leaves_the_verdict_on_the_reworded_criterion(settled, trial, server):
    settled(3)
    config = write("same.toml", f'base_url = "{server.url}"\nrequest_timeout_seconds = 9.0\nrater.max_iterations = 3')
    assert trial("--config", config, spec=spec_text(tone="Right in 90%."))["judgement"]["criteria"] == ["tone"]


def test_a_new_description_is_a_change_of_wording(settled, trial, cli):
    settled(2)
    assert trial(spec=f'description = "New."\n{spec_text()}')["differs_in"] == ["description"]
    assert "rubricate trial" in cli("diff-profile", "--spec", "new.toml", "--against", "desk.toml", status=1).stdout
