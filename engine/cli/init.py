"""The `init` command."""

import shlex
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from engine.cli.common import reported_errors
from engine.cli.help import Topic
from engine.report.terminal.printing import say

EXAMPLE = "rubricate init mine.toml"


def init(
    target: Annotated[Path, Argument(metavar="FILE.toml|DIR", help="A new file, or a new or empty folder.")],
    source: Annotated[
        str | None,
        Option(
            "--from",
            metavar="NAME|PATH",
            help="The spec to copy. Without it, a file gets a commented starter, and a folder gets the default spec.",
            rich_help_panel=Topic.METHOD,
        ),
    ] = None,
) -> None:
    """Start a spec of your own, as one file or as a folder."""
    from engine.spec.copying import copy_to_file, copy_to_folder, write_starter
    from engine.spec.loading import load_spec
    from engine.spec.shipped import default_name, shipped_names

    is_file = target.suffix.lower() == ".toml"
    with reported_errors():
        if is_file and source is None:
            write_starter(target)
            done = f"Wrote {target}"
        else:
            spec = load_spec(source or default_name("rubric"))
            (copy_to_file if is_file else copy_to_folder)(spec, target)
            done = f"Copied {spec.name} to {target}"
    name = f"./{target}" if str(target) in shipped_names() else str(target)
    say(f"{done}. Edit it, then run: rubricate check --spec {shlex.quote(name)}")
