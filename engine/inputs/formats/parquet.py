"""Read a Parquet file as rows."""

from collections.abc import Iterator
from pathlib import Path
from typing import IO, Any

from engine.errors import RubricateError, shorten
from engine.files.limits import MAX_FILE_BYTES, over_limit
from engine.files.parquet import parquet_library
from engine.files.reading import MEGABYTE
from engine.inputs.formats.frames import require_modest_size, rows_of, with_short_floats
from engine.inputs.source import Rows
from engine.trees import Tree

_PANDAS_INDEX = "__index_level_0__"
_ROWS_AT_ONCE = 64  # a long text that many rows repeat is stored once, and grows only as it is read


def parquet_rows(path: Path, file: IO[bytes]) -> Rows:
    """Return a Parquet file's rows. An unnamed index of pandas becomes an unnamed first column, as in its CSV files."""
    library = parquet_library(path)
    from pyarrow import ArrowException

    try:
        parquet = library.ParquetFile(file)
        metadata, names = parquet.metadata, parquet.schema_arrow.names
        require_modest_size(str(path), metadata.num_rows, len(names))
        _require_small(path, sum(metadata.row_group(each).total_byte_size for each in range(metadata.num_row_groups)))
        if len(set(names)) < len(names):
            raise RubricateError(f"{path}: several columns have the same name. Rename all but one.")
        names = sorted(names, key=lambda name: name != _PANDAS_INDEX)
        headings = ["" if name == _PANDAS_INDEX else name for name in names]
        narrow = [field.name for field in parquet.schema_arrow if field.type == "float"]
        rows = rows_of(str(path), with_short_floats(_records(path, parquet, names, headings), narrow), headings)
        return _with_range_index(rows, parquet.schema_arrow.pandas_metadata or {})
    except (ArrowException, OSError, OverflowError, ValueError) as error:
        cause = shorten(" ".join(str(error).split()), 200)
        raise RubricateError(f"{path}: cannot be read as Parquet: {cause} Export it again.") from None


def _records(path: Path, parquet: Any, names: list[str], headings: list[str]) -> Iterator[Tree]:
    """Yield each row as a dict, with the columns of these names under these headings."""
    size = 0
    for batch in parquet.iter_batches(_ROWS_AT_ONCE):
        _require_small(path, size := size + batch.nbytes)
        yield from batch.select(names).rename_columns(headings).to_pylist()


def _with_range_index(rows: Rows, about_pandas: Any) -> Rows:
    """Return the rows with a first column for an evenly spaced index, which pandas saves only as its start and step.

    The default index is left out, since it says no more than the rows' order.
    """
    match about_pandas:
        case {"index_columns": [{"kind": "range", "name": name, "start": int(start), "step": int(step)}]}:
            if (heading := str(name or "")) not in rows.headings and (heading, start, step) != ("", 0, 1):
                records = [{heading: start + number * step} | each for number, each in enumerate(rows.records)]
                return Rows(rows.name, [heading, *rows.headings], records)
    return rows


def _require_small(path: Path, unpacked_bytes: int) -> None:
    if unpacked_bytes > MAX_FILE_BYTES:
        raise over_limit(path, MAX_FILE_BYTES // MEGABYTE, "MB once it is unpacked")
