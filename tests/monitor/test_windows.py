"""The days that a run covers."""

import json
import os
import shutil
import subprocess
import time

import pytest

from tests.helpers import FIXTURES, RUBRICATE, write_ledgers
from tests.monitor.fleet import activity_article, article, write_activity

ACTIVITY = ("--spec", "fleet-activity")


def tries(number, day, ok):
    return [{"ts": f"{day}T12:00:00Z", "ok": ok}] * number


def test_a_back_filled_week_does_not_count_what_came_later(monitor):
    write_activity(*tries(5, "2026-02-01", True), *tries(28, "2026-02-25", False), *tries(52, "2026-03-02", True))
    found = monitor(*ACTIVITY, "--since", "7d")
    assert (found["interaction_count"], found["acceptance_rate"]) == (28, 0)
    assert "52 records dated after 2026-03-01, not counted" in activity_article()

    assert monitor(*ACTIVITY, "--since", "7d", today="2020-01-01")["verdict"] == "SSE_EMPTY"
    assert "is dated from 2019-12-25 to 2020-01-01" in monitor.printed


@pytest.mark.parametrize(
    ("stamp", "counted"),
    [
        ("2026-03-01T23:59:59Z", 1),
        ("2026-03-02T00:30:00+01:00", 1),
        (1772409599999, 1),
        ("2026-03-02", 0),
        ("2026-03-01T23:30:00-01:00", 0),
        (1772409600, 0),
    ],
)
def test_the_window_ends_with_its_last_day_in_utc(monitor, stamp, counted):
    write_activity({"ok": True}, {"ts": stamp, "ok": True})
    assert monitor(*ACTIVITY, "--since", "7d")["interaction_count"] == 1 + counted
    assert monitor(*ACTIVITY)["interaction_count"] == 2
    assert ("are dated after 2026-03-01, and count all the same" in monitor.printed) == (not counted)


@pytest.mark.parametrize("spec", ["fleet", "old-copy"])
def test_a_review_counts_until_it_expires(monitor, spec):
    shutil.copytree(FIXTURES / "v1/ledger", "old-copy")
    reviews = [{"reviewer": day, "verdict": "approve", "expiresAt": day} for day in ("2026-01-01", "2030-01-01")]
    write_ledgers(reviews=reviews)
    assert monitor("--spec", spec, "--since", "7d")["interaction_count"] == 1
    assert monitor("--spec", spec)["interaction_count"] == 2
    assert "dated after" not in monitor.printed


def test_a_later_record_does_not_supersede_one_in_the_window(monitor):
    first = {"id": "t", "status": "failed", "createdAt": "2026-02-28"}
    write_ledgers([first, first | {"status": "completed", "createdAt": "2026-03-05"}])
    assert monitor("--since", "7d")["average_quality"] == 0.2
    assert "dated 2026-02-22 to 2026-03-01" in article()


@pytest.mark.slow
def test_a_record_of_this_moment_counts_where_it_is_still_yesterday():
    write_activity({"ts": time.time(), "ok": False})
    command = [*RUBRICATE, "monitor", *ACTIVITY, "--since", "7d", "--json", "--dry-run"]
    printed = subprocess.check_output(command, env=os.environ | {"TZ": "WEST+23:59"})
    assert json.loads(printed)["interaction_count"] == 1
