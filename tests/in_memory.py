"""Answer a run's requests from a scripted server's script, without the SDK or a socket."""

import asyncio
import json
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property
from urllib.parse import urlsplit

import httpx2
import openai

from engine.judge.backends.connection import Connection
from engine.judge.backends.transport import Transport
from tools.scripted_server import ScriptedServer


class InMemoryConnection(Connection):
    """A connection that skips HTTP where a test cannot tell the difference.

    A request still goes through the SDK if it has a key or a caller's client, is part of a batch, or is for an
    address at which this process runs no scripted server.
    """

    is_enabled = True

    @cached_property
    def transport(self):
        server = ScriptedServer.running.get(self.endpoint.url)
        if not (self.is_enabled and server) or self.endpoint.client or self.endpoint.key() or self.tier == "batch":
            return super().transport
        return _InMemoryTransport(server, self.timeout, self.concurrency)


class _InMemoryTransport(Transport):
    def __init__(self, server, timeout, concurrency):
        super().__init__(server.url, "", timeout)
        self._server = server
        self._threads = ThreadPoolExecutor(concurrency)  # a script may block until other requests arrive

    async def aclose(self):
        self._threads.shutdown(wait=False, cancel_futures=True)

    async def _post(self, path, body):
        url = self._server.url + path
        answer = self._threads.submit(self._server.route, "POST", urlsplit(url).path, json.dumps(body).encode(), {})
        raw = await asyncio.wrap_future(answer)
        assert raw.status and not (raw.drip_seconds or self._server.latency), "this needs the over_http fixture"
        if raw.status != 200:
            request = httpx2.Request("POST", url)
            response = httpx2.Response(raw.status, headers=raw.headers, content=raw.content, request=request)
            raise openai.APIStatusError("Scripted.", response=response, body=None)
        return bytearray(raw.content), httpx2.Headers(raw.headers)
