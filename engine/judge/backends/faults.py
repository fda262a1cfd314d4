"""Decides what an error from the provider means for a run."""

import math
import re
import time
from collections.abc import Mapping
from contextlib import suppress
from email.utils import parsedate_to_datetime

from msgspec.structs import replace

from engine.errors import shorten
from engine.judge.backends import remedies
from engine.judge.backends.server_errors import ServerError, error_within
from engine.judge.exchange import Fault, FaultKind, RawReply, Request
from engine.judge.replies.envelope import holds_invalid_json, read_reply
from engine.judge.replies.loose import json_or_text
from engine.options import Option

_BILLING_CODES = (
    *("insufficient_quota", "credit_balance_exhausted", "billing_not_active", "budget_exceeded"),
    *("_spend_limit_exceeded", "_usage_limit_exceeded"),
)
_NO_CREDIT = re.compile(
    r"credit balance is too low|budget has been exceeded|key limit exceeded|credits are depleted"
    r"|reached your specified (\w+ )?API usage limits|exceeded its (\w+ )?spending cap",
    re.IGNORECASE,
)
_BAD_KEY = re.compile(r"API key not valid|valid API key", re.IGNORECASE)
_FLAGGED_CODES = ("content_filter", "content_policy_violation", "moderation_blocked", "refusal")
_FLAGGED = re.compile(r"flagged|content.(filter|policy|management)|blocked by .{0,40}guardrail", re.IGNORECASE)
_TOO_LONG = re.compile(r"context.(length|size|window)|too (large|long)|tokens per minute", re.IGNORECASE)
_POSSIBLE_KEY_FRAGMENT = re.compile(r"\S*[^A-Za-z\s.,:;'\"]\S*|\S*\.\.\S*|\S{16,}")  # all but short, plain words
_BAD_SETTING_CODES = ("unsupported_parameter", "unsupported_value", "unknown_parameter", "invalid_json_schema")
_REFUSES_A_SETTING = re.compile(
    r"unsupported|not (currently )?support|unknown|unrecogni[sz]ed|unexpected|unavailable|not (permitted|allowed)"
    r"|deprecated|must be|should be|invalid \w+ value",
    re.IGNORECASE,
)
_OVERLOADED_STATUSES = (503, 529)
_GATEWAY_STATUSES = (502, 504, 520, 524)  # the model behind the gateway may have done the work


def reply_or_fault(raw: RawReply, request: Request, headers: Mapping[str, str] | None = None) -> RawReply | Fault:
    """Return a reply that came with HTTP status 200, or the fault that it stands for if it holds an error."""
    if (error := error_within(body := json_or_text(raw.body))) is None or holds_invalid_json(body):
        return raw
    fault = classify(error, request, headers)
    if read_reply(raw, request.provider.api).tokens:
        return replace(fault, failed_tries=(raw,), maybe_billed=False)
    return replace(fault, maybe_billed=fault.kind is FaultKind.TRANSIENT)


def classify(error: ServerError, request: Request, headers: Mapping[str, str] | None = None) -> Fault:
    """Return the fault that a server's error amounts to, with its cause and a remedy."""
    status, said, wait = error.status, error.description, retry_after(headers or {})
    if status == 402 and wait is not None:
        return Fault(FaultKind.BUSY, f"the server keeps refusing for want of credit {said}.", "Add credit.", wait)
    if status == 402 or any(code.endswith(_BILLING_CODES) for code in error.codes) or _NO_CREDIT.search(error.message):
        cause = f"the account's quota, credit or budget is used up {said}."
        return Fault(FaultKind.STOPS_RUN, cause, "Add credit, or raise its limit.")
    if _is_flagged(error):
        cause = f"the server's filter refused the item {said}."
        return Fault(FaultKind.FLAGGED, cause, f"Rate it with {Option.RATINGS}, or try another provider.")
    if fault := _setup_fault(error, request):
        return fault
    if status == 429 and not error.message.startswith("Request too large"):
        return Fault(FaultKind.BUSY, f"the server keeps refusing for its rate limit {said}.", "Wait a while.", wait)
    if status in _OVERLOADED_STATUSES:
        return Fault(FaultKind.OVERLOADED, f"the server stays overloaded {said}.", "Run again later.", wait)
    if status in (408, 409) or status >= 500:
        billed = status in _GATEWAY_STATUSES
        return Fault(FaultKind.TRANSIENT, f"the server failed {said}.", "Run again later.", wait, billed)
    return _rejection_fault(error, request)


def _is_flagged(error: ServerError) -> bool:
    """Tell whether the error says that a content filter refused the item."""
    by_metadata = not error.metadata.keys().isdisjoint(("flagged_input", "reasons", "patterns"))
    by_code = any(code in _FLAGGED_CODES for code in error.codes)
    status_fits = error.status in (400, 403, 422, 451) or error.in_success
    return status_fits and (by_metadata or by_code or bool(_FLAGGED.search(error.message)))


def _setup_fault(error: ServerError, request: Request) -> Fault | None:
    """Return a fault that stops the run if the model, the address, the key or its permissions are wrong, or None."""
    status = error.status
    if "model_not_found" in error.codes or status in (404, 405, 501):
        cause = f"the server does not know the model '{request.model}', or this path {error.description}."
        other_api = '; some servers need api = "chat"' if request.provider.api == "responses" else ""
        return Fault(FaultKind.STOPS_RUN, cause, f"Check {Option.MODEL}, {Option.PROVIDER} and base_url{other_api}.")
    if status == 401 or "invalid_api_key" in error.codes or (status == 400 and _BAD_KEY.search(error.message)):
        words = shorten(_POSSIBLE_KEY_FRAGMENT.sub("…", error.message[:300]), 200)  # providers quote part of the key
        cause = f"the server refused the key (HTTP {status}: {words!r})."
        return Fault(FaultKind.STOPS_RUN, cause, remedies.for_key(request))
    if status == 403 and error.is_json:  # a firewall's page may concern one item
        return Fault(FaultKind.STOPS_RUN, f"the server refused access {error.description}.", remedies.for_key(request))
    return None


def _rejection_fault(error: ServerError, request: Request) -> Fault:
    """Return the fault for a rejected request. It fails the item, or stops the run if the server refuses a setting.

    A request that is too large only fails its item, whatever setting is named. If item after item fails, `Health` stops
    the run.
    """
    rejected, words = f"the server rejected the request {error.description}.", f"{error.param} {error.message}"
    if error.status == 413 or any(map(_TOO_LONG.search, [*error.codes, error.message])):
        return Fault(FaultKind.FAILS_ITEM, rejected, remedies.for_size(request))
    setting_remedy = remedies.for_named_setting(words, request) if error.is_json else ""
    if any(code in _BAD_SETTING_CODES for code in error.codes) or (
        setting_remedy and _REFUSES_A_SETTING.search(error.message)
    ):
        remedy = setting_remedy or 'Change that setting (reasoning_effort may be "omit"), or run `check`.'
        return Fault(FaultKind.STOPS_RUN, f"the server refused a setting {error.description}.", remedy)
    return Fault(FaultKind.FAILS_ITEM, rejected, setting_remedy or "Check the item and the model settings.")


def retry_after(headers: Mapping[str, str]) -> float | None:
    """Return the seconds that the headers ask the client to wait, or None if they do not say."""
    readers = [
        lambda: float(headers["retry-after-ms"]) / 1000,
        lambda: float(headers["retry-after"]),
        lambda: parsedate_to_datetime(headers["retry-after"]).timestamp() - time.time(),
    ]
    for read in readers:
        with suppress(KeyError, ValueError, OverflowError):
            if math.isfinite(seconds := read()):  # type: ignore[no-untyped-call]
                return max(0.0, seconds)
    return None
