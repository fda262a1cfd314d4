"""Hold what the runs on one event loop share: reply stores, connections, pacing and prepared prompts."""

import asyncio
from collections.abc import Mapping
from contextlib import AsyncExitStack, closing
from pathlib import Path

from engine.domain.settings import ModelSlot
from engine.judge.backends.connection import Connection
from engine.judge.backends.store import ReplyStore
from engine.judge.backends.traffic import ServerLine
from engine.judge.judges import StageJudges
from engine.spec.methodology import Methodology


class RunPool:
    """Runs enter the pool with `async with`. It opens what they ask for once, and closes all when the last one leaves.

    It can then be entered again, but only on the same event loop.
    """

    def __init__(self) -> None:
        self.changed = asyncio.Event()
        """This is set and cleared whenever a waiting request of any run should check its condition again."""
        self._users = 0
        self._door = asyncio.Lock()
        self._tasks: set[asyncio.Task[None]] = set()
        self._start_afresh()

    def _start_afresh(self) -> None:
        self._opened = AsyncExitStack()
        self._stores: dict[tuple[Path | None, bool], ReplyStore] = {}
        self._connections: list[Connection] = []
        self._lines: dict[Connection, ServerLine] = {}
        self._judges: dict[tuple[int, tuple[str, ...], bool], StageJudges] = {}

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

    def keep(self, task: asyncio.Task[None]) -> None:
        """Keep a run's task alive until it ends, even if its caller has been cancelled and no longer awaits it."""
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)

    def store(self, path: Path | None, *, create: bool) -> ReplyStore:
        """Return the reply store at this path, and open it if no run has."""
        if (key := (path and path.absolute(), create)) not in self._stores:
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
        for other, line in self._lines.items():
            if (other.endpoint, other.concurrency) == (connection.endpoint, connection.concurrency):
                return line
        return self._lines.setdefault(connection, ServerLine(connection.concurrency))

    def judges(self, methodology: Methodology, addresses: Mapping[ModelSlot, str], *, is_trial: bool) -> StageJudges:
        """Return the judges of a methodology's stages, which take longer to prepare than one item takes to judge."""
        key = (id(methodology), tuple(addresses.values()), is_trial)  # the judges keep that methodology alive
        if key not in self._judges:
            self._judges[key] = StageJudges(methodology, addresses, is_trial=is_trial)
        return self._judges[key]
