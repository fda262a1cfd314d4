"""Tell what kind of evidence a field's value is, and give it as plain text."""

import re
import textwrap
from typing import Any

from engine.domain.conversations import ToolCall, ToolResult, messages_in
from engine.errors import shorten
from engine.inputs.cells.values import as_text, as_written
from engine.spec.shown_fields import ShownFields
from engine.trees import Tree, scalars

_WORDS = re.compile(r"[^\W\d_]{2}\W* +\S|[^\x00-\u2e7f]{4}")  # the second, for scripts that use no spaces
_MACHINE_MADE_ID = re.compile(r"[0-9a-f]{20}|[0-9a-f]{8}(?:-[0-9a-f]{4}){3}", re.IGNORECASE)
_HEADING_CHARACTERS = 80


def is_passage(value: Any) -> bool:
    """Return whether a value is there to be read, as a sentence or a conversation is, and a key or a number is not."""
    return bool(messages_in(value)) or any(isinstance(each, str) and _WORDS.search(each) for each in scalars(value))


def without_roles(fields: Tree, shown: ShownFields) -> Tree:
    """Return the fields other than the id, title, date, address and checklist, which have places of their own."""
    roles = shown.roles
    elsewhere = (roles.id, roles.title, roles.date, roles.url, shown.checklist_field)
    return {name: value for name, value in fields.items() if name not in elsewhere}


def heading_of(fields: Tree, shown: ShownFields) -> str:
    """Return an item's title, or else its id. In place of an id such as a UUID, return the item's first words."""
    title = shown.roles.title_of(fields)
    if title != fields[shown.roles.id] or not _MACHINE_MADE_ID.search(title):
        return title
    for value in map(as_written, without_roles(fields, shown).values()):
        asked = [each.parts for each in messages_in(value) if not (each.is_instruction or each.is_by_assistant)]
        for text in scalars(asked or value):
            if isinstance(text, str) and _WORDS.search(text):
                return shorten(" ".join(text[:1000].split()), _HEADING_CHARACTERS)
    return title


def plain_text_of(value: Any) -> str:
    """Return a field's value for a sheet's cell. A turn's text is indented, so that it cannot pass for another turn."""
    if not (messages := messages_in(as_written(value))):
        return _as_lines(value)
    turns = []
    for message in messages:
        said = "\n".join(map(_part_as_text, [*message.parts, *filter(None, [message.other_keys])]))
        turns.append(f"{message.number}. {' '.join(message.speaker.split())}:\n{textwrap.indent(said, '    ')}")
    return "\n".join(turns)


def _part_as_text(part: Any) -> str:
    if isinstance(part, ToolCall):
        return f"Calls {part.name}: {as_text(part.arguments)}"
    return as_text(part.content) if isinstance(part, ToolResult) else _as_lines(part)


def _as_lines(value: object) -> str:
    """Return a value as text, with a line for each member of a list. A dict reads "desk: science · page: 2"."""
    if isinstance(value, list):
        return "\n".join(map(_as_lines, value))
    if isinstance(value, dict):
        return " · ".join(f"{name}: {_as_lines(part)}" for name, part in value.items())
    return str(value)
