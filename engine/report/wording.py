"""Words that the page, the sheet and the summary share."""

from engine.domain.outcomes import Outcome
from engine.domain.ratings import FileRater, ModelRater
from engine.spec.rubric import Rubric


def rated_by(outcome: Outcome) -> str:
    """Who or what rated an item."""
    match outcome.standing.rated_by:
        case ModelRater(model=model):
            source = f"the model {model or '(unnamed)'}"
        case FileRater(file=file, author=author):
            source = f"{file}, marked “{author}”" if author else file
        case _:
            return "an unrecorded source" if outcome.calculation else ""
    return f"{source}, with corrections" if outcome.standing.corrections else source


def shows_stale_prose(outcome: Outcome, rubric: Rubric) -> bool:
    return any(stage.name in outcome.stale and stage.output in outcome.outputs for stage in rubric.later_stages)
