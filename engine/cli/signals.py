"""Turn Ctrl-C and SIGTERM into an orderly stop, and end a command that does not stop in time."""

from __future__ import annotations

import math
import os
import signal
import socket
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING

from engine.errors import RunStopped
from engine.files.writing import remove_drafts

if TYPE_CHECKING:
    from engine.judge.tasks import Interruption

_SIGNALS = (signal.SIGINT, signal.SIGTERM)
_GRACE_SECONDS = 5.0
_WIND_DOWN_SECONDS = 1.5
"""After the wait for replies, a command has this long to end by itself."""
_TICK_SECONDS = 0.1
_FORCED = "Error: interrupted. The command did not stop in time, so it was ended. Any stored replies are kept."

_handled: list[int] = []
"""These are the signals that the latest `orderly_stop` has handled."""


@contextmanager
def orderly_stop(interruption: Interruption) -> Iterator[None]:
    """Have Ctrl-C and SIGTERM stop the run through `interruption`, and give its `RunStopped` the status 128 + signal.

    At a terminal, Ctrl-C waits for the replies in flight until it is pressed again. Otherwise the wait is
    `_GRACE_SECONDS`. Outside the main thread, no handler is installed.
    """

    def handle(number: int, _: object) -> None:
        """Set how long the run may wait for replies in flight."""
        _handled.append(number)
        interruption.give_up_at = _give_up_at(_handled)
        if len(_handled) > 1:  # a third ends the process at once
            signal.signal(number, signal.SIG_DFL)

    _handled.clear()
    numbers = _SIGNALS if threading.current_thread() is threading.main_thread() else ()
    previous = {number: signal.signal(number, handle) for number in numbers}
    try:
        yield
    except RunStopped as stop:
        stop.status = 128 + _handled[0] if _handled else None
        raise
    finally:
        for number, handler in previous.items():
            signal.signal(number, handler)


@contextmanager
def forced_stop() -> Iterator[None]:
    """End the process, with the status 128 + signal, if the block outlasts the wait that Ctrl-C or SIGTERM allows.

    A thread keeps watch, so that the block need not check for anything. Enter it in the main thread.
    """
    # Python runs a handler only once the main thread is free, but it writes the signal to this socket at once.
    reader, writer = socket.socketpair()
    reader.settimeout(_TICK_SECONDS)
    writer.setblocking(False)
    _handled.clear()
    previous = signal.set_wakeup_fd(writer.fileno())
    threading.Thread(target=_keep_watch, args=(reader,), daemon=True).start()
    try:
        yield
    finally:
        signal.set_wakeup_fd(previous)
        writer.close()


def _give_up_at(received: list[int]) -> float:
    """Return the `time.monotonic()` at which to stop waiting, given that the last of these signals has just come."""
    if len(received) > 1:
        return time.monotonic()
    return math.inf if received[0] == signal.SIGINT and sys.stderr.isatty() else time.monotonic() + _GRACE_SECONDS


def _keep_watch(reader: socket.socket) -> None:
    """Read signals from the socket until it closes, and end the process when the wait that they allow is over."""
    written: list[int] = []
    received: list[int] = []
    deadline = math.inf
    with reader:
        while time.monotonic() < deadline:
            with suppress(TimeoutError):
                if not (numbers := reader.recv(16)):
                    break
                written += [number for number in numbers if number in _SIGNALS]
            latest = max(written, _handled, key=len)  # on Windows, an event loop takes the socket's place
            if len(latest) > len(received):
                received = list(latest)
                deadline = min(deadline, _give_up_at(received) + _WIND_DOWN_SECONDS)
    if deadline < math.inf:
        time.sleep(max(0, deadline - time.monotonic()))  # after the command, Python can still wait for a thread
        _end_process(128 + received[0])


def _end_process(status: int) -> None:
    """Say why, remove any half-written file, and exit at once. The reply store is made to survive that."""
    threading.Timer(0.5, os._exit, [status]).start()  # the message blocks if nobody reads it
    try:
        text = f"\n{_FORCED}\n" if os.isatty(2) else f"{_FORCED}\n"  # a progress bar may be on the last line
        remove_drafts()
        os.write(2, text.encode())
    finally:
        os._exit(status)
