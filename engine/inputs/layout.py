"""What a file's records look like, and the headings under which a table may have their fields."""

import unicodedata
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from engine.spec.models import Validator
from engine.trees import Tree

_COMMON_HEADINGS = {
    "id": ["guid", "uuid"],
    "title": ["headline"],
    "url": ["url", "link", "permalink"],
    "date": ["date", "published", "publishedAt", "pubDate", "created_utc", "created_at"],
    "summary": ["summary", "description", "abstract", "excerpt", "text", "selftext", "body"],
}


@dataclass(frozen=True)
class Inspector:
    see: Callable[[str, dict[str, str]], None]
    """Given a row's place and all of its cells: by field, or else by heading."""
    is_our_sheet: bool
    """It needs no map, and the inspector tells the user of the columns that are not read."""


@dataclass(frozen=True)
class Layout:
    validator: Validator
    plural: str
    id: str
    aliases: Mapping[str, Sequence[str]] = field(default_factory=dict)
    roles: Mapping[str, str] = field(default_factory=dict)
    """By field: id, title, url, date or summary."""
    extra: str = ""
    """The object field that takes other columns. With none, they are left out."""
    unread: Sequence[str] = ()
    """Columns to leave out without a notice."""
    telltales: Sequence[str] = ()
    """Other headings that mark a row as the header."""
    takes_any: bool = False
    """Each other column is a field of its own."""
    is_lenient: bool = False
    """In JSON, an id may be a number, and other keys may stand beside the array of records."""
    gives_ids: bool = False
    """Its ids are new. One that refers to a record elsewhere is checked against that."""
    inspect: Callable[[Sequence[str]], Inspector | None] = lambda headings: None
    """Given a table's headings, it may ask to see the text of each row."""

    @cached_property
    def fields(self) -> Tree:
        return dict(self.validator.schema["properties"])

    @property
    def required(self) -> list[str]:
        return list(self.validator.schema.get("required", []))

    def common_headings(self, name: str) -> list[str]:
        """The likeliest first. An optional field has none, so that its absence changes no item."""
        return _COMMON_HEADINGS.get(self.roles.get(name, ""), []) if name in self.required else []

    @cached_property
    def by_heading(self) -> dict[str, str]:
        common = {heading_key(heading): name for name in self.roles for heading in self.common_headings(name)}
        aliased = {heading_key(alias): name for name, aliases in self.aliases.items() for alias in aliases}
        return common | aliased | {heading_key(name): name for name in self.fields}


def heading_key(heading: object) -> str:
    """What is left of a heading when case, spacing and punctuation are ignored."""
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKC", str(heading)[:200]).lower()))
