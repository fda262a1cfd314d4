"""Run a command in a process of its own, forked from one that has already imported the SDK."""

import ctypes
import multiprocessing
import os
import resource
import sys

from engine.__main__ import main

_SET_SECUREBITS, _NO_FIXUP_FOR_ROOT = 28, 4  # or access() still answers as for root
_CONTEXT = multiprocessing.get_context("forkserver")
_CONTEXT.set_forkserver_preload(["engine.cli", "engine.operations.run", "engine.judge.backends.batch_api"])


class Command:
    """A `rubricate` command that is running in its own process."""

    def __init__(self, *arguments, before=None):
        """Start the command. `before` is called first, in the new process."""
        self._process = _CONTEXT.Process(target=_run, args=(list(map(str, arguments)), dict(os.environ), before))
        self._process.start()

    def send_signal(self, number):
        os.kill(self._process.pid, number)

    def wait(self, seconds=60):
        """Return the exit status, or None if the command has not ended in time."""
        self._process.join(seconds)
        return self._process.exitcode


def _run(arguments, variables, before):
    os.environ.clear()
    os.environ.update(variables)
    sys.argv[1:] = arguments
    if before:
        before()
    main()


def obey_permissions():
    """Make file permissions bind this process. Root may write anywhere until it gives up its capabilities."""
    if os.getuid() == 0:
        libc, version_3 = ctypes.CDLL(None), 0x20080522
        assert libc.prctl(_SET_SECUREBITS, _NO_FIXUP_FOR_ROOT, 0, 0, 0) == 0
        assert libc.capset((ctypes.c_uint32 * 2)(version_3, 0), (ctypes.c_uint32 * 6)()) == 0


def fill_the_disk():
    """Make this process fail to write past the first 1,000 bytes of any file."""
    resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))
