"""Work out which provider, server and model each stage has, and each member of a panel."""

import re
from functools import cache, cached_property

from msgspec import Struct, convert, to_builtins
from msgspec.structs import asdict, replace

from engine.domain.settings import ModelSlot, Provider, Server, StageSettings
from engine.files.reading import read_toml
from engine.spec.configs.parts import ConnectionConfig, ModelConfig, ProviderHabits, RubricConfig, StageModel, merged
from engine.spec.configs.schema import MODEL, ONE_STAGE, RATING, SEARCH
from engine.spec.shipped import SHIPPED
from engine.trees import Tree

DEFAULT_PROVIDER = "openai"


@cache
def shipped_providers() -> dict[str, Provider]:
    """Return the rows of spec/providers.toml, by name."""
    rows = read_toml(SHIPPED / "providers.toml")
    return {name: convert(row | {"name": name}, Provider) for name, row in rows.items()}


def row_name(typed: str) -> str:
    """Normalise a shipped provider's name, so that `LM Studio` is `lmstudio`. Any other name is returned as typed."""
    plain = re.sub(r"[\W_]", "", typed).lower()
    return plain if plain in shipped_providers() else typed


def known_providers(connection: ConnectionConfig) -> dict[str, Provider]:
    """Return the shipped providers, with the rows that a config adds or changes."""
    providers = dict(shipped_providers())
    for typed, habits in (connection.providers or {}).items():
        name, access = row_name(typed), connection.servers.providers[typed]
        providers[name] = merged(shipped_providers().get(name, Provider(name)), habits, access)
    return providers


class SlotConfig(Struct, frozen=True):
    """Where one model slot's requests go, and how its model is asked."""

    slot: ModelSlot
    server: Server
    settings: StageSettings
    values: Tree
    """The slot's config keys as a dict, which a prompt reads as `settings`."""


class ModelChoice:
    """Resolves a config's models and servers. `chosen` holds only the keys that were set on purpose."""

    def __init__(self, config: RubricConfig, chosen: RubricConfig, default_effort: str) -> None:
        self._models = config.models
        self._servers = config.connection.servers
        self._providers = known_providers(config.connection)
        self._chosen = chosen
        self._default_effort = default_effort

    def stage_servers(self) -> dict[str, Server]:
        """Return each stage's server, by the stage's name."""
        stages = self._models.stages.items()
        return {name: self._server(stage, self._servers.stages.get(name)) for name, stage in stages}

    def slots(self) -> list[SlotConfig]:
        """Return a slot for each stage. A panel's members take the place of their stage."""
        slots = []
        for name, stage in self._models.stages.items():
            base_url = self._servers.stages.get(name)
            if stage.panel:
                slots += [self._member_slot(name, position, each) for position, each in enumerate(stage.panel)]
            else:
                slots.append(self._slot(ModelSlot(name), stage, base_url))
        return slots

    def implied(self) -> RubricConfig:
        """Return the settings to lay over the defaults once the providers are known.

        A stage's model falls back to the top-level one, and its reasoning effort to its provider's. The timeout and
        the API fall back to the main provider's, if a stage uses that provider. A key that was set on purpose wins.
        """
        stages, connection = {}, ConnectionConfig()
        for name, server in self.stage_servers().items():
            provider, chosen = server.provider, self._chosen.models.stages.get(name, StageModel())
            stages[name] = StageModel(
                model=chosen.model or self._models.model,
                reasoning_effort=chosen.reasoning_effort or provider.reasoning_effort or None,
            )
            if server.is_main:
                connection = ConnectionConfig(provider.request_timeout_seconds, api=provider.api)
        return RubricConfig(models=ModelConfig(stages=stages), connection=connection)

    @property
    def named_main(self) -> str:
        """The name of the run's main provider, or "" if the config names none for the top level and for some stage."""
        is_named = self._models.provider or all(stage.provider for stage in self._models.stages.values())
        return self._main if is_named else ""

    @cached_property
    def _main(self) -> str:
        """The name of the run's main provider: the top-level one, else one that all stages share, else the default."""
        names = set(map(self._provider_name, self._models.stages.values()))
        if not self._models.provider and len(names) == 1:
            return names.pop()
        return row_name(self._models.provider or DEFAULT_PROVIDER)

    def _provider_name(self, model: StageModel) -> str:
        return row_name(model.provider or self._models.provider or DEFAULT_PROVIDER)

    def _server(self, model: StageModel, base_url: str | None) -> Server:
        """Return the server of a stage or a member. The top-level address and API apply to the main provider only."""
        name, chosen = self._provider_name(model), self._chosen.connection
        is_main = name == self._main
        top = ProviderHabits(
            api=chosen.api if is_main else None, request_timeout_seconds=chosen.request_timeout_seconds
        )
        return Server(
            provider=merged(self._providers[name], top),
            base_url=base_url or (self._servers.base_url if is_main else "") or "",
            is_main=is_main,
            is_named=bool(model.provider or self._models.provider),
        )

    def _member_slot(self, stage_name: str, position: int, member: StageModel) -> SlotConfig:
        """Return a panel member's slot: its stage's settings, overridden by those that the member sets.

        A member with another provider inherits no address, `extra_body` or reasoning effort. Its requests thus equal
        those of the same model run alone, and stored replies are reused.
        """
        stage, base_url = self._models.stages[stage_name], self._servers.stages.get(stage_name)
        if member.provider and (name := row_name(member.provider)) != self._provider_name(stage):
            # What the stage says to its own provider must not reach another.
            effort = self._providers[name].reasoning_effort or self._default_effort
            stage, base_url = replace(stage, extra_body=None, reasoning_effort=effort), None
        model = replace(stage, **{key: value for key, value in asdict(member).items() if value is not None})
        slot = ModelSlot(stage_name, member.member_name)
        return self._slot(slot, model, self._servers.members.get(position, base_url))

    def _slot(self, slot: ModelSlot, model: StageModel, base_url: str | None) -> SlotConfig:
        table = to_builtins(model) | {"base_url": base_url}
        values = {key: table[key] for key in (*MODEL, *SEARCH, *RATING, *ONE_STAGE) if table.get(key) is not None}
        return SlotConfig(slot, self._server(model, base_url), convert(values, StageSettings), values)
