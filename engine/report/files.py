"""Write an edition to a file, in the form that the file's name asks for."""

import os
from collections.abc import Sequence
from pathlib import Path

from engine.editions.edition import Edition
from engine.errors import Notice, RubricateError
from engine.files.parquet import PARQUET
from engine.files.writing import require_new, write_new, write_over
from engine.options import Option
from engine.report.audit import AuditView
from engine.report.digest import digest_text
from engine.report.page.document import page_pieces
from engine.report.sheets.result_sheet import sheet_text
from engine.report.tidy import item_columns
from engine.report.tidy_files import write_tidy
from engine.results.reading import looks_like_a_result


def write_report(
    edition: Edition,
    path: Path,
    notice: Notice,
    *,
    replaces: bool = False,
    audit: AuditView | None = None,
    by: Sequence[str] = (),
) -> None:
    """Write an edition as a sheet (.csv), a digest (.md), tidy rows (.parquet) or else a page.

    Only `replaces` may overwrite. A page lets its readers filter by the names in `by`.
    """
    write, kind = write_over if replaces else write_new, path.suffix.lower()
    if kind == PARQUET:
        write_tidy(path, item_columns(edition.listed, edition.methodology.spec, with_id=True, with_fields=True))
    elif kind == ".csv":
        write(path, sheet_text(edition))
    else:
        write(path, digest_text(edition, audit) if kind == ".md" else page_pieces(edition, audit, by, notice))


def require_report_path(path: Path, *, overwrite: bool) -> bool:
    """Return whether a report would replace a file, and raise if it may not. A sheet or a result is never replaced."""
    if not os.path.isfile(path):  # noqa: PTH113, since Path.is_file can raise
        require_new(path)
        return False
    if path.suffix.lower() in (".csv", PARQUET):
        raise RubricateError(f"{path}: already exists, and a sheet is never replaced. Choose a new name.")
    if looks_like_a_result(path):
        raise RubricateError(f"{path}: seems to be a result, which is never replaced. Choose a new name.")
    if not overwrite:
        raise RubricateError(f"{path}: already exists. Choose a new name, or give {Option.OVERWRITE}.")
    return True
