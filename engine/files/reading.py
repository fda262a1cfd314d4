"""Read text, TOML and JSON files within a size limit, with an error that says why one cannot be read."""

import io
import sys
import tomllib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

from engine.errors import Notice, RubricateError, ignore
from engine.files.strict_json import MAX_DEPTH, JsonError, parse_json
from engine.files.text import UTF_8, open_as_text
from engine.trees import Tree

MEGABYTE = 2**20
MAX_SPEC_BYTES = 4 * MEGABYTE


@contextmanager
def open_limited(path: Path, limit: int) -> Iterator[IO[bytes]]:
    """Open a file to read its bytes, and raise if it is unreadable or larger than `limit` bytes.

    A pipe is copied into memory, so that it too can be read more than once.
    """
    try:
        with path.open("rb") as given:
            file = given if path.is_file() else io.BytesIO(given.read(limit + 1))
            if file.seek(0, io.SEEK_END) > limit:
                raise RubricateError(f"{path}: is larger than the limit of {limit // MEGABYTE} MB. Split it.")
            file.seek(0)
            yield file
    except OSError as error:
        raise RubricateError(f"{path}: cannot be read: {error.strerror}. Check the path.") from None


def read_text(path: Path, encoding: str = UTF_8, notice: Notice = ignore) -> str:
    """Return the text of a small file, such as a spec, with every kind of line end turned into a line feed."""
    with open_limited(path, MAX_SPEC_BYTES) as file, open_as_text(path, file, encoding, notice) as text:
        return text.read()


def read_as_utf8(path: Path, file: IO[bytes], encoding: str = UTF_8, notice: Notice = ignore) -> bytes:
    """Return a file's text as UTF-8 for a JSON parser, with every kind of line end turned into a line feed.

    It is converted in pieces, since one emoji makes a whole string four times as large.
    """
    converted = io.BytesIO()
    with open_as_text(path, file, encoding, notice) as text:
        while piece := text.read(MEGABYTE):
            converted.write(piece.encode())
    return converted.getvalue()


def read_toml(path: Path) -> Tree:
    """Parse a small TOML file, as `parse_toml` does."""
    return parse_toml(read_text(path), path)


def parse_toml(text: str, path: Path) -> Tree:
    """Parse the TOML text of the file at `path`. Raise if it is invalid, is nested too deeply or has a huge number."""
    try:
        table = tomllib.loads(text)
        check_toml_limits(table, path)
        return table
    except ValueError as error:
        raise RubricateError(f"{path}: is not valid TOML: {error}. Correct it there.") from None
    except RecursionError:
        raise RubricateError(f"{path}: is nested too deeply. Flatten it.") from None


def check_toml_limits(value: object, path: Path, depth: int = 0) -> None:
    """Raise if a TOML value is nested too deeply or holds a huge number.

    TOML itself sets no limits, and a huge number cannot even be printed in an error.
    """
    if depth > MAX_DEPTH:
        raise RubricateError(f"{path}: is nested more than {MAX_DEPTH} levels deep. Flatten it.")
    if isinstance(value, int) and abs(value) > sys.float_info.max:
        raise RubricateError(f"{path}: holds a number beyond the limit of about 1.8e308. Use a smaller one.")
    if isinstance(value, dict | list):
        for part in value.values() if isinstance(value, dict) else value:
            check_toml_limits(part, path, depth + 1)


def read_json(path: Path) -> Any:
    """Parse a small JSON file strictly, and raise an error that names the file if it is invalid."""
    try:
        return parse_json(read_text(path))
    except JsonError as error:
        raise RubricateError(f"{path}: is not valid JSON: {error}. Correct it there.") from None
