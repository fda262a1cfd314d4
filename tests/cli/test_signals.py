"""A signal ends a command, whatever the command is stuck in."""

import os
import pty
import signal
import sqlite3
import sys
import threading
import time
from contextlib import closing
from functools import partial
from pathlib import Path

import pytest

from engine.cli import signals
from engine.judge.item import ItemJudge
from tests.helpers import EXAMPLES, stories, write_stories
from tests.processes import Command

pytestmark = pytest.mark.slow

OFFLINE = "run", "--input", EXAMPLES / "stories.json", "--ratings", EXAMPLES / "ratings.csv", "--offline"
OUTPUT = "--output", "result.json"


def prepare(*changes):
    """Set up the command's process: short waits, its errors in a file, and then each of the `changes`."""
    signals._GRACE_SECONDS = signals._WIND_DOWN_SECONDS = 0.1
    signal.signal(signal.SIGINT, signal.default_int_handler)  # a shell starts a background job with it ignored
    os.dup2(os.open("errors.txt", os.O_WRONLY | os.O_CREAT), 2)
    for change in changes:
        change()


def spin(*_, **__):
    Path("stuck").touch()
    while True:
        pass


def stick_in_an_item():
    ItemJudge.advance = ItemJudge.finish_offline = spin


def stick_in_writing():
    """Get stuck in the first file that has any text."""
    os.fsync = lambda descriptor: os.fstat(descriptor).st_size and spin()


def lose_the_socket():
    """Keep signals from the watching thread's socket, as an event loop does on Windows."""
    signal.set_wakeup_fd = lambda *_, **__: -1


def use_a_terminal():
    os.dup2(pty.openpty()[1], 2)
    sys.stderr = os.fdopen(2, "w", closefd=False)


def wind_down_at_leisure():
    signals._WIND_DOWN_SECONDS = 60


@pytest.fixture
def start():
    """Give a function that starts a command, and kill any that a test leaves running."""
    started = []

    def begin(arguments, *changes):
        started.append(Command(*arguments, before=partial(prepare, *changes)))
        return started[-1]

    yield begin
    for command in started:
        if command.wait(0) is None:
            command.send_signal(signal.SIGKILL)


def wait_until_stuck(command):
    while not Path("stuck").exists():
        assert command.wait(0.01) is None, Path("errors.txt").read_text()


def files_left():
    return {path.name for path in Path().iterdir()} - {"errors.txt", "stuck"}


@pytest.mark.parametrize(
    ("number", "flags", "changes"),
    [
        (signal.SIGTERM, OUTPUT, []),
        (signal.SIGINT, OUTPUT, []),
        (signal.SIGINT, OUTPUT, [lose_the_socket]),
        (signal.SIGINT, ["--estimate"], []),
    ],
)
def test_one_signal_ends_a_calculation(start, number, flags, changes):
    command = start([*OFFLINE, *flags], stick_in_an_item, *changes)
    wait_until_stuck(command)
    command.send_signal(number)
    assert (command.wait(), files_left()) == (128 + number, set())
    [line] = Path("errors.txt").read_text().splitlines()
    assert line.startswith("Error: interrupted. The command did not stop in time")


def test_at_a_terminal_the_second_ctrl_c_ends_it(start):
    command = start([*OFFLINE, *OUTPUT], stick_in_an_item, use_a_terminal)
    wait_until_stuck(command)
    command.send_signal(signal.SIGINT)
    assert command.wait(0.6) is None
    command.send_signal(signal.SIGINT)
    assert command.wait() == 130


@pytest.mark.parametrize(("number", "status"), [(signal.SIGTERM, -signal.SIGTERM), (signal.SIGINT, 130)])
def test_no_half_written_file_is_left(start, number, status):
    command = start([*OFFLINE, *OUTPUT], stick_in_writing)
    wait_until_stuck(command)
    command.send_signal(number)
    assert (command.wait(), files_left()) == (status, set())
    assert "Traceback" not in Path("errors.txt").read_text()


def test_a_run_that_waits_in_native_code_ends_and_keeps_its_replies(start, server):
    locked, holders = threading.Event(), []

    def lock_the_store(call):
        if len(server.calls) == 3:
            holders.append(sqlite3.connect("store", isolation_level=None, check_same_thread=False))
            holders[0].execute("BEGIN IMMEDIATE")
            locked.set()

    server.script = lock_the_store
    command = start(["run", "--input", write_stories(stories(1)), "--store", "store", *OUTPUT])
    assert locked.wait(60)
    time.sleep(0.2)  # for the reply to reach the store
    command.send_signal(signal.SIGTERM)
    with closing(holders[0]) as store:
        assert command.wait(20) == 143  # SQLite itself would wait for 30 seconds
        assert store.execute("SELECT count(*) FROM replies").fetchone() == (2,)


def test_a_run_that_responds_stops_in_order(start, server):
    asked, release = threading.Event(), threading.Event()

    def hold(call):
        asked.set()
        release.wait(60)

    server.script = hold
    command = start(["run", "--input", write_stories(stories(1)), *OUTPUT], wind_down_at_leisure)
    assert asked.wait(60)
    command.send_signal(signal.SIGTERM)
    status = command.wait()
    release.set()
    assert status == 143 and "interrupted.\nNo result was written" in Path("errors.txt").read_text()
