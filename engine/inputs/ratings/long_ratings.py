"""A table with a row for each rating, `item,rater,criterion,rating`, as studies with many raters publish them."""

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
from engine.spec.criteria import spoken
from engine.spec.methodology import Methodology
from engine.spec.models import Validator
from engine.spec.schemas import record
from engine.trees import Tree

LONG_HEADINGS = ("rater", "criterion")
_NAMES = ("item", "rater", "criterion")
_KEYS_NAMED = 12


class LongFileError(RubricateError):
    """It was read as a table with a row for each item."""


class LongFile(Struct, frozen=True):
    by_rater: dict[str, RatingsFile]


def refuse_long_file(path: Path, headings: Sequence[str], columns: Columns) -> None:
    found, keys = set(map(heading_key, headings)), {heading_key(criterion.key) for criterion in columns.criteria}
    # A spec's own criterion may be named `rating`. Then only `item`, in place of `id`, tells.
    if not found >= {"criterion", "rating"} or (found & keys) - ({"rating"} if "item" in found else set()):
        return
    if "rater" not in found or found.isdisjoint(("item", "id")):
        raise RubricateError(
            f"{path}: seems to have a row for each rating. Name its columns {', '.join(_NAMES)}, rating."
        )
    remedy = "Give it a row for each id, and a column for each criterion."
    raise LongFileError(f"{path}: has a row for each rating, which only `compare` reads. {remedy}")


def read_long_file(path: Path, methodology: Methodology, options: ReadOptions) -> LongFile:
    """A rating that is absent, blank or marked as missing is just left out."""
    return _LongFileReader(path, methodology, options).read()


class _LongFileReader:
    def __init__(self, path: Path, methodology: Methodology, options: ReadOptions) -> None:
        self._path, self._methodology, self._options = path, methodology, options
        criteria = Columns(methodology.spec).criteria
        self._keys = {heading_key(each.label): each.key for each in criteria if heading_key(each.label)}
        self._keys |= {heading_key(each.key): each.key for each in criteria} | {each.key: each.key for each in criteria}
        self._readers = {each.key: AnswerReader(each) for each in criteria}
        self._bad_rows = BadRows(path, "ratings", options, may_be_totals=False)
        self._rows: dict[str, dict[str, RatedRow]] = {}
        """By rater, and then by item."""
        self._places: dict[tuple[str, str, str], str] = {}
        self._unknown: dict[str, None] = {}
        self._spellings: dict[str, dict[str, None]] = {}
        """Of each rater's name."""

    def read(self) -> LongFile:
        path, bad_rows = self._path, self._bad_rows
        fields: Tree = {name: {"type": "string"} for name in _NAMES} | {"rating": {}}
        layout = Layout(Validator(record(fields)), "ratings", "item", {"item": ["id"]})
        maps = [each for each in self._options.maps if each.field == "id"]
        options = replace(self._options, maps=[structs.replace(each, field="item") for each in maps])
        for place, cells in unchecked_records(path, layout, options, bad_rows):
            self._add(place, cells)
        bad_rows.settle(len(self._places))
        unknown, spec = first_few(list(map(quote, self._unknown)), _KEYS_NAMED), self._methodology.spec.name
        if not self._places:
            remedy = f"{spec} has no criterion {unknown}. Give the --spec that has." if unknown else "Fill some in."
            raise RubricateError(f"{path}: holds no rating. {remedy}")
        if unknown:
            options.notice(f"{path}: {spec} has no criterion {unknown}, so those rows are left out.")
        for first, *others in self._spellings.values():
            if others:
                options.notice(f"{path}: {first_few(list(map(quote, others)))} is taken for the rater {quote(first)}.")
        for row in (row for rows in self._rows.values() for row in rows.values()):
            row.scores.update(self._methodology.scoring.ruled_out(row.scores))
        return LongFile({rater: RatingsFile(path, rows, options) for rater, rows in self._rows.items()})

    def _add(self, place: str, cells: Tree) -> None:
        item, rater, criterion = names = [unescape_formula(as_text(cells.get(name, ""))).strip() for name in _NAMES]
        if (cell := cells.get("rating")) is None:
            return
        if not all(names):
            self._bad_rows.add(place, item, f"has a rating but no {_NAMES[names.index('')]}. Fill it in.")
        elif (key := self._keys.get(criterion) or self._keys.get(heading_key(criterion))) is None:
            self._unknown[criterion] = None
        elif self._readers[key].is_missing(cell):
            self._bad_rows.add_mark(place, cell)
        else:
            try:
                self._keep(place, item, self._as_first_spelt(rater), key, self._readers[key].read(cell))
            except ValueError as error:
                self._bad_rows.add(place, item, f"{key} {error}")

    def _as_first_spelt(self, rater: str) -> str:
        spellings = self._spellings.setdefault(spoken(unicodedata.normalize("NFKC", rater)), {})
        spellings[rater] = None
        return next(iter(spellings))

    def _keep(self, place: str, item: str, rater: str, key: str, answer: Answer) -> None:
        rows = self._rows.setdefault(rater, {})
        if item not in rows:
            rows[item] = RatedRow(file_name(self._path), place, {}, {}, rater, None)
        first = self._places.setdefault((item, rater, key), place)
        if rows[item].scores.setdefault(key, answer) != answer:
            raise ValueError(f"has another rating by {quote(rater)} in {first}. Keep one, or give one another rater.")
