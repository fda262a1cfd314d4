"""Records in JSON and JSON Lines. Our own layout is strict, and any other is read like a table."""

import io
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import Any

from msgspec import Raw

from engine.errors import ExpressionError, RubricateError, first_few, quote
from engine.files.json_arrays import around, arrays_of_objects, is_empty, members, require_few_values
from engine.files.limits import MAX_RECORDS, over_limit
from engine.files.strict_json import JsonError, parse_json
from engine.inputs.bad_rows import BadRows
from engine.inputs.layout import Layout
from engine.inputs.options import ReadOptions
from engine.inputs.tables.records import table_records
from engine.inputs.tables.suggestions import missing_columns
from engine.inputs.tables.table import Placed, Table
from engine.spec.models import SchemaMismatchError
from engine.trees import KeyPath, Tree

_USUAL_NAMES = ("articles", "data", "entries", "items", "records", "results", "rows")
_Unparsed = deque[tuple[str, bytes]]
"""Each record with its place. It is let go once it is read, so that the next can reuse its memory."""


class JsonRecords:
    def __init__(self, path: Path, layout: Layout, options: ReadOptions, bad_rows: BadRows) -> None:
        self._path, self._layout, self._options, self._bad_rows = path, layout, options, bad_rows

    def in_document(self, data: bytes) -> Iterator[Placed]:
        require_few_values(self._path, data)
        plural = self._layout.plural
        try:
            arrays = arrays_of_objects(data)
            keys = self._chosen(arrays)
            document = around(data, arrays[keys])
        except JsonError as error:
            remedy = (
                "If it holds an object a line, name it .jsonl."
                if "trailing char" in str(error)
                else "Correct it there."
            )
            raise RubricateError(f"{self._path}: is not valid JSON: {error}. {remedy}") from None
        self._doubt(keys, arrays, document)
        is_strict = keys == (plural,) and not self._options.maps
        if is_strict and (unknown := [key for key in document if key != plural]):
            if not self._layout.is_lenient:
                remedy = f"Keep only '{plural}', or give a --map to have the file read like a table."
                raise RubricateError(f"{self._path}: the key {quote(unknown[0])} is unknown. {remedy}")
            is_strict = False
        if len(records := members(arrays[keys])) > MAX_RECORDS:
            raise over_limit(self._path, MAX_RECORDS, plural)
        name = plural if self._layout.is_lenient and len(keys) < 2 else ".".join(keys) or plural
        unparsed = deque((f"{name}[{index}]", record) for index, record in enumerate(records))
        return self._strictly(unparsed) if is_strict else self._like_a_table(unparsed)

    def in_lines(self, data: bytes) -> Iterator[Placed]:
        require_few_values(self._path, data)
        lines = ((f"line {number}", line) for number, line in enumerate(io.BytesIO(data), 1) if line.strip())
        unparsed = deque(islice(lines, MAX_RECORDS + 1))
        if len(unparsed) > MAX_RECORDS:
            raise over_limit(self._path, MAX_RECORDS, self._layout.plural)
        if not unparsed:
            raise RubricateError(f"{self._path}: is empty. Write one JSON object a line.")
        return self._like_a_table(unparsed) if self._options.maps else self._strictly(unparsed)

    def _chosen(self, arrays: dict[KeyPath, Raw]) -> KeyPath:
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

    def _doubt(self, keys: KeyPath, arrays: dict[KeyPath, Raw], document: Any) -> None:
        layout = self._layout
        if keys and keys[-1] not in (layout.plural, *_USUAL_NAMES) and len(document) > 1 and layout.id in document:
            raise RubricateError(f"{self._path}: seems to be one record. Put it in an array: [{{...}}].")
        if any(other != keys and not is_empty(array) for other, array in arrays.items()):
            self._options.notice(f"{self._path} has several arrays. Only {quote('.'.join(keys))} was read.")

    def _strictly(self, unparsed: _Unparsed) -> Iterator[Placed]:
        for index, (place, record) in enumerate(self._parsed(unparsed)):
            if index == 0:
                self._advise(Table.of_records(place, [(place, record)]))
            yield place, record

    def _advise(self, first: Table) -> None:
        """Its faults may be those of an export that needs a map."""
        layout, headings = self._layout, first.headings
        missing = [name for name in layout.required if name not in headings]
        used = [index for index, heading in enumerate(headings) if heading in layout.fields]
        if missing and len(used) < len(headings):
            self._bad_rows.advice += missing_columns(self._path, first, layout, missing, used)

    def _like_a_table(self, unparsed: _Unparsed) -> Iterator[Placed]:
        """A record that is valid as it stands is taken so, with its nulls and its spacing."""
        valid = {} if self._options.maps else {place: record for place, record in unparsed if self._is_valid(record)}
        if len(valid) == len(unparsed):
            valid.clear()
            yield from self._parsed(unparsed)
            return
        table = Table.of_records(unparsed[0][0], self._parsed(unparsed))
        if not table.rows:
            return
        for place, record in table_records(self._path, table, self._layout, self._options, self._bad_rows):
            yield place, self._record(valid.pop(place)) if place in valid else record

    def _is_valid(self, data: bytes) -> bool:
        with suppress(JsonError, SchemaMismatchError, ExpressionError):
            self._layout.validator.validate(self._record(data))
            return True
        return False

    def _parsed(self, unparsed: _Unparsed) -> Iterator[tuple[str, Tree]]:
        while unparsed:
            place, data = unparsed.popleft()
            try:
                record = self._record(data)
            except JsonError as error:
                # The parser counts from the record's start, which only on a line of its own is a place in the file.
                is_line = place.startswith("line ")
                cause = str(error).replace("line 1 ", "") if is_line else str(error).partition(" at line ")[0]
                self._bad_rows.add(place, None, f"is not valid JSON: {cause}. Correct it.")
                continue
            if isinstance(record, dict):
                yield place, record
            else:
                self._bad_rows.add(place, None, "must be an object.", quote(record))

    def _record(self, data: bytes) -> Any:
        record, layout = parse_json(data.rstrip()), self._layout
        if layout.is_lenient and isinstance(record, dict) and type(record.get(layout.id)) is int:
            record[layout.id] = str(record[layout.id])  # as the same cell of a table would be
        return record
