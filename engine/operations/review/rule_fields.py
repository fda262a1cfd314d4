"""Offer a methodology's constants, thresholds, decision tables and clock as a form, and turn its edits into rules."""

import math
import re
from collections.abc import Iterator, Mapping
from typing import Any

from msgspec import Struct

from engine.errors import RubricateError, quote
from engine.operations.review.rule_rows import EditableRow, editable_rows, with_results
from engine.spec.methodology import Methodology
from engine.trees import KeyPath, Tree, dotted, flatten, overlay, unflatten

FieldPath = tuple[str | int, ...]
FieldValue = bool | int | float | str

_TABLES = "tables"
_SOURCE = "these rules"
_NUMBER = re.compile(r"[+-]?(\d{1,30}\.?\d{0,30}|\.\d{1,30})([eE][+-]?\d{1,3})?", re.ASCII)


class RuleField(Struct, frozen=True):
    """One value of the rules that a person can edit: a setting, or the result of a decision table's row."""

    path: FieldPath
    """This is its place in a config. A decision table's row has `("tables", NAME, CASE)`."""
    value: FieldValue
    choices: tuple[FieldValue, ...] = ()
    description: str = ""
    row: EditableRow | None = None
    """Only the field of a decision table's row has this."""

    @property
    def name(self) -> str:
        """Return the path as text, such as `clock.initial_seconds`, which is the field's name in the form."""
        return dotted(self.path)

    @property
    def text(self) -> str:
        """Return the value as the form shows it."""
        return as_text(self.value)

    def read(self, text: str) -> FieldValue:
        """Return the value that the typed text stands for, or raise ValueError with a cause and a remedy."""
        if self.choices:
            if text not in (by_text := {as_text(choice): choice for choice in self.choices}):
                raise ValueError(f"It cannot be {quote(text)}. Choose from the list.")
            return by_text[text]
        if isinstance(self.value, str):
            return text
        plain = text.strip().replace("−", "-")
        if not (_NUMBER.fullmatch(plain) and math.isfinite(float(plain))):
            raise ValueError("Write a number, as in 1200 or 0.5.")
        if plain.lstrip("+-").isdigit():
            return int(plain)
        return int(float(plain)) if type(self.value) is int and float(plain).is_integer() else float(plain)


class InvalidFieldsError(Exception):
    """Some edits cannot be read, or would make the rules invalid."""

    def __init__(self, faults: dict[str, str]) -> None:
        self.faults = faults
        """These are the messages, by the name of the field at fault."""


def as_text(value: FieldValue) -> str:
    """Return a value as the form shows it: `true` or `false` for a boolean, and a whole number without `.0`."""
    if isinstance(value, bool):
        return str(value).lower()
    return str(value).removesuffix(".0") if isinstance(value, float) else str(value)


class RuleForm:
    """The editable values of one methodology, as fields by name."""

    def __init__(self, methodology: Methodology) -> None:
        self._methodology = methodology
        self.fields = {field.name: field for field in (*self._constant_fields(), *self._row_fields())}

    def read_edits(self, texts: Mapping[str, str]) -> dict[str, FieldValue]:
        """Return the typed values that differ from the rules in use. Raise InvalidFieldsError for unreadable text."""
        values, faults = {}, {}
        for name, text in texts.items():
            try:
                if name not in self.fields:
                    raise ValueError("The spec no longer has this setting.")
                values[name] = self.fields[name].read(text)
            except ValueError as error:
                faults[name] = str(error)
        if faults:
            raise InvalidFieldsError(faults)
        return {name: value for name, value in values.items() if value != self.fields[name].value}

    def apply(self, edits: Mapping[str, FieldValue]) -> Methodology:
        """Return the methodology with these edits. Raise InvalidFieldsError if they make it invalid."""
        try:
            return self._methodology_with(edits)
        except RubricateError as error:
            raise InvalidFieldsError(self._faults_by_field(edits, error.problems)) from None

    def _faults_by_field(self, edits: Mapping[str, FieldValue], problems: tuple[str, ...]) -> dict[str, str]:
        """Assign the problems to the edited fields that cause them, since one constraint may tie several fields.

        A field is at fault if fewer problems are left without its edit. If there is no such field, those whose edit
        fails alone are at fault, and failing that, all are.
        """
        faults = {}
        for name in edits:
            rest = self._problems({other: value for other, value in edits.items() if other != name})
            if len(rest) < len(problems):
                faults[name] = [problem for problem in problems if problem not in rest]
        faults = faults or {name: alone for name in edits if (alone := self._problems({name: edits[name]}))}
        faults = faults or {name: list(problems) for name in edits}
        return {name: " ".join(each.removeprefix(f"{_SOURCE}: ") for each in own) for name, own in faults.items()}

    def _problems(self, edits: Mapping[str, FieldValue]) -> list[str]:
        """Return what is wrong with the methodology under these edits, if anything."""
        try:
            self._methodology_with(edits)
        except RubricateError as error:
            return list(error.problems)
        return []

    def _methodology_with(self, edits: Mapping[str, FieldValue]) -> Methodology:
        """Return the methodology with the edits laid over its config. Raise RubricateError if that is invalid."""
        current = self._methodology
        values, changed = flatten(current.values), dict[KeyPath, Any]()
        results: dict[str, dict[str, FieldValue]] = {}
        for name, value in edits.items():
            field = self.fields[name]
            if field.row:
                results.setdefault(str(field.path[1]), {})[field.row.case] = value
            else:
                key = tuple(step for step in field.path if isinstance(step, str))
                changed[key] = _replace_at(changed.get(key, values[key]), field.path[len(key) :], value)
        config = overlay(current.overrides, unflatten(changed))
        for name, own in results.items():
            table = with_results(current.values[_TABLES][name], current.scoring.tables[name], own)
            config = overlay(config, {_TABLES: {name: table}})
        return Methodology.of(current.spec, config, _SOURCE)

    def _constant_fields(self) -> Iterator[RuleField]:
        """Yield a field for each value of the rules outside the decision tables, with its schema's choices."""
        methodology = self._methodology
        rules, schema = methodology.profile_part(methodology.values), methodology.spec.config_schema()
        for key, value in flatten(rules).items():
            if key[0] == _TABLES and _TABLES in methodology.spec.overlay_schemas:
                continue
            own = schema
            for step in key:
                own = own.get("properties", {}).get(step, {})
            for path, member in _scalars_in(key, value):
                choices = (True, False) if isinstance(member, bool) else own.get("enum", ()) if path == key else ()
                yield RuleField(path, member, tuple(choices), own.get("description", ""))

    def _row_fields(self) -> Iterator[RuleField]:
        """Yield a field for each case that a decision table's rows or overrides name."""
        scoring = self._methodology.scoring
        for name, keys in self._methodology.spec.keys.tables.items():
            for each in editable_rows(scoring.tables[name], scoring):
                if each.row.outcome is not None:
                    yield RuleField((_TABLES, name, each.case), each.row.outcome, tuple(keys.outcomes), row=each)


def config_for(rules: Methodology, current: Methodology, starting: Tree) -> Tree:
    """Return the config that gives `rules`, which are `current` with some edits, in place of the `starting` config.

    It has each rule that was edited, or that differs from the spec as it now is. It also keeps each setting of the
    starting config that does not decide the profile, such as a model or the points that are carried over.
    """
    values = flatten(rules.profile_part(rules.values))
    defaults, before = flatten(rules.spec.defaults), flatten(current.values)
    kept = {key: value for key, value in flatten(starting).items() if key not in values}
    changed = {key: value for key, value in values.items() if value != defaults.get(key) or value != before.get(key)}
    return unflatten(kept | changed)


def _scalars_in(path: FieldPath, value: Any) -> Iterator[tuple[FieldPath, FieldValue]]:
    """Yield the value with its path or, if it is a list, each boolean, number or string in it at any depth."""
    if isinstance(value, list):
        for index, member in enumerate(value):
            yield from _scalars_in((*path, index), member)
    elif isinstance(value, FieldValue):
        yield path, value


def _replace_at(whole: Any, indexes: FieldPath, value: FieldValue) -> Any:
    """Return a copy of nested lists with the member at these indexes replaced. With no index, return `value`."""
    if not indexes:
        return value
    return [_replace_at(each, indexes[1:], value) if at == indexes[0] else each for at, each in enumerate(whole)]
