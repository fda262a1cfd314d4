"""Decode a ledger's lines as small records that hold only the fields asked for."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import compress
from pathlib import Path
from types import GenericAlias
from typing import Annotated, Any, Literal, TypeAlias

import msgspec
from msgspec.structs import astuple

from engine.errors import count
from engine.monitor.lines import MAX_LINE_CHARACTERS, TOO_LONG, whole_lines
from engine.spec.checks.ledger import even_out
from engine.spec.ledger import LedgerSource, as_text
from engine.trees import Tree, unflatten

Record = Any
"""A record is a struct whose type is made at run time, from the fields that its source names."""
Batch = dict[str, Sequence[Any]]
"""A batch holds some records by column: each field's dotted name maps to its values."""

_Layout: TypeAlias = Mapping[str, "_Layout | None"]
"""A layout names the fields to read. A field that is an object has a layout of its own, and any other has None."""
_Text = Annotated[str, msgspec.Meta(min_length=1)] | None
_Stamp = str | int | float | None
_LINES_NAMED = 10
_NOT_AN_OBJECT = "that held no JSON object"
_OVER_THE_LIMIT = f"of more than {MAX_LINE_CHARACTERS:,} characters"


class LedgerReader:
    """A reader of one source's ledger, which also counts the lines that it could not use.

    A usual line decodes straight into a struct. Any other is converted field by field, or else skipped.
    """

    def __init__(self, source: LedgerSource, *, with_dates: bool) -> None:
        """Set up a reader. Only `with_dates` does it read each record's date."""
        self.skipped = Counter[str]()
        """This counts the skipped lines by cause."""
        self.left_out = 0
        """This counts the records that the source's `where` does not admit."""
        self._first_skipped: dict[str, list[int]] = defaultdict(list)
        self._source = source
        fields = [source.outcome, *source.text_fields, *([source.date] if with_dates else [])]
        self._layout: _Layout = unflatten({tuple(field.split(".")): None for field in sorted(fields, key=len)})
        self._type = self._record_type(self._layout, "")
        self._line_decoder = msgspec.json.Decoder(self._type)
        self._array_decoder: msgspec.json.Decoder[list[Record]] = msgspec.json.Decoder(GenericAlias(list, self._type))

    def batches(self, path: Path) -> Iterator[Batch]:
        """Yield the file's records in batches, without those that the source's `where` leaves out."""
        first_line = 1
        for lines in whole_lines(path):
            array, amount = _as_array(lines)
            records = self._decode_together(array)
            if len(records) != amount:
                records = self._decode_each(lines, first_line)
            first_line += amount
            if records:
                yield self._apply_where(_by_field(records, self._layout))

    def remarks(self) -> Iterator[str]:
        """Yield a sentence for each cause of skipped lines, with the numbers of the first few."""
        for cause, numbers in self._first_skipped.items():
            places = ", ".join(f"{self._source.file}:{number}" for number in numbers)
            more = " and more" if self.skipped[cause] > len(numbers) else ""
            yield f"Skipped {count(self.skipped[cause], 'line')} {cause}: {places}{more}."

    def _apply_where(self, batch: Batch) -> Batch:
        """Return the batch without the records that the source's `where` leaves out, and count those."""
        for field, allowed in self._source.where.items():
            is_kept = [as_text(value) in allowed for value in batch[field]]
            self.left_out += is_kept.count(False)
            batch = {name: list(compress(values, is_kept)) for name, values in batch.items()}
        return batch

    def _decode_together(self, array: bytes) -> list[Record]:
        """Decode a JSON array of lines in one call, which is quickest. Return [] unless all fit the struct."""
        try:
            return self._array_decoder.decode(array)
        except (ValueError, RecursionError):
            return []

    def _decode_each(self, lines: str, first_line: int) -> list[Record]:
        """Decode the lines one at a time. Coerce an object that does not fit the struct, and skip any other line.

        Skipped lines are counted, unless they are blank.
        """
        records = []
        for number, line in enumerate(lines.split("\n"), first_line):
            try:
                records.append(self._line_decoder.decode(line))
            except (ValueError, RecursionError):
                if (parsed := _parse(line)) is not None:
                    records.append(self._coerce(parsed, self._type, self._layout, top=True))
                elif line.lstrip("\ufeff").strip():
                    self._skip(number, _OVER_THE_LIMIT if line == TOO_LONG else _NOT_AN_OBJECT)
        return records

    def _skip(self, number: int, cause: str) -> None:
        """Count a skipped line, and keep its number if it is among the first few with this cause."""
        self.skipped[cause] += 1
        if self.skipped[cause] <= _LINES_NAMED:
            self._first_skipped[cause].append(number)

    def _record_type(self, layout: _Layout, prefix: str) -> Any:
        """Define the struct type that holds a layout's fields. `prefix` is the dotted path to a nested layout."""
        members: list[tuple[str, Any, Any]] = []
        for index, (key, nested) in enumerate(layout.items()):
            field, attribute = prefix + key, f"f{index}"
            if nested:
                inner = self._record_type(nested, f"{field}.")
                members.append((attribute, inner, inner()))
            elif field == self._source.outcome:
                known = bool if self._source.is_boolean else Literal.__getitem__(tuple(self._source.outcomes))
                members.append((attribute, known, self._source.absent_outcome))
            else:
                members.append((attribute, _Text if field in self._source.text_fields else _Stamp, None))
        names = {f"f{index}": key for index, key in enumerate(layout)}
        return msgspec.defstruct("Record", members, rename=names, frozen=True, gc=False)

    def _coerce(self, parsed: Any, record_type: Any, layout: _Layout, *, top: bool) -> Record:
        """Build a record from JSON that did not fit its struct. Values become text, and missing fields get defaults.

        In the outermost object, which `top` marks, the outcome field is also normalised by `even_out`, and becomes a
        boolean if the source's outcomes are true and false.
        """
        values = []
        for (key, nested), default in zip(layout.items(), record_type.__struct_defaults__, strict=True):
            if not isinstance(parsed, dict) or key not in parsed:
                values.append(default)
            elif nested:
                values.append(self._coerce(parsed[key], type(default), nested, top=False))
            elif (text := as_text(parsed[key])) and top and key == self._source.outcome:
                values.append(self._source.outcome_named(even_out(text)))
            else:
                values.append(text)
        return record_type(*values)


def _by_field(records: Sequence[Record], layout: _Layout, prefix: str = "") -> Batch:
    """Turn records into a batch of columns, with a column for each nested field too."""
    batch: Batch = {}
    columns = zip(*map(astuple, records), strict=True)
    for (key, nested), values in zip(layout.items(), columns, strict=True):
        batch[prefix + key] = values
        if nested:
            batch |= _by_field(values, nested, f"{prefix}{key}.")
    return batch


def _as_array(lines: str) -> tuple[bytes, int]:
    """Return the lines as the bytes of one JSON array, and the number of lines."""
    plain = lines.encode(errors="surrogatepass")
    members = plain.replace(b"\n", b"\n,")
    return b"[%b]" % members, len(members) - len(plain) + 1


def _parse(line: str) -> Tree | None:
    """Parse a line as a JSON object, allowing a BOM and raw control characters. Return None if it is not one."""
    try:
        parsed = json.loads(line.lstrip("\ufeff"), strict=False)
    except (ValueError, RecursionError):
        return None
    return parsed if isinstance(parsed, dict) else None
