"""Work a saved result out again, under other rules or with corrections. No model is asked."""

from dataclasses import replace

from msgspec import structs

from engine.domain.outcomes import Entry
from engine.editions.changes import as_next_edition, edition_summary
from engine.editions.derivation import derive
from engine.editions.edition import Edition, assemble
from engine.editions.staleness import reworded_keys, with_changes_noted
from engine.errors import Notice, RubricateError, first_few, ignore
from engine.inputs.ratings.rated_rows import RatingsFile
from engine.operations.corrections import Corrector
from engine.operations.saved_rules import carried_over, check_criteria, current_spec, note_dropped_rules, refitted_items
from engine.results.reading import SavedResult, StatedScore
from engine.spec.base import Spec
from engine.spec.config import ConfigFile
from engine.spec.methodology import Methodology


def rules_for(
    saved: SavedResult, label: str, spec: Spec | None, config: ConfigFile | None, notice: Notice
) -> Methodology:
    """Return the methodology to rescore a result by. A spec or config that is given replaces the result's own.

    With no spec given, `current_spec` chooses one. The user is told of custom rules that a new config drops.
    """
    methodology = carried_over(saved.methodology, spec or current_spec(saved.methodology, notice), config, label)
    if config is not None:
        note_dropped_rules(config, saved.methodology, notice)
    return methodology


def rescored_edition(
    saved: SavedResult, methodology: Methodology, ratings: RatingsFile | None, notice: Notice
) -> Edition:
    """Return the result rescored under a methodology, with any corrections applied.

    If the result belongs to a running index and anything changes, this is one more edition of that index.
    """
    edition = recomputed_edition(saved, methodology, ratings, notice)
    return _as_edition_of_index(edition, saved) if saved.history.editions else edition


def recomputed_edition(
    saved: SavedResult, methodology: Methodology, ratings: RatingsFile | None = None, notice: Notice = ignore
) -> Edition:
    """Return the result's items scored under a methodology, without counting that as an edition of its index."""
    earlier, entries = saved.methodology, entries_under(saved, methodology, notice)
    after = list(entries.values())
    if ratings:
        before = {item.id: derive(item, earlier) for item in saved.items if item.id in ratings.rows}
        after = Corrector(ratings, earlier, methodology).apply(entries, before, notice)
    history = structs.replace(saved.history, rescored_from=(*saved.history.rescored_from, saved.stamp))
    return assemble(methodology, after, history)


def entries_under(saved: SavedResult, methodology: Methodology, notice: Notice) -> dict[str, Entry]:
    """Return the result's items with their outcomes under a methodology, by the ids that the result gives them.

    Raise if the criteria or the items do not fit that methodology. Items whose rated levels were reworded are marked.
    """
    earlier, entries = saved.methodology, {}
    check_criteria(earlier, methodology, notice)
    is_reworded = bool(reworded_keys(earlier.spec.criteria, methodology.spec.criteria))
    for as_saved, item in zip(saved.items, refitted_items(saved.items, earlier, methodology), strict=True):
        if is_reworded:
            item = with_changes_noted(item, derive(as_saved, earlier), earlier.spec, methodology.spec)
        entries[as_saved.id] = derive(item, methodology)
    return entries


def saved_edition(saved: SavedResult, label: str) -> Edition:
    """Return the edition that a result holds, with every number worked out again.

    It raises if a score that the result states differs from the one that its ratings give.
    """
    edition = _rebuild_edition(saved)
    derived = {entry.item.id: StatedScore(calculation.score, calculation.band) for entry, calculation in edition.scored}
    if wrong := [
        item_id for item_id in saved.stated_scores | derived if saved.stated_scores.get(item_id) != derived.get(item_id)
    ]:
        cause = "the score does not follow from the ratings under the spec's formulas and rules"
        raise RubricateError(f"{label}: {first_few(wrong)}: {cause}. Run `rescore` on it.")
    return edition


def _rebuild_edition(saved: SavedResult) -> Edition:
    """Return the edition that a result's items give under its own rules, with the result's own time and profile.

    The saved changes since the previous edition are dropped if their total does not match, as in an edited file.
    """
    edition = assemble(saved.methodology, [derive(item, saved.methodology) for item in saved.items], saved.history)
    changes = saved.history.changes
    if changes and changes.after.points != edition_summary(edition).points:  # the file has been edited since
        edition = replace(edition, history=structs.replace(saved.history, changes=None))
    return replace(edition, stamp=saved.stamp)


def _as_edition_of_index(edition: Edition, saved: SavedResult) -> Edition:
    """Return a rescored edition as the next one of its index or, if no item or rule changed, as the current one."""
    before = _rebuild_edition(saved)
    after = as_next_edition(before, edition)
    if (changes := after.history.changes) and (changes.items or changes.rules):
        return after
    return replace(edition, history=structs.replace(edition.history, changes=before.history.changes))
