"""Find the settings in a result that could misdirect a request. A result may come from anyone, so none is obeyed."""

from msgspec.structs import replace

from engine.domain.settings import ModelSlot
from engine.errors import first_few, quote
from engine.judge.backends.endpoint import address_from_environment
from engine.options import Option
from engine.spec.configs.parts import RubricConfig, StageModel
from engine.spec.methodology import Methodology
from engine.trees import Tree


def without_extra_bodies(config: RubricConfig) -> RubricConfig:
    """Return the config without the `extra_body` of any stage, panel member or provider.

    A provider's `cache_mark` and `cache_options` go too, since they also add fields to a request.
    """

    def without(model: StageModel) -> StageModel:
        return replace(model, extra_body=None, panel=model.panel and list(map(without, model.panel)))

    stages, rows = {name: without(model) for name, model in config.models.stages.items()}, config.connection.providers
    providers = rows and {
        name: replace(row, extra_body=None, cache_mark=None, cache_options=None) for name, row in rows.items()
    }
    return RubricConfig(
        config.rules, replace(config.models, stages=stages), replace(config.connection, providers=providers)
    )


def lost_server(as_recorded: Methodology, methodology: Methodology) -> str:
    """Return a cause and a remedy if, without the result's addresses, requests would go to a server that nobody named.

    That is so if a panel member loses its address, or a model slot falls back on its provider's default address in
    place of the recorded one. The items may never have been meant for that server. Otherwise return "".
    """
    # The run's one address cannot stand in for a member's own.
    is_lost = as_recorded.config.connection.servers.members != methodology.config.connection.servers.members
    for slot, config in methodology.slots.items():
        server, recorded = config.server, as_recorded.slots[slot].server
        is_addressed = server.base_url or (server.is_main and address_from_environment())
        is_lost |= not is_addressed and (recorded.base_url or recorded.provider.base_url) != server.provider.base_url
    cause = "names a server of its own, and no address or key variable is taken from a result"
    others = "" if methodology.panel else f", OPENAI_BASE_URL or {Option.PROVIDER}"
    return f"{cause}. Give yours with {Option.CONFIG}{others}." if is_lost else ""


def lost_extra_bodies(as_recorded: Methodology, methodology: Methodology) -> str:
    """Return a cause and a remedy if the result has an `extra_body` that the user has not given again, or else ""."""
    given = _extra_bodies(methodology)
    lost = [
        f"{quote(body)} under {table}"
        for table, body in _extra_bodies(as_recorded).items()
        if body and table not in given
    ]
    cause = f"adds fields to each request, and no extra_body is taken from a result: {first_few(lost)}"
    return f"{cause}. Give it again with {Option.CONFIG}, or set extra_body = {{}} there to send none." if lost else ""


def _extra_bodies(methodology: Methodology) -> dict[str, Tree]:
    """Return each `extra_body` that the config sets for a stage, a member or a provider in use, by its TOML table."""
    config, bodies = methodology.config, {}
    for name, stage in config.models.stages.items():
        bodies[ModelSlot(name).table] = stage.extra_body
        bodies |= {ModelSlot(name, member.member_name).table: member.extra_body for member in stage.panel or ()}
    in_use = {slot.server.provider.name for slot in methodology.slots.values()}
    bodies |= {
        f"[providers.{name}]": row.extra_body
        for name, row in (config.connection.providers or {}).items()
        if name in in_use
    }
    return {table: body for table, body in bodies.items() if body is not None}
