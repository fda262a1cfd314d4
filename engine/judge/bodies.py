"""The bodies of requests, for the Responses API and for chat completions."""

from collections.abc import Sequence

from engine.domain.settings import StageSettings
from engine.trees import Tree

Turn = tuple[str, str]
"""A role and its text."""


def responses_body(name: str, schema: Tree, instructions: str, turns: Sequence[Turn], settings: StageSettings) -> Tree:
    body = {
        "model": settings.model,
        "instructions": instructions,
        # llama.cpp refuses a replayed assistant turn that lacks its type.
        "input": [{"type": "message", "role": role, "content": text} for role, text in turns],
        "text": {"format": {"type": "json_schema", "name": name, "strict": True, "schema": schema}},
        "max_output_tokens": settings.max_output_tokens,
        "store": False,
    }
    if settings.reasoning_effort != "omit":
        body["reasoning"] = {"effort": settings.reasoning_effort}
    if settings.web_search:
        body["tools"] = [{"type": "web_search", "search_context_size": settings.web_search_context_size}]
        body["max_tool_calls"] = settings.max_tool_calls
        body["include"] = ["web_search_call.action.sources"]
    return body


def chat_body(name: str, schema: Tree, instructions: str, turns: Sequence[Turn], settings: StageSettings) -> Tree:
    body = {
        "model": settings.model,
        "messages": [{"role": role, "content": text} for role, text in [("system", instructions), *turns]],
        "response_format": {"type": "json_schema", "json_schema": {"name": name, "strict": True, "schema": schema}},
        "max_completion_tokens": settings.max_output_tokens,
        "store": False,
    }
    if settings.reasoning_effort != "omit":
        body["reasoning_effort"] = settings.reasoning_effort
    return body


BODIES = {"responses": responses_body, "chat": chat_body}
