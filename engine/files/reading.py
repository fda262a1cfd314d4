"""Read a file within a size limit, or say why not."""

import codecs
import sys
import tomllib
from pathlib import Path
from typing import Any

from engine.errors import RubricateError
from engine.files.strict_json import MAX_DEPTH, JsonError, parse_json
from engine.trees import Tree

MEGABYTE = 2**20
MAX_SPEC_BYTES = 4 * MEGABYTE
UTF16_MARKS = (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)


def read_bytes(path: Path, limit: int) -> bytes:
    pieces, taken = [], 0
    try:
        with path.open("rb") as file:
            size = path.stat().st_size  # a pipe has none, and comes in pieces
            while max(size, taken) <= limit and (piece := file.read(max(size - taken, MEGABYTE))):
                pieces.append(piece)
                taken += len(piece)
    except OSError as error:
        raise RubricateError(f"{path}: cannot be read: {error.strerror}. Check the path.") from None
    if max(size, taken) > limit:
        raise RubricateError(f"{path}: is larger than the limit of {limit // MEGABYTE} MB. Split it.")
    return b"".join(pieces)


def read_text(path: Path) -> str:
    return as_utf8(path, read_bytes(path, MAX_SPEC_BYTES))


def as_utf8(path: Path, data: bytes) -> str:
    """With or without a byte-order mark, and with any line end."""
    try:
        text = data.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        cause = "it is UTF-16" if data.startswith(UTF16_MARKS) else "it is not UTF-8"
        raise RubricateError(f"{path}: line {line}: {cause}. Save the file as UTF-8.") from None
    return text.replace("\r\n", "\n").replace("\r", "\n") if b"\r" in data else text


def read_toml(path: Path) -> Tree:
    try:
        table = tomllib.loads(read_text(path))
        _require_modest(table, path)
        return table
    except ValueError as error:
        raise RubricateError(f"{path}: is not valid TOML: {error}. Correct it there.") from None
    except RecursionError:
        raise RubricateError(f"{path}: is nested too deeply. Flatten it.") from None


def _require_modest(value: object, path: Path, depth: int = 0) -> None:
    """TOML sets no limits, and a huge number cannot even be printed in an error."""
    if depth > MAX_DEPTH:
        raise RubricateError(f"{path}: is nested more than {MAX_DEPTH} levels deep. Flatten it.")
    if isinstance(value, int) and abs(value) > sys.float_info.max:
        raise RubricateError(f"{path}: holds a number beyond the limit of about 1.8e308. Use a smaller one.")
    if isinstance(value, dict | list):
        for part in value.values() if isinstance(value, dict) else value:
            _require_modest(part, path, depth + 1)


def read_json(path: Path) -> Any:
    try:
        return parse_json(read_text(path))
    except JsonError as error:
        raise RubricateError(f"{path}: is not valid JSON: {error}. Correct it there.") from None
