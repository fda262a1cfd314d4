"""Read a reply's envelope. Any part of it may be missing, null or of the wrong type."""

import json
import math
from typing import Any, NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from engine.domain.settings import Api
from engine.errors import quote, shorten
from engine.files.strict_json import SURROGATE
from engine.judge.exchange import Fault, FaultKind, RawReply
from engine.trees import Tree

CUT_OFF = Fault(
    FaultKind.FAILS_ITEM, "the reply was cut off at max_output_tokens.", "Raise that limit, or lower reasoning_effort."
)

# A run record lists these keys, in this order, even where the server left them out.
_USAGE: Tree = {
    "input_tokens": None,
    "input_tokens_details": dict.fromkeys(["cache_write_tokens", "cached_tokens", "cache_write_tokens_details"]),
    "output_tokens": None,
    "output_tokens_details": {"reasoning_tokens": None},
    "total_tokens": None,
}
_ACTIONS = {"search": ["type", "queries", "query", "sources"], "open_page": ["type", "url"]}
_CITATIONS = {"url_citation": ["end_index", "start_index", "title", "type", "url"]}


class Tokens(NamedTuple):
    input_tokens: int = 0
    cached_tokens: int = 0
    """Part of the input."""
    output_tokens: int = 0
    searches: int = 0


class Reply(Struct, frozen=True):
    text: str
    fault: Fault | None
    """Why no correction could help; None if the text is worth checking."""
    run: Tree | None
    """The record for the result; None if the body was no reply at all."""
    tokens: Tokens | None = None
    """None where the server did not say."""
    tier: str = ""
    reused: bool = False

    @property
    def model(self) -> str:
        return str(self.run["model"]) if self.run else ""


def read_reply(raw: RawReply, api: Api) -> Reply:
    try:
        envelope = json.loads(raw.body)
    except (ValueError, RecursionError):
        envelope = None
    if not isinstance(envelope, dict):
        cause = f"the server sent {quote(raw.body)} in place of a reply."
        return Reply("", _unusable(cause, "Check base_url and any proxy."), None, reused=raw.reused)
    reply = (_read_chat if api == "chat" else _read_response)(envelope)
    tier = "batch" if raw.batched else _text(envelope.get("service_tier"))
    return replace(reply, tokens=_tokens(reply.run or {}), tier=tier, reused=raw.reused)


def _tokens(run: Tree) -> Tokens | None:
    usage = _table(run.get("usage"))
    given, written = _count(usage.get("input_tokens")), _count(usage.get("output_tokens"))
    if given is None or written is None:
        return None
    cached = _count(_table(usage["input_tokens_details"]).get("cached_tokens")) or 0
    return Tokens(given, min(cached, given), written, len(run["web_search_calls"]))


def _read_response(envelope: Tree) -> Reply:
    output = _tables(envelope.get("output"))
    messages = [item for item in output if item.get("type") == "message"]
    answers = [message for message in messages if message.get("phase") in (None, "final_answer")]
    answers = [message for message in answers if message.get("phase")] or answers
    parts = _tables(answers[-1].get("content")) if answers else []
    every_part = [part for message in messages for part in _tables(message.get("content"))]
    refusals = [part.get("refusal") for part in every_part if part.get("type") == "refusal"]
    searches = [item for item in output if item.get("type") == "web_search_call"]
    text = "".join(_text(part.get("text")) for part in parts if part.get("type") == "output_text")
    status = envelope.get("status")

    fault = None
    if status == "incomplete":
        reason = _table(envelope.get("incomplete_details")).get("reason")
        fault = CUT_OFF if reason == "max_output_tokens" else _unusable(f"the reply is incomplete ({quote(reason)}).")
    elif status not in ("completed", None) or envelope.get("error"):
        fault = _failed(status, envelope)
    elif refusals:
        fault = _refused(shorten(repr(refusals[0]), 300))
    elif any(search.get("status") != "completed" for search in searches):
        fault = _unusable("a web search did not complete, so the ratings lack evidence.")

    citations = [_laid_out(note, _CITATIONS) for part in every_part for note in _tables(part.get("annotations"))]
    calls = [
        dict.fromkeys(["id", "action", "status", "type", "results"])
        | call
        | {"action": _laid_out(call.get("action"), _ACTIONS)}
        for call in searches
    ]
    return Reply(text, fault, _run(envelope, status, envelope.get("usage"), citations, calls))


def _read_chat(envelope: Tree) -> Reply:
    choice = next(iter(_tables(envelope.get("choices"))), {})
    message, finish = _table(choice.get("message")), choice.get("finish_reason")
    status, fault = "completed", None
    if envelope.get("error"):
        status, fault = "failed", _failed("failed", envelope)
    elif finish == "length":
        status, fault = "incomplete", CUT_OFF
    elif finish == "content_filter":
        status, fault = "incomplete", _refused("content_filter")
    elif message.get("refusal"):
        fault = _refused(shorten(repr(message["refusal"]), 300))
    usage = _table(envelope.get("usage"))
    renamed = {key: usage.get(key.replace("input", "prompt").replace("output", "completion")) for key in _USAGE}
    return Reply(_text(message.get("content")), fault, _run(envelope, status, renamed if usage else None, [], []))


def _unusable(cause: str, remedy: str = "Run again.") -> Fault:
    return Fault(FaultKind.FAILS_ITEM, cause, remedy)


def _refused(said: str) -> Fault:
    return _unusable(f"the model refused: {said}.", "Rate it with --ratings, or try another model.")


def _failed(status: object, envelope: Tree) -> Fault:
    error = envelope.get("error")
    detail = shorten(repr(_table(error).get("message", error)), 300)
    return _unusable(f"the reply has status {quote(status or 'failed')}: {detail}.")


def _run(envelope: Tree, status: object, usage: object, citations: list[Tree], searches: list[Tree]) -> Tree:
    run = {
        "response_id": _text(envelope.get("id")),
        "model": _text(envelope.get("model")),
        "status": _text(status) or None,
        "usage": _filled(_USAGE, usage),
        "citations": citations,
        "web_search_calls": searches,
    }
    return dict(_writable(run))


def _filled(template: Tree, given: object) -> Tree | None:
    if not isinstance(given, dict):
        return None
    known = {key: _filled(part, given.get(key)) if part else given.get(key) for key, part in template.items()}
    return known | given | known


def _laid_out(given: object, keys_by_type: dict[str, list[str]]) -> Any:
    if not isinstance(given, dict):
        return None
    return dict.fromkeys(keys_by_type.get(_text(given.get("type")), [])) | given


def _writable(value: Any, depth: int = 10) -> Any:
    """The value without what would make a result impossible to save or to read again."""
    if value is None or type(value) is int:
        return value
    if isinstance(value, str):
        return value if value.isascii() else SURROGATE.sub("\ufffd", value)
    if isinstance(value, dict):
        return {_writable(key): _writable(part, depth - 1) for key, part in value.items()} if depth else None
    if isinstance(value, list):
        return [_writable(part, depth - 1) for part in value] if depth else None
    return None if isinstance(value, float) and not math.isfinite(value) else value


def _table(value: object) -> Tree:
    return value if isinstance(value, dict) else {}


def _tables(value: object) -> list[Tree]:
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


def _text(value: object) -> str:
    return value if isinstance(value, str) else ""


def _count(value: object) -> int | None:
    return value if type(value) is int and 0 <= value < 2**53 else None
