"""Which server a run talks to. Known without the SDK, so a run that sends nothing never imports it."""

from __future__ import annotations

import os
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, TypeAlias
from urllib.parse import urlsplit

from engine.errors import RubricateError
from engine.spec.rubric import address_fault

if TYPE_CHECKING:
    from openai import OpenAI

Client: TypeAlias = "OpenAI"

_HOSTED = "https://api.openai.com/v1"
_NO_KEY = """\
OPENAI_API_KEY is not set, and OpenAI's service needs it. Do one of these:
  - set OPENAI_API_KEY (see .env.example)
  - use a server of your own, with OPENAI_BASE_URL or base_url in the config
  - use no model, with --offline --ratings FILE"""


@dataclass(frozen=True)
class Endpoint:
    url: str
    client: Client | None = field(default=None, repr=False)

    def key(self) -> str:
        key = os.environ.get("OPENAI_API_KEY", "").strip()
        if not key and f".{urlsplit(self.url).hostname}".endswith(".api.openai.com"):
            raise RubricateError(_NO_KEY)
        if not (key.isascii() and key.isprintable()):
            raise RubricateError("OPENAI_API_KEY holds characters that no key has. Copy it again.")
        return key or "none"  # the SDK insists on one


def find_endpoint(base_url: str, client: Client | None = None) -> Endpoint:
    if client is not None:
        parts = urlsplit(str(client.base_url))
        return Endpoint(f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{parts.path}".rstrip("/"), client)
    url = base_url or os.environ.get("OPENAI_BASE_URL", "").strip() or _HOSTED
    if fault := address_fault(url):
        raise RubricateError(f"OPENAI_BASE_URL {fault}")
    return Endpoint(url.rstrip("/"))
