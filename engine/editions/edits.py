"""Record a person's changes to prose, and to the rating stage's extra fields, such as a flag and its comment."""

import operator

from msgspec.structs import replace

from engine.domain.items import Edit, Item, ProseBasis
from engine.domain.outcomes import Entry
from engine.domain.ratings import ExtraFields, FileRater
from engine.editions.derivation import current_prose_basis, stage_scope
from engine.editions.supplied import is_resubmitted
from engine.inputs.ratings.rated_rows import RatedRow
from engine.spec.methodology import Methodology
from engine.spec.models import SchemaMismatchError
from engine.spec.stages import Stage
from engine.trees import Tree


class MisfitEditError(Exception):
    """An edit does not fit its stage's schema or rules. The message gives the cause and a remedy."""


def with_edits(
    item: Item,
    seen: Entry,
    stage: Stage,
    row: RatedRow,
    methodology: Methodology,
    basis: ProseBasis | None,
    *,
    is_exact: bool = False,
) -> Item:
    """Return the item with the row's edits of one stage recorded, or raise MisfitEditError.

    The edit has the fields that differ, and any that share a rule with them, which may be reset to their defaults to
    satisfy it. A spreadsheet changes spacing, so spacing counts only if `is_exact`. An old row that is handed in again
    changes nothing.

    `seen` is the scored entry to compare with, and `basis` is the `prose_basis` that the person saw, if it is known.
    """
    schemas, given, by = methodology.spec.own_fields(stage), row.texts[stage.name], row.rater
    current = {name: value for name, value in seen.outcome.outputs.get(stage.output, {}).items() if name in schemas}
    same_edit_by = [edit.by for edit in item.edits if edit.stage == stage.name and _is_subset(given, edit.fields)]
    is_equal = operator.eq if is_exact else _is_equal_ignoring_spacing
    fields = {name: value for name, value in given.items() if not is_equal(value, current.get(name))}
    if not fields or ((last := item.last_edit(stage.name)) and is_resubmitted(by, same_edit_by, last.by)):
        return item
    # Fields that one rule reads are all recorded as edited, or else a model's next reply could break the rule.
    tied = _names_tied_to(fields, stage) & schemas.keys()
    try:
        output = _validated(current | fields, seen, stage, methodology)
    except MisfitEditError as error:
        # Clearing a flag clears its note: try again with the tied fields that the row left alone at their defaults.
        defaults = {name: schemas[name]["default"] for name in tied - fields.keys() if "default" in schemas[name]}
        try:
            output = _validated(current | defaults | fields, seen, stage, methodology)
        except MisfitEditError:
            raise error from None
    fields = {name: value for name, value in output.items() if name in fields or name in tied}
    earlier = {name: current[name] for name in fields if name in current}
    if stage.rates:
        extra_fields = ExtraFields(seen.outcome.current.extra_fields | output)
        return replace(
            item,
            extra_fields=(*item.extra_fields, extra_fields),
            edits=(*item.edits, Edit(stage.name, by, fields, earlier)),
        )
    item = replace(item, outputs={**item.outputs, stage.output: output})
    return _with_prose_edit(item, stage, Edit(stage.name, by, fields, earlier, basis), methodology)


def with_prose_upheld(entry: Entry, by: FileRater, methodology: Methodology) -> Item:
    """Return the item with people's stale edits of prose marked as fitting the present score and answers."""
    item, basis = entry.item, current_prose_basis(entry.outcome.answers, entry.outcome.calculation)
    for stage in methodology.spec.later_stages:
        if basis and (last := item.last_edit(stage.name)) and last.written_for != basis:
            item = _with_prose_edit(item, stage, Edit(stage.name, by, {}, {}, basis), methodology)
    return item


def _with_prose_edit(item: Item, stage: Stage, edit: Edit, methodology: Methodology) -> Item:
    """Return the item with the edit added.

    Once people have set every field of the stage, all of its prose counts as written for `edit.written_for`.
    """
    item = replace(item, edits=(*item.edits, edit))
    if item.edited_fields(stage.name).keys() >= methodology.spec.own_fields(stage).keys():
        return replace(item, written_for={**item.written_for, stage.name: edit.written_for})
    return item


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


def _is_subset(given: Tree, fields: Tree) -> bool:
    """Return whether every field in `given` has the same value in `fields`, ignoring spacing."""
    return all(name in fields and _is_equal_ignoring_spacing(value, fields[name]) for name, value in given.items())


def _is_equal_ignoring_spacing(a: object, b: object) -> bool:
    """Return whether two values are equal, ignoring differences of spacing if both are strings."""
    return a.split() == b.split() if isinstance(a, str) and isinstance(b, str) else a == b
