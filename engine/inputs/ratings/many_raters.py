"""Read a long file, which is a table with a row for each rating: `item,rater,criterion,rating`.

Studies with many raters often publish their ratings that way.
"""

import unicodedata
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from msgspec import Struct, structs

from engine.domain.criteria import Answer
from engine.errors import RubricateError, first_few, quote
from engine.inputs.bad_rows import BadRows, file_name
from engine.inputs.cells.formula_escaping import unescape_formula
from engine.inputs.cells.values import as_text
from engine.inputs.layout import Layout, heading_key
from engine.inputs.options import ReadOptions
from engine.inputs.ratings.answers import AnswerReader
from engine.inputs.ratings.columns import Columns
from engine.inputs.ratings.rated_rows import RatedRow, RatingsFile
from engine.inputs.records import unchecked_records
from engine.options import Option
from engine.spec.criteria import spoken
from engine.spec.methodology import Methodology
from engine.spec.models import Validator
from engine.spec.schemas import record
from engine.trees import Tree

LONG_HEADINGS = ("rater", "criterion")
_KEY_COLUMNS = ("item", "rater", "criterion")
_KEYS_NAMED = 12


class LongFileError(RubricateError):
    """A long file was given where a table with a row for each item was expected."""


class LongFile(Struct, frozen=True):
    """The ratings in a long file, as one set of rows for each rater."""

    by_rater: dict[str, RatingsFile]


def refuse_long_file(path: Path, headings: Sequence[str], columns: Columns) -> None:
    """Raise LongFileError if the headings are those of a long file, which has a row for each rating.

    If such a file lacks a rater or an item column, raise a plain RubricateError instead.
    """
    found, keys = set(map(heading_key, headings)), {heading_key(criterion.key) for criterion in columns.criteria}
    # A spec's own criterion may be named `rating`. Then only `item`, in place of `id`, tells.
    if not found >= {"criterion", "rating"} or (found & keys) - ({"rating"} if "item" in found else set()):
        return
    if "rater" not in found or found.isdisjoint(("item", "id")):
        raise RubricateError(
            f"{path}: seems to have a row for each rating. Name its columns {', '.join(_KEY_COLUMNS)}, rating."
        )
    remedy = "Give it a row for each id, and a column for each criterion."
    raise LongFileError(f"{path}: has a row for each rating, which only `compare` reads. {remedy}")


def read_long_file(path: Path, methodology: Methodology, options: ReadOptions) -> LongFile:
    """Read each rater's ratings from a long file. A rating that is absent, blank or marked as missing is left out.

    An unrated criterion whose `when` is false, given the rater's other answers, becomes not applicable.
    """
    return _LongFileReader(path, methodology, options).read()


class _LongFileReader:
    """A reader of one long file, which gathers its ratings into a row for each rater and item."""

    def __init__(self, path: Path, methodology: Methodology, options: ReadOptions) -> None:
        self._path, self._methodology, self._options = path, methodology, options
        criteria = Columns(methodology.spec).criteria
        self._keys = {heading_key(each.label): each.key for each in criteria if heading_key(each.label)}
        self._keys |= {heading_key(each.key): each.key for each in criteria} | {each.key: each.key for each in criteria}
        self._readers = {each.key: AnswerReader(each) for each in criteria}
        self._bad_rows = BadRows(path, "ratings", options, may_be_totals=False)
        self._rows: dict[str, dict[str, RatedRow]] = {}
        """This holds the rows gathered so far, by rater and then by item id."""
        self._places: dict[tuple[str, str, str], str] = {}
        """This holds the place of the first rating for each item id, rater and criterion."""
        self._unknown_criteria: dict[str, None] = {}
        self._spellings: dict[str, dict[str, None]] = {}
        """This holds the spellings of each rater's name, in the order in which they were met."""

    def read(self) -> LongFile:
        """Read the whole file. Raise if it holds no rating, or has invalid rows that may not be skipped.

        Warn of unknown criteria, and of raters whose names are spelt in several ways.
        """
        path, bad_rows = self._path, self._bad_rows
        fields: Tree = {name: {"type": "string"} for name in _KEY_COLUMNS} | {"rating": {}}
        layout = Layout(Validator(record(fields)), "ratings", "item", {"item": ["id"]})
        maps = [each for each in self._options.maps if each.field == "id"]
        options = replace(self._options, maps=[structs.replace(each, field="item") for each in maps])
        for place, cells in unchecked_records(path, layout, options, bad_rows):
            self._read_row(place, cells)
        bad_rows.raise_or_skip(len(self._places))
        unknown, spec = first_few(list(map(quote, self._unknown_criteria)), _KEYS_NAMED), self._methodology.spec.name
        if not self._places:
            wrong_spec = f"{spec} has no criterion {unknown}. Give the {Option.SPEC} that these ratings were made for."
            raise RubricateError(f"{path}: holds no rating. {wrong_spec if unknown else 'Fill some in.'}")
        if unknown:
            options.notice(f"{path}: {spec} has no criterion {unknown}, so those rows are left out.")
        for first, *others in self._spellings.values():
            if others:
                options.notice(f"{path}: {first_few(list(map(quote, others)))} is taken for the rater {quote(first)}.")
        for row in (row for rows in self._rows.values() for row in rows.values()):
            row.scores.update(self._methodology.scoring.ruled_out(row.scores))
        return LongFile({rater: RatingsFile(path, rows, options) for rater, rows in self._rows.items()})

    def _read_row(self, place: str, cells: Tree) -> None:
        """Keep the rating in one row of the file, or record why it cannot be used."""
        item_id, rater, criterion = names = [
            unescape_formula(as_text(cells.get(name, ""))).strip() for name in _KEY_COLUMNS
        ]
        if (cell := cells.get("rating")) is None:
            return
        if not all(names):
            self._bad_rows.add(place, item_id, f"has a rating but no {_KEY_COLUMNS[names.index('')]}. Fill it in.")
        elif (key := self._keys.get(criterion) or self._keys.get(heading_key(criterion))) is None:
            self._unknown_criteria[criterion] = None
        elif self._readers[key].is_missing(cell):
            self._bad_rows.add_missing_marker(place, cell)
        else:
            try:
                self._keep_answer(place, item_id, self._canonical_rater_name(rater), key, self._readers[key].read(cell))
            except ValueError as error:
                self._bad_rows.add(place, item_id, f"{key} {error}")

    def _canonical_rater_name(self, rater: str) -> str:
        """Return a rater's name as the file first spelt it, so that case and spacing do not make two raters."""
        spellings = self._spellings.setdefault(spoken(unicodedata.normalize("NFKC", rater)), {})
        spellings[rater] = None
        return next(iter(spellings))

    def _keep_answer(self, place: str, item_id: str, rater: str, key: str, answer: Answer) -> None:
        """Add an answer to a rater's row for an item.

        Raises ValueError if the rater has already given a different one.
        """
        rows = self._rows.setdefault(rater, {})
        if item_id not in rows:
            rows[item_id] = RatedRow(file_name(self._path), place, {}, {}, rater, None)
        first = self._places.setdefault((item_id, rater, key), place)
        if rows[item_id].scores.setdefault(key, answer) != answer:
            raise ValueError(f"has another rating by {quote(rater)} in {first}. Keep one, or give one another rater.")
