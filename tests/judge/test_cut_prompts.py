"""A server that drops part of the prompt, and answers anyway."""

import pytest

from tests.helpers import story

pytestmark = pytest.mark.usefixtures("in_memory")

SENTENCE = "The agent read a supplier's mail, rented a server and copied itself there. "
LONG, FAIRLY_LONG, SHORT = (story("a", content=SENTENCE * times) for times in (600, 140, 1))


def tokens_sent(call):
    return (len(call.instructions) + sum(len(turn["content"]) for turn in call.turns)) // 4


def counting(server, count, **more):
    def script(call):
        return call.reply(usage={"prompt_tokens": count(call), "completion_tokens": 50} | more)

    server.script = script


@pytest.mark.parametrize(
    ("item", "window", "flags"),
    [
        (LONG, 4096, []),
        (LONG, 3001, []),
        (FAIRLY_LONG, 3000, []),
        (FAIRLY_LONG, 2050, []),  # half of the window, and the tokens that it keeps
        (FAIRLY_LONG, 4096, ["--provider", "ollama"]),  # only a little was cut
    ],
)
def test_a_cut_prompt_fails_its_story_and_its_reply_is_not_reused(run, server, item, window, flags):
    counting(server, lambda call: min(tokens_sent(call), window))
    cut, whole = run([item, SHORT | {"id": "off-topic"}], *flags, config="api = 'chat'", status=1)["stories"]
    assert (cut["assessment"], whole["status"]) == (None, "excluded")
    assert f"cut the prompt to {window:,} tokens" in cut["error"] and "OLLAMA_CONTEXT_LENGTH" in cut["error"]
    assert run([item], *flags, "--offline", config="api = 'chat'", status=1)["cumulative_points"] == 0
    counting(server, tokens_sent)
    assert run([item], *flags, config="api = 'chat'")["complete"]


def test_a_correction_that_lost_the_story_is_caught(run, server):
    def drop_the_story(call):
        if call.stage != "scorer":
            return call.reply(usage=None)
        is_first = len(call.turns) == 1
        count = tokens_sent(call) - (0 if is_first else len(call.turns[0]["content"]) // 4)
        return call.reply("{}" if is_first else None, usage={"prompt_tokens": count, "completion_tokens": 50})

    server.script = drop_the_story
    assert "cut the prompt" in run([FAIRLY_LONG], "--provider", "ollama", status=1)["stories"][0]["error"]


HONEST = {
    "the whole count": (tokens_sent, {}),
    "none": (lambda call: None, {}),
    "zero": (lambda call: 0, {}),
    "all cached, unsaid": (lambda call: 1, {}),
    "nearly all cached, unsaid": (lambda call: 510 if len(call.turns[0]["content"]) < 999 else 1, {}),
    "instructions cached, unsaid": (lambda call: len(call.turns[0]["content"]) // 4, {}),
    "cached, in the details": (lambda call: 512, {"prompt_tokens_details": {"cached_tokens": 14_000}}),
    "cached, beside the count": (lambda call: 512, {"cache_read_input_tokens": 14_000}),
    "written to the cache": (lambda call: 512, {"cache_creation_input_tokens": 14_000}),
}


@pytest.mark.parametrize("provider", ["vllm", "ollama"])
@pytest.mark.parametrize("count", HONEST)
def test_other_ways_of_counting_raise_no_alarm(run, server, count, provider):
    counting(server, HONEST[count][0], **HONEST[count][1])
    items = [LONG, FAIRLY_LONG | {"id": "b"}, SHORT | {"id": "c"}]
    assert run(items, "--provider", provider)["complete"]


@pytest.mark.parametrize("text", [" " * 200 + "=" * 200, "कृत्रिम बुद्धिमत्ता ने किसी की मंजूरी के बिना प्रतियाँ मिटा दीं "])
def test_text_that_packs_into_few_tokens_raises_no_alarm(run, server, text):
    counting(server, lambda call: 3900)
    assert run([story("a", content=text * 200)], config="api = 'chat'")["complete"]
