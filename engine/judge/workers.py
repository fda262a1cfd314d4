"""Threads that only wait on the network."""

import queue
import threading
from collections.abc import Callable


class Workers:
    """Like a thread pool, but it grows past a thread that hangs, and such a thread never delays the exit."""

    def __init__(self) -> None:
        self._tasks: queue.SimpleQueue[Callable[[], None] | None] = queue.SimpleQueue()
        self._threads = 0
        self._busy = 0

    def start(self, task: Callable[[], None]) -> None:
        self._busy += 1
        if self._busy > self._threads:
            self._threads += 1
            threading.Thread(target=self._serve, daemon=True).start()
        self._tasks.put(task)

    def note_finished(self) -> None:
        self._busy -= 1

    def close(self) -> None:
        for _ in range(self._threads):
            self._tasks.put(None)

    def _serve(self) -> None:
        while task := self._tasks.get():
            task()
