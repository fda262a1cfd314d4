"""Turn tidy columns into a pandas or a polars DataFrame. Neither library is imported until it is asked for."""

from __future__ import annotations

from collections.abc import Callable
from importlib import import_module
from typing import TYPE_CHECKING, Any, TypeVar

from msgspec import Struct
from msgspec.structs import asdict

from engine.errors import RubricateError, count, first_few
from engine.report.terminal.printing import printed_by
from engine.report.tidy import Tidy, of_one_type
from rubricate._messages import in_python_words

if TYPE_CHECKING:
    import pandas
    import polars

_WITH_MISSING_VALUES = {int: "Int64", bool: "boolean"}
_Found = TypeVar("_Found", bound="Records")


class View(Struct, frozen=True):
    """How something that was found is shown."""

    columns: Callable[[], Tidy]
    print: Callable[[], None] | None = None
    """This prints it as its command does."""


class Records:
    """Rows that can become a DataFrame.

    All that `estimate`, `check`, `table`, `compare`, `trial` and `audit` return is of this type too, and prints as its
    command does.

    >>> rated.compare(reference=codes).by_level
    <Records: 3 rows of rater, criterion, level, precision, recall, f1, support>
    """

    __slots__ = ()
    if TYPE_CHECKING:

        @property
        def _view(self) -> View: ...

    def to_pandas(self) -> pandas.DataFrame:
        """Return the rows as a pandas DataFrame.

        >>> rated.table(by="topic").to_pandas()[["topic", "count", "mean"]]
              topic  count  mean
        0   billing      2   1.0
        1  delivery      2   1.5
        """
        return pandas_frame(self._view.columns())

    def to_polars(self) -> polars.DataFrame:
        """Return the rows as a polars DataFrame.

        >>> rated.table(by="topic").to_polars()["mean"].to_list()
        [1.0, 1.5]
        """
        return polars_frame(self._view.columns())

    def __repr__(self) -> str:
        if self._view.print:
            return in_python_words(printed_by(self._view.print))
        tidy = self._view.columns()
        rows = count(len(next(iter(tidy.values()), [])), "row")
        name = "Records" if isinstance(self, PlainRecords) else type(self).__name__
        return f"<{name}: {rows} of {first_few(list(tidy), 8)}>"


class PlainRecords(Records, Struct, frozen=True):
    """Rows with no figures of their own."""

    _view: View


def shown_as(kind: type[_Found], found: Struct, view: View, **more: object) -> _Found:
    """Return what an operation found as the public subclass of its type, with `more` added or in place of its own."""
    return kind(**(asdict(found) | more | {"_view": view}))


def library(name: str) -> Any:
    try:
        return import_module(name)
    except ImportError:
        raise RubricateError(f"to_{name}() needs {name}. Install it, as with pip install {name}.") from None


def pandas_frame(tidy: Tidy, index: Any = None) -> pandas.DataFrame:
    """Return the columns as a DataFrame. Whole numbers and flags keep their type beside a missing value."""
    pandas = library("pandas")

    def series(values: list[Any]) -> Any:
        kinds = set(map(type, of_one_type(values)))
        dtype = _WITH_MISSING_VALUES.get((kinds - {type(None)}).pop()) if None in values and len(kinds) == 2 else None
        return pandas.Series(values, dtype=dtype)

    frame = pandas.DataFrame({name: series(values) for name, values in tidy.items()})
    return frame if index is None else frame.set_axis(index)


def polars_frame(tidy: Tidy) -> polars.DataFrame:
    frame: polars.DataFrame = library("polars").DataFrame({name: of_one_type(each) for name, each in tidy.items()})
    return frame
