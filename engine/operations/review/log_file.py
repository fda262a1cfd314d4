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
from engine.inputs.ratings.review_log import Header, LoggedAct, ReviewLog, is_review_log, read_log


class LogFile:
    """It is made with its first act, so that a look leaves nothing behind."""

    def __init__(self, path: Path, header: Header, notice: Notice) -> None:
        self.path = path
        self._lock = _locked(path)
        try:
            self.log, self._size = (
                self._resumed(header, notice) if os.path.lexists(path) else (ReviewLog(header, []), 0)
            )
        except RubricateError:
            self.close()
            raise

    def append(self, act: LoggedAct) -> None:
        try:
            if self._size:
                self._extend(_line(act))
            else:
                write_new(self.path, [_line(self.log.header), _line(act)])
                _sync_folder(self.path)
                self._size = self.path.stat().st_size
        except OSError as error:
            raise RubricateError(
                f"{self.path}: cannot be written: {error.strerror}. Put that right, and try again."
            ) from None
        self.log.acts.append(act)

    def close(self) -> None:
        with suppress(OSError):
            Path(self._lock.lock_file).unlink()
        self._lock.release()

    def _resumed(self, header: Header, notice: Notice) -> tuple[ReviewLog, int]:
        path = self.path
        if not is_review_log(path):
            raise RubricateError(f"{path}: exists, and is not a review log. Choose another with --log.")
        log, data = read_log(path, notice), path.read_bytes()
        if encoding_of(data) != UTF_8:
            raise RubricateError(f"{path}: has been saved in another encoding. Save it as UTF-8.")
        if log.header.blind != header.blind:
            was = "with" if log.header.blind else "without"
            raise RubricateError(f"{path}: was begun {was} --blind. Go on in that way, or choose another --log.")
        if log.header.draw != header.draw:
            raise RubricateError(f"{path}: was not begun for the same audit's draw. Choose another --log.")
        return log, len(data)

    def _extend(self, line: bytes) -> None:
        with self.path.open("r+b", buffering=0) as file:
            if file.seek(0, os.SEEK_END) != self._size:
                raise RubricateError(f"{self.path}: another program has changed it. Start the review again.")
            end = self._size - self.log.unfinished_bytes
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


def _locked(path: Path) -> FileLock:
    if not os.path.isdir(path.parent):  # noqa: PTH112, since Path.is_dir can raise
        raise RubricateError(f"{path}: its folder does not exist. Choose another with --log.")
    lock = FileLock(path.resolve().with_name(f".{path.resolve().name}.lock"), blocking=False, thread_local=False)
    try:
        lock.acquire()
    except Timeout:
        raise RubricateError(f"{path}: another review has it open. Use that one, or choose another --log.") from None
    except OSError as error:
        raise RubricateError(f"{path}: cannot be written: {error.strerror}. Choose another with --log.") from None
    return lock


def _line(record: Header | LoggedAct) -> bytes:
    """In ASCII, so that a line that is cut off never ends within a character."""
    return json.dumps(to_builtins(record), allow_nan=False).encode() + b"\n"


def _sync_folder(path: Path) -> None:
    """A new file's name is not on disk until its folder is. Windows cannot open a folder."""
    if os.name == "posix":
        folder = os.open(path.parent, os.O_RDONLY)
        try:
            os.fsync(folder)
        finally:
            os.close(folder)
