"""Words the remedy for a request that a server rejected: which line of the config to change."""

import json
import re

from engine.judge.exchange import Request
from engine.options import Option

_SPELLINGS = {
    "reasoning": ["reasoning", "reasoning_effort", "thinking"],
    "reasoning_effort": ["reasoning_effort", "reasoning", "thinking"],
    "response_format": ["response_format", "json_schema", "json_object"],
    "text": [r"text\.format", "response_format", "json_schema"],
    "tools": ["tools", r"web_search\w*"],
}
"""Each field of a request maps to the names that servers give it in their errors."""
# As in: temperature must be…, "store", body.seed, supplied: store, does not support thinking.
_BEFORE_A_FIELD = r"""(?:^ ?|['"`]|\w\.|: |(?i:support|invalid|parameter|argument|field) )"""
_NOT_SETTINGS = ("model", "messages", "input", "instructions", "include", "max_tool_calls")
_NEXT_BEST_FORMAT = {"json_schema": "json_object", "json_schema_and_prompt": "json_object", "json_object": "prompt"}


def for_named_setting(message: str, request: Request) -> str:
    """Return the remedy for the first setting that the server's message names, or "" if it names none.

    A setting is a field of the request, such as `temperature`, that is not in _NOT_SETTINGS.
    """
    provider = request.provider
    names_the_mark = any(field in message for field in (*provider.cache_mark, *provider.cache_options))
    if names_the_mark and provider.needs_cache_mark(request.model):
        return f"Set cache_models = [] under [providers.{provider.name}]."
    original_names = {sent: field for field, sent in provider.rename.items()}
    named = []
    added_on_sending = [] if "service_tier" in provider.omit or not provider.tiers else ["service_tier"]
    for sent in dict.fromkeys([*request.body, *added_on_sending]):
        field = original_names.get(sent, sent)
        spellings = _SPELLINGS.get(sent, [re.escape(sent)])
        if field not in _NOT_SETTINGS and (found := _field_pattern(spellings).search(message)):
            named.append((found.start(), field))
    return _remedy_for_field(min(named)[1], request) if named else ""


def _field_pattern(spellings: list[str]) -> re.Pattern[str]:
    """Return a pattern that finds these spellings where a message uses them as a field's name.

    A plain word such as `store` counts only after a quotation mark or the like, since an error may quote the item.
    """
    patterns = [_BEFORE_A_FIELD + each if each.isalpha() else rf"\b{each}" for each in spellings]
    return re.compile(rf"(?:{'|'.join(patterns)})\b")


def for_size(request: Request) -> str:
    """Return the remedy for a request that is too large."""
    return f"Lower max_output_tokens under {request.slot.table}, or shorten the item."


def for_key(request: Request) -> str:
    """Return the remedy for a key that the server refused."""
    provider = request.provider
    if provider.key_variable:
        return f"Check {provider.key_variable} and its permissions."
    return f"Name its variable with key_variable under [providers.{provider.name}]."


def _remedy_for_field(field: str, request: Request) -> str:
    """Return the change to the config that alters or removes this field of the request."""
    provider, stage, row = request.provider, request.slot.table, f"[providers.{request.provider.name}]"
    if field in request.settings.extra_body:
        return f"Remove {field} from extra_body under {stage}."
    if field in provider.extra_body:
        return f"Change {field} in extra_body under {row}."
    match field:
        case "reasoning" | "reasoning_effort":
            return f'Set reasoning_effort = "omit" under {stage}.'
        case "temperature" | "seed":
            return f"Remove {field} from {stage}."
        case "tools":
            return f"Set web_search = false under {stage}."
        case "service_tier":
            return f'Set service_tier = "auto", or {_omit_line(field, request)}.'
        case "response_format" | "text":
            return f'Set structured_output = "{_NEXT_BEST_FORMAT[provider.structured_output]}" under {row}.'
        case "max_completion_tokens":
            other = field if provider.rename.get(field) == "max_tokens" else "max_tokens"
            return f'Set rename = {{ {field} = "{other}" }} under {row}, or lower max_output_tokens under {stage}.'
        case "max_output_tokens":
            return f"Change max_output_tokens under {stage}."
    return f"Name the server with {Option.PROVIDER}, or set {_omit_line(field, request)}."


def _omit_line(field: str, request: Request) -> str:
    """Return the `omit = [...]` line, and its TOML table, that leaves this field out of the provider's requests."""
    return f"omit = {json.dumps([*request.provider.omit, field])} under [providers.{request.provider.name}]"
