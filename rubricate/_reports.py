"""Write a result as a page, a digest, a sheet or a Parquet file."""

from collections.abc import Sequence
from pathlib import Path

from engine.errors import RubricateError
from engine.options import REPORT_SUFFIXES
from engine.report.audit import audit_view
from rubricate._audits import Audit
from rubricate._held import Held
from rubricate._messages import notice


def write_report_of(held: Held, path: Path, by: Sequence[str], audit: Audit | None, *, overwrite: bool) -> None:
    """Write the report that the path's suffix names. Raise for an option that such a file cannot show."""
    from engine.report.files import require_report_path, write_report  # the page is slow to import

    if (suffix := path.suffix.lower()) not in REPORT_SUFFIXES:
        raise RubricateError(f"{path}: the name must end in .html, .md, .csv or .parquet. For JSON, use `save`.")
    if by and not suffix.startswith(".htm"):
        raise RubricateError("`by` goes only with a page. For a table by group, use `table`.")
    if audit is not None and suffix in (".csv", ".parquet"):
        raise RubricateError("`audit` goes only with a page or a digest.")
    if audit is not None and not (isinstance(audit, Audit) and audit._edition is held.edition):
        raise RubricateError("`audit` must be what `audit(ratings=…)` of this same result returned.")
    replaces = require_report_path(path, overwrite=overwrite)
    view = audit_view(audit, held.edition) if audit else None
    write_report(held.edition, path, notice, replaces=replaces, audit=view, by=by)
