"""Turn Ctrl-C and SIGTERM into an orderly stop."""

import math
import signal
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

from engine.errors import RunStopped
from engine.judge.tasks import Interruption

_GRACE_SECONDS = 5.0


@contextmanager
def orderly_stop(interruption: Interruption) -> Iterator[None]:
    """Have Ctrl-C and SIGTERM stop the run through `interruption`, and give its `RunStopped` the status 128 + signal.

    At a terminal, Ctrl-C waits for the replies in flight until it is pressed again. Otherwise the wait is
    `_GRACE_SECONDS`. Outside the main thread, no handler is installed.
    """
    received: list[int] = []

    def handle(number: int, _: object) -> None:
        """Set how long the run may wait for replies in flight. A second signal ends the wait."""
        if received:
            interruption.give_up_at = 0.0
        elif number == signal.SIGINT and sys.stderr.isatty():
            interruption.give_up_at = math.inf
        else:
            interruption.give_up_at = time.monotonic() + _GRACE_SECONDS
        received.append(number)
        if len(received) > 1:  # a third ends the process, whatever it is stuck in
            signal.signal(number, signal.SIG_DFL)

    numbers = (signal.SIGINT, signal.SIGTERM) if threading.current_thread() is threading.main_thread() else ()
    previous = {number: signal.signal(number, handle) for number in numbers}
    try:
        yield
    except RunStopped as stop:
        stop.status = 128 + received[0] if received else None
        raise
    finally:
        for number, handler in previous.items():
            signal.signal(number, handler)
