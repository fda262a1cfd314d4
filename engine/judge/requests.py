"""The bodies of requests, for the Responses API and for chat completions."""

import json
from collections.abc import Generator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, TypeVar

from engine.trees import Tree

Turn = tuple[str, str]
"""A role and its text."""


class Label(NamedTuple):
    """The key that a reply is stored under, and what the request was about."""

    key: str
    item: str
    stage: str
    sample: int


@dataclass(frozen=True)
class Request:
    label: Label
    api: str
    body: Tree
    """Without the service tier: how a reply is delivered does not make it another reply."""

    @property
    def path(self) -> str:
        return "/chat/completions" if self.api == "chat" else "/responses"

    @property
    def output_limit(self) -> int:
        return int(self.body["max_completion_tokens" if self.api == "chat" else "max_output_tokens"])

    @cached_property
    def size(self) -> int:
        return len(json.dumps(self.body, ensure_ascii=False).encode())


@dataclass(frozen=True)
class Answer:
    """The body of a reply, or else why there is none."""

    body: str = ""
    fault: str = ""
    batched: bool = False


T = TypeVar("T")
Work = Generator[list[Request], list[Answer], T]
"""Work that pauses for answers, and so does no I/O of its own: a driver decides how they are got."""


def together(works: Sequence[Work[T]]) -> Work[list[T]]:
    """Do several pieces of work at once: their requests go out side by side, or in one batch."""
    done: dict[int, T] = {}
    answers: dict[int, list[Answer] | None] = dict.fromkeys(range(len(works)))
    while answers:
        asked = {}
        for index, given in answers.items():
            try:
                asked[index] = next(works[index]) if given is None else works[index].send(given)
            except StopIteration as end:
                done[index] = end.value
        received = iter((yield [request for requests in asked.values() for request in requests]) if asked else [])
        answers = {index: [next(received) for _ in requests] for index, requests in asked.items()}
    return [done[index] for index in range(len(works))]


def responses_body(name: str, schema: Tree, instructions: str, turns: Sequence[Turn], settings: Tree) -> Tree:
    body = {
        "model": settings["model"],
        "instructions": instructions,
        # llama.cpp refuses a replayed assistant turn that lacks its type.
        "input": [{"type": "message", "role": role, "content": text} for role, text in turns],
        "text": {"format": {"type": "json_schema", "name": name, "strict": True, "schema": schema}},
        "max_output_tokens": settings["max_output_tokens"],
        "store": False,
    }
    if settings["reasoning_effort"] != "omit":
        body["reasoning"] = {"effort": settings["reasoning_effort"]}
    if settings.get("web_search"):
        body["tools"] = [{"type": "web_search", "search_context_size": settings["web_search_context_size"]}]
        body["max_tool_calls"] = settings["max_tool_calls"]
        body["include"] = ["web_search_call.action.sources"]
    return body


def chat_body(name: str, schema: Tree, instructions: str, turns: Sequence[Turn], settings: Tree) -> Tree:
    body = {
        "model": settings["model"],
        "messages": [{"role": role, "content": text} for role, text in [("system", instructions), *turns]],
        "response_format": {"type": "json_schema", "json_schema": {"name": name, "strict": True, "schema": schema}},
        "max_completion_tokens": settings["max_output_tokens"],
        "store": False,
    }
    if settings["reasoning_effort"] != "omit":
        body["reasoning_effort"] = settings["reasoning_effort"]
    return body


BODIES = {"responses": responses_body, "chat": chat_body}
