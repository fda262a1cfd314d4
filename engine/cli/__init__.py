"""The command line. Each command parses its options, opens its files, calls an operation and prints.

A command imports what it needs only when it runs, so that none pays for another's libraries.
"""

import io
import sys
from collections import Counter
from collections.abc import Callable
from typing import Annotated, Any

import typer
from typer.core import TyperOption

from engine.cli import (
    audit,
    changes,
    check,
    compare,
    diff_profile,
    init,
    monitor,
    publish,
    release,
    report,
    rescore,
    review,
    run,
    table,
    trial,
)
from engine.cli.help import GroupedApp, GroupedCommand
from engine.report.terminal.printing import notice
from engine.version import __version__


class _Command(GroupedCommand):
    """A command that says so when an option that takes one value is given twice, since only the last counts."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        given = Counter(word.partition("=")[0] for word in args)
        for option in self.params:
            if (
                isinstance(option, TyperOption)
                and not (option.multiple or option.is_flag)
                and given[option.opts[0]] > 1
            ):
                notice(f"{option.opts[0]} takes one value, so only the last one is used.")
        return super().parse_args(ctx, args)


app = typer.Typer(
    cls=GroupedApp,
    help="Have a language model rate texts by your rubric, correct its ratings, and work out the scores.",
    epilog="To see a command's options and an example, type: rubricate COMMAND --help",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)
_COMMANDS: list[tuple[str, Callable[..., None], str]] = [
    ("Rate and correct", run.run, run.EXAMPLE),
    ("Rate and correct", review.review, review.EXAMPLE),
    ("Rate and correct", rescore.rescore, rescore.EXAMPLE),
    ("Read a result", report.report, report.EXAMPLE),
    ("Read a result", table.table, table.EXAMPLE),
    ("Read a result", changes.changes, changes.EXAMPLE),
    ("Check the ratings", compare.compare, compare.EXAMPLE),
    ("Check the ratings", trial.trial, trial.EXAMPLE),
    ("Check the ratings", audit.audit, audit.EXAMPLE),
    ("Maintain a methodology", init.init, init.EXAMPLE),
    ("Maintain a methodology", check.check, check.EXAMPLE),
    ("Maintain a methodology", diff_profile.diff_profile, diff_profile.EXAMPLE),
    ("Maintain a methodology", release.release, release.EXAMPLE),
    ("Keep a public index", publish.publish, publish.EXAMPLE),
    ("Watch a fleet", monitor.monitor, monitor.EXAMPLE),
]
for job, command, example in _COMMANDS:
    app.command(cls=_Command, rich_help_panel=job, epilog=example)(command)


def _print_version(asked: bool) -> None:
    if asked:
        typer.echo(f"rubricate {__version__}")
        raise typer.Exit


@app.callback()
def _global_options(
    version: Annotated[bool, typer.Option("--version", callback=_print_version, help="Print the version.")] = False,
) -> None:
    """Declare the options that come before any command."""


def _with_default_command(arguments: list[str]) -> list[str]:
    """Return the arguments, with `run` put first if they begin with an option and not with a command."""
    is_bare = bool(arguments) and arguments[0].startswith("--") and arguments[0] not in ("--", "--help", "--version")
    return ["run", *arguments] if is_bare else arguments


def main() -> None:
    """Run the command that the process's arguments name, and exit with its status."""
    from engine.cli.signals import forced_stop

    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="replace")  # a legacy console must not lose a summary to one character
    with forced_stop():
        app(_with_default_command(sys.argv[1:]))
