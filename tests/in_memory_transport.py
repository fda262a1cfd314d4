"""A transport that hands each request straight to a scripted server's script."""

import asyncio
import json
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import urlsplit

import httpx2
import openai

from engine.judge.backends.transport import Transport


class InMemoryTransport(Transport):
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
