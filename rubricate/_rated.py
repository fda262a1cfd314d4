"""A result: rated rows, with all that can be done with them."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from copy import deepcopy
from dataclasses import replace
from typing import TYPE_CHECKING, Literal, SupportsIndex, TypeAlias, Unpack, overload

from engine.domain.outcomes import Entry
from engine.errors import RubricateError, quote
from engine.files.writing import require_new
from engine.operations.advance import EditionInputs, advance
from engine.operations.compare.sources import NamedSource
from engine.operations.opening import open_result
from engine.operations.resolve import Policy, resolve
from engine.operations.table.table import TableRequest
from engine.options import REPORT_SUFFIXES
from engine.report.tidy import LeftOut, Tidy, item_columns
from engine.results.writing import write_result
from engine.spec.config import StrPath
from rubricate._audits import Audit, Sample, audit_of, returned_ratings, sample_of
from rubricate._calls import Names, checked_value, listed, public
from rubricate._comparisons import GroupAgreement, PairAgreement, Validation, compare, named_sources
from rubricate._findings import Estimate
from rubricate._frames import library, pandas_frame, polars_frame
from rubricate._held import IN_MEMORY, Held
from rubricate._messages import in_python_words, notice
from rubricate._method import Settings, path_of
from rubricate._notebook import ROWS_SHOWN, notebook_view, summary_of
from rubricate._order import order_in
from rubricate._reports import write_report_of
from rubricate._rows import Row, row_of
from rubricate._sources import RatingsLike, RowsLike, each_of
from rubricate._tables import Table, baseline_of, table_of
from rubricate._trials import Trial, TrialOptions, trial_of

if TYPE_CHECKING:
    import pandas
    import polars

    from rubricate._rubric import Rubric

Raters: TypeAlias = "Rated | RowsLike"
"""This is a result, or ratings in a frame, in rows or in a file."""


@public()
def open(path: StrPath) -> Rated:
    """Open a saved result, whether `save` or a command wrote it. The rows are in the order that they had when saved.

    >>> rated.save("first.json")
    >>> rubricate.open("first.json").to_pandas().equals(rated.to_pandas())
    True
    """
    last = open_result(path_of(path, "path"))
    held = Held(edition := last.verified(), order_in(edition), last.label)
    held.note_problems()
    return Rated(held)


class Rated(Sequence[Row]):
    """A result: a `Row` for each row that was given, in the same order. It never changes.

    >>> rated
    <Rated: 4 items by Help desk, mean score 1.25>
    >>> [row.score for row in rated]
    [2, 0, 1, 2]
    """

    def __init__(self, held: Held) -> None:
        self._held = held

    @property
    def complete(self) -> bool:
        """Whether no row has failed.

        >>> rated.complete
        True
        """
        return self._held.edition.complete

    @property
    def cost(self) -> float | None:
        """The US dollars that the run spent on new replies, or None if that is not known.

        >>> rated.cost
        0.0
        """
        usage = self._held.edition.history.usage
        return usage.bought.cost_usd if usage else None

    def to_pandas(self, *, fields: bool = False) -> pandas.DataFrame:
        """Return a DataFrame with the index and the order of the input. Rows from a file are indexed by their ids.

        It has each criterion's level and rationale, the derived values, any other outputs, and `status`, `error` and
        `needs_review`. A row that was not scored has missing values. With `fields`, the id and the fields come first.

        >>> list(rated.to_pandas(fields=True))
        ['id', 'reply', 'topic', 'tone', 'tone_rationale', 'score', 'status', 'error', 'needs_review']
        """
        id_field = None if fields else self._held.edition.methodology.spec.items.id
        index = self._held.order.pandas_index(library("pandas"), id_field)
        return pandas_frame(self._columns(self._held.rows, with_id=False, with_fields=fields), index)

    def to_polars(self, *, fields: bool = False) -> polars.DataFrame:
        """Return the same columns as a polars DataFrame. Rows from a file begin with their id.

        >>> rated.to_polars()["tone"].to_list()
        [2, 0, 1, 2]
        """
        with_id = self._held.order.input_rows is None
        return polars_frame(self._columns(self._held.rows, with_id=with_id, with_fields=fields))

    @public()
    def save(self, path: StrPath) -> None:
        """Write the result to a new JSON file, which every command takes. An existing file is never replaced.

        >>> rated.save("rated.json")
        """
        if (file := path_of(path, "path")).suffix.lower() in REPORT_SUFFIXES:
            raise RubricateError(f"{file}: a result is JSON. Use `report` for such a file, or `to_pandas()`.")
        require_new(file)
        write_result(self._held.order.recorded_in(self._held.edition), file)

    @public()
    def report(self, path: StrPath, *, by: Names = (), audit: Audit | None = None, overwrite: bool = False) -> None:
        """Write a page (.html), a digest (.md), a sheet to correct (.csv) or the rows with their fields (.parquet).

        A page charts and filters by the fields in `by`. A page or a digest can show an `audit` of this result, and only
        those two are replaced with `overwrite=True`.

        >>> rated.report("rated.html", by="topic")
        """
        write_report_of(self._held, path_of(path, "path"), listed(by), audit, overwrite=overwrite)

    @public()
    def table(
        self,
        by: Names = (),
        *,
        where: Names = (),
        of: str | None = None,
        better: Literal["higher", "lower"] | None = None,
        against: Rated | StrPath | None = None,
        between: str | None = None,
        pair_by: Names = (),
        baseline: str | int | float | None = None,
        require: Names = (),
        sort: Literal["count", "total", "mean", "difference"] | None = None,
        worst: int | None = None,
    ) -> Table:
        """Sum up the rows by group, or compare two systems. The options are the command's, with `worst` for `--list`.

        >>> rated.table(by="topic", where="tone > 0").all.count
        3
        """
        other = against if against is None or isinstance(against, Rated) else open(path_of(against, "against"))
        chosen = baseline_of(self._held, None if other is None else other._held, between, listed(pair_by), baseline)
        groups = listed(checked_value("by", by))
        return table_of(
            self._held, TableRequest(groups, listed(where), of, better, chosen, listed(require), sort, worst or 0)
        )

    @overload
    def compare(
        self,
        *others: Raters,
        reference: Raters | Sequence[Raters],
        members: bool = False,
        columns: Mapping[str, str] | None = None,
        encoding: str | None = None,
    ) -> Validation: ...

    @overload
    def compare(
        self,
        *others: Raters,
        members: bool = False,
        columns: Mapping[str, str] | None = None,
        encoding: str | None = None,
    ) -> PairAgreement | GroupAgreement: ...

    @public()
    def compare(
        self,
        *others: Raters,
        reference: Raters | Sequence[Raters] | None = None,
        members: bool = False,
        columns: Mapping[str, str] | None = None,
        encoding: str | None = None,
    ) -> Validation | PairAgreement | GroupAgreement:
        """Hold this result, and any others, against people's ratings in `reference`, or else against one another.

        Ratings have a column for each criterion, under its key. `columns` takes them from other columns. With
        `members=True`, each member of a panel is a rater.

        >>> coded = frame.assign(gold=[2, 0, 2, 2])
        >>> rated.compare(reference=coded, columns={"tone": "{gold}"}).to_pandas()[["criterion", "items", "agreement"]]
          criterion  items  agreement
        0      tone      4       0.75
        """
        named = [(each, f"other {number}" if others[1:] else "other") for number, each in enumerate(others, 1)]
        sources = self._raters([*named, *each_of(reference, "reference")], columns, encoding)
        return compare(self._held, sources[: len(others)], sources[len(others) :], by_member=members)

    @public()
    def rescore(
        self,
        *,
        ratings: RatingsLike | None = None,
        spec: Rubric | Settings | None = None,
        config: Settings | None = None,
        columns: Mapping[str, str] | None = None,
        encoding: str | None = None,
    ) -> Rated:
        """Work the result out again with no model: with corrections in `ratings`, or another `spec` or `config`.

        >>> corrections = pd.DataFrame({"tone": [1], "author": "Ann", "reason": "It is not rude."}, index=[10])
        >>> rated.rescore(ratings=corrections)[1].score
        1
        """
        held = self._held
        resolved = resolve(held.last.methodology, held.changes(spec, config), Policy.RESCORE, held.label, notice)
        inputs = EditionInputs(ratings=held.corrections(ratings, resolved.methodology, columns, encoding))
        rescored = replace(
            held, edition=advance(held.last, resolved.methodology, inputs, None, notice), label=IN_MEMORY
        )
        if resolved.put_back:
            notice(resolved.put_back)
        rescored.note_problems()
        return Rated(rescored)

    @overload
    def trial(self, *, estimate: Literal[True], **options: Unpack[TrialOptions]) -> Estimate: ...

    @overload
    def trial(self, *, estimate: Literal[False] = False, **options: Unpack[TrialOptions]) -> Trial: ...

    @public(TrialOptions.__annotations__)
    def trial(self, *, estimate: bool = False, **options: Unpack[TrialOptions]) -> Trial | Estimate:
        """Find out whether another `spec`, `config` or `model` agrees better with people.

        The people's side is `reference`, or else the rows that they have settled. `TrialOptions` lists the options, and
        `estimate=True` only gives the price.

        >>> rubric.rate(frame).trial(model="gpt-5.4-mini", reference=codes).verdict == "undecided"
        True
        """
        given = each_of(options.get("reference"), "reference")
        reference = self._raters(given, options.get("columns"), options.get("encoding"))
        return trial_of(self._held, reference, options, only_prices=estimate)

    @overload
    def audit(
        self, *, sample: int, seed: int | None = None, ratings: RatingsLike | None = None, encoding: str | None = None
    ) -> Sample: ...

    @overload
    def audit(
        self, *, ratings: RatingsLike, by: Names = (), declared_random: bool = False, encoding: str | None = None
    ) -> Audit: ...

    @public()
    def audit(
        self,
        *,
        sample: int | None = None,
        seed: int | None = None,
        ratings: RatingsLike | None = None,
        by: Names = (),
        declared_random: bool = False,
        encoding: str | None = None,
    ) -> Sample | Audit:
        """Draw a blind `sample` for people to rate, or estimate from their `ratings` what they would have said of all.

        Give both to extend a draw. `declared_random=True` says that you drew a blind random sample yourself.

        >>> sheet = rated.audit(sample=3).to_pandas().assign(tone=codes["tone"])
        >>> rated.audit(ratings=sheet).average.estimate
        1.25
        """
        if sample and (by or declared_random):
            raise RubricateError("`by` and `declared_random` cannot go with `sample`.")
        if declared_random and seed is not None:
            raise RubricateError("`seed` cannot go with `declared_random`.")
        returns = None
        if ratings is not None:
            returns = returned_ratings(self._held, ratings, seed, encoding, is_declared=declared_random)
        if sample:
            return sample_of(self._held, sample, seed, returns)
        if returns is None:
            raise RubricateError("give `sample` to draw rows for people, or `ratings` to read what they have rated.")
        return audit_of(returns, listed(by))

    def __len__(self) -> int:
        return len(self._held.order.ids)

    @overload
    def __getitem__(self, position: int) -> Row: ...

    @overload
    def __getitem__(self, position: slice) -> list[Row]: ...

    def __getitem__(self, position: int | slice) -> Row | list[Row]:
        rows, methodology = self._held.rows, self._held.edition.methodology
        if isinstance(position, slice):
            return [row_of(each, methodology) for each in rows[position]]
        if not isinstance(position, SupportsIndex):
            raise RubricateError(
                f"a row is found by its position, not by {quote(position)}. For columns, use `to_pandas()`."
            )
        return row_of(rows[position], methodology)

    def __repr__(self) -> str:
        return f"<Rated: {summary_of(self._held)}>"

    def _repr_html_(self) -> str:
        return notebook_view(self._held, self._columns(self._held.rows[:ROWS_SHOWN], with_id=True, with_fields=False))

    def _columns(self, rows: Sequence[Entry | LeftOut], *, with_id: bool, with_fields: bool) -> Tidy:
        rubric = self._held.edition.methodology.spec
        return deepcopy(item_columns(rows, rubric, with_id=with_id, with_fields=with_fields, reword=in_python_words))

    def _raters(
        self, given: Sequence[tuple[object, str]], columns: Mapping[str, str] | None, encoding: str | None
    ) -> list[NamedSource]:
        unwrapped = [(each._held if isinstance(each, Rated) else each, name) for each, name in given]
        return named_sources(self._held, unwrapped, columns, encoding)
