"""The config values that the engine itself understands. engine/spec/settings.py has their limits and defaults."""

from collections.abc import Mapping
from typing import Literal

from msgspec import Struct

Api = Literal["responses", "chat"]


class Rates(Struct, frozen=True):
    """In US dollars a million tokens, and a call for `search`."""

    input: float
    output: float
    search: float
    cached_input: float | None = None


class ConnectionSettings(Struct, frozen=True):
    base_url: str
    api: Api
    service_tier: str
    request_timeout_seconds: float
    api_max_retries: int
    prices: Mapping[str, Rates]


class StageSettings(Struct, frozen=True):
    model: str
    reasoning_effort: str
    max_iterations: int
    max_output_tokens: int
    quote_evidence: bool = False
    web_search: bool = False
    web_search_context_size: str = ""
    max_tool_calls: int = 0
