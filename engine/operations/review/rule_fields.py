"""A methodology's constants, thresholds, tables and clock as fields of a form, and edits of those as a config."""

import math
import re
from collections.abc import Iterator, Mapping
from copy import deepcopy
from typing import Any

from msgspec import Struct

from engine.errors import RubricateError, quote
from engine.scoring.derived import cell_key
from engine.spec.methodology import Methodology
from engine.trees import KeyPath, Tree, dotted, flatten, overlay, unflatten

Steps = tuple[str | int, ...]
Value = bool | int | float | str

_TABLES = "tables"
_SOURCE = "these rules"
_NUMBER = re.compile(r"[+-]?(\d{1,30}\.?\d{0,30}|\.\d{1,30})([eE][+-]?\d{1,3})?", re.ASCII)


class Field(Struct, frozen=True):
    path: Steps
    """In a config. A table's row has its table, `rows` or `overrides`, and its index."""
    value: Value
    choices: tuple[Value, ...] = ()
    description: str = ""
    cells: tuple[Any, ...] = ()
    """What a table's row covers."""

    @property
    def name(self) -> str:
        return dotted(self.path)

    @property
    def text(self) -> str:
        return as_text(self.value)

    def read(self, text: str) -> Value:
        """Raises ValueError with a cause and a remedy."""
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
    def __init__(self, faults: dict[str, str]) -> None:
        self.faults = faults
        """By a field's name."""


def as_text(value: Value) -> str:
    return str(value).lower() if isinstance(value, bool) else str(value).removesuffix(".0" * isinstance(value, float))


class RuleForm:
    def __init__(self, methodology: Methodology) -> None:
        self._methodology = methodology
        self.fields = {field.name: field for field in (*self._constants(), *self._rows())}

    def edits(self, texts: Mapping[str, str]) -> dict[str, Value]:
        """Those that differ from the rules in use."""
        values, faults = {}, {}
        for name, text in texts.items():
            try:
                if name not in self.fields:
                    raise ValueError("The spec no longer has this.")
                values[name] = self.fields[name].read(text)
            except ValueError as error:
                faults[name] = str(error)
        if faults:
            raise InvalidFieldsError(faults)
        return {name: value for name, value in values.items() if value != self.fields[name].value}

    def applied(self, edits: Mapping[str, Value]) -> Methodology:
        try:
            return self._with(edits)
        except RubricateError as error:
            raise InvalidFieldsError(self._blamed(edits, error.problems)) from None

    def _blamed(self, edits: Mapping[str, Value], problems: tuple[str, ...]) -> dict[str, str]:
        """A rule may tie several fields. One is at fault if fewer problems are left without it, or it fails alone."""
        faults = {}
        for name in edits:
            rest = self._problems({other: value for other, value in edits.items() if other != name})
            if len(rest) < len(problems):
                faults[name] = [problem for problem in problems if problem not in rest]
        faults = faults or {name: alone for name in edits if (alone := self._problems({name: edits[name]}))}
        faults = faults or {name: list(problems) for name in edits}
        return {name: " ".join(each.removeprefix(f"{_SOURCE}: ") for each in own) for name, own in faults.items()}

    def _problems(self, edits: Mapping[str, Value]) -> list[str]:
        try:
            self._with(edits)
        except RubricateError as error:
            return list(error.problems)
        return []

    def _with(self, edits: Mapping[str, Value]) -> Methodology:
        current = self._methodology
        values, changed = flatten(current.values), dict[KeyPath, Any]()
        paths = {self.fields[name].path: value for name, value in edits.items()}
        for path, value in paths.items():
            if self.fields[dotted(path)].cells:
                continue
            key = tuple(step for step in path if isinstance(step, str))
            changed[key] = _with_member(changed.get(key, values[key]), path[len(key) :], value)
        config = overlay(current.overrides, unflatten(changed))
        for table in {str(self.fields[name].path[1]) for name in edits if self.fields[name].cells}:
            config = overlay(config, {_TABLES: {table: self._table_with(table, paths)}})
        return Methodology.of(current.spec, config, _SOURCE)

    def _constants(self) -> Iterator[Field]:
        methodology = self._methodology
        rules, schema = methodology.ruling(methodology.values), methodology.spec.config_schema()
        for key, value in flatten(rules).items():
            if key[0] == _TABLES and _TABLES in methodology.spec.overlay_schemas:
                continue
            own = schema
            for step in key:
                own = own.get("properties", {}).get(step, {})
            for path, member in _members(key, value):
                choices = (True, False) if isinstance(member, bool) else own.get("enum", ()) if path == key else ()
                yield Field(path, member, tuple(choices), own.get("description", ""))

    def _rows(self) -> Iterator[Field]:
        """An override of exactly one row shows as that row's outcome."""
        for name, table in self._methodology.spec.keys.tables.items():
            rows, overrides = (self._methodology.values[_TABLES][name][key] for key in ("rows", "overrides"))
            outcomes, cases = tuple(table.outcomes), {repr(row[:-1]) for row in rows}
            overridden = {repr(row[:-1]): row[-1] for row in overrides}
            for index, (*cells, outcome) in enumerate(rows):
                outcome = _outcome(overridden.get(repr(cells), outcome), outcomes)
                yield Field((_TABLES, name, "rows", index), outcome, outcomes, cells=tuple(cells))
            for index, (*cells, outcome) in enumerate(overrides):
                if repr(cells) not in cases:
                    path = _TABLES, name, "overrides", index
                    yield Field(path, _outcome(outcome, outcomes), outcomes, cells=tuple(cells))

    def _table_with(self, name: str, edits: Mapping[Steps, Value]) -> Tree:
        """A changed row becomes an override, which is shortest, unless it could then clash with a wider one."""
        table = deepcopy(self._methodology.values[_TABLES][name])
        own = [field for field in self.fields.values() if field.cells and field.path[1] == name]
        has_wider_overrides = any(field.path[2] == "overrides" for field in own)
        for field in (field for field in own if field.path in edits):
            kind, index, cells = str(field.path[2]), int(field.path[3]), list(field.cells)
            row = [*cells, edits[field.path]]
            if kind == "overrides":
                table[kind][index] = row
            elif any(each[:-1] == cells for each in table["overrides"]):
                table["overrides"] = [row if each[:-1] == cells else each for each in table["overrides"]]
            elif has_wider_overrides:
                table["rows"][index] = row
            else:
                table["overrides"].append(row)
        if not has_wider_overrides:
            table["overrides"] = [row for row in table["overrides"] if row not in table["rows"]]
        return dict(table)


def _members(path: Steps, value: Any) -> Iterator[tuple[Steps, Value]]:
    if isinstance(value, list):
        for index, member in enumerate(value):
            yield from _members((*path, index), member)
    elif isinstance(value, Value):
        yield path, value


def _with_member(whole: Any, indexes: Steps, value: Value) -> Any:
    if not indexes:
        return value
    return [_with_member(each, indexes[1:], value) if at == indexes[0] else each for at, each in enumerate(whole)]


def _outcome(written: Value, outcomes: tuple[Value, ...]) -> Value:
    """A row may write it in another case, or a number as text."""
    return next(outcome for outcome in outcomes if cell_key(outcome) == cell_key(written))
