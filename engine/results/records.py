"""Rebuild an item's records from a result, which keeps the current ratings and what each correction replaced."""

from typing import Any

from msgspec import convert
from msgspec.structs import fields, replace

from engine.domain.checklists import CHECKLIST
from engine.domain.criteria import Answer
from engine.domain.failures import Failure, FailureKind
from engine.domain.items import Item, ProseBasis
from engine.domain.ratings import (
    NO_RATIONALE,
    ExtraFields,
    ModelRater,
    Rater,
    Rating,
    UnknownRater,
)
from engine.editions.derivation import prose_basis
from engine.results.provenance import CorrectionNote, ItemProvenance, SavedRating, implied_decisions
from engine.results.rating_log import item_from_log
from engine.scoring.consensus import current_ratings
from engine.scoring.formulas import Scoring
from engine.spec.methodology import Methodology
from engine.spec.rubric import Rubric
from engine.trees import Tree

_OUR_KEYS = frozenset(field.name for field in fields(ItemProvenance))
_UNKNOWN = UnknownRater()
_UNSAMPLED = Item("", {})


def item_from_record(record: Tree, notes: Tree, methodology: Methodology) -> Item:
    """Rebuild an item from `record`, its object in the result's list, and `notes`, its part of `provenance.items`.

    `record` must be valid. Invalid `notes` raise msgspec's ValidationError.
    """
    rubric = methodology.spec
    scoring = methodology.scoring.for_item(record[rubric.items.singular])
    provenance, rating_stage = convert(notes, ItemProvenance), rubric.rating_stage
    assessment = record[rating_stage.output] or {}
    outputs = provenance.held | {
        stage.output: output
        for stage in rubric.stages
        if not stage.rates and (output := record[stage.output]) is not None
    }
    extra_fields = outputs.pop(rating_stage.output, {})
    if assessment:
        extra_fields = extra_fields | {name: assessment[name] for name in rubric.extra_field_defaults}

    model = _model_of(provenance, record["runs"].get(rating_stage.name))
    rater = provenance.rated_by or (model if assessment else _UNKNOWN)
    quotes = provenance.quotes or {}
    held = {
        key: Rating(key, cell.score, cell.rationale, rater, quotes.get(key))
        for key, cell in provenance.held_ratings.items()
    }
    counted = {
        key: Rating(key, _answer(cell["score"]), cell["rationale"], rater, quotes.get(key))
        for key, cell in (_cells_by_criterion(assessment, rubric) if assessment else {}).items()
    }
    if provenance.log:
        sampled = item_from_log(provenance.log, scoring)
        others = _ratings_edited_in_the_file(counted, sampled, scoring)
    else:
        sampled = _item_from_samples(provenance.samples, model, rubric) if len(provenance.samples) > 1 else _UNSAMPLED
        others = _ratings_in_order(held | counted, provenance.corrections, rater, sampled, scoring)
    return Item(
        id=record[rubric.items.singular][rubric.items.id],
        fields=record[rubric.items.singular],
        ratings=(*sampled.ratings, *others),
        extra_fields=(*sampled.extra_fields, ExtraFields(extra_fields)) if extra_fields else sampled.extra_fields,
        decisions=provenance.decisions or implied_decisions(provenance.rated_by, provenance.reviewed_by),
        repeats=sampled.repeats,
        panel=sampled.panel,
        rounds=sampled.rounds,
        edits=provenance.edits,
        replaced=provenance.replaced,
        edited_evidence=provenance.edited_evidence,
        reworded=provenance.reworded,
        outputs=outputs,
        written_for=_written_for(record, outputs, counted, provenance, rubric) if outputs or provenance.stale else {},
        failure=_failure(record["error"], provenance),
        runs=record["runs"],
        attempts=provenance.attempts,
        foreign_notes={key: notes[key] for key in sorted(notes.keys() - _OUR_KEYS)},
    )


def _cells_by_criterion(assessment: Tree, rubric: Rubric) -> dict[str, Tree]:
    """Return each criterion's score and rationale in an assessment, by key and without the groups."""
    cells: dict[str, Tree] = {}
    for group in rubric.groups:
        cells |= assessment[group.key] if group.key else {each.key: assessment[each.key] for each in group.criteria}
    return cells | assessment[CHECKLIST] if rubric.checklist else cells


def _answer(given: Any) -> Answer:
    """Return a saved score as an answer. Most scores are integers, which need no converting."""
    return given if type(given) is int else convert(given, Answer)


def _model_of(provenance: ItemProvenance, runs: list[Tree] | None) -> Rater:
    """Return the model that rated the item, as the provenance or else the last reply names it, or an unknown rater."""
    if isinstance(provenance.rated_by, ModelRater):
        return provenance.rated_by
    return ModelRater(convert(runs[-1].get("model"), str | None)) if runs else _UNKNOWN


def _item_from_samples(samples: list[Tree | None], model: Rater, rubric: Rubric) -> Item:
    """Return an item that holds only the saved samples' ratings and extra fields."""
    ratings, extra_fields = [], []
    for number, sample in enumerate(samples):
        own_fields = {}
        for name, part in (sample or {}).items():
            if _is_group(part):
                group, cells = name, part
            elif name not in rubric.extra_field_defaults and _is_a_rating(part):
                group, cells = "", {name: part}
            else:
                own_fields[name] = part
                continue
            for key, cell in convert(cells, dict[str, SavedRating]).items():
                ratings.append(Rating(key, cell.score, cell.rationale, model, cell.quote, number, group))
        extra_fields.append(ExtraFields(own_fields, number))
    return Item("", {}, tuple(ratings), tuple(extra_fields), repeats=len(samples))


def _is_group(part: Any) -> bool:
    """Return whether a part of a sample is a group of ratings: a dict whose values all have a score and a rationale.

    The spec is not consulted, since a sample may be older than the spec that the result carries.
    """
    cells = list(part.values()) if isinstance(part, dict) else []
    return bool(cells) and all(map(_is_cell, cells))


def _is_a_rating(part: Any) -> bool:
    """Return whether a part of a sample is the rating of a criterion that is in no group.

    The test is stricter than within a group, since an extra field in an older sample may have a `score` too.
    """
    return _is_cell(part) and part.keys() <= {"score", "rationale", "quote"} and type(part["score"]) in (int, str, list)


def _is_cell(part: Any) -> bool:
    """Return whether a part of a sample has a score and a rationale."""
    return isinstance(part, dict) and {"score", "rationale"} <= part.keys()


def _ratings_in_order(
    current: dict[str, Rating], corrections: list[Tree], rater: Rater, sampled: Item, scoring: Scoring
) -> list[Rating]:
    """Return the item's ratings other than samples, oldest first, for a result that has no rating log.

    The original ratings are found by undoing the corrections, from the last to the first. One that only repeats the
    samples' consensus is left out.
    """
    first, undone = dict(current), []
    for raw in reversed(corrections):
        note, by = convert(raw, CorrectionNote), convert(raw, Rater)
        key = note.criterion
        after = first.get(key) or Rating(key, note.score, NO_RATIONALE, by)
        if after.answer != note.score:  # the file was edited since
            undone.append(Rating(key, after.answer, after.rationale, _UNKNOWN, after.quote))
        undone.append(Rating(key, note.score, after.rationale, by, after.quote, is_correction=True))
        if earlier := note.earlier:
            quote = after.quote if earlier.score == note.score else earlier.quote
            first[key] = Rating(key, earlier.score, earlier.rationale, rater, quote)
        else:
            first.pop(key, None)
    if sampled.ratings:  # the samples' consensus is derived, so it is not a record
        consensus = current_ratings(sampled, scoring).ratings
        first = {key: rating for key, rating in first.items() if not _says_the_same(rating, consensus.get(key))}
    return [*first.values(), *reversed(undone)]


def _ratings_edited_in_the_file(counted: dict[str, Rating], logged: Item, scoring: Scoring) -> list[Rating]:
    """Return the ratings that differ from the log's because someone edited the file. Their rater is unknown."""
    current = current_ratings(logged, scoring).ratings
    return [
        replace(each, rater=_UNKNOWN) for key, each in counted.items() if not _says_the_same(each, current.get(key))
    ]


def _says_the_same(rating: Rating, other: Rating | None) -> bool:
    """Return whether two ratings have the same answer and rationale."""
    return other is not None and (rating.answer, rating.rationale) == (other.answer, other.rationale)


def _written_for(
    record: Tree, outputs: dict[str, Tree], counted: dict[str, Rating], provenance: ItemProvenance, rubric: Rubric
) -> dict[str, ProseBasis | None]:
    """Return the `prose_basis` that each stage's prose was written for, or None where that is not known.

    It comes from `provenance.stale` if the stage is there, and otherwise from the saved score and ratings.
    """
    prose_stages = [stage.name for stage in rubric.later_stages if stage.output in outputs]
    saved_basis = None
    if prose_stages and (calculation := record["calculation"]) is not None:
        share = calculation.get("clock", {}).get("gap_closed_percent")
        score, band = calculation.get(rubric.score_names.value), calculation.get(rubric.score_names.band)
        answers = {key: rating.answer for key, rating in counted.items()}
        if isinstance(score, int | float | None) and isinstance(band, str | None):
            saved_basis = prose_basis(score, band, share if isinstance(share, float) else None, answers)
    stale = {stage: convert(basis, ProseBasis) if basis else None for stage, basis in provenance.stale.items()}
    return dict.fromkeys(prose_stages, saved_basis) | stale


def _failure(error: str | None, provenance: ItemProvenance) -> Failure | None:
    """Return the failure that a record's `error` stands for, or None if it has no error.

    The provenance's failure is used if its text is that error. Otherwise the error is parsed as `<stage>: <cause>`.
    """
    if not error:
        return None
    if provenance.failure and str(provenance.failure) == error:
        return provenance.failure
    # Older results, and other tools', keep only the text. Their format lays it down as `<stage>: <cause>`.
    stage, _, cause = error.partition(": ")
    return Failure(stage, FailureKind.UNKNOWN, cause)
