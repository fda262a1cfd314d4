"""Read records from JSON and JSON Lines.

Rubricate's own layouts are read strictly, so a key must be a field's exact name. They are an object whose only key is
`Layout.plural`, such as `{"items": [...]}`, and JSON Lines unless the layout takes any fields. Any other layout, and
any file with a column map, is read like an input table whose headings are the keys.
"""

import io
import json
import re
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import islice
from typing import Any

from msgspec import Raw

from engine.errors import ExpressionError, RubricateError, first_few, quote
from engine.files.json_arrays import (
    arrays_of_objects,
    check_value_limit,
    is_empty,
    parse_without_array,
    unparsed_members,
)
from engine.files.limits import MAX_RECORDS, over_limit
from engine.files.strict_json import JsonError, parse_json
from engine.inputs.bad_rows import BadRows
from engine.inputs.layout import Layout
from engine.inputs.options import ReadOptions
from engine.inputs.source import Rows, Source, place_in_rows
from engine.inputs.tables.records import table_records
from engine.inputs.tables.suggestions import missing_column_problems
from engine.inputs.tables.table import PlacedRecord, Table
from engine.options import Option
from engine.spec.models import SchemaMismatchError
from engine.trees import KeyPath, Tree

_USUAL_NAMES = ("articles", "data", "entries", "items", "records", "results", "rows")
_POSITION = re.compile(r" at line \d+ column \d+")
_Unparsed = deque[tuple[str, bytes]]
"""This holds each record's place and bytes. A record is freed once it is read, so the next can reuse its memory."""


class JsonRecords:
    """A reader of the records in one JSON or JSON Lines file."""

    def __init__(self, path: Source, layout: Layout, options: ReadOptions, bad_rows: BadRows) -> None:
        self._path, self._layout, self._options, self._bad_rows = path, layout, options, bad_rows

    def read_document(self, data: bytes) -> Iterator[PlacedRecord]:
        """Find the array of records in a JSON document, and return each record with its place."""
        check_value_limit(self._path, data)
        plural = self._layout.plural
        try:
            arrays = arrays_of_objects(data)
            keys = self._choose_array(arrays)
            document = parse_without_array(data, arrays[keys])
        except JsonError as error:
            remedy = (
                "If it has one object on each line, give it the suffix .jsonl."
                if "trailing char" in str(error)
                else "Correct it there."
            )
            raise RubricateError(f"{self._path}: is not valid JSON: {error}. {remedy}") from None
        self._check_choice(keys, arrays, document)
        is_strict = keys == (plural,) and not self._options.maps
        if is_strict and (unknown := [key for key in document if key != plural]):
            if not self._layout.is_lenient:
                remedy = f"Keep only '{plural}', or give a {Option.MAP} to have the file read like a table."
                raise RubricateError(f"{self._path}: the key {quote(unknown[0])} is unknown. {remedy}")
            is_strict = False
        if len(records := unparsed_members(arrays[keys])) > MAX_RECORDS:
            raise over_limit(self._path, MAX_RECORDS, plural)
        array_name = plural if self._layout.is_lenient and len(keys) < 2 else ".".join(keys) or plural
        unparsed = deque((f"{array_name}[{index}]", record) for index, record in enumerate(records))
        return self._read_strictly(unparsed) if is_strict else self._read_as_table(unparsed)

    def read_lines(self, data: bytes) -> Iterator[PlacedRecord]:
        """Return each record of a JSON Lines file with its place."""
        check_value_limit(self._path, data)
        lines = ((f"line {number}", line) for number, line in enumerate(io.BytesIO(data), 1) if line.strip())
        unparsed = deque(islice(lines, MAX_RECORDS + 1))
        if len(unparsed) > MAX_RECORDS:
            raise over_limit(self._path, MAX_RECORDS, self._layout.plural)
        if not unparsed:
            raise RubricateError(f"{self._path}: is empty. Write one JSON object on each line.")
        is_strict = not (self._options.maps or self._layout.takes_any)
        return self._read_strictly(unparsed) if is_strict else self._read_as_table(unparsed)

    def read_rows(self, rows: Rows) -> Iterator[PlacedRecord]:
        """Return each of these records with its place, as if a file held them in a JSON array."""
        self._layout.inspect(rows.headings)
        kept = ((position, each) for position, each in enumerate(rows.records) if position not in rows.left_out)
        unparsed = deque((place_in_rows(position), json.dumps(each).encode()) for position, each in kept)
        return self._read_as_table(unparsed, rows.headings)

    def _choose_array(self, arrays: dict[KeyPath, Raw]) -> KeyPath:
        """Return the key path of the array of records. Raise if there is none, or if the choice is ambiguous.

        The top-level key `layout.plural` is tried first, then a usual name such as `data`, then any non-empty array,
        and last an empty one.
        """
        plural = self._layout.plural
        if (plural,) in arrays:
            return (plural,)
        usual = [keys for keys in arrays if keys and keys[-1] in _USUAL_NAMES]
        candidates = usual or [keys for keys, array in arrays.items() if not is_empty(array)] or list(arrays)
        if len(candidates) == 1:
            return candidates[0]
        if candidates:
            names = first_few([quote(".".join(keys)) for keys in candidates])
            raise RubricateError(f"{self._path}: has several arrays of records: {names}. Rename one to '{plural}'.")
        raise RubricateError(f'{self._path}: holds no array of records. Write {{"{plural}": [{{...}}, ...]}}.')

    def _check_choice(self, keys: KeyPath, arrays: dict[KeyPath, Raw], document: Any) -> None:
        """Raise if the chosen array seems to be a field of a single record, and warn if other arrays go unread."""
        layout = self._layout
        if keys and keys[-1] not in (layout.plural, *_USUAL_NAMES) and len(document) > 1 and layout.id in document:
            raise RubricateError(f"{self._path}: seems to be one record. Put it in an array: [{{...}}].")
        if any(other != keys and not is_empty(array) for other, array in arrays.items()):
            self._options.notice(f"{self._path} has several arrays. Only {quote('.'.join(keys))} was read.")

    def _read_strictly(self, unparsed: _Unparsed) -> Iterator[PlacedRecord]:
        """Yield each parsed record with its place, and its keys unchanged.

        If the first lacks required fields and has unknown ones, the file may be another program's export, so column
        maps are suggested.
        """
        records, layout = self._parse_each(unparsed), self._layout
        for place, first in islice(records, 1):
            missing = [name for name in layout.required if name not in first]
            if missing and first.keys() - layout.fields.keys():
                rest = list(records)  # a suggestion must suit every record
                self._suggest_maps([(place, first), *rest], missing)
                records = iter(rest)
            yield place, first
        yield from records

    def _suggest_maps(self, records: list[PlacedRecord], missing: list[str]) -> None:
        """Add a column map for each missing field to `BadRows.advice`."""
        table = Table.from_records(records[0][0], records)
        used = [index for index, heading in enumerate(table.headings) if heading in self._layout.fields]
        self._bad_rows.advice += missing_column_problems(self._path, table, self._layout, missing, used, self._options)

    def _read_as_table(self, unparsed: _Unparsed, headings: Sequence[str] = ()) -> Iterator[PlacedRecord]:
        """Yield the records with their keys matched to fields as a table's headings are.

        Where there is no column map, a record that is already valid is kept as it is, with its nulls and its spacing.
        """
        valid = {} if self._options.maps else {place: record for place, record in unparsed if self._is_valid(record)}
        if len(valid) == len(unparsed):
            valid.clear()
            yield from self._parse_each(unparsed)
            return
        table = Table.from_records(unparsed[0][0], self._parse_each(unparsed), headings)
        if not table.rows:
            return
        for place, record in table_records(self._path, table, self._layout, self._options, self._bad_rows):
            yield place, self._parse_record(valid.pop(place)) if place in valid else record

    def _is_valid(self, data: bytes) -> bool:
        """Return whether an unparsed record fits the schema without being read as a row of an input table."""
        with suppress(JsonError, SchemaMismatchError, ExpressionError):
            record = self._parse_record(data)
            if isinstance(record, dict) and self._layout.id in record and "" not in record:  # a table names that column
                self._layout.validator.validate(record)
                return True
        return False

    def _parse_each(self, unparsed: _Unparsed) -> Iterator[tuple[str, Tree]]:
        """Yield each parsed record with its place, emptying `unparsed`. Invalid JSON or a non-object is a bad row."""
        while unparsed:
            place, data = unparsed.popleft()
            try:
                record = self._parse_record(data)
            except JsonError as error:
                # The parser counts from the record's start, which only on a line of its own is a place in the file.
                is_line = place.startswith("line ")
                cause = str(error).replace("line 1 ", "") if is_line else _POSITION.sub("", str(error))
                self._bad_rows.add(place, None, f"is not valid JSON: {cause}. Correct it.")
                continue
            if isinstance(record, dict):
                yield place, record
            else:
                self._bad_rows.add(place, None, "must be an object.", quote(record))

    def _parse_record(self, data: bytes) -> Any:
        """Parse one record. If the layout is lenient, an integer id becomes text."""
        record, layout = parse_json(data.rstrip()), self._layout
        if layout.is_lenient and isinstance(record, dict) and type(record.get(layout.id)) is int:
            record[layout.id] = str(record[layout.id])  # as the same cell of a table would be
        return record
