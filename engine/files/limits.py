"""The limits on an input file. They are far above real use, and keep a bad file from using up the memory."""

from engine.errors import RubricateError
from engine.files.reading import MEGABYTE

MAX_FILE_BYTES = 256 * MEGABYTE
"""This also limits a workbook once it is unpacked, and the files of a folder together."""
MAX_FEED_BYTES = 16 * MEGABYTE
"""A feed has a lower limit, because its parser is slow and holds several copies of it."""
MAX_DOCUMENT_BYTES = 64 * MEGABYTE
"""A PDF or a Word file may be far larger than its text."""
MAX_RECORDS = 100_000
MAX_RECORD_CHARACTERS = 1_000_000
MAX_VALUES = 5_000_000
"""This limits the cells of a table, and the values in JSON."""


def over_limit(path: object, limit: int, what: str) -> RubricateError:
    """Return the error for a file that has more than `limit` of `what`, such as cells."""
    return RubricateError(f"{path}: has more than the limit of {limit:,} {what}. Split it, or trim it.")
