"""Decode a ledger's lines as small records that hold only the fields asked for."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterator
from operator import attrgetter
from pathlib import Path
from types import GenericAlias
from typing import Annotated, Any, Literal

import msgspec

from engine.errors import count
from engine.monitor.lines import MAX_LINE_CHARACTERS, TOO_LONG, whole_lines
from engine.spec.ledger import Source, as_text
from engine.spec.ledger_checks import even_out
from engine.trees import Tree, unflatten

Record = Any
"""A struct that is made for its source. Read it with `Reader.values`."""

_Text = Annotated[str, msgspec.Meta(min_length=1)] | None
_Stamp = str | int | float | None
_LINES_NAMED = 10
_NOT_AN_OBJECT = "that held no JSON object"
_OVER_THE_LIMIT = f"of more than {MAX_LINE_CHARACTERS:,} characters"


class Reader:
    """A usual line decodes straight into a struct. Any other is mended field by field, or skipped."""

    def __init__(self, source: Source, *, with_dates: bool) -> None:
        self.skipped = Counter[str]()
        """By cause."""
        self.left_out = 0
        """The records that the source's `where` does not admit."""
        self._first_skipped: dict[str, list[int]] = defaultdict(list)
        self._source = source
        self._attributes: dict[str, str] = {}
        fields = [source.outcome, *source.text_fields, *([source.date] if with_dates else [])]
        self._layout = unflatten({tuple(field.split(".")): None for field in sorted(fields, key=len)})
        self._type = self._struct(self._layout, "", "")
        self._line_decoder = msgspec.json.Decoder(self._type)
        self._array_decoder: msgspec.json.Decoder[list[Record]] = msgspec.json.Decoder(GenericAlias(list, self._type))

    def batches(self, path: Path) -> Iterator[list[Record]]:
        first = 1
        for lines in whole_lines(path):
            amount = lines.count("\n") + 1
            records = self._decode_together(lines)
            yield self._admitted(records if len(records) == amount else self._decode_each(lines, first))
            first += amount

    def values(self, field: str, records: list[Record]) -> list[Any]:
        return list(map(attrgetter(self._attributes[field]), records))

    def keys(self, records: list[Record]) -> list[object]:
        """A record with none of the identifying fields gets a key that no other has."""
        if not self._source.key:
            return [object() for _ in records]
        keys: list[object] = list(map(attrgetter(*(self._attributes[field] for field in self._source.key)), records))
        if None not in self.values(self._source.identity[0], records):
            return keys
        identities = zip(*(self.values(field, records) for field in self._source.identity), strict=True)
        return [object() if set(parts) == {None} else key for key, parts in zip(keys, identities, strict=True)]

    def remarks(self) -> Iterator[str]:
        for cause, numbers in self._first_skipped.items():
            places = ", ".join(f"{self._source.file}:{number}" for number in numbers)
            more = " and more" if self.skipped[cause] > len(numbers) else ""
            yield f"Skipped {count(self.skipped[cause], 'line')} {cause}: {places}{more}."

    def _admitted(self, records: list[Record]) -> list[Record]:
        kept = records
        for name, allowed in self._source.where.items():
            pairs = zip(kept, self.values(name, kept), strict=True)
            kept = [record for record, value in pairs if as_text(value) in allowed]
        self.left_out += len(records) - len(kept)
        return kept

    def _decode_together(self, lines: str) -> list[Record]:
        """As one JSON array, which is quickest. An unusual line spoils it."""
        try:
            return self._array_decoder.decode("[" + lines.replace("\n", ",") + "]")
        except (ValueError, RecursionError):
            return []

    def _decode_each(self, lines: str, first: int) -> list[Record]:
        records = []
        for number, line in enumerate(lines.split("\n"), first):
            try:
                records.append(self._line_decoder.decode(line))
            except (ValueError, RecursionError):
                if (parsed := _parse(line)) is not None:
                    records.append(self._mend(parsed, self._type, self._layout, top=True))
                elif line.lstrip("\ufeff").strip():
                    self._skip(number, _OVER_THE_LIMIT if line == TOO_LONG else _NOT_AN_OBJECT)
        return records

    def _skip(self, number: int, cause: str) -> None:
        self.skipped[cause] += 1
        if self.skipped[cause] <= _LINES_NAMED:
            self._first_skipped[cause].append(number)

    def _struct(self, layout: Tree, field_prefix: str, attribute_prefix: str) -> Any:
        members: list[tuple[str, Any, Any]] = []
        for index, (key, nested) in enumerate(layout.items()):
            field, attribute = field_prefix + key, f"f{index}"
            self._attributes[field] = attribute_prefix + attribute
            if nested:
                inner = self._struct(nested, f"{field}.", f"{attribute_prefix}{attribute}.")
                members.append((attribute, inner, inner()))
            elif field == self._source.outcome:
                known = bool if self._source.is_boolean else Literal.__getitem__(tuple(self._source.outcomes))
                members.append((attribute, known, self._source.absent_outcome))
            else:
                members.append((attribute, _Text if field in self._source.text_fields else _Stamp, None))
        names = {f"f{index}": key for index, key in enumerate(layout)}
        return msgspec.defstruct("Record", members, rename=names, frozen=True, gc=False)

    def _mend(self, parsed: Any, kind: Any, layout: Tree, *, top: bool) -> Record:
        values = []
        for (key, nested), default in zip(layout.items(), kind.__struct_defaults__, strict=True):
            if not isinstance(parsed, dict) or key not in parsed:
                values.append(default)
            elif nested:
                values.append(self._mend(parsed[key], type(default), nested, top=False))
            elif (text := as_text(parsed[key])) and top and key == self._source.outcome:
                values.append(self._source.outcome_named(even_out(text)))
            else:
                values.append(text)
        return kind(*values)


def _parse(line: str) -> Tree | None:
    try:
        parsed = json.loads(line.lstrip("\ufeff"), strict=False)
    except (ValueError, RecursionError):
        return None
    return parsed if isinstance(parsed, dict) else None
