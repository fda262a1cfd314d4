"""Refuse every request that comes from another site, names another host, or lacks the review's token."""

from secrets import compare_digest

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

LOOPBACK = "127.0.0.1"

_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; img-src data:; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
)
_ON_EVERY_REPLY = {
    "content-security-policy": _POLICY,
    "referrer-policy": "same-origin",  # a source's site must not learn the token
    "x-content-type-options": "nosniff",
    "cross-origin-opener-policy": "same-origin",
    "cross-origin-resource-policy": "same-origin",
    "cache-control": "no-store",
}


class Guard:
    """ASGI middleware that checks each request's host, origin and token, and adds security headers to every reply."""

    def __init__(self, app: ASGIApp, token: str, port: int) -> None:
        self._app, self._token = app, token.encode()
        self._hosts = {f"{name}:{port}".removesuffix(":80") for name in (LOOPBACK, "localhost")}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_policy(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_ON_EVERY_REPLY)
            await send(message)

        refusal = self._refusal(scope)
        app = PlainTextResponse(refusal, 403) if refusal else self._app
        await app(scope, receive, send_with_policy)

    def _refusal(self, scope: Scope) -> str:
        """Return why the request is refused, or an empty string if it is allowed."""
        headers = Headers(scope=scope)
        if (host := headers.get("host", "").lower()) not in self._hosts:
            return f"Refused: this review answers only at {LOOPBACK}. Use the address that the command printed."
        if any(origin != f"http://{host}" for origin in headers.getlist("origin")):
            return "Refused: the request comes from another site."
        given = scope["path"].removeprefix("/").partition("/")[0]
        if not compare_digest(given.encode(errors="replace"), self._token):
            return "Refused: the address lacks this review's token. Use the whole address that the command printed."
        return ""
