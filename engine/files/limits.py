"""Limits on an input file. They are far above real use, and keep a bad file from using up the memory."""

from pathlib import Path

from engine.errors import RubricateError
from engine.files.reading import MEGABYTE

MAX_FILE_BYTES = 256 * MEGABYTE
"""Also the limit on a workbook once it is unpacked."""
MAX_FEED_BYTES = 16 * MEGABYTE
"""Its parser is slow, and holds several copies."""
MAX_RECORDS = 100_000
MAX_RECORD_CHARACTERS = 1_000_000
MAX_VALUES = 5_000_000
"""Cells of a table, or values in JSON."""


def over_limit(path: Path, limit: int, what: str) -> RubricateError:
    return RubricateError(f"{path}: has more than the limit of {limit:,} {what}. Split it, or trim it.")
