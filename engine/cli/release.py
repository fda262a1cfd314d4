"""The `release` command."""

from typing import Annotated

from typer import Option

from engine.cli.common import reported_errors
from engine.report.terminal.printing import say


def release(
    spec: Annotated[str, Option(metavar="NAME|PATH", help="The methodology to release.")],
    allow_unproved: Annotated[
        bool, Option("--allow-unproved", help="Release it although a claim is unproved, and record that.")
    ] = False,
) -> None:
    """Check a spec, then pin its rules as the published profile."""
    from engine.operations.release import release
    from engine.spec.loading import load_spec

    with reported_errors():
        loaded = load_spec(spec, thorough=True)
        record = release(loaded, allow_unproved=allow_unproved)
    say(f"Released {loaded.name} {loaded.about.full_version} in {loaded.file_label(record.name)}.")
