"""A run's connection to its provider. It opens with the first request, so a run that sends none imports no SDK."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

from engine.errors import RunStopped
from engine.judge.backends.endpoint import Endpoint

if TYPE_CHECKING:
    from engine.judge.backends.transport import Transport


@dataclass
class Connection:
    endpoint: Endpoint
    tier: str
    timeout: float
    retries: int
    concurrency: int

    @cached_property
    def transport(self) -> Transport:
        from engine.judge.backends.transport import BorrowedTransport, OwnTransport

        if self.endpoint.client:
            return BorrowedTransport(self.endpoint.client, self.endpoint.url, self.timeout, self.concurrency)
        try:
            return OwnTransport(self.endpoint, self.timeout, self.concurrency)
        except (ImportError, OSError, ValueError) as error:  # its text may quote a proxy's password
            remedy = "Check SSL_CERT_FILE, SSL_CERT_DIR and the *_PROXY variables; a SOCKS proxy needs httpx2[socks]."
            raise RunStopped(f"no connection can be set up ({type(error).__name__}). {remedy}") from None

    async def aclose(self) -> None:
        if "transport" in vars(self):
            await self.transport.aclose()
