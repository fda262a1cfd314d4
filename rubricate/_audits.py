"""What `audit` returns: a sample for people to rate, or the estimate from their ratings."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from msgspec import Struct
from msgspec.structs import asdict

from engine.domain.answers import answer_json
from engine.editions.edition import Edition
from engine.errors import RubricateError, count
from engine.files.writing import require_new, write_new
from engine.inputs.ratings.columns import Columns
from engine.operations.audit import estimates
from engine.operations.audit.draws import Population
from engine.operations.audit.returns import ReturnedRatings, collect_returns
from engine.operations.grouping.variables import EditionVariables
from engine.report.audit import estimate_within_range, print_audit
from engine.report.sheets.blank_sheet import audit_sheet
from engine.report.sheets.result_sheet import csv_text
from engine.report.tidy import tidy_of
from engine.spec.config import StrPath
from engine.trees import Tree
from rubricate._calls import public
from rubricate._frames import Records, View, library, pandas_frame, shown_as
from rubricate._held import Held
from rubricate._messages import notice
from rubricate._method import path_of

if TYPE_CHECKING:
    import pandas


class Sample(Records, Struct, frozen=True):
    """A blind random sample. Its frame has the evidence, and a blank column for each criterion, for people to fill in.

    `ids` are those of the drawn rows, in the order of the draw. Keep the frame's `id` and `audit_draw` columns.

    >>> len(rated.audit(sample=3).ids)
    3
    """

    ids: list[str]
    _view: View
    _index: Callable[[], Any]
    _text: Callable[[], str]

    def to_pandas(self) -> pandas.DataFrame:
        """Return the sample as a pandas DataFrame, with the index that its rows have in the result.

        >>> sheet = rated.audit(sample=3).to_pandas()
        >>> sheet["tone"] = codes["tone"]
        """
        return pandas_frame(self._view.columns(), self._index())

    @public()
    def save(self, path: StrPath) -> None:
        """Write the sample to a new CSV sheet, for a spreadsheet or for `rubricate review`.

        >>> rated.audit(sample=3).save("sample.csv")
        """
        if (file := path_of(path, "path")).suffix.lower() != ".csv":
            raise RubricateError(f"{file}: the name must end in .csv.")
        require_new(file)
        write_new(file, self._text())


def returned_ratings(
    held: Held, ratings: object, seed: int | None, encoding: str | None, *, is_declared: bool
) -> ReturnedRatings:
    """Read the frames, sheets and logs in which people rated a draw."""
    files = held.corrections(ratings, held.edition.methodology, None, encoding)
    return collect_returns(Population(held.edition, held.label), files, seed, notice, is_declared=is_declared)


def sample_of(held: Held, size: int, seed: int | None, returns: ReturnedRatings | None) -> Sample:
    """Draw a sample, or else bring the draw that people have rated to this size."""
    rubric = held.edition.methodology.spec
    population = returns.population if returns else Population(held.edition, held.label)
    draw = population.draw(returns.draw.seed if returns else seed or 0, size)
    if draw.size < size:
        notice(f"only {count(draw.size, 'row')} can be drawn, since the others have no score or are settled.")
    headings, rows = audit_sheet(population, draw, returns.rows if returns else {}, notice)
    records, ids = (
        [{name: answer_json(cell) for name, cell in row.items()} for row in rows],
        [row["id"] for row in rows],
    )

    def index() -> Any:
        position_of = {item_id: position for position, item_id in enumerate(held.order.ids)}
        whole = held.order.pandas_index(library("pandas"), None)
        return whole.take([position_of[item_id] for item_id in ids])

    return Sample(
        ids, View(lambda: tidy_of(records, headings)), index, lambda: csv_text(headings, rows, Columns(rubric))
    )


class Audit(Records, estimates.Audit, frozen=True, kw_only=True):
    """What people would have said of every row. Its frame has a row for each figure, of all rows and of each group.

    `total`, `average`, `clock` and each of `shares` have the `model`'s figure, and an `estimate` with its guaranteed
    range from `low` to `high`. `groups` has the same for each group. `criteria` has the agreement within the sample.
    An `estimate` can lie outside its range. The frame then has the nearer end, as the printed table does.

    >>> sheet = rated.audit(sample=4).to_pandas().assign(tone=codes["tone"].replace(1, 2))
    >>> rated.audit(ratings=sheet).to_pandas()
        figure  model  estimate  low  high
    0    total   5.00       6.0  6.0   6.0
    1  average   1.25       1.5  1.5   1.5
    """

    _view: View
    _edition: Edition


def audit_of(returns: ReturnedRatings, by: Sequence[str]) -> Audit:
    """Return the estimates from people's ratings of a draw, also for the groups by these names."""
    variables = EditionVariables(edition := returns.population.edition, notice)
    found = estimates.audit_of(returns, variables.to_group_by(by))
    records = list(_records({}, found))
    records += [record for group in found.groups for record in _records(group.group, group)]
    groups = dict.fromkeys(name for record in records for name in record if name.startswith("group."))
    view = View(lambda: tidy_of(records, groups), lambda: print_audit(found, edition))
    return shown_as(Audit, found, view, _edition=edition)


def _records(group: Mapping[str, object], part: estimates.Audit | estimates.GroupEstimate) -> Iterator[Tree]:
    """Yield a record for each figure of all rows, or of one group."""
    figures = {"total": part.total, "average": part.average, "clock": getattr(part, "clock", None)}
    for name, shares in (part.shares or {}).items():
        figures |= {f"shares.{name}.{level}": figure for level, figure in shares.items()}
    for name, figure in figures.items():
        if figure:
            shown = asdict(figure) | {"estimate": estimate_within_range(figure)}
            yield {f"group.{key}": value for key, value in group.items()} | {"figure": name} | shown
