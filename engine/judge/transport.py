"""One request over HTTP, through the SDK. Retries are the driver's business."""

import json
import threading
import time
from contextlib import closing, suppress

import httpx2
import msgspec
import openai

from engine.judge.endpoint import Endpoint
from engine.judge.faults import Fault, Reach, classify, is_billing
from engine.judge.requests import Answer, Request
from engine.trees import Tree

_MAX_REPLY_BYTES = 32 * 2**20
_SHORTEST_SECRET = 12  # anything shorter is a local server's placeholder, and may be an ordinary word
# Each header is checked several times a request, and no server needs these.
_NO_TELEMETRY: Tree = {
    f"X-Stainless-{name}": openai.omit
    for name in ("Lang", "Package-Version", "OS", "Arch", "Runtime", "Runtime-Version", "Async")
}


class Transport:
    def __init__(self, endpoint: Endpoint, timeout: float) -> None:
        self._endpoint = endpoint
        self._timeout = min(timeout, 1e6)  # sockets cannot count much higher
        self._tls = httpx2.create_ssl_context()
        self._opened: list[httpx2.Client] = []
        self._local = threading.local()
        client = endpoint.client or openai.OpenAI(
            base_url=endpoint.url, api_key=endpoint.key(), http_client=self._open()
        )
        self.client = client.with_options(timeout=self._timeout, max_retries=0)

    def close(self) -> None:
        for connection in self._opened:
            connection.close()

    def _open(self) -> httpx2.Client:
        self._opened.append(connection := openai.DefaultHttpxClient(verify=self._tls))
        return connection

    def _post(self, path: str, body: Tree) -> httpx2.Response:
        """Streamed, because the SDK's timeout is for each read and a dripping reply would never trip it."""
        if self._endpoint.client:  # it may be a kind, such as Azure's, that routes by the body
            return self.client.post(path, body=body, cast_to=httpx2.Response, stream=True)
        # A shared pool looks at all of its connections for each request, so each thread has a pool of one.
        if not hasattr(self._local, "client"):
            self._local.client = self.client.with_options(http_client=self._open(), default_headers=_NO_TELEMETRY)
        client: openai.OpenAI = self._local.client
        return client.post(
            self._endpoint.url + path, content=msgspec.json.encode(body), cast_to=httpx2.Response, stream=True
        )

    def send(self, request: Request, tier: str) -> Answer | Fault:
        deadline, data = time.monotonic() + self._timeout, bytearray()
        body = request.body if tier == "auto" else request.body | {"service_tier": tier}
        try:
            with closing(self._post(request.path, body)) as response:
                for piece in response.iter_bytes():
                    data += piece
                    if time.monotonic() > deadline:
                        return self.timed_out()
                    if len(data) > _MAX_REPLY_BYTES:
                        return Fault(Reach.ITEM, "the reply is over 32 MB. Check base_url.", maybe_billed=True)
        except (openai.APIError, httpx2.HTTPError) as error:
            return self.fault_of(error, request.body["model"])
        text = self.redacted(data.decode("utf-8-sig", "replace"))
        if '"failed"' in text:
            with suppress(AttributeError, ValueError, RecursionError):
                if is_billing(failure := json.loads(text).get("error")):
                    return classify(200, failure, request.body["model"])
        return Answer(text)

    def fault_of(self, error: Exception, model: str) -> Fault:
        if isinstance(error, openai.APIStatusError):
            body = json.loads(self.redacted(json.dumps(error.body)))
            return classify(error.status_code, body, model, error.response.headers)
        reason = error.__cause__ or error
        cause = self.redacted(str(reason)) or type(reason).__name__
        if isinstance(reason, httpx2.ConnectError | httpx2.ConnectTimeout | httpx2.ProxyError):
            remedy = "Start the server, or check base_url and the network."
            return Fault(Reach.UNREACHABLE, f"{self._endpoint.url} cannot be reached ({cause}). {remedy}")
        if isinstance(reason, httpx2.TimeoutException):
            return self.timed_out()
        return Fault(Reach.PASSING, f"the connection broke ({cause}). Run again.", maybe_billed=True)

    def timed_out(self) -> Fault:
        cause = f"no reply came within {self._timeout:g} seconds. Run again, or raise request_timeout_seconds."
        return Fault(Reach.PASSING, cause, maybe_billed=True)

    def redacted(self, text: str) -> str:
        key = self.client.api_key
        return text.replace(key, "[key]") if len(key) >= _SHORTEST_SECRET else text
