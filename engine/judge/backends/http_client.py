"""Sets up the SDK's client for a server: only that provider's key, no proxy for loopback, and a cap on error bodies."""

import os
import ssl
from collections.abc import AsyncIterator
from functools import cache
from urllib.parse import parse_qsl
from urllib.request import getproxies

import httpx2
import openai

from engine.judge.backends.endpoint import Endpoint
from engine.spec.configs.providers import DEFAULT_PROVIDER

_Headers = dict[str, str | openai.Omit]
"""Maps a header to its value, or to `openai.omit` if the SDK must not send it."""

_MAX_ERROR_BYTES = 2**20
# Each header is checked several times a request, and no server needs these.
_NO_TELEMETRY: _Headers = {
    f"X-Stainless-{name}": openai.omit
    for name in ("Lang", "Package-Version", "OS", "Arch", "Runtime", "Runtime-Version", "Async")
}


def open_client(endpoint: Endpoint, key: str, timeout: float, concurrency: int) -> openai.AsyncOpenAI:
    """Return an SDK client for the endpoint. It makes no retries, and times out only while it connects."""
    address, _, query = endpoint.url.partition("?")
    is_proxied = not endpoint.is_loopback and bool(getproxies().keys() - {"no"})
    # aiohttp takes less CPU for each request, but knows fewer kinds of proxy.
    http_client = openai.DefaultAsyncHttpxClient if is_proxied else openai.DefaultAioHttpClient
    return openai.AsyncOpenAI(
        base_url=address,
        api_key=key or "none",  # the SDK insists on one
        # Connecting gets half of the time, so that a server that is not there is told from a slow one.
        timeout=httpx2.Timeout(None, connect=timeout / 2),
        max_retries=0,
        # The SDK honours `omit` here, though its signature admits only strings.
        default_headers=_NO_TELEMETRY | _credential_headers(endpoint, key),  # type: ignore[arg-type]
        default_query=dict(parse_qsl(query)),
        http_client=http_client(
            verify=_tls_context(os.environ.get("SSL_CERT_FILE"), os.environ.get("SSL_CERT_DIR")),
            limits=httpx2.Limits(max_connections=2 * concurrency, max_keepalive_connections=concurrency),
            trust_env=is_proxied,
            follow_redirects=not endpoint.provider.key_header,  # only Authorization is withheld from another host
            event_hooks={"response": [_cap_error_body]},
        ),
    )


def _credential_headers(endpoint: Endpoint, key: str) -> _Headers:
    """Return the headers that carry this provider's key, and that keep OpenAI's credentials from other providers."""
    provider, headers = endpoint.provider, _Headers()
    if provider.name != DEFAULT_PROVIDER:  # the SDK fills these from the environment, and they are for OpenAI
        custom = [line.partition(":")[0].strip() for line in os.environ.get("OPENAI_CUSTOM_HEADERS", "").splitlines()]
        headers = dict.fromkeys(["OpenAI-Organization", "OpenAI-Project", *filter(None, custom)], openai.omit)
        headers = {name: value for name, value in headers.items() if name.lower() != "authorization"}
        headers["Authorization"] = f"Bearer {key or 'none'}"
    return headers | ({provider.key_header: key} if provider.key_header and key else {})


async def _cap_error_body(response: httpx2.Response) -> None:
    """Limit how much is read of any response that is not a success.

    The SDK would read an error or a redirect to its end, however much that decompresses to.
    """
    if not response.is_success:
        original = httpx2.Response(
            response.status_code, headers=response.headers, stream=response.stream, request=response.request
        )
        response.headers.pop("content-encoding", None)
        response.headers["content-type"] = "application/json"  # or the SDK trusts any charset that it names
        response.stream = _CappedStream(original)


class _CappedStream(httpx2.AsyncByteStream):
    """A response's decompressed body, cut off once it reaches the limit for errors."""

    def __init__(self, response: httpx2.Response) -> None:
        self._response = response

    async def __aiter__(self) -> AsyncIterator[bytes]:
        size = 0
        async for piece in self._response.aiter_bytes():
            yield piece
            if (size := size + len(piece)) >= _MAX_ERROR_BYTES:
                break

    async def aclose(self) -> None:
        await self._response.aclose()


@cache
def _tls_context(*certificate_settings: str | None) -> ssl.SSLContext:
    """Return the TLS context, which is cached for each value of the certificate settings since it is slow to load."""
    return httpx2.create_ssl_context()
