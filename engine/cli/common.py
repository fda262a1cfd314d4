"""The options, error handling and output that several commands share."""

from __future__ import annotations

import csv
import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from msgspec import to_builtins

from engine.cli.help import Topic
from engine.errors import RubricateError, quote
from engine.files.parquet import PARQUET
from engine.inputs.cells.dates import DateOrder
from engine.options import REPORT_SUFFIXES
from engine.report.terminal.printing import notice, say, warn

if TYPE_CHECKING:
    from engine.editions.edition import Edition
    from engine.spec.configs.parts import FieldChoice

CHECK_FAILED = 3
"""A command exits with this status if it worked, but what the user asked it to check does not hold."""


def check_report_suffix(path: Path | None) -> Path | None:
    """Return the path, after checking that its suffix names a kind of report."""
    if path and path.suffix.lower() not in REPORT_SUFFIXES:
        raise typer.BadParameter("the name must end in .html, .csv, .md or .parquet.")
    return path


def note_result_suffix(path: Path | None) -> Path | None:
    """Return the path, after telling the user if a result's JSON would pass for Parquet there."""
    if path and path.suffix.lower() == PARQUET:
        notice(f"{path}: a result is JSON, whatever its name. For its rows as Parquet, give such a name to --report.")
    return path


def _check_report_suffixes(paths: list[Path] | None) -> list[Path] | None:
    for path in paths or ():
        check_report_suffix(path)
    return paths


ReportOption = Annotated[
    list[Path] | None,
    typer.Option(
        "--report",
        metavar="FILE",
        callback=_check_report_suffixes,
        help="Also write a new .html page, .csv sheet, .md digest or .parquet table. Repeat it for several.",
        rich_help_panel=Topic.OUTPUT,
    ),
]
SpecOption = Annotated[
    str | None,
    typer.Option(
        "--spec",
        metavar="NAME|PATH",
        help="The spec to use: a TOML file, a folder, or the name of a shipped one.",
        rich_help_panel=Topic.METHOD,
    ),
]
ConfigOption = Annotated[
    Path | None,
    typer.Option(
        "--config",
        metavar="FILE",
        help="A TOML file of settings. Without it, only the default spec reads ./config.toml.",
        rich_help_panel=Topic.METHOD,
    ),
]
SavedSpecOption = Annotated[
    str | None,
    typer.Option(
        "--spec", metavar="NAME|PATH", help="Use this spec in place of the result's own.", rich_help_panel=Topic.METHOD
    ),
]
SavedConfigOption = Annotated[
    Path | None,
    typer.Option(
        "--config",
        metavar="FILE",
        help="Use these TOML settings in place of the result's own.",
        rich_help_panel=Topic.METHOD,
    ),
]
DateOrderOption = Annotated[
    DateOrder | None,
    typer.Option(
        help="Whether the day or the month comes first in a date such as 01/02/2026.", rich_help_panel=Topic.READING
    ),
]
MapOption = Annotated[
    list[str] | None,
    typer.Option(
        "--map",
        metavar="FIELD=TEMPLATE",
        help='Fill a field from other columns, as in "summary={body}". Repeat it for several fields.',
        rich_help_panel=Topic.READING,
    ),
]
ShowOption = Annotated[
    list[str] | None,
    typer.Option(
        "--show",
        metavar="A,B",
        help="Show the rater only these fields. A.B names a nested key.",
        rich_help_panel=Topic.FIELDS,
    ),
]
HideOption = Annotated[
    list[str] | None,
    typer.Option(
        "--hide",
        metavar="A,B",
        help="Keep these fields from the rater, such as gold labels. The result still has them.",
        rich_help_panel=Topic.FIELDS,
    ),
]
EncodingOption = Annotated[
    str | None,
    typer.Option(
        metavar="NAME",
        help="The encoding of a file that is not Unicode, such as cp1251.",
        rich_help_panel=Topic.READING,
    ),
]
SkipInvalidOption = Annotated[
    bool,
    typer.Option(
        "--skip-invalid",
        help="Leave out invalid rows and list them, instead of stopping.",
        rich_help_panel=Topic.READING,
    ),
]
ReferenceOption = Annotated[
    list[Path] | None,
    typer.Option(
        "--reference",
        metavar="FILE",
        help="People's ratings, which are taken as right. Repeat it for several files.",
        rich_help_panel=Topic.INPUT,
    ),
]
DeclaredOption = Annotated[
    bool,
    typer.Option(
        "--declared-random",
        help="State that you drew the rated rows at random yourself, and that they were rated blind.",
        rich_help_panel=Topic.INPUT,
    ),
]
JsonOption = Annotated[bool, typer.Option("--json", help="Print JSON instead of text.", rich_help_panel=Topic.OUTPUT)]


def map_templates(maps: list[str] | None) -> dict[str, str]:
    """Return the template of each `--map FIELD=TEMPLATE`, by field."""
    found: dict[str, str] = {}
    for given in maps or []:
        field, equals, template = (part.strip() for part in given.partition("="))
        if not (field and equals):
            raise typer.BadParameter(f"{quote(given)} is not of the form FIELD=TEMPLATE.", param_hint="--map")
        if field in found:
            remedy = "To fill it from either of two columns, write {a|b}."
            raise typer.BadParameter(f"{quote(field)} is given twice. {remedy}", param_hint="--map")
        found[field] = template
    return found


def field_choice(show: list[str] | None, hide: list[str] | None) -> FieldChoice:
    """Return the choice that `--show` and `--hide` make. Together, `--hide` can only name a part of a shown field."""
    from engine.spec.configs.parts import FieldChoice
    from engine.spec.shown_fields import needless_hiding

    choice = FieldChoice(_field_names(show or [], "--show"), _field_names(hide or [], "--hide"))
    if fault := needless_hiding(choice):
        raise typer.BadParameter(fault, param_hint="--hide")
    return choice


def _field_names(given: list[str], flag: str) -> list[str]:
    """Return the names in a flag's values, which are lines of CSV, so that a name with a comma can be quoted."""
    rows = [next(csv.reader([" ".join(text.splitlines())], skipinitialspace=True), []) for text in given]
    names = [name.strip() for row in rows for name in row or [""]]
    if not all(names):
        raise typer.BadParameter("a name is blank. Give the fields' names, separated by commas.", param_hint=flag)
    return list(dict.fromkeys(names))


@contextmanager
def reported_errors(status: int = 1) -> Iterator[None]:
    """Catch a `RubricateError`, print its problems, and exit with the error's status or, if it has none, `status`."""
    try:
        yield
    except RubricateError as error:
        for problem in error.problems:
            warn(f"Error: {problem}")
        raise typer.Exit(error.status or status) from None


def save_and_exit(edition: Edition, output: Path, reports: Sequence[Path], remark: str = "") -> None:
    """Save an edition and any reports, print its summary and any `remark`, and exit: with 1 if any item failed.

    Every file is written before anything is printed, since printing ends the command if nobody is reading.
    """
    from engine.report.terminal.summary import print_summary
    from engine.results.writing import write_result

    write_result(edition, output)
    saved, problems = [output], list[str]()
    for report in reports:
        from engine.report.files import write_report  # slow to import, and most runs write none

        try:
            write_report(edition, report, notice)
            saved.append(report)
        except RubricateError as error:
            problems += error.problems
    print_summary(edition)
    if remark:
        say(f"\n{remark}")
    say("\n" + "\n".join(f"Saved {path}" for path in saved))
    if problems:
        raise RubricateError(*problems)
    raise typer.Exit(0 if edition.complete else 1)


def print_json(value: object) -> None:
    print(json.dumps(to_builtins(value), indent=2, allow_nan=False))
