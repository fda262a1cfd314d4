"""Describe the records that a file should hold, and the headings under which a table may have their fields."""

import re
import unicodedata
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property, lru_cache

from engine.spec.models import Validator
from engine.trees import Tree

COMMON_HEADINGS = {
    "id": ["guid", "uuid"],
    "title": ["headline"],
    "url": ["url", "link", "permalink"],
    "date": ["date", "published", "publishedAt", "pubDate", "created_utc", "created_at"],
    "summary": ["summary", "description", "abstract", "excerpt", "text", "selftext", "body"],
}


@dataclass(frozen=True)
class RowInspector:
    """A callback that sees the text of every row of a table, including the columns that go into no field."""

    see: Callable[[str, dict[str, str]], None]
    """It is called with a row's place and all of its cells, each under its field's name or else its heading."""
    is_our_sheet: bool
    """Rubricate exported this sheet.

    Optional column maps do not apply to it, and the inspector is the one to report the columns that are not read.
    """


@dataclass(frozen=True)
class Layout:
    """The fields of the records that a file should hold, and the rules for finding them.

    `plural` is what the records are called, and `id` is the field that identifies one.
    """

    validator: Validator
    plural: str
    id: str
    aliases: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """These are the other headings that each field may have."""
    roles: Mapping[str, str] = field(default_factory=dict)
    """This gives the role of each field that has one: id, title, url, date or summary."""
    extra: str = ""
    """This object field takes the columns that match no field. If there is none, see `takes_any`."""
    unread: Sequence[str] = ()
    """These columns are left out without a notice."""
    header_hints: Sequence[str] = ()
    """These headings name no field, but still mark a row as the header."""
    takes_any: bool = False
    """With no `extra`, a column that matches no field becomes a field of its own, and is not left out."""
    is_lenient: bool = False
    """In JSON, an id may be a number, and there may be other keys beside the array of records."""
    gives_ids: bool = False
    """The file defines its ids, as a file of items does, so one that a spreadsheet has rounded is refused.

    A ratings file only refers to ids, which are checked against the items instead.
    """
    inspect: Callable[[Sequence[str]], RowInspector | None] = lambda headings: None
    """Given a table's headings, this may return an inspector that is to see each row."""

    @cached_property
    def fields(self) -> Tree:
        """Return each field's JSON Schema, by the field's name."""
        return dict(self.validator.schema["properties"])

    @property
    def required(self) -> list[str]:
        """Return the names of the fields that every record must have."""
        return list(self.validator.schema.get("required", []))

    def common_headings(self, name: str) -> list[str]:
        """Return the headings that exports often use for this field, the likeliest first, such as `link` for a URL.

        Only a required field with a role has any. An optional field must not be filled from a column by guesswork.
        """
        return COMMON_HEADINGS.get(self.roles.get(name, ""), []) if name in self.required else []

    @cached_property
    def field_by_heading(self) -> dict[str, str]:
        """Return the field that each known heading stands for, by its `heading_key`.

        In a clash, a field's name wins over an alias, and an alias over one of the `common_headings`.
        """
        common = {heading_key(heading): name for name in self.roles for heading in self.common_headings(name)}
        aliased = {heading_key(alias): name for name, aliases in self.aliases.items() for alias in aliases}
        return common | aliased | {heading_key(name): name for name in self.fields}


def heading_key(heading: object) -> str:
    """Normalise a heading to lower-case letters and digits, so that `Pub Date` and `pub_date` both give `pubdate`."""
    return _key_of(str(heading)[:200])


@lru_cache(maxsize=1024)  # many small inputs have the same headings
def _key_of(heading: str) -> str:
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKC", heading).lower()))


def heading_words(heading: str) -> list[str]:
    """Return a heading's words in lower case, so that `ResponseId` and `response_id` both give `response`, `id`."""
    return re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", heading[:200]).lower())
