"""Run a command in a process of its own, forked from one that has already imported the SDK."""

import multiprocessing
import os
import sys

from engine.cli import main

_CONTEXT = multiprocessing.get_context("forkserver")
_CONTEXT.set_forkserver_preload(["engine.cli", "engine.operations.run", "engine.judge.backends.batch_api"])


class Command:
    def __init__(self, *arguments):
        self._process = _CONTEXT.Process(target=_run, args=(list(map(str, arguments)), dict(os.environ)))
        self._process.start()

    def send_signal(self, number):
        os.kill(self._process.pid, number)

    def wait(self):
        self._process.join(60)
        return self._process.exitcode


def _run(arguments, variables):
    os.environ.clear()
    os.environ.update(variables)
    sys.argv[1:] = arguments
    main()
