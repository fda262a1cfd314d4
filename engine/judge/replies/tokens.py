"""What a reply says that it used. Servers count in several ways."""

from typing import NamedTuple

from engine.domain.settings import Api
from engine.judge.replies.loose import as_count, as_table
from engine.trees import Tree


class Tokens(NamedTuple):
    input_tokens: int = 0
    cached_tokens: int = 0
    """Part of the input."""
    output_tokens: int = 0
    searches: int = 0
    cache_write_tokens: int = 0
    """Another part of the input."""


def read_tokens(usage: Tree, api: Api, calls: list[Tree]) -> Tokens | None:
    """None where the server did not say."""
    inward, outward = ("prompt_tokens", "completion_tokens") if api == "chat" else ("input_tokens", "output_tokens")
    given, written = as_count(usage.get(inward)), as_count(usage.get(outward))
    if given is None or written is None:
        return None
    details = as_table(usage.get(f"{inward}_details"))
    cached = _first(details.get("cached_tokens"), usage.get("prompt_cache_hit_tokens"))
    stored = _first(details.get("cache_write_tokens"))
    # Anthropic's own counts stand beside the input. A gateway that adds them in also gives details.
    cached_apart = _first(usage.get("cache_read_input_tokens"))
    stored_apart = _first(usage.get("cache_creation_input_tokens"))
    cached, stored = cached or cached_apart, stored or stored_apart
    if cached + stored > given or (not details and cached_apart + stored_apart):
        given += cached + stored
    written = max(written, _first(usage.get("total_tokens")) - given)  # Gemini has thinking only in the total
    # Opening a page, or looking within one, is free.
    searches = sum(as_table(call.get("action")).get("type", "search") == "search" for call in calls)
    return Tokens(given, cached, written, searches, stored)


def _first(*counts: object) -> int:
    return next(filter(None, map(as_count, counts)), 0)
