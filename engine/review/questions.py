"""Turn an item's criteria and texts into the fields of a form, and what a person enters back into answers."""

import json
import re
from collections.abc import Callable, Mapping

from msgspec import Struct

from engine.domain.answers import NOT_APPLICABLE, Answer, LevelKey, answer_cell
from engine.domain.criteria import AnswerDetail, Criterion
from engine.domain.outcomes import CurrentRatings, Entry
from engine.domain.ratings import NO_RATIONALE, FileRater, Rating
from engine.errors import RubricateError, quote
from engine.inputs.cells.values import as_text, cell_reader
from engine.report.wording.items import rater_name, value_label
from engine.scoring.consensus import member_of
from engine.scoring.labels import band_label
from engine.scoring.stability import all_agree
from engine.spec.rubric import Rubric
from engine.spec.schemas import types_of
from engine.trees import Tree

NOTHING = ""
"""This is the value of a multi-select's choice "none of these"."""
_DIGITS = "1234567890"
_NUMBER = re.compile(r"-?[0-9]+(\.[0-9]+)?")


class AnswerChoice(Struct, frozen=True):
    """One radio button or checkbox of a question."""

    value: str
    digits: str
    """Typing these chooses it. It is empty if the choice has no shortcut."""
    name: str
    text: str
    is_chosen: bool
    is_exclusive: bool
    """This is true if choosing it in a multi-select clears the other choices."""


class ShownRating(Struct, frozen=True):
    """A rating on record, worded for the list under its question."""

    who: str
    answer: str
    reason: str
    quote: str | None
    details: list[AnswerDetail]
    is_overruled: bool
    """This is true if another answer is the one that counts."""


class Question(Struct, frozen=True):
    """A criterion as the form asks it, with its choices and every rating that is on record."""

    criterion: Criterion
    choices: list[AnswerChoice]
    typed: str
    """A criterion that is not a choice has no `choices`, and this text in a field."""
    ratings: list[ShownRating]
    needs_a_reason: bool
    is_split: bool
    """This is true if the model's samples differ, and no person has corrected the answer."""


class TextField(Struct, frozen=True):
    """One editable field of a stage's output. It is a drop-down list if it has choices, and otherwise a text box."""

    stage: str
    name: str
    label: str
    text: str
    choices: list[str]


def question_of(criterion: Criterion, entry: Entry, *, needs_a_reason: bool) -> Question:
    """Return the form's question for one criterion of an item, with the current answer chosen.

    `needs_a_reason` says that changing the answer would override someone's rating.
    """
    current = entry.outcome.current
    ratings = [rating for rating in entry.item.ratings if rating.criterion == criterion.key]
    sampled = [rating.answer for rating in ratings if rating.sample is not None]
    answer = current.answer(criterion.key)
    return Question(
        criterion,
        _choices(criterion, answer) if criterion.is_a_choice else [],
        ""
        if answer is None or (answer == NOT_APPLICABLE and answer not in criterion.allow)
        else answer_cell(answer, "\n"),
        [_shown_rating(rating, criterion, current) for rating in ratings],
        needs_a_reason,
        is_split=not all_agree(criterion, sampled) and criterion.key not in current.latest_corrections,
    )


def answer_from(criterion: Criterion, values: list[str]) -> Answer:
    """Return the answer that the ticked choices, or the one typed text, stand for. Raise RubricateError for none.

    For a multi-select, no tick at all means "none of these".
    """
    if not criterion.is_a_choice:
        try:
            return criterion.read_cell("".join(values))
        except ValueError as error:
            raise RubricateError(f"{criterion.label} {error}") from None
    ticked = [value for value in values if value != NOTHING]
    answer = criterion.from_reply(ticked if criterion.takes_list else ticked[0] if len(ticked) == 1 else NOTHING)
    if answer is None:
        raise RubricateError(f"{criterion.label} cannot be {quote(values)}. Choose from its levels.")
    return answer


def text_fields(entry: Entry, rubric: Rubric) -> list[TextField]:
    """Return the item's editable fields: the later stages' prose, then the rating stage's fields besides ratings."""
    fields = []
    for stage in (*rubric.later_stages, rubric.rating_stage):
        output = entry.outcome.outputs.get(stage.output, {})
        for name, schema in rubric.stage_fields[stage.name].items():
            text = _field_text(output.get(name))
            choices = ["yes", "no"] if "boolean" in types_of(schema) else list(map(_field_text, schema.get("enum", [])))
            if choices and (not text or "null" in types_of(schema)):
                choices = list(dict.fromkeys(["", *choices]))
            label = schema.get("title", value_label(name))
            fields.append(TextField(stage.name, name, label, text, choices))
    return fields


def texts_from(typed: Mapping[str, Mapping[str, str]], rubric: Rubric) -> dict[str, Tree]:
    """Convert the texts that a person typed to their fields' types, and return them by stage and field.

    A blank becomes None if the schema allows null, and otherwise "". Text that cannot be converted is passed on, so
    that validation can name the fault. Raise RubricateError for a field that cannot be edited.
    """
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


def _field_text(value: object) -> str:
    """Return a value as the text that its field shows."""
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, list | dict):
        return json.dumps(value, ensure_ascii=False)
    return as_text("" if value is None else value)


def _choices(criterion: Criterion, answer: Answer | None) -> list[AnswerChoice]:
    """Return the choices for a criterion: its levels, "none of these" for a multi-select, and its abstentions.

    "Not applicable" is offered only if the criterion's `allow` lists it. Otherwise its `when` condition sets that
    answer.
    """
    abstentions = [word for word in criterion.abstentions if word != NOT_APPLICABLE or word in criterion.allow]
    offered: list[LevelKey] = [
        *criterion.level_keys,
        *([NOTHING] if criterion.takes_list else []),
        *abstentions,
    ]
    chosen = (answer or (NOTHING,)) if isinstance(answer, tuple) else (answer,)
    choices = []
    for key, digits in zip(offered, _shortcut_digits(criterion, len(offered)), strict=True):
        level = criterion.level(key)
        is_its_number = str(key) == digits and criterion.is_numbered
        name = (level.label if level else "") or ("" if is_its_number else band_label(str(key)) or "none of these")
        text = level.text if level and not criterion.is_from_item else ""
        choices.append(AnswerChoice(str(key), digits, name, text, key in chosen, is_exclusive=level is None))
    return choices


def _shortcut_digits(criterion: Criterion, wanted: int) -> list[str]:
    """Return what to type for each of `wanted` choices, or an empty string for those that get no shortcut.

    If any level's key is a number, those levels get their number and the other levels get none. On a multi-select each
    digit toggles by itself, so only single digits serve. A checklist's criterion gets 0 and 1. The remaining choices
    take the digits that begin no number, in the order 1 to 9, then 0.
    """
    keys = ["0", "1"] if criterion.is_from_item else list(map(str, criterion.level_keys))
    own = [key if _NUMBER.fullmatch(key) and not (criterion.takes_list and key[1:]) else "" for key in keys]
    own = own if any(own) else []
    free = [digit for digit in _DIGITS if not any(key.startswith(digit) for key in own)]
    return [*own, *free, *[""] * wanted][:wanted]


def _shown_rating(rating: Rating, criterion: Criterion, current: CurrentRatings) -> ShownRating:
    """Return a rating in words, with who gave it and in which sample and round."""
    rater, reason = rating.rater, "" if rating.rationale == NO_RATIONALE else rating.rationale
    who = rater.author if isinstance(rater, FileRater) and rater.author else rater_name(rater)
    who += "" if rating.sample is None or member_of(rating) else f", sample {rating.sample + 1}"
    who += f", round {rating.round + 1}" if rating.round else ""
    is_numbered = criterion.is_numbered and criterion.level(rating.answer)
    answer = str(rating.answer) if is_numbered else criterion.name_of(rating.answer)
    return ShownRating(
        who,
        answer,
        reason,
        rating.quote,
        criterion.details(rating.answer),
        rating.answer != current.answer(criterion.key),
    )
