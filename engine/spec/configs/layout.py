"""Turn a rubric's config from the layout of its file into its three parts, and back."""

from collections.abc import Collection

from msgspec import convert, to_builtins
from msgspec.structs import replace

from engine.spec.configs.parts import (
    ConnectionConfig,
    ModelConfig,
    ProviderAccess,
    RubricConfig,
    RuleConfig,
    Servers,
    StageModel,
)
from engine.spec.configs.schema import PANEL
from engine.trees import Tree, overlay


def config_from_table(table: Tree, *, settings: Collection[str], stages: Collection[str]) -> RubricConfig:
    """Sort the keys of a valid config dict into its three parts: rules, models and connection.

    `settings` and `stages` are the top-level names that the spec defines. If one is also a key of the engine's, such as
    `model`, the spec's meaning wins.
    """
    own_settings = {name: table[name] for name in settings if name in table}
    stage_tables = {name: table[name] for name in stages if name in table}
    top = {key: value for key, value in table.items() if key not in settings and key not in stages}
    members = [member for stage in stage_tables.values() for member in stage.get(PANEL, [])]
    servers = Servers(
        base_url=top.get("base_url"),
        stages={name: stage["base_url"] for name, stage in stage_tables.items() if "base_url" in stage},
        members={position: each["base_url"] for position, each in enumerate(members) if "base_url" in each},
        providers=convert(top.get("providers", {}), dict[str, ProviderAccess]),
    )
    # Each type takes the keys that it declares, and passes over the others.
    return RubricConfig(
        convert(top | {"settings": own_settings}, RuleConfig),
        convert(top | {"stages": stage_tables}, ModelConfig),
        replace(convert(top, ConnectionConfig), servers=servers),
    )


def config_table(config: RubricConfig) -> Tree:
    """Return the keys that a config sets, in the layout of a config file."""
    servers = config.connection.servers
    rules = to_builtins(replace(config.rules, settings={}))
    models = to_builtins(replace(config.models, stages={}))
    connection = to_builtins(config.connection)
    connection.pop("servers", None)
    if servers.providers:
        connection = overlay(connection, {"providers": to_builtins(servers.providers)})
    stages = {name: _stage_table(stage, servers) for name, stage in config.models.stages.items()}
    stages = overlay(stages, {name: {"base_url": url} for name, url in servers.stages.items()})
    return _with_address({**config.rules.settings, **rules, **models, **connection, **stages}, servers.base_url)


def _stage_table(stage: StageModel, servers: Servers) -> Tree:
    """Return a stage's settings as a dict, with each panel member's `base_url` put back from `servers`."""
    table: Tree = to_builtins(stage)
    if stage.panel:
        table[PANEL] = [_with_address(each, servers.members.get(at)) for at, each in enumerate(table[PANEL])]
    return table


def _with_address(table: Tree, base_url: str | None) -> Tree:
    return table if base_url is None else table | {"base_url": base_url}
