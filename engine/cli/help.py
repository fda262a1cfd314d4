"""Lay out `--help`: commands by job, options by topic, and an example at the end.

Typer groups only in its Rich mode, which would also draw boxes around error messages. So these classes read the same
`rich_help_panel` settings, and print plain text.
"""

from enum import StrEnum
from typing import Any, NamedTuple

from typer.core import TyperArgument, TyperCommand, TyperGroup, TyperOption


class Topic(StrEnum):
    """The headings of a command's options, in the order that its help shows them."""

    INPUT = "Input"
    METHOD = "Methodology"
    SUMMARY = "What to sum up"
    BASELINE = "Comparing with a baseline"
    SAMPLE = "Drawing a sample"
    OUTPUT = "Output"
    MODEL = "The model"
    COST = "Cost and stored replies"
    PRECEDENTS = "Learning from corrections"
    EDITIONS = "Continuing an earlier result"
    BROWSER = "The browser"
    FIELDS = "What a rater sees"
    READING = "Reading files"
    STATUS = "Exit status"
    OTHER = "Other"


class HelpLine(NamedTuple):
    """A command or an option as it is typed, and what it does."""

    name: str
    text: str


class GroupedCommand(TyperCommand):
    """A command whose help has its options under their topics, and its `epilog` as an example."""

    def options_by_topic(self, ctx: Any) -> dict[str, list[HelpLine]]:
        """Return the command's arguments, and then its options under each topic that has some."""
        topics: dict[str, list[HelpLine]] = {topic: [] for topic in ("Arguments", *Topic)}
        for parameter in self.get_params(ctx):
            if isinstance(parameter, TyperArgument | TyperOption) and (record := parameter.get_help_record(ctx)):
                usual = "Arguments" if isinstance(parameter, TyperArgument) else Topic.OTHER
                topics[parameter.rich_help_panel or usual].append(HelpLine(*record))
        return {topic: lines for topic, lines in topics.items() if lines}

    def format_options(self, ctx: Any, formatter: Any) -> None:
        _write_sections(formatter, self.options_by_topic(ctx))

    def format_epilog(self, ctx: Any, formatter: Any) -> None:
        with formatter.section("Example"):
            for line in (self.epilog or "").splitlines():
                formatter.write(f"  {line}\n")  # unwrapped, so that it can be copied


class GroupedApp(TyperGroup):
    """The program as a whole. Its help has the commands under their jobs, each with its whole summary."""

    def commands_by_job(self) -> dict[str, list[GroupedCommand]]:
        """Return the commands under their jobs, in the order that they were added."""
        jobs: dict[str, list[GroupedCommand]] = {}
        for command in self.commands.values():
            if isinstance(command, GroupedCommand):
                jobs.setdefault(command.rich_help_panel or Topic.OTHER, []).append(command)
        return jobs

    def format_commands(self, ctx: Any, formatter: Any) -> None:
        sections = {
            job: [HelpLine(command.name or "", summary_of(command)) for command in commands]
            for job, commands in self.commands_by_job().items()
        }
        _write_sections(formatter, sections)


def summary_of(command: TyperCommand) -> str:
    """Return the first paragraph of a command's help, on one line."""
    return " ".join((command.help or "").partition("\n\n")[0].split())


def _write_sections(formatter: Any, sections: dict[str, list[HelpLine]]) -> None:
    for heading, lines in sections.items():
        with formatter.section(heading):
            formatter.write_dl(lines)
