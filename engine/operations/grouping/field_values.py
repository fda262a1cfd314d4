"""Give the values of one field the types that they stand for, since a table's cells are all text."""

import ast
import re
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from engine.inputs.cells.values import as_json, is_blank, is_missing_marker

_NUMBER = re.compile(r"-?(0|[1-9]\d{0,14})(\.\d+)?([eE][+-]?\d\d?)?")  # 007 is a code, and so is a very long number
_TRUTHS = {"true": True, "false": False}


def typed_values(given: Mapping[str, Any]) -> dict[str, Any]:
    """Return each item's value, by id, with None for a blank and a list for a text that spells one out.

    If every text is a number, or every one is true or false, they become those. A marker such as NA is then a blank.
    """
    values = {item_id: _read(value) for item_id, value in given.items()}
    texts = {value for value in values.values() if isinstance(value, str)}
    filled = {text for text in texts if not is_missing_marker(text)}
    converted: dict[str, Any]
    if filled and all(_NUMBER.fullmatch(text) for text in filled) and not _are_versions(filled):
        converted = {text: float(text) if re.search("[.eE]", text) else int(text) for text in filled}
    elif filled and all(text.lower() in _TRUTHS for text in filled):
        converted = {text: _TRUTHS[text.lower()] for text in filled}
    else:
        return values
    return {item_id: converted.get(value) if isinstance(value, str) else value for item_id, value in values.items()}


def _are_versions(numerals: set[str]) -> bool:
    """Return whether two of these would be one number although their decimals differ, as 1.1 and 1.10 would."""
    decimals = [text for text in numerals if "." in text]
    return len(set(map(float, decimals))) < len(decimals)


def _read(value: Any) -> Any:
    """Return a value without spaces around it, or the list that it spells out in JSON, or as pandas writes one."""
    if not isinstance(value, str):
        return value
    if is_blank(value):
        return None
    if not ((text := value.strip()).startswith("[") and text.endswith("]")):
        return text
    if isinstance(parsed := as_json(text), list):
        return parsed
    with suppress(ValueError, SyntaxError, TypeError, MemoryError, RecursionError):
        if isinstance(parsed := ast.literal_eval(text), list) and all(isinstance(each, str) for each in parsed):
            return parsed
    return text
