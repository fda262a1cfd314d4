"""The command line. Each command parses, calls and prints, and imports what it needs only when it runs."""

import io
import sys
from collections.abc import Callable
from typing import Annotated

import typer

from engine.cli import (
    audit,
    changes,
    check,
    compare,
    diff_profile,
    init,
    monitor,
    release,
    report,
    rescore,
    review,
    run,
)
from engine.version import __version__

_COMMANDS: list[Callable[..., None]] = [
    run.run,
    report.report,
    review.review,
    rescore.rescore,
    changes.changes,
    compare.compare,
    audit.audit,
    monitor.monitor,
    init.init,
    check.check,
    diff_profile.diff_profile,
    release.release,
]


def _print_version(asked: bool) -> None:
    if asked:
        typer.echo(f"rubricate {__version__}")
        raise typer.Exit


def _options(
    version: Annotated[bool, typer.Option("--version", callback=_print_version, help="Print the version.")] = False,
) -> None:
    pass


def _app_of(commands: list[Callable[..., None]]) -> typer.Typer:
    built = typer.Typer(
        help="Evaluate evidence by a methodology that is written as data.",
        callback=_options,
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    for command in commands:
        built.command()(command)
    return built


app = _app_of(_COMMANDS)


def _with_command(arguments: list[str]) -> list[str]:
    """Options with no command before them are those of `run`."""
    is_bare = bool(arguments) and arguments[0].startswith("--") and arguments[0] not in ("--", "--help", "--version")
    return ["run", *arguments] if is_bare else arguments


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="replace")  # a legacy console must not lose a summary to one character
    arguments = _with_command(sys.argv[1:])
    # Typer works out the options of every command that it is given, which takes time.
    named = [command for command in _COMMANDS if [command.__name__.replace("_", "-")] == arguments[:1]]
    _app_of(named or _COMMANDS)(arguments)
