import json
import re
from collections import Counter
from contextlib import ExitStack
from pathlib import Path

import pytest

from tests.helpers import FIXTURES, KEYS, by_id, read, read_sheet, story, substance, write, write_ratings, write_stories
from tests.judge.batch_server import BatchServer
from tools.scripted_server import ScriptedServer, api_error

SAYS = {  # by model, for each story
    "a": {"calm": "11100000", "split": "00000000"},
    "b": {"calm": "11100000", "split": "00020000"},
    "c": {"calm": "11100000", "split": "00010000"},
    "d": {"calm": "11100000", "split": "00020000"},
}
STORIES = [story("calm"), story("split")]


def rate(call):
    if call.stage != "scorer":
        return None
    model, output = call.body["model"], call.output()
    ratings = dict(zip(KEYS, map(int, SAYS[model][call.item]), strict=True))
    for group in ("trifecta", "amplifiers"):
        output[group] = {key: {"score": ratings[key], "rationale": f"So says {model}."} for key in output[group]}
    return call.reply(output)


def panel(models, **more):
    """`more` has further lines, by model."""
    members = (f'[[scorer.panel]]\nmodel = "{model}"\n{more.get(model, "")}\n' for model in models)
    return "write_reports = false\n" + "".join(members)


def asked(server):
    """Of the rating stage since the last look, by model."""
    calls = Counter(call.body["model"] for call in server.calls if call.stage == "scorer")
    server.calls.clear()
    return calls


def failing(models, item="split"):
    def script(call):
        is_refused = call.body["model"] in list(models) and call.item == item
        return api_error(400, "context_length_exceeded") if is_refused else rate(call)

    return script


def scores(result):
    return {name: each["calculation"] and each["calculation"]["total_score"] for name, each in by_id(result).items()}


@pytest.fixture(autouse=True)
def _rating(server):
    server.script = rate


@pytest.fixture
def carry_on(cli):
    def invoke(last, *flags, config=None, status=0):
        invoke.output = Path(f"next-{len(list(Path().glob('next-*')))}.json")
        settings = [] if config is None else ["--config", write("next.toml", config)]
        invoke.printed = cli("run", "--from", last, "--output", invoke.output, *settings, *flags, status=status).output
        return read(invoke.output) if invoke.output.exists() else None

    return invoke


def test_a_panel_has_the_consensus_and_flags_of_repeats_and_keeps_who_said_what(run, rescore, cli):
    result = run(STORIES, "--report", "page.html", config=panel("abc"))
    notes, reliability = result["provenance"]["items"]["split"], result["provenance"]["reliability"]
    assert scores(result) == {"calm": 7, "split": 1}
    assert by_id(result)["split"]["assessment"]["amplifiers"]["governance_vacuum"]["rationale"] == "So says c."
    assert (reliability["needs_review"], reliability["members"]) == (["split"], ["a", "b", "c"])
    assert notes["rated_by"] == {"source": "panel", "members": ["a", "b", "c"]}
    said = {entry["by"]["member"]: entry["ratings"]["governance_vacuum"]["score"] for entry in notes["log"]["entries"]}
    assert said == {"a": 0, "b": 2, "c": 1}
    page = Path("page.html").read_text("utf-8")
    assert "<bdi>a</bdi> gave 0; <bdi>b</bdi> gave 2; <bdi>c</bdi> gave 1." in page
    assert "Rated by a panel of a, b and c (2)" in page
    again = rescore(run.output)
    assert (substance(again), again["provenance"]["items"]) == (substance(result), result["provenance"]["items"])
    cli("report", run.output, "--output", "sheet.csv")
    assert {row["rated_by"] for row in read_sheet("sheet.csv")} == {"a panel of a, b and c"}


def test_members_can_be_compared_with_one_another_and_with_people(run, cli):
    run(STORIES, "--repeats", 2, config=panel("abc"))
    people = write_ratings(SAYS["b"], "people.csv")
    assert json.loads(cli("compare", run.output, people, "--json").stdout)["scores"]["mean_difference"] == 0.5
    found = json.loads(cli("compare", run.output, people, "--members", "--json").stdout)
    assert {rater["name"]: rater["total"] for rater in found["raters"]} == {"a": 7, "b": 9, "c": 8, "people.csv": 9}
    assert "--members" in cli("compare", run.output, status=1).output


def test_each_member_has_its_own_provider_key_and_price(run, server, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "key-for-openai")
    monkeypatch.setenv("ANTHROPIC_API_KEY", "key-for-anthropic")
    prices = "[prices]\na = { input = 1.0, output = 0 }\nb = { input = 10.0, output = 0 }\n"
    with ScriptedServer(rate) as other:
        config = panel("ab", b=f'provider = "anthropic"\nbase_url = "{other.url}"') + prices
        usage = run(STORIES, config=config)["provenance"]["usage"]["members"]
    assert {call.headers["authorization"] for call in server.calls} == {"Bearer key-for-openai"}
    assert {(call.chat, call.headers["authorization"]) for call in other.calls} == {(True, "Bearer key-for-anthropic")}
    assert (asked(server), asked(other)) == ({"a": 2}, {"b": 2})
    assert {name: own["bought"]["cost_usd"] for name, own in usage.items()} == {"a": 0.004, "b": 0.04}
    assert "The panel's b: 2 bought, $0.0400; 0 reused." in run.printed


def test_only_what_is_new_is_bought_whatever_the_order(run, server):
    with ScriptedServer(rate) as other:
        elsewhere = f'provider = "ollama"\nbase_url = "{other.url}"\n'
        run(STORIES, config='[scorer]\nmodel = "a"')
        run(STORIES, config=f'[scorer]\nmodel = "b"\n{elsewhere}')
        assert (asked(server), asked(other)) == ({"a": 2}, {"b": 2})
        run(STORIES, "--estimate", config=panel("cba", b=elsewhere))
        assert re.findall(r"scorer: (\w) +(\d)", run.printed) == [("c", "2")]
        run(STORIES, config=panel("cba", b=elsewhere))
        assert (asked(server), asked(other)) == ({"c": 2}, {})
        result = run(STORIES, "--repeats", 2, config=panel("ab", b=elsewhere))
        assert (asked(server), asked(other)) == ({"a": 2}, {"b": 2})
        assert result["provenance"]["reliability"]["repeats"] == 4


def test_a_member_added_to_an_index_is_all_that_is_bought_and_a_rerate_buys_all(run, carry_on, server):
    run(STORIES, config=panel("ab"))
    asked(server)
    assert scores(carry_on(run.output, config=panel("abd")))["split"] == 0
    assert not asked(server) and "--rerate all" in carry_on.printed
    assert scores(carry_on(carry_on.output, "--rerate", "all"))["split"] == 2
    assert asked(server) == {"d": 2}
    carry_on(carry_on.output, "--rerate", "split")
    assert asked(server) == {"a": 1, "b": 1, "d": 1}


@pytest.mark.slow
def test_a_changed_panel_keeps_its_members_latest_answers(run, carry_on, server, monkeypatch):
    run(STORIES, config=panel("ab"))
    for model in "ab":
        monkeypatch.setitem(SAYS, model, SAYS["a"] | {"calm": "10000000"})
    assert scores(carry_on(run.output, "--rerate", "calm"))["calm"] == 1
    asked(server)
    for members, bought in (("abc", {"c": 2}), ("cba", {}), ("cbad", {"d": 2})):
        assert scores(carry_on(carry_on.output, "--rerate", "all", config=panel(members)))["calm"] == 1
        assert asked(server) == bought


def test_rerating_all_passes_over_what_the_new_panel_has_rated(run, carry_on, server):
    run(STORIES[:1], config=panel("ab"))
    carry_on(run.output, "--input", write_stories(STORIES), config=panel("abc"))
    asked(server)
    carry_on(carry_on.output, "--rerate", "all")
    assert asked(server) == {"c": 1}


def test_another_model_under_a_members_name_is_another_member(run, carry_on, server):
    server.script = failing("b")
    run(STORIES, config=panel("ab", a='name = "x"', b='name = "y"'), status=1)
    asked(server)
    result = carry_on(run.output, config=panel("ca", c='name = "x"', a='name = "y"'))
    assert (asked(server), result["provenance"]["items"]["split"]["stability"]["scores"]) == ({"c": 1}, [1, 0])


def test_a_config_does_not_end_a_panel_by_naming_a_model(run, carry_on, server):
    run(STORIES, config=panel("ab"))
    carry_on(run.output, config='[scorer]\nmodel = "c"')
    assert "panel = []" in carry_on.printed
    asked(server)
    result = carry_on(carry_on.output, "--rerate", "all", config="[scorer]\npanel = []")
    assert (asked(server), result["provenance"]["items"]["calm"]["rated_by"]["model"]) == ({"c": 2}, "c")


def test_a_members_failure_fails_the_story_and_a_rerun_asks_only_that_member(run, carry_on, server):
    server.script = failing("bc")
    result = run(STORIES, config=panel("abc"), status=1)
    assert scores(result) == {"calm": 7, "split": None}
    assert re.search("the panel's b: .* Also the panel's c: ", by_id(result)["split"]["error"])
    assert "[[scorer.panel]] for b" in run.printed
    asked(server)
    server.script = rate
    assert scores(carry_on(run.output, "--no-store"))["split"] == 1
    assert asked(server) == {"b": 1, "c": 1}


@pytest.mark.parametrize(
    ("members", "bought", "score"), [("ac", {}, 0), ("cda", {"d": 1}, 1), ("c", {}, 1), ("cba", {"b": 1}, 1)]
)
def test_nobody_answers_in_a_dropped_members_place(run, carry_on, server, members, bought, score):
    server.script = failing("b")
    run(STORIES, config=panel("abc"), status=1)
    asked(server)
    server.script = rate
    result = carry_on(run.output, config=panel(members))
    entries = result["provenance"]["items"]["split"]["log"]["entries"]
    assert [entry["by"]["member"] for entry in entries if entry.get("round")] == list(members)
    assert (asked(server), scores(result)["split"]) == (bought, score)


def test_a_member_that_cannot_be_asked_stops_the_run_by_name(run, server):
    server.script = lambda call: api_error(404, "model_not_found") if call.body["model"] == "b" else rate(call)
    assert run(STORIES, config=panel("ab"), status=1) is None
    assert "the panel's b: " in run.printed


def test_offline_a_missing_member_leaves_no_smaller_panel(run):
    run(STORIES, config=panel("ab"))
    result = run(STORIES, "--offline", config=panel("abc"), status=1)
    assert all("only 2 of 3 samples" in each["error"] for each in result["stories"])


@pytest.mark.parametrize("provider", ["ollama", "openai"])
def test_a_members_address_is_never_taken_from_a_result(run, carry_on, server, provider):
    with ScriptedServer(rate) as other:
        run(STORIES, config=panel("ab", b=f'provider = "{provider}"\nbase_url = "{other.url}"'))
        asked(other)
        carry_on(run.output, "--rerate", "all", status=1)
        assert "names a server of its own" in carry_on.printed and not other.calls


def test_a_stored_panels_result_opens_whole(rescore):
    stored = read(path := FIXTURES / "audit/panel-result.json")
    again = rescore(path)
    assert substance(again) == substance(stored)
    assert all(again["provenance"][key] == stored["provenance"][key] for key in ("items", "usage", "reliability"))


def test_a_rescore_keeps_the_panel_that_rated(run, rescore):
    result = run(STORIES, config=panel("ab"))
    assert rescore(run.output, config=panel("cd"))["config"] == result["config"]


def test_members_go_to_their_own_batches(run, monkeypatch):
    with ExitStack() as stack:
        first, second = (stack.enter_context(BatchServer()) for _ in range(2))
        first.script = second.script = rate
        monkeypatch.setenv("OPENAI_BASE_URL", first.url)
        result = run(STORIES, "--batch", config=panel("abc", c=f'base_url = "{second.url}"'))
    assert (scores(result)["split"], asked(first), asked(second)) == (1, {"a": 2, "b": 2}, {"c": 2})


def test_the_model_flag_rates_alone_and_says_so(run, server):
    run(STORIES, "--model", "c", config=panel("ab"))
    assert asked(server) == {"c": 2} and "in place of the panel" in run.printed


@pytest.mark.parametrize(
    ("config", "flags", "message"),
    [
        (panel("aa"), [], "has 'a' twice"),
        (panel("a") + '[[scorer.panel]]\nmodel = "a"\nname = "again"', [], "one reply would count twice"),
        ("[[scorer.panel]]\ntemperature = 1", [], "scorer.panel[0].model"),
        (panel("ab", b='provider = "antropic"'), [], "Did you mean 'anthropic'?"),
        (panel("ab", b='extra_body = { api_key = "x" }'), [], "scorer.panel[1].extra_body"),
        (panel("ab", b='provider = "groq"'), ["--provider", "ollama"], "has a server of its own"),
        ('[[writer.panel]]\nmodel = "a"', [], "writer.panel"),
    ],
)
def test_an_unsound_panel_is_refused_before_any_request(run, server, config, flags, message):
    run(STORIES, *flags, config=config, status=1)
    assert message in run.printed and not server.calls
