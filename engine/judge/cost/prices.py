"""Works out what a reply cost, and a low and a high cost for a request that is yet to be sent, in US dollars."""

from collections.abc import Mapping
from contextlib import suppress
from decimal import Decimal
from functools import lru_cache

from msgspec import UNSET

from engine.domain.settings import ModelSlot, Rates
from engine.domain.usage import Attempt
from engine.judge.exchange import Request
from engine.judge.replies.envelope import Reply
from engine.judge.replies.tokens import Tokens

HALF_PRICE_TIERS = ("flex", "batch")
_TOKENS_PER_SEARCH = 30_000  # an allowance: the provider sets no limit on what a search adds
_SHORT_REPLY_TOKENS = 100
_MAX_BYTES_PER_TOKEN = 6
_HOSTED_MAKERS = ("openai", "anthropic")  # under other makers' names, the model may be a copy on this machine
_NOT_SOLD_BY_OPENAI = "gpt-oss"  # listed under its name, but whoever serves it has a price of their own, or none


class Prices:
    """The prices of one server, for a run that asks for one service tier."""

    def __init__(self, configured: Mapping[str, Rates], price_list: str, tier: str) -> None:
        self._configured = configured
        self._price_list = price_list
        self.tier = tier

    def load(self, model: str) -> None:
        """Load the price list ahead of need.

        It is slow to import, and importing it when the first reply comes would hold up all requests in flight.
        """
        self.knows(model)

    def knows(self, model: str) -> bool:
        """Return whether the model has a price."""
        return self.of_tokens(Tokens(), (model,), "") is not None

    def of_reply(self, reply: Reply, asked_model: str) -> Decimal | None:
        """Return what a reply cost, or None if its price or its usage is unknown.

        The model that the reply names is priced. `asked_model` is tried too if the config prices it, or if the reply
        names no model or one that begins with it, as gpt-5.4-2026-03-05 begins with gpt-5.4.
        """
        # A local server may answer for any name with its own model, which the list price of that name does not fit.
        as_asked = asked_model in self._configured or (reply.model or asked_model).startswith(asked_model)
        models = (reply.model, asked_model) if as_asked else (reply.model,)
        return None if reply.tokens is None else self.of_tokens(reply.tokens, models, reply.tier)

    def attempt(self, reply: Reply, slot: ModelSlot, asked_model: str) -> Attempt:
        """Return a reply's tokens and cost as the `Attempt` that is kept with its item."""
        member = slot.member or UNSET
        if (tokens := reply.tokens) is None:
            return Attempt(slot.stage, member=member)
        cost = self.of_reply(reply, asked_model)
        counts = tokens.input_tokens, tokens.cached_tokens, tokens.output_tokens, tokens.searches
        return Attempt(slot.stage, *counts, cost_usd=None if cost is None else float(cost), member=member)

    def of_tokens(self, tokens: Tokens, models: tuple[str, ...], tier: str) -> Decimal | None:
        """Return the cost of these tokens for the first of the models whose price is known, or None.

        The config is searched for all of the models before the price list is. The flex and batch tiers halve the cost
        of tokens, but not of searches.
        """
        if tier in HALF_PRICE_TIERS:
            full, without_searches = (
                self.of_tokens(part, models, "") for part in (tokens, tokens._replace(searches=0))
            )
            return None if full is None or without_searches is None else full - without_searches / 2
        if rates := next((self._configured[model] for model in models if model in self._configured), None):
            return _configured_cost(tokens, rates)
        lookups = (lookup for model in models for lookup in _lookups(self._price_list, model))
        listed = (_listed_cost(tokens, *lookup, tier) for lookup in lookups)
        return next((price for price in listed if price is not None), None)

    def max_cost(self, request: Request, tier: str, extra_bytes: int = 0) -> Decimal | None:
        """Return an upper bound on the request's cost (an estimate with web search), or None if its price is unknown.

        It takes each byte of the body, and of `extra_bytes`, as a token, and a reply of `max_output_tokens`. A search
        can add any amount of input, so each gets an allowance of _TOKENS_PER_SEARCH, which it may exceed.
        """
        searches = request.settings.max_tool_calls if request.settings.web_search else 0
        input_tokens = request.size + extra_bytes + searches * _TOKENS_PER_SEARCH
        plain = Tokens(input_tokens, 0, request.settings.max_output_tokens, searches)
        written_to_cache = plain._replace(cache_write_tokens=input_tokens)
        prices = [self.of_tokens(each, (request.model,), tier) for each in (plain, written_to_cache)]
        return max((price for price in prices if price is not None), default=None)

    def min_cost(self, request: Request) -> Decimal | None:
        """Return a low estimate of the cost: a short reply to a fully cached prompt. None means no known price."""
        input_tokens = request.size // _MAX_BYTES_PER_TOKEN
        tokens = Tokens(input_tokens, input_tokens, min(_SHORT_REPLY_TOKENS, request.settings.max_output_tokens))
        return self.of_tokens(tokens, (request.model,), self.tier)


def context_window(price_list: str, model: str) -> int | None:
    """Return the most tokens that a model takes, by a price list of `genai-prices`, or None if that does not say."""
    from genai_prices import Usage, calc_price

    for provider_id, name in _lookups(price_list, model):
        with suppress(LookupError, ValueError):
            return calc_price(Usage(), name, provider_id=provider_id).model.context_window
    return None


def _lookups(price_list: str, model: str) -> list[tuple[str, str]]:
    """Return where to look for a model, as pairs of a price list and a name in it.

    Gateways put the maker before the name, as in openai/gpt-5.4, so the maker's list may have it too.
    """
    maker, _, name = model.partition("/")
    if not price_list or (price_list == "openai" and _NOT_SOLD_BY_OPENAI in model):
        return []
    return [(price_list, model), *([(maker, name)] if maker in _HOSTED_MAKERS else [])]


def _configured_cost(tokens: Tokens, rates: Rates) -> Decimal:
    """Return the cost of these tokens at the rates that the config gives."""

    def price(amount: int, rate: float) -> Decimal:
        return amount * Decimal(repr(rate))

    parts = [
        price(tokens.input_tokens - tokens.cached_tokens - tokens.cache_write_tokens, rates.input),
        price(tokens.cached_tokens, rates.input if rates.cached_input is None else rates.cached_input),
        price(tokens.cache_write_tokens, rates.input if rates.cache_write is None else rates.cache_write),
        price(tokens.output_tokens, rates.output),
    ]
    return sum(parts, Decimal(0)) / 10**6 + price(tokens.searches, rates.search)


@lru_cache(maxsize=4096)
def _listed_cost(tokens: Tokens, price_list: str, model: str, tier: str) -> Decimal | None:
    """Return the cost of these tokens by a price list of `genai-prices`, or None if it lacks the model."""
    from genai_prices import Usage, calc_price

    usage = Usage(
        input_tokens=tokens.input_tokens,
        cache_read_tokens=tokens.cached_tokens,
        cache_write_tokens=tokens.cache_write_tokens,
        output_tokens=tokens.output_tokens,
        web_searches=tokens.searches,
    )
    try:
        context = {"service_tier": tier} if tier == "priority" else None
        return calc_price(usage, model, provider_id=price_list, price_context=context).total_price
    except (LookupError, ValueError):
        return None
