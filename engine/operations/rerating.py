"""Choose the items and criteria that a model is to rate again."""

from collections.abc import Sequence

from msgspec import Struct

from engine.domain.outcomes import CurrentRatings, Entry
from engine.domain.ratings import FileRater
from engine.editions.derivation import derive
from engine.editions.rounds import last_panel, marked_for_rerating
from engine.errors import Notice, RubricateError, count, first_few, quote, suggest
from engine.operations.draft import Draft
from engine.options import Option
from engine.spec.methodology import Methodology

EVERY_ITEM = "all"
_NAMED = 20


class Rerating(Struct, frozen=True):
    """A user's request to have items rated again."""

    ids: Sequence[str]
    """These are the items' ids, or `EVERY_ITEM`."""
    criteria: Sequence[str] = ()
    """Only these criteria are asked. If there are none, all are."""
    repeats: int = 1


def mark_for_rerating(draft: Draft, wanted: Rerating, notice: Notice) -> None:
    """Give each item that is wanted a new round, and say which sign-offs that makes void.

    Raise for an id that is unknown or withdrawn, and for an unknown criterion.
    """
    entries, methodology = draft.entries(), draft.methodology
    keys, chosen = _criteria_to_ask(wanted.criteria, entries, methodology, notice), _named_ids(wanted.ids, entries)
    if EVERY_ITEM in wanted.ids:
        named = set(chosen)
        others = {key: each for key, each in entries.items() if not (key in named or each.outcome.current.withdrawal)}
        chosen += _every_id(others, methodology, notice, is_full=not keys)
    void, unasked = [], []
    for item_id in chosen:
        entry = entries[item_id]
        if (item := marked_for_rerating(entry, methodology, wanted.repeats, keys)) is not entry.item:
            draft.update(item_id, derive(item, methodology))
            void += [item_id] if entry.outcome.current.reviewed_by else []
        elif keys and item_id in wanted.ids and not entry.outcome.due:
            unasked.append(item_id)
    if void:
        notice(f"{Option.RERATE} has the model asked again, so the sign-off is void on {first_few(void, _NAMED)}.")
    if unasked:
        notice(f"{first_few(unasked, _NAMED)}: has no rating for {first_few(keys)}, so nothing is rated again.")


def _criteria_to_ask(
    named: Sequence[str], entries: dict[str, Entry], methodology: Methodology, notice: Notice
) -> list[str]:
    """Return the keys that were named, and those of the criteria whose `when` reads one of them."""
    rubric, keys = methodology.spec, list(dict.fromkeys(named))
    known = {each.key: each for each in rubric.criteria}
    for entry in entries.values() if keys and rubric.checklist else ():
        known |= {each.key: each for each in rubric.criteria_for(entry.item.fields)}
    if unknown := [f"{quote(key)} is no criterion. {suggest(key, known)}" for key in keys if key not in known]:
        raise RubricateError(*(f"{Option.RERATE_CRITERION}: {fault}" for fault in unknown))
    for key in rubric.conditions:
        if key not in keys and (causes := methodology.scoring.read_by_condition(key) & set(keys)):
            notice(f"whether {key} applies depends on {first_few(sorted(causes))}, so it is rated again too.")
            keys.append(key)
    return keys


def _named_ids(requested: Sequence[str], entries: dict[str, Entry]) -> list[str]:
    """Return the ids that are named. Raise if one is unknown or withdrawn."""
    named = [item_id for item_id in dict.fromkeys(requested) if item_id != EVERY_ITEM]
    if unknown := [
        f"the id {quote(each)} is unknown. {suggest(each, entries)}" for each in named if each not in entries
    ]:
        raise RubricateError(*(f"{Option.RERATE}: {fault}" for fault in unknown))
    if withdrawn := sorted(item_id for item_id in named if entries[item_id].outcome.current.withdrawal):
        remedy = f"To have it rated again, set its decision to `restore` in the file for {Option.RATINGS}."
        raise RubricateError(f"{Option.RERATE}: {first_few(withdrawn)}: is withdrawn. {remedy}")
    return named


def _every_id(entries: dict[str, Entry], methodology: Methodology, notice: Notice, *, is_full: bool) -> list[str]:
    """Return the ids that `EVERY_ITEM` stands for among these entries, and say which it passes over.

    Those are the items that people have checked, and those that a file rated, since those ratings may be a person's. If
    a panel rates every criterion (`is_full`), and it last rated some of the rest but not all, only the others are
    taken.
    """
    roles, panel = methodology.spec.items, methodology.panel
    remedy = f"To have one of them rated again, give its id to {Option.RERATE}."
    signed, answered, supplied, every = (list[str]() for _ in range(4))
    for item_id, entry in entries.items():
        current = entry.outcome.current
        if current.reviewed_by:
            signed.append(item_id)
        elif current.is_fully_checked:
            answered.append(item_id)
        else:
            (supplied if _is_rated_by_a_file(current) else every).append(item_id)
    for kind, ids in (("signed off", signed), ("fully answered by people", answered)):
        if ids:
            amount = f"{count(len(ids), roles.singular, roles.plural)} that {'is' if len(ids) == 1 else 'are'} {kind}"
            notice(f"{Option.RERATE} all passes over {amount}: {first_few(ids, _NAMED)}. {remedy}")
    if supplied:
        notice(f"{Option.RERATE} all passes over those that a file rated: {first_few(supplied, _NAMED)}. {remedy}")
    behind = [each for each in every if entries[each].item.ratings and last_panel(entries[each].item) != panel]
    if is_full and panel and behind and behind != every:
        remedy = "To have every item rated again, give it once more on the new result."
        notice(f"{Option.RERATE} all takes only the {len(behind):,} that this panel has not rated. {remedy}")
        return behind
    return every


def _is_rated_by_a_file(current: CurrentRatings) -> bool:
    """Return whether any current rating came from a file as a first rating, and not as a correction."""
    return any(isinstance(each.rater, FileRater) and not each.is_correction for each in current.ratings.values())
