"""Prepare an edition for readers, who get none of its hidden fields."""

import dataclasses

from msgspec.structs import replace

from engine.editions.edition import Edition


def without_hidden_fields(edition: Edition) -> Edition:
    """Return the edition as a page or a digest may show it."""
    shown, history = edition.methodology.shown, edition.history
    if not shown.names:
        return edition
    entries = [
        replace(each, item=replace(each.item, fields=shown.for_people(each.item.fields))) for each in edition.entries
    ]
    if history.changes and shown.hides(shown.roles.title):
        changed = [replace(each, title=each.id) for each in history.changes.items]
        history = replace(history, changes=replace(history.changes, items=changed))
    return dataclasses.replace(edition, entries=entries, history=history)
