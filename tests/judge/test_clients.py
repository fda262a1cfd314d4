"""A caller's own client, and the event loop that it may already be in."""

import asyncio
import signal
import threading

import pytest
from openai import AzureOpenAI, DefaultHttpxClient, OpenAI

from engine import Result, RubricateError, evaluate, load_config, load_dataset
from tests.helpers import stories, story, write, write_stories
from tools.scripted_server import Raw, api_error


def evaluated(items, settings="", **options):
    config = load_config(write("c.toml", settings))
    return evaluate(load_dataset(write_stories(items), config), config, **options)


def test_its_own_transport_carries_every_request_and_stays_open(server):
    seen = []
    http_client = DefaultHttpxClient(event_hooks={"request": [seen.append]})
    client = OpenAI(base_url=server.url, api_key="my-own-key", http_client=http_client, max_retries=7)
    result = evaluated(stories(2), client=client)
    assert (isinstance(result, Result), result.complete, len(seen)) == (True, True, 6)
    assert (client.is_closed(), client.max_retries) == (False, 7)


def test_a_client_that_routes_by_the_model(server):
    client = AzureOpenAI(azure_endpoint=server.url.removesuffix("/v1"), api_key="my-own-key", api_version="v")
    assert evaluated(stories(1), "api = 'chat'", client=client).complete
    assert {call.path for call in server.calls} == {"/openai/deployments/gpt-5.4/chat/completions?api-version=v"}


@pytest.mark.slow
def test_its_requests_run_side_by_side_and_within_the_timeout(server):
    together = threading.Barrier(8, timeout=20)

    def slow(call):
        together.wait()
        return Raw(call.reply(), drip_seconds=0.05) if call.item == "off-topic-0" else None

    server.script = slow
    items, client = [story(f"off-topic-{n}") for n in range(8)], OpenAI(base_url=server.url, api_key="none")
    result = evaluated(items, "request_timeout_seconds = 1.5\napi_max_retries = 0", client=client)
    assert [record.status for record in result.stories] == ["error", *["excluded"] * 7]
    assert "no reply came within 1.5 seconds" in result.stories[0].error


def in_a_notebook(cell):
    async def run_cell():
        return cell()

    loop = asyncio.new_event_loop()
    try:
        return loop.run_until_complete(run_cell())
    finally:
        loop.close()


def test_a_stop_reaches_a_notebook_as_the_usual_error(server):
    server.script = lambda call: api_error(401, "invalid_api_key")
    with pytest.raises(RubricateError, match="refused the key"):
        in_a_notebook(lambda: evaluated(stories(3)))


@pytest.fixture
def _interruptible():
    """A shell starts a background job with SIGINT ignored."""
    inherited = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, inherited)


@pytest.mark.usefixtures("_interruptible")
def test_an_interrupted_notebook_buys_no_more_and_keeps_what_it_had(server):
    released = threading.Event()

    def interrupt(call):
        if len(server.calls) == 3:
            signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)
            released.wait(20)

    server.script = interrupt
    with pytest.raises(KeyboardInterrupt):
        in_a_notebook(lambda: evaluated(stories(5), concurrency=1, store="s.sqlite"))
    released.set()
    assert len(server.calls) == 3
    assert evaluated(stories(5), store="s.sqlite").provenance["usage"]["reused"]["replies"] == 2


@pytest.mark.parametrize("host", ["model.invalid", "127.0.0.1", "localhost"])
def test_a_proxy_is_used_for_all_but_loopback(run, server, monkeypatch, host):
    monkeypatch.setenv("http_proxy", server.url.removesuffix("/v1"))
    for name in ("no_proxy", "NO_PROXY"):
        monkeypatch.delenv(name, raising=False)
    address = f"http://{host}:{server.server_port}/v1"
    assert run(stories(1), config=f"base_url = '{address}'")["complete"]
    # Only a proxy is given the whole address.
    assert {call.path for call in server.calls} == {f"{address if host == 'model.invalid' else '/v1'}/responses"}
