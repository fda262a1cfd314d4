"""Serve a review on loopback until it is stopped."""

import secrets
import socket
import threading
import webbrowser
from collections.abc import Callable
from contextlib import suppress

import uvicorn

from engine.errors import RubricateError
from engine.operations.review.opened import Review
from engine.review.guard import LOOPBACK, Guard
from engine.review.routes import review_app


def listening_on(port: int) -> socket.socket:
    """Return a socket that listens on this loopback port, or raise RubricateError. Port 0 means any free one."""
    try:
        listener = socket.create_server((LOOPBACK, port))
    except OSError as error:
        cause = (error.strerror or "").partition(" (")[0]
        raise RubricateError(f"--port {port}: cannot be used: {cause}. Choose another, or 0 for any.") from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # or each reply's body waits 40 ms
    return listener


def review_server(review: Review, listener: socket.socket) -> tuple[uvicorn.Server, str]:
    """Return a server for the review, not yet started, and its address, which holds a new secret token."""
    token, port = secrets.token_urlsafe(24), listener.getsockname()[1]
    config = uvicorn.Config(
        Guard(review_app(review, f"/{token}"), token, port),
        http="h11",
        ws="none",
        lifespan="off",
        log_level="error",
        access_log=False,  # each address holds the token
        proxy_headers=False,
        server_header=False,
        timeout_graceful_shutdown=1,
    )
    return uvicorn.Server(config), f"http://{LOOPBACK}:{port}/{token}/"


def serve(review: Review, listener: socket.socket, announce: Callable[[str], None], *, opens_browser: bool) -> None:
    """Pass the review's address to `announce`, open it in a browser if asked, and serve the review until Ctrl+C."""
    server, address = review_server(review, listener)
    with suppress(KeyboardInterrupt):
        announce(address)
        if opens_browser:  # a browser in a terminal does not return until it is closed
            threading.Thread(target=webbrowser.open, args=(address,), daemon=True).start()
        server.run([listener])
