"""Read a review's acts as what was done to one item. An act is one save in the review.

The spec may have changed since the review. What does not fit it is then held or skipped with a caution, and never
refused.
"""

from collections.abc import Sequence

from msgspec.structs import replace

from engine.domain.events import Event, ProseBasis, Seen
from engine.domain.items import Item
from engine.domain.outcomes import Entry
from engine.domain.ratings import Act, FileRater
from engine.editions.derivation import derive, prose_basis
from engine.editions.recording import Caution, Recorded, Submission, broken_rule_fault, record
from engine.editions.staleness import read_mark, seen_in_version
from engine.inputs.ratings.rated_rows import ActRow, RatedRow
from engine.spec.methodology import Methodology


def replay_acts(start: Entry, acts: Sequence[ActRow], methodology: Methodology, surely_seen: int) -> Recorded:
    """Record the acts on `start` in order, skipping those that it has on record already.

    `surely_seen` is how many of the item's events the review is known to have shown. It serves acts that have no mark.
    """
    recorded = count_recorded_acts([act.row for act in acts], start.item)
    own = {_identity(act.row) for act in acts}
    done, cautions = Recorded(start, []), [Caution.ON_RECORD] if recorded else []
    for act in acts[recorded:]:
        entry = done.entry
        agrees = all(entry.outcome.current.answer(key) == answer for key, answer in act.kept.items())
        cautions += [] if agrees or not act.row.scores else [Caution.OTHER_ANSWERS]
        saw = _seen_by(act, entry, own, surely_seen, methodology)
        admits = (act.admits or act.row.restores) and entry.outcome.is_excluded_by_gate
        done = record(
            entry.item, entry.outcome.current, Submission(act.row, act.at, saw, _shown_basis(act), admits), methodology
        )
        # Once a later act has seen the present version, the earlier ones need no warning.
        cautions = [each for each in cautions if each is not Caution.UNSEEN] + done.cautions
    if done.entry is not start and broken_rule_fault(done.entry):
        cautions.append(Caution.BROKEN_RULE)
    entry = _with_first_rating_joined(done.entry, start, methodology)
    no_score = "It has no score, so it can have no prose or flags. Rate it first."
    return Recorded(entry, list(dict.fromkeys(cautions)), no_score if Caution.NO_SCORE in done.cautions else done.fault)


def count_recorded_acts(acts: Sequence[RatedRow], item: Item) -> int:
    """Return how many of a review's acts on the item are in its history, whatever the log is called now.

    The count runs up to the last one that is found, since an older result has no record of an act that changed nothing.
    """
    known = {_identity(event.by) for event in item.events if isinstance(event.by, FileRater)}
    return max((number for number, act in enumerate(acts, 1) if _identity(act) in known), default=0)


def _identity(act: RatedRow | FileRater) -> tuple[str, str | None]:
    """Return what tells an act from every other: its number and time, which are its place, and its author."""
    return act.place, act.author


def _seen_by(
    act: ActRow, entry: Entry, own: set[tuple[str, str | None]], surely_seen: int, methodology: Methodology
) -> Seen:
    """Return what the act's author saw. They saw the acts of their log, whose identities are `own`.

    Where an act has no mark, the answers that its author kept are the only sign of what else they saw.
    """
    item = entry.item
    length, version = read_mark(act.mark, item)
    signs_off = act.row.decision is not None and act.row.decision.act is Act.SIGN_OFF
    others = entry.outcome.answers.keys() - act.row.scores.keys() if signs_off else set()
    unshown = {key for key in others if act.kept.get(key) != entry.outcome.answers[key]}

    def was_missed(position: int, event: Event) -> bool:
        if event.revision or (isinstance(event.by, FileRater) and _identity(event.by) in own):
            return False
        if length is not None:
            return position >= length
        return not unshown.isdisjoint(event.cells) or (position >= surely_seen and _may_have_missed(act, event))

    missed = tuple(position for position, event in enumerate(item.events) if was_missed(position, event))
    return replace(seen_in_version(version or act.saw, item, methodology.spec), missed=missed)


def _may_have_missed(act: ActRow, event: Event) -> bool:
    """Return whether the event is an editor's work that the answers which the act's author kept do not show."""
    is_correction = event.edits or event.confirms or any(rating.is_correction for rating in event.ratings)
    return bool(event.decision or (is_correction and not event.cells.items() <= act.kept.items()))


def _shown_basis(act: ActRow) -> ProseBasis | None:
    """Return the score, band, clock share and answers that the act's author saw, or None if the log lacks them."""
    if (shown := act.showed) is None:
        return None
    return prose_basis(shown.score, shown.band, shown.gap_closed_percent, act.kept | act.row.scores)


def _with_first_rating_joined(entry: Entry, start: Entry, methodology: Methodology) -> Entry:
    """Return the entry with a first rating that took several saves turned from corrections into ordinary ratings.

    Each part was marked as a correction, so that no model would replace it. The entry is unchanged if `start` had
    ratings, or if the rating is still incomplete or breaks a rule.
    """
    additions = [each.rating for each in entry.outcome.current.corrections if each.earlier is None]
    if start.outcome.current.ratings or not additions or not entry.outcome.answers:
        return entry
    events = (
        replace(event, ratings=tuple(replace(rating, is_correction=False) for rating in event.ratings))
        if all(rating in additions for rating in event.ratings)
        else event
        for event in entry.item.events
    )
    return derive(replace(entry.item, events=tuple(events)), methodology)
