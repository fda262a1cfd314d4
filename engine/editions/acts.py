"""Read a review's acts as what was done to one item. An act is one save in the review.

The spec may have changed since the review. What does not fit it is then held or skipped with a caution, and never
refused.
"""

from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from engine.domain.events import Event, ProseBasis
from engine.domain.items import Item
from engine.domain.outcomes import Entry
from engine.domain.ratings import Act, FileRater
from engine.editions.derivation import derive, prose_basis
from engine.editions.recording import Caution, Recorded, Submission, broken_rule_fault, record
from engine.editions.staleness import read_mark, seen_in_version
from engine.inputs.ratings.rated_rows import ActRow, RatedRow
from engine.spec.methodology import Methodology


def replay_acts(
    start: Entry, acts: Sequence[ActRow], methodology: Methodology, known: int, *, shows_known: bool
) -> Recorded:
    """Record the acts on `start` in order, skipping those that it has on record already.

    `known` is how many of the item's events the result being corrected has, and `shows_known` says that the review
    showed that result. They serve acts that have no mark.
    """
    recorded = count_recorded_acts([act.row for act in acts], start.item)
    own = {_identity(act.row) for act in acts}
    done, cautions = Recorded(start, []), [Caution.ON_RECORD] if recorded else []
    for act in acts[recorded:]:
        entry = done.entry
        agrees = all(entry.outcome.current.answer(key) == answer for key, answer in act.kept.items())
        cautions += [] if agrees or not act.row.scores else [Caution.OTHER_ANSWERS]
        length, version = read_mark(act.mark, entry.item)
        missed = (
            range(length, len(entry.item.events))
            if length is not None
            else _guess_missed(act, entry, known, shows_known=shows_known)
        )
        saw = seen_in_version(version or act.saw, entry.item, methodology)
        saw = replace(saw, missed=tuple(each for each in missed if _is_from_elsewhere(entry.item.events[each], own)))
        admits = (act.admits or act.row.restores) and entry.outcome.is_excluded_by_gate
        done = record(
            entry.item, entry.outcome.current, Submission(act.row, act.at, saw, _shown_basis(act), admits), methodology
        )
        # These two describe where the item stands, and so hold only for the last act.
        cautions = [each for each in cautions if each not in (Caution.UNSEEN, Caution.OVERRULES)] + done.cautions
    if done.entry is not start and broken_rule_fault(done.entry):
        cautions.append(Caution.BROKEN_RULE)
    entry = _with_first_rating_joined(done.entry, start, methodology)
    no_score = "It has no score, so it can have no prose or flags. Rate it first."
    return Recorded(entry, list(dict.fromkeys(cautions)), no_score if Caution.NO_SCORE in done.cautions else done.fault)


def count_recorded_acts(acts: Sequence[RatedRow], item: Item) -> int:
    """Return how many of a review's acts on the item are in its history, whatever the log is called now.

    The count runs up to the last one that is found, since an older result has no record of an act that changed nothing.
    """
    found = (number for number, act in enumerate(acts, 1) if any(_comes_from(event, act) for event in item.events))
    return max(found, default=0)


def _comes_from(event: Event, act: RatedRow) -> bool:
    """Return whether the event has the act's number, time and author, and does nothing that the act does not.

    Two logs may each have an act with the same number, in the same second.
    """
    if not (isinstance(event.by, FileRater) and _identity(event.by) == _identity(act)):
        return False
    return (
        event.decision in (None, act.decision and act.decision.act)
        and all(act.scores.get(rating.criterion) == rating.answer for rating in event.ratings)
        and all(edit.stage in act.texts for edit in event.edits if edit.fields)
    )


def _identity(act: RatedRow | FileRater) -> tuple[str, str | None]:
    """Return an act's number and time, which are its place, and its author."""
    return act.place, act.author


def _is_from_elsewhere(event: Event, own: set[tuple[str, str | None]]) -> bool:
    """Return whether an event is someone's work outside the log, whose acts have the identities `own`."""
    return not (event.revision or (isinstance(event.by, FileRater) and _identity(event.by) in own))


def _guess_missed(act: ActRow, entry: Entry, known: int, *, shows_known: bool) -> Iterator[int]:
    """Yield the positions of the events that the author of an act with no mark may not have seen.

    The answers that the author kept are the only sign of what they saw. `replay_acts` explains the other arguments.
    """
    answers, signs_off = entry.outcome.answers, act.row.decision and act.row.decision.act is Act.SIGN_OFF
    unshown = {key for key in answers.keys() - act.row.scores.keys() if signs_off and act.kept.get(key) != answers[key]}
    for position, event in enumerate(entry.item.events):
        is_correction = event.edits or event.confirms or any(rating.is_correction for rating in event.ratings)
        is_unshown_work = event.decision or (is_correction and not event.cells.items() <= act.kept.items())
        if position >= known or (is_unshown_work and not shows_known) or not unshown.isdisjoint(event.cells):
            yield position


def _shown_basis(act: ActRow) -> ProseBasis | None:
    """Return the score, band, clock share and answers that the act's author saw, or None if the log lacks them."""
    if (shown := act.showed) is None:
        return None
    return prose_basis(shown.score, shown.band, shown.gap_closed_percent, act.kept | act.row.scores)


def _with_first_rating_joined(entry: Entry, start: Entry, methodology: Methodology) -> Entry:
    """Return the entry with a first rating that took several saves turned from corrections into ordinary ratings.

    A save belongs to the first rating if it only adds answers, or mends its author's own. Each was marked as a
    correction, so that no model would replace it. The entry is unchanged if `start` had ratings, or if the rating is
    still incomplete or breaks a rule.
    """
    if start.outcome.current.ratings or not (entry.outcome.current.corrections and entry.outcome.answers):
        return entry
    events, authors, corrected = list(start.item.events), dict[str, str | None](), set[str]()
    for event in entry.item.events[len(events) :]:
        keys = {each.criterion for each in event.ratings}
        author = event.by.author if isinstance(event.by, FileRater) else None
        if keys & corrected or any(authors.get(key, author) != author for key in keys):
            corrected |= keys
            events.append(event)
        else:
            authors |= dict.fromkeys(keys, author)
            events.append(replace(event, ratings=tuple(replace(each, is_correction=False) for each in event.ratings)))
    return derive(replace(entry.item, events=tuple(events)), methodology)
