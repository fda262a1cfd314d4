"""Options and habits that the commands share."""

from __future__ import annotations

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from engine.errors import RubricateError
from engine.report.terminal import notice, say, warn

if TYPE_CHECKING:
    from engine.config import Config
    from engine.results.assembly import Result

_LOCAL_CONFIG = Path("config.toml")


def report_kind(path: Path | None) -> Path | None:
    if path and path.suffix.lower() not in (".html", ".htm", ".csv"):
        raise typer.BadParameter("the name must end in .html or .csv.")
    return path


ReportOption = Annotated[
    Path | None, typer.Option(metavar="FILE", callback=report_kind, help="Also write a new .html page, or a .csv.")
]
SpecOption = Annotated[
    str | None, typer.Option("--spec", metavar="NAME|DIR", help="The methodology: a shipped name, or a folder.")
]
ConfigOption = Annotated[
    Path | None,
    typer.Option(
        "--config", metavar="FILE", help="TOML settings. The default methodology falls back on ./config.toml."
    ),
]
SavedSpecOption = Annotated[
    str | None, typer.Option("--spec", metavar="NAME|DIR", help="A methodology in place of the result's own.")
]
SavedConfigOption = Annotated[
    Path | None, typer.Option("--config", metavar="FILE", help="TOML settings in place of the result's own.")
]
JsonOption = Annotated[bool, typer.Option("--json", help="Print JSON instead of text.")]


@contextmanager
def reported_errors(status: int = 1) -> Iterator[None]:
    try:
        yield
    except RubricateError as error:
        for problem in error.problems:
            warn(f"Error: {problem}")
        raise typer.Exit(error.status or status) from None


def open_config(path: Path | None, name: str | None, *, thorough: bool = False) -> Config:
    from engine.config import apply_config
    from engine.spec.loading import default_name, load_spec

    default = default_name("rubric")
    if path is None and name in (None, default) and _LOCAL_CONFIG.is_file():
        path = _LOCAL_CONFIG
    return apply_config(load_spec(name or default, thorough=thorough), path, notice)


def deliver(result: Result, output: Path, report: Path | None) -> None:
    """Save a result, sum it up, and exit."""
    from engine.files.writing import json_text, write_new
    from engine.report.summary import print_summary

    write_new(output, json_text(result.document()))
    print_summary(result)
    say(f"\nSaved {output}")
    if report:
        write_report(result, report)
    raise typer.Exit(0 if result.complete else 1)


def write_report(result: Result, path: Path) -> None:
    from engine.files.writing import write_new
    from engine.report.page import page_text
    from engine.report.sheet import sheet_text

    write_new(path, sheet_text(result) if path.suffix.lower() == ".csv" else page_text(result))
    say(f"Saved {path}")


def print_json(value: object) -> None:
    print(json.dumps(value, indent=2, allow_nan=False))
