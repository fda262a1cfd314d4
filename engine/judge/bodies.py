"""Builds the JSON body of a request, for the Responses API or for chat completions, as its provider wants it."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, Self

from msgspec import structs

from engine.domain.settings import Provider, StageSettings
from engine.spec.prompts import with_schema
from engine.spec.schemas import schema_size, without_keywords
from engine.trees import Tree, overlay

_CHARACTERS_PER_TOKEN = 4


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
    marks_cache: bool = False
    """The end of the instructions is marked, for a model that caches only up to a mark."""

    def fitted_to_server(self) -> Self:
        """Return the builder of the bodies that are sent: marked for the cache, with a schema that the server takes.

        Neither changes what is asked. So a request's key comes from the plain builder, and stored replies are found.
        """
        provider, instructions = self.provider, self.instructions
        limits = (provider.schema_max_properties, provider.schema_max_depth)
        is_too_large = any(0 < limit < size for limit, size in zip(limits, schema_size(self.schema), strict=True))
        if is_too_large and provider.structured_output.startswith("json_schema"):
            if provider.structured_output == "json_schema":  # otherwise the prompt has it already
                instructions = with_schema(instructions, self.schema)
            provider = structs.replace(provider, structured_output="json_object")
        schema = without_keywords(self.schema, provider.schema_omit)
        marks_cache = provider.needs_cache_mark(self.settings.model)
        return replace(self, schema=schema, instructions=instructions, provider=provider, marks_cache=marks_cache)

    @cached_property
    def is_cached(self) -> bool:
        """Tell whether the fixed text is likely to be long enough for the server to cache it."""
        tokens = (len(self.instructions) + len(json.dumps(self.schema))) // _CHARACTERS_PER_TOKEN
        return 0 < self.provider.cache_from_tokens <= tokens

    def body(self, turns: Sequence[Turn], sample: int = 0) -> Tree:
        """Return the body for this conversation. `sample` is added to the seed, if one is set.

        The provider's `omit` and `rename` apply first, then its `extra_body`, and last the stage's `extra_body`.
        """
        settings, provider = self.settings, self.provider
        body = self._chat_body(turns) if provider.api == "chat" else self._responses_body(turns)
        if self.marks_cache:
            body |= provider.cache_options
        if settings.temperature is not None:
            body["temperature"] = settings.temperature
        if settings.seed is not None:
            body["seed"] = settings.seed + sample  # or all samples would agree, and prove nothing
        body = {provider.rename.get(field, field): value for field, value in body.items() if field not in provider.omit}
        return overlay(overlay(body, provider.extra_body), settings.extra_body)

    def _responses_body(self, turns: Sequence[Turn]) -> Tree:
        settings = self.settings
        body: Tree = {
            "model": settings.model,
            "instructions": self.instructions,
            # llama.cpp refuses a replayed assistant turn that lacks its type.
            "input": [{"type": "message", "role": role, "content": text} for role, text in turns],
            "max_output_tokens": settings.max_output_tokens,
            "store": False,
        }
        if self.marks_cache:  # `instructions` cannot hold a mark
            del body["instructions"]
            body["input"].insert(0, {"type": "message", "role": "developer", "content": self._marked("input_text")})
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
        instructions = self._marked("text") if self.marks_cache else self.instructions
        body = {
            "model": settings.model,
            "messages": [{"role": role, "content": text} for role, text in [("system", instructions), *turns]],
            "max_completion_tokens": settings.max_output_tokens,
            "store": False,
        }
        if reply_format := self._reply_format({"json_schema": self._named_schema}):
            body["response_format"] = reply_format
        if settings.reasoning_effort != "omit":
            body["reasoning_effort"] = settings.reasoning_effort
        return body

    def _marked(self, kind: str) -> list[Tree]:
        """Return the instructions as a message's one part, of this kind, with the provider's mark for its cache."""
        return [{"type": kind, "text": self.instructions, **self.provider.cache_mark}]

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
