"""Tell which cells of an exported sheet have been changed. Each row carries a checksum of each of its cells."""

import re
from base64 import urlsafe_b64decode, urlsafe_b64encode
from collections.abc import Mapping
from functools import lru_cache
from zlib import crc32

from engine.inputs.cells.dates import possible_dates
from engine.inputs.cells.formula_escaping import unescape_formula
from engine.inputs.cells.values import is_missing_marker
from engine.inputs.layout import heading_key

_VERSION = "v1:"
_BYTES_PER_CELL = 4
_NUMBER = re.compile(r"[+-]?\d+(?:[.,]\d+)?(?:[eE][+-]?\d\d?)?")


def row_checksum(cells: Mapping[str, str]) -> str:
    """Return the text for a row's checksum column, given the row's cells by heading."""
    return (
        _VERSION
        + urlsafe_b64encode(b"".join(_cell_checksum(heading, text) for heading, text in cells.items())).decode()
    )


def changed_cells(cells: Mapping[str, str], checksum: str) -> frozenset[str] | None:
    """Return the headings of a row's cells that have changed since the export. Reordering columns changes nothing.

    A cell that a spreadsheet has only reformatted, or a blank that has become a marker such as NA, is unchanged. Return
    None if the checksum is not in Rubricate's format, or matches no cell at all.
    """
    known = _cell_checksums(checksum)
    changed = frozenset(
        heading
        for heading, text in cells.items()
        if _cell_checksum(heading, text) not in known
        and not (is_missing_marker(text) and _cell_checksum(heading, "") in known)
        and not any(_cell_checksum(heading, day.isoformat()) in known for day in possible_dates(text[:40]).values())
    )
    return changed if len(changed) < len(cells) else None


def had_cell(checksum: str, heading: str, text: str) -> bool:
    """Return whether the row with this checksum was exported with this text under this heading."""
    return _cell_checksum(heading, text) in _cell_checksums(checksum)


@lru_cache(maxsize=1)
def _cell_checksums(checksum: str) -> set[bytes]:
    """Return the checksums of the cells that a row's checksum holds, or none if it is not in Rubricate's format."""
    try:
        packed = urlsafe_b64decode(checksum.removeprefix(_VERSION)) if checksum.startswith(_VERSION) else b""
    except ValueError:
        return set()
    return {packed[start : start + _BYTES_PER_CELL] for start in range(0, len(packed), _BYTES_PER_CELL)}


@lru_cache(maxsize=4096)  # ratings, dates and blanks repeat down a column
def _cell_checksum(heading: str, text: str) -> bytes:
    """Return the checksum of a cell and its heading, ignoring what a spreadsheet changes on saving.

    That is spacing, the escaping of formulas, the case of true and false, and how a number is written: with a decimal
    point or comma, with an exponent, or with more than nine digits.
    """
    text = " ".join(unescape_formula(text.strip()).split())
    if _NUMBER.fullmatch(text):
        text = f"{float(text.replace(',', '.')):.9g}"
    elif text.lower() in ("true", "false"):
        text = text.lower()
    return crc32(f"{heading_key(heading)}={text}".encode(errors="replace")).to_bytes(_BYTES_PER_CELL)
