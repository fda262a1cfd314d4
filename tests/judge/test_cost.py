import json
import re
from pathlib import Path

import pytest

from tests.helpers import stories, write, write_stories
from tools.scripted_server import api_error

A_REPLY = (2000 * 2.5 + 300 * 15) / 1e6
UNLISTED = "".join(f"[{stage}]\nmodel = 'homebrew'\n" for stage in ("relevance", "scorer", "writer"))


def usage(result, part="bought"):
    return result["provenance"]["usage"][part]


def test_every_attempt_is_counted(run, server):
    server.script = lambda call: call.reply("{}") if call.stage == "writer" else None
    result = run(stories(1), status=1)
    assert [usage(result)[key] for key in ("replies", "input_tokens", "output_tokens", "cost_usd")] == [
        4,
        8000,
        1200,
        0.038,
    ]
    assert [attempt["cost_usd"] for attempt in result["provenance"]["items"]["s000"]["attempts"]] == [A_REPLY] * 4
    assert "$0.0380" in run.printed


def test_the_price_follows_the_reply(run, server):
    cached = {"input_tokens": 2000, "input_tokens_details": {"cached_tokens": 1000}, "output_tokens": 300}
    changes = {"scorer": {"service_tier": "default"}, "writer": {"service_tier": "default", "usage": cached}}
    server.script = lambda call: call.reply(**changes.get(call.stage, {}))
    attempts = run(stories(1), config="service_tier = 'flex'")["provenance"]["items"]["s000"]["attempts"]
    assert [attempt["cost_usd"] for attempt in attempts] == [A_REPLY / 2, A_REPLY, 0.00725]
    assert {call.body["service_tier"] for call in server.calls} == {"flex"}


def test_an_unknown_price_is_unknown_until_the_config_gives_it(run, server, rescore):
    assert run(stories(1), "--max-cost", 5, config=UNLISTED, status=1) is None
    assert ("price of homebrew is unknown" in run.printed, server.calls) == (True, [])
    run(stories(1), "--estimate", config=UNLISTED)
    assert "Price: unknown" in run.printed
    assert usage(run(stories(1), config=UNLISTED))["cost_usd"] is None
    assert "cost unknown" in run.printed
    priced = run(stories(1), config=UNLISTED + "[prices.homebrew]\ninput = 1\noutput = 10")
    assert usage(priced, "reused")["cost_usd"] == 0.015
    assert rescore(run.output)["config"] == priced["config"]


def test_the_estimate_brackets_the_cost_and_makes_no_request(cli, run, server):
    def estimate(*flags):
        return cli("run", "--input", write_stories(stories(10)), "--estimate", *flags).output

    printed = estimate()
    assert "10 to 30, or up to 60" in printed
    assert "10 to 20" in estimate("--config", write("c.toml", "write_reports = false"))
    assert (server.calls, Path(".rubricate").exists()) == ([], False)
    run(stories(6))
    assert "4 to 12" in estimate()
    low, high = map(float, re.findall(r"\$([\d.]+\d)", printed))
    assert low < usage(run(stories(10)), "total")["cost_usd"] < high
    assert estimate().startswith("0 calls")


@pytest.mark.parametrize("tokens", [{"input_tokens": 900, "output_tokens": 8192}, None])
def test_the_budget_holds_with_requests_in_flight_and_can_be_resumed(run, server, tokens):
    server.script, server.latency = (lambda call: call.reply(usage=tokens)), 0.02
    assert run(stories(10), "--max-cost", 1, status=1) is None
    assert 0.7 < len(server.calls) * (900 * 2.5 + 8192 * 15) / 1e6 <= 1
    assert (run(stories(10), "--max-cost", 5)["complete"], len(server.calls)) == (True, 30)


def test_prompts_share_a_prefix_that_can_be_cached(run, server):
    run(stories(3))
    assert len({(call.stage, str(call.body | {"input": None})) for call in server.calls}) == 3


def test_a_model_that_answers_under_another_name_is_not_given_the_asked_ones_price(run, server):
    server.script = lambda call: call.reply(model="homebrew.gguf")
    assert usage(run(stories(1), "--max-cost", 9))["cost_usd"] is None
    assert {call.body["service_tier"] for call in server.calls} == {"default"}


def costs(result):
    return [attempt["cost_usd"] for attempt in result["provenance"]["items"]["s000"]["attempts"]]


def test_cache_writes_are_priced_and_kept_within_the_budget(run, server):
    def written_to_the_cache(call):
        given = len(json.dumps(call.body)) - 500
        bills.append((given * 5 * 1.25 + 10 * 30) / 1e6)
        details = {"cached_tokens": 0, "cache_write_tokens": given}
        return call.reply(usage={"input_tokens": given, "input_tokens_details": details, "output_tokens": 10})

    bills, server.script = [], written_to_the_cache
    settings = "".join(f"[{stage}]\nmax_output_tokens = 11\n" for stage in ("relevance", "scorer", "writer"))
    assert run(stories(30), "--model", "gpt-5.6", "--max-cost", 1, config=settings, status=1) is None
    assert 0.9 < sum(bills) <= 1
    bills.clear()
    assert costs(run(stories(1), "--model", "gpt-5.6", "--no-store")) == pytest.approx(bills)


@pytest.mark.parametrize(
    ("counts", "cost"),
    [
        ({"prompt_tokens": 2000, "prompt_tokens_details": {"cached_tokens": 1000, "cache_write_tokens": 500}}, 1600),
        ({"prompt_tokens": 500, "prompt_tokens_details": {"cached_tokens": 1000, "cache_write_tokens": 500}}, 1600),
        ({"prompt_tokens": 2000, "cache_read_input_tokens": 1000, "cache_creation_input_tokens": 500}, 3100),
        ({"prompt_tokens": 2000, "prompt_cache_hit_tokens": 1000}, 1100),
        ({"prompt_tokens": 2000, "total_tokens": 2100}, 3000),  # thinking that is only in the total
    ],
)
def test_each_way_of_counting(run, server, counts, cost):
    server.script = lambda call: call.reply(usage=counts | {"completion_tokens": 0})
    prices = "api = 'chat'\nprices.m = { input = 1, cached_input = 0.1, cache_write = 2, output = 10 }"
    assert costs(run(stories(1), "--model", "m", config=prices)) == [cost / 1e6] * 3


@pytest.mark.parametrize("lost", ["504", "failed"])
def test_a_billed_error_counts_towards_the_budget(run, server, lost):
    most = {"input_tokens": 2000, "output_tokens": 8000}
    failure = {"504": lambda call: api_error(504, "timeout"), "failed": lambda c: c.reply(status="failed", usage=most)}
    server.script = lambda call: failure[lost](call) if len(server.calls) % 2 else call.reply(usage=most)
    assert run(stories(30), "--max-cost", 3, "--concurrency", 1, status=1) is None
    assert 2.5 < len(server.calls) * (2000 * 2.5 + 8000 * 15) / 1e6 <= 3


def test_a_failed_reply_is_counted_in_the_usage(run, server):
    server.script = lambda call: call.reply(status="failed") if len(server.calls) == 1 else None
    result = run(stories(1))
    assert (costs(result), result["provenance"]["usage"]["lost_requests"]) == ([A_REPLY] * 4, 0)


def test_only_search_actions_are_charged(run, server):
    actions = ["search", "open_page", "find_in_page", "search"]
    calls = [{"type": "web_search_call", "status": "completed", "action": {"type": action}} for action in actions]
    server.script = lambda call: call.stage == "scorer" and call.reply(output=[*calls, *call.reply()["output"]])
    assert costs(run(stories(1), config="scorer.web_search = true"))[1] == pytest.approx(A_REPLY + 2 * 0.01)


@pytest.mark.parametrize(
    ("flags", "cost"),
    [
        (["--model", "openai/gpt-5.4"], A_REPLY),
        (["--model", "openai/gpt-5.4", "--provider", "openrouter"], A_REPLY),
        (["--model", "openai/gpt-5.4", "--provider", "litellm"], A_REPLY),
        (["--model", "claude-sonnet-4-5", "--provider", "anthropic"], (2000 * 3 + 300 * 15) / 1e6),
        (["--model", "gpt-5.4", "--provider", "llama.cpp"], None),
        (["--model", "gpt-oss-20b"], None),
        (["--model", "openai/gpt-oss-20b"], None),
        (["--model", "mistralai/mistral-large-latest"], None),
    ],
)
def test_whose_list_price_applies(run, server, flags, cost):
    assert costs(run(stories(1), *flags)) == [cost] * 3
