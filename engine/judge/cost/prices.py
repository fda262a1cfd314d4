"""What a reply cost, and the most that a request could cost."""

from collections.abc import Mapping
from decimal import Decimal
from functools import lru_cache

from engine.domain.settings import Rates
from engine.domain.usage import Attempt
from engine.judge.exchange import Request
from engine.judge.replies.envelope import Reply, Tokens

HALF_PRICE_TIERS = ("flex", "batch")
_TOKENS_A_SEARCH = 30_000  # an allowance: the provider sets no limit on what a search adds
_SHORT_REPLY_TOKENS = 100
_MOST_BYTES_A_TOKEN = 6


class Prices:
    def __init__(self, configured: Mapping[str, Rates]) -> None:
        self._configured = configured

    def load(self, model: str) -> None:
        """The list of prices is slow to import. Left to the first reply, that would hold up all that are in flight."""
        self.of(Tokens(), (model,), "")

    def of_reply(self, reply: Reply, asked_model: str) -> Decimal | None:
        """None where the price or the usage is unknown."""
        # A local server may answer for any name with its own model, which the list price of that name does not fit.
        as_asked = asked_model in self._configured or (reply.model or asked_model).startswith(asked_model)
        models = (reply.model, asked_model) if as_asked else (reply.model,)
        return None if reply.tokens is None else self.of(reply.tokens, models, reply.tier)

    def attempt(self, reply: Reply, stage: str, asked_model: str) -> Attempt:
        if (tokens := reply.tokens) is None:
            return Attempt(stage)
        cost = self.of_reply(reply, asked_model)
        return Attempt(stage, *tokens, cost_usd=None if cost is None else float(cost))

    def of(self, tokens: Tokens, models: tuple[str, ...], tier: str) -> Decimal | None:
        """In US dollars, by the first model whose price is known; the config's prices come first."""
        if tier in HALF_PRICE_TIERS:
            full, unsearched = (self.of(part, models, "") for part in (tokens, tokens._replace(searches=0)))
            return None if full is None or unsearched is None else full - unsearched / 2
        if rates := next((self._configured[model] for model in models if model in self._configured), None):
            return _at_rates(tokens, rates)
        return next((price for model in models if (price := _listed(tokens, model, tier)) is not None), None)

    def most(self, request: Request, tier: str, extra_bytes: int = 0) -> Decimal | None:
        """A token is at least a byte, and a reply stops at its limit."""
        searches = request.body.get("max_tool_calls", 0)
        given = request.size + extra_bytes + searches * _TOKENS_A_SEARCH
        return self.of(Tokens(given, 0, request.output_limit, searches), (request.model,), tier)

    def least(self, request: Request, tier: str) -> Decimal | None:
        """A short reply, with all of the prompt cached."""
        given = request.size // _MOST_BYTES_A_TOKEN
        tokens = Tokens(given, given, min(_SHORT_REPLY_TOKENS, request.output_limit))
        return self.of(tokens, (request.model,), tier)


def _at_rates(tokens: Tokens, rates: Rates) -> Decimal:
    def price(amount: int, rate: float) -> Decimal:
        return amount * Decimal(repr(rate))

    fresh = price(tokens.input_tokens - tokens.cached_tokens, rates.input)
    cached = price(tokens.cached_tokens, rates.input if rates.cached_input is None else rates.cached_input)
    return (fresh + cached + price(tokens.output_tokens, rates.output)) / 10**6 + price(tokens.searches, rates.search)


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
