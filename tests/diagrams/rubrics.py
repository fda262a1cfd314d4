"""A rubric that is past the limit on steps."""

import random

from tools.benchmark_proofs import weighted_rubric


def too_large_rubric(monkeypatch):
    """Lower the limit on steps, and return a weighted sum whose whole diagram is then past it."""
    monkeypatch.setattr("engine.diagrams.store.MAX_STEPS", 100_000)
    chance = random.Random(0)
    rubric = weighted_rubric([chance.randint(1, 10**6) / 1000 for _ in range(20)])
    return rubric | {"invariants": [], "score": {"maximum": "most"}}
