"""Work out the methodology that a saved result goes on under: its own, with the changes that the user gives."""

import dataclasses
import json
from enum import Enum, auto

from msgspec import Struct, convert, to_builtins
from msgspec.structs import replace

from engine.errors import Notice, ignore
from engine.operations.foreign_settings import lost_extra_bodies, lost_server, without_extra_bodies
from engine.options import Option
from engine.spec.base import Spec
from engine.spec.changes import beyond_wording, changes_between
from engine.spec.config import ConfigFile
from engine.spec.configs.layout import config_table
from engine.spec.configs.parts import (
    ConnectionConfig,
    FieldChoice,
    ModelConfig,
    RubricConfig,
    RuleConfig,
    Servers,
    StageModel,
    differences,
    merged,
)
from engine.spec.configs.schema import COLUMNS, PANEL, SAME_EVENTS
from engine.spec.formats.shorthand import DEFAULT_PROMPT
from engine.spec.loading import is_installed, load_spec
from engine.spec.methodology import Methodology
from engine.spec.rubric import Rubric
from engine.spec.stages import Stage
from engine.trees import dotted, flatten, restricted


class Policy(Enum):
    """How a config that the user gives is laid over a result's own. Both ways are released."""

    RESCORE = auto()
    """Any config replaces the result's custom rules. The model settings stay: they tell how replies were bought."""
    CARRY_ON = auto()
    """A config replaces the custom rules only if it sets a rule or is empty. Its model settings apply."""


class MethodChanges(Struct, frozen=True):
    """What a user asks to have in place of a result's own spec and config."""

    spec: Spec | None = None
    config_file: ConfigFile | None = None
    provider: str | None = None
    model: str | None = None
    fields: FieldChoice = FieldChoice()
    trusts_result: bool = False
    """The result was made in this process, so the servers that it names are the user's own."""


class Resolved(Struct, frozen=True):
    """The methodology to go on under, and what the user must be told about it."""

    methodology: Methodology
    put_back: str = ""
    """This says which of the result's custom rules have the spec's values again. It is empty if none has."""
    refusals: tuple[str, ...] = ()
    """These say why no request may be sent: settings from the result remain, to look up its stored replies."""


def resolve(
    saved: Methodology, changes: MethodChanges, policy: Policy, label: str, notice: Notice = ignore
) -> Resolved:
    """Return a result's methodology with the user's changes. `label` names the result in messages."""
    spec, file = changes.spec or _current_spec(saved, notice), changes.config_file
    rubric = Rubric.require(spec if policy is Policy.RESCORE or changes.spec else with_prompts(spec))
    kept = saved.outside_profile if policy is Policy.RESCORE else _chosen_settings(saved, rubric)
    # In a running index, a config that only names a server or a model must not move the clock.
    if not (file and (policy is Policy.RESCORE or not file.table or Methodology.of(rubric).profile_part(file.table))):
        kept = replace(kept, rules=merged(kept.rules, saved.custom_rules))
    if policy is Policy.RESCORE:
        resolved = Resolved(_with_saved_models(rubric, _fitted_to(rubric, kept), file, label))
    else:
        resolved = _with_given_models(rubric, _fitted_to(rubric, kept), changes, label, notice)
    resolved = replace(resolved, methodology=resolved.methodology.choosing(changes.fields, earlier=saved.field_choice))
    return replace(resolved, put_back=_rules_put_back(saved, resolved.methodology, file)) if file else resolved


def _rules_put_back(saved: Methodology, methodology: Methodology, file: ConfigFile) -> str:
    """Return lines that give each custom rule of the result that the config leaves out, and that has lost its value."""
    custom, given, present = map(
        flatten, (config_table(RubricConfig(saved.custom_rules)), file.table, methodology.values)
    )
    lost = sorted(key for key, value in custom.items() if key not in given and present.get(key, value) != value)
    lines = (f"\n  {dotted(key)} was {json.dumps(custom[key])}, and is now {json.dumps(present[key])}" for key in lost)
    heading = f"{file.label} does not set {', '.join(map(dotted, lost))}, so the spec's values are put back:"
    return heading + "".join(lines) if lost else ""


def _with_saved_models(rubric: Rubric, kept: RubricConfig, file: ConfigFile | None, label: str) -> Methodology:
    """Return the methodology with the result's models and connection. The config only fills gaps in them."""
    if file is None:
        return Methodology.configured(rubric, kept, label)
    given = Methodology.configured(rubric, RubricConfig(replace(kept.rules, columns=None)), label, file).chosen
    rules = given.rules if given.rules.columns is not None else replace(given.rules, columns=kept.rules.columns)
    return Methodology.configured(rubric, replace(_fill_stage_settings(kept, given, rubric), rules=rules), file.label)


def _with_given_models(
    rubric: Rubric, kept: RubricConfig, changes: MethodChanges, label: str, notice: Notice
) -> Resolved:
    """Return the methodology with the user's model settings laid over the result's.

    A result may come from anyone, so it must not say where requests and keys go, or add fields to them. Those settings
    are dropped. Where the user has given nothing in their place, they stay and requests are refused.
    """
    if file := changes.config_file:
        kept = _without_conflicting_settings(file, kept, rubric)

    def methodology_with(config: RubricConfig, notice: Notice = ignore) -> Methodology:
        """Return the methodology from `config`, overridden by the config file and then by the provider and model."""
        configured = Methodology.configured(rubric, config, label, file)
        return configured.on_every_stage(provider=changes.provider, model=changes.model, notice=notice)

    safe = kept if changes.trusts_result else without_extra_bodies(kept).with_servers(Servers())
    methodology, as_recorded = methodology_with(safe, notice), methodology_with(kept)
    if file and methodology.panel and _names_one_rater(file, stage := rubric.rating_stage.name):
        notice(f"the panel of {label} goes on rating. To end it, set {PANEL} = [] under [{stage}].")
    server, bodies = lost_server(as_recorded, methodology), lost_extra_bodies(as_recorded, methodology)
    if changes.provider:  # which names a server
        server = ""
    if not server and _key_variables(methodology) != _key_variables(as_recorded):
        notice(f"{label} names a key variable, which is never taken from a result. Set yours in {Option.CONFIG}.")
    if server or bodies:
        lookup = (kept if bodies else safe).with_servers(kept.connection.servers if server else Servers())
        methodology = methodology_with(lookup)
    return Resolved(methodology, refusals=tuple(f"{label}: {cause}" for cause in (server, bodies) if cause))


def _current_spec(saved: Methodology, notice: Notice) -> Spec:
    """Return the spec to go on with: the installed version of a shipped spec, and otherwise the result's own copy.

    If the installed version is a later revision that differs only in wording, keep the result's copy and say so.
    """
    spec = saved.spec
    if not is_installed(spec):
        return spec
    current = load_spec(spec.name)
    if current.about.revision > spec.about.revision and _differs_only_in_wording(spec, current):
        # The numbers are the same, and the ratings stay beside the words that they were given for.
        notice(
            f"the result keeps the wording of revision {spec.about.revision}, under which it was rated. "
            f"{Option.SPEC} {spec.name} would give it that of revision {current.about.revision}."
        )
        return spec
    return current


def _differs_only_in_wording(earlier: Spec, later: Spec) -> bool:
    return not beyond_wording(
        changes_between(earlier.profile_rules(earlier.defaults), later.profile_rules(later.defaults))
    )


def with_prompts(spec: Spec) -> Spec:
    """Return the spec, with the installed prompts added if it is a shipped one with none, as in the oldest results."""
    if spec.templates or not is_installed(spec):
        return spec
    return dataclasses.replace(spec, templates=load_spec(spec.name).templates)


def lacks_prompts(rubric: Rubric) -> bool:
    """Return whether some stage's template is missing, as in the copy of a spec in the oldest results."""
    return any(stage.prompt not in (*rubric.templates, DEFAULT_PROMPT) for stage in rubric.stages)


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
    implied = Methodology.configured(rubric, _fitted_to(rubric, without_defaults), "the result's config").config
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


def _fill_stage_settings(kept: RubricConfig, given: RubricConfig, rubric: Rubric) -> RubricConfig:
    """Return the result's config (`kept`), with the gaps in its stages' settings filled from a new config (`given`).

    A new stage takes all of its settings and its address from `given`. An existing stage takes only those that it
    lacks, such as `web_search`, and never `provider`, `temperature`, `seed`, `extra_body` or `panel`.
    """
    stages, servers = dict(kept.models.stages), kept.connection.servers
    for name, own in given.models.stages.items():
        if name in stages:
            gained = replace(own, provider=None, temperature=None, seed=None, extra_body=None, panel=None)
            stages[name] = merged(gained, stages[name])
        else:
            stages[name] = own
    new = given.connection.servers
    addresses = {name: url for name, url in new.stages.items() if name not in kept.models.stages}
    members = servers.members if rubric.rating_stage.name in kept.models.stages else new.members
    servers = replace(servers, stages={**servers.stages, **addresses}, members=members)
    return replace(kept, models=replace(kept.models, stages=stages)).with_servers(servers)


def _fitted_to(rubric: Rubric, config: RubricConfig) -> RubricConfig:
    """Return a config without the keys that this rubric does not have, since it may have been made for another."""
    free_keys, models, connection = rubric.optional_keys, config.models, config.connection
    rules = convert(restricted(to_builtins(config.rules), to=to_builtins(rubric.default_rules)), RuleConfig)
    stages = {each.name: _fitted_stage(each, own) for each in rubric.stages if (own := models.stages.get(each.name))}
    addresses = {name: url for name, url in connection.servers.stages.items() if name in rubric.keys.stages}
    servers = replace(connection.servers, stages=addresses)
    if "providers" not in free_keys:
        connection, servers = replace(connection, providers=None), replace(servers, providers={})
    return RubricConfig(
        replace(
            rules,
            columns=config.rules.columns if COLUMNS in free_keys else None,
            same_events=config.rules.same_events if SAME_EVENTS in free_keys else None,
        ),
        ModelConfig(
            provider=models.provider if "provider" in free_keys else None,
            model=models.model if "model" in free_keys else None,
            stages=stages,
        ),
        replace(connection, servers=servers),
    )


def _fitted_stage(stage: Stage, model: StageModel) -> StageModel:
    """Return a stage's settings, dropping web search's if it does not search, and rating's if it does not rate."""
    if not stage.search:
        model = replace(model, web_search=None, web_search_context_size=None, max_tool_calls=None)
    return model if stage.rates else replace(model, quote_evidence=None, panel=None)
