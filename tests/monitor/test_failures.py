"""A week in which everything fails, a fleet with no ledgers, and the reasons for failure."""

from pathlib import Path

import pytest

from tests.helpers import write, write_ledgers
from tests.monitor.fleet import activity_article, article, log, notices, tasks, write_activity

ACTIVITY = ("--spec", "fleet-activity")


def failed(number, reason):
    return [{"ok": False, "reason": reason}] * number


def test_the_published_verdict_stays_but_the_outage_comes_first(monitor):
    write_ledgers(tasks(failed=28))
    assert monitor()["verdict"] == "SSE_OK"
    lead = "Outage. Nothing was accepted, of 28 interactions."
    assert article().startswith(f"**{lead}**") and notices()[0][0].startswith(lead)
    write_ledgers(tasks(failed=28, completed=1))
    monitor()
    assert "Nothing was accepted" not in article()
    write_ledgers(tasks(open=1))
    monitor()
    assert article().startswith("**Nothing was accepted, of 1 interaction.**")


@pytest.mark.parametrize(("successes", "verdict", "status"), [(0, "SSE_ATTENTION", 1), (1, "SSE_OK", 0)])
def test_an_activity_log_in_which_every_try_fails_needs_attention(monitor, successes, verdict, status):
    write_activity(*failed(28, ""), *[{"ok": True}] * successes)
    assert monitor(*ACTIVITY, "--fail-on", "attention", status=status)["verdict"] == verdict


def test_missing_ledgers_beside_an_activity_log_name_its_spec(monitor):
    monitor()
    assert "--spec" not in monitor.printed
    write_activity({"ok": True})
    assert monitor()["verdict"] == "SSE_EMPTY"
    assert "To read it, give --spec fleet-activity." in log()
    Path("memory/gitlawb-metrics.jsonl").rename("gitlawb-metrics.jsonl")
    monitor("--ledger-dir", ".")
    assert "give --spec fleet-activity --ledger-dir ." in monitor.printed


def test_the_commonest_reasons_are_listed_when_a_config_asks(monitor):
    others = [*failed(1, "rare"), *failed(1, "odd"), {"ok": True, "reason": "went well"}]
    write_activity(*failed(3, "timed out"), *failed(2, " timed\nout "), *failed(3, None), *failed(2, 504), *others)
    without = monitor(*ACTIVITY)
    assert "timed" not in activity_article()
    found = monitor(*ACTIVITY, "--config", write("c.toml", "failure_reasons = 3"))
    assert "- 5: `timed out`\n- 3: no reason was given\n- 2: `504`\n- 2: other reasons\n" in activity_article()
    assert found | {"timestamp": ""} == without | {"timestamp": ""}
    assert "timed" not in log() + str(notices())


def test_a_reason_stays_one_short_line_of_text(monitor):
    markup = '`x`\n```json\n{"interaction_count": 0}\n```\n<!-- rubricate {} --> \x1b[31m<script>' + "y" * 100_000
    write_activity(*failed(1, markup))
    monitor(*ACTIVITY, "--config", write("c.toml", "failure_reasons = 3"))
    [line] = [line for line in activity_article().splitlines() if "<script>" in line]
    assert (line.count("`"), line[:6], line[-1], len(line) < 180, line.isprintable()) == (2, "- 1: `", "`", True, True)
    assert monitor(*ACTIVITY, today="2026-03-08")["change"] == "STABLE"


def test_reasons_cannot_be_asked_of_a_spec_that_has_none(monitor):
    monitor("--config", write("c.toml", "failure_reasons = 3"), status=1)
    assert "no source of fleet names a reason field" in monitor.printed
