"""Run a model's work to its end from ordinary code, so that an interrupt loses no reply."""

import math
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextvars import copy_context
from functools import partial
from typing import TypeVar

from engine.errors import RunStopped
from engine.judge.tasks import TICK_SECONDS
from engine.operations.run import RunOptions
from engine.report.terminal.progress import progress
from rubricate._messages import notice

T = TypeVar("T")

progress_bar = partial(progress, after_seconds=1)


def run_in_thread(work: Callable[[], T], options: RunOptions) -> T:
    """Return what the work returns. It runs in another thread, since this one may have a notebook's event loop.

    After a KeyboardInterrupt nothing more is sent, and the replies in flight are stored before it is raised again. A
    second interrupt gives those up.
    """
    with ThreadPoolExecutor(1) as thread:
        future = thread.submit(copy_context().run, work)
        try:
            _wait_for(future)
        except KeyboardInterrupt:
            options.interruption.give_up_at = math.inf if options.store else 0
            _wait_for(future)
            if isinstance(stop := future.exception(), RunStopped):
                notice(str(stop))
            raise
        finally:
            options.interruption.give_up_at = 0
    return future.result()


def _wait_for(future: Future[T]) -> None:
    while not future.done():
        wait([future], TICK_SECONDS)  # on Windows, an endless wait cannot be interrupted
