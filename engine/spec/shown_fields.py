"""Decide which of an item's fields a rater may see.

Requests, quotes, blind sheets, the page and the test for changed evidence all take an item's fields from here.
"""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Self

from engine.errors import quote
from engine.options import Option
from engine.spec.configs.parts import FieldChoice
from engine.spec.field_names import is_within, missing_from, only_named, without_named
from engine.spec.keys.rubric import ItemRoles
from engine.trees import Tree


def layered(earlier: FieldChoice, later: FieldChoice) -> FieldChoice:
    """Return one choice of fields laid over another.

    A later `show` replaces an earlier one. What was hidden stays hidden until a later `show` names it, so that hiding
    one more field never uncovers another.
    """
    still_hidden = [name for name in earlier.hide if not any(is_within(shown, name) for shown in later.show)]
    return FieldChoice(later.show or earlier.show, list(dict.fromkeys([*still_hidden, *later.hide])))


def needless_hiding(choice: FieldChoice) -> str:
    """Return the fault of a choice whose `hide` names what its `show` leaves out anyway, or an empty string."""
    for name in choice.hide if choice.show else ():
        if not any(name.startswith(f"{shown}.") for shown in choice.show):
            return f"{quote(name)} is not a key inside a field of {Option.SHOW}, which hides all that it does not list."
    return ""


@dataclass(frozen=True)
class ShownFields:
    """One choice of fields, applied to a rubric's items."""

    roles: ItemRoles
    checklist_field: str
    """This field holds an item's own criteria, so it is never hidden. It is empty if the rubric has no checklist."""
    choice: FieldChoice

    @property
    def names(self) -> tuple[str, ...]:
        """Every name that the choice shows or hides. There are none if all fields are shown."""
        return (*self.choice.show, *self.choice.hide)

    def of(self, fields: Tree) -> Tree:
        """Return the fields that a model is sent, in the item's own order."""
        if show := self.choice.show:
            fields = only_named(fields, (*show, self.checklist_field) if self.checklist_field else show)
        shown: Tree = without_named(fields, self.choice.hide)
        return shown

    def for_people(self, fields: Tree) -> Tree:
        """Return the fields for a page or a sheet: those that a model is sent, and the id, which names the item."""
        return {self.roles.id: fields[self.roles.id]} | self.of(fields) if self.names else fields

    def hidden(self, fields: Tree) -> Tree:
        """Return the values that a model is not sent, by dotted name."""
        return missing_from(self.of(fields), fields) if self.names else {}

    def evidence(self, fields: Tree) -> Tree:
        """Return the shown fields that an item is judged on: in which quotes are sought, and whose changes are flagged.

        They are those that `show` lists, or else `items.evidence`, or else all but the checklist.
        """
        shown = self.of(fields)
        if self.roles.evidence and not self.choice.show:
            return {name: shown[name] for name in self.roles.evidence if name in shown}
        return {name: value for name, value in shown.items() if name != self.checklist_field}

    def hides(self, name: str) -> bool:
        """Return whether all that this dotted name leads to is hidden."""
        show, hide = self.choice.show, self.choice.hide
        is_listed = any(is_within(name, each) or is_within(each, name) for each in (*show, self.checklist_field))
        return any(is_within(name, each) for each in hide) or (bool(show) and not is_listed)

    def also_hiding(self, names: Iterable[str]) -> Self:
        return replace(self, choice=layered(self.choice, FieldChoice(hide=list(names))))
