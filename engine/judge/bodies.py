"""The bodies of requests, for the Responses API and for chat completions, as each provider wants them."""

from collections.abc import Sequence
from dataclasses import dataclass

from engine.domain.settings import Provider, StageSettings
from engine.trees import Tree, overlay

Turn = tuple[str, str]
"""A role and its text."""


@dataclass(frozen=True)
class BodyBuilder:
    """For one stage."""

    name: str
    schema: Tree
    instructions: str
    settings: StageSettings
    provider: Provider

    def body(self, turns: Sequence[Turn], sample: int = 0) -> Tree:
        settings, provider = self.settings, self.provider
        body = self._chat(turns) if provider.api == "chat" else self._responses(turns)
        if settings.temperature is not None:
            body["temperature"] = settings.temperature
        if settings.seed is not None:
            body["seed"] = settings.seed + sample  # or all samples would agree, and prove nothing
        body = {provider.rename.get(field, field): value for field, value in body.items() if field not in provider.omit}
        return overlay(overlay(body, provider.extra_body), settings.extra_body)

    def _responses(self, turns: Sequence[Turn]) -> Tree:
        settings = self.settings
        body = {
            "model": settings.model,
            "instructions": self.instructions,
            # llama.cpp refuses a replayed assistant turn that lacks its type.
            "input": [{"type": "message", "role": role, "content": text} for role, text in turns],
            "max_output_tokens": settings.max_output_tokens,
            "store": False,
        }
        if reply_format := self._reply_format(self._named_schema):
            body["text"] = {"format": reply_format}
        if settings.reasoning_effort != "omit":
            body["reasoning"] = {"effort": settings.reasoning_effort}
        if settings.web_search:
            body["tools"] = [{"type": "web_search", "search_context_size": settings.web_search_context_size}]
            body["max_tool_calls"] = settings.max_tool_calls
            body["include"] = ["web_search_call.action.sources"]
        return body

    def _chat(self, turns: Sequence[Turn]) -> Tree:
        settings = self.settings
        body = {
            "model": settings.model,
            "messages": [{"role": role, "content": text} for role, text in [("system", self.instructions), *turns]],
            "max_completion_tokens": settings.max_output_tokens,
            "store": False,
        }
        if reply_format := self._reply_format({"json_schema": self._named_schema}):
            body["response_format"] = reply_format
        if settings.reasoning_effort != "omit":
            body["reasoning_effort"] = settings.reasoning_effort
        return body

    @property
    def _named_schema(self) -> Tree:
        return {"name": self.name, "strict": True, "schema": self.schema}

    def _reply_format(self, schema_fields: Tree) -> Tree | None:
        match self.provider.structured_output:
            case "prompt":
                return None
            case "json_object":
                return {"type": "json_object"}
        return {"type": "json_schema"} | schema_fields
