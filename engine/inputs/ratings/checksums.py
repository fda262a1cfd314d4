"""Which cells of an exported sheet have been changed. Each row carries a checksum of each of its cells."""

import re
from base64 import urlsafe_b64decode, urlsafe_b64encode
from collections.abc import Mapping
from functools import lru_cache
from zlib import crc32

from engine.inputs.cells.dates import readings
from engine.inputs.cells.formula_escaping import unescape_formula
from engine.inputs.cells.values import marks_missing
from engine.inputs.layout import heading_key

_VERSION = "v1:"
_SIZE = 4
_NUMBER = re.compile(r"[+-]?\d+(?:[.,]\d+)?(?:[eE][+-]?\d\d?)?")
_column = lru_cache(maxsize=1024)(heading_key)


def row_checksum(cells: Mapping[str, str]) -> str:
    return _VERSION + urlsafe_b64encode(b"".join(_checksum(name, text) for name, text in cells.items())).decode()


def changed_cells(cells: Mapping[str, str], checksum: str) -> frozenset[str] | None:
    """By column, in whatever order those now stand. None if the checksum is not one of ours."""
    try:
        packed = urlsafe_b64decode(checksum.removeprefix(_VERSION)) if checksum.startswith(_VERSION) else b""
    except ValueError:
        return None
    known = {packed[start : start + _SIZE] for start in range(0, len(packed), _SIZE)}
    changed = frozenset(
        name
        for name, text in cells.items()
        if _checksum(name, text) not in known
        and not (marks_missing(text) and _checksum(name, "") in known)
        and not any(_checksum(name, day.isoformat()) in known for day in readings(text[:40]).values())
    )
    return changed if len(changed) < len(cells) else None


def _checksum(name: str, text: str) -> bytes:
    """Of what is left after a spreadsheet has opened and saved the cell."""
    text = " ".join(unescape_formula(text.strip()).split())
    if _NUMBER.fullmatch(text):
        text = f"{float(text.replace(',', '.')):.9g}"
    elif text.lower() in ("true", "false"):
        text = text.lower()
    return crc32(f"{_column(name)}={text}".encode(errors="replace")).to_bytes(_SIZE)
