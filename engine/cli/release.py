"""The `release` command."""

from typing import Annotated

from typer import Option

from engine.cli.common import reported_errors
from engine.cli.help import Topic
from engine.report.terminal.printing import say

EXAMPLE = "rubricate release --spec rubric.toml"


def release(
    spec: Annotated[str, Option(metavar="NAME|PATH", help="The spec to release.", rich_help_panel=Topic.METHOD)],
    allow_unproved: Annotated[
        bool,
        Option(
            "--allow-unproved",
            help="Release the spec even if a claim could not be proved, and record that claim.",
            rich_help_panel=Topic.OTHER,
        ),
    ] = False,
) -> None:
    """Check a spec, and record its rules as the published ones."""
    from engine.operations.release import release
    from engine.spec.loading import load_spec

    with reported_errors():
        loaded = load_spec(spec, thorough=True)
        record = release(loaded, allow_unproved=allow_unproved)
    say(f"Released {loaded.name} {loaded.about.full_version} in {loaded.file_label(record.name)}.")
