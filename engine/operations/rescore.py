"""Work a saved result out again, under other rules or with corrections. No model is asked."""

from collections import defaultdict
from dataclasses import replace
from pathlib import Path

from msgspec import structs

from engine.domain.criteria import answer_text
from engine.domain.items import Item
from engine.domain.outcomes import Entry, Standing
from engine.domain.ratings import Rating
from engine.editions.derivation import derive
from engine.editions.edition import Edition, assemble
from engine.editions.supplied import corrected, refuse_outdated, row_fault
from engine.errors import Notice, RubricateError, count, first_few, ignore, raise_grouped
from engine.files.reading import read_toml
from engine.inputs.ratings import RatingsFile, load_ratings
from engine.operations.saved_rules import carried_over, check_criteria, current_spec, overridden_rules, refitted_items
from engine.results.reading import Claim, SavedResult, read_result
from engine.scoring.consensus import standing_of
from engine.spec.loading import load_spec
from engine.spec.methodology import Methodology
from engine.trees import dotted, flatten

_CHANGES_NAMED = 20


def rescore_file(
    path: Path, *, spec: str | None, config_file: Path | None, ratings_file: Path | None, notice: Notice
) -> Edition:
    chosen = load_spec(spec) if spec else None
    saved = read_result(path, chosen)
    given = read_toml(config_file) if config_file else None
    rules = chosen or current_spec(saved.methodology, notice)
    methodology = carried_over(saved.methodology, rules, given, str(config_file or path))
    if given is not None and (dropped := flatten(overridden_rules(saved.methodology)).keys() - flatten(given).keys()):
        notice(f"{config_file} does not set {first_few(sorted(map(dotted, dropped)))}, so the spec's values apply.")
    ratings = load_ratings(ratings_file, methodology, notice=notice) if ratings_file else None
    return rescore(saved, methodology, ratings, notice)


def rescore(
    saved: SavedResult, methodology: Methodology, ratings: RatingsFile | None = None, notice: Notice = ignore
) -> Edition:
    if ratings:
        ratings.require_known({item.id for item in saved.items})
    check_criteria(saved.methodology, methodology, notice)
    items = refitted_items(saved, methodology)
    if ratings:
        criteria = (methodology.spec.criteria_for(item.fields) for item in items)
        ratings.require_fitting(dict(zip((item.id for item in saved.items), criteria, strict=True)), whole=False)
        entries = _corrected_entries(items, ratings, saved, methodology, notice)
    else:
        entries = [derive(item, methodology) for item in items]
    history = structs.replace(saved.history, rescored_from=(*saved.history.rescored_from, saved.stamp))
    return assemble(methodology, entries, history)


def open_edition(path: Path) -> Edition:
    """A result as it was saved, with every number worked out again. Refused if a score differs."""
    saved = read_result(path)
    edition = assemble(saved.methodology, [derive(item, saved.methodology) for item in saved.items], saved.history)
    derived = {entry.item.id: Claim(calculation.score, calculation.band) for entry, calculation in edition.scored}
    if wrong := [name for name in saved.claims | derived if saved.claims.get(name) != derived.get(name)]:
        cause = "the score does not follow from the ratings under the spec's formulas and rules"
        raise RubricateError(f"{path}: {first_few(wrong)}: {cause}. Run `rescore` on it.")
    return replace(edition, stamp=saved.stamp)


def _corrected_entries(
    items: list[Item], ratings: RatingsFile, saved: SavedResult, methodology: Methodology, notice: Notice
) -> list[Entry]:
    entries, changes, faults = [], list[str](), defaultdict(list)
    for item, as_saved in zip(items, saved.items, strict=True):
        if (row := ratings.rows.get(as_saved.id)) is None:
            entries.append(derive(item, methodology))
            continue
        standing = standing_of(item, methodology.scoring.for_item(item.fields))
        refuse_outdated(standing, row, ratings.path)
        entry = derive(
            corrected(item, standing, row, was_excluded=as_saved.id not in saved.claims and not as_saved.failure),
            methodology,
        )
        changed = _changes(standing, entry.item.ratings[len(item.ratings) :])
        if changed and (fault := row_fault(entry)):
            faults[fault].append(row.place)
        entries.append(entry)
        changes += [f"{item.id} {change}" for change in changed]
    raise_grouped(ratings.path, faults)
    notice(f"{count(len(changes), 'rating')} changed{': ' if changes else ''}{first_few(changes, _CHANGES_NAMED)}.")
    return entries


def _changes(before: Standing, added: tuple[Rating, ...]) -> list[str]:
    earlier = {key: rating.answer for key, rating in before.ratings.items()}
    return [
        f"{rating.criterion} {answer_text(earlier.get(rating.criterion, 'none'))} → {answer_text(rating.answer)}"
        for rating in added
        if earlier.get(rating.criterion) != rating.answer
    ]
