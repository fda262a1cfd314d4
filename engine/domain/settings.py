"""The settings with which a run asks its models, once a config and spec/providers.toml have been resolved."""

from collections.abc import Mapping
from fnmatch import fnmatchcase
from typing import Any, Literal, NamedTuple, get_args

from msgspec import Struct

SEARCH_PRICE = 0.01

Api = Literal["responses", "chat"]
StructuredOutput = Literal["json_schema", "json_schema_and_prompt", "json_object", "prompt"]
Tier = Literal["default", "flex", "priority", "batch"]


class Rates(Struct, frozen=True, omit_defaults=True):
    """A model's prices in US dollars: for a million tokens, and for one call of `search`."""

    input: float
    output: float
    search: float = SEARCH_PRICE
    cached_input: float | None = None
    cache_write: float | None = None


class Provider(Struct, frozen=True):
    """How one kind of server wants to be asked: a row of spec/providers.toml, or one that a config adds or changes."""

    name: str
    base_url: str = ""
    key_variable: str = ""
    key_header: str = ""
    api: Api = "chat"
    structured_output: StructuredOutput = "json_schema"
    omit: tuple[str, ...] = ()
    rename: Mapping[str, str] = {}
    extra_body: Mapping[str, Any] = {}
    reasoning_effort: str = ""
    concurrency: int = 16
    request_timeout_seconds: float = 180.0
    price_list: str = ""
    cuts_prompts: str = ""
    tiers: tuple[Tier, ...] = get_args(Tier)
    lacks_models: tuple[str, ...] = ()
    cache_from_tokens: int = 0
    cache_models: tuple[str, ...] = ()
    cache_mark: Mapping[str, Any] = {}
    cache_options: Mapping[str, Any] = {}
    schema_omit: tuple[str, ...] = ()
    schema_max_properties: int = 0
    schema_max_depth: int = 0

    def lacks(self, model: str) -> bool:
        """Return whether the server is known not to have this model."""
        return _matches(model, self.lacks_models)

    def needs_cache_mark(self, model: str) -> bool:
        """Return whether this model caches a prompt only if the end of its fixed text is marked."""
        return _matches(model, self.cache_models)


def _matches(model: str, patterns: tuple[str, ...]) -> bool:
    return any(fnmatchcase(model.lower(), pattern.lower()) for pattern in patterns)


class ModelSlot(NamedTuple):
    """One model's place in a run: a stage, or one member of its panel."""

    stage: str
    member: str = ""

    @property
    def table(self) -> str:
        """The config's TOML table for this slot as messages name it, such as `[rater]`."""
        return f"[[{self.stage}.panel]] for {self.member}" if self.member else f"[{self.stage}]"

    def named_in(self, cause: str) -> str:
        """Return the cause of a fault, with the member's name before it if the slot is in a panel."""
        return f"the panel's {self.member}: {cause}" if self.member else cause


class Server(Struct, frozen=True):
    """Where the config sends a slot's requests."""

    provider: Provider
    base_url: str
    """This replaces the provider's own address, unless it is empty."""
    is_main: bool
    """It is the run's provider, to which OPENAI_BASE_URL and a caller's client apply."""
    is_named: bool
    """Its provider was chosen, and is not just the default."""


class ConnectionSettings(Struct, frozen=True):
    """The settings that all of a run's servers share."""

    service_tier: str
    api_max_retries: int
    prices: Mapping[str, Rates]


class StageSettings(Struct, frozen=True):
    """How the model in one slot is asked."""

    model: str
    reasoning_effort: str
    max_iterations: int
    max_output_tokens: int
    quote_evidence: bool = False
    web_search: bool = False
    web_search_context_size: str = ""
    max_tool_calls: int = 0
    temperature: float | None = None
    seed: int | None = None
    extra_body: Mapping[str, Any] = {}
