from functools import cache

import pytest

from engine.spec.loading import load_spec

_load_once = cache(load_spec)


@pytest.fixture(autouse=True)
def _default_spec_loaded_once(monkeypatch):
    """Share the default spec between commands. Loading it is much of a short run."""

    def load(name, **options):
        return (_load_once if name == "countdown" else load_spec)(name, **options)

    monkeypatch.setattr("engine.operations.configuration.load_spec", load)
