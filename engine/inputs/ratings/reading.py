"""Read ratings that people, or another run, supply in a file."""

import dataclasses
from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from engine.domain.criteria import Answer
from engine.domain.ratings import Decision
from engine.errors import Notice, RubricateError, first_few, ignore, quote
from engine.inputs.bad_rows import BadRows, file_name
from engine.inputs.cells.formula_escaping import unescape_formula
from engine.inputs.cells.values import cell_reader, marks_missing
from engine.inputs.layout import Inspector, Layout, heading_key
from engine.inputs.options import ReadOptions, read_options
from engine.inputs.ratings.answers import AnswerReader
from engine.inputs.ratings.checksums import changed_cells
from engine.inputs.ratings.columns import DECISION, EDITORIAL_DECISION, RATED_BY, REVIEW, Columns
from engine.inputs.ratings.decisions import is_decision, read_decision
from engine.inputs.ratings.logged_ratings import logged_ratings
from engine.inputs.ratings.long_ratings import LONG_HEADINGS, refuse_long_file
from engine.inputs.ratings.rated_rows import Origin, RatedRow, RatingsFile
from engine.inputs.ratings.review_log import is_review_log, read_log
from engine.inputs.records import read_records
from engine.inputs.routing import for_ratings
from engine.inputs.tables.suggestions import map_flag
from engine.spec.config import Config, StrPath
from engine.spec.methodology import Methodology
from engine.spec.models import Validator
from engine.spec.schemas import record, types_of
from engine.trees import Tree

_ANYTHING = {"default": None}
_COLUMNS_NAMED = 12


def load_ratings(
    path: StrPath,
    config: Config,
    *,
    columns: Mapping[str, str] | None = None,
    encoding: str | None = None,
    skip_invalid: bool = False,
    notice: Notice = ignore,
) -> RatingsFile:
    """Records with `id`, a rating for each criterion, and optional `<key>_rationale`, `author` and `reason`."""
    methodology = Methodology.require(config)
    options = read_options(columns, encoding, notice, skips_invalid=skip_invalid)
    return read_ratings(Path(path), methodology, for_ratings(options, methodology))


def read_ratings(path: Path, methodology: Methodology, options: ReadOptions) -> RatingsFile:
    return _read(path, methodology, options, corrects=False)


def read_corrections(path: Path, methodology: Methodology, options: ReadOptions) -> RatingsFile:
    """The same, for a result that exists: its prose and flags can be set too, and no row is ever skipped."""
    return _read(path, methodology, dataclasses.replace(options, skips_invalid=None), corrects=True)


def _read(path: Path, methodology: Methodology, options: ReadOptions, *, corrects: bool) -> RatingsFile:
    if is_review_log(path):
        return logged_ratings(path, read_log(path, options.notice), methodology, options)
    return _Reader(path, methodology, options, corrects=corrects).read()


class _Reader:
    def __init__(self, path: Path, methodology: Methodology, options: ReadOptions, *, corrects: bool) -> None:
        rubric = methodology.spec
        self._path = path
        self._file_name = file_name(path)
        self._options = options
        self._methodology = methodology
        self._corrects = corrects
        self._columns = columns = Columns(rubric)
        self._rationale_columns = {criterion.key: f"{criterion.key}_rationale" for criterion in columns.criteria}
        self._readers = (
            {} if rubric.dialect.numbered_levels else {each.key: AnswerReader(each) for each in columns.criteria}
        )
        self._texts = columns.texts if corrects else {}
        # Where a derived value has the short name, a decision is still taken from under it.
        self._decision_columns = [columns.decision]
        if columns.decision == DECISION or DECISION in columns.shown:
            self._decision_columns = [EDITORIAL_DECISION, DECISION]
        self._origins: dict[str, Origin] = {}
        self._bad_rows = BadRows(path, "ratings", options)
        self._unread: dict[str, list[str]] = defaultdict(list)

    def read(self) -> RatingsFile:
        records, notice = read_records(self._path, self._layout(), self._options, self._bad_rows), self._options.notice
        rows = {unescape_formula(found["id"]): self._row(place, found) for place, found in records}
        rows = {name: row for name, row in rows.items() if row.place not in self._bad_rows}
        skipped = self._bad_rows.settle(len(rows))
        if self._unread:
            cells = [f"{quote(column)} ({first_few(places, 3)})" for column, places in self._unread.items()]
            notice(f"{self._path}: these changed cells are not read: {first_few(cells, _COLUMNS_NAMED)}.")
        if rows and not any(map(self._says_something, rows.values())):
            keys = first_few(list(self._rationale_columns), 30)
            flag = map_flag(next(iter(self._rationale_columns)), "COLUMN")
            raise RubricateError(f"{self._path}: holds no rating. Fill in columns named {keys}, or give {flag}.")
        return RatingsFile(self._path, rows, self._options, skipped, self._bad_rows.invalid_totals)

    def _says_something(self, row: RatedRow) -> bool:
        return bool(row.scores or row.decision or row.texts or (self._corrects and row.origin))

    def _layout(self) -> Layout:
        columns = self._columns
        fields = dict.fromkeys([*self._decision_columns, *self._texts], _ANYTHING) | columns.of_ratings
        return Layout(
            Validator(record(fields) | {"required": ["id"]}),
            "ratings",
            "id",
            columns.aliases,
            roles={"id": "id"},
            unread=[*columns.shown, columns.draw],
            telltales=LONG_HEADINGS,
            is_lenient=not self._methodology.spec.dialect.strict_json,
            inspect=self._inspector,
        )

    def _inspector(self, headings: Sequence[str]) -> Inspector | None:
        """For a sheet that we exported."""
        refuse_long_file(self._path, headings, self._columns)
        columns, found = self._columns, {heading_key(heading): heading for heading in headings}
        names = columns.checksum, RATED_BY, REVIEW, self._methodology.spec.score_names.value, columns.draw
        checksum, rated_by, review, score, draw = (found.get(heading_key(name), "") for name in names)
        known = {*columns.of_ratings, *columns.shown, *columns.texts, columns.decision}

        def see(place: str, cells: dict[str, str]) -> None:
            given = cells.pop(checksum, "")
            # A blank in a column of the user's own has not been cleared.
            changed = changed_cells({name: text for name, text in cells.items() if text or name in known}, given)
            if changed is None and checksum:
                for name in (name for name, text in cells.items() if text and name not in known):
                    self._unread[name].append(place)
            edited = changed or frozenset()
            shown = "" if score in edited else cells.get(score, "")
            was_flagged = bool(cells.get(review)) or review in edited
            self._origins[place] = Origin(bool(cells.get(rated_by)), shown, was_flagged, changed, cells.get(draw, ""))

        return Inspector(see, is_our_sheet=bool(checksum)) if checksum or rated_by or draw else None

    def _row(self, place: str, found: Tree) -> RatedRow:
        origin = self._origins.pop(place, None)
        changed = origin.changed if origin else None
        scores = {key: found[key] for key in self._rationale_columns if found[key] is not None}
        if self._readers:
            scores = self._answers(place, found["id"], scores)
        rationales = {
            key: unescape_formula(found[column]).strip()
            for key, column in self._rationale_columns.items()
            # One that was left beside a changed rating argues for the earlier one.
            if found[column]
            and (origin or not marks_missing(found[column]))
            and not (changed and key in changed and column not in changed)
        }
        author, reason = _words(found["author"]), _words(found["reason"])
        has_checklist = self._methodology.spec.checklist
        asked = {key: text for key in scores if (text := found.get(f"{key}_text"))} if has_checklist else {}
        row = RatedRow(self._file_name, place, scores, rationales, author, reason, asked, origin=origin)
        decided_in = self._decision_column(found, changed)
        if decided_in or self._texts:
            decision = self._decision(row, found, decided_in) if decided_in else None
            row = replace(row, decision=decision, texts=self._texts_in(found, changed))
        if changed:
            self._note_unread(row, changed - {decided_in})
        return row

    def _answers(self, place: str, name: str, cells: Tree) -> dict[str, Answer]:
        """A criterion that the row's other answers rule out may be left blank."""
        answers, scoring = {}, self._methodology.scoring
        for key, cell in cells.items():
            try:
                if self._readers[key].is_missing(cell):
                    self._bad_rows.add_mark(place, cell)
                elif cell != "":
                    answers[key] = self._readers[key].read(cell)
            except ValueError as error:
                self._bad_rows.add(place, name, f"{key} {error}")
        return answers | scoring.ruled_out(answers)

    def _decision_column(self, found: Tree, changed: frozenset[str] | None) -> str | None:
        for name in self._decision_columns:
            if (
                found[name] not in (None, "")
                and not marks_missing(found[name])
                and (changed is None or name in changed)
            ):
                cell, outcomes = str(found[name]), self._methodology.scoring.outcomes
                if name not in self._columns.shown or (is_decision(cell) and cell not in outcomes.get(name, [])):
                    return name
        return None

    def _decision(self, row: RatedRow, found: Tree, column: str) -> Decision | None:
        try:
            return read_decision(unescape_formula(str(found[column])), row.rater)
        except ValueError as error:
            if self._corrects:
                self._bad_rows.add(row.place, found["id"], f"{column} {error}")
            else:  # a first set of ratings may have a column of this name for its own ends
                self._unread[column].append(row.place)
        return None

    def _texts_in(self, found: Tree, changed: frozenset[str] | None) -> dict[str, Tree]:
        texts: dict[str, Tree] = {}
        for heading, column in self._texts.items():
            if found[heading] is not None if changed is None else heading in changed:
                texts.setdefault(column.stage, {})[column.field] = _field_value(found[heading], column.schema)
        return texts

    def _note_unread(self, row: RatedRow, changed: frozenset[str]) -> None:
        read = {"id", "author", "reason", *self._texts, *row.scores}
        read |= {f"{key}_rationale" for key in row.scores if key in row.rationales or key in changed}
        read |= {f"{each.key}_text" for each in self._columns.criteria if each.is_from_item}
        for column in sorted(changed - read):
            self._unread[column].append(row.place)


def _words(cell: str | None) -> str | None:
    """R writes NA in a blank cell, and that signs nothing."""
    return unescape_formula(cell) if cell and not marks_missing(cell) else None


def _field_value(cell: Any, schema: Tree) -> Any:
    """What does not fit is passed on, for validation to name."""
    if cell is None:
        return None if "null" in types_of(schema) else ""
    return cell_reader(schema, "dmy", decimal_comma=False)(unescape_formula(cell)) if isinstance(cell, str) else cell
