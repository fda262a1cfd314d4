"""A spec's decision tables: reading their rows, and the faults in those."""

import io
import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from engine.errors import RubricateError, count, ignore, quote, suggest
from engine.files.delimited import delimited_rows
from engine.scoring.derived import DecisionTable, Row, cell_key
from engine.trees import Tree

_ANY = "*"
_DECIMAL = re.compile(r"-?\d{1,15}\.\d+")
_RANGE = re.compile(r"[<>≤≥]=? ?-?[\d.]+|[\d.]+ ?(?:-|–|\.\.) ?[\d.]+")


def read_table(entry: Tree, place: str, formulas: Collection[str]) -> DecisionTable:
    """Its rows must be sound."""
    outcomes = {cell_key(outcome): outcome for outcome in entry["outcomes"]}

    def row(given: list[Any]) -> Row:
        cells = (
            _cell(cell, may_be_number=name in formulas) for name, cell in zip(entry["inputs"], given, strict=False)
        )
        return Row(tuple(cells), outcomes[cell_key(given[-1])])

    rows, overrides = (list(map(row, entry.get(key, []))) for key in ("rows", "overrides"))
    return DecisionTable(place, entry["inputs"], entry["outcomes"], rows, overrides, entry.get("direction", "up"))


def _cell(given: Any, *, may_be_number: bool) -> frozenset[str] | None:
    """In a CSV file a number is text, such as 0.50. A level's key stays as it is, since 1.10 is not 1.1 there."""
    members = _members(given)
    numbers = [float(each) for each in members if may_be_number and isinstance(each, str) and _DECIMAL.fullmatch(each)]
    return None if _ANY in members else frozenset(map(cell_key, [*members, *numbers]))


def _members(cell: Any) -> list[Any]:
    return cell if isinstance(cell, list) else [cell]


def row_problems(entry: Tree, choices: Mapping[str, Collection[Any]]) -> Iterator[str]:
    """Each starts with its key within the table. `choices` has what each input can be, where that is known."""
    inputs = entry["inputs"]
    known = [{cell_key(each): each for each in sorted(choices.get(name, ()), key=str)} for name in inputs]
    outcomes = {cell_key(outcome): outcome for outcome in entry["outcomes"]}
    for key in ("rows", "overrides"):
        for number, row in enumerate(entry.get(key, []), 1):
            place = f"{key}: row {number}"
            if not isinstance(row, list) or len(row) != len(inputs) + 1:
                yield f"{place}: needs {count(len(inputs) + 1, 'cell')}: {', '.join(inputs)} and the outcome."
                continue
            for name, allowed, cell in zip(inputs, known, row, strict=False):
                yield from (f"{place}: {name} {fault}" for fault in _cell_faults(cell, allowed))
            if cell_key(row[-1]) not in outcomes:
                yield f"{place}: {quote(row[-1])} is not one of its outcomes. {suggest(row[-1], outcomes.values())}"


def _cell_faults(cell: Any, allowed: Mapping[str, Any]) -> Iterator[str]:
    if not _members(cell) or any(member == "" or isinstance(member, dict | list) for member in _members(cell)):
        yield f"needs a value, a list of values or '{_ANY}'."
        return
    for member in _members(cell):
        if not allowed and isinstance(member, str) and _RANGE.fullmatch(member):
            yield f"cannot be the range {quote(member)}. Put the ranges in [bands], and make that the input."
        if allowed and member != _ANY and cell_key(member) not in allowed:
            yield f"is never {quote(member)}. {suggest(member, allowed.values())}"


def table_rules(table: DecisionTable) -> Tree:
    """Rows go by what they cover, so that a difference names its row, and their order counts for nothing."""
    rows, overrides = _by_case(table, table.rows), _by_case(table, table.overrides)
    replaced = {case: outcome for case, outcome in overrides.items() if case in rows}
    rules = {"inputs": list(table.inputs), "outcomes": list(table.outcomes), "rows": rows | replaced}
    return rules | {"overrides": {case: outcome for case, outcome in overrides.items() if case not in replaced}}


def _by_case(table: DecisionTable, rows: Sequence[Row]) -> Tree:
    cases: Tree = {}
    for row in rows:
        cells = (_ANY if cell is None else "|".join(sorted(cell)) for cell in row.cells)
        case = f"({', '.join(f'{name}={cell}' for name, cell in zip(table.inputs, cells, strict=True))})"
        cases[case] = row.outcome if cases.get(case, row.outcome) == row.outcome else f"{cases[case]} and {row.outcome}"
    return cases


def rows_from_csv(path: Path, text: str, inputs: Sequence[str], table_name: str) -> list[list[Any]]:
    """Its header names the inputs, in any order, and the outcome's column. `|` parts the values within a cell."""
    wanted = [name.casefold() for name in inputs]

    def fit(row: Sequence[object]) -> int:
        return len({str(cell).strip().casefold() for cell in row} & set(wanted))

    rows = [
        [str(cell).strip() for cell in row] for row in delimited_rows(path, io.StringIO(text, newline=""), fit, ignore)
    ]
    start = next((index for index, row in enumerate(rows) if fit(row) == len(set(wanted))), None)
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
