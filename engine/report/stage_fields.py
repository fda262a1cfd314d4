"""Prepare the fields of the stages' outputs, such as a write-up, for the page, the digest and the review."""

from msgspec import Struct

from engine.domain.items import Item
from engine.domain.outcomes import Outcome
from engine.report.wording.items import field_label, value_label
from engine.spec.rubric import Rubric
from engine.spec.stages import Stage


class FieldView(Struct, frozen=True):
    """One field of a stage's output or of a calculation, ready to show."""

    title: str | None
    """This is the title that the stage's schema gives the field, if it gives one."""
    label: str
    """This is the title, or else the field's name in words."""
    text: object
    is_headline: bool


def stage_field_views(outcome: Outcome, stages: list[Stage], rubric: Rubric) -> list[FieldView]:
    """Return the fields of these stages' outputs, leaving out those that are empty or false."""
    found = []
    for stage in stages:
        if (output := outcome.outputs.get(stage.output)) is None:
            continue
        for name, schema in rubric.stage_fields[stage.name].items():
            if (value := output.get(name)) not in (None, "", []) and value is not False:
                label = schema.get("title", value_label(name))
                found.append(FieldView(schema.get("title"), label, _display_value(value), name == stage.headline))
    return found


def headline_on_record(item: Item, rubric: Rubric) -> str | None:
    """Return the headline of an item's write-up, whether or not that counts, or None if it has none."""
    headlines = (item.outputs.get(stage.output, {}).get(stage.headline or "") for stage in rubric.later_stages)
    return next((str(each) for each in headlines if each), None)


def _display_value(value: object) -> object:
    """Return a field's value for display: a list or an object is put into words, and True becomes "Yes"."""
    if isinstance(value, dict):
        return "; ".join(f"{field_label(name)}: {_display_value(part)}" for name, part in value.items())
    if isinstance(value, list):
        separator = ". " if any(isinstance(each, dict) for each in value) else ", "
        return separator.join(str(_display_value(each)) for each in value)
    if isinstance(value, bool):
        return "Yes" if value else "No"
    return "–" if value is None else value
