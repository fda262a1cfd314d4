"""Find the fields of an input that hold someone's answers, which would give a rating away to a model or a person."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any

from msgspec import Struct

from engine.domain.criteria import Criterion
from engine.errors import Notice, first_few
from engine.inputs.cells.values import as_text, is_blank
from engine.inputs.layout import heading_key, heading_words
from engine.inputs.ratings.answers import AnswerReader
from engine.inputs.ratings.columns import DECISION, EDITORIAL_DECISION, RATED_BY, Columns
from engine.options import Option
from engine.spec.configs.parts import FieldChoice
from engine.spec.field_names import is_within, named_values
from engine.spec.methodology import Methodology
from engine.trees import Tree

_VALUES_SEEN = 100
_FEW_LABELS = 12
_TRUTH_WORDS = {"gold", "truth", "gt", "ideal", "expected"}
_LABEL_WORDS = {"label", "labels", "verdict", "reward", "annotation"}
_RATING_WORDS = _LABEL_WORDS | {"rating", "score", "grade", "target", "correct", "passed", "winner", "annotator"}
_FILLER_WORDS = {
    "human",
    "expert",
    "judge",
    "manual",
    "true",
    "ground",
    "is",
    "answer",
    "output",
    "completions",
    "data",
}
_WORDS_AROUND_A_CRITERION = _TRUTH_WORDS | _RATING_WORDS | _FILLER_WORDS
_REASON_WORDS = {"reason", "reasoning", "explanation", "justification", "comment"}
_COMMON_ANSWERS = {"yes", "no", "true", "false", "none", "unknown", "other"}


class AnswerFields(Struct, frozen=True):
    """The dotted names of the shown fields that may give an answer away."""

    certain: list[str]
    """By both name and values, each of these holds a criterion's answers or rationales."""
    suspected: list[str]
    """Each of these looks like answers by its name or by its values."""


def with_answers_hidden(methodology: Methodology, items: Iterable[Tree], notice: Notice) -> Methodology:
    """Return the methodology with the fields hidden that hold these items' answers. Warn of those, and of others."""
    found = find_answer_fields(methodology, items)
    if found.certain:
        cause = "hidden, since a criterion's answers or rationales are there"
        notice(f"{first_few(found.certain, 20)}: {cause}. To have the model see one, list it in {Option.SHOW}.")
    if found.suspected:
        remedy = f"If so, give {Option.HIDE}. If not, list the fields to rate on in {Option.SHOW}."
        notice(f"{first_few(found.suspected, 20)}: may hold answers, and the model will see it. {remedy}")
    return methodology.choosing(FieldChoice(hide=found.certain))


def find_answer_fields(methodology: Methodology, items: Iterable[Tree]) -> AnswerFields:
    """Return the shown fields of these items that may give an answer away. A field that is shown by name never does."""
    values_by_name = defaultdict[str, list[Any]](list)
    for fields in items:
        for name, value in named_values(methodology.shown.of(fields)):
            if len(values := values_by_name[name]) < _VALUES_SEEN and not is_blank(value) and value not in ([], {}):
                values.append(value)
    finder = methodology.kept(_Finder, lambda: _Finder(methodology))
    columns = {name: values for name, values in values_by_name.items() if values and not finder.is_meant(name)}
    answered = {name: criterion for name in columns if (criterion := finder.answered_in(name, columns[name]))}
    certain = [name for name in columns if name in answered or finder.holds_rationales(name, answered.values())]
    suspected = [name for name in columns if name not in certain and finder.is_suspect(name, columns[name])]
    # An object whose keys are all dealt with, such as a result's `assessment`, is not named again for each key.
    return AnswerFields(_outermost(certain), _outermost(suspected))


def _outermost(names: list[str]) -> list[str]:
    """Return the names that lie inside none of the others."""
    return [name for name in names if not any(is_within(name, outer) for outer in names if outer != name)]


class _Finder:
    """Holds one field's name and first values against a rubric."""

    def __init__(self, methodology: Methodology) -> None:
        rubric, roles = methodology.spec, methodology.spec.items
        self._checklist_field = methodology.shown.checklist_field
        self._meant = [roles.id, roles.title, roles.date, roles.url, roles.summary, *roles.evidence]
        self._meant += [*methodology.shown.choice.show, *(name for _, name in rubric.fields_in_sees)]
        self._criteria = Columns(rubric).criteria
        self._words = {
            each.key: [set(heading_words(each.key)), set(heading_words(each.label))] for each in self._criteria
        }
        self._readers = {each.key: AnswerReader(each) for each in self._criteria}
        self._own_criteria = rubric.criteria
        derived = [*rubric.value_names, DECISION, EDITORIAL_DECISION]
        outputs = [name for stage in rubric.stages for name in (stage.output, *rubric.stage_fields[stage.name])]
        self._derived = set(map(heading_key, derived))
        self._outputs = set(map(heading_key, [*outputs, "calculation", RATED_BY]))

    def is_meant(self, name: str) -> bool:
        """Return whether the spec or the user has named this field, or a part of it, as one to be shown."""
        return any(is_within(each, name) for each in self._meant) or is_within(name, self._checklist_field)

    def answered_in(self, name: str, values: list[Any]) -> Criterion | None:
        """Return the criterion that a field is named after, as `tone` and `gold_tone` are, if it holds its answers."""
        named = (each for each, rest in self._criteria_in(name) if rest <= _WORDS_AROUND_A_CRITERION)
        return next((each for each in named if self._are_mostly_answers(each, values)), None)

    def holds_rationales(self, name: str, answered: Iterable[Criterion]) -> bool:
        """Return whether a field is named like `tone_rationale` or, beside the answers for tone, like `tone_reason`."""
        for criterion, rest in self._criteria_in(name):
            kind = rest - _WORDS_AROUND_A_CRITERION
            if kind == {"rationale"} or (kind and kind <= _REASON_WORDS and criterion in answered):
                return True
        return False

    def is_suspect(self, name: str, values: list[Any]) -> bool:
        """Return whether a field is named like a rating or an output and has such values, or holds a scale's words."""
        own_name = name.rpartition(".")[2]
        key, words = heading_key(own_name), set(heading_words(own_name))
        # `gold_label` is named for nothing but answers. `gold_member` and `credit_score` are about something else.
        is_named_for_answers = all(word in _WORDS_AROUND_A_CRITERION or word.isdecimal() for word in words)
        if key in self._outputs or (is_named_for_answers and words & _TRUTH_WORDS):
            return True
        texts = [as_text(value) for value in values if not isinstance(value, dict)]
        if texts and all(len(text.split(maxsplit=3)) <= 3 for text in texts):
            distinct, named_after = len(set(texts)), self._criteria_in(name)
            is_named_like_a_rating = words & (_RATING_WORDS if is_named_for_answers else _LABEL_WORDS)
            if key in self._derived or (is_named_like_a_rating and (distinct <= _FEW_LABELS or _are_shares(texts))):
                return True
            if named_after and distinct <= max(len(texts) // 2, 1):
                return True
            if any(self._are_mostly_answers(each, values) for each, _ in named_after):
                return True
        # Any column may hold small numbers, or yes and no. A message's `role` may well be among a criterion's levels.
        is_telling = own_name != "role" and any(_is_a_telling_word(text) for text in texts)
        return is_telling and any(all(map(self._readers[each.key].accepts, values)) for each in self._own_criteria)

    def _criteria_in(self, name: str) -> list[tuple[Criterion, set[str]]]:
        """Return each criterion whose key or label is in a field's name, with the other words of that name.

        The name of a nested field is its own key, with or without the key before it, as in `assessment.tone.score`.
        """
        keys, found = name.split("."), []
        for words in (set(heading_words(" ".join(keys[-length:]))) for length in (1, 2)):
            for criterion in self._criteria:
                found += [(criterion, words - own) for own in self._words[criterion.key] if own and own <= words]
        return found

    def _are_mostly_answers(self, criterion: Criterion, values: list[Any]) -> bool:
        """Return whether most values are a criterion's answers. Marks such as NA do not count either way."""
        given = [value for value in values if not self._readers[criterion.key].is_missing(value)]
        return 2 * sum(map(self._readers[criterion.key].accepts, given)) > len(given)


def _are_shares(texts: list[str]) -> bool:
    """Return whether every text is a number from 0 to 1."""
    try:
        return all(0 <= float(text) <= 1 for text in texts)
    except ValueError:
        return False


def _is_a_telling_word(text: str) -> bool:
    return any(map(str.isalpha, text)) and text.lower() not in _COMMON_ANSWERS
