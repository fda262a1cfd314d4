"""Say which of the items' fields a model sees, and which a site's readers get."""

from collections.abc import Iterable

from engine.errors import first_few
from engine.spec.shown_fields import ShownFields
from engine.trees import Tree, is_empty

_MOST_NAMES = 100


def fields_in_view(shown: ShownFields, items: Iterable[Tree]) -> str:
    """Return a line such as "The model sees: id, reply. Hidden: gold." A field that is always empty is not named."""
    seen, hidden = dict[str, None](), dict[str, None]()
    for fields in items:
        seen |= dict.fromkeys(_filled_names(shown.of(fields), shown.roles.extra))
        hidden |= dict.fromkeys(_filled_names(shown.hidden(fields), ""))
    line = f"The model sees: {first_few(list(seen), _MOST_NAMES) or 'no field'}."
    return f"{line} Hidden: {first_few(list(hidden), _MOST_NAMES)}." if hidden else line


def public_fields(shown: ShownFields, items: Iterable[Tree]) -> list[str]:
    """Return the names of the fields that a page shows or searches. A field that is always empty is not named."""
    names = (name for fields in items for name in _filled_names(shown.for_people(fields), shown.roles.extra))
    return list(dict.fromkeys(names))


def _filled_names(fields: Tree, extra: str) -> list[str]:
    """Return the names of the fields that have a value. The field for a table's other columns stands for its keys."""
    filled = [name for name, value in fields.items() if not is_empty(value)]
    if extra not in filled:
        return filled
    return [*(name for name in filled if name != extra), *(f"{extra}.{key}" for key in fields[extra])]
