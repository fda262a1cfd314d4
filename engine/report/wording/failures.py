"""Tell readers which items have no result, and why. A failure's own cause and remedy are for whoever ran the command.

Those name flags, and a provider's message may name an account or a host, so no page shows them.
"""

from collections.abc import Sequence

from engine.domain.failures import FailureKind
from engine.domain.outcomes import Outcome
from engine.spec.rubric import Rubric

_CAUSES = {
    FailureKind.PROVIDER: "The model gave no answer",
    FailureKind.INVALID_REPLY: "The model’s answer could not be used",
    FailureKind.BROKEN_RULE: "Its ratings break a rule of the methodology",
    FailureKind.ARITHMETIC: "Its result could not be worked out",
}


def failure_note(outcome: Outcome, rubric: Rubric) -> str:
    """Return sentences that say what an item lacks and whether it counts, or an empty string if it has not failed."""
    if (failure := outcome.failure) is None:
        return ""
    if outcome.is_unrated:
        return "It does not count until every criterion has been rated."
    if outcome.calculation is None:
        return f"{_CAUSES.get(failure.kind, 'It could not be rated')}, so it does not count."
    if failure.stage == rubric.rating_stage.name:
        return "It is still to be rated again. Its earlier ratings count."
    return "Its write-up could not be made. Its ratings count."


def failure_label(failed: Sequence[Outcome]) -> str:
    """Return "Failed", "Not rated" or "Failed or not rated", whichever is true of these items that have a failure."""
    kinds = {each.is_unrated for each in failed}
    return "Not rated" if kinds == {True} else "Failed or not rated" if True in kinds else "Failed"


def failure_verb(failed: Sequence[Outcome]) -> str:
    """Return what `failure_label` does as the end of a sentence that counts these items, such as "were not rated"."""
    return failure_label(failed).lower().replace("not", "was not" if len(failed) == 1 else "were not")
