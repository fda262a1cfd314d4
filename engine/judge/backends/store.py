"""Keeps the replies that were bought, valid or not, in SQLite. A stored reply is never changed or removed.

A body that holds a server's error is not stored, even if it was billed. The exception is an error that stands for a
model's invalid JSON, since a correction builds on it.
"""

import asyncio
import errno
import json
import os
import shutil
import sqlite3
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path, PurePath
from typing import Any
from urllib.parse import quote

from engine.errors import RubricateError
from engine.judge.exchange import RawReply, RequestId
from engine.options import Option

FORMAT = 1
_APPLICATION_ID = int.from_bytes(b"RBRC")
_WAIT_SECONDS = 30
_FEWEST_FREE_BYTES = 2**16
_CREATE = [
    """CREATE TABLE replies (
        id INTEGER PRIMARY KEY, key TEXT NOT NULL, item TEXT NOT NULL, stage TEXT NOT NULL, sample INTEGER NOT NULL,
        body TEXT NOT NULL, batched INTEGER NOT NULL, received_at TEXT NOT NULL DEFAULT CURRENT_TIMESTAMP)""",
    "CREATE INDEX replies_by_key ON replies (key)",
    """CREATE TABLE batches (
        file_id TEXT PRIMARY KEY, batch_id TEXT, endpoint TEXT NOT NULL, labels TEXT NOT NULL,
        open INTEGER NOT NULL)""",
    f"PRAGMA application_id = {_APPLICATION_ID}",
    f"PRAGMA user_version = {FORMAT}",
]
# Earlier releases neither make this table nor read it, so the format is the same with it.
_CREATE_FAILURES = "CREATE TABLE IF NOT EXISTS failures (key TEXT PRIMARY KEY)"
_ADD_REPLY = "INSERT INTO replies (key, item, stage, sample, body, batched) VALUES (?, ?, ?, ?, ?, ?)"


@dataclass
class StoredBatch:
    """The store's record of a batch that was submitted."""

    file_id: str
    batch_id: str | None
    """This is None until the server has confirmed the batch."""
    requests: dict[str, RequestId]
    """The batch holds these requests, by key."""


class ReplyStore:
    """The file of stored replies, submitted batches and failed requests.

    With no path, or with no file and `create` off, it holds nothing and keeps nothing.
    """

    def __init__(self, path: Path | None, *, create: bool) -> None:
        self.path = path
        self.awaited: dict[str, asyncio.Event] = {}
        """The replies to the requests with these keys are being bought. Each event is set when that has ended."""
        self._is_read_only = self._is_proven_writable = False
        self._database: sqlite3.Connection | None = None
        with self._explaining_errors():
            if path and (create or path.exists()):
                path.parent.mkdir(parents=True, exist_ok=True)
                self._is_read_only = path.exists() and not all(os.access(p, os.W_OK) for p in (path, path.parent))
                address = sqlite_address(path.resolve()) + (_read_only_mode(path) if self._is_read_only else "")
                self._database = sqlite3.connect(address, uri=True, timeout=_WAIT_SECONDS, isolation_level=None)
                try:
                    self._prepare(writable=create and not self._is_read_only)
                except BaseException:
                    self.close()
                    raise

    def close(self) -> None:
        if self._database:
            self._database.close()

    def require_writable(self) -> None:
        """Raise an error if the store's file cannot be written. Call this before any reply is bought.

        The first call tests the file with a write. A store with no file passes, though it keeps nothing.
        """
        if self._is_read_only:
            remedy = f"Make it and its folder writable, choose another with {Option.STORE}, or use {Option.OFFLINE}."
            raise RubricateError(f"{self.path}: the reply store is read-only, so no request was made. {remedy}")
        if not self._is_proven_writable:
            with self._transaction():
                self._execute(_CREATE_FAILURES)
                self._execute(f"PRAGMA user_version = {FORMAT}")
            self._is_proven_writable = True

    @property
    def is_empty(self) -> bool:
        return not self._execute("SELECT 1 FROM replies LIMIT 1")

    def find(self, key: str) -> list[RawReply]:
        """Return the replies stored under a request's key, oldest first."""
        rows = self._execute("SELECT CAST(body AS BLOB), batched FROM replies WHERE key = ? ORDER BY id", key)
        return [RawReply(body.decode(errors="replace"), batched=bool(batched), reused=True) for body, batched in rows]

    def add(self, replies: Sequence[tuple[RequestId, RawReply]]) -> None:
        """Store these replies in one transaction."""
        if replies:
            with self._transaction():
                self._insert(replies)

    def has_failed(self, key: str) -> bool:
        """Tell whether an earlier run gave up on the request with this key."""
        return bool(self._execute("SELECT 1 FROM failures WHERE key = ?", key))

    def add_failures(self, keys: Sequence[str]) -> None:
        """Record that a run gave up on the requests with these keys."""
        if keys:
            with self._transaction():
                for key in keys:
                    self._execute("INSERT OR IGNORE INTO failures VALUES (?)", key)

    def open_batches(self, endpoint: str) -> list[StoredBatch]:
        """Return the batches that were submitted to this address and have not been collected."""
        rows = self._execute("SELECT file_id, batch_id, labels FROM batches WHERE open AND endpoint = ?", endpoint)
        with self._explaining_errors():
            return [StoredBatch(file_id, batch_id, _read_request_ids(labels)) for file_id, batch_id, labels in rows]

    def save_batch(self, batch: StoredBatch, endpoint: str) -> None:
        """Record a batch as open, in place of any earlier record for its input file."""
        labels = json.dumps(list(batch.requests.values()))
        self._execute("REPLACE INTO batches VALUES (?, ?, ?, ?, 1)", batch.file_id, batch.batch_id, endpoint, labels)

    def close_batch(self, batch: StoredBatch, replies: Sequence[tuple[RequestId, RawReply]]) -> None:
        """Mark a batch as collected and store its replies, in one transaction. Do nothing if it is closed already."""
        with self._transaction():
            if self._execute("SELECT 1 FROM batches WHERE open AND file_id = ?", batch.file_id):
                self._execute("UPDATE batches SET open = 0 WHERE file_id = ?", batch.file_id)
                self._insert(replies)

    def _insert(self, replies: Sequence[tuple[RequestId, RawReply]]) -> None:
        for request_id, reply in replies:
            self._execute(_ADD_REPLY, *request_id, reply.body, reply.batched)

    def _prepare(self, *, writable: bool) -> None:
        """Check that the file is a sound store of this format, and create its tables if it is new."""
        if (verdict := self._execute("PRAGMA quick_check(1)")[0][0]) != "ok":
            raise sqlite3.DatabaseError(" ".join(verdict.split()))
        with self._transaction("IMMEDIATE" if writable else "DEFERRED"):
            [(application,)], [(version,)] = (
                self._execute("PRAGMA application_id"),
                self._execute("PRAGMA user_version"),
            )
            if not self._execute("SELECT 1 FROM sqlite_master") and not application:
                for statement in _CREATE:
                    self._execute(statement)
            elif application != _APPLICATION_ID:
                raise sqlite3.DatabaseError("it is another program's database")
            elif version != FORMAT:
                raise RubricateError(f"{self.path}: has store format {version}, not {FORMAT}. Upgrade Rubricate.")
        if writable:
            self._use_write_ahead_log()

    def _use_write_ahead_log(self) -> None:
        """Turn on SQLite's write-ahead log, which lets runs share the file and makes a kill-proof commit cheap."""
        assert self._database
        for _ in range(100):  # SQLite does not wait for the lock that this one statement needs
            try:
                self._database.execute("PRAGMA journal_mode = WAL")
                break
            except sqlite3.OperationalError:
                time.sleep(0.05)
        self._execute("PRAGMA synchronous = NORMAL")

    def _execute(self, statement: str, *values: object) -> list[Any]:
        """Run one SQL statement and return its rows. A store with no file returns none."""
        with self._explaining_errors():
            return self._database.execute(statement, values).fetchall() if self._database else []

    @contextmanager
    def _transaction(self, mode: str = "IMMEDIATE") -> Iterator[None]:
        """Run the block in one transaction: commit at its end, or roll back if it raises."""
        self._execute(f"BEGIN {mode}")
        try:
            yield
            self._execute("COMMIT")
        finally:
            if self._database and self._database.in_transaction:
                self._database.rollback()

    @contextmanager
    def _explaining_errors(self) -> Iterator[None]:
        """Turn an error from SQLite or the file system into one that names the store and a remedy."""
        try:
            yield
        except (sqlite3.Error, OSError, TypeError, ValueError) as error:
            if self.path and _is_for_want_of_space(error, self.path):
                remedy = "Free some space, and run the same command again: the replies stored so far are kept."
                raise RubricateError(f"{self.path}: the reply store's disk is full. {remedy}") from None
            remedy = f"It was left as it is. Repair or move it, or choose another with {Option.STORE}."
            raise RubricateError(f"{self.path}: the reply store cannot be used: {error}. {remedy}") from None


def sqlite_address(path: PurePath) -> str:
    """Return the URI by which SQLite opens an absolute path.

    SQLite refuses a URI with a host, which `as_uri` makes of a Windows network path. So the server stays in the path.
    """
    written = quote(os.fsencode(path.as_posix()), safe="/:")
    return f"file://{written}" if written.startswith("/") else f"file:///{written}"


def _is_for_want_of_space(error: Exception, path: Path) -> bool:
    """Tell whether an error comes from a full disk. For some writes, SQLite reports only that they failed."""
    if isinstance(error, OSError):
        return error.errno in (errno.ENOSPC, errno.EDQUOT)
    name = getattr(error, "sqlite_errorname", "")
    with suppress(OSError):
        if name.startswith(("SQLITE_IOERR", "SQLITE_CANTOPEN")):
            return shutil.disk_usage(path.parent).free < _FEWEST_FREE_BYTES
    return name == "SQLITE_FULL"


def _read_request_ids(text: str) -> dict[str, RequestId]:
    """Read a batch's requests, by key, from the JSON in its `labels` column."""
    return {row[0]: RequestId(*row) for row in json.loads(text)}


def _read_only_mode(path: Path) -> str:
    """Return the URI query that opens a store without writing to its folder.

    Even to read, SQLite makes two files beside the store, unless it is told that nothing else is writing.
    """
    return "?mode=ro" if Path(f"{path.resolve()}-wal").exists() else "?immutable=1"
