"""Works out which server a stage talks to, and with which API key, without importing the SDK."""

from __future__ import annotations

import os
from dataclasses import dataclass, field
from ipaddress import ip_address
from typing import TYPE_CHECKING, TypeAlias
from urllib.parse import urlsplit

from engine.domain.settings import Provider, Server
from engine.errors import Notice, RubricateError, RunStopped
from engine.options import Option
from engine.spec.checks.servers import address_fault
from engine.spec.configs.providers import shipped_providers

if TYPE_CHECKING:
    from openai import AsyncOpenAI, OpenAI

Client: TypeAlias = "OpenAI | AsyncOpenAI"

_NO_KEY = f"""\
{{variable}} is not set, and {{host}} needs it. Do one of these:
  - set {{variable}} (see .env.example)
  - use another server, with {Option.PROVIDER}, OPENAI_BASE_URL or base_url in the config
  - use no model, with {Option.OFFLINE} {Option.RATINGS} FILE"""


@dataclass(frozen=True)
class Endpoint:
    """A server's address, with its provider and any client that the caller supplied for it."""

    provider: Provider
    url: str
    client: Client | None = field(default=None, repr=False)

    def key(self) -> str:
        """Return the API key from the provider's `key_variable`, or "" if there is none.

        Stop the run if the key is missing and the address is the provider's hosted one, or if the key is not printable
        ASCII. Another address, such as a gateway's, may need no key.
        """
        variable, host = self.provider.key_variable, _host(self.url)
        key = os.environ.get(variable, "").strip()
        if variable and not key and not self.is_loopback and _is_within(self.url, self.provider.base_url):
            raise RunStopped(_NO_KEY.format(variable=variable, host=host))
        if not (key.isascii() and key.isprintable()):
            raise RunStopped(f"{variable} holds characters that cannot be part of an API key. Copy the key again.")
        return key

    @property
    def is_loopback(self) -> bool:
        """Tell whether the server is on this machine."""
        return _is_loopback(self.url)


def address_from_environment() -> str:
    """Return the value of OPENAI_BASE_URL, or "" if it is not set."""
    return os.environ.get("OPENAI_BASE_URL", "").strip()


def find_endpoint(server: Server, client: Client | None, notice: Notice, *, offline: bool = False) -> Endpoint:
    """Return the endpoint that a server's requests go to, or raise an error if it has no usable address.

    The address is the first of: the caller's client, the config's base_url, OPENAI_BASE_URL and the provider's default.
    The client and the variable apply only to the run's main provider. An `offline` run needs no address.
    """
    provider = server.provider
    if client is not None and server.is_main:
        parts = urlsplit(str(client.base_url))
        return Endpoint(provider, f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{parts.path}".rstrip("/"), client)
    url, source = server.base_url, "base_url"
    if not url and server.is_main and (url := address_from_environment()):
        source = "OPENAI_BASE_URL"
        if fault := address_fault(url):
            raise RubricateError(f"{source} {fault}")
        if server.is_named and provider.base_url:
            notice(f"requests for {provider.name} go to {url}, since {source} is set.")
    if url and server.is_named:
        _refuse_other_providers_address(url, source, provider)
    if not (url := url or provider.base_url):
        if not offline:
            raise RubricateError(f"{provider.name} has no address. Set base_url under [providers.{provider.name}].")
        notice(f"stored replies are kept by their server's address, and {provider.name} has none, so none is reused.")
    address, mark, query = url.partition("?")
    return Endpoint(provider, address.rstrip("/") + mark + query)


def _refuse_other_providers_address(url: str, source: str, provider: Provider) -> None:
    """Refuse an address that belongs to another known provider, which would be sent this provider's key."""
    for name, row in shipped_providers().items():
        is_theirs = _is_within(url, row.base_url) and not _is_loopback(url)
        if is_theirs and row.key_variable != provider.key_variable and not _is_within(url, provider.base_url):
            cause = f"{source} is an address of {name}, which must not get the key for {provider.name}"
            raise RubricateError(f"{cause}. Remove it, or use {Option.PROVIDER} {name}.")


def _host(url: str) -> str:
    return (urlsplit(url).hostname or "").rstrip(".")


def _is_within(url: str, base_url: str) -> bool:
    """Tell whether the URL's host is the host of `base_url`, or a subdomain of it."""
    return bool(base_url) and f".{_host(url)}".endswith(f".{_host(base_url)}")


def _is_loopback(url: str) -> bool:
    """Tell whether the URL's host is localhost, a loopback address or an unspecified one such as 0.0.0.0."""
    try:
        address = ip_address(_host(url))
    except ValueError:
        return _is_within(url, "//localhost")
    return address.is_loopback or address.is_unspecified
