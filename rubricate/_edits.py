"""Take back a frame that a result or an audit gave out, as the commands take back a sheet."""

from collections import defaultdict
from dataclasses import replace

from engine.domain.outcomes import Entry
from engine.editions.edition import Edition
from engine.editions.staleness import mark_of
from engine.errors import first_few, quote
from engine.inputs.cells.values import as_text
from engine.inputs.ratings.columns import Columns
from engine.inputs.source import Rows
from engine.report.tidy import NEEDS_REVIEW, SKIPPED, item_columns
from rubricate._messages import notice


def as_handed_back(rows: Rows, edition: Edition) -> Rows:
    """Return ratings without the columns and rows that we put there only to be looked at, and note edits to those.

    A row that shows its item as it is now gets that version's mark, so that it can also take a correction back.
    """
    rubric, columns = edition.methodology.spec, Columns(edition.methodology.spec)
    if columns.checksum in rows.headings:
        return rows
    if columns.draw in rows.headings:
        names = {name for entry in edition.entries for name in entry.item.fields}
        fields = {columns.unread_heading(name, rubric.items.singular) for name in names}
        return _without(rows, fields | {f"{each.key}_levels" for each in columns.criteria})
    if NEEDS_REVIEW not in rows.headings:
        return rows
    tidy = item_columns(edition.entries, rubric, with_id=True, with_fields=True)
    position_of = {entry.item.id: position for position, entry in enumerate(edition.entries)}
    editable, id_heading = {*columns.rating_schemas, *columns.texts}, "id" if "id" in rows.headings else rubric.items.id
    ours = [name for name in rows.headings if name in tidy and name not in (id_heading, "error", NEEDS_REVIEW)]
    unread, records, left_out = defaultdict[str, list[str]](list), list(rows.records), set[int]()
    for number, cells in enumerate(rows.records):
        if (position := position_of.get(as_text(cells.get(id_heading)))) is None:
            if cells.get("status") == SKIPPED and cells.keys().isdisjoint(editable - {"id"}):
                left_out.add(number)
            continue
        entry = edition.entries[position]
        changed = [name for name in ours if as_text(cells.get(name)) != as_text(tidy[name][position])]
        for name in changed:
            if name not in editable or (name in entry.outcome.answers and name not in cells):
                unread[name].append(entry.item.id)
        if not any(name in columns.shown or _is_on_record(cells.get(name), entry) for name in changed):
            records[number] = cells | {columns.mark: mark_of(entry.item, edition.methodology)}
    if unread:
        listed = [f"{quote(name)} ({first_few(ids, 3)})" for name, ids in unread.items()]
        notice(f"{rows}: these cells differ from the result's, and are not read: {first_few(listed, 12)}.")
    marked = Rows(rows.name, [*rows.headings, columns.mark], records, frozenset(left_out))
    return _without(marked, {*ours, NEEDS_REVIEW} - editable - set(columns.shown))


def _is_on_record(cell: object, entry: Entry) -> bool:
    """Return whether a cell has a rationale that the item has had, which shows that it comes from an earlier result."""
    return any(rating.rationale == cell for rating in entry.item.ratings)


def _without(rows: Rows, headings: set[str]) -> Rows:
    kept = [{name: cell for name, cell in cells.items() if name not in headings} for cells in rows.records]
    return replace(rows, headings=[name for name in rows.headings if name not in headings], records=kept)
