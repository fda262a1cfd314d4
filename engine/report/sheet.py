"""An edition as a CSV to edit in a spreadsheet and hand back as ratings."""

import csv
import io

from engine.domain.outcomes import Entry
from engine.editions.edition import Edition
from engine.inputs.formula_escaping import escape_formula
from engine.inputs.ratings import exported_columns
from engine.report.wording import rated_by
from engine.scoring.formulas import Scoring
from engine.scoring.stability import split_answers
from engine.trees import Tree


def sheet_text(edition: Edition) -> str:
    rubric = edition.methodology.spec
    keys = [criterion.key for criterion in rubric.criteria]
    columns = ["id", *exported_columns(rubric), *keys, "author", "reason", *(f"{key}_rationale" for key in keys)]
    text = io.StringIO()
    text.write("\ufeff")  # or Excel takes it for a legacy encoding
    writer = csv.writer(text, quoting=csv.QUOTE_NONNUMERIC)
    writer.writerow(map(_cell, columns))
    for entry in edition.entries:
        writer.writerow(map(_cell, map(_row(entry, edition.methodology.scoring).get, columns)))
    return text.getvalue()


def _cell(value: object) -> object:
    return escape_formula(value) if isinstance(value, str) else value


def _row(entry: Entry, scoring: Scoring) -> Tree:
    """`author` and `reason` stay blank: they are for whoever edits the row."""
    outcome = entry.outcome
    row = entry.item.fields | (outcome.calculation.values if outcome.calculation else {})
    row |= {
        "id": entry.item.id,
        "status": outcome.status.value,
        "error": outcome.failure and str(outcome.failure),
        "rated_by": rated_by(outcome),
        "review": _doubts(entry, scoring),
        "author": None,
        "reason": None,
    }
    # A failed item shows the ratings that it has, so that they can be completed or corrected.
    ratings = outcome.standing.ratings if outcome.answers or outcome.failure else {}
    for key in (criterion.key for criterion in scoring.criteria):
        rating = ratings.get(key)
        row[key], row[f"{key}_rationale"] = (rating.answer, rating.rationale) if rating else (None, None)
    return row


def _doubts(entry: Entry, scoring: Scoring) -> str | None:
    stability = entry.outcome.stability
    if stability is None or not stability.needs_review:
        return None
    split = [f"{key} {'/'.join(map(str, seen))}" for key, seen in split_answers(entry.item, scoring).items()]
    return f"{' or '.join(stability.bands)}. Samples differ on: {', '.join(split)}"
