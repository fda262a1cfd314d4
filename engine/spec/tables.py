"""A spec's decision tables: reading their rows, and the faults in those."""

import io
import math
import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from engine.errors import RubricateError, count, ignore, quote, suggest
from engine.files.delimited import delimited_rows
from engine.scoring.derived import DecisionTable, Row, cell_key
from engine.spec.configs.parts import TableConfig
from engine.spec.keys.rubric import TableKeys
from engine.trees import Tree

_ANY = "*"
_ABSENT = "none"
_DECIMAL = re.compile(r"-?\d{1,15}\.\d+")
_NUMBER = re.compile(r"-?\d{1,15}(\.\d+)?")
_RANGE = re.compile(r"[<>≤≥]=? ?-?[\d.]+|[\d.]+ ?(?:-|–|\.\.) ?[\d.]+")


def with_configured_rows(table: TableKeys, configured: TableConfig) -> TableKeys:
    """Return a decision table's keys with its rows and overrides replaced by those of a config with its defaults."""
    return replace(table, rows=configured.rows or [], overrides=configured.overrides or [])


def outcomes_of(table: TableKeys) -> list[Any]:
    """Return a table's `outcomes` or, if it lists none, the numbers that it gives, lowest first."""
    rows = [row for row in (*table.rows, *table.overrides) if isinstance(row, list) and row]
    numbers = map(as_number, [*(row[-1] for row in rows), table.otherwise])
    return table.outcomes or sorted({number for number in numbers if number is not None})


def as_number(cell: Any) -> int | float | None:
    """Return a finite number as it is, and a text such as `0.50` as its number. Anything else gives None."""
    if isinstance(cell, str) and (number := _NUMBER.fullmatch(cell)):
        return float(cell) if number[1] else int(cell)
    return cell if type(cell) is int or (type(cell) is float and math.isfinite(cell)) else None


def _outcome_key(table: TableKeys, cell: Any) -> str:
    """Return the `cell_key` of a row's result. In a table of numbers, `7.0` in a CSV file is the number 7."""
    number = None if table.gives_words else as_number(cell)
    return cell_key(cell if number is None else number)


def read_table(keys: TableKeys, place: str, worded: Collection[str]) -> DecisionTable:
    """Return the decision table that these keys give. `row_problems` must have found no fault in them.

    `place` begins its errors. `worded` names the inputs whose values are keys, and so never a decimal written as text.
    """
    outcomes = {cell_key(outcome): outcome for outcome in outcomes_of(keys)}

    def read_row(given: Sequence[Any]) -> Row:
        cells = (
            _read_cell(cell, may_be_number=name not in worded) for name, cell in zip(keys.inputs, given, strict=False)
        )
        return Row(tuple(cells), outcomes.get(_outcome_key(keys, given[-1])))

    rows, overrides = list(map(read_row, keys.rows)), list(map(read_row, keys.overrides))
    otherwise = None if keys.otherwise is None else read_row([*[_ANY] * len(keys.inputs), keys.otherwise])
    return DecisionTable(place, keys.inputs, list(outcomes.values()), rows, overrides, keys.direction, otherwise)


def _read_cell(given: Any, *, may_be_number: bool) -> frozenset[str] | None:
    """Return the values that a cell matches, each normalised by `cell_key`, or None for `*`, which matches any.

    With `may_be_number`, a text such as `0.50` also matches that number.
    """
    # In a CSV file a number is text, such as 0.50. A level's key stays as it is, since 1.10 is not 1.1 there.
    members = _members(given)
    numbers = [float(each) for each in members if may_be_number and isinstance(each, str) and _DECIMAL.fullmatch(each)]
    return None if _ANY in members else frozenset(map(cell_key, [*members, *numbers]))


def _members(cell: Any) -> list[Any]:
    """Return a cell's values as a list, wrapping a single one."""
    return cell if isinstance(cell, list) else [cell]


def row_problems(table: TableKeys, choices: Mapping[str, Collection[Any]]) -> Iterator[str]:
    """Yield the faults in a decision table's rows and overrides. `choices` has inputs' possible values, where known."""
    inputs = table.inputs
    known = [{cell_key(each): each for each in sorted(choices.get(name, ()), key=str)} for name in inputs]
    outcomes = {cell_key(outcome): outcome for outcome in outcomes_of(table)}

    def result_faults(place: str, result: Any) -> Iterator[str]:
        if _outcome_key(table, result) not in outcomes and table.outcomes:
            yield f"{place}: {quote(result)} is not one of its outcomes. {suggest(result, outcomes.values())}"
        elif _outcome_key(table, result) not in outcomes:
            remedy = "For a table of words, list them in `outcomes`, lowest first."
            yield f"{place}: {quote(result)} is not a number. {remedy}"

    if table.otherwise is not None and (table.gives_words or table.otherwise != _ABSENT):
        yield from result_faults("otherwise", table.otherwise)
    for key, rows in (("rows", table.rows), ("overrides", table.overrides)):
        for number, row in enumerate(rows, 1):
            place = f"{key}: row {number}"
            if not isinstance(row, list) or len(row) != len(inputs) + 1:
                yield f"{place}: needs {count(len(inputs) + 1, 'cell')}: {', '.join(inputs)} and the outcome."
                continue
            for name, allowed, cell in zip(inputs, known, row, strict=False):
                yield from (f"{place}: {name} {fault}" for fault in _cell_faults(cell, allowed))
            yield from result_faults(place, row[-1])


def _cell_faults(cell: Any, allowed: Mapping[str, Any]) -> Iterator[str]:
    """Yield the faults in one input cell. `allowed` has the input's values by `cell_key`, or is empty if unknown."""
    if not _members(cell) or any(member == "" or isinstance(member, dict | list) for member in _members(cell)):
        yield f"needs a value, a list of values or '{_ANY}'."
        return
    for member in _members(cell):
        if not allowed and isinstance(member, str) and _RANGE.fullmatch(member):
            yield f"cannot be the range {quote(member)}. Put the ranges in [bands], and make that the input."
        if allowed and member != _ANY and cell_key(member) not in allowed:
            yield f"is never {quote(member)}. {suggest(member, allowed.values())}"


def table_rules(table: DecisionTable) -> Tree:
    """Return the parts of a decision table that decide the profile (see `Config.profile`).

    Rows are keyed by their input cells, so their order does not count. An override with the same cells as a row is
    given as a change to that row.
    """
    rows, overrides = _results_by_cells(table, table.rows), _results_by_cells(table, table.overrides)
    replaced = {case: outcome for case, outcome in overrides.items() if case in rows}
    rules: Tree = {"inputs": list(table.inputs), "outcomes": list(table.outcomes), "rows": rows | replaced}
    if last := table.otherwise:
        rules["otherwise"] = _ABSENT if last.outcome is None else last.outcome
    return rules | {"overrides": {case: outcome for case, outcome in overrides.items() if case not in replaced}}


def case_of(table: DecisionTable, row: Row) -> str:
    """Return a row's input cells as text, such as `(reach=host, severity=*)`. Its position plays no part."""
    cells = (_ANY if cell is None else "|".join(sorted(cell)) for cell in row.cells)
    return f"({', '.join(f'{name}={cell}' for name, cell in zip(table.inputs, cells, strict=True))})"


def _results_by_cells(table: DecisionTable, rows: Sequence[Row]) -> Tree:
    """Return each row's result by its `case_of`. Conflicts are joined by `and`."""
    cases: Tree = {}
    for row in rows:
        case = case_of(table, row)
        cases[case] = row.outcome if cases.get(case, row.outcome) == row.outcome else f"{cases[case]} and {row.outcome}"
    return cases


def rows_from_csv(path: Path, text: str, inputs: Sequence[str], table_name: str) -> list[list[Any]]:
    """Return a decision table's rows from a CSV file's text, each as its input cells and then its result.

    The header is the first row that names all of the inputs, in any order. The result's column is the one named after
    the table, or else the only other one. `|` separates the values within a cell.
    """
    wanted = [name.casefold() for name in inputs]

    def inputs_named(row: Sequence[object]) -> int:
        """Count the inputs that a row names, to find the separator and the header."""
        return len({str(cell).strip().casefold() for cell in row} & set(wanted))

    rows = [
        [str(cell).strip() for cell in row]
        for row in delimited_rows(path, io.StringIO(text, newline=""), inputs_named, ignore)
    ]
    start = next((index for index, row in enumerate(rows) if inputs_named(row) == len(set(wanted))), None)
    headings = [] if start is None else [cell.casefold() for cell in rows[start]]
    others = [index for index, heading in enumerate(headings) if heading and heading not in wanted]
    outcome = [index for index in others if headings[index] == table_name.casefold()] or others
    if start is None or len(outcome) != 1 or any(headings.count(name) > 1 for name in wanted):
        raise RubricateError(f"{path}: needs a header with {', '.join(inputs)} and {table_name}, each once.")
    columns, table = [*map(headings.index, wanted), *outcome], []
    for number, row in enumerate(rows[start + 1 :], start + 2):
        if not any(row) or row == rows[start]:
            continue
        cells = [row[column] if column < len(row) else "" for column in columns]
        if not all(cells) or any(row[len(headings) :]):
            raise RubricateError(
                f"{path}: row {number}: needs one cell under each heading. Write '{_ANY}' for any value."
            )
        table.append([[part.strip() for part in cell.split("|")] if "|" in cell else cell for cell in cells])
    return table
