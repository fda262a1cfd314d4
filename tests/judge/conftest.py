import pytest

from tests.in_memory import InMemoryConnection


@pytest.fixture
def in_memory(over_http, monkeypatch):
    """Skip HTTP, in a test of what the judge does with a response and not of how the response travels."""
    monkeypatch.setattr(InMemoryConnection, "is_enabled", True)
