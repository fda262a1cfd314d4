"""Show a progress bar, in a terminal or a notebook."""

import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

_only_bar = threading.Lock()


@contextmanager
def progress(total: int, label: str, *, after_seconds: float = 0) -> Iterator[Callable[[], object]]:
    """Yield the function that advances a bar by one. The bar appears once the work has taken `after_seconds`.

    There is none for a single item, beside another bar, or where nobody watches.
    """
    is_in_a_notebook = "ipykernel" in sys.modules
    if total < 2 or not (is_in_a_notebook or sys.stderr.isatty()) or not _only_bar.acquire(blocking=False):
        yield lambda: None
        return
    from tqdm import tqdm  # its plain bar needs no widgets in a notebook

    form = "{bar:30} {n:,}/{total:,} {desc} [{elapsed}, {remaining} left]"
    try:
        # With its size left to itself, it draws nothing on a terminal that reports none.
        with tqdm(
            total=total, desc=label, bar_format=form, delay=after_seconds, leave=is_in_a_notebook, ncols=79, nrows=24
        ) as bar:
            yield bar.update
    finally:
        _only_bar.release()
