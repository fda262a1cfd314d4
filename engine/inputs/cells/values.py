"""Convert a table's cell to the type that a schema asks for.

A cell that does not fit is passed on as text, so that validation can report it.
"""

import json
import re
from collections.abc import Callable
from datetime import datetime, time
from functools import lru_cache
from typing import Any

from engine.domain.conversations import messages_in
from engine.files.strict_json import JsonError, parse_json
from engine.inputs.cells.dates import DateOrder, possible_dates
from engine.spec.schemas import types_of
from engine.trees import Tree

_BOOLEANS = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}
_MISSING = frozenset("na n/a n.a n.a. #n/a #na <na> nan null none - -- – — . ?".split())
_NUMBER = re.compile(r"([+-]?\d{1,18})(?:[.,](\d+))?")
_SCIENTIFIC = re.compile(r"[+-]?\d(?:[.,]\d+)?[eE][+-]?\d\d?")
_THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2}([.,])\d{3}")
_cached = lru_cache(maxsize=4096, typed=True)  # ratings and dates repeat down a column


def is_blank(cell: object) -> bool:
    """Return whether a cell is None or only whitespace. A marker such as NA is not blank."""
    return cell is None or (isinstance(cell, str) and not cell.strip())


def is_missing_marker(cell: object) -> bool:
    """Return whether a cell is a marker that R, pandas, a spreadsheet or a person writes for no value, such as NA."""
    return isinstance(cell, str) and cell.strip().lower() in _MISSING


def as_text(cell: object) -> str:
    """Return a cell of any type as stripped text, written as a person would, such as 12 for 12.0."""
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
    """Return a function that converts one column's cells to the schema's type.

    That function returns a dict or a list unchanged, and text if the cell does not fit. It returns None for a marker
    such as NA, except in a field of plain text, where NA could be the real value. `decimal_comma` says that some cell
    in the column has a comma, which makes 1.000 ambiguous.
    """
    read = _scalar_reader(schema, order, decimal_comma)
    is_text = read is as_text and "format" not in schema

    def reader(cell: object) -> Any:
        if isinstance(cell, dict | list):
            return cell
        return None if not is_text and is_missing_marker(cell) else read(cell)

    return reader


def _scalar_reader(schema: Tree, order: DateOrder, decimal_comma: bool) -> Callable[[object], Any]:
    """Return the function that converts a text, number or date cell to the schema's type."""
    kinds = types_of(schema)
    if schema.get("format") == "date":
        return _cached(lambda cell: day.isoformat() if (day := possible_dates(cell).get(order)) else as_text(cell))
    if "boolean" in kinds:
        return lambda cell: _BOOLEANS.get(as_text(cell).lower(), as_text(cell))
    if "integer" in kinds or "number" in kinds:
        return _cached(
            lambda cell: _as_number(cell if isinstance(cell, float) else as_text(cell), schema, decimal_comma)
        )
    return as_json if "object" in kinds or "array" in kinds else as_text


def as_json(cell: object) -> Any:
    """Return a cell parsed as JSON, or as text if it is not valid JSON."""
    try:
        return parse_json(as_text(cell))
    except JsonError:
        return as_text(cell)


def as_written(value: Any) -> Any:
    """Return a field's value, or the list that it spells out, as a table's cell may: of messages, texts or integers."""
    if isinstance(value, str) and value.startswith("[") and isinstance(parsed := as_json(value), list) and parsed:
        return parsed if messages_in(parsed) or all(type(each) in (str, int) for each in parsed) else value
    return value


def _as_number(cell: float | str, schema: Tree, decimal_comma: bool) -> Any:
    """Convert a cell to an int if it is whole, or else a float. Return non-numeric or ambiguous text unchanged.

    1,000 is ambiguous (one, or a thousand). So is 1.000, in an integer field or if `decimal_comma`. If the schema has
    an `enum`, both are read as 1.
    """
    if isinstance(cell, str) and _SCIENTIFIC.fullmatch(cell):
        cell = float(cell.replace(",", "."))
    if isinstance(cell, str):
        found, grouped = _NUMBER.fullmatch(cell), _THOUSANDS.fullmatch(cell)
        # 1,000 may be a thousand, and so may 1.000 in a whole number or beside 1,5. Among listed choices it is 1.
        may_be_thousands = grouped and (grouped[1] == "," or "integer" in types_of(schema) or decimal_comma)
        if not found or (may_be_thousands and "enum" not in schema):
            return cell
        return float(f"{found[1]}.{found[2]}") if (found[2] or "").strip("0") else int(found[1])
    return int(cell) if cell.is_integer() else cell
