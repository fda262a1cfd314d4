"""Offer a decision table's rows for editing. A row is known by its inputs, so an edit follows it if it moves."""

from collections.abc import Mapping, Sequence

from msgspec import Struct

from engine.scoring.derived import DecisionTable, Row, cell_key
from engine.scoring.formulas import Scoring
from engine.spec.tables import case_of
from engine.trees import Tree

_Cells = Sequence[frozenset[str] | None]
_UNLISTED = ""
"""This stands for the values of an input that no override names. No cell can hold it."""


class EditableRow(Struct, frozen=True):
    """A case of a decision table, with the result that its row or its override gives it."""

    case: str
    row: Row
    is_override: bool
    overriding: list[Row]
    """These overrides of other cases apply to some of this row's inputs, or to all."""
    is_unused: bool
    """This is true if `overriding` leaves the row no inputs at all."""


def editable_rows(table: DecisionTable, scoring: Scoring) -> list[EditableRow]:
    """Return each case of the table once: the rows' in their order, and then those that only an override has."""
    rows, overrides = _by_case(table, table.rows), _by_case(table, table.overrides)
    domains = [_values_of(name, position, table, scoring) for position, name in enumerate(table.inputs)]
    found = []
    for case, row in (rows | overrides).items():
        overriding = (
            [] if case in overrides else [each for each in overrides.values() if _overlap(each.cells, row.cells)]
        )
        values = [domain if cell is None else cell for cell, domain in zip(row.cells, domains, strict=True)]
        is_unused = _are_covered(values, [each.cells for each in overriding])
        found.append(EditableRow(case, row, case in overrides, overriding, is_unused))
    return found


def with_results(config: Tree, table: DecisionTable, results: Mapping[str, object]) -> Tree:
    """Return a decision table's config with new results for some of its cases. `table` was read from that config.

    An edited row becomes an override, which makes the shortest config. If the table has overrides whose cells match no
    single row, a new one could clash with them, so a row with no override yet is edited in place.
    """
    rows, overrides = _by_case(table, table.rows), _by_case(table, table.overrides)
    written_rows = _with_cases(config["rows"], table.rows, table)
    written_overrides = _with_cases(config["overrides"], table.overrides, table)
    not_overridden = {case: result for case, result in results.items() if case not in overrides}
    if not overrides.keys() <= rows.keys():
        return {
            "rows": _with_last_cells(written_rows, not_overridden),
            "overrides": _with_last_cells(written_overrides, results),
        }
    added = {case: row for case, row in written_rows if case in not_overridden}
    needless = {case for case, result in results.items() if result == rows[case].outcome}
    kept = [(case, row) for case, row in (*written_overrides, *added.items()) if case not in needless]
    return config | {"overrides": _with_last_cells(kept, results)}


def _with_cases(
    written: Sequence[list[object]], read: Sequence[Row], table: DecisionTable
) -> list[tuple[str, list[object]]]:
    """Return each row as a config writes it, after its case. `read` has the same rows as the table holds them."""
    return [(case_of(table, row), cells) for row, cells in zip(read, written, strict=True)]


def _with_last_cells(rows: Sequence[tuple[str, list[object]]], results: Mapping[str, object]) -> list[list[object]]:
    """Return rows as a config writes them, each with the result that `results` has for its case, if it has one."""
    return [[*row[:-1], results.get(case, row[-1])] for case, row in rows]


def _by_case(table: DecisionTable, rows: Sequence[Row]) -> dict[str, Row]:
    return {case_of(table, row): row for row in rows}


def _values_of(name: str, position: int, table: DecisionTable, scoring: Scoring) -> frozenset[str]:
    """Return the values that an input can take. If they are not known, those that the overrides name stand for them."""
    criterion = None if name in scoring.derived else scoring.by_key.get(name)
    if known := criterion.answers if criterion else scoring.outcomes.get(name):
        return frozenset(map(cell_key, known))
    return frozenset([_UNLISTED]).union(*(each.cells[position] or () for each in table.overrides))


def _overlap(a: _Cells, b: _Cells) -> bool:
    return all(mine is None or theirs is None or mine & theirs for mine, theirs in zip(a, b, strict=True))


def _are_covered(values: Sequence[frozenset[str]], rows: Sequence[_Cells]) -> bool:
    """Return whether every combination of these values, one for each input, is matched by some row."""
    if not rows or any(all(cell is None for cell in cells) for cells in rows):
        return bool(rows)
    rests = {tuple(cells[1:] for cells in rows if cells[0] is None or value in cells[0]) for value in values[0]}
    return all(_are_covered(values[1:], rest) for rest in rests)
