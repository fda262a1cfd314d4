import json
import socket
import threading
import time
from pathlib import Path

import pytest

from engine.judge.backends.faults import classify
from engine.judge.backends.pacing import Pacer
from tests.helpers import stories, story
from tools.scripted_server import Raw, api_error, message

REFUSAL = message("") | {"content": [{"type": "refusal", "refusal": "No."}]}
AT_THE_LIMIT = {"input_tokens": 1, "output_tokens": 8192}


def text_of(call):
    return json.dumps(call.output())


COSTLY = {
    "html": (lambda call: Raw("<html>Sign in</html>", headers={"content-type": "text/html"}), "in place of a reply"),
    "array": (lambda call: Raw("[]"), "in place of a reply"),
    "null output": (lambda call: call.reply(output=None), "holds no answer"),
    "odd output": (
        lambda call: call.reply(output=[1, {"type": "message", "content": "x"}], usage=3),
        "holds no answer",
    ),
    "refusal": (lambda call: call.reply(output=[REFUSAL]), "refused: 'No.'"),
    "truncated": (
        lambda call: call.reply(status="incomplete", incomplete_details={"reason": "max_output_tokens"}),
        "cut off",
    ),
    "silently truncated": (lambda call: call.reply(text_of(call)[:50], usage=AT_THE_LIMIT), "cut off"),
    "failed": (lambda call: call.reply(status="failed", error={"message": "Boom \ud800"}), "Boom"),
    "escaped surrogate": (lambda call: call.reply(call.output() | {"scoring_notes": "\ud800"}), "lone surrogate"),
    "bare surrogate": (lambda call: call.reply(text_of(call).replace("Scripted", "\ud800")), "lone surrogate"),
    "repeated key": (lambda call: call.reply('{"scoring_notes": "x", ' + text_of(call)[1:]), "is repeated"),
    "deep": (lambda call: call.reply("[" * 100_000), "nested"),
    "400": (lambda call: api_error(400, "context_length_exceeded"), "HTTP 400"),
    "firewall": (lambda call: Raw("<html>Blocked</html>", 403), "HTTP 403"),
    "500": (lambda call: api_error(500, "server_error", retry_after="0"), "HTTP 500"),
    "too large": (lambda call: api_error(429, "rate_limit_exceeded", "Request too large for it"), "too large"),
    "hung up": (lambda call: Raw("", status=0), "connection broke"),
    "not HTTP": (lambda call: Raw("", status=-1), "connection broke"),
    "torn": (lambda call: Raw("{", headers={"content-length": "9", "connection": "close"}), "connection broke"),
}
FREE = {
    "commentary": lambda call: call.reply(
        output=[message("Hm.", phase="commentary"), message(text_of(call), phase="final_answer")]
    ),
    "unknown items": lambda call: call.reply(
        output=[{"type": "novelty"}, message(text_of(call)), {"type": "reasoning"}]
    ),
    "fenced in a line": lambda call: call.reply(f"Here: ```JSON\r\n{text_of(call)}\r\n``` Done."),
    "fenced": lambda call: call.reply(f"Here it is:\n```json\n{text_of(call)}\n```"),
    "no usage": lambda call: call.reply(usage=None),
    "odd envelope": lambda call: call.reply(id="\ud800", usage={"input_tokens": float("nan"), "output_tokens": "2"}),
}


@pytest.mark.parametrize("fault", COSTLY)
def test_a_fault_costs_only_its_own_story(run, server, fault):
    script, cause = COSTLY[fault]
    server.script = lambda call: script(call) if (call.item, call.stage) == ("a", "scorer") else None
    failed, other = run([story("a"), story("b")], config="api_max_retries = 1", status=1)["stories"]
    assert (failed["assessment"], other["status"]) == (None, "written")
    assert failed["error"].startswith("scorer: ") and cause in failed["error"]
    server.script = lambda call: None
    assert run([story("a"), story("b")])["complete"]


@pytest.mark.parametrize("oddity", FREE)
def test_an_oddity_costs_nothing(run, server, oddity):
    server.script = FREE[oddity]
    assert (run(stories(1))["stories"][0]["status"], len(server.calls)) == ("written", 3)


@pytest.mark.parametrize(
    ("answer", "advice"),
    [
        (api_error(401, "invalid_api_key"), "OPENAI_API_KEY"),
        (api_error(404, "model_not_found"), "'gpt-5.4'"),
        (api_error(400, "model_not_found"), "'gpt-5.4'"),
        (api_error(400, "unsupported_parameter"), "reasoning_effort"),
        (api_error(429, "insufficient_quota"), "quota"),
        (api_error(429, "project_spend_limit_exceeded"), "quota"),
        (Raw({"status": "failed", "error": {"code": "insufficient_quota"}}), "quota"),
        (api_error(429, "rate_limit_exceeded", retry_after="86400"), "rate limit"),
    ],
)
def test_a_fault_of_the_whole_run_stops_it_at_once(run, server, answer, advice):
    server.script = lambda call: answer
    assert run(stories(50), "--concurrency", 4, status=1) is None
    assert len(server.calls) <= 4
    assert advice in run.printed and "run the same command" in run.printed
    assert "no new reply came in" in run.printed and "are kept" not in run.printed


def test_a_dead_server_stops_the_run(run, server):
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        settings = f"api_max_retries = 1\nbase_url = 'http://127.0.0.1:{unheard.getsockname()[1]}/v1'"
        assert run(stories(50), config=settings, status=1) is None
    assert "cannot be reached" in run.printed
    server.script = lambda call: api_error(502, "bad_gateway", retry_after="0")
    assert run(stories(50), "--concurrency", 4, status=1) is None
    assert len({call.item for call in server.calls}) <= 8


def test_the_timeout_bounds_a_dripping_reply(run, server):
    server.script = lambda call: Raw(call.reply(), drip_seconds=0.05) if call.item == "a" else None
    slow, other = run([story("a"), story("b")], config="request_timeout_seconds = 1\napi_max_retries = 0", status=1)[
        "stories"
    ]
    assert ("within 1 seconds" in slow["error"], other["status"]) == (True, "written")
    assert "1 request got no reply" in run.printed


def test_a_key_reaches_no_file_and_no_message(run, server, monkeypatch):
    key = "sk-test-0123456789abcdef"
    monkeypatch.setenv("OPENAI_API_KEY", key)
    echoes = {"a": Raw(f"<p>{key}</p>"), "b": api_error(400, "bad", key)}
    server.script = lambda call: echoes.get(call.item)
    run([story("a"), story("b"), story("c")], status=1)
    assert server.calls[0].authorization == f"Bearer {key}"
    assert key not in run.printed
    assert not any(key.encode() in path.read_bytes() for path in Path().rglob("*") if path.is_file())


def test_everyone_waits_out_a_retry_after_and_no_story_is_lost(run, server):
    lock, refused_at = threading.Lock(), []

    def limit(call):
        with lock:
            if len(server.calls) > 20 and not refused_at:
                refused_at.append(time.monotonic())
            if refused_at and call.at < refused_at[0] + 1:
                return api_error(429, "rate_limit_exceeded", retry_after="1")
        return None

    server.script = limit
    assert run(stories(30), "--concurrency", 8, config="api_max_retries = 0")["complete"]
    assert 90 < len(server.calls) <= 90 + 8


@pytest.mark.parametrize(
    ("headers", "seconds"),
    [
        ({"retry-after-ms": "1500", "retry-after": "9"}, 1.5),
        ({"retry-after-ms": "soon", "retry-after": "9"}, 9),
        ({"retry-after": "Thu, 01 Jan 1970 00:00:00 GMT"}, 0),
        ({"retry-after": "nan"}, None),
        ({}, None),
    ],
)
def test_how_long_a_server_asks_us_to_wait(headers, seconds):
    assert classify(429, "", "model", headers).retry_after == seconds


def test_the_pace_halves_once_a_wave_and_recovers():
    def limit():
        return sum(pacer.allows(out, now=1e9) for out in range(100))

    pacer = Pacer(64)
    assert all(pacer.refused(sent_at=0, now=1, retry_after=2) for _ in range(64))
    assert (limit(), pacer.allows(0, now=2.9), pacer.allows(0, now=3)) == (32, False, True)
    for _ in range(200):
        pacer.succeeded()
    assert limit() == 64
    verdicts = [pacer.refused(sent_at=10 + wave, now=10.5 + wave, retry_after=None) for wave in range(13)]
    assert (limit(), verdicts[-2:]) == (1, [True, False])


@pytest.mark.parametrize(("status", "number"), [(400, 50), (502, 4)])
def test_a_server_that_fails_everything_from_the_start_gives_no_result(run, server, status, number):
    server.script = lambda call: api_error(status, "other", retry_after="0")
    assert run(stories(number), "--concurrency", 4, status=1) is None
    assert ("every request is failing" in run.printed, len({call.item for call in server.calls}) <= 6) == (True, True)


def test_stories_that_always_fail_do_not_withhold_the_result_of_a_rerun(run, server):
    server.script = lambda call: call.stage == "writer" and call.item < "s008" and api_error(500, "x", retry_after="0")
    for _ in range(2):
        assert sum(record["status"] == "error" for record in run(stories(12), status=1)["stories"]) == 8


def test_a_broken_certificate_setting_is_named(run, server, monkeypatch):
    monkeypatch.setenv("SSL_CERT_FILE", "absent.pem")
    assert run(stories(1), status=1) is None
    assert "SSL_CERT_FILE" in run.printed
