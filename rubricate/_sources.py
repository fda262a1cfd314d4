"""Take rows in any of the forms that a caller may have them in."""

from __future__ import annotations

import math
import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, TypeAlias

from msgspec import Struct

from engine.errors import RubricateError, quote, shorten
from engine.inputs.formats.frames import frame_rows, rows_of
from engine.inputs.layout import heading_key
from engine.inputs.options import ReadOptions, read_options
from engine.inputs.source import Rows, Source
from engine.spec.config import StrPath
from rubricate._messages import notice
from rubricate._method import path_of

if TYPE_CHECKING:
    from narwhals.typing import IntoDataFrame, IntoSeries

RowsLike: TypeAlias = "IntoDataFrame | IntoSeries | Iterable[Mapping[str, Any]] | StrPath"
RatingsLike: TypeAlias = "RowsLike | Sequence[RowsLike]"

_FORMS = "Give a pandas or polars DataFrame, an Arrow table, a list of dicts or a path."


class IndexLevel(Struct, frozen=True):
    """One level of a pandas index, as JSON can hold it. A label such as a date is text, which `dtype` turns back."""

    name: str | int | None
    dtype: str
    labels: list[str | int | float | bool | None]


@dataclass(frozen=True)
class Given:
    """Rows or a file that a caller gave, with the index if it was a pandas frame."""

    source: Source
    levels: list[IndexLevel] = field(default_factory=list)
    index: Any = None


def given_rows(rows: object, name: str, id_field: str) -> Given:
    """Return the argument of this name as a source of records. An index that is named like the id is a column too."""
    if isinstance(rows, str) and len(rows.split()) > 1 and not os.path.exists(rows):  # noqa: PTH110
        raise RubricateError(f"{name}: no file is named {quote(rows)}. If that is a text, give [{{'text': …}}].")
    if isinstance(rows, str | os.PathLike):
        return Given(path_of(rows, name))
    if isinstance(rows, Mapping):
        raise RubricateError(
            f"{name}: is one dict. Put one row, or several frames, in a list. Make a DataFrame of columns."
        )
    if not isinstance(rows, list | tuple) and (frame := _as_frame(rows, name)) is not None:
        return _with_index(frame_rows(name, frame), frame, id_field)
    if not isinstance(rows, Iterable):
        raise RubricateError(f"{name}: is {quote(rows)}. {_FORMS}")
    return Given(rows_of(name, rows))


def each_of(given: object, name: str) -> list[tuple[object, str]]:
    """Return each source in an argument that takes one or a list of them, with a name for it."""
    if not isinstance(given, list | tuple) or any(isinstance(each, Mapping) for each in given):
        return [] if given is None else [(given, name)]
    if not given:
        raise RubricateError(f"{name}: is an empty list. Give some ratings, or leave it out.")
    if any(isinstance(each, int | float) for each in given):
        raise RubricateError(f"{name}: is a list of numbers. Give a column for each criterion, under its key.")
    return [(each, f"{name}[{position}]") for position, each in enumerate(given)]


def reading_of(columns: Mapping[str, str] | None, encoding: str | None, given: Sequence[Given]) -> ReadOptions:
    """Return the options for reading these sources. Raise for one that cannot be meant for rows in memory."""
    reading = read_options(columns, encoding, notice)
    if all(isinstance(each.source, Rows) for each in given):
        if encoding:
            raise RubricateError("`encoding` goes only with a file. Leave it out.")
        for column_map in (each for each in reading.maps if not each.names):
            text = shorten("".join(map(str, column_map.parts)))
            remedy = f"Write {{FIELD: '{{COLUMN}}'}}, as in { {column_map.field: '{' + text + '}'} }."
            raise RubricateError(f"`columns`: {quote(text)} has no braces, so it names no column. {remedy}")
    if columns and not given:
        raise RubricateError("`columns` has no rows or ratings to apply to. Leave it out.")
    return reading


def _as_frame(rows: Any, name: str) -> Any:
    """Return a DataFrame as it is, a named series as a DataFrame, and None for anything else."""
    from narwhals import LazyFrame, dependencies, from_native

    if dependencies.is_into_series(rows):
        series = from_native(rows, series_only=True)
        if series.name in (None, ""):
            raise RubricateError(f"{name}: is a series with no name. Name it after its field or its criterion.")
        return series.to_frame().to_native()
    if dependencies.is_into_dataframe(rows):
        return rows
    if isinstance(from_native(rows, pass_through=True), LazyFrame):
        raise RubricateError(f"{name}: is a lazy frame. Collect it first.")
    return None


def _with_index(rows: Rows, frame: Any, id_field: str) -> Given:
    """Return a frame's rows with its index, if it has one."""
    from narwhals import from_native, maybe_get_index

    if (index := maybe_get_index(from_native(frame))) is None:
        return Given(rows)
    levels = [_level(index.get_level_values(number)) for number in range(index.nlevels)]
    names_of_id = {heading_key(id_field), "id"}
    named = [level for level in levels if heading_key(level.name) in names_of_id]
    if named and names_of_id.isdisjoint(map(heading_key, rows.headings)):
        records = [{id_field: label} | record for label, record in zip(named[0].labels, rows.records, strict=True)]
        rows = replace(rows, headings=[id_field, *rows.headings], records=records)
    return Given(rows, levels, index.copy())


def _level(index: Any) -> IndexLevel:
    values = index.tolist()
    labels = [None if is_missing else _label(each) for each, is_missing in zip(values, index.isna(), strict=True)]
    name = index.name if index.name is None or type(index.name) is int else str(index.name)
    kinds = {type(each).__name__ for each, label in zip(values, labels, strict=True) if label not in (None, each)}
    is_vague = str(index.dtype) in ("object", "category")  # these say nothing of what a text stood for
    return IndexLevel(name, min(kinds) if kinds and is_vague else str(index.dtype), labels)


def _label(value: object) -> str | int | float | bool:
    if isinstance(value, int) or (isinstance(value, float) and math.isfinite(value)):
        return value
    return str(value)
