"""An error as a server reports it, in any of the shapes that servers use."""

from collections.abc import Iterator
from dataclasses import dataclass

from engine.errors import shorten
from engine.judge.replies.envelope import FAILED_FINISHES
from engine.judge.replies.loose import as_table, as_text, first_table
from engine.trees import Tree

# Not `flagged_input` or `input`: those echo the item, whose words must not be taken for the server's.
_WORDED = ("error", "message", "detail", "msg", "metadata", "raw", "reasons")
_DEEPEST = 6
_STATUS_BY_WORD = {"rate_limit": 429, "overloaded": 503, "unavailable": 503, "invalid": 400, "too_large": 400}


@dataclass(frozen=True)
class ServerError:
    status: int
    """For one that came inside a success, the status that it stands for."""
    message: str
    codes: tuple[str, ...]
    param: str
    metadata: Tree
    is_json: bool
    in_success: bool

    @property
    def said(self) -> str:
        where = "an error inside HTTP 200" if self.in_success else f"HTTP {self.status}"
        return f"({where}: {shorten(repr(self.message), 400)})"


def read_error(status: int, body: object) -> ServerError:
    outer = as_table(body) or first_table(body)
    error = as_table(outer.get("error")) or outer
    metadata = as_table(error.get("metadata"))
    named = [error.get("code"), error.get("type"), error.get("status"), metadata.get("error_type")]
    codes = tuple(str(code).lower() for code in named if isinstance(code, str | int))
    message = "; ".join(dict.fromkeys(_words(body))) or next(iter(codes), "")
    meant = _status_meant(codes) if status == 200 else status
    return ServerError(meant, message, codes, as_text(error.get("param")), metadata, bool(outer), status == 200)


def error_within(body: object) -> ServerError | None:
    """Of a reply with HTTP status 200."""
    envelope = as_table(body) or first_table(body)
    choice = first_table(envelope.get("choices"))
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


def _status_meant(codes: tuple[str, ...]) -> int:
    for code in codes:
        if len(code) == 3 and code.isdecimal() and code[0] in "45":
            return int(code)
    return next((status for code in codes for word, status in _STATUS_BY_WORD.items() if word in code), 500)


def _words(value: object, depth: int = _DEEPEST) -> Iterator[str]:
    if isinstance(value, str) and value:
        yield value[:2000]
    elif isinstance(value, list) and depth:
        for part in value[:10]:
            yield from _words(part, depth - 1)
    elif isinstance(value, dict) and depth:
        if isinstance(place := value.get("loc"), list):  # pydantic's way to name a field
            yield f"{'.'.join(map(str, place))}: {value.get('msg')}"[:2000]
        else:
            for key in _WORDED:
                yield from _words(value.get(key), depth - 1)
