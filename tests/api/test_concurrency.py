import _thread
import asyncio
import signal
import threading
import time
from contextlib import suppress

import pytest
from openai import AsyncOpenAI, DefaultAioHttpClient, OpenAI

import rubricate
from tests.api.conftest import by_text, seen, texts, tone_of
from tools.scripted_server import api_error

pytestmark = [pytest.mark.usefixtures("over_http"), pytest.mark.slow]


class Gate:
    """A script that holds each request until it is opened, and counts the most that were held at once."""

    def __init__(self, seconds=10):
        self.opened, self.most, self._held, self._seconds = threading.Event(), 0, [], seconds

    def __call__(self, call):
        self._held.append(call)
        self.most = max(self.most, len(self._held))
        self.opened.wait(self._seconds)
        self._held.remove(call)
        return by_text(call)


async def until(condition):
    async with asyncio.timeout(10):
        while not condition():
            await asyncio.sleep(0.002)


def test_calls_at_once_share_their_limit_and_their_connections(rubric, server):
    gate, threads, rows = Gate(0.005), set(), texts(40)
    server.script = lambda call: threads.add(threading.current_thread()) or gate(call)

    async def rate_singly():
        return await asyncio.gather(*(rubric.arate([row], concurrency=3) for row in rows))

    assert [one[0].ratings["tone"].level for one in asyncio.run(rate_singly())] == [
        tone_of(row["text"]) for row in rows
    ]
    assert 1 < gate.most <= 3 and len(threads) <= 3  # the server has a thread for each connection


def test_calls_in_turn_keep_their_connection_within_async_with(rubric, server):
    threads = set()
    server.script = lambda call: threads.add(threading.current_thread()) or by_text(call)

    async def rate_in_turn():
        async with rubric:
            return [await rubric.arate([row]) for row in texts(4)]

    assert all(one.complete for one in asyncio.run(rate_in_turn())) and len(threads) == 1


def test_one_calls_rate_limit_makes_the_others_wait(rubric, server):
    server.script = lambda call: (
        by_text(call) if server.calls[1:] else api_error(429, "rate_limit", retry_after_ms="300")
    )

    async def rate_two():
        first = asyncio.ensure_future(rubric.arate(texts(1)))
        await until(lambda: server.calls)
        await asyncio.sleep(0.1)
        return await asyncio.gather(first, rubric.arate([{"text": "later"}]))

    assert all(one.complete for one in asyncio.run(rate_two()))
    assert all(call.at - server.calls[0].at >= 0.3 for call in server.calls[1:])


def test_one_calls_error_leaves_the_others_alone_and_equal_rows_are_bought_once(rubric, server):
    async def rate_many():
        calls = [rubric.arate([{"text": "dear"}], max_cost=0), *(rubric.arate(texts(1)) for _ in range(5))]
        return await asyncio.gather(*calls, return_exceptions=True)

    stopped, *others = asyncio.run(rate_many())
    assert "`max_cost` 0.0 is reached" in str(stopped) and "make the same call" in str(stopped)
    assert [one[0].score for one in others] == [tone_of("text 0")] * 5 and len(server.calls) == 1


def test_a_cancelled_call_ends_at_once_and_its_replies_in_flight_are_kept(rubric, server, caplog):
    server.script = gate = Gate()

    async def cancel_and_go_on():
        task = asyncio.ensure_future(rubric.arate(texts(20), concurrency=2))
        await until(lambda: len(server.calls) == 2)
        task.cancel()
        await asyncio.wait([task], timeout=5)
        assert task.cancelled()
        gate.opened.set()
        await until(lambda: len(asyncio.all_tasks()) == 1)
        assert len(server.calls) == 2
        return await rubric.arate(texts(20))

    assert asyncio.run(cancel_and_go_on()).complete and len(server.calls) == 20
    assert [record for record in caplog.records if record.name == "asyncio"] == []


@pytest.fixture
def interruptible():
    """Have an interrupt raise KeyboardInterrupt, which it does not in a process that was started in the background."""
    earlier = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, earlier)


def test_an_interrupt_waits_for_the_replies_in_flight(rubric, server, notes, interruptible):
    def interrupt(call):
        if call is server.calls[0]:
            _thread.interrupt_main()
        time.sleep(0.3)
        return by_text(call)

    server.script = interrupt
    with pytest.raises(KeyboardInterrupt):
        rubric.rate(texts(10), concurrency=2)
    assert len(server.calls) < 10 and "All are kept in" in notes()
    server.script = by_text
    assert rubric.rate(texts(10)).complete
    assert sorted(seen(call)["text"] for call in server.calls) == [row["text"] for row in texts(10)]


def test_a_second_interrupt_gives_the_replies_up(rubric, server, interruptible):
    gate = Gate()

    def interrupt_twice(call):
        _thread.interrupt_main()
        time.sleep(0.3)
        _thread.interrupt_main()
        return gate(call)

    server.script = interrupt_twice
    with pytest.raises(KeyboardInterrupt):
        rubric.rate(texts(1))
    gate.opened.set()
    assert rubric.estimate(texts(1)).calls == 1


@pytest.mark.parametrize("kind", [OpenAI, AsyncOpenAI])
def test_either_kind_of_client_serves_both_methods_again_and_again(rubric, server, monkeypatch, kind):
    monkeypatch.delenv("OPENAI_BASE_URL")
    client = kind(base_url=server.url, api_key="sk-own")

    async def in_a_notebook():
        results = [rubric.rate(texts(1), client=client, store=None)]
        results.append(await rubric.arate(texts(1), client=client, store=None))
        results.append(rubric.rate(texts(1), client=client, store=None))
        results.append(await rubric.arate(texts(1), client=client, store=None))
        return results

    results = [rubric.rate(texts(1), client=client, store=None) for _ in range(2)] + asyncio.run(in_a_notebook())
    assert [one[0].score for one in results] == [tone_of("text 0")] * 6 and not client.is_closed()
    assert [call.headers["authorization"] for call in server.calls] == ["Bearer sk-own"] * 6


def test_a_client_that_is_bound_to_another_loop_is_refused_clearly(rubric, server):
    client = AsyncOpenAI(base_url=server.url, api_key="sk-own", http_client=DefaultAioHttpClient())
    assert rubric.rate(texts(1), client=client).complete
    with pytest.raises(rubricate.RubricateError, match="used on another event loop, make a new one"):
        rubric.rate(texts(2), client=client)


def test_threads_can_share_a_rubric(rubric, server):
    results = {}
    work = lambda n: results.update({n: asyncio.run(rubric.arate(texts(3 + n)))})  # noqa: E731
    threads = [threading.Thread(target=work, args=[n]) for n in range(3)]
    for step in (threading.Thread.start, threading.Thread.join):
        list(map(step, threads))
    assert {n: (len(rated), rated.complete) for n, rated in results.items()} == {n: (3 + n, True) for n in range(3)}
    assert isinstance(results[0], rubricate.Rated)


def test_equal_rows_are_bought_once_even_if_the_first_try_fails(rubric, server):
    server.script = lambda call: by_text(call) if server.calls[1:] else api_error(400, "invalid_prompt")
    rated = rubric.rate(texts(1) * 10)
    assert (len(server.calls), [row.status for row in rated].count("assessed")) == (2, 9)


def test_a_call_that_times_out_again_and_again_pays_once(rubric, server):
    server.latency = 0.1

    async def keep_trying():
        async with rubric:
            for _ in range(500):
                with suppress(TimeoutError):
                    return await asyncio.wait_for(rubric.arate(texts(60), concurrency=8), 0.06)
        raise AssertionError("it never finished")

    assert asyncio.run(keep_trying()).complete and len(server.calls) == 60


def test_leaving_the_block_waits_for_the_replies_of_cancelled_calls(rubric, server):
    server.script = gate = Gate()

    async def cancel_and_leave():
        async with rubric:
            task = asyncio.ensure_future(rubric.arate(texts(3)))
            await until(lambda: len(server.calls) == 3)
            task.cancel()
            await asyncio.wait([task])
            asyncio.get_running_loop().call_later(0.05, gate.opened.set)

    asyncio.run(cancel_and_leave())
    assert rubric.estimate(texts(3)).calls == 0


def test_a_call_that_waits_for_its_budget_holds_up_no_other(rubric, server):
    gate = Gate()
    server.script = lambda call: by_text(call) if seen(call)["text"] == "other" else gate(call)

    async def rate_beside():
        limited = asyncio.ensure_future(rubric.arate(texts(6), concurrency=2, max_cost=0.2))
        await until(lambda: server.calls)
        other = await asyncio.wait_for(rubric.arate([{"text": "other"}], concurrency=2), 5)
        held = len(server.calls) - 1
        gate.opened.set()
        return held, other.complete, (await limited).complete

    assert asyncio.run(rate_beside()) == (1, True, True)


def test_a_long_block_sees_a_new_store_and_a_new_key_and_forgets_old_refusals(rubric, server, monkeypatch):
    async def serve():
        async with rubric:
            assert not (await rubric.arate(texts(1), offline=True)).complete
            server.script = lambda call: api_error(429, "rate_limit", retry_after="700")
            for _ in range(13):
                with pytest.raises(rubricate.RubricateError):
                    await rubric.arate(texts(1))
            server.script = lambda call: by_text(call) if server.calls[14:] else api_error(429, "rate_limit")
            monkeypatch.setenv("OPENAI_API_KEY", "sk-new")
            await rubric.arate(texts(1))
            return await rubric.arate(texts(1), offline=True)

    assert asyncio.run(serve()).complete and server.calls[-1].headers["authorization"] == "Bearer sk-new"


def test_copies_of_a_client_share_one_limit(rubric, server):
    server.script, client = (gate := Gate(0.01)), OpenAI(base_url=server.url, api_key="sk-own")

    async def rate_singly():
        return await asyncio.gather(*(rubric.arate([row], client=client.copy(), concurrency=1) for row in texts(5)))

    assert all(one.complete for one in asyncio.run(rate_singly())) and gate.most == 1
