"""Lay out the rules' fields in sections, each with a label in words."""

from itertools import groupby

from markupsafe import Markup
from msgspec import Struct

from engine.errors import first_few
from engine.operations.review.rule_fields import RuleField, RuleForm
from engine.operations.review.rule_rows import EditableRow
from engine.report.explanation.terms import Terms, readable_value
from engine.report.wording.items import value_label
from engine.scoring.derived import DecisionTable, Formula
from engine.scoring.labels import band_label
from engine.spec.criteria import valued_scales
from engine.spec.methodology import Methodology
from engine.trees import sha256

_MOST_ROWS = 500


class RuleInput(Struct, frozen=True):
    """A field of the rules with the label that the form gives it."""

    field: RuleField
    label: str
    cells: list[str] = []
    """For a decision table's row, these say which values of each input it matches."""
    note: Markup = Markup()
    """For such a row, this says which overrides apply in its place."""

    @property
    def id(self) -> str:
        """Return the control's HTML id, which stays with the field wherever the form puts it."""
        return f"rule-{sha256(self.field.name)[:12]}"


class RuleSection(Struct, frozen=True):
    """A titled group of the form's fields: one decision table, or settings that belong together."""

    title: str
    inputs: list[RuleInput]
    headings: list[str]
    """These are the labels of a decision table's inputs. Any other section has none."""
    left_out: int
    """This is the number of its fields that are not shown, since there are too many."""


def sections_of(methodology: Methodology) -> list[RuleSection]:
    """Return the form's fields in sections: the scoring rules, then the clock, and last the top-level settings.

    A section shows at most `_MOST_ROWS` fields.
    """
    terms, sections = Terms(methodology.scoring), []
    formulas = (each.expression for each in terms.scoring.derived.values() if isinstance(each, Formula))
    lookups = {path: name for formula in formulas for path, name in formula.lookups.items()}
    fields = sorted(
        RuleForm(methodology).fields.values(), key=lambda each: (len(each.path) == 1, each.path[0] == "clock")
    )
    for (title, table), group in groupby(fields, key=lambda field: _section_of(field, terms)):
        own = list(group)
        inputs = [
            _row_input(field, field.row, table, terms)
            if table and field.row
            else RuleInput(field, _label_of(field, lookups.get(field.path[:-1]), terms))
            for field in own[:_MOST_ROWS]
        ]
        headings = list(map(terms.label, table.inputs)) if table else []
        sections.append(RuleSection(title, inputs, headings, len(own) - len(inputs)))
    return sections


def _section_of(field: RuleField, terms: Terms) -> tuple[str, DecisionTable | None]:
    """Return the title of the field's section, and the decision table if the field is one of its rows or overrides."""
    names = [step for step in field.path if isinstance(step, str)]
    match names:
        case [_, name, _] if field.row:
            return terms.label(name), terms.scoring.tables[name]
        case [*path, "levels", _, "value"] if scale := valued_scales(terms.scoring.criteria).get(tuple(path)):
            return f"{value_label(path[-1]) if scale.shared_scale else scale.label}: each level’s value", None
        case ["bands", name, "from", _]:
            return f"{terms.label(name)}: where each band starts", None
    own = names if len(names) < len(field.path) else names[:-1]
    return ": ".join(map(terms.scoring.label, own[1:] or own)).replace("Scoring", "Constants") or "Settings", None


def _row_input(field: RuleField, row: EditableRow, table: DecisionTable, terms: Terms) -> RuleInput:
    """Return the field of a decision table's row, labelled by its inputs, with a note on any override that it meets."""
    cells = list(map(terms.covered, table.inputs, row.row.cells))
    overrides = first_few(
        [
            f"{readable_value(each.outcome)} for {', '.join(map(terms.covered, table.inputs, each.cells))}"
            for each in row.overriding
        ],
        3,
    )
    if row.is_unused:
        note = Markup('<b class="unused">Not used.</b> An override gives {}.').format(overrides)
    elif overrides:
        note = Markup("In part, an override gives {}.").format(overrides)
    else:
        note = Markup("An override" if row.is_override else "")
    return RuleInput(field, ", ".join(cells), cells, note)


def _label_of(field: RuleField, looked_up_by: str | None, terms: Terms) -> str:
    """Return the label of a level's value, a setting or a list's entry.

    `looked_up_by` names the value by which a formula picks this field from among those beside it.
    """
    match field.path:
        case (*path, "levels", level, "value") if scale := valued_scales(terms.scoring.criteria).get(
            tuple(map(str, path))
        ):
            return band_label({str(each.key): each.name for each in scale.levels}[str(level)])
        case (*_, key) if looked_up_by:
            return f"If {terms.label(looked_up_by)} is {readable_value(key, terms.criterion(looked_up_by))}"
        case (*_, str(name)):
            return band_label(name) if name != name.lower() else terms.scoring.label(name)
    *rows, entry = (step + 1 for step in field.path if isinstance(step, int))
    return ", ".join([*(f"list {row}" for row in rows), f"entry {entry}"]).capitalize()
