"""Read the lines of a file that may be very large, and that another program may still be writing."""

import codecs
import io
import math
import time
from collections.abc import Iterator
from pathlib import Path

from engine.errors import RubricateError
from engine.files.text import UTF_8, encoding_of

MAX_LINE_CHARACTERS = 10_000_000
TOO_LONG = "\0too long"
"""This stands in for a line that is over the limit."""

_BLOCK_BYTES = 2**18
_PAUSE_SECONDS = 0.2


def whole_lines(path: Path) -> Iterator[str]:
    """Yield the lines that the file had when reading began, in batches, each joined into one text by newlines.

    A last line with no ending is left out if the file is still growing, and a line over the limit becomes TOO_LONG. A
    file that does not exist has no lines. Raise RubricateError if the file cannot be read.
    """
    try:
        size = path.stat().st_size if path.is_file() else math.inf
        unfinished = ""
        for block in _text_blocks(path, size):
            line_end = block.find("\n") if "\n" in block else len(block)
            if unfinished == TOO_LONG or len(unfinished) + line_end > MAX_LINE_CHARACTERS:
                unfinished, block = TOO_LONG, block[line_end:]
            lines, line_break, unfinished = (unfinished + block).rpartition("\n")
            if line_break:
                yield lines
        if unfinished and not _is_growing(path, size):
            yield unfinished
    except FileNotFoundError:
        return
    except OSError as error:
        raise RubricateError(f"{path}: cannot be read: {error.strerror}. Check the file.") from None


def _text_blocks(path: Path, size: float) -> Iterator[str]:
    """Yield the first `size` bytes of a file as blocks of text, with every kind of line ending made a newline."""
    with path.open("rb") as file:
        encoding = encoding_of(file.peek()[:4])
        # A stray byte must neither stop the reading, nor make two names one.
        characters = codecs.getincrementaldecoder(encoding)("surrogateescape" if encoding == UTF_8 else "replace")
        decoder = io.IncrementalNewlineDecoder(characters, translate=True)
        while block := file.read(int(min(size, _BLOCK_BYTES))):
            size -= len(block)
            yield decoder.decode(block)
        yield decoder.decode(b"", final=True)


def _is_growing(path: Path, size: float) -> bool:
    """Return whether the file has grown past `size`, after a short wait if it has not yet.

    If so, a last line with no ending is still being written, and the next run will count it.
    """
    if path.stat().st_size == size:
        time.sleep(_PAUSE_SECONDS)
    return path.stat().st_size > size
