"""Reads a reply's envelope: the provider's JSON around the model's text.

Any part of it may be missing, null or of the wrong type.
"""

import math
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from engine.domain.settings import Api
from engine.errors import quote, shorten
from engine.judge.exchange import Fault, FaultKind, RawReply
from engine.judge.replies.answers import is_json
from engine.judge.replies.loose import as_object, as_objects, as_text, first_object, json_or_text
from engine.judge.replies.strict_json import SURROGATE
from engine.judge.replies.tokens import Tokens, read_tokens
from engine.options import Option
from engine.trees import Tree

CUT_OFF = Fault(
    FaultKind.FAILS_ITEM, "the reply was cut off at max_output_tokens.", "Raise that limit, or lower reasoning_effort."
)

FAILED_FINISHES = ("error", "insufficient_system_resource", "aborted")
_BLOCKED_FINISHES = ("content_filter", "safety", "prohibited_content", "blocklist", "recitation", "spii", "refusal")
_OUT_OF_TOKENS = "max completion tokens reached"  # Groq says this in place of a truncated text
_NO_TEXT = "(The server did not pass this reply on.)"  # a correction replays the reply, and servers refuse an empty one

# A reply's record lists these keys, in this order, even where the server left them out.
_USAGE: Tree = {
    "input_tokens": None,
    "input_tokens_details": dict.fromkeys(["cache_write_tokens", "cached_tokens", "cache_write_tokens_details"]),
    "output_tokens": None,
    "output_tokens_details": {"reasoning_tokens": None},
    "total_tokens": None,
}
_ACTIONS = {"search": ["type", "queries", "query", "sources"], "open_page": ["type", "url"]}
_CITATIONS = {"url_citation": ["end_index", "start_index", "title", "type", "url"]}


class ReplyRecord(Struct, frozen=True):
    """What a result keeps of a reply's envelope, under `runs`. The fields' names and order are the result's."""

    response_id: str
    model: str
    status: str | None
    usage: Tree | None
    citations: list[Tree]
    web_search_calls: list[Tree]


class Reply(Struct, frozen=True):
    """What a reply's envelope holds, in one shape for both APIs."""

    text: str
    fault: Fault | None
    """This says why no correction could help. It is None if the text is worth checking."""
    record: ReplyRecord | None
    """This goes into the result. It is None if the body was no reply at all."""
    tokens: Tokens | None = None
    """This is None if the server did not say what it used."""
    tier: str = ""
    """The reply was served at this service tier."""
    reused: bool = False
    is_refused_as_json: bool = False
    """The server checked the model's text itself, and sent an error in place of it."""

    @property
    def model(self) -> str:
        """Return the name that the server gave for the model that answered, or "" if it gave none."""
        return self.record.model if self.record else ""


def read_reply(raw: RawReply, api: Api) -> Reply:
    """Read a reply's text, usage and any fault from its body, whatever that holds."""
    envelope = json_or_text(raw.body)
    if not isinstance(envelope, dict):
        cause = f"the server sent {quote(raw.body)} in place of a reply."
        return Reply("", _item_fault(cause, "Check base_url and any proxy."), None, reused=raw.reused)
    if holds_invalid_json(envelope):
        text = as_text(as_object(envelope["error"]).get("failed_generation")) or _NO_TEXT
        fault = CUT_OFF if text.startswith(_OUT_OF_TOKENS) else None
        return Reply(text, fault, None, reused=raw.reused, is_refused_as_json=True)
    reply = (_read_chat if api == "chat" else _read_response)(envelope)
    tier = "batch" if raw.batched else as_text(envelope.get("service_tier"))
    searches = reply.record.web_search_calls if reply.record else []
    tokens = read_tokens(as_object(envelope.get("usage")), api, searches)
    return replace(reply, tokens=tokens, tier=tier, reused=raw.reused)


def holds_invalid_json(body: object) -> bool:
    """Tell whether a body is Groq's error for a model's text that is not JSON. That is a reply, to be corrected."""
    return as_object(as_object(body).get("error")).get("code") == "json_validate_failed"


def _read_response(envelope: Tree) -> Reply:
    """Read the envelope of a reply from the Responses API."""
    output = as_objects(envelope.get("output"))
    messages = [item for item in output if item.get("type") == "message"]
    answers = [message for message in messages if message.get("phase") in (None, "final_answer")]
    answers = [message for message in answers if message.get("phase")] or answers
    *earlier, last = [_text_of_parts(as_objects(message.get("content"))) for message in answers] or [""]
    text = "\n".join([*(each for each in earlier if "{" in each), last])  # one of them may be another answer
    thoughts = [part for item in output if item.get("type") == "reasoning" for part in as_objects(item.get("content"))]
    text = _text_or_misfiled_answer(text, "".join(as_text(part.get("text")) for part in thoughts))
    every_part = [part for message in messages for part in as_objects(message.get("content"))]
    refusals = [part.get("refusal") for part in every_part if part.get("type") == "refusal"]
    searches = [item for item in output if item.get("type") == "web_search_call"]
    status = envelope.get("status")

    fault = None
    if status == "incomplete":
        reason = as_object(envelope.get("incomplete_details")).get("reason")
        detail = f" ({quote(reason)})" if reason else ", and gives no reason"
        fault = CUT_OFF if reason == "max_output_tokens" else _item_fault(f"the reply is incomplete{detail}.")
    elif status not in ("completed", None) or envelope.get("error"):
        fault = _failed_status(status, envelope)
    elif refusals:
        fault = _refusal(shorten(repr(refusals[0]), 300))
    elif any(search.get("status") != "completed" for search in searches):
        fault = _item_fault("a web search did not complete, so the ratings lack evidence.")

    citations = [
        _with_keys_of_type(note, _CITATIONS) for part in every_part for note in as_objects(part.get("annotations"))
    ]
    calls = [
        dict.fromkeys(["id", "action", "status", "type", "results"])
        | call
        | {"action": _with_keys_of_type(call.get("action"), _ACTIONS)}
        for call in searches
    ]
    return Reply(text, fault, _record(envelope, status, envelope.get("usage"), citations, calls))


def _read_chat(envelope: Tree) -> Reply:
    """Read the envelope of a chat completion."""
    choice = first_object(envelope.get("choices"))
    message, finish = as_object(choice.get("message")), choice.get("finish_reason")
    status, fault = "completed", None
    if envelope.get("error") or choice.get("error") or finish in FAILED_FINISHES:
        status, fault = "failed", _failed_status("failed", choice | envelope)
    elif finish == "length":
        status, fault = "incomplete", CUT_OFF
    elif as_text(finish).lower().startswith(_BLOCKED_FINISHES):
        status, fault = "incomplete", _refusal(shorten(_writable(finish)))
    elif message.get("refusal"):
        fault = _refusal(shorten(repr(message["refusal"]), 300))
    usage = as_object(envelope.get("usage"))
    renamed = {key: usage.get(key.replace("input", "prompt").replace("output", "completion")) for key in _USAGE}
    text = as_text(message.get("content")) or _text_of_parts(as_objects(message.get("content")))
    text = _text_or_misfiled_answer(text, as_text(message.get("reasoning_content") or message.get("reasoning")))
    return Reply(text, fault, _record(envelope, status, renamed if usage else None, [], []))


def _text_of_parts(parts: list[Tree]) -> str:
    """Join the text parts of a message's content, and leave out the others, such as thinking."""
    return "".join(as_text(part.get("text")) for part in parts if part.get("type") in ("output_text", "text"))


def _text_or_misfiled_answer(text: str, thinking: str) -> str:
    """Return the text, or the thinking if the text is blank and the thinking is one JSON object.

    Some servers file the whole answer under thinking. Thinking with any other word in it is never the answer.
    """
    return thinking if not text.strip() and thinking.lstrip().startswith("{") and is_json(thinking) else text


def _item_fault(cause: str, remedy: str = "Run again.") -> Fault:
    """Return a fault that fails the item."""
    return Fault(FaultKind.FAILS_ITEM, cause, remedy)


def _refusal(reason: str) -> Fault:
    """Return the fault for a model that refused to answer."""
    return _item_fault(f"the model refused: {reason}.", f"Rate it with {Option.RATINGS}, or try another model.")


def _failed_status(status: object, envelope: Tree) -> Fault:
    """Return the fault for a reply whose status or error says that it failed."""
    error = envelope.get("error")
    message = as_object(error).get("message", error)
    detail = f": {shorten(repr(message), 300)}" if message else ", and gives no reason"
    return _item_fault(f"the reply has status {quote(status or 'failed')}{detail}.")


def _record(envelope: Tree, status: object, usage: object, citations: list[Tree], searches: list[Tree]) -> ReplyRecord:
    """Build the `ReplyRecord` that a result keeps under `runs`, with its values made safe to save."""
    return ReplyRecord(
        response_id=_writable(as_text(envelope.get("id"))),
        model=_writable(as_text(envelope.get("model"))),
        status=_writable(as_text(status)) or None,
        usage=_writable(_with_template_keys(_USAGE, usage)),
        citations=_writable(citations),
        web_search_calls=_writable(searches),
    )


def _with_template_keys(template: Tree, given: object) -> Tree | None:
    """Return `given` with null for each key of the template that it lacks, at any depth, or None if it is no dict."""
    if not isinstance(given, dict):
        return None
    known = {
        key: _with_template_keys(part, given.get(key)) if part else given.get(key) for key, part in template.items()
    }
    return known | given | known  # the template's order and nested keys, then whatever else was given


def _with_keys_of_type(given: object, keys_by_type: dict[str, list[str]]) -> Any:
    """Return `given` with null for each missing key that is listed for its `type`, or None if it is no dict."""
    if not isinstance(given, dict):
        return None
    return dict.fromkeys(keys_by_type.get(as_text(given.get("type")), [])) | given


def _writable(value: Any, depth: int = 9) -> Any:
    """Return the value without what would make a result impossible to save or to read again.

    A lone surrogate is replaced, and a number that is not finite or anything nested too deep becomes null.
    """
    if value is None or type(value) is int:
        return value
    if isinstance(value, str):
        return value if value.isascii() else SURROGATE.sub("\ufffd", value)
    if isinstance(value, dict):
        return {_writable(key): _writable(part, depth - 1) for key, part in value.items()} if depth else None
    if isinstance(value, list):
        return [_writable(part, depth - 1) for part in value] if depth else None
    return None if isinstance(value, float) and not math.isfinite(value) else value
