"""Words that the page, the sheet and the summary share."""

from engine.domain.criteria import Answer, Criterion, answer_text
from engine.domain.items import Item
from engine.domain.outcomes import Entry, Outcome, Stability
from engine.domain.ratings import Act, Decision, FileRater, ModelRater, PanelRater, Rater
from engine.errors import first_few, shorten
from engine.report.terminal.printing import number
from engine.scoring.consensus import member_of, samples_of
from engine.scoring.formulas import Scoring
from engine.scoring.labels import band_label
from engine.scoring.stability import Reliability
from engine.spec.rubric import Rubric

_DONE = {Act.RETRACT: "Retracted", Act.EXCLUDE: "Excluded", Act.MERGE: "Merged", Act.RESTORE: "Restored"}


def rater_name(rater: Rater | None) -> str:
    match rater:
        case ModelRater(model=model, member=member):
            return f"the model {member or model or '(unnamed)'}"
        case PanelRater(members=members):
            return f"a panel of {', '.join(members[:-1])} and {members[-1]}"
        case FileRater(file=file, author=author):
            return f"{file}, marked “{author}”" if author else file
    return "an unrecorded source"


def rated_by(outcome: Outcome) -> str:
    """Who or what rated an item."""
    standing = outcome.current
    if not isinstance(standing.rated_by, ModelRater | PanelRater | FileRater):
        return rater_name(None) if outcome.calculation else ""
    later = (rating.rater for rating in standing.ratings.values() if rating.round)
    source = " and ".join(dict.fromkeys(map(rater_name, (standing.rated_by, *later))))
    return f"{source}, with corrections" if standing.corrections else source


def decision_notice(decision: Decision, into: str | None = None) -> str:
    """`into` names the item that a merged one has joined, in place of its id."""
    target = f" into “{into or decision.into}”" if decision.into else ""
    return f"{_DONE.get(decision.act, 'Signed off')}{target} by {decision.by.author}: {decision.by.reason}"


def outdated_note(entry: Entry) -> str:
    """Empty unless the item was judged on what has changed since."""
    item = entry.item
    changed = [*item.edited_evidence, *(f"the levels of {key}" for key in item.reworded)]
    return f"Changed since it was judged: {first_few(changed, 10)}." if entry.outcome.is_outdated else ""


def prose_authors(item: Item, rubric: Rubric) -> list[str]:
    edits = (edit for edit in item.edits if edit.fields and edit.stage != rubric.rating_stage.name)
    return list(dict.fromkeys(edit.by.author or edit.by.file for edit in edits))


def shows_stale_prose(outcome: Outcome, rubric: Rubric) -> bool:
    return any(stage.name in outcome.stale and stage.output in outcome.outputs for stage in rubric.later_stages)


def answer_name(criterion: Criterion, answer: Answer) -> str:
    """A level's label or key. A bare number says little, so the start of its wording follows it."""
    if isinstance(answer, tuple):
        return "; ".join(answer_name(criterion, key) for key in criterion.level_keys if key in answer) or "none"
    if (level := criterion.level(answer)) is None:
        return band_label(answer_text(answer))
    if not criterion.is_numbered:
        return level.label or band_label(str(level.key))
    words = level.label or shorten(level.text.removesuffix("."), 32)
    return f"{level.key}: {words}" if words else str(level.key)


def value_label(name: str) -> str:
    return name.replace("_", " ").capitalize()


def band_heading(scoring: Scoring) -> str:
    return "Band" if scoring.dialect.brief_output else value_label(scoring.names.band)


def value_text(value: object) -> str:
    """A derived value."""
    if isinstance(value, bool):
        return "yes" if value else "no"
    return number(value) if isinstance(value, int | float) else band_label(str(value or "–"))


def members_by_sample(item: Item, criterion: Criterion) -> list[str]:
    """Who gave each sample's answer to a criterion. Empty where one model gave them all."""
    given = (sample.get(criterion.key) for sample in samples_of(item).values())
    members = [member_of(rating) for rating in given if rating and rating.answer in criterion]
    return members if all(members) else []


def sampled_by(reliability: Reliability) -> str:
    samples = f"{reliability.repeats} samples"
    return f"{samples} from the panel of {', '.join(reliability.members)}" if reliability.members else samples


def other_doubts(stability: Stability) -> list[str]:
    """Why an item needs review, other than for its leading band."""
    doubts = {"a tie on": stability.ties, "more than one outcome for": stability.unstable}
    return [f"{doubt} {', '.join(names)}" for doubt, names in doubts.items() if names]


def as_lines(value: object) -> str:
    """A list of messages, say, reads as a conversation."""
    if isinstance(value, list):
        return "\n".join(map(as_lines, value))
    if isinstance(value, dict):
        return " · ".join(f"{name}: {as_lines(part)}" for name, part in value.items())
    return str(value)
