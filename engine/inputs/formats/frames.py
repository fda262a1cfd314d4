"""Turn a DataFrame, or dicts of Python values, into rows of the values that a JSON file would hold."""

import math
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from enum import Enum
from itertools import islice
from pathlib import PurePath
from typing import Any
from uuid import UUID

from engine.errors import RubricateError, quote
from engine.files.limits import MAX_RECORDS, MAX_VALUES, over_limit
from engine.inputs.cells.values import as_text
from engine.inputs.source import Rows, place_in_rows

_WRITTEN_AS_TEXT = (date, time, timedelta, Decimal, UUID, PurePath)


def frame_rows(name: str, native: Any) -> Rows:
    """Return the rows of a pandas or polars DataFrame, an Arrow table, or any other that `narwhals` knows."""
    import narwhals

    try:
        frame = narwhals.from_native(native, eager_only=True)
    except narwhals.exceptions.DuplicateError:
        raise RubricateError(f"{name}: several columns have the same name. Rename all but one.") from None
    require_modest_size(name, *frame.shape)
    narrow = [column for column, dtype in frame.schema.items() if dtype == narwhals.Float32]
    return rows_of(name, with_short_floats(frame.iter_rows(named=True), narrow), frame.columns)


def with_short_floats(rows: Iterable[Any], columns: Sequence[object]) -> Iterator[Any]:
    """Yield rows whose floats in these columns are marked as having 32 bits, so that 0.1 does not grow more digits."""
    if not columns:
        yield from rows
        return
    from numpy import float32  # slow to import

    for row in rows:
        yield row | {column: float32(row[column]) for column in columns if type(row[column]) is float}


def require_modest_size(name: str, rows: int, columns: int) -> None:
    """Raise if a table has more rows or cells than an input file may have."""
    if rows > MAX_RECORDS:
        raise over_limit(name, MAX_RECORDS, "rows")
    if rows * columns > MAX_VALUES:
        raise over_limit(name, MAX_VALUES, "cells")


def rows_of(name: str, given: Iterable[object], columns: Iterable[object] = ()) -> Rows:
    """Return dicts as rows. Raise for too many, for a row that is no dict, and for a value that no file could hold."""
    headings, records = dict.fromkeys(map(str, columns)), []
    for position, row in enumerate(islice(given, MAX_RECORDS + 1)):
        if not isinstance(row, Mapping):
            remedy = "Give a dict of fields for each row, as in [{'text': text} for text in texts]."
            raise RubricateError(f"{name}: {place_in_rows(position)}: is {quote(row)}, which is no dict. {remedy}")
        record = {}
        for key, cell in row.items():
            try:
                headings[str(key)], value = None, json_value(cell)
            except (TypeError, RecursionError) as error:
                cause = error if isinstance(error, TypeError) else "a value that is nested too deeply"
                remedy = "Turn it into text, numbers, lists or dicts, or drop the column."
                raise RubricateError(f"{name}: {place_in_rows(position)}: {quote(key)} has {cause}. {remedy}") from None
            if value is not None:
                record[str(key)] = value
        records.append(record)
    require_modest_size(name, len(records), 1)
    return Rows(name, list(headings), records)


def json_value(value: Any) -> Any:
    """Return a Python, NumPy or pandas value as JSON's, with None for a missing one. A date or a decimal becomes text.

    Raises TypeError, with a few words on the value, if it has no such form, as with bytes or an image.
    """
    if value is None or type(value) in (str, int, bool):
        return value
    if isinstance(value, float):
        return None if math.isnan(value) else float(value) if math.isfinite(value) else str(value)
    if isinstance(value, Mapping):
        return {str(key): json_value(part) for key, part in value.items()}
    if isinstance(value, list | tuple):
        return list(map(json_value, value))
    if isinstance(value, set | frozenset):
        return sorted(map(json_value, value), key=str)  # a set's own order would change the request from run to run
    if isinstance(value, Enum):
        return json_value(value.value)
    return _library_value(value)


def _library_value(value: Any) -> Any:
    """Return what `json_value` gives for the other types. A library that is not imported has made none of them."""
    numpy, pandas = sys.modules.get("numpy"), sys.modules.get("pandas")
    if pandas and (value is pandas.NA or value is pandas.NaT):
        return None
    if numpy and isinstance(value, numpy.ndarray | numpy.generic):
        if value.dtype.kind in "mM":  # nanoseconds would come out as a bare number
            value = value.astype(f"{value.dtype.kind}8[us]")
        if value.dtype.kind == "f":  # by the digits that it prints with
            value = value.astype(str).astype(float)
        return json_value(value.tolist())
    if isinstance(value, Decimal) and value.is_nan():
        return None
    if isinstance(value, datetime) and value.tzinfo:  # even at midnight, it is a moment and not a day
        return str(value)
    if isinstance(value, _WRITTEN_AS_TEXT) or (pandas and isinstance(value, pandas.Period | pandas.Interval)):
        return as_text(value)
    if isinstance(value, str):
        return str(value)
    raise TypeError(f"a value of the type {type(value).__name__}")
