import re
from pathlib import Path

import pytest

from tests.helpers import stories, write, write_stories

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
