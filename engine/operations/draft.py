"""Gather the items of an edition that is being made: the last edition's, brought up to date, and the new ones."""

from itertools import islice

from msgspec.structs import replace

from engine.domain.events import Event, now
from engine.domain.items import Item
from engine.domain.outcomes import CurrentRatings, Entry
from engine.domain.ratings import UNKNOWN_RATER
from engine.editions.derivation import derive
from engine.editions.history import current_ratings
from engine.editions.staleness import has_text_moved, revision_between
from engine.errors import Notice, RubricateError, count, first_few, quote
from engine.inputs.cells.ids import ChangedIds
from engine.inputs.items import Dataset
from engine.operations.field_checks import require_known_names, require_read_fields, require_usable_choice
from engine.operations.last_edition import LastEdition
from engine.operations.refitting import check_criteria, refitted_items
from engine.operations.same_events import find_same_events
from engine.options import Option
from engine.spec.methodology import Methodology
from engine.spec.rubric import Rubric
from engine.trees import Tree


class Draft:
    """The items of the next edition, by the ids that the last one gives them, with the new items last.

    An item is derived when its entry is first asked for, and again only if it is changed. Creating a draft raises if
    the last edition does not fit the methodology, or if the choice of fields does not fit the items.
    """

    def __init__(
        self, last: LastEdition | None, methodology: Methodology, dataset: Dataset | None, notice: Notice
    ) -> None:
        self.last, self.methodology, self.started_at = last, methodology, now()
        self.skipped = dataset.skipped if dataset else last.saved.history.skipped if last else ()
        self.items: dict[str, Item] = {}
        self._entries: dict[str, Entry] = {}
        self._has_same_rules = last is not None and methodology.derives_like(last.methodology)
        given = {fields[methodology.spec.items.id]: fields for fields in (dataset.items if dataset else ())}
        require_usable_choice(methodology)
        if methodology.shown.names or methodology.scoring.item_fields:
            known = [*(last.methodology.shown.names if last else ()), *(dataset.columns if dataset else ())]
            saved = [item.fields for item in last.saved.items] if last else []
            require_known_names(methodology, [*given.values(), *saved], known)
            earlier = last.methodology.scoring.item_fields if last else ()
            require_read_fields(methodology, [*given.values(), *saved], [*known, *earlier])
        if last:
            self._carry_over(last, given, notice)
        self.items |= {item_id: Item(item_id, fields) for item_id, fields in given.items()}

    def entry(self, item_id: str) -> Entry:
        """Return an item with its outcome under the draft's methodology."""
        if item_id not in self._entries:
            item, last = self.items[item_id], self.last
            if last and self._has_same_rules and item is last.items.get(item_id):
                return last.entry(item_id)
            self._entries[item_id] = derive(item, self.methodology)
        return self._entries[item_id]

    def current(self, item_id: str) -> CurrentRatings:
        """Return what an item's history comes to, without deriving an item that may be about to change."""
        if item_id in self._entries:
            return self._entries[item_id].outcome.current
        return current_ratings(item := self.items[item_id], self.methodology.scoring.for_item(item.fields))

    def entries(self) -> dict[str, Entry]:
        """Return every item with its outcome, by id."""
        return {item_id: self.entry(item_id) for item_id in self.items}

    def update(self, item_id: str, entry: Entry) -> None:
        """Put a changed item, with its outcome, in the place of the one with this id."""
        self.items[item_id], self._entries[item_id] = entry.item, entry

    def note_same_events(self, most: int, notice: Notice) -> None:
        """Record which of the new items may repeat an event. Only the first `most` of all items take part."""
        items, known = list(islice(self.items.values(), most)), len(self.last.items if self.last else ())
        for item_id, others in find_same_events(items[:known], items[known:], self.methodology, notice).items():
            self.items[item_id] = replace(self.items[item_id], same_event_as=others)

    def events_in_last(self, item_id: str) -> int:
        """Return how many of an item's events the last edition has."""
        item = self.last.items.get(item_id) if self.last else None
        return len(item.events) if item else 0

    def _carry_over(self, last: LastEdition, given: dict[str, Tree], notice: Notice) -> None:
        """Take the last edition's items, moving any new fields out of `given`. A change becomes an event."""
        earlier, rubric = last.methodology.spec, self.methodology.spec
        check_criteria(last.methodology, self.methodology, notice)
        shows_other_fields = last.methodology.shown.choice != self.methodology.shown.choice
        if shows_other_fields:
            _note_other_fields(last, self.methodology, notice)
        is_revised = shows_other_fields or not rubric.has_criteria_of(earlier)
        left_out = []
        for saved, item in zip(last.saved.items, refitted_items(last.saved.items, earlier, rubric), strict=True):
            if (fields := given.pop(item.id, None)) is None:
                left_out.append(item)
            elif fields != item.fields or list(fields) != list(item.fields):
                _require_entries_in_place(item, fields, rubric)
                item = replace(item, fields=fields)
            # Fitting an item to another schema, as with a new default, is no change to its evidence.
            old = saved.fields if fields else item.fields
            may_differ = item is not saved or is_revised
            if may_differ and (revision := revision_between(old, last.methodology, item.fields, self.methodology)):
                item = item.with_event(Event(UNKNOWN_RATER, self.started_at, revision=revision))
            self.items[saved.id] = item
        if left_out and given:
            _note_changed_ids(left_out, given, notice)


def _note_other_fields(last: LastEdition, methodology: Methodology, notice: Notice) -> None:
    """Tell the user if the last edition's items were rated with other fields in view than are shown now."""
    before, now, roles = last.methodology.shown, methodology.shown, methodology.spec.items
    if rated := sum(before.of(item.fields) != now.of(item.fields) for item in last.saved.items if item.ratings):
        cause = f"the ratings of {count(rated, roles.singular, roles.plural)} were made with other fields in view"
        remedy = f"To have a model rate them again, continue the result with `{Option.RERATE} all`."
        notice(f"{cause}. They are kept, and their rationales may speak of those fields. {remedy}")


def _note_changed_ids(left_out: list[Item], new: dict[str, Tree], notice: Notice) -> None:
    """Tell the user of new items that have nearly the id of an old one that the input lacks."""
    changed = ChangedIds(item.id for item in left_out)
    if twins := [f"{item_id} ({was})" for item_id in new if (was := changed.original(item_id))]:
        notice(f"a spreadsheet may have changed these ids, which now count as new: {first_few(twins)}.")


def _require_entries_in_place(item: Item, fields: Tree, rubric: Rubric) -> None:
    """Raise if the new fields move the entries of a rated item's checklist, whose ratings go by position."""
    before, after = (
        {each.key: each.label for each in rubric.criteria_for(version) if each.is_from_item}
        for version in (item.fields, fields)
    )
    if has_text_moved(before, after) and item.ratings:
        remedy = "Keep them in their order and add new ones at the end, or give it a new id."
        raise RubricateError(f"{quote(item.id)}: the entries of its checklist have moved since it was rated. {remedy}")
