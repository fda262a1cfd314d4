"""A rubric with its config: all that a command needs to know of the method."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

from msgspec import Struct, convert

from engine.domain.ratings import Member
from engine.domain.settings import ConnectionSettings, ModelSlot, Server, StageSettings
from engine.errors import Notice, RubricateError, ignore
from engine.scoring.clock import Clock
from engine.scoring.formulas import Scoring
from engine.spec.base import Spec
from engine.spec.config import Config
from engine.spec.providers import row_name
from engine.spec.rubric import Rubric
from engine.spec.settings import COLUMNS, PANEL
from engine.trees import Tree, overlay


class SlotConfig(Struct, frozen=True):
    slot: ModelSlot
    server: Server
    settings: StageSettings
    values: Tree
    """The same settings, as a prompt reads them."""


@dataclass(frozen=True, repr=False)
class Methodology(Config):
    spec: Rubric

    kind = Rubric.kind

    @classmethod
    def of(cls, spec: Spec, overrides: Tree | None = None, source: str = "") -> Self:
        """Its values include what the provider and the model imply, so that a result records what was used."""
        given = super().of(spec, overrides, source)
        implied = given.spec.provider_choice(given.values).implied(given.overrides)
        return replace(given, values=overlay(given.values, implied))

    def on_every_stage(self, *, provider: str | None, model: str | None, notice: Notice = ignore) -> Self:
        """As the flags of those names have it, over anything in the config."""
        chosen = {key: value for key, value in (("provider", provider), ("model", model)) if value is not None}
        if not chosen:
            return self
        top_level = {key: value for key, value in chosen.items() if key in self.spec.optional_keys}
        overrides = overlay(self.overrides, top_level)
        for stage, server in self.servers.items():
            overrides[stage] = overrides.get(stage, {}) | chosen
            # What the config says of another provider's server must not draw this one's requests, and key.
            if provider and server.is_named and row_name(provider) != server.provider.name:
                overrides[stage].pop("base_url", None)
        if self.panel and model is not None:
            notice(f"--model is for every stage, so {model} rates alone, in place of the panel.")
            del overrides[self.spec.rating_stage.name][PANEL]
        elif provider:
            self._require_members_at(provider)
        if provider and (main := self.spec.provider_choice(self.values).named_main) and row_name(provider) != main:
            overrides = {key: value for key, value in overrides.items() if key not in ("base_url", "api")}
        return self.of(self.spec, overrides, "the command line")

    def _require_members_at(self, provider: str) -> None:
        for slot, member in self.as_listed.items():
            is_placed = "provider" in member or member.get("base_url")
            if is_placed and self.slots[slot].server.provider.name != row_name(provider):
                cause = f"--provider is for every stage, but the panel's {slot.member} has a server of its own"
                raise RubricateError(f"{cause}. Set provider in the config instead.")

    @property
    def columns(self) -> dict[str, str]:
        """By field: the template that fills it in an input file."""
        return dict(self.values.get(COLUMNS, {})) if COLUMNS in self.spec.optional_keys else {}

    @cached_property
    def servers(self) -> dict[str, Server]:
        """By stage. A panel's members may have others: see `slots`."""
        return self.spec.provider_choice(self.values).servers(self.overrides)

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
    def slots(self) -> dict[ModelSlot, SlotConfig]:
        """Every model that a run asks, in the order of the stages."""
        choice = self.spec.provider_choice(self.values)
        return {
            slot: SlotConfig(slot, choice.server(own, self.overrides), convert(own, StageSettings), own)
            for slot, own in choice.slots().items()
        }

    def slots_of(self, stage: str) -> list[SlotConfig]:
        return [config for slot, config in self.slots.items() if slot.stage == stage]

    @cached_property
    def panel(self) -> tuple[Member, ...]:
        """Empty where one model rates."""
        return tuple(Member(slot.member, each.settings.model) for slot, each in self.slots.items() if slot.member)

    @cached_property
    def as_listed(self) -> dict[ModelSlot, Tree]:
        """Each member's own lines in the config."""
        slots = (slot for slot in self.slots if slot.member)
        return dict(zip(slots, self.values[self.spec.rating_stage.name].get(PANEL, []), strict=True))
