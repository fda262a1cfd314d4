"""Recognise a list of messages, as chat APIs and data sets write one, and take it apart into turns."""

from typing import Any

from msgspec import Struct

from engine.trees import Tree

_SPEAKER_KEYS = ("role", "from", "speaker")
_CONTENT_KEYS = ("content", "value", "text", "parts", "message")
_ASSISTANTS = ("assistant", "gpt", "model", "ai", "bot", "chatbot", "agent")
_TOOLS = ("tool", "function")
_INSTRUCTORS = ("system", "developer")


class ToolCall(Struct, frozen=True):
    """A speaker's call of a tool."""

    id: str
    name: str
    arguments: Any


class ToolResult(Struct, frozen=True):
    """What a tool gave back. `call_id` is empty if the log does not say which call it answers."""

    call_id: str
    content: Any


class Message(Struct, frozen=True):
    """One turn of a conversation."""

    number: int
    """This is its place in the list, from 1."""
    speaker: str
    parts: list[Any]
    """Each is a text, a `ToolCall`, a `ToolResult`, or else a value of some other kind, as it was given."""
    other_keys: Tree
    """The message has these keys too."""

    @property
    def is_by_assistant(self) -> bool:
        return self.speaker.lower() in _ASSISTANTS

    @property
    def is_instruction(self) -> bool:
        return self.speaker.lower() in _INSTRUCTORS

    @property
    def holds_only_results(self) -> bool:
        return bool(self.parts) and all(isinstance(part, ToolResult) for part in self.parts)


def messages_in(value: object) -> list[Message]:
    """Return the turns of a list in which every member names its speaker, or an empty list for any other value."""
    if not (isinstance(value, list) and all(isinstance(each, dict) and _speaker_key(each) for each in value)):
        return []
    if not any(key in each for each in value for key in _CONTENT_KEYS):
        return []  # such as a list of people with their roles
    return [_message(number, each) for number, each in enumerate(value, 1)]


def _speaker_key(given: Tree) -> str:
    return next((key for key in _SPEAKER_KEYS if isinstance(given.get(key), str)), "")


def _message(number: int, given: Tree) -> Message:
    """Return one message as a turn. Whatever is not understood is kept, in its `parts` or its `other_keys`."""
    rest = dict(given)
    speaker = rest.pop(_speaker_key(given))
    content = next((rest.pop(key) for key in _CONTENT_KEYS if key in rest), None)
    parts: list[Any]
    if speaker.lower() in _TOOLS:
        parts = [ToolResult(str(rest.pop("tool_call_id", "")), content)]
    else:
        parts = [
            _part(each) for each in (content if isinstance(content, list) else [content]) if each not in (None, "")
        ]
    if isinstance(rest.get("tool_calls"), list):
        parts += map(_part, rest.pop("tool_calls"))
    return Message(number, speaker, parts, {key: value for key, value in rest.items() if value not in (None, "", [])})


def _part(given: Any) -> Any:
    """Return a part of a message as a text, a call or a result if it has OpenAI's or Anthropic's form of one."""
    match given:
        case {"text": str(text), **rest} if rest.keys() <= {"type"}:
            return text
        case {"function": {"name": str(name), "arguments": arguments}}:
            return ToolCall(str(given.get("id", "")), name, arguments)
        case {"type": "tool_use", "name": str(name), "input": arguments}:
            return ToolCall(str(given.get("id", "")), name, arguments)
        case {"type": "tool_result", "tool_use_id": str(call_id), "content": content}:
            return ToolResult(call_id, {"error": content} if given.get("is_error") else content)
    return given
