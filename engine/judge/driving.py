"""What the live driver and the batch driver share."""

from __future__ import annotations

from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING

from engine.errors import Notice, RunStopped, ignore
from engine.judge.endpoint import Endpoint
from engine.judge.requests import Answer, Request, Work
from engine.judge.spending import Budget
from engine.judge.store import Store

if TYPE_CHECKING:
    from engine.judge.transport import Transport

TICK_SECONDS = 0.1


@dataclass
class Interruption:
    """Set by a signal handler, and read by a driver between steps, so that no reply is dropped half-handled."""

    give_up_at: float | None = None


@dataclass
class Line:
    """A run's connection to its provider. It opens with the first request that is due."""

    endpoint: Endpoint
    store: Store
    budget: Budget
    tier: str
    timeout: float
    retries: int
    concurrency: int
    interruption: Interruption = field(default_factory=Interruption)
    notice: Notice = ignore

    @cached_property
    def transport(self) -> Transport:
        from engine.judge.transport import Transport

        try:
            return Transport(self.endpoint, self.timeout)
        except (ImportError, OSError, ValueError) as error:  # its text may quote a proxy's password
            remedy = "Check SSL_CERT_FILE, SSL_CERT_DIR and the *_PROXY variables; a SOCKS proxy needs httpx2[socks]."
            raise RunStopped(f"no connection can be set up ({type(error).__name__}). {remedy}") from None

    def close(self) -> None:
        if "transport" in vars(self):
            self.transport.close()


def resume(job: Work[None], answers: list[Answer] | None) -> list[Request]:
    """Run a job up to its next requests. It has finished when there are none."""
    try:
        return next(job) if answers is None else job.send(answers)
    except StopIteration:
        return []
