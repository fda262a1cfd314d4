from functools import cache

import pytest

from engine.spec.loading import load_spec
from tests.in_memory import InMemoryConnection

_load_once = cache(load_spec)


@pytest.fixture(autouse=True)
def _default_spec_loaded_once(monkeypatch):
    """Share the default spec between runs. Loading it is a third of a short run, and no test here is about that."""

    def load(name, **options):
        return (_load_once if name == "countdown" else load_spec)(name, **options)

    monkeypatch.setattr("engine.operations.configuration.load_spec", load)


@pytest.fixture
def in_memory(over_http, monkeypatch):
    """Skip HTTP, in a test of what the judge does with a response and not of how the response travels."""
    monkeypatch.setattr(InMemoryConnection, "is_enabled", True)
