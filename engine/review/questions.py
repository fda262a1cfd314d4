"""An item's criteria and texts as fields of a form, and what a person put in those as answers."""

import json
from collections.abc import Callable, Mapping

from msgspec import Struct

from engine.domain.criteria import NOT_APPLICABLE, Answer, Criterion, LevelKey, Scale, selection
from engine.domain.outcomes import CurrentRatings, Entry
from engine.domain.ratings import NO_RATIONALE, FileRater, Rating
from engine.errors import RubricateError, quote
from engine.inputs.cells.values import as_text, cell_reader
from engine.report.wording.items import answer_name, rater_name, value_label
from engine.scoring.consensus import member_of
from engine.scoring.labels import band_label
from engine.spec.rubric import Rubric
from engine.spec.schemas import types_of
from engine.trees import Tree

NOTHING = ""
"""The choice that stands for a multi-select with no level."""
_DIGITS = "1234567890"


class Choice(Struct, frozen=True):
    value: str
    digit: str
    """Its key on the keyboard. There are only ten."""
    name: str
    text: str
    is_chosen: bool
    stands_alone: bool
    """In a multi-select, it clears the others."""


class ShownRating(Struct, frozen=True):
    who: str
    answer: str
    reason: str
    quote: str | None
    is_overruled: bool


class Question(Struct, frozen=True):
    criterion: Criterion
    choices: list[Choice]
    opinions: list[ShownRating]
    needs_a_reason: bool
    is_split: bool
    """The samples differ, and nobody has settled it."""


class TextField(Struct, frozen=True):
    stage: str
    name: str
    label: str
    text: str
    choices: list[str]
    is_long: bool


def question_of(criterion: Criterion, entry: Entry, *, needs_a_reason: bool) -> Question:
    standing = entry.outcome.current
    ratings = [rating for rating in entry.item.ratings if rating.criterion == criterion.key]
    sampled = {rating.answer for rating in ratings if rating.sample is not None}
    return Question(
        criterion,
        _choices(criterion, standing.answer(criterion.key)),
        [_opinion(rating, criterion, standing) for rating in ratings],
        needs_a_reason,
        is_split=len(sampled) > 1 and criterion.key not in standing.latest_corrections,
    )


def answer_from(criterion: Criterion, values: list[str]) -> Answer:
    known = {str(answer): answer for answer in criterion.answers}
    is_multi = criterion.scale is Scale.MULTI
    chosen = [known[value] for value in values if value in known]
    if len(chosen) < len([value for value in values if value != NOTHING]) or not (is_multi or len(chosen) == 1):
        raise RubricateError(f"{criterion.label} cannot be {quote(values)}. Choose from its levels.")
    is_abstention = len(chosen) == 1 and chosen[0] in criterion.abstentions
    return selection(chosen) if is_multi and not is_abstention else chosen[0]


def text_fields(entry: Entry, rubric: Rubric) -> list[TextField]:
    """The prose, and then the flags and notes beside the ratings."""
    fields = []
    for stage in (*rubric.later_stages, rubric.rating_stage):
        output = entry.outcome.outputs.get(stage.output, {})
        for name, schema in rubric.stage_fields[stage.name].items():
            text = _typed(output.get(name))
            choices = ["yes", "no"] if "boolean" in types_of(schema) else list(map(_typed, schema.get("enum", [])))
            if choices and (not text or "null" in types_of(schema)):
                choices = list(dict.fromkeys(["", *choices]))
            label = schema.get("title", value_label(name))
            fields.append(TextField(stage.name, name, label, text, choices, is_long=name != stage.headline))
    return fields


def texts_from(typed: Mapping[str, Mapping[str, str]], rubric: Rubric) -> dict[str, Tree]:
    """What does not fit its schema is passed on, for validation to name."""
    stages = {stage.name: rubric.own_fields(stage) for stage in (rubric.rating_stage, *rubric.later_stages)}
    texts: dict[str, Tree] = {}
    for stage, fields in typed.items():
        for name, text in fields.items():
            if (schema := stages.get(stage, {}).get(name)) is None:
                raise RubricateError(f"{quote(name)} is not a field that can be edited.")
            read: Callable[[str], object] = cell_reader(schema, "dmy", decimal_comma=False)
            blank = None if "null" in types_of(schema) else ""
            texts.setdefault(stage, {})[name] = read(text) if text.strip() else blank
    return texts


def _typed(value: object) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    return (
        json.dumps(value, ensure_ascii=False)
        if isinstance(value, list | dict)
        else as_text("" if value is None else value)
    )


def _choices(criterion: Criterion, answer: Answer | None) -> list[Choice]:
    """Where only its `when` makes a criterion not applicable, that is no choice of the person's."""
    abstentions = [word for word in criterion.abstentions if word != NOT_APPLICABLE or word in criterion.allow]
    offered: list[LevelKey] = [
        *criterion.level_keys,
        *([NOTHING] if criterion.scale is Scale.MULTI else []),
        *abstentions,
    ]
    chosen = (answer or (NOTHING,)) if isinstance(answer, tuple) else (answer,)
    choices = []
    for key, digit in zip(offered, _digits(criterion, len(offered)), strict=True):
        level = criterion.level(key)
        is_its_digit = str(key) == digit and criterion.is_numbered
        name = (level.label if level else "") or ("" if is_its_digit else band_label(str(key)) or "none of these")
        text = level.text if level and not criterion.is_from_item else ""
        choices.append(Choice(str(key), digit, name, text, key in chosen, stands_alone=level is None))
    return choices


def _digits(criterion: Criterion, wanted: int) -> list[str]:
    """A numbered level goes by its number, a checklist's entry by 0 and 1, and any other by its position."""
    keys = ["0", "1"] if criterion.is_from_item else list(map(str, criterion.level_keys))
    own = [key if key in set(_DIGITS) else "" for key in keys]
    own = own if any(own) else []
    free = [digit for digit in _DIGITS if digit not in own]
    return [*own, *free, *[""] * wanted][:wanted]


def _opinion(rating: Rating, criterion: Criterion, standing: CurrentRatings) -> ShownRating:
    rater, reason = rating.rater, "" if rating.rationale == NO_RATIONALE else rating.rationale
    who = rater.author if isinstance(rater, FileRater) and rater.author else rater_name(rater)
    who += "" if rating.sample is None or member_of(rating) else f", sample {rating.sample + 1}"
    who += f", round {rating.round + 1}" if rating.round else ""
    is_numbered = criterion.is_numbered and criterion.level(rating.answer)
    answer = str(rating.answer) if is_numbered else answer_name(criterion, rating.answer)
    return ShownRating(who, answer, reason, rating.quote, rating.answer != standing.answer(criterion.key))
