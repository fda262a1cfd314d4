"""The errors that are particular to one provider, and replies that are all cut."""

import pytest

from tests.helpers import by_id, stories, story
from tests.judge.batch_server import BatchServer
from tools.scripted_server import Raw

LONG_TEXT = "The agent read a supplier's mail, rented a server and copied itself there. " * 600


def invalid_json(text):
    error = {"message": "Failed to generate JSON.", "type": "invalid_request_error", "code": "json_validate_failed"}
    return Raw({"error": error | {"failed_generation": text}}, 400)


@pytest.mark.parametrize(("text", "flags"), [('{"trifecta": ', []), ("", []), ("{", ["--batch"])])
def test_groqs_invalid_json_gets_a_correction_and_is_paid_for_once(run, monkeypatch, text, flags):
    with BatchServer() as server:
        monkeypatch.setenv("OPENAI_BASE_URL", server.url)
        server.script = lambda call: invalid_json(text) if (call.stage, len(call.turns)) == ("scorer", 1) else None
        for _ in range(2):
            assert run(stories(1), "--provider", "groq", "--model", "m", *flags)["complete"]
    assert [call.stage for call in server.calls] == ["relevance", "scorer", "scorer", "writer"]
    _, replayed, correction = (turn["content"] for turn in server.calls[2].turns)
    assert replayed.startswith(text) and replayed and "not valid JSON" in correction


@pytest.mark.parametrize(
    ("provider", "status", "words"),
    [
        ("anthropic", 400, "You have reached your specified API usage limits. You will regain access next month."),
        ("anthropic", 400, "You have reached your specified workspace API usage limits."),
        ("gemini", 429, "Your prepayment credits are depleted."),
        ("gemini", 429, "Your project has exceeded its monthly spending cap."),
    ],
)
def test_a_spent_account_stops_the_run_at_its_first_request(run, server, provider, status, words):
    error = {"error": {"code": status, "message": words}}
    server.script = lambda call: Raw([error] if provider == "gemini" else error, status)
    assert run(stories(9), "--provider", provider, "--model", "m", "--concurrency", 1, status=1) is None
    assert len(server.calls) == 1 and words in run.printed


@pytest.mark.parametrize("finish", ["content_filter: PROHIBITED_CONTENT", "SAFETY"])
def test_geminis_safety_block_is_a_refusal(run, server, finish):
    server.script = lambda call: call.reply(choices=[{"finish_reason": finish}]) if call.item == "s001" else None
    records = by_id(run(stories(2), "--provider", "gemini", "--model", "m", status=1))
    assert "refused" in records["s001"]["error"] and finish in records["s001"]["error"]
    assert records["s000"]["assessment"]


def truncated(call):
    return call.reply(choices=[{"finish_reason": "length", "message": {"content": "{"}}], usage=None)


def from_a_cut_prompt(call):
    return call.reply(usage={"prompt_tokens": 4096, "completion_tokens": 50})


def truncated_at_groq(call):
    return invalid_json("max completion tokens reached before generating a valid document")


@pytest.mark.parametrize(
    ("answer", "remedy"),
    [
        (truncated, "max_output_tokens"),
        (truncated_at_groq, "max_output_tokens"),
        (from_a_cut_prompt, "OLLAMA_CONTEXT_LENGTH"),
    ],
)
@pytest.mark.parametrize("stage", ["relevance", "scorer"])
def test_a_run_whose_replies_are_all_cut_stops_early(run, server, answer, remedy, stage):
    server.script = lambda call: answer(call) if call.stage == stage else call.reply(usage=None)
    items = [story(f"s{number}", content=LONG_TEXT) for number in range(20)]
    assert run(items, "--provider", "ollama", status=1) is None
    assert sum(call.stage == stage for call in server.calls) == 5
    assert f"no reply for [{stage}] is whole" in run.printed and remedy in run.printed


def test_cut_replies_do_not_stop_a_model_that_has_given_a_whole_one(run, server):
    server.script = lambda call: truncated(call) if call.item != server.calls[0].item else None
    for _ in range(2):  # the second run sends only the requests that failed
        result = run(stories(9), "--provider", "ollama", status=1)
        assert sum(bool(record["assessment"]) for record in result["stories"]) == 1
