"""A table's cell as the value that a schema asks for. What does not fit is passed on, for validation to name."""

import json
import re
from collections.abc import Callable
from datetime import datetime, time
from functools import lru_cache
from typing import Any

from engine.files.strict_json import JsonError, parse_json
from engine.inputs.cells.dates import DateOrder, readings
from engine.spec.schemas import types_of
from engine.trees import Tree

_TRUTHS = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}
_MISSING = frozenset("na n/a n.a n.a. #n/a #na <na> nan null none - -- – — . ?".split())
_NUMBER = re.compile(r"([+-]?\d{1,18})(?:[.,](\d+))?")
_SCIENTIFIC = re.compile(r"[+-]?\d(?:[.,]\d+)?[eE][+-]?\d\d?")
_THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2}([.,])\d{3}")
_remembering = lru_cache(maxsize=4096, typed=True)  # ratings and dates repeat down a column


def is_blank(cell: object) -> bool:
    return cell is None or (isinstance(cell, str) and not cell.strip())


def marks_missing(cell: object) -> bool:
    """What R, pandas, a spreadsheet or a person writes for no value."""
    return isinstance(cell, str) and cell.strip().lower() in _MISSING


def as_text(cell: object) -> str:
    if isinstance(cell, str):
        return (re.sub(r"\r+\n?", "\n", cell) if "\r" in cell else cell).strip()
    if isinstance(cell, float) and cell.is_integer() and abs(cell) <= 2**53:  # beyond, its digits are not all known
        return str(int(cell))
    if isinstance(cell, dict | list):
        return json.dumps(cell, ensure_ascii=False)
    if isinstance(cell, datetime) and cell.time() == time():
        return cell.date().isoformat()
    return str(cell)


def cell_reader(schema: Tree, order: DateOrder, *, decimal_comma: bool) -> Callable[[object], Any]:
    """For one column. It gives None for a mark of no value, unless that could be the field's own text."""
    read = _scalar_reader(schema, order, decimal_comma)
    is_text = read is as_text and "format" not in schema

    def reader(cell: object) -> Any:
        if isinstance(cell, dict | list):
            return cell
        return None if not is_text and marks_missing(cell) else read(cell)

    return reader


def _scalar_reader(schema: Tree, order: DateOrder, decimal_comma: bool) -> Callable[[object], Any]:
    kinds = types_of(schema)
    if schema.get("format") == "date":
        return _remembering(lambda cell: day.isoformat() if (day := readings(cell).get(order)) else as_text(cell))
    if "boolean" in kinds:
        return lambda cell: _TRUTHS.get(as_text(cell).lower(), as_text(cell))
    if "integer" in kinds or "number" in kinds:
        return _remembering(
            lambda cell: _number(cell if isinstance(cell, float) else as_text(cell), schema, decimal_comma)
        )
    return as_json if "object" in kinds or "array" in kinds else as_text


def as_json(cell: object) -> Any:
    try:
        return parse_json(as_text(cell))
    except JsonError:
        return as_text(cell)


def _number(cell: float | str, schema: Tree, decimal_comma: bool) -> Any:
    if isinstance(cell, str) and _SCIENTIFIC.fullmatch(cell):
        cell = float(cell.replace(",", "."))
    if isinstance(cell, str):
        found, grouped = _NUMBER.fullmatch(cell), _THOUSANDS.fullmatch(cell)
        # 1,000 may be a thousand, and so may 1.000 in a whole number or beside 1,5. On a short scale it is one.
        doubtful = (
            grouped and "enum" not in schema and (grouped[1] == "," or "integer" in types_of(schema) or decimal_comma)
        )
        if not found or doubtful:
            return cell
        return float(f"{found[1]}.{found[2]}") if (found[2] or "").strip("0") else int(found[1])
    return int(cell) if cell.is_integer() else cell
