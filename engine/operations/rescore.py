"""Work a saved result out again, under other rules or with corrections. No model is asked."""

from dataclasses import replace
from pathlib import Path

from msgspec import structs

from engine.domain.outcomes import Entry
from engine.editions.changes import as_next_edition, edition_summary
from engine.editions.derivation import derive
from engine.editions.edition import Edition, assemble
from engine.editions.staleness import reworded_keys, with_changes_noted
from engine.errors import Notice, RubricateError, first_few, ignore
from engine.inputs.options import ReadOptions
from engine.inputs.ratings.rated_rows import RatingsFile
from engine.inputs.ratings.reading import read_corrections
from engine.inputs.routing import for_ratings
from engine.operations.corrections import Corrector
from engine.operations.saved_rules import carried_over, check_criteria, current_spec, note_dropped_rules, refitted_items
from engine.results.reading import SavedResult, StatedScore, read_result
from engine.spec.base import Spec
from engine.spec.config import read_config_file
from engine.spec.loading import load_spec
from engine.spec.methodology import Methodology


def rescore_file(
    path: Path, *, spec: str | None, config_file: Path | None, ratings_file: Path | None, reading: ReadOptions
) -> Edition:
    chosen, notice = load_spec(spec) if spec else None, reading.notice
    saved = read_result(path, chosen)
    methodology = rules_for(saved, path, chosen, config_file, notice)
    ratings = read_corrections(ratings_file, methodology, for_ratings(reading, methodology)) if ratings_file else None
    return rescored_edition(saved, methodology, ratings, notice)


def rules_for(
    saved: SavedResult, path: Path, chosen: Spec | None, config_file: Path | None, notice: Notice
) -> Methodology:
    given = read_config_file(config_file) if config_file else None
    rules = chosen or current_spec(saved.methodology, notice)
    methodology = carried_over(saved.methodology, rules, given, str(path))
    if given is not None:
        note_dropped_rules(given, saved.methodology, notice)
    return methodology


def rescored_edition(
    saved: SavedResult, methodology: Methodology, ratings: RatingsFile | None, notice: Notice
) -> Edition:
    edition = rescore(saved, methodology, ratings, notice)
    return _in_its_index(edition, saved) if saved.history.editions else edition


def rescore(
    saved: SavedResult, methodology: Methodology, ratings: RatingsFile | None = None, notice: Notice = ignore
) -> Edition:
    earlier, entries = saved.methodology, entries_under(saved, methodology, notice)
    after = list(entries.values())
    if ratings:
        before = {item.id: derive(item, earlier) for item in saved.items if item.id in ratings.rows}
        after = Corrector(ratings, earlier, methodology).apply(entries, before, notice)
    history = structs.replace(saved.history, rescored_from=(*saved.history.rescored_from, saved.stamp))
    return assemble(methodology, after, history)


def entries_under(saved: SavedResult, methodology: Methodology, notice: Notice) -> dict[str, Entry]:
    """By the ids that the result has."""
    earlier, entries = saved.methodology, {}
    check_criteria(earlier, methodology, notice)
    is_reworded = bool(reworded_keys(earlier.spec.criteria, methodology.spec.criteria))
    for as_saved, item in zip(saved.items, refitted_items(saved.items, earlier, methodology), strict=True):
        if is_reworded:
            item = with_changes_noted(item, derive(as_saved, earlier), earlier.spec, methodology.spec)
        entries[as_saved.id] = derive(item, methodology)
    return entries


def open_edition(path: Path, fallback: Spec | None = None) -> Edition:
    """A result as it was saved, with every number worked out again. Refused if a score differs."""
    saved = read_result(path, fallback)
    edition = _as_saved(saved)
    derived = {entry.item.id: StatedScore(calculation.score, calculation.band) for entry, calculation in edition.scored}
    if wrong := [name for name in saved.claims | derived if saved.claims.get(name) != derived.get(name)]:
        cause = "the score does not follow from the ratings under the spec's formulas and rules"
        raise RubricateError(f"{path}: {first_few(wrong)}: {cause}. Run `rescore` on it.")
    return edition


def _as_saved(saved: SavedResult) -> Edition:
    edition = assemble(saved.methodology, [derive(item, saved.methodology) for item in saved.items], saved.history)
    changes = saved.history.changes
    if changes and changes.after.points != edition_summary(edition).points:  # the file has been edited since
        edition = replace(edition, history=structs.replace(saved.history, changes=None))
    return replace(edition, stamp=saved.stamp)


def _in_its_index(edition: Edition, saved: SavedResult) -> Edition:
    """In a running index, a rescore that changes anything is one more edition."""
    before = _as_saved(saved)
    after = as_next_edition(before, edition)
    if (changes := after.history.changes) and (changes.items or changes.rules):
        return after
    return replace(edition, history=structs.replace(edition.history, changes=before.history.changes))
