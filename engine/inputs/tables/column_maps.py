"""Parse column maps.

A column map fills a field from a template that names a table's columns in braces. Examples are
`https://example.org/{number}`, `{body|title}` and `{source.name}`. `{#}` is the row's number.
"""

import re
from typing import Self

from msgspec import Struct

from engine.errors import RubricateError, quote

ROW_NUMBER = "#"

_PIECE = re.compile(r"\{\{|\}\}|\{(?P<names>[^{}]*)\}|(?P<stray>[{}])|[^{}]+")


class ColumnMap(Struct, frozen=True):
    """A field, with the parsed template that fills it."""

    field: str
    parts: tuple[str | tuple[str, ...], ...]
    """Each part is literal text or a slot. A slot lists columns, and takes the first of them that is not blank."""
    origin: str
    """This names the option or the config's key that gave the map, for messages."""
    is_optional: bool = False
    """The map may be meant for another file, so a file that lacks its columns is read without it."""

    @classmethod
    def parse(cls, field: str, template: str, source: str, *, is_optional: bool = False) -> Self:
        """Parse a field's template, or raise if it is malformed. `source` says where the user gave it."""
        origin = f"{source} {quote(field)}"
        if re.search("[\ud800-\udfff]", field + template):
            raise RubricateError(f"{origin}: holds bytes that are not text. Type it in a UTF-8 terminal.")
        if not template.strip():
            raise RubricateError(f"{origin}: is blank. Name a column in braces, as in {{title}}.")
        parts: list[str | tuple[str, ...]] = []
        for piece in _PIECE.finditer(template):
            names = () if piece["names"] is None else tuple(name.strip() for name in piece["names"].split("|"))
            if piece["stray"] or not all(names):
                remedy = "Write {column} or {first|second}, and a brace twice to mean the brace itself."
                raise RubricateError(f"{origin}: {quote(piece[0])} names no column. {remedy}")
            parts.append(names or (piece[0][0] if piece[0] in ("{{", "}}") else piece[0]))
        return cls(field, tuple(parts), origin, is_optional)

    @property
    def names(self) -> list[str]:
        """Return every column that the template names, in order."""
        return [name for slot in self.slots for name in slot]

    @property
    def slots(self) -> list[tuple[str, ...]]:
        """Return the column names in each slot, or pair of braces: `{body|title}` gives `[("body", "title")]`."""
        return [part for part in self.parts if isinstance(part, tuple)]
