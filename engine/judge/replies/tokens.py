"""Reads what a reply says that it used. Servers count tokens in several ways."""

from typing import NamedTuple

from engine.domain.settings import Api
from engine.judge.replies.loose import as_count, as_object
from engine.trees import Tree


class Tokens(NamedTuple):
    """The tokens and web searches that one reply used."""

    input_tokens: int = 0
    cached_tokens: int = 0
    """This part of the input was read from the provider's cache."""
    output_tokens: int = 0
    searches: int = 0
    cache_write_tokens: int = 0
    """This part of the input was written to the provider's cache."""


def read_tokens(usage: Tree, api: Api, search_calls: list[Tree]) -> Tokens | None:
    """Return a reply's counts in one shape for all providers, or None if its input or output count is missing.

    Input includes cached tokens, and output includes thinking, even where the server counts those separately.
    """
    input_field, output_field = (
        ("prompt_tokens", "completion_tokens") if api == "chat" else ("input_tokens", "output_tokens")
    )
    input_tokens, output_tokens = as_count(usage.get(input_field)), as_count(usage.get(output_field))
    if input_tokens is None or output_tokens is None:
        return None
    details = as_object(usage.get(f"{input_field}_details"))
    cached = _first_count(details.get("cached_tokens"), usage.get("prompt_cache_hit_tokens"))
    cache_writes = _first_count(details.get("cache_write_tokens"))
    # Anthropic's own counts stand beside the input. A gateway that adds them in also gives details.
    cached_apart = _first_count(usage.get("cache_read_input_tokens"))
    cache_writes_apart = _first_count(usage.get("cache_creation_input_tokens"))
    cached, cache_writes = cached or cached_apart, cache_writes or cache_writes_apart
    if cached + cache_writes > input_tokens or (not details and cached_apart + cache_writes_apart):
        input_tokens += cached + cache_writes
    # Gemini counts thinking only in the total.
    output_tokens = max(output_tokens, _first_count(usage.get("total_tokens")) - input_tokens)
    # Opening a page, or looking within one, is free.
    searches = sum(as_object(call.get("action")).get("type", "search") == "search" for call in search_calls)
    return Tokens(input_tokens, cached, output_tokens, searches, cache_writes)


def _first_count(*counts: object) -> int:
    """Return the first value that is a count above zero, or 0."""
    return next(filter(None, map(as_count, counts)), 0)
