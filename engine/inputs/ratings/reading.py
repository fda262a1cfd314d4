"""Read ratings that people, or another run, supply in a file."""

import dataclasses
from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from engine.domain.answers import Answer
from engine.domain.ratings import Decision
from engine.errors import Notice, RubricateError, first_few, ignore, quote
from engine.inputs.bad_rows import BadRows, file_name
from engine.inputs.cells.formula_escaping import unescape_formula
from engine.inputs.cells.values import cell_reader, is_missing_marker
from engine.inputs.layout import Layout, RowInspector, heading_key
from engine.inputs.options import ReadOptions, read_options
from engine.inputs.ratings.answers import AnswerReader
from engine.inputs.ratings.checksums import changed_cells
from engine.inputs.ratings.columns import DECISION, EDITORIAL_DECISION, RATED_BY, REVIEW, Columns
from engine.inputs.ratings.decisions import is_decision, read_decision
from engine.inputs.ratings.logged_ratings import logged_ratings
from engine.inputs.ratings.rated_rows import RatedRow, RatingsFile, SheetOrigin
from engine.inputs.ratings.rater_layouts import CRITERION, RATER, refuse_long_file
from engine.inputs.ratings.review_log import is_review_log, read_log
from engine.inputs.records import read_records
from engine.inputs.routing import options_for_ratings
from engine.inputs.source import Source
from engine.inputs.tables.suggestions import map_option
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
    """Read a ratings file for the config's methodology.

    Each record has an `id` and its ratings, and optionally `<key>_rationale`, `author` and `reason`. The file may also
    be a review's log. With `skip_invalid`, an invalid row is left out and listed, instead of being an error.
    """
    methodology = Methodology.require(config)
    options = read_options(columns, encoding, notice, skips_invalid=skip_invalid)
    return read_ratings(Path(path), methodology, options_for_ratings(options, methodology))


def read_ratings(path: Source, methodology: Methodology, options: ReadOptions) -> RatingsFile:
    """Read a ratings file or a review's log as first ratings, that is, not as corrections to a result."""
    return _read_file(path, methodology, options, corrects=False)


def read_corrections(path: Source, methodology: Methodology, options: ReadOptions) -> RatingsFile:
    """Read a ratings file or a review's log as corrections to a result.

    Unlike first ratings, a sheet of corrections can also set prose and flags, and the option to skip invalid rows does
    not apply.
    """
    return _read_file(path, methodology, dataclasses.replace(options, skips_invalid=None), corrects=True)


def _read_file(path: Source, methodology: Methodology, options: ReadOptions, *, corrects: bool) -> RatingsFile:
    """Read a file as a review's log if it is one, and otherwise as a row for each item.

    `corrects` says that the file is about a result's items, so that it may also edit their prose.
    """
    if isinstance(path, Path) and is_review_log(path):
        return logged_ratings(path, read_log(path, options.notice), methodology, options)
    return _RatingsReader(path, methodology, options, corrects=corrects).read()


class _RatingsReader:
    """A reader of one ratings file that has a row for each item. `corrects` says that it corrects a result."""

    def __init__(self, path: Source, methodology: Methodology, options: ReadOptions, *, corrects: bool) -> None:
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
        # Where a derived value is named `decision`, an editorial decision typed in that column is still read.
        self._decision_columns = [columns.decision]
        if columns.decision == DECISION or DECISION in columns.shown:
            self._decision_columns = [EDITORIAL_DECISION, DECISION]
        self._origins: dict[str, SheetOrigin] = {}
        self._bad_rows = BadRows(path, "ratings", options)
        self._unread: dict[str, list[str]] = defaultdict(list)
        """This holds the places of the cells that were filled in or changed but are not read, by column."""

    def read(self) -> RatingsFile:
        """Read the whole file, and warn of changed cells that are not read.

        Raise if invalid rows may not be skipped, or if there are rows but `_has_content` is false for all of them.
        """
        records, notice = read_records(self._path, self._layout(), self._options, self._bad_rows), self._options.notice
        rows = {unescape_formula(fields["id"]): self._rated_row(place, fields) for place, fields in records}
        rows = {item_id: row for item_id, row in rows.items() if row.place not in self._bad_rows}
        skipped = self._bad_rows.raise_or_skip(len(rows))
        if self._unread:
            cells = [f"{quote(column)} ({first_few(places, 3)})" for column, places in self._unread.items()]
            notice(f"{self._path}: these changed cells are not read: {first_few(cells, _COLUMNS_NAMED)}.")
        if rows and not any(map(self._has_content, rows.values())):
            if not self._rationale_columns:
                raise RubricateError(f"{self._path}: has no effect, since the rubric has no criteria. Leave it out.")
            keys = first_few(list(self._rationale_columns), 30)
            suggestion = map_option(next(iter(self._rationale_columns)), "COLUMN")
            cause = f"{self._path}: holds no rating for the spec {self._methodology.spec.name}"
            raise RubricateError(f"{cause}. Fill in columns named {keys}, or give {suggestion}.")
        return RatingsFile(self._path, rows, self._options, skipped, self._bad_rows.invalid_totals)

    def _has_content(self, row: RatedRow) -> bool:
        """Return whether a row has a rating, a decision, prose or a flag. In corrections, any exported row counts."""
        return bool(row.scores or row.decision or row.texts or (self._corrects and row.origin))

    def _layout(self) -> Layout:
        """Return the layout of this rubric's ratings files, in which only the id is required."""
        columns = self._columns
        fields = dict.fromkeys([*self._decision_columns, *self._texts], _ANYTHING) | columns.rating_schemas
        return Layout(
            Validator(record(fields) | {"required": ["id"]}),
            "ratings",
            "id",
            columns.aliases,
            roles={"id": "id"},
            unread=[*columns.shown, columns.draw, columns.mark],
            header_hints=(RATER, CRITERION),
            is_lenient=not self._methodology.spec.dialect.strict_json,
            inspect=self._inspector,
        )

    def _inspector(self, headings: Sequence[str]) -> RowInspector | None:
        """Return a `RowInspector` that notes each row's `SheetOrigin`, or None if this is not an exported sheet.

        A checksum, mark, `rated_by` or audit draw column shows an exported sheet, as does a score among corrections.
        Raise for a table that has a row for each rating.
        """
        refuse_long_file(self._path, headings, self._columns)
        columns, heading_by_key = self._columns, {heading_key(heading): heading for heading in headings}
        names = columns.checksum, RATED_BY, REVIEW, self._methodology.spec.score_names.value, columns.draw, columns.mark
        checksum, rated_by, review, score, draw, mark = (heading_by_key.get(heading_key(name), "") for name in names)
        known = {*columns.rating_schemas, *columns.shown, *columns.texts, columns.decision}

        def see(place: str, cells: dict[str, str]) -> None:
            """Record which cells of a row have changed, and what the sheet showed of its item.

            This removes the checksum and the mark from `cells`. With no usable checksum, filled cells in unknown
            columns are unread.
            """
            given, version = cells.pop(checksum, ""), cells.pop(mark, "")
            # A blank in a column of the user's own has not been cleared.
            filled = {name: text for name, text in cells.items() if text or name in known} if given else {}
            changed = changed_cells(filled, given) if given else None
            if changed is None and checksum:
                for name in (name for name, text in cells.items() if text and name not in known):
                    self._unread[name].append(place)
            edited = changed or frozenset()
            shown = "" if score in edited else cells.get(score, "")
            flags = "changed" if review in edited else cells.get(review, "")
            was_rated = bool(cells.get(rated_by) or (self._corrects and not rated_by and shown))
            self._origins[place] = SheetOrigin(was_rated, shown, flags, changed, cells.get(draw, ""), given, version)

        is_exported = checksum or mark or rated_by or draw or (self._corrects and score)
        return RowInspector(see, is_our_sheet=bool(checksum)) if is_exported else None

    def _rated_row(self, place: str, fields: Tree) -> RatedRow:
        """Turn a validated record into a rated row, and add any faults in its cells to the bad rows.

        If a rating was changed and its rationale was not, the rationale is dropped.
        """
        origin = self._origins.pop(place, None)
        changed = origin.changed if origin else None
        scores = {key: fields[key] for key in self._rationale_columns if fields[key] is not None}
        if self._readers:
            scores = self._answers(place, fields["id"], scores)
        rationales = {
            key: unescape_formula(fields[column]).strip()
            for key, column in self._rationale_columns.items()
            # An unchanged rationale beside a changed rating argues for the earlier rating.
            if fields[column]
            and (origin or not is_missing_marker(fields[column]))
            and not (changed and key in changed and column not in changed)
        }
        author, reason = _signature_text(fields["author"]), _signature_text(fields["reason"])
        has_checklist = self._methodology.spec.checklist
        asked = {key: text for key in scores if (text := fields.get(f"{key}_text"))} if has_checklist else {}
        row = RatedRow(self._file_name, place, scores, rationales, author, reason, asked, origin=origin)
        decided_in = self._decision_column(fields, changed)
        if decided_in or self._texts:
            decision = self._decision(row, fields, decided_in) if decided_in else None
            row = replace(row, decision=decision, texts=self._texts_in(fields, changed))
        if changed:
            self._note_unread(row, changed - {decided_in})
        return row

    def _answers(self, place: str, item_id: str, cells: Tree) -> dict[str, Answer]:
        """Return the answers in a row's cells, by criterion. An invalid cell makes a bad row, and NA is blank.

        A blank criterion whose `when` is false, given the row's other answers, becomes not applicable.
        """
        answers, scoring = {}, self._methodology.scoring
        for key, cell in cells.items():
            try:
                if self._readers[key].is_missing(cell):
                    self._bad_rows.add_missing_marker(place, cell)
                elif cell != "":
                    answers[key] = self._readers[key].read(cell)
            except ValueError as error:
                self._bad_rows.add(place, item_id, f"{key} {error}")
        return answers | scoring.ruled_out(answers)

    def _decision_column(self, fields: Tree, changed: frozenset[str] | None) -> str | None:
        """Return the heading under which a row has an editorial decision, or None. An unchanged cell does not count.

        A derived value may also be named `decision`. Its column counts only if the cell names an editorial decision,
        such as `retract`, that is not also one of the value's possible results.
        """
        for heading in self._decision_columns:
            if (
                fields[heading] not in (None, "")
                and not is_missing_marker(fields[heading])
                and (changed is None or heading in changed)
            ):
                cell, outcomes = str(fields[heading]), self._methodology.scoring.outcomes
                if heading not in self._columns.shown or (is_decision(cell) and cell not in outcomes.get(heading, [])):
                    return heading
        return None

    def _decision(self, row: RatedRow, fields: Tree, column: str) -> Decision | None:
        """Return the decision in this column, or None if it is invalid.

        In corrections, an invalid decision makes a bad row. A first set of ratings may have an unrelated column of this
        name, so there the user is only warned of a decision that is invalid, or lacks its author or its reason.
        """
        try:
            if self._corrects or (row.author and row.reason):
                return read_decision(unescape_formula(str(fields[column])), row.rater)
        except ValueError as error:
            if self._corrects:
                self._bad_rows.add(row.place, fields["id"], f"{column} {error}")
                return None
        self._unread[column].append(row.place)
        return None

    def _texts_in(self, fields: Tree, changed: frozenset[str] | None) -> dict[str, Tree]:
        """Return the prose and flags that a row sets, by stage.

        They are the cells that were changed or, if the row has no usable checksum, those that are not blank.
        """
        texts: dict[str, Tree] = {}
        for heading, column in self._texts.items():
            is_set = (fields[heading] is not None) if changed is None else (heading in changed)
            if is_set:
                texts.setdefault(column.stage, {})[column.field] = _field_value(fields[heading], column.schema)
        return texts

    def _note_unread(self, row: RatedRow, changed: frozenset[str]) -> None:
        """Note which of a row's changed cells have no effect, such as an edited title, for `read` to warn of."""
        read = {"id", "author", "reason", *self._texts, *row.scores}
        read |= {f"{key}_rationale" for key in row.scores if key in row.rationales or key in changed}
        read |= {f"{each.key}_text" for each in self._columns.criteria if each.is_from_item}
        for column in sorted(changed - read):
            self._unread[column].append(row.place)


def _signature_text(cell: str | None) -> str | None:
    """Return the text of an author or a reason, or None if it is blank or a marker such as NA.

    R writes NA in a blank cell, and that must not count as a signature.
    """
    return unescape_formula(cell) if cell and not is_missing_marker(cell) else None


def _field_value(cell: Any, schema: Tree) -> Any:
    """Convert a cell to the type of a stage's field. A blank is None if the schema allows null, and otherwise "".

    A cell that does not fit is passed on, for validation to report.
    """
    if cell is None:
        return None if "null" in types_of(schema) else ""
    return cell_reader(schema, "dmy", decimal_comma=False)(unescape_formula(cell)) if isinstance(cell, str) else cell
