"""A field filled from other columns: `https://example.org/{number}`, `{body|title}`, `{source.name}`."""

import re
from typing import Self

from msgspec import Struct

from engine.errors import RubricateError, quote

_PIECE = re.compile(r"\{\{|\}\}|\{(?P<names>[^{}]*)\}|(?P<stray>[{}])|[^{}]+")


class ColumnMap(Struct, frozen=True):
    field: str
    parts: tuple[str | tuple[str, ...], ...]
    """Text as it stands, or the columns of which the first that is not blank goes there."""
    origin: str
    """The flag or the config's key, for messages."""
    is_optional: bool = False
    """It may be meant for another file, so one that lacks its columns is read without it."""

    @classmethod
    def parse(cls, field: str, template: str, source: str, *, is_optional: bool = False) -> Self:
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
    def slots(self) -> list[tuple[str, ...]]:
        return [part for part in self.parts if isinstance(part, tuple)]
