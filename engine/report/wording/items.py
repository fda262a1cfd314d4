"""Put an item's raters, answers, values and decisions into words, for all the reports and for the review."""

import re
from collections.abc import Sequence
from typing import cast

from engine.domain.answers import Answer, answer_text
from engine.domain.criteria import Criterion
from engine.domain.events import cell_name
from engine.domain.items import Item
from engine.domain.outcomes import Entry, Opinion, Outcome, Stability
from engine.domain.ratings import Act, Decision, FileRater, ModelRater, PanelRater, Rater
from engine.errors import first_few, shorten
from engine.report.terminal.printing import number
from engine.scoring.consensus import member_of, samples_of
from engine.scoring.formulas import Scoring
from engine.scoring.labels import band_label
from engine.scoring.stability import Reliability
from engine.spec.rubric import Rubric

_PAST_TENSE = {Act.RETRACT: "Retracted", Act.EXCLUDE: "Excluded", Act.MERGE: "Merged", Act.RESTORE: "Restored"}


class Naming:
    """Names the spec's criteria, values and fields for readers, by their labels. With no rubric it gives their keys."""

    def __init__(self, rubric: Rubric | None = None) -> None:
        self._rubric = rubric
        self.criteria = {each.key: each for each in rubric.criteria} if rubric else {}

    def of(self, name: str) -> str:
        """Return the words for a criterion, a derived value or a field of a stage."""
        if (rubric := self._rubric) is None:
            return name
        if name in self.criteria:
            return self.criteria[name].label
        titles = (fields[name].get("title") for fields in rubric.stage_fields.values() if name in fields)
        return rubric.keys.labels.get(name) or next(titles, None) or value_label(name)

    def field(self, name: str) -> str:
        """Return the words for a field of an item."""
        return name.replace("_", " ") if self._rubric else name

    def answer(self, key: str, answer: Answer) -> str:
        """Return an answer to the criterion with this key: a number as it is, and anything else by its name."""
        criterion = self.criteria.get(key)
        if criterion and not isinstance(answer, int):
            return criterion.name_of(answer)
        return self.field(answer_text(answer))


BY_KEY = Naming()


def rater_name(rater: Rater | None) -> str:
    """Return a phrase that names a model, a panel or a file of ratings, to follow "rated by"."""
    match rater:
        case ModelRater(model=model, member=member):
            return f"the model {member or model or '(unnamed)'}"
        case PanelRater(members=members):
            return f"a panel of {', '.join(members[:-1])} and {members[-1]}"
        case FileRater(file=file, author=author):
            return f"{file}, marked “{author}”" if author else file
    return "an unrecorded source"


def rated_by(outcome: Outcome) -> str:
    """Return a phrase that names the source of an item's ratings, and adds "with corrections" if it has any.

    Raters of later rounds are named too, but the authors of corrections are not. With no rater on record, the phrase is
    "an unrecorded source", or is empty if the item has no calculation.
    """
    current = outcome.current
    if not isinstance(current.rated_by, ModelRater | PanelRater | FileRater):
        return (rater_name(None) if outcome.answers else "the formulas alone") if outcome.calculation else ""
    later = (rating.rater for rating in current.ratings.values() if rating.round)
    source = " and ".join(dict.fromkeys(map(rater_name, (current.rated_by, *later))))
    return f"{source}, with corrections" if current.corrections else source


def decision_notice(decision: Decision, into: str | None = None) -> str:
    """Return a sentence that says what was decided, by whom and why: "Retracted by Ann: a hoax".

    For a merge, `into` is the name to show for the item that it was merged into, in place of that item's id.
    """
    target = f" into “{into or decision.into}”" if decision.into else ""
    return f"{_PAST_TENSE.get(decision.act, 'Signed off')}{target} by {decision.by.author}: {decision.by.reason}"


def outdated_note(entry: Entry, naming: Naming = BY_KEY) -> str:
    """Return a sentence that names what has changed since an item was judged, or an empty string if nothing has."""
    current = entry.outcome.current
    changed = [
        *map(naming.field, current.edited_evidence),
        *(f"the wording of {naming.of(key)}" for key in current.reworded),
    ]
    return f"Changed since it was judged: {first_few(changed, 10)}." if entry.outcome.is_outdated else ""


def same_event_note(others: Sequence[str]) -> str:
    """Return a sentence that names the items whose event an item may repeat, or an empty string if there are none."""
    return f"May report the same event as {' or '.join(others)}." if others else ""


def conflict_note(outcome: Outcome, naming: Naming = BY_KEY) -> str:
    """Return sentences that give each answer on which editors disagree, or an empty string if they do not."""
    sentences = []
    for cell, opinions in outcome.current.conflicts.items() if outcome.is_disputed else ():
        *earlier, last = (_opinion_text(opinion, cell, naming) for opinion in opinions)
        sentences.append(
            f"Editors disagree on {naming.of(cell_name(cell))}: {', '.join(earlier)}, and {last}, which stands."
        )
    return " ".join(sentences)


def _opinion_text(opinion: Opinion, cell: str, naming: Naming) -> str:
    """Return a clause such as "Ann gave 2". A text is in quotation marks, and an unnamed author goes by their file."""
    by, value = opinion.by, opinion.value
    name = (by.author or by.file) if isinstance(by, FileRater) else rater_name(by)
    if cell in naming.criteria:
        return f"{name} gave {naming.answer(cell, cast(Answer, value))}"
    if isinstance(value, str):
        return f"{name} gave “{shorten(value, 300)}”"
    return f"{name} gave {answer_text(value) if isinstance(value, tuple) else value}"


def prose_authors(item: Item, rubric: Rubric) -> list[str]:
    """Return the people who edited an item's prose, each once. An edit with no author goes by its file's name."""
    edits = (edit for edit in item.edits if edit.fields and edit.stage != rubric.rating_stage.name)
    return list(dict.fromkeys(edit.by.author or edit.by.file for edit in edits))


def edit_reasons(item: Item) -> list[str]:
    """Return the reasons that people gave for editing an item's prose or flags, each once."""
    return list(dict.fromkeys(edit.by.reason for edit in item.edits if edit.fields and edit.by.reason))


def shows_stale_prose(outcome: Outcome, rubric: Rubric) -> bool:
    """Return whether an item has a write-up that was written for other ratings or another score."""
    return any(stage.name in outcome.stale and stage.output in outcome.outputs for stage in rubric.later_stages)


def value_label(name: str) -> str:
    """Return a name from the spec as a label: "total_score" becomes "Total score"."""
    return name.replace("_", " ").capitalize()


def field_label(name: str) -> str:
    """Return a name such as `user_reply` in words. A heading with capitals or spaces of its own stays as it is."""
    return value_label(name) if re.fullmatch("[a-z][a-z0-9_]*", name) else name


def band_heading(scoring: Scoring) -> str:
    """Return the heading for the bands or decision table that `score.band` names. In format 1 it is always "Band"."""
    return "Band" if scoring.dialect.brief_output else scoring.label(scoring.names.band)


def value_text(value: object) -> str:
    """Return a derived value as text: "yes" or "no", a number, or a word. A missing value is a dash."""
    if isinstance(value, bool):
        return "yes" if value else "no"
    return number(value) if isinstance(value, int | float) else band_label(str(value or "–"))


def members_by_sample(item: Item, criterion: Criterion) -> list[str]:
    """Return the panel member who gave each sample's answer to a criterion, or [] unless all came from a panel."""
    given = (sample.get(criterion.key) for sample in samples_of(item).values())
    members = [member_of(rating) for rating in given if rating and rating.answer in criterion]
    return members if all(members) else []


def sampled_by(reliability: Reliability) -> str:
    """Return a phrase such as "3 samples", which also names the panel's members if there is a panel."""
    samples = f"{reliability.repeats} samples"
    return f"{samples} from the panel of {', '.join(reliability.members)}" if reliability.members else samples


def other_doubts(stability: Stability, naming: Naming = BY_KEY) -> list[str]:
    """Return phrases for the criteria on which samples tied, and the bands and decision tables on which they differ.

    The one that `score.band` names is left out, because callers word that themselves.
    """
    doubts = {"a tie on": stability.ties, "more than one outcome for": stability.unstable}
    return [f"{doubt} {', '.join(map(naming.of, names))}" for doubt, names in doubts.items() if names]
