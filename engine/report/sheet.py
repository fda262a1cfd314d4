"""A result as a CSV to edit in a spreadsheet and hand back as ratings."""

import csv
import io

from engine.inputs.formula_escaping import escape_formula
from engine.inputs.ratings import exported_columns
from engine.results.assembly import Result
from engine.results.entry import Entry
from engine.results.samples import split_ratings
from engine.trees import Tree


def sheet_text(result: Result) -> str:
    keys = [criterion.key for criterion in result.config.rubric.criteria]
    columns = ["id", *exported_columns(result.config), *keys, "author", "reason", *(f"{k}_rationale" for k in keys)]
    text = io.StringIO()
    text.write("\ufeff")  # or Excel takes it for a legacy encoding
    writer = csv.writer(text, quoting=csv.QUOTE_NONNUMERIC)
    for row in [{name: name for name in columns}, *(_row(result, entry) for entry in result.entries)]:
        writer.writerow(escape_formula(cell) if isinstance(cell := row.get(name), str) else cell for name in columns)
    return text.getvalue()


def _row(result: Result, entry: Entry) -> Tree:
    """`author` and `reason` stay blank: they are for whoever edits the row."""
    rubric = result.config.rubric
    row = entry.item | (entry.calculation or {})
    row |= {"id": result.id_of(entry), "status": entry.status(rubric), "error": entry.error, "rated_by": entry.rater()}
    row["review"] = _doubts(result, entry) if entry.needs_review else None
    row |= {"author": None, "reason": None} | {criterion.key: None for criterion in rubric.criteria}
    for key, cell in (entry.cells(rubric) or (entry.notes.get("held_ratings", {}) if entry.error else {})).items():
        row |= {key: cell.get("score"), f"{key}_rationale": cell.get("rationale")}
    return row


def _doubts(result: Result, entry: Entry) -> str:
    split = [f"{key} {'/'.join(map(str, seen))}" for key, seen in split_ratings(result.config, entry).items()]
    return f"{' or '.join(entry.notes['stability']['bands'])}. Samples differ on: {', '.join(split)}"
