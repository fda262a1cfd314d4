"""Import the library for Parquet files, which is an extra."""

from importlib import import_module
from pathlib import Path
from typing import Any

from engine.errors import RubricateError

PARQUET = ".parquet"


def parquet_library(path: Path) -> Any:
    """Return `pyarrow.parquet`, or raise an error about this file that says how to install it."""
    try:
        return import_module("pyarrow.parquet")
    except ImportError:
        remedy = "Install Rubricate with its parquet extra, as in pip install '.[parquet]'."
        raise RubricateError(f"{path}: Parquet needs pyarrow. {remedy}") from None
