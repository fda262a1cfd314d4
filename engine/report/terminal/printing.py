"""Print text and tables safely, and format numbers. Nothing that is printed can act as markup or as a control code."""

import io
import re
import sys
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from contextvars import ContextVar
from typing import SupportsFloat

_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_capture = ContextVar[io.StringIO | None]("capture", default=None)


def printable(text: object) -> str:
    """Return the text with each control code replaced by U+FFFD. Tabs and newlines are kept, and CRLF becomes LF.

    Bidirectional overrides, Unicode's line separators and lone surrogates are replaced too.
    """
    shown = str(text)
    if shown.replace("\n", "").isprintable():  # the usual case, and much quicker to tell
        return shown
    return _CONTROL.sub("\ufffd", shown.replace("\r\n", "\n"))


def one_line(text: object) -> str:
    """Return the text made printable, with each run of white space replaced by one space."""
    return printable(" ".join(str(text).split()))


def say(text: object = "") -> None:
    """Print a line on standard output, without any control codes."""
    print(printable(text), file=_capture.get())


def printed_by(printer: Callable[[], None]) -> str:
    """Return the text that a function writes with `say` and `table`, in place of printing it."""
    token = _capture.set(text := io.StringIO())
    try:
        printer()
    finally:
        _capture.reset(token)
    return "\n".join(line.rstrip() for line in text.getvalue().splitlines()).strip("\n")


def warn(text: object) -> None:
    """Print a line on standard error, without any control codes. If nobody is reading any more, the work goes on."""
    with suppress(BrokenPipeError):
        if "tqdm" in sys.modules:  # a progress bar may be on the last line
            sys.modules["tqdm"].tqdm.write(printable(text), file=sys.stderr)
        else:
            print(printable(text), file=sys.stderr)


def notice(text: str) -> None:
    """Print a line that begins with "Note:" on standard error."""
    warn(f"Note: {text}")


def number(value: SupportsFloat) -> str:
    """Return a number with thousands separators and at most four decimal places."""
    return f"{value:,}" if isinstance(value, int) else f"{float(value):,.4f}".rstrip("0").rstrip(".")


def statistic(value: float | None, form: str = ".2f") -> str:
    """Return a statistic in the given format, or "undefined" if it is None."""
    return "undefined" if value is None else format(value, form)


def table(headings: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Print a table. A heading that starts with '>' marks a column of figures, which is aligned to the right."""
    from rich import box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    grid = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for heading in headings:
        is_numeric = heading.startswith(">")
        grid.add_column(Text(one_line(heading.lstrip(">"))), justify="right" if is_numeric else "left", overflow="fold")
    for row in rows:
        grid.add_row(*(Text(one_line(cell)) for cell in row))
    if text := _capture.get():
        Console(file=text, width=160, force_terminal=False, force_jupyter=False).print(grid)
    else:
        Console(width=None if sys.stdout.isatty() else 160).print(grid)


def cross_table(corner: str, counts: Mapping[str, Mapping[str, int]]) -> None:
    """Print counts by row and column, with `corner` as the heading over the rows' names and a dot for zero."""
    columns = list(next(iter(counts.values())))
    rows = ([name, *(f"{row[column]:,}" if row[column] else "·" for column in columns)] for name, row in counts.items())
    table([corner, *(f">{column}" for column in columns)], rows)
