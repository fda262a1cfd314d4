"""Write a file so that it appears whole or not at all, or append to one."""

import json
import os
import secrets
import signal
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from engine.errors import RubricateError

_unfinished_drafts: set[Path] = set()


def json_text(value: object) -> str:
    """Return a value as indented JSON that ends with a line feed."""
    from msgspec.json import format as indented  # several times as fast as json's own indenting

    return indented(json.dumps(value, ensure_ascii=False, allow_nan=False).encode(errors="replace")).decode() + "\n"


def require_new(*paths: Path | None) -> None:
    """Raise unless each path is unused, distinct and writable. None is ignored. Call it before any work is paid for."""
    wanted = [path for path in paths if path]
    for index, path in enumerate(wanted):
        if os.path.lexists(path):
            raise RubricateError(f"{path}: already exists, and is never replaced. Choose a new name.")
        if any(path.resolve() == other.resolve() for other in wanted[:index]):
            raise RubricateError(f"{path}: is named for two outputs. Give each its own file.")
        if len(os.fsencode(path.name)) > 255:
            raise RubricateError(f"{path}: the name is too long. Choose a shorter one.")
        _write_draft(path, "").unlink()


def write_new(path: Path, text: str | Iterable[str | bytes]) -> None:
    """Write a new file, whole or not at all, and never replace one. A large text can be given in pieces."""
    draft = _write_draft(path, text)
    try:
        try:
            os.link(draft, path)  # unlike a rename, this fails if the name is taken
        except OSError:
            # Some file systems have no links: claim the name, then fill it.
            path.touch(exist_ok=False)
            draft.replace(path)
    except OSError as error:
        raise RubricateError(f"{path}: {error.strerror}. The output is safe in {draft}; rename it.") from None
    draft.unlink(missing_ok=True)


def write_over(path: Path, text: str | Iterable[str | bytes]) -> None:
    """Write a file whole or not at all, replacing any that is there and creating its folder if need be.

    Use it only for files that the engine owns.
    """
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        draft = _write_draft(path, text)
        try:
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise _unwritable(path, error) from None


def append_to(path: Path, text: str) -> None:
    """Append text to a file, creating it and its folder if need be. An empty file gets no leading blank lines."""
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("ab") as file:
            file.write((text if file.tell() else text.lstrip("\n")).encode(errors="replace"))
    except OSError as error:
        raise _unwritable(path, error) from None


def remove_drafts() -> None:
    """Remove the temporary files that are being written. Call it just before the process is ended."""
    for draft in list(_unfinished_drafts):
        with suppress(OSError):  # Windows cannot remove a file that is open
            draft.unlink()


@contextmanager
def _unfinished(draft: Path) -> Iterator[None]:
    """List a draft for `remove_drafts` during the block. A SIGTERM that would end the process removes it first."""

    def terminate(number: int, _: object) -> None:
        remove_drafts()
        signal.signal(number, signal.SIG_DFL)
        signal.raise_signal(number)

    is_main = threading.current_thread() is threading.main_thread()
    if handles := is_main and signal.getsignal(signal.SIGTERM) is signal.SIG_DFL:
        signal.signal(signal.SIGTERM, terminate)
    _unfinished_drafts.add(draft)
    try:
        yield
    finally:
        _unfinished_drafts.discard(draft)
        if handles:
            signal.signal(signal.SIGTERM, signal.SIG_DFL)


def _write_draft(path: Path, text: str | Iterable[str | bytes]) -> Path:
    """Write the text to a hidden temporary file beside `path`, flush it to disk, and return that file's path."""
    draft = path.parent / f".rubricate-{secrets.token_hex(4)}.part"
    try:
        with _unfinished(draft), draft.open("xb") as file:
            try:
                for piece in [text] if isinstance(text, str) else text:
                    file.write(piece.encode(errors="replace") if isinstance(piece, str) else piece)
                file.flush()
                os.fsync(file.fileno())
            except BaseException:
                draft.unlink()
                raise
    except OSError as error:
        raise _unwritable(path, error) from None
    return draft


def _unwritable(path: Path, error: OSError) -> RubricateError:
    """Return the error for a path that cannot be written."""
    cause = "its folder does not exist" if isinstance(error, FileNotFoundError) else error.strerror
    return RubricateError(f"{path}: cannot be written: {cause}. Choose a folder that you can write to.")
