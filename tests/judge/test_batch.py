import signal
import threading

import pytest

from engine.judge.backends import batch_api
from tests.helpers import by_id, stories, substance, write_stories
from tests.judge.batch_server import BatchServer
from tests.processes import Command
from tools.scripted_server import Raw, api_error


@pytest.fixture
def server(monkeypatch):
    with BatchServer() as running:
        monkeypatch.setenv("OPENAI_BASE_URL", running.url)
        yield running


def cost(result):
    return result["provenance"]["usage"]["total"]["cost_usd"]


@pytest.mark.parametrize("api", ["responses", "chat"])
def test_a_batch_gives_the_same_result_at_half_price(run, server, api):
    server.script = lambda call: call.reply("{}") if (call.item, len(call.turns)) == ("s001", 1) else None
    live = run(stories(5), "--no-store", config=f"api = '{api}'")
    batched = run(stories(5), "--batch", config=f"api = '{api}'")
    assert (substance(batched), cost(batched)) == (substance(live), cost(live) / 2)
    assert server.sizes() == [5, 5, 5, 1, 1, 1]  # three rounds, and s001 trails by its corrections
    server.calls.clear()
    assert (cost(run(stories(5), config=f"api = '{api}'")), server.calls) == (cost(batched), [])


@pytest.mark.parametrize(("limit", "value", "sizes"), [("MAX_LINES", 2, [2, 2, 1]), ("MAX_BYTES", 10, [1] * 5)])
def test_files_are_split(run, server, monkeypatch, limit, value, sizes):
    monkeypatch.setattr(batch_api, limit, value)
    assert run(stories(5), "--batch")["complete"]
    assert server.sizes() == sizes * 3


def test_each_model_gets_its_own_file(run, server):
    server.script = lambda call: (
        call.reply("{}") if (call.item, call.stage, len(call.turns)) == ("s000", "relevance", 1) else None
    )
    assert run(stories(3), "--batch", config="[scorer]\nmodel = 'other'")["complete"]
    assert server.sizes()[:3] == [3, 1, 2]


def test_the_error_file_and_expiry(run, server):
    server.expires = lambda call: call.item == "s000" or (call.item == "s001" and not server.batches)
    server.script = lambda call: api_error(400, "context_length_exceeded") if call.item == "s002" else None
    records = by_id(run(stories(4), "--batch", status=1))
    assert [record["status"] for record in records.values()] == ["error", "written", "error", "written"]
    assert "batch_expired" in records["s000"]["error"] and "HTTP 400" in records["s002"]["error"]
    assert server.sizes() == [4, 2, 1, 2, 2]


@pytest.mark.slow
@pytest.mark.parametrize("moment", ["on_create", "on_poll"])
def test_a_killed_run_does_not_submit_twice(run, server, moment):
    reached = threading.Event()

    def kill(batch):
        process.send_signal(signal.SIGKILL)
        reached.set()

    setattr(server, moment, kill)
    process = Command("run", "--batch", "--input", write_stories(stories(3)), "--output", "o.json")
    assert reached.wait(60) and process.wait() != 0
    setattr(server, moment, lambda batch: None)
    assert run(stories(3), status=1) is None
    assert "Add --batch" in run.printed
    assert run(stories(3), "--batch")["complete"]
    assert (server.sizes(), len(server.calls)) == ([3, 3, 3], 9)


def test_a_batch_is_awaited_and_a_failed_one_stops_the_run(run, server, monkeypatch):
    monkeypatch.setattr("engine.judge.backends.batch._FIRST_POLL_SECONDS", 0.001)
    polls = iter(["in_progress", "finalizing", "failed"])
    reason = {"errors": {"data": [{"message": "Enqueued token limit reached."}]}, "output_file_id": None}
    server.on_poll = lambda batch: Raw(batch | reason | {"status": next(polls)})
    assert run(stories(2), "--batch", status=1) is None
    assert "Enqueued token limit" in run.printed
    server.on_poll = lambda batch: None
    assert run(stories(2), "--batch")["complete"]


def test_a_budget_limits_what_is_submitted(run, server):
    assert run(stories(20), "--batch", "--max-cost", 0.2, status=1) is None
    assert 0.1 < len(server.calls) * 0.00475 <= 0.2


@pytest.mark.parametrize(("place", "answer"), [("/content", Raw("<html>")), ("/batches/batch-0", api_error(404, "x"))])
def test_a_hiccup_does_not_lose_a_paid_batch(run, server, monkeypatch, place, answer):
    usual = server.route
    with monkeypatch.context() as patch:
        patch.setattr(server, "route", lambda *request: answer if request[1].endswith(place) else usual(*request))
        assert run(stories(2), "--batch", status=1) is None
    assert (run(stories(2), "--batch")["complete"], server.sizes()) == (True, [2, 2, 2])


def test_a_batch_that_was_refused_does_not_block_a_live_run(run, server):
    server.on_create = lambda batch: api_error(404, "not_found")
    assert run(stories(2), "--batch", status=1) is None
    assert run(stories(2))["complete"]


def test_files_are_deleted_once_their_replies_are_stored(run, server):
    server.script = lambda call: api_error(400, "context_length_exceeded") if call.item == "s001" else None
    run(stories(2), "--batch", status=1)
    assert server.deleted == {name for name, lines in server.files.items() if lines}


def test_a_file_that_cannot_be_deleted_is_named_and_costs_nothing(run, server, monkeypatch):
    usual = server.route
    monkeypatch.setattr(server, "route", lambda *sent: api_error(403, "no") if sent[0] == "DELETE" else usual(*sent))
    assert run(stories(1), "--batch")["complete"]
    assert "file-0, file-1 could not be deleted" in run.printed


@pytest.mark.slow
def test_a_batch_that_another_run_collected_is_not_bought_again(run, server):
    def collect_elsewhere(batch):
        server.on_poll = lambda batch: None
        assert Command("run", "--batch", "--input", "stories.json", "--output", "other.json").wait() == 0

    server.on_poll = collect_elsewhere
    assert (run(stories(2), "--batch")["complete"], server.sizes()) == (True, [2, 2, 2])


def test_a_failed_reply_is_sent_again(run, server):
    server.script = lambda call: call.reply(status="failed") if len(server.calls) == 1 else None
    result = run(stories(1), "--batch")
    assert (server.sizes(), result["provenance"]["usage"]["bought"]["replies"]) == ([1, 1, 1, 1], 4)
