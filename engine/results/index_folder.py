"""Keep an index's editions in one folder, as numbered results, with a record of which of them were published.

The record's keys are released: add some, and rename none. docs/index-folder.md describes the folder.
"""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout
from msgspec import Struct, ValidationError, convert, to_builtins

from engine.errors import RubricateError, quote
from engine.files.writing import json_text, write_over
from engine.options import Option
from engine.results.reading import read_result_json

FORMAT = 1
_EDITION_NAME = re.compile(r"[0-9]{4,9}\.json")


class Publication(Struct, frozen=True):
    """One edition that readers have been given."""

    number: int
    """Readers know it by this number, which is in its address. Editions that were never published have none."""
    file: str
    generated_at: str
    """This is the time in that file, by which another file of the same name is told from it."""


class _Record(Struct, frozen=True):
    """The layout of `publications.json`."""

    format: int
    editions: list[Publication]


class IndexFolder:
    """The folder of a running index. It need not exist yet. No result in it is ever changed."""

    def __init__(self, path: Path) -> None:
        if os.path.lexists(path) and not os.path.isdir(path):  # noqa: PTH112, since Path.is_dir can raise
            raise RubricateError(f"{path}: is a file, and an index is a folder. Give the folder.")
        self.path, self._record = path, path / "publications.json"

    def latest(self) -> Path | None:
        """Return the result with the highest number, or None if there is none."""
        results = (each for each in self.path.glob("*.json") if _EDITION_NAME.fullmatch(each.name))
        return max(results, key=lambda each: int(each.stem), default=None)

    def require_latest(self) -> Path:
        """Return the result with the highest number, or raise."""
        if latest := self.latest():
            return latest
        raise RubricateError(f"{self.path}: has no edition, such as 0001.json. Make one with `run {Option.INDEX}`.")

    def next_path(self) -> Path:
        """Return the path of the next result. Writing there fails if another result has taken its place since."""
        latest = self.latest()
        return self.path / f"{int(latest.stem) + 1 if latest else 1:04}.json"

    def publications(self) -> list[Publication]:
        """Return the editions that have been published, oldest first."""
        if not os.path.lexists(self._record):
            return []
        given, remedy = read_result_json(self._record), "Restore it from an undamaged copy."
        if isinstance(given, dict) and given.get("format", FORMAT) != FORMAT:
            cause = f"has format {quote(given['format'])}; this release reads {FORMAT}"
            raise RubricateError(f"{self._record}: {cause}. Upgrade Rubricate.")
        try:
            editions = convert(given, _Record).editions
        except ValidationError as error:
            raise RubricateError(f"{self._record}: is not a list of published editions: {error}. {remedy}") from None
        for name in (each.file for each in editions):
            if not (_EDITION_NAME.fullmatch(name) and (self.path / name).is_file()):
                raise RubricateError(f"{self.path}: lacks {quote(name)}, which has been published. {remedy}")
        return editions

    def mark_published(self, publication: Publication) -> None:
        write_over(self._record, json_text(to_builtins(_Record(FORMAT, [*self.publications(), publication]))))

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Create the folder if need be, and keep other writers out of it during the block. Raise if one is at work."""
        lock = FileLock(self.path / ".lock", blocking=False)
        try:
            self.path.mkdir(parents=True, exist_ok=True)
            lock.acquire()
        except Timeout:
            raise RubricateError(f"{self.path}: another command is writing to it. Try again once it ends.") from None
        except OSError as error:
            raise RubricateError(f"{self.path}: cannot be written: {error.strerror}. Choose another folder.") from None
        try:
            yield
        finally:
            lock.release()


def result_path(path: Path) -> Path:
    """Return the path itself or, for an index's folder, that of its latest edition."""
    return IndexFolder(path).require_latest() if os.path.isdir(path) else path  # noqa: PTH112, as above
