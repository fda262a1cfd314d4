"""Why two results differ."""

from pathlib import Path

from engine.domain.changes import Changes
from engine.editions.changes import changes_from
from engine.errors import Notice, RubricateError
from engine.operations.rescore import open_edition
from engine.spec.rubric import Rubric


def changes_between_files(before: Path, after: Path, notice: Notice) -> tuple[Changes, Rubric]:
    """With the later one's spec. Each result is scored by its own rules."""
    old, new = open_edition(before), open_edition(after)
    first, second = old.methodology.scoring, new.methodology.scoring
    if first.measured.keys().isdisjoint(second.measured):
        raise RubricateError(f"{after}: shares no criterion with {before}. Give two editions of one index.")
    if any(each.generated_at == new.stamp.generated_at for each in old.history.editions):
        notice(f"{before} is a later edition than {after}, so this is the change in reverse.")
    return changes_from(old, new), new.methodology.spec
