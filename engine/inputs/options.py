"""What a user has said about how to read a file."""

import codecs
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from engine.errors import Notice, RubricateError, ignore, quote
from engine.files.text import ANY_USUAL
from engine.inputs.cells.dates import DateOrder
from engine.inputs.tables.column_maps import ColumnMap


@dataclass(frozen=True)
class ReadOptions:
    maps: Sequence[ColumnMap] = ()
    encoding: str = ANY_USUAL
    date_order: DateOrder | None = None
    skips_invalid: bool | None = None
    """None where that is not on offer: a correction is never skipped."""
    notice: Notice = ignore


def read_options(
    templates: Mapping[str, str] | None,
    encoding: str | None,
    notice: Notice,
    *,
    date_order: DateOrder | None = None,
    skips_invalid: bool | None = None,
) -> ReadOptions:
    maps = [ColumnMap.parse(field, template, "--map") for field, template in (templates or {}).items()]
    try:
        codec = codecs.lookup(encoding).name if encoding else ANY_USUAL
    except (LookupError, ValueError):
        raise RubricateError(f"--encoding: {quote(encoding)} is unknown. Name one such as cp1251 or gbk.") from None
    return ReadOptions(maps, codec, date_order, skips_invalid, notice)
