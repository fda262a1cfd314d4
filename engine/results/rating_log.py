"""An item's ratings ↔ their log. One rater and its corrections need none: a result's other notes tell those."""

from msgspec import ValidationError
from msgspec.structs import replace

from engine.domain.items import Item
from engine.domain.ratings import ExtraFields, Rating
from engine.results.provenance import Cell, Log, LogEntry
from engine.scoring.formulas import Scoring


def log_of(item: Item) -> Log | None:
    if not (item.rounds or item.panel) and len({each.rater for each in item.ratings if not each.is_correction}) < 2:
        return None
    extra_fields = {
        (each.round, each.sample): each.fields for each in item.extra_fields if each.round or each.sample is not None
    }
    entries: list[LogEntry] = []
    for rating in item.ratings:
        fields = extra_fields.get((rating.round, rating.sample))
        entry = LogEntry(rating.rater, {}, rating.is_correction, rating.round, rating.sample, fields)
        if not entries or replace(entries[-1], ratings={}) != entry or rating.criterion in entries[-1].ratings:
            entries.append(entry)
        entries[-1].ratings[rating.criterion] = Cell(rating.answer, rating.rationale, rating.quote)
    return Log(item.repeats, item.rounds, entries, item.panel)


def logged_item(log: Log, scoring: Scoring) -> Item:
    """An item that holds only what the log does."""
    item, ratings, extra_fields = Item("", {}, repeats=log.repeats, panel=log.panel, rounds=log.rounds), [], []
    for entry in log.entries:
        if not (0 <= entry.round <= len(log.rounds) and 0 <= (entry.sample or 0) < item.asking(entry.round).samples):
            raise ValidationError("the log has a rating from a round or a sample that it does not list")
        for key, cell in entry.ratings.items():
            group = scoring.by_key[key].group if key in scoring.by_key else ""
            place = entry.sample, group, entry.is_correction, entry.round
            ratings.append(Rating(key, cell.score, cell.rationale, entry.by, cell.quote, *place))
        if entry.fields is not None:
            extra_fields.append(ExtraFields(entry.fields, entry.sample, entry.round))
    return replace(item, ratings=tuple(ratings), extra_fields=tuple(extra_fields))
