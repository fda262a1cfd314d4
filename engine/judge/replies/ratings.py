"""Checks the answers in a reply that fits its schema against what each criterion allows."""

from collections.abc import Iterable, Sequence
from typing import Any

from engine.domain.criteria import Answer, Criterion, Scale, answer_json, selection
from engine.trees import Tree, dotted


def normalise_answers(criteria: Sequence[Criterion], assessment: Tree) -> list[str]:
    """Rewrite each answer in place as a result holds it ("2" becomes 2), and return a flaw for each invalid one.

    The flaws are sent back to the model, so their words are part of a request's key.
    """
    flaws = []
    for criterion in criteria:
        cell = criterion.cell_in(assessment)
        if (answer := _read_answer(criterion, cell["score"])) is not None:
            cell["score"] = answer_json(answer)
            continue
        levels, abstentions = _quoted(criterion.level_keys), _quoted(criterion.abstentions)
        demand = f"one of {levels}, {abstentions}"
        if criterion.scale is Scale.MULTI:
            demand = f"a list of any of {levels}" + (f", or of only one of {abstentions}" if abstentions else "")
        flaws.append(f"{dotted((*criterion.path, 'score'))} must be {demand}.")
    return flaws


def _quoted(keys: Iterable[object]) -> str:
    """Return the keys as a correction lists them: each in quotation marks, with commas between."""
    return ", ".join(repr(str(key)) for key in keys)


def _read_answer(criterion: Criterion, given: Any) -> Answer | None:
    """Return the criterion's answer that the reply's value stands for, or None if it stands for none."""
    by_text = {str(answer): answer for answer in criterion.answers}
    if criterion.scale is not Scale.MULTI or given in criterion.abstentions:
        return by_text.get(str(given))
    if not isinstance(given, list) or any(str(each) not in by_text for each in given):
        return None
    chosen = selection(by_text[str(each)] for each in given)
    if len(chosen) == 1 and chosen[0] in criterion.abstentions:
        return chosen[0]
    return chosen if chosen in criterion else None
