"""Run a command in this process, and capture what it prints."""

import io
from contextlib import redirect_stderr, redirect_stdout
from functools import cache
from typing import NamedTuple

import pytest
from typer.main import get_command

from engine.cli import app


class Outcome(NamedTuple):
    exit_code: int
    stdout: str
    stderr: str
    output: str
    """This is both streams, in the order in which they were written."""


class _Tee(io.BytesIO):
    """A buffer that also copies each write to another."""

    def __init__(self, copy):
        super().__init__()
        self._copy = copy

    def write(self, data):
        self._copy.write(data)
        return super().write(data)


@cache
def _command_line():
    """Build the parser once. Typer's own CliRunner builds it for each call, which costs more than most commands."""
    return get_command(app)


def invoke(*arguments, status=0):
    """Run `rubricate` with these arguments, and check its exit status unless `status` is None."""
    both = io.BytesIO()
    out = io.TextIOWrapper(_Tee(both), "utf-8", write_through=True)
    err = io.TextIOWrapper(_Tee(both), "utf-8", errors="backslashreplace", write_through=True)
    with redirect_stdout(out), redirect_stderr(err), pytest.raises(SystemExit) as ending:
        _command_line().main(list(map(str, arguments)), prog_name="rubricate", terminal_width=80)
    texts = (each.getvalue().decode(errors="replace").replace("\r\n", "\n") for each in (out.buffer, err.buffer, both))
    outcome = Outcome(ending.value.code or 0, *texts)
    assert status is None or outcome.exit_code == status, outcome.output
    return outcome
