"""A run's connections to its servers. Each opens with its first request, so a run that sends none imports no SDK."""

from __future__ import annotations

import json
import os
from dataclasses import dataclass
from functools import cache, cached_property
from typing import TYPE_CHECKING

from engine.domain.settings import ModelSlot, Provider
from engine.errors import Notice, RubricateError, RunStopped
from engine.judge.backends.endpoint import Client, Endpoint, find_endpoint
from engine.options import Option
from engine.spec.methodology import Methodology

if TYPE_CHECKING:
    from engine.judge.backends.transport import Transport

_FLEX_TIMEOUT_SECONDS = 900.0


@dataclass(eq=False)
class Connection:
    """How a run reaches one server: the endpoint, the service tier, and the limits on its requests."""

    endpoint: Endpoint
    tier: str
    timeout: float
    retries: int
    concurrency: int

    def __post_init__(self) -> None:
        key = hash(os.environ.get(self.endpoint.provider.key_variable))
        self.settings = (self.endpoint, self.tier, self.timeout, self.retries, self.concurrency, key)
        """Connections with equal settings can stand in for one another."""

    @cached_property
    def transport(self) -> Transport:
        """Return the transport that sends this connection's requests, and open it on first use."""
        from engine.judge.backends.transport import OwnTransport, borrowed_transport

        if self.endpoint.client:
            return borrowed_transport(self.endpoint.client, self.endpoint.url, self.timeout, self.concurrency)
        try:
            return OwnTransport(self.endpoint, self.timeout, self.concurrency)
        except (ImportError, OSError, ValueError) as error:  # its text may quote a proxy's password
            remedy = "Check SSL_CERT_FILE, SSL_CERT_DIR and the *_PROXY variables; a SOCKS proxy needs httpx2[socks]."
            raise RunStopped(f"no connection can be set up ({type(error).__name__}). {remedy}") from None

    async def aclose(self) -> None:
        """Close the transport, if it was ever opened."""
        if "transport" in vars(self):
            await self.transport.aclose()


def connections_by_slot(
    methodology: Methodology,
    *,
    tier: str,
    concurrency: int | None,
    client: Client | None,
    notice: Notice,
    offline: bool,
) -> dict[ModelSlot, Connection]:
    """Return the connection for each model slot. Slots with the same server share one.

    Raise an error if a slot asks for web search from a provider that uses chat completions. Unless the run is
    offline, also raise if a provider has no such tier.
    """
    connections: dict[ModelSlot, Connection] = {}
    notice = cache(notice)  # once, and not for each stage
    for slot, config in methodology.slots.items():
        provider, endpoint = config.server.provider, find_endpoint(config.server, client, notice, offline=offline)
        if provider.api == "chat" and config.settings.web_search:
            cause = f"{slot.stage}.web_search needs the Responses API, but {provider.name} uses chat completions"
            cause = slot.named_in(cause)
            raise RubricateError(f'{cause}. Turn it off, or set api = "responses" under [providers.{provider.name}].')
        if endpoint.client and tier == "batch":
            raise RubricateError(f"{Option.BATCH} cannot go with a client of your own. Give the server in the config.")
        if provider.needs_cache_mark(config.settings.model) and not provider.cache_mark:
            notice(f"[providers.{provider.name}] has cache_models but no cache_mark, so no prompt is marked.")
        own_tier = "auto" if offline else _tier_at(provider, tier, notice)
        waits_for_flex = own_tier == "flex" and methodology.chosen.connection.request_timeout_seconds is None
        timeout = _FLEX_TIMEOUT_SECONDS if waits_for_flex else provider.request_timeout_seconds
        retries, max_in_flight = methodology.connection.api_max_retries, concurrency or provider.concurrency
        shared = next((each for each in connections.values() if each.endpoint == endpoint), None)
        connections[slot] = shared or Connection(endpoint, own_tier, timeout, retries, max_in_flight)
    return connections


def _tier_at(provider: Provider, tier: str, notice: Notice) -> str:
    """Return the tier to ask this provider for, where "auto" means naming none. Raise if it does not have the tier."""
    row, is_omitted = f"[providers.{provider.name}]", tier != "batch" and "service_tier" in provider.omit
    if tier in provider.tiers and not is_omitted:
        return tier
    if tier in ("auto", "default"):
        return "auto"
    if is_omitted:
        notice(f"{row} omits service_tier, so its requests are sent and priced at the ordinary tier, and not {tier}.")
        return "auto"
    asked, remedy = str(Option.BATCH), "Leave that out"
    if tier != "batch":
        asked, omit = f'service_tier = "{tier}"', json.dumps([*provider.omit, "service_tier"])
        remedy += f", or set omit = {omit} under {row} to use it only with your other providers"
    remedy += f'. If your server does take it, add "{tier}" to tiers under {row}.'
    raise RubricateError(f"{provider.name} does not take {asked}, so nothing was sent. {remedy}")
