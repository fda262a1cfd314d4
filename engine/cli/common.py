"""Options and habits that the commands share."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from engine.errors import RubricateError
from engine.report.terminal import notice, warn

if TYPE_CHECKING:
    from engine.config import Config

_LOCAL_CONFIG = Path("config.toml")

SpecOption = Annotated[
    str | None, typer.Option("--spec", metavar="NAME|DIR", help="The methodology: a shipped name, or a folder.")
]
ConfigOption = Annotated[
    Path | None,
    typer.Option(
        "--config", metavar="FILE", help="TOML settings. The default methodology falls back on ./config.toml."
    ),
]


@contextmanager
def reported_errors(status: int = 1) -> Iterator[None]:
    try:
        yield
    except RubricateError as error:
        for problem in error.problems:
            warn(f"Error: {problem}")
        raise typer.Exit(status) from None


def open_config(path: Path | None, spec: str | None) -> Config:
    from engine.config import load_config
    from engine.spec.loading import default_name

    if path is None and spec in (None, default_name("rubric")) and _LOCAL_CONFIG.is_file():
        path = _LOCAL_CONFIG
    return load_config(path, spec=spec, notice=notice)
