"""What an error from the provider means for a run."""

import math
import time
from collections.abc import Mapping
from contextlib import suppress
from email.utils import parsedate_to_datetime

from engine.errors import shorten
from engine.judge.exchange import Fault, FaultKind

_BILLING = ("insufficient_quota", "credit_balance_exhausted", "billing_not_active", "_spend_limit_exceeded")
_BAD_SETTINGS = ("unsupported_parameter", "unsupported_value", "unknown_parameter", "invalid_json_schema")


def is_billing(error: object) -> bool:
    return isinstance(error, dict) and any(str(error.get(key)).endswith(_BILLING) for key in ("type", "code"))


def classify(status: int, error: object, model: str, headers: Mapping[str, str] | None = None) -> Fault:
    details = error if isinstance(error, dict) else {"message": error}
    code, message = details.get("code"), str(details.get("message") or "")
    said = f"(HTTP {status}: {shorten(repr(message), 300)})"
    wait = _retry_after(headers or {})
    if is_billing(details) or status == 402:
        cause = f"the account's quota or credit is used up {said}."
        return Fault(FaultKind.STOPS_RUN, cause, "Add credit, or raise its limit.")
    if code == "model_not_found" or status == 404:
        cause = f"the server does not know the model '{model}', or this path {said}."
        return Fault(FaultKind.STOPS_RUN, cause, 'Check model and base_url; some servers need api = "chat".')
    if status == 401 or (status == 403 and isinstance(error, dict)):  # a firewall's page may concern one item
        cause = f"the server refused the key (HTTP {status})."  # providers quote part of the key in their message
        return Fault(FaultKind.STOPS_RUN, cause, "Check OPENAI_API_KEY and its permissions.")
    if code in _BAD_SETTINGS or status in (405, 501):
        remedy = 'Change that setting (reasoning_effort may be "omit"), or run `check`.'
        return Fault(FaultKind.STOPS_RUN, f"the server refused a setting {said}.", remedy)
    if status == 429 and not message.startswith("Request too large"):
        return Fault(FaultKind.BUSY, f"the server keeps refusing for its rate limit {said}.", "Wait a while.", wait)
    if status in (408, 409) or status >= 500:
        return Fault(FaultKind.PASSING, f"the server failed {said}.", "Run again later.", wait)
    cause = f"the server rejected the request {said}."
    return Fault(FaultKind.FAILS_ITEM, cause, "Check the item and the model settings.")


def _retry_after(headers: Mapping[str, str]) -> float | None:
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
