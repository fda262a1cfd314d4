import gzip
import json
import sqlite3
import threading
import time
import tracemalloc
from contextlib import closing

import pytest

from engine.judge.backends.faults import retry_after
from engine.judge.backends.pacing import Pacer
from tests.helpers import stories, story
from tools.scripted_server import Raw, api_error, message

REFUSAL = message("") | {"content": [{"type": "refusal", "refusal": "No."}]}
FLAGGED = {
    "error": {
        "code": 403,
        "message": "The model requires moderation",
        "metadata": {"reasons": ["violence"], "flagged_input": "The budget has been exceeded"},
    }
}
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
    "flagged": (lambda call: Raw(FLAGGED, 403), "requires moderation; violence"),
    "odd charset": (lambda call: Raw("Odd", 400, {"content-type": "text/plain; charset=utf-16"}), "Odd"),
    "limit": (lambda call: api_error(400, None, "max_tokens is too large"), "max_output_tokens under [scorer]"),
    "detail": (lambda call: Raw({"detail": "Prompt is odd."}, 400), "Prompt is odd."),
    "detail in a list": (lambda call: Raw({"detail": [{"loc": ["body", 0], "msg": "Odd."}]}, 422), "body.0: Odd."),
    "list": (lambda call: Raw([{"error": {"code": 400, "message": "Odd."}}], 400), "Odd."),
    "metadata": (
        lambda call: Raw({"error": {"message": "Provider returned error", "metadata": {"raw": "Odd."}}}, 400),
        "Provider returned error; Odd.",
    ),
    "final error inside 200": (lambda call: Raw({"error": {"code": 400, "message": "Odd."}}), "inside HTTP 200: 'Odd."),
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
        (api_error(400, "unknown_parameter", "Unknown parameter: 'guardrails'."), "refused a setting"),
        (api_error(401, "x", "Bad key sk-ab***yz, or IP not allowed."), "'Bad key … or IP not allowed.'"),
        (api_error(402, "payment_required"), "quota"),
        (Raw({"error": {"message": "Spent 5.01 of 5", "type": "budget_exceeded", "code": "422"}}, 422), "5.01 of 5"),
        (Raw({"error": {"message": "Spent", "type": "budget_exceeded"}}, 429), "budget"),
        (Raw({"error": {"message": "Your credit balance is too low."}}, 400), "credit"),
        (Raw([{"error": {"code": 400, "message": "API key not valid."}}], 400), "OPENAI_API_KEY"),
        (api_error(403, "unsupported_country", "Not in this region."), "Not in this region."),
        (Raw({"error": {"code": 401, "message": "No auth."}}), "OPENAI_API_KEY"),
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


@pytest.mark.slow
def test_the_timeout_bounds_a_dripping_reply(run, server):
    server.script = lambda call: Raw(call.reply(), drip_seconds=0.05) if call.item == "a" else None
    slow, other = run([story("a"), story("b")], config="request_timeout_seconds = 1\napi_max_retries = 0", status=1)[
        "stories"
    ]
    assert ("within 1 seconds" in slow["error"], other["status"]) == (True, "written")
    assert "1 request got no reply" in run.printed


@pytest.mark.slow
@pytest.mark.parametrize("status", [429, 402, 503, 529])
def test_everyone_waits_out_a_retry_after_and_no_story_is_lost(run, server, status):
    lock, refused_at = threading.Lock(), []

    def limit(call):
        with lock:
            if len(server.calls) > 20 and not refused_at:
                refused_at.append(time.monotonic())
            if refused_at and call.at < refused_at[0] + 0.3:
                return api_error(status, "busy", retry_after="0.3")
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
    assert retry_after(headers) == seconds


def test_the_pace_halves_once_a_wave_and_recovers():
    def limit():
        return sum(pacer.allows(active, now=1e9) for active in range(100))

    pacer = Pacer(64)
    assert all(pacer.refused(sent_at=0, now=1, retry_after=2) for _ in range(64))
    assert (limit(), pacer.allows(0, now=2.9), pacer.allows(0, now=3)) == (32, False, True)
    for _ in range(200):
        pacer.succeeded()
    assert limit() == 64
    verdicts = [pacer.refused(sent_at=10 + wave, now=10.5 + wave, retry_after=None) for wave in range(13)]
    assert (limit(), verdicts[-2:]) == (1, [True, False])


def test_a_broken_certificate_setting_is_named(run, server, monkeypatch):
    monkeypatch.setenv("SSL_CERT_FILE", "absent.pem")
    assert run(stories(1), status=1) is None
    assert "SSL_CERT_FILE" in run.printed


def with_finish(call, reason, **more):
    reply = call.reply()
    reply["choices"][0] |= {"finish_reason": reason} | more
    return reply


PASSING_INSIDE_200 = {
    "error": ("chat", lambda call: Raw({"error": {"code": 502, "message": "Upstream broke."}})),
    "rate limit": ("chat", lambda call: Raw({"error": {"code": 429, "message": "Slow down."}})),
    "list": ("chat", lambda call: Raw([{"error": {"code": 503, "message": "Overloaded."}}])),
    "finish": ("chat", lambda call: with_finish(call, "error")),
    "finish with cause": ("chat", lambda call: with_finish(call, "error", error={"code": 502, "message": "Lost."})),
    "no resources": ("chat", lambda call: with_finish(call, "insufficient_system_resource")),
    "failed": ("responses", lambda call: call.reply(status="failed", error={"code": "server_error"})),
}


@pytest.mark.parametrize("fault", PASSING_INSIDE_200)
def test_an_error_inside_a_success_is_retried_and_never_stored(run, server, fault):
    api, script = PASSING_INSIDE_200[fault]
    server.script = lambda call: script(call) if len(server.calls) == 2 else None
    assert (run(stories(1), config=f"api = '{api}'")["complete"], len(server.calls)) == (True, 4)
    with closing(sqlite3.connect(".rubricate/replies.sqlite")) as store:
        assert store.execute("SELECT count(*) FROM replies").fetchone() == (3,)


@pytest.mark.slow
@pytest.mark.parametrize("status", [502, 400, 307])
def test_an_error_is_read_only_up_to_a_cap(run, server, status):
    bomb = Raw(gzip.compress(b"Gateway " * 2**17) * 300, status, {"content-encoding": "gzip", "location": "/v1/moved"})
    server.script = lambda call: bomb if call.item == "a" and call.path != "/v1/moved" else None
    run([story("warm-up")])
    tracemalloc.start()
    result = run([story("a")], config="api_max_retries = 0", status=int(status != 307))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 30 * 2**20
    assert status == 307 or "Gateway Gateway" in result["stories"][0]["error"]
