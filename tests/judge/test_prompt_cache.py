"""Requests are laid out so that a provider caches their fixed text, and that layout is no part of their keys."""

import shutil
import time

import pytest

from tests.helpers import FIXTURES, read, stories, substance
from tools.benchmark_cache import stories_like_the_examples
from tools.prompt_cache import PromptCache

MARKED_MODEL = "gpt-5.6-sol"
UNMARKED = "providers.openai = { cache_models = [], cache_from_tokens = 0 }"


@pytest.fixture
def cache(server, monkeypatch):
    """Have the server bill by the rules of caching, and let a run wait for the request that warms the cache."""
    monkeypatch.setattr("engine.judge.backends.warm_up._LONGEST_WAIT", 60)
    server.script = PromptCache(latency=0.03)
    return server.script


@pytest.mark.slow
@pytest.mark.parametrize("model", ["gpt-5.4", MARKED_MODEL])
def test_most_of_the_scorers_input_is_read_from_the_cache(run, cache, model):
    run(stories_like_the_examples(200), "--model", model)
    total, from_cache, _ = cache.totals("scorer")
    assert from_cache / total >= 0.8


@pytest.mark.parametrize("api", ["responses", "chat"])
def test_only_the_first_request_writes_the_fixed_text(run, cache, api):
    result = run(stories(6), "--model", MARKED_MODEL, config=f"api = '{api}'")
    first, *later = [(from_cache, written) for stage, _, from_cache, written in cache.usage if stage == "scorer"]
    assert first[1] >= 1024 and later == [(first[1], 0)] * 5
    total, from_cache, _ = cache.totals()
    assert result["provenance"]["usage"]["bought"]["cached_tokens"] == from_cache
    assert f"{from_cache / total:.1%} of the input tokens that were bought came from" in run.printed


def test_a_long_run_that_read_nothing_from_the_cache_says_so(run, cache):
    run(stories(1), "--model", MARKED_MODEL, config=UNMARKED)
    assert "provider's cache" not in run.printed
    run(stories(8), "--model", MARKED_MODEL, config=UNMARKED)
    assert cache.totals()[1] == 0 and "None of the input came from the provider's cache." in run.printed


def test_a_slow_first_request_holds_the_others_back_only_for_a_while(run, server):
    def script(call):
        deadline = time.monotonic() + 30
        while call.stage == "scorer" and sum(each.stage == "scorer" for each in server.calls) < 3:
            assert time.monotonic() < deadline
            time.sleep(0.005)

    server.script = script
    assert run(stories(3))["complete"] and len(server.calls) == 9


@pytest.mark.parametrize(
    ("provider", "model", "mark"),
    [
        ("azure", "gpt-6", {"prompt_cache_breakpoint": {"mode": "explicit"}}),
        ("openrouter", "anthropic/any", {"cache_control": {"type": "ephemeral"}}),
        ("openrouter", "openai/gpt-5.10", {"cache_control": {"type": "ephemeral"}}),
        ("openrouter", "openai/gpt-5.4", None),
        ("azure", "gpt-5.5", None),
        ("vllm", MARKED_MODEL, None),
    ],
)
def test_each_row_marks_the_models_that_need_it(run, server, provider, model, mark):
    run(stories(1), "--provider", provider, "--model", model)
    call = server.calls[1]
    expected = [{"type": "text", "text": call.instructions, **mark}] if mark else call.instructions
    assert call.body["messages"][0]["content"] == expected
    assert ("prompt_cache_options" in call.body) == bool(mark)


def test_a_server_that_refuses_the_mark_is_told_how_to_leave_it_out(run, cache):
    assert run(stories(1), config="providers.openai.cache_models = ['gpt-5.4']", status=1) is None
    assert "Set cache_models = [] under [providers.openai]" in run.printed


def test_models_that_are_listed_for_a_row_with_no_mark_get_a_note(run, server):
    run(stories(1), "--provider", "litellm", config="providers.litellm.cache_models = ['*']")
    assert run.printed.count("has cache_models but no cache_mark") == 1


def test_replies_that_were_bought_without_the_mark_are_reused_with_it(run, server):
    plain = run(stories(2), "--model", MARKED_MODEL, config=UNMARKED)
    marked = run(stories(3), "--model", MARKED_MODEL)
    assert marked["stories"][:2] == plain["stories"]
    assert ["prompt_cache_options" in call.body for call in server.calls] == [False] * 6 + [True] * 3


@pytest.mark.parametrize("provider", ["openai", "azure", "openrouter"])
def test_a_store_from_before_the_mark_answers_a_whole_run(run, provider):
    shutil.copytree(FIXTURES / "gpt-5.6", "old")
    flags = ["--config", "old/config.toml", "--provider", provider, "--store", "old/replies.sqlite", "--offline"]
    result, earlier = run("old/stories.json", *flags), read("old/result.json")
    assert result["complete"] and result["provenance"]["usage"]["reused"]["replies"] == 10
    assert [each["assessment"] for each in result["stories"]] == [each["assessment"] for each in earlier["stories"]]
    assert provider != "openai" or substance(result) == substance(earlier)
