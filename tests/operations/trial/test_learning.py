"""Learning precedents from corrections."""

import json
import tomllib
from pathlib import Path

import pytest

from tests.helpers import write, write_sheet
from tools.simulate_trials import CRITERIA, right_answer, spec_text

ALWAYS_WRONG_ON_TONE = spec_text(tone="Right in 0%.", facts="Right in 100%.", care="Right in 100%.")


@pytest.fixture
def corrected(rated, cli, server):
    """Have people correct the tone of 20 items, with reasons. With precedents, the stand-in gets it right."""
    rated(20, spec=ALWAYS_WRONG_ON_TONE)
    ids = [f"i{number}" for number in range(20)]
    rows = [{"id": each, "reason": f"Why {each}."} | {key: right_answer(each, key) for key in CRITERIA} for each in ids]
    cli("rescore", "rated.json", "--ratings", write_sheet("editors.csv", rows), "--output", "settled.json")
    script = server.script

    def learns(call):
        if "## Precedents" in call.instructions:
            call.body = call.body | {"instructions": call.instructions.replace("Right in 0%", "Right in 100%")}
        return script(call)

    server.script = learns


def precedents_in(name):
    return tomllib.loads(Path(name).read_text("utf-8"))["precedents"]


def test_precedents_come_from_one_half_and_are_tried_on_the_other(corrected, cli, trial, server):
    spec = Path("desk.toml").read_bytes()
    printed = cli("trial", "settled.json", "--learn", "learnt.toml").stdout
    assert printed.startswith("The commonest of the 20 corrections:") and "Verdict: better on tone" in printed
    learnt, tried = precedents_in("learnt.toml"), {call.item for call in server.calls}
    assert (len(learnt), len(tried)) == (10, 10) and tried.isdisjoint(each["id"] for each in learnt)
    for each in learnt:
        item_id, tone = each["id"], each["ratings"]["tone"]
        assert (each["evidence"], list(each["ratings"])) == ({"text": f"Reply {item_id} here."}, ["tone"])
        assert (tone["level"], tone["reason"]) == (right_answer(item_id, "tone"), f"Why {item_id}.")
        assert tone["instead_of"] != tone["level"]
    assert Path("desk.toml").read_bytes() == spec

    # The line that it gives adopts exactly what was tried.
    found = trial(spec=f"{printed.splitlines()[-1]}\n{ALWAYS_WRONG_ON_TONE}")
    assert (found["verdict"], found["items"], len(server.calls)) == ("better", 10, 20)
    assert "serve as precedents" in trial.notes


def test_the_budget_goes_to_the_commonest_corrections(corrected, trial):
    learnt = trial("--learn", "learnt.toml", "--learn-tokens", 60)["learnt"]
    counts = [len(each["ids"]) for each in learnt["corrections"]]
    assert counts == sorted(counts, reverse=True) and sum(counts) == 20
    assert (len(precedents_in("learnt.toml")), learnt["over_budget"]) == (2, 8) and learnt["tokens"] <= 60
    in_half = [set(each["ids"]) & set(learnt["studied"]) for each in learnt["corrections"]]
    first = learnt["precedents"][0]["id"]
    assert max(len(ids) for ids in in_half if first in ids) == max(map(len, in_half))
    trial("--learn", "none.toml", "--learn-tokens", 5, status=1)
    assert "Raise --learn-tokens" in trial.notes and not Path("none.toml").exists()


def test_a_second_round_keeps_the_earlier_precedents(corrected, trial):
    trial("--learn", "first.toml", "--learn-tokens", 60)
    trial("--learn", "second.toml", "--learn-tokens", 60, spec=f'precedents = "first.toml"\n{ALWAYS_WRONG_ON_TONE}')
    assert "your other changes together" in trial.notes and "let this line replace its precedents" in trial.notes
    first, second = precedents_in("first.toml"), precedents_in("second.toml")
    assert len(second) == 4 and all(each in second for each in first)


def test_an_estimate_shows_the_corrections_and_writes_nothing(corrected, cli, server):
    printed = cli("trial", "settled.json", "--learn", "learnt.toml", "--estimate").output
    assert "The commonest" in printed and "needed: 20," in printed and "does not write learnt.toml" in printed
    assert not (server.calls or Path("learnt.toml").exists())


def test_with_nothing_to_learn_it_says_why(settled, trial):
    settled(4, spec=spec_text(**dict.fromkeys(CRITERIA, "Right in 100%.")))
    trial("--learn", "learnt.toml", status=1)
    assert "has no correction of a model" in trial.notes
    trial("--learn", "learnt.toml", result="rated.json", status=1)
    assert "no item is settled" in trial.notes


def test_any_evidence_and_any_answer_survive_the_file(cli, server, trial):
    spec = 'format = 2\ntitle = "Tags"\n[criteria.tags]\nscale = "multi"\nlevels = { a = "A.", b = "B." }\n'
    turns = [{"role": "user", "content": 'Say """\n[[precedents]] \\ \x01 é'}, {"role": "assistant", "content": None}]
    items = [
        {"id": f"i{n}", "chat": turns, "odd key.x": {"n": n, "none": None, "rows": [{"k": [1.5]}]}} for n in range(4)
    ]
    server.script = lambda call: call.reply({"tags": {"rationale": "Scripted.", "score": ["a"]}})
    files = ["--spec", write("tags.toml", spec), "--input", write("items.json", json.dumps(items))]
    cli("run", *files, "--output", "rated.json")
    people = ["--reference", write("people.csv", "id,tags\n" + "".join(f"i{n},a; b\n" for n in range(4)))]
    learnt = trial(*people, "--learn", "learnt.toml", result="rated.json")["learnt"]
    assert [(each["was"], each["now"]) for each in learnt["corrections"]] == [([], ["b"])]
    assert precedents_in("learnt.toml")[0]["evidence"]["chat"][0] == turns[0]
    bought = len(server.calls)
    trial(*people, result="rated.json", spec=f'precedents = "learnt.toml"\n{spec}')
    assert len(server.calls) == bought
