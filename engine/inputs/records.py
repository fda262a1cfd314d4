"""Read rows in memory, or a file or a folder in any supported format, as valid records with distinct ids."""

import json
import os
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import IO

from engine.errors import ExpressionError, RubricateError, quote
from engine.files.delimited import delimited_rows
from engine.files.limits import MAX_FILE_BYTES, MAX_RECORD_CHARACTERS
from engine.files.parquet import PARQUET
from engine.files.reading import open_limited, read_as_utf8
from engine.files.text import AUTO_DETECT, encoding_of, open_as_text
from engine.inputs.bad_rows import BadRows, place_with_id
from engine.inputs.cells.ids import duplicate_remedy
from engine.inputs.formats.documents import DOCUMENT_READERS
from engine.inputs.formats.folders import folder_table
from engine.inputs.formats.json_records import JsonRecords
from engine.inputs.formats.parquet import parquet_rows
from engine.inputs.layout import Layout
from engine.inputs.options import ReadOptions
from engine.inputs.source import Rows, Source
from engine.inputs.tables.matching import header_fit
from engine.inputs.tables.records import table_records
from engine.inputs.tables.table import PlacedRecord, Table
from engine.spec.models import SchemaMismatchError

_ZIP, _OLD_WORKBOOK = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"
_TABLE_SUFFIXES = (".csv", ".tsv")
_UNSUPPORTED_SUFFIXES = (".doc", ".ods", ".numbers", ".gz", ".zip")
_FORMATS = (
    "CSV, TSV, xlsx, JSON, JSON Lines, RSS, Atom, and a folder with a .md, .txt, .pdf or .docx file for each item. "
    "With an extra, it also reads Parquet"
)


def read_records(path: Source, layout: Layout, options: ReadOptions, bad_rows: BadRows) -> Iterator[PlacedRecord]:
    """Yield each valid record with its place. Add one that is invalid, too long or a duplicate id to `bad_rows`.

    Read to the end, and call `bad_rows.raise_or_skip`, before using any of them.
    """
    places: dict[str, str] = {}
    for place, given in unchecked_records(path, layout, options, bad_rows):
        item_id = given.get(layout.id)
        if len(json.dumps(given, ensure_ascii=False, separators=(",", ":"))) > MAX_RECORD_CHARACTERS:
            bad_rows.add(place, item_id, f"is over the limit of {MAX_RECORD_CHARACTERS:,} characters. Shorten it.")
            continue
        try:
            record = layout.validator.validate(given)
        except ExpressionError as error:
            raise RubricateError(f"{path}: {place_with_id(place, item_id)}: {error}") from None
        except SchemaMismatchError as error:
            for fault in error.faults:
                bad_rows.add(place, item_id, f"{fault.field} {fault.cause}".strip(), fault.found)
            continue
        if (first := places.setdefault(record[layout.id], place)) == place:
            yield place, record
        else:
            remedy = duplicate_remedy(record[layout.id])
            bad_rows.add(place, item_id, f"duplicate {layout.id} {quote(item_id)}, first in {first}. {remedy}")


def unchecked_records(path: Source, layout: Layout, options: ReadOptions, bad_rows: BadRows) -> Iterable[PlacedRecord]:
    """Return the records of a file or a folder with their places, without validating them against the schema.

    A row that cannot be made into a record, such as a line of invalid JSON, is added to `bad_rows`.
    """
    if isinstance(path, Rows):
        return JsonRecords(path, layout, options, bad_rows).read_rows(path)
    if os.path.isdir(path):  # noqa: PTH112, since Path.is_dir can raise
        table = folder_table(path, options, bad_rows)
    else:
        with open_limited(path, MAX_FILE_BYTES) as file:
            kind = _detect_format(path, file)
            if kind == PARQUET:
                return JsonRecords(path, layout, options, bad_rows).read_rows(parquet_rows(path, file))
            if kind in (".json", ".jsonl"):
                records = JsonRecords(path, layout, options, bad_rows)
                read = records.read_document if kind == ".json" else records.read_lines
                return read(read_as_utf8(path, file, options.encoding, options.notice))
            table = _read_table(path, file, kind, layout, options, bad_rows)
    return table_records(path, table, layout, options, bad_rows) if table.headings else ()


def _detect_format(path: Path, file: IO[bytes]) -> str:
    """Return the file's format as a suffix, such as ".csv". Raise if the format is not supported.

    A zip signature means a workbook, even under a suffix such as .csv. Next a known suffix decides, and then the first
    character: a brace or a bracket for JSON, and `<` for XML. Anything else is taken for CSV.
    """
    start, suffix = file.read(1024), path.suffix.lower()
    file.seek(0)
    if suffix in DOCUMENT_READERS:
        raise RubricateError(f"{path}: is a single document. Put it in a folder, and name the folder.")
    if suffix in _UNSUPPORTED_SUFFIXES and not (suffix == ".zip" and b"[Content_Types]" in start):
        raise RubricateError(f"{path}: is in a format that Rubricate cannot read. It reads {_FORMATS}.")
    if start.startswith(_OLD_WORKBOOK):
        raise RubricateError(f"{path}: is an old or encrypted workbook. Save it as xlsx with no password, or as CSV.")
    if start.startswith(_ZIP) or suffix == ".xlsx":
        return ".xlsx"
    if suffix in (".json", ".jsonl", ".ndjson", PARQUET, *_TABLE_SUFFIXES):
        return suffix.replace("ndjson", "jsonl")
    opening = start.decode(encoding_of(start, AUTO_DETECT), "replace").lstrip()[:1]
    if opening == "{" or (opening == "[" and suffix != ".md"):  # Markdown may open with a link
        return ".json"
    return ".xml" if opening == "<" else ".csv"


def _read_table(
    path: Path, file: IO[bytes], kind: str, layout: Layout, options: ReadOptions, bad_rows: BadRows
) -> Table:
    """Read a feed, a workbook or delimited text as a table. Raise if the file does not seem to hold one."""
    fit, notice = header_fit(layout, options.maps), options.notice
    if kind == ".xml":
        from engine.inputs.formats.feeds import feed_table

        if (feed := feed_table(path, file, options.encoding, notice)) is None:
            raise RubricateError(f"{path}: is XML or HTML, but not an RSS or Atom feed. Rubricate reads {_FORMATS}.")
        return feed
    if kind == ".xlsx":
        from engine.inputs.formats.workbook import best_sheet

        rows = best_sheet(path, file, fit, len(layout.required), notice)
        table = Table.from_rows(path, rows, fit, bad_rows, notice)
    else:
        with open_as_text(path, file, options.encoding, notice, newline="") as text:
            table = Table.from_rows(path, delimited_rows(path, text, fit, notice), fit, bad_rows, notice)
    is_wide_enough = len(table.headings) > 1 or layout.takes_any  # a single column of texts can be numbered
    may_be_a_table = is_wide_enough and table.headings and (kind == ".xlsx" or path.suffix.lower() in _TABLE_SUFFIXES)
    if not (fit(list(table.headings)) or may_be_a_table):
        cause = f"has no header row that names the columns {', '.join(layout.required)}"
        raise RubricateError(f"{path}: {cause}. Rubricate reads {_FORMATS}.")
    return table
