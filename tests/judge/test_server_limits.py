"""What a provider's row says that its server cannot take is refused, or left out, before anything is sent."""

import json
import re

import pytest

from engine.spec.schemas import schema_size
from tests.helpers import stories, write
from tests.judge import stand_ins

PANEL = "scorer.panel = [{ model = 'gpt-5.4' }, { model = 'unheard-of' }]\n"


@pytest.mark.parametrize("provider", ["openai", "azure", "gemini", "openrouter", "litellm"])
def test_flex_is_sent_where_it_is_offered(run, server, provider):
    run(stories(1), "--provider", provider, "--model", "m", config="service_tier = 'flex'")
    assert [call.body["service_tier"] for call in server.calls] == ["flex"] * 3
    run(stories(1), "--provider", provider, "--model", "m")
    assert len(server.calls) == 3


@pytest.mark.parametrize(
    ("provider", "tier"),
    [("anthropic", "flex"), ("groq", "flex"), ("ollama", "flex"), ("azure", "priority"), ("deepseek", "priority")],
)
def test_a_tier_that_a_server_lacks_is_refused(run, server, provider, tier):
    flags, settings = ["--provider", provider, "--model", "m"], f"service_tier = '{tier}'\n"
    assert (run(stories(1), *flags, config=settings, status=1), server.calls) == (None, [])
    assert f'{provider} does not take service_tier = "{tier}"' in run.printed
    run(stories(1), *flags, config=f"{settings}providers.{provider}.tiers = ['{tier}']")
    assert server.calls[0].body["service_tier"] == tier


@pytest.mark.parametrize("provider", ["anthropic", "gemini", "openrouter", "mistral", "vllm"])
@pytest.mark.parametrize("more", [[], ["--estimate"]])
def test_a_batch_is_neither_uploaded_nor_priced_for_a_server_that_takes_none(run, server, provider, more):
    routes = []
    server.route = lambda *request: routes.append(request)
    assert run(stories(1), "--provider", provider, "--model", "m", "--batch", *more, status=1) is None
    assert (routes, "$" in run.printed) == ([], False)
    assert f"{provider} does not take --batch" in run.printed


def test_one_provider_of_several_can_be_let_off_the_tier(run, server):
    settings = f"service_tier = 'flex'\nrelevance = {{ provider = 'vllm', base_url = '{server.url}' }}\n"
    run(stories(1), config=settings, status=1)
    line, table = re.search(r"(omit = .*?) under (\[\S+\])", run.printed).groups()
    run(stories(1), config=f"{settings}{table}\n{line}")
    assert [call.body.get("service_tier") for call in server.calls] == [None, "flex", "flex"]
    assert run.printed.count("omits service_tier") == 1


def test_a_hosted_provider_is_not_sent_another_providers_default_model(run, server):
    assert (run(stories(1), "--provider", "anthropic", status=1), server.calls) == (None, [])
    assert "anthropic has no model gpt-5.4" in run.printed and "--model" in run.printed
    run(stories(1), "--provider", "anthropic", "--estimate", status=1)
    assert "anthropic has no model gpt-5.4" in run.printed
    assert run(stories(1), "--provider", "anthropic", "--model", "gpt-5.4")["complete"]
    assert run(stories(1), "--provider", "anthropic")["complete"]  # all of its replies are stored


def test_a_stage_that_is_turned_off_needs_no_model(run, server):
    settings = "provider = 'anthropic'\nwrite_reports = false\nrelevance.model = 'm'\nscorer.model = 'm'"
    assert run(stories(1), config=settings)["complete"] and len(server.calls) == 2


def test_an_estimate_prices_the_members_that_have_a_price(run, server):
    run(stories(2), "--estimate", config=PANEL)
    assert "Price of gpt-5.4 alone: $0." in run.printed
    assert "Price of the rest: unknown. Add a price for unheard-of" in run.printed


def test_a_cost_limit_with_an_unpriced_member_is_refused_before_any_request(run, server):
    assert (run(stories(2), "--max-cost", 5, config=PANEL, status=1), server.calls) == (None, [])
    assert '[prices."unheard-of"]' in run.printed
    run(stories(2), config=PANEL)
    assert run(stories(2), "--max-cost", 5, config=PANEL)["complete"]  # all of its replies are stored


def checklist(criteria):
    rubric = [{"criterion": f"It makes point {number}.", "points": 1} for number in range(criteria)]
    return write("items.jsonl", json.dumps({"id": "a", "prompt": "Why?", "response": "Because.", "rubrics": rubric}))


def test_azure_gets_no_keyword_that_it_refuses_and_the_reply_is_still_held_to_it(run, server, monkeypatch):
    def script(call):
        is_first_try = call.stage == "relevance" and len(call.turns) == 1
        return stand_ins.azure(call) or (call.reply(call.output() | {"relevance_score": 99}) if is_first_try else None)

    server.script = script
    monkeypatch.setenv("AZURE_OPENAI_API_KEY", "its-own-key")
    assert run(stories(1), "--provider", "azure")["complete"]
    assert "maximum" not in json.dumps(server.calls[0].schema)
    assert "99" in server.calls[1].turns[-1]["content"] and len(server.calls) == 4


@pytest.mark.parametrize(("criteria", "reply_format"), [(5, "json_schema"), (60, "json_object")])
def test_a_schema_that_is_too_large_for_azure_goes_in_the_prompt(run, server, monkeypatch, criteria, reply_format):
    monkeypatch.setenv("AZURE_OPENAI_API_KEY", "its-own-key")
    flags = ["--spec", "checklist", "--provider", "azure"]
    server.script = stand_ins.azure
    assert run(checklist(criteria), *flags)["complete"]
    [call] = server.calls
    assert call.body["response_format"]["type"] == reply_format
    assert (schema_size(call.schema)[0] > 100) == (reply_format == "json_object")
    no_limits = "providers.azure = { schema_omit = [], schema_max_properties = 0 }"
    assert run(checklist(criteria), *flags, "--offline", config=no_limits)["complete"]
