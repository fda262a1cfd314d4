"""Append to a review's log. One process writes it at a time, and an act is on disk when `append` returns."""

import json
import os
from contextlib import suppress
from pathlib import Path

from filelock import FileLock, Timeout
from msgspec import to_builtins

from engine.errors import Notice, RubricateError
from engine.files.text import UTF_8, encoding_of
from engine.files.writing import write_new
from engine.inputs.ratings.review_log import LoggedAct, LogHeader, ReviewLog, is_review_log, read_log
from engine.options import Option


class LogFile:
    """A review's log, locked against other reviews.

    The file is created with the first act, so a review that changes nothing leaves nothing behind.
    """

    def __init__(self, path: Path, header: LogHeader, notice: Notice) -> None:
        self.path = path
        self._lock = _acquire_lock(path)
        try:
            if os.path.lexists(path):
                self.log, self._size = self._read_existing(header, notice)
            else:
                self.log, self._size = ReviewLog(header, []), 0
        except RubricateError:
            self.close()
            raise

    def append(self, act: LoggedAct) -> None:
        """Write the act and sync it to disk. If that fails, raise RubricateError and leave the act out of the log."""
        try:
            if self._size:
                self._append_line(_json_line(act))
            else:
                write_new(self.path, [_json_line(self.log.header), _json_line(act)])
                _sync_folder(self.path)
                self._size = self.path.stat().st_size
        except OSError as error:
            raise RubricateError(
                f"{self.path}: cannot be written: {error.strerror}. Put that right, and try again."
            ) from None
        self.log.acts.append(act)

    def close(self) -> None:
        """Release the lock, and remove its file."""
        with suppress(OSError):
            Path(self._lock.lock_file).unlink()
        self._lock.release()

    def _read_existing(self, header: LogHeader, notice: Notice) -> tuple[ReviewLog, int]:
        """Return the log on disk and its size in bytes.

        Raise if it is not a UTF-8 review log, or if it differs from `header` in being blind or in its audit sample.
        """
        path = self.path
        if not is_review_log(path):
            raise RubricateError(f"{path}: exists, and is not a review log. Choose another with {Option.LOG}.")
        log, data = read_log(path, notice), path.read_bytes()
        if encoding_of(data) != UTF_8:
            raise RubricateError(f"{path}: has been saved in another encoding. Save it as UTF-8.")
        if log.header.blind != header.blind:
            was = "with" if log.header.blind else "without"
            remedy = f"Start this review {was} it too, or choose another log with {Option.LOG}."
            raise RubricateError(f"{path}: was begun {was} {Option.BLIND}. {remedy}")
        if log.header.draw != header.draw:
            cause = "was not begun for the same audit sample as this review"
            raise RubricateError(f"{path}: {cause}. Choose another log with {Option.LOG}.")
        return log, len(data)

    def _append_line(self, line: bytes) -> None:
        """Write and sync a line, replacing any last line that a crash cut off. Raise if the file's size has changed."""
        with self.path.open("r+b", buffering=0) as file:
            if file.seek(0, os.SEEK_END) != self._size:
                raise RubricateError(f"{self.path}: another program has changed it. Start the review again.")
            end = self._size - self.log.unfinished_bytes  # leaves out a last line that a crash cut off
            file.seek(end - 1)
            line = line if file.read(1) == b"\n" else b"\n" + line
            try:
                file.truncate(end)
                self.log, self._size = ReviewLog(self.log.header, self.log.acts), end
                while line:
                    line = line[file.write(line) :]
                os.fsync(file.fileno())
            except OSError:
                file.truncate(end)  # or an act that was refused would count after a restart
                raise
            self._size = file.tell()


def _acquire_lock(path: Path) -> FileLock:
    """Lock the log through a hidden file beside it, and return the lock. Refuse a log that is locked already."""
    if not os.path.isdir(path.parent):  # noqa: PTH112, since Path.is_dir can raise
        raise RubricateError(f"{path}: its folder does not exist. Choose another with {Option.LOG}.")
    lock = FileLock(path.resolve().with_name(f".{path.resolve().name}.lock"), blocking=False, thread_local=False)
    try:
        lock.acquire()
    except Timeout:
        remedy = f"Use that review, or choose another log with {Option.LOG}."
        raise RubricateError(f"{path}: another review has it open. {remedy}") from None
    except OSError as error:
        remedy = f"Choose another with {Option.LOG}."
        raise RubricateError(f"{path}: cannot be written: {error.strerror}. {remedy}") from None
    return lock


def _json_line(record: LogHeader | LoggedAct) -> bytes:
    """Return a header or an act as a line of JSON. It is ASCII, so a line that is cut off never ends mid-character."""
    return json.dumps(to_builtins(record), allow_nan=False).encode() + b"\n"


def _sync_folder(path: Path) -> None:
    """Sync the folder of a new file, since the file's name is not on disk until then. Windows cannot do this."""
    if os.name == "posix":
        folder = os.open(path.parent, os.O_RDONLY)
        try:
            os.fsync(folder)
        finally:
            os.close(folder)
