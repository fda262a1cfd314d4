"""A rubric with its config: all that a command needs to know of the method."""

from dataclasses import dataclass
from functools import cached_property

from msgspec import convert

from engine.domain.settings import ConnectionSettings, StageSettings
from engine.scoring.clock import Clock
from engine.scoring.formulas import Scoring
from engine.spec.config import Config
from engine.spec.rubric import Rubric


@dataclass(frozen=True, repr=False)
class Methodology(Config):
    spec: Rubric

    kind = Rubric.kind

    @cached_property
    def scoring(self) -> Scoring:
        return self.spec.scoring(self.values)

    @cached_property
    def clock(self) -> Clock | None:
        return self.spec.clock(self.values)

    @cached_property
    def connection(self) -> ConnectionSettings:
        return convert(self.values, ConnectionSettings)

    @cached_property
    def stage_settings(self) -> dict[str, StageSettings]:
        return {stage.name: convert(self.values[stage.name], StageSettings) for stage in self.spec.stages}
