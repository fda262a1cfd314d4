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
    ),
]
SpecOption = Annotated[
    str | None,
    typer.Option("--spec", metavar="NAME|PATH", help="The methodology: a shipped name, a TOML file or a folder."),
]
ConfigOption = Annotated[
    Path | None,
    typer.Option(
        "--config", metavar="FILE", help="TOML settings. The default methodology falls back on ./config.toml."
    ),
]
SavedSpecOption = Annotated[
    str | None, typer.Option("--spec", metavar="NAME|PATH", help="A methodology in place of the result's own.")
]
SavedConfigOption = Annotated[
    Path | None, typer.Option("--config", metavar="FILE", help="TOML settings in place of the result's own.")
]
DateOrderOption = Annotated[
    DateOrder | None,
    typer.Option(help="How to read a date such as 01/02/2026, if its column does not tell."),
]
MapOption = Annotated[
    list[str] | None,
    typer.Option(
        "--map", metavar="FIELD=TEMPLATE", help="Fill a field from other columns, as in 'summary={body}'. Repeat it."
    ),
]
ShowOption = Annotated[
    list[str] | None,
    typer.Option("--show", metavar="A,B", help="The only fields that a rater sees. A.B names a nested key."),
]
HideOption = Annotated[
    list[str] | None,
    typer.Option("--hide", metavar="A,B", help="Fields that no rater sees, such as gold labels. Results keep them."),
]
EncodingOption = Annotated[
    str | None, typer.Option(metavar="NAME", help="The encoding of a file that is not Unicode, such as cp1251.")
]
SkipInvalidOption = Annotated[
    bool, typer.Option("--skip-invalid", help="Go on without the rows that are invalid, and list them.")
]
ReferenceOption = Annotated[
    list[Path] | None,
    typer.Option(
        "--reference", metavar="FILE", help="People's ratings, which are taken as right. Repeat it for several."
    ),
]
DeclaredOption = Annotated[
    bool,
    typer.Option("--declared-random", help="Declare that the rated rows are a random sample of yours, rated blind."),
]
JsonOption = Annotated[bool, typer.Option("--json", help="Print JSON instead of text.")]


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
        raise typer.BadParameter("a name is blank. Give the fields' names, parted by commas.", param_hint=flag)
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
