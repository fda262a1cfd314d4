"""Record a person's changes to prose, and to the rating stage's extra fields, such as a flag and its comment."""

from contextlib import suppress

from msgspec.structs import replace

from engine.domain.events import Edit, Event, ProseBasis, text_cell
from engine.domain.items import Item
from engine.domain.outcomes import Entry
from engine.editions.derivation import stage_scope
from engine.inputs.ratings.rated_rows import RatedRow
from engine.spec.methodology import Methodology
from engine.spec.models import SchemaMismatchError
from engine.spec.stages import Stage
from engine.trees import Tree


class MisfitEditError(Exception):
    """An edit does not fit its stage's schema or rules. The message gives the cause and a remedy."""


class Editor:
    """Adds a row's edits to its event, which is not yet in the item's history, and puts their texts on the item.

    `basis` is the `prose_basis` that the row's author saw, if it is known.
    """

    def __init__(
        self, item: Item, event: Event, row: RatedRow, basis: ProseBasis | None, methodology: Methodology
    ) -> None:
        self.item, self.event = item, event
        self._row, self._basis, self._methodology = row, basis, methodology

    def edit(self, scored: Entry) -> str:
        """Make the row's edits, and return why some did not fit, or "". `scored` is the entry with the row's ratings.

        If a stage's fields are invalid together, each is tried alone.
        """
        fault = ""
        for stage in (stage for stage in self._methodology.spec.stages if stage.name in self._row.texts):
            given = self._row.texts[stage.name]
            try:
                scored = self._edit_stage(scored, stage, given)
            except MisfitEditError as error:
                fault = fault or str(error)
                for name, value in given.items():
                    with suppress(MisfitEditError):
                        scored = self._edit_stage(scored, stage, {name: value})
        return fault

    def uphold(self) -> None:
        """Mark people's stale edits of prose as fitting the numbers that the row's author saw."""
        for stage in self._methodology.spec.later_stages:
            if self.item.with_event(self.event).has_stale_edit(stage.name, self._basis):
                self._add(stage, Edit(stage.name, self._row.rater, {}, {}, self._basis))

    def _edit_stage(self, scored: Entry, stage: Stage, given: Tree) -> Entry:
        """Set fields of one stage, and return `scored` with them among its outputs. Raise MisfitEditError if invalid.

        The edit has the fields that differ, and any that share a rule with them, which may be reset to their defaults
        to satisfy it. The event confirms the others.
        """
        methodology, outputs = self._methodology, scored.outcome.outputs
        schemas = methodology.spec.own_fields(stage)
        current = {name: value for name, value in outputs.get(stage.output, {}).items() if name in schemas}
        fields = {name: value for name, value in given.items() if value != current.get(name)}
        if same := {text_cell(stage.name, name): value for name, value in given.items() if name not in fields}:
            self.event = replace(self.event, confirms=(self.event.confirms or {}) | same)
        if not fields:
            return scored
        # Fields that one rule reads are all recorded as edited, or else a model's next reply could break the rule.
        tied = _names_tied_to(fields, stage) & schemas.keys()
        try:
            output = _validated(current | fields, scored, stage, methodology)
        except MisfitEditError as error:
            # Clearing a flag clears its note: try again with the tied fields that the row left alone at their defaults.
            defaults = {name: schemas[name]["default"] for name in tied - fields.keys() if "default" in schemas[name]}
            try:
                output = _validated(current | defaults | fields, scored, stage, methodology)
            except MisfitEditError:
                raise error from None
        fields = {name: value for name, value in output.items() if name in fields or name in tied}
        earlier = {name: current[name] for name in fields if name in current}
        if stage.rates:
            self.item = replace(self.item, extra_fields=self.item.extra_fields | output)
        else:
            self.item = replace(self.item, outputs={**self.item.outputs, stage.output: output})
        self._add(stage, Edit(stage.name, self._row.rater, fields, earlier, None if stage.rates else self._basis))
        outputs = {**outputs, stage.output: outputs.get(stage.output, {}) | output}
        return replace(scored, outcome=replace(scored.outcome, outputs=outputs))

    def _add(self, stage: Stage, edit: Edit) -> None:
        """Add an edit to the event. Prose whose every field people have set is all for the edit's basis."""
        self.event = replace(self.event, edits=(*self.event.edits, edit))
        edited = self.item.with_event(self.event).edited_fields(stage.name)
        if not stage.rates and edited.keys() >= self._methodology.spec.own_fields(stage).keys():
            self.item = replace(self.item, written_for={**self.item.written_for, stage.name: edit.written_for})


def _validated(output: Tree, seen: Entry, stage: Stage, methodology: Methodology) -> Tree:
    """Return the edited output, validated, or raise MisfitEditError.

    A person's text must keep to the same schema and rules as a model's, so that the result stays valid.
    """
    try:
        valid = methodology.spec.own_validators[stage.name].validate(output)
    except SchemaMismatchError as error:
        raise MisfitEditError(" ".join(map(str, error.faults))) from None
    outputs = {**seen.outcome.outputs, stage.output: seen.outcome.outputs.get(stage.output, {}) | valid}
    scope = stage_scope(methodology, seen.item, outputs, seen.outcome.calculation)
    scope |= scope[stage.output]
    # A rule that reads what was never asked cannot apply.
    unasked = {each.output for each in methodology.spec.stages} - outputs.keys() - valid.keys()
    rules = [rule for rule in stage.rules if unasked.isdisjoint(path[0] for path in rule.check.reads)]
    if broken := [rule.message for rule in rules if not rule.check.holds(scope)]:
        raise MisfitEditError(f"{' '.join(broken)} Correct it.")
    return valid


def _names_tied_to(fields: Tree, stage: Stage) -> set[str]:
    """Return the names that share one of the stage's rules with these fields.

    If a rule reads `flag` and `comment`, then `flag` gives both.
    """
    names_by_rule = ({str(step) for path in rule.check.reads for step in path[:2]} for rule in stage.rules)
    return {name for names in names_by_rule if not names.isdisjoint(fields) for name in names}
