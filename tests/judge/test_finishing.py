"""Items that always fail must not block the rest, and a server that fails everything must stop the run early."""

import random
import socket
import time

import pytest

from tests.helpers import stories, story
from tools.scripted_server import Raw, api_error

pytestmark = pytest.mark.usefixtures("in_memory")

HUNDRED = [story(f"off-topic-{number:02}") for number in range(100)]  # one request each
FAILING = {
    "the first": range(25),
    "the last": range(75, 100),
    "every fourth": range(0, 100, 4),
    "any": random.Random(1).sample(range(100), 25),
}


def failing(server, numbers, answer):
    item_ids = {HUNDRED[number]["id"] for number in numbers}
    server.script = lambda call: answer if call.item in item_ids else None
    return item_ids


def failed(result):
    return {record["story"]["id"] for record in result["stories"] if record["error"]}


def items_asked(server):
    return len({call.item for call in server.calls})


@pytest.mark.slow
@pytest.mark.parametrize("concurrency", [1, 16])
@pytest.mark.parametrize("which", FAILING)
def test_every_run_writes_a_result_though_a_quarter_always_fail(run, server, which, concurrency):
    item_ids = failing(server, FAILING[which], api_error(500, "server_error"))
    for _ in range(2):
        assert failed(run(HUNDRED, "--concurrency", concurrency, config="api_max_retries = 1", status=1)) == item_ids


@pytest.mark.parametrize(("code", "total"), [("content_filter", 100), ("content_filter", 21), ("unheard_of", 100)])
def test_the_first_twenty_are_filtered(run, server, code, total):
    item_ids = failing(server, range(20), api_error(400, code))
    assert failed(run(HUNDRED[:total], "--concurrency", 1, status=1)) == item_ids


def test_reruns_get_past_new_stories_that_all_fail(run, server):
    run(HUNDRED[:85])
    item_ids = failing(server, range(85, 100), api_error(400, "unheard_of"))
    assert run(HUNDRED, "--concurrency", 1, status=1) is None
    assert "the next run goes past them" in run.printed
    assert failed(run(HUNDRED, "--concurrency", 1, status=1)) == item_ids


@pytest.mark.slow
@pytest.mark.parametrize("concurrency", [1, 16])
def test_stories_that_always_meet_an_overload_fail_alone(run, server, concurrency):
    item_ids = failing(server, FAILING["every fourth"], api_error(503, "overloaded"))
    assert failed(run(HUNDRED, "--concurrency", concurrency, status=1)) == item_ids
    assert len(server.calls) <= 75 + 25 * 8 + 13  # each has its own tries, and they share one long wait at the end


def test_a_server_that_refuses_one_request_in_three_loses_none(run, server):
    server.script = lambda call: api_error(503, "overloaded") if len(server.calls) % 3 == 0 else None
    assert run(HUNDRED[:40], "--concurrency", 1, config="api_max_retries = 0")["complete"]


def test_a_filter_that_flags_everything_stops_the_run_in_the_end(run, server):
    failing(server, range(100), api_error(400, "content_filter"))
    assert (run(HUNDRED, "--concurrency", 1, status=1), items_asked(server)) == (None, 25)


@pytest.mark.parametrize("status", [503, 529])
def test_an_overload_outlasts_the_retries_and_loses_nothing(run, server, status):
    server.script = lambda call: api_error(status, "overloaded") if 5 < len(server.calls) < 15 else None
    assert run(HUNDRED[:20], "--concurrency", 1, config="api_max_retries = 0")["complete"]


EVERYTHING = {
    "400": lambda call: api_error(400, "other"),
    "502": lambda call: api_error(502, "bad_gateway"),
    "503": lambda call: api_error(503, "overloaded"),
    "inside 200": lambda call: Raw({"error": {"code": 502, "message": "No upstream."}}),
    "a varying number": lambda call: api_error(413, "rate_limit_exceeded", f"Limit 6000, Requested {time.time_ns()}"),
}


@pytest.mark.parametrize("answers_first", [0, 30])
@pytest.mark.parametrize("fault", EVERYTHING)
def test_a_server_that_fails_everything_stops_the_run_early(run, server, fault, answers_first):
    server.script = lambda call: EVERYTHING[fault](call) if len(server.calls) > answers_first else None
    assert run(HUNDRED, "--concurrency", 4, status=1) is None
    assert "every request is failing" in run.printed
    assert items_asked(server) <= answers_first + 25


def test_it_does_so_after_stored_replies_too(run, server):
    run(HUNDRED[:30])
    server.calls.clear()
    server.script = EVERYTHING["a varying number"]
    assert run(HUNDRED, "--concurrency", 4, status=1) is None
    assert (items_asked(server) <= 14, "Lower max_output_tokens under [relevance]" in run.printed) == (True, True)


def test_a_few_stories_that_all_fail_give_no_result(run, server):
    server.script = EVERYTHING["502"]
    for _ in range(2):
        assert run(stories(4), status=1) is None


def test_a_server_that_is_not_there_stops_the_run(run):
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        settings = f"base_url = 'http://127.0.0.1:{unheard.getsockname()[1]}/v1'"
        assert run(stories(50), config=settings, status=1) is None
    assert "cannot be reached" in run.printed
