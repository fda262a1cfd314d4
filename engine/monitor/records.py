"""Stream a JSON Lines file as small records that hold only the fields asked for."""

import io
import json
from collections.abc import Callable, Iterator
from operator import attrgetter
from pathlib import Path
from typing import Annotated, Any, Literal

import msgspec

from engine.errors import RubricateError
from engine.files.reading import MEGABYTE
from engine.files.text import UTF_8, encoding_of
from engine.spec.ledger import Source
from engine.spec.ledger_checks import even_out
from engine.trees import Tree, unflatten

_Text = Annotated[str, msgspec.Meta(min_length=1)] | None
_LINES_NAMED = 10


class Reader:
    """A usual line decodes straight into a struct. Any other is mended field by field, or skipped."""

    def __init__(self, source: Source, fields: list[str]) -> None:
        self.skipped = 0
        self.skipped_lines: list[int] = []
        self._source = source
        self._attributes: dict[str, str] = {}
        self._layout = unflatten({tuple(field.split(".")): None for field in sorted(fields, key=len)})
        self._type = self._struct(self._layout, "", "")
        self._decode = msgspec.json.Decoder(self._type).decode

    def getter(self, *fields: str) -> Callable[[Any], Any]:
        return attrgetter(*(self._attributes[field] for field in fields))

    def batches(self, path: Path) -> Iterator[list[Any]]:
        try:
            with path.open("rb") as file:
                encoding, first = encoding_of(file.peek()[:4]), 1
                # A stray byte must neither stop the reading, nor make two names one.
                stream = io.TextIOWrapper(file, encoding, "surrogateescape" if encoding == UTF_8 else "replace")
                while lines := stream.readlines(MEGABYTE):
                    yield self._decode_all(lines, first)
                    first += len(lines)
        except FileNotFoundError:
            return
        except OSError as error:
            raise RubricateError(f"{path}: cannot be read: {error.strerror}. Check the file.") from None

    def _decode_all(self, lines: list[str], first: int) -> list[Any]:
        records, decode = [], self._decode
        for number, line in enumerate(lines, first):
            try:
                records.append(decode(line))
            except (ValueError, RecursionError):
                if not (line := line.lstrip("\ufeff")).strip():
                    continue
                if (parsed := _parse(line)) is not None:
                    records.append(self._mend(parsed, self._type, self._layout, top=True))
                    continue
                self.skipped += 1
                if len(self.skipped_lines) < _LINES_NAMED:
                    self.skipped_lines.append(number)
        return records

    def _struct(self, layout: Tree, field_prefix: str, attribute_prefix: str) -> Any:
        members: list[tuple[str, Any, Any]] = []
        for index, (key, nested) in enumerate(layout.items()):
            field, attribute = field_prefix + key, f"f{index}"
            self._attributes[field] = attribute_prefix + attribute
            if nested:
                inner = self._struct(nested, f"{field}.", f"{attribute_prefix}{attribute}.")
                members.append((attribute, inner, inner()))
            elif field == self._source.outcome:
                known = Literal.__getitem__(tuple(self._source.outcomes))
                members.append((attribute, known, self._source.absent_outcome))
            else:
                members.append((attribute, _Text, None))
        names = {f"f{index}": key for index, key in enumerate(layout)}
        return msgspec.defstruct("Record", members, rename=names, frozen=True, gc=False)

    def _mend(self, parsed: Any, kind: Any, layout: Tree, *, top: bool) -> Any:
        values = []
        for (key, nested), default in zip(layout.items(), kind.__struct_defaults__, strict=True):
            if not isinstance(parsed, dict) or key not in parsed:
                values.append(default)
            elif nested:
                values.append(self._mend(parsed[key], type(default), nested, top=False))
            elif (value := parsed[key]) is None or value == "":
                values.append(None)
            else:
                text = value if isinstance(value, str) else json.dumps(value)
                values.append(even_out(text) if top and key == self._source.outcome else text)
        return kind(*values)


def _parse(line: str) -> Tree | None:
    try:
        parsed = json.loads(line, strict=False)
    except (ValueError, RecursionError):
        return None
    return parsed if isinstance(parsed, dict) else None
