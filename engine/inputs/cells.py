"""A table's cell as the value that a schema asks for. What does not fit is passed on, for validation to name."""

import re
from collections.abc import Callable
from datetime import datetime, time
from functools import lru_cache
from typing import Any

from engine.files.strict_json import JsonError, parse_json
from engine.inputs.dates import DateOrder, readings
from engine.spec.schemas import types_of
from engine.trees import Tree

_TRUTHS = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}
_NUMBER = re.compile(r"([+-]?\d{1,18})(?:[.,](\d+))?")
_SCIENTIFIC = re.compile(r"[+-]?\d(?:[.,]\d+)?[eE][+-]?\d\d?")
_THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2}([.,])\d{3}")
_remembering = lru_cache(maxsize=4096, typed=True)  # ratings and dates repeat down a column


def as_text(cell: object) -> str:
    if isinstance(cell, str):
        return (re.sub(r"\r+\n?", "\n", cell) if "\r" in cell else cell).strip()
    if isinstance(cell, float) and cell.is_integer():
        return str(int(cell))
    if isinstance(cell, datetime) and cell.time() == time():
        return cell.date().isoformat()
    return str(cell)


def cell_reader(schema: Tree, order: DateOrder, *, decimal_comma: bool) -> Callable[[object], Any]:
    """For one column."""
    kinds = types_of(schema)
    if schema.get("format") == "date":
        return _remembering(lambda cell: day.isoformat() if (day := readings(cell).get(order)) else as_text(cell))
    if "boolean" in kinds:
        return lambda cell: _TRUTHS.get(as_text(cell).lower(), as_text(cell))
    if "integer" in kinds or "number" in kinds:
        return _remembering(
            lambda cell: _number(cell if isinstance(cell, float) else as_text(cell), schema, decimal_comma)
        )
    return _json if "object" in kinds or "array" in kinds else as_text


def _json(cell: object) -> Any:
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
