"""The types that pass between a stage and a backend: a request, and the reply, fault or deferral that answers it."""

import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from functools import cached_property
from typing import NamedTuple

from msgspec import Struct

from engine.domain.settings import ModelSlot, Provider, StageSettings
from engine.trees import Tree


class RequestId(NamedTuple):
    """Identifies a request by its key, and says which item, stage and sample it is for."""

    key: str
    """The store files replies under this digest of the whole request."""
    item_id: str
    stage: str
    sample: int


class RawReply(Struct, frozen=True):
    """A reply's body as the server sent it, before it is read or checked."""

    body: str
    batched: bool = False
    """The reply came through the Batch API."""
    reused: bool = False
    """The reply came from the store."""
    failed_tries: tuple["RawReply", ...] = ()
    """Earlier tries got these replies, each with an error inside. Their cost counts, but they are never stored."""


@dataclass(frozen=True)
class Request:
    """One request to a model, ready to be looked up in the store or sent."""

    id: RequestId
    slot: ModelSlot
    provider: Provider
    settings: StageSettings
    body: Tree
    """The JSON body leaves out the service tier, since how a reply is delivered does not make it another reply."""
    cached_prefix: str
    """Requests with one value here begin with the same text. It is empty unless the server caches that text."""
    choose_stored: Callable[[Sequence[RawReply]], RawReply | None]
    """Picks, from the replies stored under this request's key, the one to reuse, if any."""
    cut_in: Callable[[RawReply], "Fault | None"]
    """Returns the fault of a reply to this request that was cut off, or was made from a cut prompt."""

    @property
    def key(self) -> str:
        """Return the key that this request's replies are stored under."""
        return self.id.key

    @property
    def model(self) -> str:
        return self.settings.model

    @property
    def path(self) -> str:
        """Return the API's path, relative to the server's base URL."""
        return "/chat/completions" if self.provider.api == "chat" else "/responses"

    @cached_property
    def size(self) -> int:
        """Return the size of the body in bytes."""
        return len(json.dumps(self.body, ensure_ascii=False).encode())


class FaultKind(Enum):
    """What a fault means for the run: whether to wait, retry, fail the item or stop."""

    BUSY = auto()
    """The server is at its rate limit. All requests to it wait, and this one is sent again."""
    OVERLOADED = auto()
    """The server is overloaded. Requests wait as for BUSY, but if it lasts, this one request may be the cause."""
    TRANSIENT = auto()
    """The fault may pass, so the request is worth a few more tries."""
    UNREACHABLE = auto()
    """No connection was made. The request is tried again, and if the fault lasts, the server is down."""
    FAILS_ITEM = auto()
    """Another try would not help, so the item fails and the run goes on."""
    FLAGGED = auto()
    """A content filter refused the item. The item fails, but that says little about the server's health."""
    STOPS_RUN = auto()
    """Every request would fail in the same way, as with a bad key, so the run stops."""


class Fault(Struct, frozen=True):
    """Why a request got no usable reply, and what the user can do. Its words may be written into a result."""

    kind: FaultKind
    cause: str
    remedy: str
    retry_after: float | None = None
    """The server asked for a wait of this many seconds."""
    maybe_billed: bool = False
    """The request may have been billed, and no reply says how much."""
    failed_tries: tuple[RawReply, ...] = ()
    """This try and earlier ones got these replies, each with an error inside. Their cost counts."""

    def __str__(self) -> str:
        return f"{self.cause} {self.remedy}"


class Deferred(Struct, frozen=True):
    """A request that was not sent, because the run is offline, only estimates, or is gathering a batch."""

    request: Request
