"""Bytes become text here, and nowhere else."""

import io
import math
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from charset_normalizer import CharsetMatch, from_bytes

from engine.errors import Notice, RubricateError, ignore

UTF_8 = "utf-8-sig"
"""As an `encoding`: Unicode alone, which is UTF-8 or whatever a byte-order mark says."""
ANY_USUAL = "any usual"
"""As an `encoding`: also what spreadsheets and Windows programs write with no mark."""

_REMEDIES = {UTF_8: "Save it as UTF-8.", ANY_USUAL: "Save it as UTF-8, or name its encoding, as in --encoding cp1251."}
_OPENING = 2**17  # enough where only a byte-order mark can change the answer
_UNICODE = ["utf_8", "utf_16", "utf_32"]
_UNMARKED = ["cp1252", "utf_16_le", "utf_16_be"]
_NONSENSE = re.compile("[À-ÿ]{4}|Ã[\xa0-¿]|â€")  # another alphabet, or damaged UTF-8, taken for Windows-1252
# The library decodes all that it is given, into up to five times the memory. So it gets the first stretch that is not
# plain ASCII, up to a place where no encoding is in the middle of a character.
_STRETCH = re.compile(rb"(?:[\x01-\x7f]{64})*+(.{,65536}(?:.{4})*?(?:(?=[\0-/][^\xdc-\xdf])|.{,3}\Z))", re.DOTALL)


def encoding_of(data: bytes, encoding: str = UTF_8) -> str:
    """Unicode, unless `encoding` fits better. Where nothing fits it is UTF-8, whose decoder will say where not."""
    others, stretch = _UNMARKED if encoding == ANY_USUAL else [encoding], next(_STRETCH.finditer(data))[1]
    matches = from_bytes(stretch, cp_isolation=_UNICODE + others, threshold=math.inf, preemptive_behaviour=False)
    best = max(matches, key=_ascii_share, default=None)  # `best()` takes many a short table in UTF-8 for Windows-1252
    if best is None or best.encoding == "utf_8" or (encoding == ANY_USUAL and _is_garbled(best)):
        return UTF_8
    return best.encoding


def _ascii_share(match: CharsetMatch) -> float:
    return len(re.findall("[ -~\t\r\n]", str(match))) / (len(str(match)) or 1)


def _is_garbled(match: CharsetMatch) -> bool:
    if match.encoding == "cp1252":
        return bool(_NONSENSE.search(str(match)))
    return match.encoding in _UNMARKED and _ascii_share(match) < 0.25


@contextmanager
def as_stream(
    path: Path, file: IO[bytes], encoding: str = UTF_8, notice: Notice = ignore, *, newline: str | None = None
) -> Iterator[IO[str]]:
    """`newline` is as for `open`."""
    found = encoding_of(file.read(_OPENING if encoding == UTF_8 else -1), encoding)
    file.seek(0)
    if found == "cp1252" and encoding == ANY_USUAL:
        notice(f"{path} is not UTF-8, so it was read as Windows-1252. If its letters look wrong, give --encoding.")
    with io.TextIOWrapper(file, found, newline=newline) as text:
        try:
            yield text
        except UnicodeDecodeError:
            text.seek(0)
            text.reconfigure(errors="replace")
            line = next((number for number, line in enumerate(text, 1) if "\ufffd" in line), 1)
            remedy = _REMEDIES.get(encoding, f"It is not {encoding}: check --encoding.")
            raise RubricateError(f"{path}: line {line}: is damaged, or in another encoding. {remedy}") from None
