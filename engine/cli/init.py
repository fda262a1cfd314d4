import shlex
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from engine.cli.common import reported_errors
from engine.report.terminal import say


def init(
    folder: Annotated[Path, Argument(metavar="DIR", help="A new or empty folder.")],
    source: Annotated[
        str | None,
        Option("--from", metavar="NAME|DIR", help="The methodology to copy. Default: the one that `run` uses."),
    ] = None,
) -> None:
    """Copy a methodology to a folder of your own. Its prompts come too."""
    from engine.spec.copying import copy_spec
    from engine.spec.loading import default_name, load_spec, shipped_names

    with reported_errors():
        spec = load_spec(source or default_name("rubric"))
        copy_spec(spec, folder)
    name = f"./{folder}" if str(folder) in shipped_names() else str(folder)
    say(f"Copied {spec.name} to {folder}. Edit it, then run: rubricate check --spec {shlex.quote(name)}")
