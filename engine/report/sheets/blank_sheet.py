"""Build blank sheets for people to rate items in. Each row has the evidence, and each criterion's levels in words."""

from collections.abc import Iterator, Mapping, Sequence

from engine.domain.criteria import Criterion, Scale
from engine.domain.items import Item
from engine.errors import shorten
from engine.inputs.items import Dataset
from engine.inputs.ratings.blinding import Blinder
from engine.inputs.ratings.columns import Columns
from engine.inputs.ratings.rated_rows import RatedRow
from engine.report.sheets.result_sheet import checklist_text, csv_text
from engine.report.wording.items import as_lines
from engine.spec.rubric import Rubric
from engine.trees import Tree

_CELL_CHARACTERS = 32_000  # Excel takes 32,767


def blank_sheet_text(dataset: Dataset, rubric: Rubric) -> str:
    """Return the CSV text of a blank sheet for all the items of a data set."""
    return csv_text(*_blank_table(dataset.items, rubric), Columns(rubric))


def audit_sheet_text(
    drawn: Sequence[Item], rubric: Rubric, draw_mark: str, rated_so_far: Mapping[str, RatedRow]
) -> str:
    """Return the CSV text of an audit's sheet: the sampled items, with any ratings already given.

    Fields that could give away an answer are left out. Every row carries `draw_mark`, which identifies the sample, so
    that the sheet can be sorted or split.
    """
    blinder, columns, checklist = Blinder(rubric), Columns(rubric), rubric.checklist
    items = []
    for item in drawn:
        own_criteria = {checklist.field: item.fields[checklist.field]} if checklist else {}
        items.append(blinder.shown(item.fields) | own_criteria)
    headings, rows = _blank_table(items, rubric)
    filled = (row | _rated_cells(rated_so_far.get(row["id"])) | {columns.draw: draw_mark} for row in rows)
    return csv_text([*headings, columns.draw], filled, columns)


def _rated_cells(row: RatedRow | None) -> Tree:
    """Return the cells that a rater has already filled in for an item, by heading."""
    if row is None:
        return {}
    rationales = {f"{key}_rationale": text for key, text in row.rationales.items()}
    return {**row.scores, **rationales, "author": row.author, "reason": row.reason}


def _blank_table(items: Sequence[Tree], rubric: Rubric) -> tuple[list[str], Iterator[Tree]]:
    """Return the headings and the rows of a blank sheet, given each item's fields.

    A field that is empty in every item gets no column, and text that is too long for Excel is shortened.
    """
    columns, checklist = Columns(rubric), rubric.checklist
    given = (name for item in items for name, value in item.items() if value not in (None, "", [], {}))
    fields = [name for name in dict.fromkeys(given) if name not in (rubric.items.id, checklist and checklist.field)]
    evidence = {name: columns.unread_heading(name, rubric.items.singular) for name in fields}
    criteria = max(map(rubric.criteria_for, items), key=len, default=rubric.criteria)
    wording = {
        each.key: f"{each.key}_text" if each.is_from_item else columns.unread_heading(f"{each.key}_levels", "of")
        for each in criteria
    }
    headings = ["id", *evidence.values()]
    for key, heading in wording.items():
        headings += [heading, key, f"{key}_rationale"]

    def row(item: Tree) -> Tree:
        shown = {heading: as_lines(item[name]) for name, heading in evidence.items() if item.get(name) is not None}
        shown |= {wording[criterion.key]: _levels_text(criterion) for criterion in rubric.criteria_for(item)}
        return {"id": item[rubric.items.id]} | {name: shorten(text, _CELL_CHARACTERS) for name, text in shown.items()}

    return [*headings, "author", "reason"], map(row, items)


def _levels_text(criterion: Criterion) -> str:
    """Return the cell that lists a criterion's label and answers, or a checklist criterion's points and wording."""
    if criterion.is_from_item:
        return checklist_text(criterion)
    lines = [criterion.label]
    lines += [
        " ".join(filter(None, [f"{each.key}:", each.label and f"{each.label}.", each.text]))
        for each in criterion.levels
    ]
    if criterion.scale is Scale.MULTI:
        lines.append("Give any number of these, parted by ;, or none.")
    if criterion.allow:
        lines.append(f"Or: {', '.join(criterion.allow)}.")
    if criterion.when:
        lines.append(f"Leave it blank unless {criterion.when}.")
    return "\n".join(filter(None, [*lines, criterion.note]))
