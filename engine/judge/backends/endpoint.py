"""Which server a stage talks to, and with which key. Known without the SDK."""

from __future__ import annotations

import os
from dataclasses import dataclass, field
from ipaddress import ip_address
from typing import TYPE_CHECKING, TypeAlias
from urllib.parse import urlsplit

from engine.domain.settings import Provider, Server
from engine.errors import Notice, RubricateError, RunStopped
from engine.spec.providers import address_fault, shipped_rows

if TYPE_CHECKING:
    from openai import OpenAI

Client: TypeAlias = "OpenAI"

_NO_KEY = """\
{variable} is not set, and {host} needs it. Do one of these:
  - set {variable} (see .env.example)
  - use another server, with --provider, OPENAI_BASE_URL or base_url in the config
  - use no model, with --offline --ratings FILE"""


@dataclass(frozen=True)
class Endpoint:
    provider: Provider
    url: str
    client: Client | None = field(default=None, repr=False)

    def key(self) -> str:
        """Only ever from this provider's own variable. Empty if there is none."""
        variable, host = self.provider.key_variable, _host(self.url)
        key = os.environ.get(variable, "").strip()
        if variable and not key and not self.is_loopback and _is_at(self.url, self.provider.base_url):
            raise RunStopped(_NO_KEY.format(variable=variable, host=host))
        if not (key.isascii() and key.isprintable()):
            raise RunStopped(f"{variable} holds characters that no key has. Copy it again.")
        return key

    @property
    def is_loopback(self) -> bool:
        return _is_loopback(self.url)


def address_from_environment() -> str:
    return os.environ.get("OPENAI_BASE_URL", "").strip()


def find_endpoint(server: Server, client: Client | None, notice: Notice) -> Endpoint:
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
        _refuse_another_providers(url, source, provider)
    if not (url := url or provider.base_url):
        raise RubricateError(f"{provider.name} has no address. Set base_url under [providers.{provider.name}].")
    address, mark, query = url.partition("?")
    return Endpoint(provider, address.rstrip("/") + mark + query)


def _refuse_another_providers(url: str, source: str, provider: Provider) -> None:
    for name, row in shipped_rows().items():
        is_theirs = _is_at(url, row.get("base_url", "")) and not _is_loopback(url)
        if is_theirs and row["key_variable"] != provider.key_variable and not _is_at(url, provider.base_url):
            cause = f"{source} is an address of {name}, which must not get the key for {provider.name}"
            raise RubricateError(f"{cause}. Remove it, or use --provider {name}.")


def _host(url: str) -> str:
    return (urlsplit(url).hostname or "").rstrip(".")


def _is_at(url: str, home: str) -> bool:
    return bool(home) and f".{_host(url)}".endswith(f".{_host(home)}")


def _is_loopback(url: str) -> bool:
    try:
        address = ip_address(_host(url))
    except ValueError:
        return _is_at(url, "//localhost")
    return address.is_loopback or address.is_unspecified
