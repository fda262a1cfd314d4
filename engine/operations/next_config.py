"""The methodology under which a result is continued: its own, but for what is given, and for its servers."""

from dataclasses import replace
from pathlib import Path

from msgspec import Struct

from engine.errors import Notice, ignore
from engine.files.reading import read_toml
from engine.judge.backends.endpoint import address_from_environment
from engine.operations.saved_rules import current_spec, note_dropped_rules, overridden_rules
from engine.spec.base import Spec
from engine.spec.loading import load_spec
from engine.spec.methodology import Methodology
from engine.spec.settings import COLUMNS, CONNECTION, ONE_STAGE, PANEL
from engine.spec.shipped import shipped_names
from engine.trees import KeyPath, Tree, changed_from, flatten, overlay, unflatten

_CHOICES = ("provider", "model")
_OF_A_SERVER = ("base_url", "key_variable", "key_header")


class Given(Struct, frozen=True):
    """What the command line sets."""

    spec: Spec | None = None
    config_file: Path | None = None
    provider: str | None = None
    model: str | None = None


class NextConfig(Struct, frozen=True):
    methodology: Methodology
    has_foreign_server: bool
    """It names a server that only the result vouches for. That finds stored replies, and must get no request."""


def next_config(last: Methodology, given: Given, source: str, notice: Notice) -> NextConfig:
    spec = given.spec or _with_prompts(current_spec(last, notice))
    config = read_toml(given.config_file) if given.config_file else {}
    kept = _settings_of(last, spec)
    # A config that only names a server or a model must not move the clock. An empty one asks for the spec's rules.
    if given.config_file and (not config or Methodology.of(spec).ruling(config)):
        note_dropped_rules(config, given.config_file, last, notice)
    else:
        kept = overlay(kept, overridden_rules(last))
    kept = _without_choices(_known_to(spec, kept), config, last)

    def methodology_with(values: Tree, notice: Notice = ignore) -> Methodology:
        chosen = Methodology.of(spec, overlay(values, config), str(given.config_file or source))
        return chosen.on_every_stage(provider=given.provider, model=given.model, notice=notice)

    methodology, as_recorded = methodology_with(_without_servers(kept, last), notice), methodology_with(kept)
    own = config.get(stage := methodology.spec.rating_stage.name, {})
    if methodology.panel and PANEL not in own and ("model" in own or "model" in config):
        notice(f"the panel of {source} goes on rating. To end it, set {PANEL} = [] under [{stage}].")
    if given.provider or not _has_lost_its_server(as_recorded, methodology):
        if any(
            methodology.slots[slot].server.provider.key_variable != recorded.server.provider.key_variable
            for slot, recorded in as_recorded.slots.items()
        ):
            notice(f"{source} names a key variable, which is never taken from a result. Set yours in --config.")
        return NextConfig(methodology, has_foreign_server=False)
    return NextConfig(as_recorded, has_foreign_server=True)


def _with_prompts(spec: Spec) -> Spec:
    """The first releases' results hold no prompts. A shipped spec has today's."""
    if spec.templates or not (spec.shipped and spec.name in shipped_names()):
        return spec
    return replace(spec, templates=load_spec(spec.name).templates)


def _settings_of(last: Methodology, spec: Spec) -> Tree:
    """Those that were chosen, without what the provider or the model implied: that follows any new choice."""
    values, top = last.values, last.spec.optional_keys
    choice = {key: values[key] for key in top if key in values}
    for stage in (stage.name for stage in last.spec.stages if "provider" in values[stage.name]):
        choice[stage] = {"provider": values[stage]["provider"]}
    choice = _known_to(spec, choice)
    return overlay(choice, changed_from(Methodology.of(spec, choice, "the result's config").values, last.other_values))


def _known_to(spec: Spec, values: Tree) -> Tree:
    """Without the keys of another spec."""
    rubric = Methodology.of(spec).spec
    open_keys, stages = {*CONNECTION, *rubric.optional_keys}, {stage.name for stage in rubric.stages}
    known = flatten(spec.defaults).keys()
    kept = {
        key: value
        for key, value in flatten({name: part for name, part in values.items() if name not in open_keys}).items()
        if key in known or (key[0] in stages and key[1] in ONE_STAGE) or key == (rubric.rating_stage.name, PANEL)
    }
    return unflatten(kept) | {name: part for name, part in values.items() if name in open_keys}


def _without_choices(kept: Tree, config: Tree, last: Methodology) -> Tree:
    """A config's provider or model must not be hidden by those that the stages had, nor its columns mixed with old."""
    if COLUMNS in config and COLUMNS in last.spec.optional_keys:
        kept = {key: value for key, value in kept.items() if key != COLUMNS}
    chosen = [key for key in _CHOICES if key in config and key in last.spec.optional_keys]
    if "provider" in chosen:
        chosen.append("base_url")
        is_another = config["provider"] != last.values.get("provider", config["provider"])
        kept = {key: value for key, value in kept.items() if key != "base_url" and not (is_another and key == "api")}
    stages = (stage.name for stage in last.spec.stages if stage.name in kept)
    return kept | {name: {key: value for key, value in kept[name].items() if key not in chosen} for name in stages}


def _without_servers(kept: Tree, last: Methodology) -> Tree:
    """A result may come from anyone, so it must not say where requests and keys go."""
    own = unflatten({key: value for key, value in flatten(kept).items() if not _is_of_a_server(key, last)})
    if rows := kept.get("providers") if "providers" in last.spec.optional_keys else None:
        own = overlay({"providers": {name: {} for name in rows}}, own)
    stage = last.spec.rating_stage.name
    if panel := own.get(stage, {}).get(PANEL):
        own[stage][PANEL] = [{key: value for key, value in member.items() if key != "base_url"} for member in panel]
    return own


def _is_of_a_server(key: KeyPath, last: Methodology) -> bool:
    match key:
        case ("base_url",):
            return True
        case ("providers", _, name):
            return name in _OF_A_SERVER and "providers" in last.spec.optional_keys
        case (stage, "base_url"):
            return stage in last.servers
    return False


def _has_lost_its_server(as_recorded: Methodology, methodology: Methodology) -> bool:
    """A slot would go to its provider's usual address instead, which its items may never have been meant for."""
    for slot, config in methodology.slots.items():
        server, recorded = config.server, as_recorded.slots[slot].server
        if as_recorded.as_listed.get(slot, {}).get("base_url") != methodology.as_listed.get(slot, {}).get("base_url"):
            return True  # the run's one address cannot stand in for a member's own
        is_addressed = server.base_url or (server.is_main and address_from_environment())
        if not is_addressed and (recorded.base_url or recorded.provider.base_url) != server.provider.base_url:
            return True
    return False
