"""Look up what a name stands for in an edition: a criterion, a derived value, a field, the rater or a period."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from enum import Enum, auto
from functools import cached_property
from typing import Any

from msgspec import structs

from engine.domain.criteria import Criterion
from engine.domain.outcomes import Entry
from engine.domain.ratings import FileRater, ModelRater, PanelRater, Rater
from engine.editions.edition import Edition
from engine.errors import Notice, RubricateError, count, first_few, quote, suggest
from engine.expressions.functions import plain
from engine.expressions.names import FindingNames, RankedChoices
from engine.expressions.values import FindingList
from engine.expressions.words import Word
from engine.inputs.layout import heading_key
from engine.operations.grouping.field_values import typed_values
from engine.operations.grouping.periods import PERIODS, ItemDates, item_dates
from engine.options import Option
from engine.scoring.answers import in_formula
from engine.spec.criteria import choices_of
from engine.spec.field_names import named_values, value_at
from engine.trees import scalars

GroupValue = str | int | float | bool | None
"""Items are grouped by such values. None is the group of those that have no value."""

RATER, SCORE, BAND = "rater", "score", "band"


class VariableKind(Enum):
    """Where a variable's values come from."""

    RATINGS = auto()
    """Only an item that is rated has a value."""
    FIELD = auto()
    PERIOD = auto()


@dataclass(frozen=True)
class Variable:
    """Something that each item has, such as an answer or a field."""

    name: str
    kind: VariableKind
    values: Mapping[str, Any]
    """These are by id, as a formula sees them. A blank is None, and an item that lacks the rating is absent."""
    scale: Sequence[GroupValue] = ()
    """These are all of its possible values in order, where the spec lists them."""
    criterion: Criterion | None = None
    is_of_findings: bool = False
    """The criterion is a field of findings, so an item has a list of its answers."""

    @property
    def choices(self) -> frozenset[Any] | FindingNames | None:
        """What an expression may compare it with, or None if that is not known."""
        if self.criterion:
            return choices_of(self.criterion)
        return RankedChoices(map(str, self.scale)) if self.scale else None

    @property
    def ranked(self) -> Sequence[GroupValue]:
        """Those of its values that have an order, lowest first."""
        if self.criterion:
            return self.criterion.level_keys if self.criterion.is_ordered and not self.is_of_findings else ()
        return self.scale

    def groups_of(self, item_id: str) -> list[GroupValue]:
        """Return the groups that an item counts under: its value, or each value of a list. Raise for an object."""
        value = plain(self.values.get(item_id))
        members = value if isinstance(value, list) else [value]
        if any(isinstance(each, dict | list) for each in members):
            raise RubricateError(f"{quote(self.name)} holds objects or lists of lists. Name a key in it, as NAME.KEY.")
        return list(dict.fromkeys(members)) or [None]


class EditionVariables:
    """The variables of one edition.

    A criterion or a derived value wins over a field of the same name, and a field over `RATER`, `SCORE`, `BAND` and the
    periods. The item's noun before a field's name, as in `item.tone`, always gives the field.
    """

    def __init__(self, edition: Edition, notice: Notice) -> None:
        self.edition, self._notice = edition, notice
        self._rubric, self._scoring = edition.methodology.spec, edition.methodology.scoring
        self._fields = {entry.item.id: entry.item.fields for entry in edition.entries}
        self._found: dict[str, Variable | None] = {}

    def require(self, name: str, place: object) -> Variable:
        """Return the variable with this name, or raise an error that begins with `place`."""
        if variable := self.get(name):
            return variable
        known = [*self._scoring.by_key, *self._scoring.value_names, *self._field_names, RATER, *PERIODS]
        raise RubricateError(f"{place}: {quote(name)} is no field, criterion or derived value. {suggest(name, known)}")

    def to_group_by(self, names: Sequence[str]) -> list[Variable]:
        """Return the variables with these names, and tell the user of groups whose values differ only in case."""
        variables = [self.require(name, Option.BY) for name in dict.fromkeys(names)]
        for variable in (each for each in variables if each.kind is VariableKind.FIELD):
            spellings = defaultdict[str, set[str]](set)
            for value in scalars(list(variable.values.values())):
                if isinstance(value, str):
                    spellings[value.casefold()].add(value)
            if alike := [" and ".join(map(quote, sorted(own))) for own in spellings.values() if len(own) > 1]:
                cause = f"these values of {variable.name} differ only in case, and are separate groups"
                self._notice(f"{cause}: {first_few(alike)}. To join them, give them one spelling in the input.")
        return variables

    def get(self, name: str) -> Variable | None:
        """Return the variable with this name, or None. Tell the user if the name could also mean another."""
        if name not in self._found:
            rated, field, prefix = self.rated(name), self._field(name), f"{self._rubric.items.singular}."
            if rated and field:
                self._notice(f"{name} is taken from the ratings. For the field of that name, write {prefix}{name}.")
            variable = rated or field or self._built_in(name) or self._respelt_field(name.removeprefix(prefix))
            self._found[name] = replace(variable, name=name) if variable else None
        return self._found[name]

    @cached_property
    def dates(self) -> ItemDates:
        """The items' dates. Reading them raises if they are ambiguous."""
        return item_dates(self._fields, self._rubric)

    def period(self, name: str) -> Variable:
        """Return the variable that gives each item's year, quarter, month or week."""
        days, period_of = self.dates.by_id, PERIODS[name]
        values = {item_id: period_of(days[item_id]) if item_id in days else None for item_id in self._fields}
        return Variable(name, VariableKind.PERIOD, values)

    def rated(self, name: str) -> Variable | None:
        """Return the criterion, the derived value or the field of a stage's output that has this name, or None."""
        scoring, rubric = self._scoring, self._rubric
        if criterion := next((each for each in scoring.criteria if name in (each.key, ".".join(each.path))), None):
            return self.answers(criterion)
        for criterion in scoring.criteria:
            for variable in self.categories(criterion) if criterion.fields else ():
                if name in (variable.name, f"{criterion.group}.{variable.name}"):
                    return variable
        if name in scoring.value_names:
            return self.derived(name)
        for stage in rubric.stages:
            key = name.removeprefix(f"{stage.output}.")
            if key in rubric.stage_fields[stage.name] and (stage.rates or key != name):
                outputs = ((each.item.id, each.outcome.outputs.get(stage.output)) for each in self.edition.entries)
                return Variable(name, VariableKind.RATINGS, {item_id: own.get(key) for item_id, own in outputs if own})
        return None

    def raters(self) -> Variable:
        """Return the variable that names who rated each item."""
        return Variable(
            RATER, VariableKind.RATINGS, self._by_scored(lambda entry: rater_key(entry.outcome.current.rated_by))
        )

    def answers(self, criterion: Criterion) -> Variable:
        """Return the variable that gives each scored item's answer to a criterion."""
        answers = self._by_scored(lambda entry: in_formula(criterion, entry.outcome.answers[criterion.key]))
        return Variable(
            criterion.key, VariableKind.RATINGS, answers, criterion.answers if criterion.is_a_choice else (), criterion
        )

    def categories(self, criterion: Criterion) -> list[Variable]:
        """Return the variables by which a criterion's answers can be counted: its own, or its findings' fields."""
        own = self.answers(criterion)
        variables = [own] if criterion.is_a_choice else []
        for field in criterion.fields:
            values = {
                item_id: each.fields[field.key] if isinstance(each, FindingList) else []
                for item_id, each in own.values.items()
            }
            named = structs.replace(
                field, label=f"{criterion.label}, by {field.label.lower()} ({self._rubric.items.plural} with any)"
            )
            variables.append(
                Variable(f"{criterion.key}.{field.key}", VariableKind.RATINGS, values, field.answers, named, True)
            )
        return variables

    def derived(self, name: str) -> Variable:
        """Return a derived value as a variable. The score is exact, and a band's or a table's word has its order."""
        words, values = self._scoring.outcomes.get(name, []), {}
        for entry, calculation in self.edition.scored:
            value = calculation.exact_score if name == self._scoring.names.value else calculation.values[name]
            if isinstance(value, str) and not words:  # a formula's word has the order of its scale, or none
                value = self._scoring.for_item(entry.item.fields).derive(entry.outcome.answers)[name]
            values[entry.item.id] = Word(str(value), words) if words and value is not None else value
        return Variable(name, VariableKind.RATINGS, values, words)

    def _by_scored(self, value_of: Callable[[Entry], Any]) -> dict[str, Any]:
        return {entry.item.id: value_of(entry) for entry, _ in self.edition.scored}

    def _field(self, name: str) -> Variable | None:
        """Return the field with this dotted name, or None if no item has it. A key of `items.extra` needs no prefix."""
        roles = self._rubric.items
        for path in (name, *([f"{roles.extra}.{name}"] if roles.extra else [])):
            values = {item_id: value_at(fields, path) for item_id, fields in self._fields.items()}
            if any(value not in (None, []) for value in values.values()):
                return Variable(name, VariableKind.FIELD, values if path == roles.id else typed_values(values))
        return None

    def _respelt_field(self, name: str) -> Variable | None:
        """Return the field that this name spells in any case and spacing, so that `user_type` finds `User type`."""
        extra, key = self._rubric.items.extra, heading_key(name)
        alike = [each for each in self._field_names if key and heading_key(each) in (key, heading_key(extra) + key)]
        return self._field(name) or (self._field(alike[0]) if len(alike) == 1 else None)

    def _built_in(self, name: str) -> Variable | None:
        """Return the rater, the main score or band, or a period, or None. Raise for a period of undated items."""
        if name == RATER:
            return self.raters()
        if name not in PERIODS:
            main = {SCORE: self._scoring.names.value, BAND: self._scoring.names.band}.get(name)
            return self.rated(main) if main else None
        dates, roles = self.dates, self._rubric.items
        if not dates.field:
            remedy = 'Give the input a column named "date", or name its date under [items] in the spec.'
            raise RubricateError(f"there is no {name}, since the {roles.plural} have no date. {remedy}")
        if dates.field not in (roles.date, "date"):
            self._notice(f"the {name} is taken from the field {quote(dates.field)}.")
        if undated := len(self._fields) - len(dates.by_id):
            self._notice(f"{dates.field} holds no date for {count(undated, roles.singular, roles.plural)}.")
        return self.period(name)

    @cached_property
    def _field_names(self) -> list[str]:
        """The dotted name of every field of any item."""
        return list(dict.fromkeys(name for fields in self._fields.values() for name, _ in named_values(fields)))


def rater_key(rater: Rater | None) -> str | None:
    """Return a short name for who gave an item's ratings: a model, a panel's members, an author or else a file."""
    match rater:
        case ModelRater(model=model):
            return model
        case PanelRater(members=members):
            return " + ".join(members)
        case FileRater(file=file, author=author):
            return author or file
    return None
