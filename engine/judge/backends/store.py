"""Every reply that was paid for, in SQLite. Rows are only ever added."""

import json
import os
import sqlite3
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from engine.errors import RubricateError
from engine.judge.exchange import Label, RawReply

FORMAT = 1
_APPLICATION_ID = int.from_bytes(b"RBRC")
_WAIT_SECONDS = 30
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
    file_id: str
    batch_id: str | None
    labels: dict[str, Label]


class ReplyStore:
    """With no path, or no file and no leave to create one, it holds nothing and keeps nothing."""

    def __init__(self, path: Path | None, *, create: bool) -> None:
        self.path = path
        self.has_answered = False
        self._is_read_only = self._is_writing = False
        self._database: sqlite3.Connection | None = None
        with self._guarded():
            if path and (create or path.exists()):
                path.parent.mkdir(parents=True, exist_ok=True)
                self._is_read_only = path.exists() and not all(os.access(p, os.W_OK) for p in (path, path.parent))
                address = path.resolve().as_uri() + (_read_only_mode(path) if self._is_read_only else "")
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
        """Before any reply is bought, prove by a write that it can be kept."""
        if self._is_read_only:
            remedy = "Make it and its folder writable, choose another with --store, or use --offline."
            raise RubricateError(f"{self.path}: the reply store is read-only, so no request was made. {remedy}")
        if not self._is_writing:
            with self._transaction():
                self._run(_CREATE_FAILURES)
                self._run(f"PRAGMA user_version = {FORMAT}")
            self._is_writing = True

    @property
    def is_empty(self) -> bool:
        return not self._run("SELECT 1 FROM replies LIMIT 1")

    def find(self, key: str) -> list[RawReply]:
        rows = self._run("SELECT CAST(body AS BLOB), batched FROM replies WHERE key = ? ORDER BY id", key)
        self.has_answered |= bool(rows)
        return [RawReply(body.decode(errors="replace"), batched=bool(batched), reused=True) for body, batched in rows]

    def add(self, replies: Sequence[tuple[Label, RawReply]]) -> None:
        if replies:
            with self._transaction():
                self._insert(replies)

    def has_failed(self, key: str) -> bool:
        """Whether an earlier run gave up on this request."""
        return bool(self._run("SELECT 1 FROM failures WHERE key = ?", key))

    def add_failures(self, keys: Sequence[str]) -> None:
        if keys:
            with self._transaction():
                for key in keys:
                    self._run("INSERT OR IGNORE INTO failures VALUES (?)", key)

    def open_batches(self, endpoint: str) -> list[StoredBatch]:
        rows = self._run("SELECT file_id, batch_id, labels FROM batches WHERE open AND endpoint = ?", endpoint)
        with self._guarded():
            return [
                StoredBatch(file, batch, {x[0]: Label(*x) for x in json.loads(labels)}) for file, batch, labels in rows
            ]

    def save_batch(self, batch: StoredBatch, endpoint: str) -> None:
        labels = json.dumps(list(batch.labels.values()))
        self._run("REPLACE INTO batches VALUES (?, ?, ?, ?, 1)", batch.file_id, batch.batch_id, endpoint, labels)

    def close_batch(self, batch: StoredBatch, replies: Sequence[tuple[Label, RawReply]]) -> None:
        """All of a batch's replies go in together, and once, however many runs collect it."""
        with self._transaction():
            if self._run("SELECT 1 FROM batches WHERE open AND file_id = ?", batch.file_id):
                self._run("UPDATE batches SET open = 0 WHERE file_id = ?", batch.file_id)
                self._insert(replies)

    def _insert(self, replies: Sequence[tuple[Label, RawReply]]) -> None:
        for label, reply in replies:
            self._run(_ADD_REPLY, *label, reply.body, reply.batched)

    def _prepare(self, *, writable: bool) -> None:
        if (verdict := self._run("PRAGMA quick_check(1)")[0][0]) != "ok":
            raise sqlite3.DatabaseError(" ".join(verdict.split()))
        with self._transaction("IMMEDIATE" if writable else "DEFERRED"):
            [(application,)], [(version,)] = self._run("PRAGMA application_id"), self._run("PRAGMA user_version")
            if not self._run("SELECT 1 FROM sqlite_master") and not application:
                for statement in _CREATE:
                    self._run(statement)
            elif application != _APPLICATION_ID:
                raise sqlite3.DatabaseError("it is another program's database")
            elif version != FORMAT:
                raise RubricateError(f"{self.path}: has store format {version}, not {FORMAT}. Upgrade Rubricate.")
        if writable:
            self._use_write_ahead_log()

    def _use_write_ahead_log(self) -> None:
        """It lets runs share the file, and makes a commit that survives a kill cheap."""
        assert self._database
        for _ in range(100):  # SQLite does not wait for the lock that this one statement needs
            try:
                self._database.execute("PRAGMA journal_mode = WAL")
                break
            except sqlite3.OperationalError:
                time.sleep(0.05)
        self._run("PRAGMA synchronous = NORMAL")

    def _run(self, statement: str, *values: object) -> list[Any]:
        with self._guarded():
            return self._database.execute(statement, values).fetchall() if self._database else []

    @contextmanager
    def _transaction(self, mode: str = "IMMEDIATE") -> Iterator[None]:
        self._run(f"BEGIN {mode}")
        try:
            yield
            self._run("COMMIT")
        finally:
            if self._database and self._database.in_transaction:
                self._database.rollback()

    @contextmanager
    def _guarded(self) -> Iterator[None]:
        try:
            yield
        except (sqlite3.Error, OSError, TypeError, ValueError) as error:
            remedy = "It was left as it is. Repair or move it, or choose another with --store."
            raise RubricateError(f"{self.path}: the reply store cannot be used: {error}. {remedy}") from None


def _read_only_mode(path: Path) -> str:
    """Even to read, SQLite makes two files beside the store, unless it is told that nothing else is writing."""
    return "?mode=ro" if Path(f"{path.resolve()}-wal").exists() else "?immutable=1"
