"""Write an item's ratings as the log in its provenance, and read them back."""

from msgspec import ValidationError
from msgspec.structs import replace

from engine.domain.items import Item
from engine.domain.ratings import ExtraFields, Rating
from engine.results.provenance import RatingLog, RatingLogEntry, SavedRating
from engine.scoring.formulas import Scoring


def rating_log_of(item: Item) -> RatingLog | None:
    """Return the log of the item's ratings, or None if the rest of its provenance can tell who gave which.

    A log is needed if the item has later rounds, a panel, or several raters apart from those of corrections.
    """
    if not (item.rounds or item.panel) and len({each.rater for each in item.ratings if not each.is_correction}) < 2:
        return None
    extra_fields = {
        (each.round, each.sample): each.fields for each in item.extra_fields if each.round or each.sample is not None
    }
    entries: list[RatingLogEntry] = []
    for rating in item.ratings:
        fields = extra_fields.get((rating.round, rating.sample))
        entry = RatingLogEntry(rating.rater, {}, rating.is_correction, rating.round, rating.sample, fields)
        if not entries or replace(entries[-1], ratings={}) != entry or rating.criterion in entries[-1].ratings:
            entries.append(entry)
        entries[-1].ratings[rating.criterion] = SavedRating(rating.answer, rating.rationale, rating.quote)
    return RatingLog(item.repeats, item.rounds, entries, item.panel)


def item_from_log(log: RatingLog, scoring: Scoring) -> Item:
    """Return an item that holds only what the log does: ratings, rounds and extra fields."""
    item = Item("", {}, repeats=log.repeats, panel=log.panel, rounds=log.rounds)
    ratings, extra_fields = [], []
    for entry in log.entries:
        if not (0 <= entry.round <= len(log.rounds) and 0 <= (entry.sample or 0) < item.round_at(entry.round).samples):
            raise ValidationError("the log has a rating from a round or a sample that it does not list")
        for key, cell in entry.ratings.items():
            group = scoring.by_key[key].group if key in scoring.by_key else ""
            rating = Rating(
                criterion=key,
                answer=cell.score,
                rationale=cell.rationale,
                rater=entry.by,
                quote=cell.quote,
                sample=entry.sample,
                group=group,
                is_correction=entry.is_correction,
                round=entry.round,
            )
            ratings.append(rating)
        if entry.fields is not None:
            extra_fields.append(ExtraFields(entry.fields, entry.sample, entry.round))
    return replace(item, ratings=tuple(ratings), extra_fields=tuple(extra_fields))
