"""Write the reference of the command line from the same declarations as `--help`."""

import inspect
import re

import typer

from engine.cli import app
from engine.cli.help import GroupedApp, GroupedCommand, summary_of
from tools.markdown import table

_REMARKS = re.compile(r"  \[(.*)\]$")


def command_reference() -> str:
    """Return Markdown with a table of the commands by job, and then a section for each command."""
    program = typer.main.get_command(app)
    assert isinstance(program, GroupedApp)
    listed = [(job, command) for job, commands in program.commands_by_job().items() for command in commands]
    rows = ([job, f"[`{command.name}`](#{command.name})", summary_of(command)] for job, command in listed)
    return "\n".join([table(["Job", "Command", "What it does"], rows), *(_section(command) for _, command in listed)])


def _section(command: GroupedCommand) -> str:
    """Return a command's description, its example and a table of its options."""
    context = typer.Context(command, info_name=f"rubricate {command.name}")
    rows = [
        [f"**{topic}**" if number == 0 else "", f"`{line.name}`", _with_code(_REMARKS.sub(r" (`\1`)", line.text))]
        for topic, lines in command.options_by_topic(context).items()
        for number, line in enumerate(line for line in lines if line.name != "--help")
    ]
    description = _with_code(inspect.cleandoc(command.help or "").replace("\n\n", " "))
    example = f"```shell\n{command.epilog}\n```"
    return f"## {command.name}\n\n{description}\n\n{example}\n\n{table(['Topic', 'Option', 'What it does'], rows)}"


def _with_code(text: str) -> str:
    """Return the text with each flag marked as code, unless it is in code already."""
    return re.sub(r"`[^`]*`|(--[a-z-]+)", lambda found: f"`{found[1]}`" if found[1] else found[0], text)
