"""What goes to a backend, and what can come back."""

import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from functools import cached_property
from typing import NamedTuple

from msgspec import Struct

from engine.domain.settings import ModelSlot, Provider, StageSettings
from engine.trees import Tree


class Label(NamedTuple):
    """The key that a reply is stored under, and what the request was about."""

    key: str
    item: str
    stage: str
    sample: int


class RawReply(Struct, frozen=True):
    body: str
    batched: bool = False
    reused: bool = False
    """It came from the store."""
    failed_tries: tuple["RawReply", ...] = ()
    """Earlier ones that came back as a reply with an error in it. They are counted, but never stored."""


@dataclass(frozen=True)
class Request:
    label: Label
    slot: ModelSlot
    provider: Provider
    settings: StageSettings
    body: Tree
    """Without the service tier: how a reply is delivered does not make it another reply."""
    choose: Callable[[Sequence[RawReply]], RawReply | None]
    """Which of the replies that were stored for it will do, if any."""

    @property
    def model(self) -> str:
        return self.settings.model

    @property
    def path(self) -> str:
        return "/chat/completions" if self.provider.api == "chat" else "/responses"

    @cached_property
    def size(self) -> int:
        return len(json.dumps(self.body, ensure_ascii=False).encode())


class FaultKind(Enum):
    BUSY = auto()
    """Nothing is wrong with the request: everyone waits, and it goes again."""
    OVERLOADED = auto()
    """The same, but if it lasts it may be this request that the server cannot manage."""
    PASSING = auto()
    """Worth a few more tries."""
    UNREACHABLE = auto()
    """The same, but if it lasts the server is down."""
    FAILS_ITEM = auto()
    FLAGGED = auto()
    """The same, but a filter objects to the item, which says little of the server's health."""
    STOPS_RUN = auto()


class Fault(Struct, frozen=True):
    kind: FaultKind
    cause: str
    remedy: str
    retry_after: float | None = None
    maybe_billed: bool = False
    """And no reply says how much."""
    failed_tries: tuple[RawReply, ...] = ()
    """As for a reply, and this try too if it came back as one."""

    def __str__(self) -> str:
        return f"{self.cause} {self.remedy}"


class Deferred(Struct, frozen=True):
    """The request was not sent: the run is offline, only estimates, or gathers a batch."""

    request: Request
