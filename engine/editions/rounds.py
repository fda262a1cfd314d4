"""Decide what a model is asked about an item's ratings, and turn its answers into records.

A round is one asking of the model, for one sample or several. A full round asks for every criterion.
"""

from collections.abc import Mapping
from itertools import pairwise

from msgspec import Struct
from msgspec.structs import replace

from engine.domain.criteria import NOT_APPLICABLE, answer_from_json
from engine.domain.items import Item, ReplacedOutput
from engine.domain.outcomes import Entry
from engine.domain.ratings import ExtraFields, Member, ModelRater, Rating, Round, UnknownRater
from engine.editions.derivation import derive
from engine.scoring.consensus import (
    consensus_of,
    current_ratings,
    extra_fields_of,
    missing_samples,
    round_samples,
)
from engine.spec.methodology import Methodology
from engine.trees import Tree


class RatingTask(Struct, frozen=True):
    """What a model is to be asked about one item: which criteria, and which samples."""

    item: Item
    """The item's last round is the one that is asked."""
    criteria: tuple[str, ...]
    """Only these criteria are asked. If there are none, all are asked."""
    samples: list[int]


def rating_task(entry: Entry, methodology: Methodology, repeats: int) -> RatingTask:
    """Return what to ask about an item whose rating stage is due: the missing criteria, or all of them.

    An unfinished round is continued, whatever `repeats` is, unless the criteria to ask or the panel have changed. Then
    a new round begins, so that no member answers in the place of one that is missing.
    """
    item, current, fresh = entry.item, entry.outcome.current, new_round(methodology, repeats)
    if not (item.ratings or item.rounds):
        return RatingTask(replace(item, repeats=fresh.samples, panel=fresh.panel), (), list(range(fresh.samples)))
    scoring = methodology.scoring.for_item(item.fields)
    answers = scoring.answers_of(current.ratings)
    is_full = current.awaits_rerating or not current.ratings
    lacking = () if is_full else tuple(key for key in scoring.by_key if key not in answers)
    number = len(item.rounds)
    given = round_samples(item, number)
    asked_the_same = item.rounds[-1].criteria == lacking if item.rounds else is_full
    samples_fit = all(sample.keys() == set(lacking or scoring.by_key) for sample in given.values())
    can_go_on = asked_the_same and samples_fit and item.round_at(number).panel == fresh.panel
    if can_go_on and (missing := missing_samples(item, number)):
        return RatingTask(item, lacking, missing)
    rounds = (*item.rounds, replace(fresh, criteria=lacking))
    return RatingTask(replace(item, rounds=rounds), lacking, list(range(fresh.samples)))


def new_round(methodology: Methodology, repeats: int) -> Round:
    """Return a full round in which the model, or each member of the panel, is asked `repeats` times."""
    return Round(repeats * max(len(methodology.panel), 1), panel=methodology.panel)


def last_panel(item: Item) -> tuple[Member, ...]:
    """Return the panel of the item's last full round. It is empty if one model was asked."""
    return item.round_at(_full_rounds(item)[-1]).panel


def last_fresh_round(item: Item) -> int:
    """Return the number of the last full round that needs new replies instead of stored ones, or 0 if none does.

    That is a round with the same panel as the full round before it. When the panel changes, the members who stay give
    their stored replies again, at no cost.
    """
    pairs = pairwise(_full_rounds(item))
    return max(
        (later for earlier, later in pairs if item.round_at(earlier).panel == item.round_at(later).panel), default=0
    )


def _full_rounds(item: Item) -> list[int]:
    """Return the numbers of the rounds that asked for every criterion."""
    return [number for number in range(len(item.rounds) + 1) if not item.round_at(number).criteria]


def with_answers(item: Item, replies: Mapping[int, tuple[ModelRater, Tree]], methodology: Methodology) -> Item:
    """Return the item with a model's answers recorded. `replies` are the valid ones of its last round, by sample.

    If they complete a round after the first, `_with_round_closed` is applied too.
    """
    rubric, number = methodology.spec, len(item.rounds)
    asked = item.rounds[-1].criteria if item.rounds else ()
    criteria = [each for each in rubric.criteria_for(item.fields) if not asked or each.key in asked]
    ratings, extra_fields = list(item.ratings), list(item.extra_fields)
    for position, (rater, output) in replies.items():
        sample = position if item.round_at(number).samples > 1 else None
        for criterion in criteria:
            cell = criterion.cell_in(output)
            answer, quote = answer_from_json(cell["score"]), cell.get("quote")
            ratings.append(
                Rating(criterion.key, answer, cell["rationale"], rater, quote, sample, criterion.group, round=number)
            )
        extra_fields.append(ExtraFields({name: output[name] for name in rubric.extra_field_defaults}, sample, number))
    item = replace(item, ratings=tuple(ratings), extra_fields=tuple(extra_fields))
    return _with_round_closed(item, methodology) if number and replies else item


def _with_round_closed(item: Item, methodology: Methodology) -> Item:
    """Return the item with the effects of its last round applied, or unchanged if a sample is still missing.

    The criteria that were asked leave `reworded`. A full round also clears `edited_evidence`, and makes a model's prose
    stale if there was any such change. The round's extra fields become the item's, with people's edits laid over them,
    unless only some criteria were asked and the item has extra fields already.
    """
    number, asked = len(item.rounds), item.rounds[-1].criteria
    scoring = methodology.scoring.for_item(item.fields)
    if (consensus := consensus_of(item, number, scoring)) is None:
        return item
    item = replace(item, reworded={key: was for key, was in item.reworded.items() if asked and key not in asked})
    if item.edited_evidence and not asked:  # a model's prose was written on the earlier evidence too
        outdated = {name: None for name in item.written_for if not item.last_edit(name)}
        item = replace(item, edited_evidence={}, written_for={**item.written_for, **outdated})
    stage, earlier_fields = methodology.spec.rating_stage.name, current_ratings(item, scoring).extra_fields
    if asked and earlier_fields:
        return item
    fields = extra_fields_of(item, number, consensus.typical) | item.edited_fields(stage)
    replaced = (
        (*item.replaced, ReplacedOutput(stage, earlier_fields))
        if earlier_fields and earlier_fields != fields
        else item.replaced
    )
    return replace(item, extra_fields=(*item.extra_fields, ExtraFields(fields)), replaced=replaced)


def marked_for_rerating(entry: Entry, methodology: Methodology, repeats: int) -> Item:
    """Return the item with a new full round added, if it has ratings and is not waiting for such a round already.

    An item that a gate has excluded also loses the gates' outputs, so that they are asked again.
    """
    item, outcome = entry.item, entry.outcome
    if outcome.is_excluded_by_gate:
        for stage in methodology.spec.earlier_stages:
            item = without_output(item, stage.name, stage.output)
        if not outcome.current.ratings:
            return replace(item, edited_evidence={})
    if not outcome.current.ratings or outcome.current.awaits_rerating:
        return item
    return replace(item, rounds=(*item.rounds, new_round(methodology, repeats)), failure=None)


def without_output(item: Item, stage: str, output: str) -> Item:
    """Return the item without this stage's output. The output is kept among the item's replaced outputs."""
    if output not in item.outputs:
        return item
    return replace(
        item,
        outputs={name: fields for name, fields in item.outputs.items() if name != output},
        written_for={name: basis for name, basis in item.written_for.items() if name != stage},
        replaced=(*item.replaced, ReplacedOutput(stage, item.outputs[output])),
    )


def with_inapplicable_settled(entry: Entry, methodology: Methodology) -> Entry:
    """Return the entry with NOT_APPLICABLE recorded for each unrated criterion that its other answers rule out.

    No model is then asked about such a criterion.
    """
    if not (methodology.scoring.conditions and entry.outcome.current.ratings and entry.outcome.due):
        return entry
    item, scoring = entry.item, methodology.scoring.for_item(entry.item.fields)
    answers, added = scoring.answers_of(entry.outcome.current.ratings), []
    for key, condition in scoring.conditions.items():
        if key not in answers and scoring.applies(key, answers) is False:
            answers[key] = NOT_APPLICABLE
            added.append(Rating(key, NOT_APPLICABLE, f"It applies only when {condition.source}.", UnknownRater()))
    return derive(replace(item, ratings=(*item.ratings, *added)), methodology) if added else entry
