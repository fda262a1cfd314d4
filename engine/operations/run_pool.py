"""Hold what the runs on one event loop share: reply stores, connections and pacing."""

import asyncio
import os
from contextlib import AsyncExitStack, closing
from pathlib import Path

from engine.judge.backends.connection import Connection
from engine.judge.backends.store import ReplyStore
from engine.judge.backends.traffic import ServerLine


class RunPool:
    """Runs enter the pool with `async with`. It opens what they ask for once, and closes all when the last one leaves.

    It can then be entered again, but only on the same event loop.
    """

    def __init__(self) -> None:
        self.changed = asyncio.Event()
        """This is set and cleared whenever a waiting request of any run should check its condition again."""
        self._users = 0
        self._door = asyncio.Lock()
        self._abandoned: set[asyncio.Task[None]] = set()
        self._start_afresh()

    def _start_afresh(self) -> None:
        self._opened = AsyncExitStack()
        self._stores: dict[tuple[Path, bool], ReplyStore] = {}
        self._connections: list[Connection] = []
        self._lines: dict[tuple[str, int], ServerLine] = {}

    async def __aenter__(self) -> None:
        self._users += 1

    async def __aexit__(self, *_: object) -> None:
        self._users -= 1
        if not self._users:
            opened = self._opened
            self._start_afresh()  # before the wait, during which another run may enter
            await opened.aclose()

    async def wait_for_a_turn(self) -> None:
        """Let runs begin one at a time, with the loop's other work in between.

        Otherwise a thousand that are started together would all read their input before the first request goes out.
        """
        async with self._door:
            await asyncio.sleep(0)

    def abandon(self, task: asyncio.Task[None]) -> None:
        """Keep the task of a cancelled run alive until it ends. Nobody is told how it did."""
        self._abandoned.add(task)
        task.add_done_callback(self._abandoned.discard)
        task.add_done_callback(lambda ended: ended.cancelled() or ended.exception())  # or asyncio logs the stop

    async def wait_for_abandoned_runs(self) -> None:
        if self._abandoned:
            await asyncio.wait(self._abandoned)

    def store(self, path: Path | None, *, create: bool) -> ReplyStore:
        """Return the reply store at this path, and open it if no run has."""
        if path is None or not (create or os.path.exists(path)):  # noqa: PTH110, since Path.exists can raise
            return ReplyStore(path, create=False)  # it is empty now, and another run may yet create it
        if (key := (path.absolute(), create)) not in self._stores:
            self._stores[key] = self._opened.enter_context(closing(ReplyStore(path, create=create)))
        return self._stores[key]

    def connection(self, wanted: Connection) -> Connection:
        """Return the pool's connection with these settings. If it has none, `wanted` joins it."""
        for connection in self._connections:
            if connection.settings == wanted.settings:
                return connection
        self._connections.append(wanted)
        self._opened.push_async_callback(wanted.aclose)
        return wanted

    def line(self, connection: Connection) -> ServerLine:
        """Return the line in which requests wait for a connection's server. Runs with equal concurrency share it."""
        if (key := (connection.endpoint.url, connection.concurrency)) not in self._lines:
            self._lines[key] = ServerLine(connection.concurrency)
        return self._lines[key]
