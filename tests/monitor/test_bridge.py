"""The published bridge is the authority on the mapping."""

import asyncio

import pytest
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st

from engine.trees import flatten
from tests.helpers import EXAMPLES, write_ledgers

pytestmark = pytest.mark.slow

WHEN = "2026-01-01T00:00:00Z"
names = st.sampled_from(["a", "b", "c", "d"])


@pytest.fixture(autouse=True)
def aeon():
    """Import the bridge only when a test runs, since that is too slow to do at every collection."""
    return pytest.importorskip("swarm.bridges.aeon", reason="the swarm extra is not installed")


def records(key, **fields):
    return st.lists(st.fixed_dictionaries(fields), max_size=12, unique_by=lambda r: repr([r[name] for name in key]))


def one_of(words):
    return st.sampled_from([*words.split(), "unheard_of"])


@settings(max_examples=60, phases=[Phase.generate], suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    records(
        ["id"], id=names | st.uuids().map(str), repo=names, status=one_of("completed claimed open cancelled failed")
    ),
    records(
        ["taskId", "headCommit"],
        taskId=names,
        agent=names,
        headCommit=names,
        decision=one_of("merged ready_for_review needs_work failed"),
        createdAt=st.just(WHEN),
    ),
    records(
        ["reviewer", "scope", "verdict"],  # the bridge merges reviews that differ only in their target
        reviewer=names,
        target=names,
        scope=st.fixed_dictionaries({"proposalHash": names}),
        verdict=one_of("approve comment request_changes"),
        expiresAt=st.just(WHEN),
    ),
)
def test_every_metric_agrees(aeon, monitor, tasks, proofs, reviews):
    write_ledgers([{"id": "never empty", "status": "open"}, *tasks], proofs, reviews)
    theirs = asyncio.run(aeon.AeonRunner(aeon.AeonConfig()).run_oneshot()).to_dict()
    ours = monitor("--dry-run")
    assert ours.pop("net_social_welfare") == ours["welfare"]["net_social_welfare"]
    assert ours.pop("source") == theirs.pop("source")
    del ours["verdict"], ours["change"], ours["timestamp"], theirs["timestamp"]
    assert flatten(ours) == pytest.approx(flatten(theirs), abs=1e-9, rel=0)


def test_verify_bridge(monitor):
    monitor("--verify-bridge", "--ledger-dir", EXAMPLES / "fleet/hindsight/ledgers")
    assert "The bridge agrees on all 14 figures" in monitor.printed
    write_ledgers([{"id": "a", "status": "open"}, {"id": "a", "status": "completed"}])
    monitor("--verify-bridge")
    assert "differs on average_quality: 0.55 there, 0.8 here" in monitor.printed
    write_ledgers(proofs=[{"taskId": "a", "headCommit": None}])
    monitor("--verify-bridge")
    assert "The bridge gave no result (TypeError)" in monitor.printed
