"""What a reply cost, and the most that a request could cost."""

from decimal import Decimal
from functools import lru_cache
from typing import NamedTuple

from engine.judge.requests import Request
from engine.trees import Tree

HALF_PRICE_TIERS = ("flex", "batch")
_TOKENS_A_SEARCH = 30_000  # an allowance: the provider sets no limit on what a search adds
_SHORT_REPLY_TOKENS = 100
_MOST_BYTES_A_TOKEN = 6


class Tokens(NamedTuple):
    input_tokens: int = 0
    cached_tokens: int = 0
    """Part of the input."""
    output_tokens: int = 0
    searches: int = 0


class Prices:
    def __init__(self, configured: Tree) -> None:
        self._configured = configured

    def is_configured(self, model: str) -> bool:
        return model in self._configured

    def of(self, tokens: Tokens, models: tuple[str, ...], tier: str) -> Decimal | None:
        """In US dollars, by the first model whose price is known; the config's prices come first."""
        if tier in HALF_PRICE_TIERS:
            full, unsearched = (self.of(part, models, "") for part in (tokens, tokens._replace(searches=0)))
            return None if full is None or unsearched is None else full - unsearched / 2
        for rates in (self._configured[model] for model in models if model in self._configured):
            rate = {name: Decimal(repr(value)) for name, value in rates.items()}
            fresh = (tokens.input_tokens - tokens.cached_tokens) * rate["input"]
            cached = tokens.cached_tokens * rate.get("cached_input", rate["input"])
            return (fresh + cached + tokens.output_tokens * rate["output"]) / 10**6 + tokens.searches * rate["search"]
        return next((price for model in models if (price := _listed(tokens, model, tier)) is not None), None)

    def most(self, request: Request, tier: str, extra_bytes: int = 0) -> Decimal | None:
        """A token is at least a byte, and a reply stops at its limit."""
        searches = request.body.get("max_tool_calls", 0)
        given = request.size + extra_bytes + searches * _TOKENS_A_SEARCH
        return self.of(Tokens(given, 0, request.output_limit, searches), (request.body["model"],), tier)

    def least(self, request: Request, tier: str) -> Decimal | None:
        """A short reply, with all of the prompt cached."""
        given = request.size // _MOST_BYTES_A_TOKEN
        tokens = Tokens(given, given, min(_SHORT_REPLY_TOKENS, request.output_limit))
        return self.of(tokens, (request.body["model"],), tier)


@lru_cache(maxsize=4096)
def _listed(tokens: Tokens, model: str, tier: str) -> Decimal | None:
    from genai_prices import Usage, calc_price

    usage = Usage(
        input_tokens=tokens.input_tokens,
        cache_read_tokens=tokens.cached_tokens,
        output_tokens=tokens.output_tokens,
        web_searches=tokens.searches,
    )
    try:
        context = {"service_tier": tier} if tier == "priority" else None
        return calc_price(usage, model, provider_id="openai", price_context=context).total_price
    except (LookupError, ValueError):
        return None
