"""Answer a run's requests from a scripted server's script, without the SDK or a socket."""

from functools import cached_property

from engine.judge.backends.connection import Connection
from tools.scripted_server import ScriptedServer


class InMemoryConnection(Connection):
    """A connection that skips HTTP where a test cannot tell the difference.

    A request still goes through the SDK if it has a key or a caller's client, is part of a batch, or is for an
    address at which this process runs no scripted server.
    """

    is_enabled = True

    @cached_property
    def transport(self):
        server = ScriptedServer.running.get(self.endpoint.url)
        if not (self.is_enabled and server) or self.endpoint.client or self.endpoint.key() or self.tier == "batch":
            return super().transport
        from tests.in_memory_transport import InMemoryTransport  # it imports the SDK, which takes a second

        return InMemoryTransport(server, self.timeout, self.concurrency)
