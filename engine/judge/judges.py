"""Prepares the judges of a methodology's stages, each with its prompt and its reply's schema."""

from collections.abc import Mapping, Sequence
from itertools import combinations

from engine.domain.criteria import Criterion
from engine.domain.items import Item
from engine.domain.settings import ModelSlot
from engine.errors import RubricateError
from engine.judge.stage import StageJudge
from engine.options import Option
from engine.spec.methodology import Methodology
from engine.spec.stages import Stage

# Every run's sample numbers lie far below this, so a trial reuses no reply of theirs. It is part of request keys.
_FIRST_TRIAL_SAMPLE = 10**8


class StageJudges:
    """The judges of every stage. They hold nothing of one run, so several runs can share them."""

    def __init__(self, methodology: Methodology, addresses: Mapping[ModelSlot, str], *, is_trial: bool) -> None:
        """Prepare the stages. A trial asks under sample numbers of its own, and asks no stage after the rating."""
        self.methodology = methodology
        self._addresses = addresses
        self.first_sample = _FIRST_TRIAL_SAMPLE if is_trial else 0
        left_out = methodology.spec.later_stages if is_trial else []
        self.by_stage = {stage.name: self._made(stage) for stage in methodology.spec.stages if stage not in left_out}
        """Each stage's name maps to its judges: one, or one for each member of its panel."""
        _require_distinct(self.by_stage[methodology.spec.rating_stage.name])
        self._by_criteria: dict[tuple[str, ...], list[StageJudge]] = {}

    def for_item(self, stage: str, item: Item, alone: tuple[str, ...] = ()) -> list[StageJudge]:
        """Return the judges that ask this stage about this item: one, or one for each member of its panel.

        `alone` has the keys of the only criteria to ask, if not all are asked. A rating's schema has a field for each
        criterion, so judges are built and cached for each such set of criteria, and for each checklist's.
        """
        rubric = self.methodology.spec
        if not (stage == rubric.rating_stage.name and (rubric.checklist or alone)):
            return self.by_stage[stage]
        asked = [criterion for criterion in rubric.criteria_for(item.fields) if not alone or criterion.key in alone]
        if (keys := tuple(criterion.key for criterion in asked)) not in self._by_criteria:
            self._by_criteria[keys] = self._made(rubric.rating_stage, asked)
        return self._by_criteria[keys]

    def _made(self, stage: Stage, asked: Sequence[Criterion] = ()) -> list[StageJudge]:
        """Build a judge for each of the stage's models."""
        slots = (config.slot for config in self.methodology.slots_of(stage.name))
        return [StageJudge(self.methodology, stage, slot, self._addresses[slot], asked) for slot in slots]


def stage_judges(methodology: Methodology, addresses: Mapping[ModelSlot, str], *, is_trial: bool) -> StageJudges:
    """Return a methodology's judges. They take longer to prepare than one item takes to judge, so they are kept."""
    key = (StageJudges, is_trial, *addresses.values())
    return methodology.kept(key, lambda: StageJudges(methodology, addresses, is_trial=is_trial))


def _require_distinct(members: Sequence[StageJudge]) -> None:
    """Refuse a panel in which two members would be sent the same requests."""
    for first, second in combinations(members, 2):
        if first.setup_digest == second.setup_digest:
            cause = f"the panel's {first.slot.member} and {second.slot.member} would be sent the same requests"
            raise RubricateError(f"{cause}, so one reply would count twice. Remove one, or use {Option.REPEATS}.")
