"""Sends one request over HTTP, through the SDK. Retries are left to the backend."""

import asyncio
import time
from abc import ABC, abstractmethod
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import aclosing, closing

import aiohttp
import httpx2
import msgspec
import openai

from engine.errors import RunStopped, shorten
from engine.judge.backends.endpoint import Client, Endpoint
from engine.judge.backends.faults import classify, reply_or_fault
from engine.judge.backends.http_client import open_client
from engine.judge.backends.redaction import redacted
from engine.judge.backends.server_errors import read_error
from engine.judge.exchange import Fault, FaultKind, RawReply, Request
from engine.judge.replies.envelope import holds_invalid_json
from engine.judge.replies.loose import json_or_text
from engine.trees import Tree

_Received = tuple[bytearray, Mapping[str, str]]
"""A transport receives a reply's bytes and its headers."""

_MAX_REPLY_BYTES = 32 * 2**20
_LONGEST_TIMEOUT = 1e6  # sockets cannot count much higher
_CONNECT_ERRORS = (
    aiohttp.ClientConnectorError,
    aiohttp.ConnectionTimeoutError,
    httpx2.ConnectError,
    httpx2.ConnectTimeout,
    httpx2.ProxyError,
)


class Transport(ABC):
    """Sends requests to one server, and turns whatever comes back into a reply or a fault."""

    def __init__(self, url: str, key: str, timeout: float) -> None:
        self._url = url
        self._key = key
        self._timeout = min(timeout, _LONGEST_TIMEOUT)

    @abstractmethod
    async def _post(self, path: str, body: Tree) -> _Received:
        """Post the body and return what comes back, reading no further once the reply is over the size limit."""

    @abstractmethod
    async def aclose(self) -> None:
        """Release the connections or threads that the transport holds."""

    async def send(self, request: Request, tier: str) -> RawReply | Fault:
        """Send the request once, at this service tier, and return its reply or its fault."""
        body = request.body if tier == "auto" else request.body | {"service_tier": tier}
        try:
            # The SDK's timeout is for each read, and a dripping reply would never trip it.
            async with asyncio.timeout(self._timeout):
                data, headers = await self._post(request.path, body)
        except (openai.APIError, httpx2.HTTPError, aiohttp.ClientError, TimeoutError) as error:
            body_text = self._body_of(error) if isinstance(error, openai.APIStatusError) else ""
            return RawReply(body_text) if holds_invalid_json(json_or_text(body_text)) else self.fault_of(error, request)
        if len(data) > _MAX_REPLY_BYTES:
            return Fault(FaultKind.FAILS_ITEM, "the reply is over 32 MB.", "Check base_url.", maybe_billed=True)
        return reply_or_fault(RawReply(self.redacted(data.decode("utf-8-sig", "replace"))), request, headers)

    def fault_of(self, error: Exception, request: Request) -> Fault:
        """Return the fault that an exception from the SDK or its HTTP library amounts to."""
        if isinstance(error, openai.APIStatusError):
            body = json_or_text(self._body_of(error))
            return classify(read_error(error.status_code, body), request, error.response.headers)
        reason = _underlying_error(error)
        detail = self.redacted(str(reason)) or type(reason).__name__
        if isinstance(reason, _CONNECT_ERRORS):
            remedy = "Start the server, or check base_url and the network."
            return Fault(FaultKind.UNREACHABLE, f"{self._url} cannot be reached ({detail}).", remedy)
        if isinstance(reason, httpx2.TimeoutException | TimeoutError):
            cause = f"no reply came within {self._timeout:g} seconds."
            return Fault(FaultKind.TRANSIENT, cause, "Run again, or raise request_timeout_seconds.", maybe_billed=True)
        return Fault(FaultKind.TRANSIENT, f"the connection broke ({detail}).", "Run again.", maybe_billed=True)

    def _body_of(self, error: openai.APIStatusError) -> str:
        return self.redacted(error.response.content.decode("utf-8-sig", "replace"))

    def redacted(self, text: str) -> str:
        """Return the text with this server's API key hidden."""
        return redacted(text, self._key)


class OwnTransport(Transport):
    """A transport whose asynchronous client the engine opens and closes itself."""

    def __init__(self, endpoint: Endpoint, timeout: float, concurrency: int) -> None:
        super().__init__(endpoint.url, endpoint.key(), timeout)
        self._address = endpoint.url.partition("?")[0]
        self._client = open_client(endpoint, self._key, self._timeout, concurrency)

    def client(self, retries: int) -> openai.AsyncOpenAI:
        """Return the SDK's client with a timeout and this many retries, for the calls that manage batches."""
        return self._client.with_options(timeout=self._timeout, max_retries=retries)

    async def aclose(self) -> None:
        await self._client.close()

    async def _post(self, path: str, body: Tree) -> _Received:
        url, content = self._address + path, msgspec.json.encode(body)
        response = await self._client.post(url, content=content, cast_to=httpx2.Response, stream=True)
        return await _read(response)


def borrowed_transport(client: Client, url: str, timeout: float, concurrency: int) -> Transport:
    """Return a transport over the caller's client, with its routing and credentials. It never closes the client."""
    if isinstance(client, openai.AsyncOpenAI):
        return BorrowedAsyncTransport(client, url, timeout)
    return BorrowedTransport(client, url, timeout, concurrency)


class BorrowedAsyncTransport(Transport):
    """A transport over the caller's asynchronous client."""

    def __init__(self, client: openai.AsyncOpenAI, url: str, timeout: float) -> None:
        super().__init__(url, client.api_key, timeout)
        self._client = client.with_options(timeout=self._timeout, max_retries=0)

    def redacted(self, text: str) -> str:
        return redacted(text, self._client.api_key)  # a client may fetch a new key for each request

    async def aclose(self) -> None:
        """Leave the client open, since it is the caller's."""

    async def _post(self, path: str, body: Tree) -> _Received:
        try:
            response = await self._client.post(path, body=body, cast_to=httpx2.Response, stream=True)
        except RuntimeError as error:  # as asyncio raises for a connection that another loop has opened
            remedy = "If it has been used on another event loop, make a new one, or give an OpenAI()."
            raise RunStopped(f"your AsyncOpenAI failed ({shorten(self.redacted(str(error)))}). {remedy}") from None
        return await _read(response)


class BorrowedTransport(Transport):
    """A transport over the caller's blocking client, which it uses in threads."""

    def __init__(self, client: openai.OpenAI, url: str, timeout: float, concurrency: int) -> None:
        super().__init__(url, client.api_key, timeout)
        self._client = client.with_options(timeout=self._timeout, max_retries=0)
        self._threads = ThreadPoolExecutor(2 * concurrency)  # a request that timed out keeps its thread for a while

    def redacted(self, text: str) -> str:
        return redacted(text, self._client.api_key)

    async def aclose(self) -> None:
        self._threads.shutdown(wait=False, cancel_futures=True)

    async def _post(self, path: str, body: Tree) -> _Received:
        return await asyncio.wrap_future(self._threads.submit(self._post_and_wait, path, body))

    def _post_and_wait(self, path: str, body: Tree) -> _Received:
        """Post the body and read the reply in this thread, within the timeout and the size limit."""
        deadline, data = time.monotonic() + self._timeout, bytearray()
        with closing(self._client.post(path, body=body, cast_to=httpx2.Response, stream=True)) as response:
            for piece in response.iter_bytes():
                data += piece
                if time.monotonic() > deadline:
                    raise TimeoutError
                if len(data) > _MAX_REPLY_BYTES:
                    break
        return data, response.headers


async def _read(response: httpx2.Response) -> _Received:
    """Read a streamed response until it ends or is over the size limit, and close it."""
    data = bytearray()
    async with aclosing(response):
        async for piece in response.aiter_bytes():
            data += piece
            if len(data) > _MAX_REPLY_BYTES:
                break
    return data, response.headers


def _underlying_error(error: BaseException) -> BaseException:
    """Return the HTTP library's error that caused this one, or the error itself if it wraps none.

    The wrapper can mislead: the SDK reports a connection that aiohttp lost as a failure to connect.
    """
    if isinstance(error, openai.APIError):
        error = error.__cause__ or error
    return error.__cause__ if isinstance(error.__cause__, aiohttp.ClientError) else error
