"""Read a reply's envelope. Any part of it may be missing, null or of the wrong type."""

import math
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from engine.domain.settings import Api
from engine.errors import quote, shorten
from engine.judge.exchange import Fault, FaultKind, RawReply
from engine.judge.replies.answers import is_json
from engine.judge.replies.loose import as_table, as_tables, as_text, first_table, parsed
from engine.judge.replies.strict_json import SURROGATE
from engine.judge.replies.tokens import Tokens, read_tokens
from engine.trees import Tree

CUT_OFF = Fault(
    FaultKind.FAILS_ITEM, "the reply was cut off at max_output_tokens.", "Raise that limit, or lower reasoning_effort."
)

FAILED_FINISHES = ("error", "insufficient_system_resource", "aborted")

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
    envelope = parsed(raw.body)
    if not isinstance(envelope, dict):
        cause = f"the server sent {quote(raw.body)} in place of a reply."
        return Reply("", _unusable(cause, "Check base_url and any proxy."), None, reused=raw.reused)
    reply = (_read_chat if api == "chat" else _read_response)(envelope)
    tier = "batch" if raw.batched else as_text(envelope.get("service_tier"))
    tokens = read_tokens(as_table(envelope.get("usage")), api, (reply.run or {})["web_search_calls"])
    return replace(reply, tokens=tokens, tier=tier, reused=raw.reused)


def _read_response(envelope: Tree) -> Reply:
    output = as_tables(envelope.get("output"))
    messages = [item for item in output if item.get("type") == "message"]
    answers = [message for message in messages if message.get("phase") in (None, "final_answer")]
    answers = [message for message in answers if message.get("phase")] or answers
    *earlier, last = [_joined(as_tables(message.get("content"))) for message in answers] or [""]
    text = "\n".join([*(each for each in earlier if "{" in each), last])  # one of them may be another answer
    thoughts = [part for item in output if item.get("type") == "reasoning" for part in as_tables(item.get("content"))]
    text = _or_misplaced(text, "".join(as_text(part.get("text")) for part in thoughts))
    every_part = [part for message in messages for part in as_tables(message.get("content"))]
    refusals = [part.get("refusal") for part in every_part if part.get("type") == "refusal"]
    searches = [item for item in output if item.get("type") == "web_search_call"]
    status = envelope.get("status")

    fault = None
    if status == "incomplete":
        reason = as_table(envelope.get("incomplete_details")).get("reason")
        fault = CUT_OFF if reason == "max_output_tokens" else _unusable(f"the reply is incomplete ({quote(reason)}).")
    elif status not in ("completed", None) or envelope.get("error"):
        fault = _failed(status, envelope)
    elif refusals:
        fault = _refused(shorten(repr(refusals[0]), 300))
    elif any(search.get("status") != "completed" for search in searches):
        fault = _unusable("a web search did not complete, so the ratings lack evidence.")

    citations = [_laid_out(note, _CITATIONS) for part in every_part for note in as_tables(part.get("annotations"))]
    calls = [
        dict.fromkeys(["id", "action", "status", "type", "results"])
        | call
        | {"action": _laid_out(call.get("action"), _ACTIONS)}
        for call in searches
    ]
    return Reply(text, fault, _run(envelope, status, envelope.get("usage"), citations, calls))


def _read_chat(envelope: Tree) -> Reply:
    choice = first_table(envelope.get("choices"))
    message, finish = as_table(choice.get("message")), choice.get("finish_reason")
    status, fault = "completed", None
    if envelope.get("error") or choice.get("error") or finish in FAILED_FINISHES:
        status, fault = "failed", _failed("failed", choice | envelope)
    elif finish == "length":
        status, fault = "incomplete", CUT_OFF
    elif finish == "content_filter":
        status, fault = "incomplete", _refused("content_filter")
    elif message.get("refusal"):
        fault = _refused(shorten(repr(message["refusal"]), 300))
    usage = as_table(envelope.get("usage"))
    renamed = {key: usage.get(key.replace("input", "prompt").replace("output", "completion")) for key in _USAGE}
    text = as_text(message.get("content")) or _joined(as_tables(message.get("content")))
    text = _or_misplaced(text, as_text(message.get("reasoning_content") or message.get("reasoning")))
    return Reply(text, fault, _run(envelope, status, renamed if usage else None, [], []))


def _joined(parts: list[Tree]) -> str:
    return "".join(as_text(part.get("text")) for part in parts if part.get("type") in ("output_text", "text"))


def _or_misplaced(text: str, thinking: str) -> str:
    """Some servers file the whole answer under thinking. Thinking with any other word in it is never the answer."""
    return thinking if not text.strip() and thinking.lstrip().startswith("{") and is_json(thinking) else text


def _unusable(cause: str, remedy: str = "Run again.") -> Fault:
    return Fault(FaultKind.FAILS_ITEM, cause, remedy)


def _refused(said: str) -> Fault:
    return _unusable(f"the model refused: {said}.", "Rate it with --ratings, or try another model.")


def _failed(status: object, envelope: Tree) -> Fault:
    error = envelope.get("error")
    detail = shorten(repr(as_table(error).get("message", error)), 300)
    return _unusable(f"the reply has status {quote(status or 'failed')}: {detail}.")


def _run(envelope: Tree, status: object, usage: object, citations: list[Tree], searches: list[Tree]) -> Tree:
    run = {
        "response_id": as_text(envelope.get("id")),
        "model": as_text(envelope.get("model")),
        "status": as_text(status) or None,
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
    return dict.fromkeys(keys_by_type.get(as_text(given.get("type")), [])) | given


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
