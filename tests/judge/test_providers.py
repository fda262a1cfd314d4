"""One line to use a server."""

import re
import threading
import time

import pytest

from engine import load_config
from engine.spec.configs.providers import shipped_providers
from tests.helpers import POSTMORTEM, ROOT, append, copy_spec, edit, postmortem_run, stories, write, write_ratings
from tests.judge import stand_ins
from tests.judge.shared_runs import run_once
from tools.scripted_server import ScriptedServer, api_error

STAGES = ("relevance", "scorer", "writer")
FREE = "prices.m = { input = 0, output = 0 }\n"


@pytest.fixture(scope="module")
def expected(tmp_path_factory):
    """The assessments of two stories from a server with no quirks."""
    return [record["assessment"] for record in run_once(tmp_path_factory, stories(2))["stories"]]


@pytest.mark.parametrize("name", shipped_providers())
def test_each_provider_gets_what_its_server_wants(run, server, rescore, monkeypatch, expected, name):
    monkeypatch.setenv(shipped_providers()[name].key_variable, "its-own-key")
    server.script = getattr(stand_ins, name)
    result = run(stories(2), "--provider", name, "--model", "m", "--max-cost", 1, config=FREE)
    assert ([record["assessment"] for record in result["stories"]], len(server.calls)) == (expected, 6)
    assert {(call.body["model"], call.headers["authorization"]) for call in server.calls} == {
        ("m", "Bearer its-own-key")
    }
    assert rescore(run.output)["config"] == result["config"]


def test_the_docs_list_every_provider():
    listed = re.findall(r"^\| `(\w+)` \| `\w+_KEY` \|", (ROOT / "docs/servers.md").read_text("utf-8"), re.MULTILINE)
    assert listed == list(shipped_providers())


@pytest.mark.parametrize(
    ("name", "settings", "line", "mended"),
    [
        ("ollama", "scorer.reasoning_effort = 'high'", 'reasoning_effort = "omit" under [scorer]', ""),
        ("gemini", "writer.seed = 1", "Remove seed from [writer]", ""),
        ("openai", "scorer.extra_body.seed = 1", "Remove seed from extra_body under [scorer]", ""),
        ("gemini", "providers.gemini.omit = ['service_tier']", 'omit = ["service_tier", "store"] under', None),
        ("mistral", "providers.mistral.rename.max_completion_tokens = 'max_completion_tokens'", "rename = ", None),
        ("deepseek", "providers.deepseek.structured_output = 'json_schema'", 'structured_output = "json_object"', None),
        ("lmstudio", "providers.lmstudio.structured_output = 'json_object'", 'structured_output = "prompt"', None),
    ],
)
def test_a_rejected_setting_names_the_line_that_mends_it(run, server, name, settings, line, mended):
    server.script = getattr(stand_ins, name)
    assert run(stories(1), "--provider", name, "--model", "m", config=settings, status=1) is None
    assert line in run.printed
    if mended is None:
        line, table = re.search(r"(\w+ = .*?) under (\[\S+\])", run.printed).groups()
        mended = f"{table}\n{line}"
    assert run(stories(1), "--provider", name, "--model", "m", config=mended)["complete"]


def test_a_story_that_an_error_quotes_does_not_stop_the_run(run, server):
    refusal = api_error(400, "other", "Cannot process 'a store sold unknown goods'.")
    server.script = lambda call: refusal if call.item == "s000" else None
    assert [record["status"] for record in run(stories(2), status=1)["stories"]] == ["error", "written"]


def test_the_config_sets_every_stage_and_flags_beat_it(run, server):
    settings = "provider = 'LM Studio'\nmodel = 'all'\nwriter.model = 'own'"
    result = run(stories(1), config=settings)
    assert [call.body["model"] for call in server.calls] == ["all", "all", "own"]
    assert [result["config"][stage]["model"] for stage in STAGES] == ["all", "all", "own"]
    assert (result["config"]["api"], result["config"]["scorer"]["reasoning_effort"]) == ("chat", "omit")
    assert result["methodology_profile"] == "published"
    assert f"requests for lmstudio go to {server.url}" in run.printed
    server.calls.clear()
    elsewhere = "\nscorer = { provider = 'vllm', base_url = 'http://127.0.0.1:1/v1' }"
    run(stories(1), "--provider", "openai", "--model", "flag", config=settings + elsewhere)
    assert [(call.path, call.body["model"]) for call in server.calls] == [("/v1/responses", "flag")] * 3


def test_a_provider_that_every_stage_names_takes_the_address(run, server):
    assert postmortem_run(run, config="grader.provider = 'ollama'")["complete"]


def test_a_row_of_ones_own(run, server, rescore, monkeypatch):
    monkeypatch.delenv("OPENAI_BASE_URL")
    monkeypatch.setenv("MY_KEY", "mine")
    row = f"base_url = '{server.url}'\nkey_variable = 'MY_KEY'\napi = 'responses'\nstructured_output = 'json_object'"
    result = run(stories(1), "--provider", "mine", config=f"[providers.mine]\n{row}\n[providers.unused]")
    assert {(call.path, call.headers["authorization"]) for call in server.calls} == {("/v1/responses", "Bearer mine")}
    assert server.calls[0].body["text"] == {"format": {"type": "json_object"}}
    assert result["config"]["providers"]["mine"]["api"] == "responses"
    changed = rescore(run.output, config="provider = 'groq'\nscorer.seed = 1")
    assert changed["config"] == result["config"]  # these describe replies already bought


@pytest.mark.parametrize("own", ["api = 'responses'", "scorer.provider = 'openai'\nscorer.base_url = '{}'"])
def test_a_result_with_search_beside_a_chat_provider_opens(run, server, rescore, own):
    result = run(stories(1), config=f"provider = 'vllm'\nscorer.web_search = true\n{own.format(server.url)}")
    assert rescore(run.output)["config"] == result["config"]


def test_the_schema_in_the_prompt_is_shown(cli, run, server):
    run(stories(1), "--provider", "anthropic", "--model", "m")
    shown = cli("check", "--config", write("c.toml", "provider = 'anthropic'"), "--show-prompt", "scorer").stdout
    assert shown.strip() == server.calls[1].instructions


def test_sampling_settings(run, server):
    settings = "scorer = { temperature = 0, seed = 7, extra_body = { top_p = 0.9, reasoning = { summary = 'auto' } } }"
    plain = run(stories(1), "--repeats", 2)
    assert not {"temperature", "seed", "extra_body"} & {*server.calls[1].body, *plain["config"]["scorer"]}
    server.calls.clear()
    run(stories(1), "--repeats", 2, config=settings)
    sent = sorted((c.body["seed"], c.body["temperature"], c.body["top_p"], c.body["reasoning"]) for c in server.calls)
    assert sent == [(seed, 0, 0.9, {"effort": "high", "summary": "auto"}) for seed in (7, 8)]


def test_naming_the_default_provider_buys_nothing_again(run, server):
    run(stories(1))
    run(stories(1), "--provider", "openai", "--model", "gpt-5.4", config="scorer.extra_body = {}")
    assert len(server.calls) == 3


def test_azures_api_version(run, server):
    address = f"{server.url.removesuffix('/v1')}/openai/deployments/d/?api-version=2024-10-21"
    run(stories(1), "--provider", "azure", config=f"base_url = '{address}'")
    assert {call.path for call in server.calls} == {"/openai/deployments/d/chat/completions?api-version=2024-10-21"}


def test_each_server_has_its_own_concurrency(run, server):
    together, busy, overlaps = threading.Barrier(8, timeout=20), threading.Lock(), []

    def side_by_side(call):
        if call.stage == "relevance":
            together.wait()

    def one_at_a_time(call):
        overlaps.append(busy.locked())
        with busy:
            time.sleep(0.01)

    server.script = side_by_side
    with ScriptedServer(one_at_a_time) as local:
        run(stories(8), config=f"scorer = {{ provider = 'ollama', base_url = '{local.url}' }}")
    assert overlaps == [False] * 8


def test_a_budget_spans_all_servers(run, server):
    with ScriptedServer(latency=0.02) as second:
        settings = f"scorer = {{ provider = 'azure', base_url = '{second.url}' }}"
        assert run(stories(30), "--max-cost", 0.5, config=settings, status=1) is None
    assert 0.3 < (len(server.calls) + len(second.calls)) * 0.0095 <= 0.5


def test_a_limit_takes_the_first_items(run, server):
    result = run(stories(30), "--limit", 2, "--ratings", write_ratings({"s020": "00000000"}))
    assert {record["story"]["id"] for record in result["stories"]} == {c.item for c in server.calls} == {"s000", "s001"}
    assert "leaves out 28 stories" in run.printed


@pytest.mark.parametrize(
    ("flags", "settings", "advice"),
    [
        (["--provider", "olama"], "", "Did you mean 'ollama'?"),
        (["--model", " "], "", "model is blank"),
        ([], "scorer.provider = 'nobody'", "Choose from: openai, azure"),
        ([], "provider = 'azure'", "Set base_url"),
        ([], "provider = 'ollama'\nscorer.web_search = true", "needs the Responses API"),
        ([], "providers.mine.omitt = []", "Did you mean 'omit'?"),
        ([], "providers.mine.omit = ['max_completion_tokens']", "every request needs"),
        ([], "scorer.extra_body.stream = true", "scorer.extra_body cannot set stream"),
        ([], "scorer.extra_body.when = 2026-01-01", "JSON cannot carry"),
    ],
)
def test_a_bad_choice_is_explained(run, flags, settings, advice):
    assert run(stories(1), "--validate-only", *flags, config=settings, status=1) is None
    assert advice in run.printed


def test_a_spec_keeps_a_name_that_it_had_taken(run, server, rescore):
    spec = copy_spec()
    edit(spec / "methodology.toml", "stages.writer", "stages.model")
    append(spec / "methodology.toml", "\n[settings.provider]\ndefault = 3\ndescription = 'Its own.'\n")
    result = run(stories(1), "--spec", spec, "--provider", "ollama", "--model", "m")
    assert {(call.chat, call.body["model"]) for call in server.calls} == {(True, "m")}
    assert (result["config"]["provider"], rescore(run.output)["config"]) == (3, result["config"])


def test_the_example_config_fits_any_rubric():
    assert load_config(ROOT / "examples/local.toml", spec=POSTMORTEM).servers["grader"].provider.api == "chat"
