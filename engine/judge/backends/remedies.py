"""Which line of the config mends a request that a server rejected."""

import json
import re

from engine.judge.exchange import Request

_SPELLINGS = {
    "reasoning": ["reasoning", "reasoning_effort", "thinking"],
    "reasoning_effort": ["reasoning_effort", "reasoning", "thinking"],
    "response_format": ["response_format", "json_schema", "json_object"],
    "text": [r"text\.format", "response_format", "json_schema"],
    "tools": ["tools", r"web_search\w*"],
}
# As in: temperature must be…, "store", body.seed, supplied: store, does not support thinking.
_SET_OFF = r"""(?:^ ?|['"`]|\w\.|: |(?i:support|invalid|parameter|argument|field) )"""
_NOT_SETTINGS = ("model", "messages", "input", "instructions", "include", "max_tool_calls")
_NEXT_BEST_FORMAT = {"json_schema": "json_object", "json_schema_and_prompt": "json_object", "json_object": "prompt"}


def for_setting_named(words: str, request: Request) -> str:
    """For the first field of the request that the server's words name; empty if they name none."""
    provider = request.provider
    ours = {sent: field for field, sent in provider.rename.items()}
    named = []
    for sent in dict.fromkeys([*request.body, *([] if "service_tier" in provider.omit else ["service_tier"])]):
        field = ours.get(sent, sent)
        spellings = _SPELLINGS.get(sent, [re.escape(sent)])
        if field not in _NOT_SETTINGS and (found := _as_a_field(spellings).search(words)):
            named.append((found.start(), field))
    return _mending(min(named)[1], request) if named else ""


def _as_a_field(spellings: list[str]) -> re.Pattern[str]:
    """A plain word such as `store` counts only where it is set off, since an error may quote the item."""
    patterns = [_SET_OFF + each if each.isalpha() else rf"\b{each}" for each in spellings]
    return re.compile(rf"(?:{'|'.join(patterns)})\b")


def for_size(request: Request) -> str:
    return f"Lower max_output_tokens under {request.slot.table}, or shorten the item."


def for_key(request: Request) -> str:
    provider = request.provider
    if provider.key_variable:
        return f"Check {provider.key_variable} and its permissions."
    return f"Name its variable with key_variable under [providers.{provider.name}]."


def _mending(field: str, request: Request) -> str:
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
            return f'Set service_tier = "auto", or {_omitting(field, request)}.'
        case "response_format" | "text":
            return f'Set structured_output = "{_NEXT_BEST_FORMAT[provider.structured_output]}" under {row}.'
        case "max_completion_tokens":
            other = field if provider.rename.get(field) == "max_tokens" else "max_tokens"
            return f'Set rename = {{ {field} = "{other}" }} under {row}, or lower max_output_tokens under {stage}.'
        case "max_output_tokens":
            return f"Change max_output_tokens under {stage}."
    return f"Name the server with --provider, or set {_omitting(field, request)}."


def _omitting(field: str, request: Request) -> str:
    return f"omit = {json.dumps([*request.provider.omit, field])} under [providers.{request.provider.name}]"
