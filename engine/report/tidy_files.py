"""Write tidy columns to a file."""

import io
from pathlib import Path

from engine.files.parquet import PARQUET, parquet_library
from engine.files.writing import write_new
from engine.operations.grouping.groups import group_text
from engine.report.sheets.result_sheet import plain_csv_text
from engine.report.tidy import Tidy, of_one_type


def write_tidy(path: Path, tidy: Tidy) -> None:
    """Write columns to a new Parquet file or, under any other suffix, to CSV for a spreadsheet."""
    if path.suffix.lower() != PARQUET:
        columns = ([group_text(each) if type(each) is bool else each for each in values] for values in tidy.values())
        write_new(path, plain_csv_text([list(tidy), *zip(*columns, strict=True)]))
        return
    library, data = parquet_library(path), io.BytesIO()
    import pyarrow

    library.write_table(pyarrow.table({name: of_one_type(values) for name, values in tidy.items()}), data)
    write_new(path, [data.getvalue()])
