"""Reads the error that a server reports, in any of the shapes that servers use."""

from collections.abc import Iterator
from dataclasses import dataclass

from engine.errors import shorten
from engine.judge.replies.envelope import FAILED_FINISHES
from engine.judge.replies.loose import as_object, as_text, first_object
from engine.trees import Tree

# Not `flagged_input` or `input`: those echo the item, whose words must not be taken for the server's.
_MESSAGE_KEYS = ("error", "message", "detail", "msg", "metadata", "raw", "reasons")
_MAX_DEPTH = 6
_STATUS_BY_WORD = {"rate_limit": 429, "overloaded": 503, "unavailable": 503, "invalid": 400, "too_large": 400}


@dataclass(frozen=True)
class ServerError:
    """A server's error, in one shape for all providers."""

    status: int
    """This is the HTTP status. For an error inside HTTP 200, it is the status that the error stands for."""
    message: str
    codes: tuple[str, ...]
    """These are the error's code, type and status name, in lower case."""
    param: str
    """The server blames this field of the request, if it names one."""
    metadata: Tree
    is_json: bool
    in_success: bool
    """The error came with HTTP status 200."""

    @property
    def description(self) -> str:
        """Return the status and the server's message in brackets, for the end of a fault's cause."""
        where = "an error inside HTTP 200" if self.in_success else f"HTTP {self.status}"
        return f"({where}: {shorten(repr(self.message), 400)})"


def read_error(status: int, body: object) -> ServerError:
    """Read an error from a response's status and its body, which is parsed JSON or plain text."""
    outer = as_object(body) or first_object(body)
    error = as_object(outer.get("error")) or outer
    metadata = as_object(error.get("metadata"))
    named = [error.get("code"), error.get("type"), error.get("status"), metadata.get("error_type")]
    codes = tuple(str(code).lower() for code in named if isinstance(code, str | int))
    message = "; ".join(dict.fromkeys(_messages_in(body))) or next(iter(codes), "")
    implied = _implied_status(codes) if status == 200 else status
    return ServerError(implied, message, codes, as_text(error.get("param")), metadata, bool(outer), status == 200)


def error_within(body: object) -> ServerError | None:
    """Return the error inside a body that came with HTTP status 200, or None if it holds none."""
    envelope = as_object(body) or first_object(body)
    choice = first_object(envelope.get("choices"))
    if error := envelope.get("error") or choice.get("error"):
        return read_error(200, {"error": error})
    if (finish := choice.get("finish_reason")) in FAILED_FINISHES:
        return read_error(200, f"finish_reason: {finish}")
    if envelope.get("status") == "failed":
        return read_error(200, "status: failed")
    is_a_reply = "choices" in envelope or "output" in envelope
    if not is_a_reply and (envelope.get("detail") or envelope.get("object") == "error"):
        return read_error(200, envelope)
    return None


def _implied_status(codes: tuple[str, ...]) -> int:
    """Return the HTTP status that an error's codes stand for, or 500 if they do not tell."""
    for code in codes:
        if len(code) == 3 and code.isdecimal() and code[0] in "45":
            return int(code)
    return next((status for code in codes for word, status in _STATUS_BY_WORD.items() if word in code), 500)


def _messages_in(value: object, depth: int = _MAX_DEPTH) -> Iterator[str]:
    """Yield the messages in an error's body, down to `depth` levels. Long messages and long lists are cut short."""
    if isinstance(value, str) and value:
        yield value[:2000]
    elif isinstance(value, list) and depth:
        for part in value[:10]:
            yield from _messages_in(part, depth - 1)
    elif isinstance(value, dict) and depth:
        if isinstance(place := value.get("loc"), list):  # pydantic's way to name a field
            yield f"{'.'.join(map(str, place))}: {value.get('msg')}"[:2000]
        else:
            for key in _MESSAGE_KEYS:
                yield from _messages_in(value.get(key), depth - 1)
