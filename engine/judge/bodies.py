"""Builds the JSON body of a request, for the Responses API or for chat completions, as its provider wants it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from engine.domain.settings import Provider, StageSettings
from engine.trees import Tree, overlay


class Turn(NamedTuple):
    """One message of a conversation. A request's key digests it as the JSON array `[role, text]`."""

    role: str
    text: str


@dataclass(frozen=True)
class BodyBuilder:
    """Builds the request bodies for one stage and one model."""

    schema_name: str
    schema: Tree
    instructions: str
    settings: StageSettings
    provider: Provider

    def body(self, turns: Sequence[Turn], sample: int = 0) -> Tree:
        """Return the body for this conversation. `sample` is added to the seed, if one is set.

        The provider's `omit` and `rename` apply first, then its `extra_body`, and last the stage's `extra_body`.
        """
        settings, provider = self.settings, self.provider
        body = self._chat_body(turns) if provider.api == "chat" else self._responses_body(turns)
        if settings.temperature is not None:
            body["temperature"] = settings.temperature
        if settings.seed is not None:
            body["seed"] = settings.seed + sample  # or all samples would agree, and prove nothing
        body = {provider.rename.get(field, field): value for field, value in body.items() if field not in provider.omit}
        return overlay(overlay(body, provider.extra_body), settings.extra_body)

    def _responses_body(self, turns: Sequence[Turn]) -> Tree:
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

    def _chat_body(self, turns: Sequence[Turn]) -> Tree:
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
        """Return the reply's schema with the name and the strict mode that both APIs expect beside it."""
        return {"name": self.schema_name, "strict": True, "schema": self.schema}

    def _reply_format(self, schema_fields: Tree) -> Tree | None:
        """Return the setting that asks the server for JSON, or None where only the prompt asks for it."""
        match self.provider.structured_output:
            case "prompt":
                return None
            case "json_object":
                return {"type": "json_object"}
        return {"type": "json_schema"} | schema_fields
