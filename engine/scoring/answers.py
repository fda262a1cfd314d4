"""Convert answers to the forms in which expressions see them."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from msgspec import Struct

from engine.domain.criteria import Answer, Criterion, Scale, answer_from_json
from engine.expressions import Expression
from engine.expressions.words import Word
from engine.trees import Tree

Answers = Mapping[str, Answer]


class RatingRules(Struct, frozen=True):
    """The "rules on ratings": those of the rating stage's rules that read only the answers and the config."""

    checks: Sequence[Expression] = ()
    output: str = ""
    """This is the name of the stage's output, under which a rule may read the whole assessment."""
    settings: Tree = {}

    def scope(self, criteria: Iterable[Criterion], cells: Mapping[str, Any]) -> Tree:
        """Return the assessment as rules read it: at the top level, and again under the name of the stage's output.

        `cells` has each criterion's part of the assessment, such as `{"score": 2}`.
        """
        assessment = by_group(criteria, cells)
        return assessment | {self.output: assessment}


def in_formula(criterion: Criterion, answer: Answer) -> int | Word | list[int | str]:
    """Return an answer as a formula sees it: a number, a Word, or a multi-select's list of keys."""
    if isinstance(answer, tuple):
        return list(answer)
    if isinstance(answer, int):
        return answer
    is_ranked = criterion.scale is Scale.ORDINAL and criterion.level(answer) is not None
    return Word(answer, list(map(str, criterion.level_keys)) if is_ranked else ())


def by_group(criteria: Iterable[Criterion], by_key: Mapping[str, Any]) -> Tree:
    """Nest a value for each criterion as a reply does: `{group: {key: value}}`, or `{key: value}` if ungrouped."""
    nested: Tree = {}
    for criterion in criteria:
        (nested.setdefault(criterion.group, {}) if criterion.group else nested)[criterion.key] = by_key[criterion.key]
    return nested


def assessed_answers(criteria: Iterable[Criterion], assessment: Tree) -> dict[str, Answer]:
    """Return each criterion's answer from an assessment that is laid out as in a reply."""
    return {criterion.key: answer_from_json(criterion.cell_in(assessment)["score"]) for criterion in criteria}


def with_words(criteria: Iterable[Criterion], assessment: Tree) -> Tree:
    """Return a copy of an assessment for gates and rules, with each answer converted by `in_formula`."""
    worded = dict(assessment)
    for criterion in criteria:
        cell = criterion.cell_in(assessment)
        own = {criterion.key: cell | {"score": in_formula(criterion, answer_from_json(cell["score"]))}}
        worded |= {criterion.group: worded[criterion.group] | own} if criterion.group else own
    return worded
