"""The options that say how to read an input file."""

import codecs
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from engine.errors import Notice, RubricateError, ignore, quote
from engine.files.text import AUTO_DETECT
from engine.inputs.cells.dates import DateOrder
from engine.inputs.source import Source
from engine.inputs.tables.column_maps import ColumnMap
from engine.options import Option


@dataclass(frozen=True)
class ReadOptions:
    """The user's choices about how to read a file, and where to send notices."""

    maps: Sequence[ColumnMap] = ()
    encoding: str = AUTO_DETECT
    date_order: DateOrder | None = None
    skips_invalid: bool | None = None
    """This says whether to skip invalid rows. It is None where there is no such option, as for corrections."""
    notice: Notice = ignore
    adds_to_result: bool = False
    """The items will join those of an earlier result, so their ids must mean the same from one file to the next."""
    is_one_of_several: bool = False
    """Other input files are read with this one, so its rows' numbers would clash with theirs."""
    fallback_ids: Callable[[Source, int], Sequence[str] | None] = lambda source, rows: None
    """Given a table that has no ids, and its number of rows, this returns their ids, or None to refuse it."""


def read_options(
    templates: Mapping[str, str] | None,
    encoding: str | None,
    notice: Notice,
    *,
    date_order: DateOrder | None = None,
    skips_invalid: bool | None = None,
) -> ReadOptions:
    """Return the user's choices as `ReadOptions`. Raise for an unknown encoding or a malformed column map.

    `templates` holds the column maps by field, as in `{"title": "{headline}"}`.
    """
    maps = [ColumnMap.parse(field, template, str(Option.MAP)) for field, template in (templates or {}).items()]
    try:
        codec = codecs.lookup(encoding).name if encoding else AUTO_DETECT
    except (LookupError, ValueError):
        remedy = "Name one such as cp1251 or gbk."
        raise RubricateError(f"{Option.ENCODING}: {quote(encoding)} is unknown. {remedy}") from None
    return ReadOptions(maps, codec, date_order, skips_invalid, notice)
