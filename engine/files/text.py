"""Detect a file's encoding and decode it. No other module of the engine guesses an encoding."""

import io
import math
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from charset_normalizer import CharsetMatch, from_bytes

from engine.errors import Notice, RubricateError, ignore
from engine.options import Option

UTF_8 = "utf-8-sig"
"""As an `encoding`, this accepts Unicode alone: UTF-8, or whatever a byte-order mark says."""
AUTO_DETECT = "any usual"
"""As an `encoding`, this also accepts Windows-1252 and UTF-16 with no mark, as Windows programs write them."""

_REMEDIES = {
    UTF_8: "Save it as UTF-8.",
    AUTO_DETECT: f"Save it as UTF-8, or name its encoding, as in {Option.ENCODING} cp1251.",
}
_OPENING_BYTES = 2**17  # enough where only a byte-order mark can change the answer
_UNICODE = ["utf_8", "utf_16", "utf_32"]
_UNMARKED = ["cp1252", "utf_16_le", "utf_16_be"]
_NONSENSE = re.compile("[À-ÿ]{4}|Ã[\xa0-¿]|â€")  # another alphabet, or damaged UTF-8, taken for Windows-1252
# The library decodes all that it is given, into up to five times the memory. So it gets the first stretch that is not
# plain ASCII, up to a place where no encoding is in the middle of a character.
_STRETCH = re.compile(rb"(?:[\x01-\x7f]{64})*+(.{,65536}(?:.{4})*?(?:(?=[\0-/][^\xdc-\xdf])|.{,3}\Z))", re.DOTALL)


def encoding_of(data: bytes, encoding: str = UTF_8) -> str:
    """Return the codec to decode `data` with: a Unicode one, unless `encoding` fits better.

    If nothing fits, return UTF-8, whose decoder will then show where the data is damaged.
    """
    others = _UNMARKED if encoding == AUTO_DETECT else [encoding]
    stretch = next(_STRETCH.finditer(data))[1]
    matches = from_bytes(stretch, cp_isolation=_UNICODE + others, threshold=math.inf, preemptive_behaviour=False)
    best = max(matches, key=_ascii_share, default=None)  # `best()` takes many a short table in UTF-8 for Windows-1252
    if best is None or best.encoding == "utf_8" or (encoding == AUTO_DETECT and _is_garbled(best)):
        return UTF_8
    return best.encoding


def _ascii_share(match: CharsetMatch) -> float:
    """Return the share of the decoded text that is printable ASCII, tabs or line ends."""
    text = str(match)
    return len(re.sub("[^ -~\t\r\n]+", "", text)) / (len(text) or 1)


def _is_garbled(match: CharsetMatch) -> bool:
    """Return whether text that was decoded by a guessed encoding looks like nonsense."""
    if match.encoding == "cp1252":
        return bool(_NONSENSE.search(str(match)))
    return match.encoding in _UNMARKED and _ascii_share(match) < 0.25


@contextmanager
def open_as_text(
    path: Path, file: IO[bytes], encoding: str = UTF_8, notice: Notice = ignore, *, newline: str | None = None
) -> Iterator[IO[str]]:
    """Open a binary file as text in its detected encoding.

    `newline` is as for `open`. If the text cannot be decoded while it is being read, the error names the line.
    """
    found = encoding_of(file.read(_OPENING_BYTES if encoding == UTF_8 else -1), encoding)
    file.seek(0)
    if found == "cp1252" and encoding == AUTO_DETECT:
        remedy = f"If its letters look wrong, give {Option.ENCODING}."
        notice(f"{path} is not UTF-8, so it was read as Windows-1252. {remedy}")
    with io.TextIOWrapper(file, found, newline=newline) as text:
        try:
            yield text
        except UnicodeDecodeError:
            text.seek(0)
            text.reconfigure(errors="replace")
            line = next((number for number, line in enumerate(text, 1) if "\ufffd" in line), 1)
            remedy = _REMEDIES.get(encoding, f"It is not {encoding}: check {Option.ENCODING}.")
            raise RubricateError(f"{path}: line {line}: is damaged, or in another encoding. {remedy}") from None
