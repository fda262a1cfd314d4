"""Work out the methodology for a result's next edition: the result's own, without its server addresses."""

import dataclasses

from msgspec import Struct
from msgspec.structs import replace

from engine.errors import Notice, ignore
from engine.judge.backends.endpoint import address_from_environment
from engine.operations.saved_rules import current_spec, fitted_to, note_dropped_rules
from engine.options import Option
from engine.spec.base import Spec
from engine.spec.config import ConfigFile
from engine.spec.configs.parts import (
    ConnectionConfig,
    ModelConfig,
    RubricConfig,
    RuleConfig,
    Servers,
    StageModel,
    differences,
    merged,
)
from engine.spec.configs.schema import COLUMNS, PANEL
from engine.spec.loading import load_spec
from engine.spec.methodology import Methodology
from engine.spec.rubric import Rubric
from engine.spec.shipped import shipped_names


class MethodChanges(Struct, frozen=True):
    """What a user asks to have in place of a result's own spec and config."""

    spec: Spec | None = None
    config_file: ConfigFile | None = None
    provider: str | None = None
    model: str | None = None


class NextConfig(Struct, frozen=True):
    """The methodology for the next edition."""

    methodology: Methodology
    has_foreign_server: bool
    """Whether a server's address came from the result. It serves to look up stored replies, and must get no request."""


def next_config(last: Methodology, changes: MethodChanges, source: str, notice: Notice) -> NextConfig:
    """Return the last edition's methodology with the user's changes. `source` names that edition in messages.

    The result's custom rules are kept unless the new config file sets a rule or is empty. Its server addresses and key
    variables are dropped. If that would send requests elsewhere and no provider is given, they are kept, and
    `has_foreign_server` is set.
    """
    rubric = Rubric.require(changes.spec or _with_prompts(current_spec(last, notice)))
    file, kept = changes.config_file, _chosen_settings(last, rubric)
    # A config that only names a server or a model must not move the clock. An empty one asks for the spec's rules.
    if file and (not file.table or Methodology.of(rubric).profile_part(file.table)):
        note_dropped_rules(file, last, notice)
    else:
        kept = replace(kept, rules=merged(kept.rules, last.custom_rules))
    kept = fitted_to(rubric, kept)
    if file:
        kept = _without_conflicting_settings(file, kept, rubric)

    def methodology_with(config: RubricConfig, notice: Notice = ignore) -> Methodology:
        """Return the methodology from `config`, overridden by the config file and then by the provider and model."""
        configured = Methodology.configured(rubric, config, source, file)
        return configured.on_every_stage(provider=changes.provider, model=changes.model, notice=notice)

    # A result may come from anyone, so it must not say where requests and keys go.
    methodology, as_recorded = methodology_with(kept.with_servers(Servers()), notice), methodology_with(kept)
    if file and methodology.panel and _names_one_rater(file, stage := rubric.rating_stage.name):
        notice(f"the panel of {source} goes on rating. To end it, set {PANEL} = [] under [{stage}].")
    if not changes.provider and _has_lost_a_server(as_recorded, methodology):
        return NextConfig(as_recorded, has_foreign_server=True)
    if _key_variables(methodology) != _key_variables(as_recorded):
        notice(f"{source} names a key variable, which is never taken from a result. Set yours in {Option.CONFIG}.")
    return NextConfig(methodology, has_foreign_server=False)


def _with_prompts(spec: Spec) -> Spec:
    """Return the spec, with the installed prompts added if it is a shipped one with none, as in the oldest results."""
    if spec.templates or not (spec.shipped and spec.name in shipped_names()):
        return spec
    return dataclasses.replace(spec, templates=load_spec(spec.name).templates)


def _chosen_settings(last: Methodology, rubric: Rubric) -> RubricConfig:
    """Return the last edition's settings that someone chose, such as its model, without the rules of its profile.

    A result also records the defaults, and what its provider and model implied. Those are left out, so that they follow
    any new choice.
    """
    models, connection = last.config.models, last.config.connection
    providers = {name: StageModel(provider=own.provider) for name, own in models.stages.items() if own.provider}
    without_defaults = RubricConfig(
        RuleConfig(columns=last.config.rules.columns),
        ModelConfig(models.provider, models.model, providers),
        ConnectionConfig(providers=connection.providers, servers=Servers(providers=connection.servers.providers)),
    )
    implied = Methodology.configured(rubric, fitted_to(rubric, without_defaults), "the result's config").config
    return merged(without_defaults, differences(implied, last.outside_profile))


def _without_conflicting_settings(file: ConfigFile, kept: RubricConfig, rubric: Rubric) -> RubricConfig:
    """Return the result's settings (`kept`) without those that would conflict with the new config file.

    If the file sets `columns`, the old ones go. If it sets `model` or `provider`, each stage's own goes. With
    `provider`, the server addresses of the run and its stages go too, and so does `api` if the provider has changed.
    """
    given = {key: value for key, value in file.table.items() if key in rubric.optional_keys}
    rules, stages, connection = kept.rules, kept.models.stages, kept.connection
    if COLUMNS in given:
        rules = replace(rules, columns=None)
    if "model" in given:
        stages = {name: replace(own, model=None) for name, own in stages.items()}
    if "provider" in given:
        stages = {name: replace(own, provider=None) for name, own in stages.items()}
        connection = replace(connection, servers=replace(connection.servers, base_url=None, stages={}))
        if kept.models.provider not in (None, given["provider"]):
            connection = replace(connection, api=None)
    return RubricConfig(rules, replace(kept.models, stages=stages), connection)


def _names_one_rater(file: ConfigFile, stage: str) -> bool:
    """Return whether a config file sets `model`, for all stages or for this one, but not the stage's `panel`."""
    own = file.table.get(stage, {})
    return PANEL not in own and ("model" in own or "model" in file.table)


def _key_variables(methodology: Methodology) -> list[str]:
    """Return the name of the environment variable that holds the API key, for each model slot."""
    return [each.server.provider.key_variable for each in methodology.slots.values()]


def _has_lost_a_server(as_recorded: Methodology, methodology: Methodology) -> bool:
    """Return whether dropping the result's addresses would send some requests to a server that the user did not name.

    That is so if a panel member loses its address, or a model slot falls back on its provider's default address in
    place of the recorded one. The items may never have been meant for that server.
    """
    if as_recorded.config.connection.servers.members != methodology.config.connection.servers.members:
        return True  # the run's one address cannot stand in for a member's own
    for slot, config in methodology.slots.items():
        server, recorded = config.server, as_recorded.slots[slot].server
        is_addressed = server.base_url or (server.is_main and address_from_environment())
        if not is_addressed and (recorded.base_url or recorded.provider.base_url) != server.provider.base_url:
            return True
    return False
