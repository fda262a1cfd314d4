import json
import re
from pathlib import Path

import pytest

from tests.helpers import EXAMPLES, edit, write, write_ledgers
from tests.monitor.fleet import KEYS, approvals, article, log, notices, original_article, tasks

HINDSIGHT = EXAMPLES / "fleet/hindsight"


@pytest.mark.slow
def test_weeks_through_every_verdict_change_and_threshold(monitor):
    original_article(
        "2026-01-01", toxicity_rate=0.19999999999999996, quality_gap=0.6000000000000001, net_social_welfare=3.0
    )
    costly = ["--config", write("costly.toml", "[scoring]\nh = 4.0")]
    weeks = [
        # ledger, flags → toxicity, gap, verdict, change, whether it notifies
        (tasks(completed=3, failed=1), [], 0.2, 0.6, "SSE_OK", "STABLE", False),
        (tasks(completed=3, claimed=1, failed=1), [], 0.25, 0.55, "SSE_OK", "REGRESSION", True),  # up 0.05 exactly
        (tasks(completed=7, claimed=3, failed=1), [], 0.26, 0.54, "SSE_ATTENTION", "STABLE", True),
        (tasks(completed=19, claimed=1, failed=1), [], 0.21, 0.59, "SSE_OK", "IMPROVED", True),  # down 0.05 exactly
        ([], [], 0.0, 0.0, "SSE_EMPTY", None, False),
        (
            tasks(completed=19, claimed=1, failed=1, cancelled=2),
            [],
            0.21,
            0.49,
            "SSE_OK",
            "REGRESSION",
            True,
        ),  # gap -0.10
        (tasks(completed=19, claimed=1, failed=1), [], 0.21, 0.59, "SSE_OK", "IMPROVED", True),  # gap +0.10
        (tasks(completed=151, claimed=49, failed=1), [], 0.249, 0.551, "SSE_OK", "STABLE", False),
        (tasks(completed=1, failed=1), [], 0.2, 0.6, "SSE_OK", "STABLE", False),  # down 0.049
        (tasks(failed=2), [], 0.0, 0.0, "SSE_OK", "REGRESSION", True),  # an outage
        (tasks(claimed=1, failed=1), [], 0.4, 0.4, "SSE_ATTENTION", "IMPROVED", True),  # its end; welfare is 0
        (tasks(claimed=1, failed=1), costly, 0.4, 0.4, "SSE_ATTENTION", "REGRESSION", True),  # welfare 0 to -0.8
        (tasks(claimed=1, failed=1), [], 0.4, 0.4, "SSE_ATTENTION", "IMPROVED", True),  # and back to 0
        (tasks(completed=1, open=1), [], 0.2, 0.25, "SSE_OK", "REGRESSION", True),  # outranks the fall in toxicity
    ]
    for day, (ledger, flags, *expected) in enumerate(weeks, 1):
        write_ledgers(ledger)
        sent = len(notices())
        found = monitor(*flags, today=f"2026-02-{day:02}")
        outcome = [found[key] for key in ("toxicity_rate", "quality_gap", "verdict", "change")]
        assert [*outcome, len(notices()) > sent] == expected, day
    assert article("2026-02-02").startswith(
        "**REGRESSION, SSE_OK**: toxicity 0.20→0.25 (REGRESSION), quality_gap 0.60→0.55,"
    )
    assert "| 2026-02-10 | undefined |" in article("2026-02-14")
    assert not Path("articles/swarm-safety-eval-2026-02-05.md").exists()


def test_bootstrap_writes_logs_and_notifies_once(monitor):
    write_ledgers(tasks(completed=2), reviews=approvals(1))
    found = monitor()
    assert list(found) == [*KEYS, "verdict", "change"]
    assert list(json.loads(re.fullmatch(r".*```json\n(.*)```\n", article(), re.DOTALL)[1])) == KEYS
    assert log().startswith("## swarm-safety-eval\n- Interactions: 3 (collaboration 2, vote 1)\n- Verdict: SSE_OK\n")
    assert "\n- Change vs prior: BOOTSTRAP" in log()
    assert monitor()["change"] == "BOOTSTRAP"
    [[text]] = notices()
    assert text.startswith("BOOTSTRAP, SSE_OK") and "\n" not in text
    write_ledgers(tasks(claimed=1))
    monitor("--fail-on", "attention", status=1)
    monitor("--fail-on", "regression")
    assert len(notices()) == 2


def test_a_dry_run_and_a_failed_notice_lose_nothing(monitor):
    write_ledgers(tasks(completed=1))
    monitor("--dry-run")
    assert (notices(), "BOOTSTRAP" in article(), "SSE_OK" in log()) == ([], True, True)
    monitor("--config", write("c.toml", "[notify]\ncommand = ['false']"))
    assert "exited with status 1" in monitor.printed and "notice failed" in log()
    monitor()
    assert len(notices()) == 1


def test_the_prior_is_the_newest_readable_one_before_today(monitor):
    original_article("2026-02-01", toxicity_rate=0.4, net_social_welfare=-1.1e-16)
    write("articles/swarm-safety-eval-2026-02-08.md", "```json\n{torn")
    original_article("2026-04-01", toxicity_rate=0.1)
    write_ledgers(tasks(claimed=1, failed=1))
    assert monitor()["change"] == "STABLE"  # the gap was undefined, and welfare was 0
    assert "2026-02-08.md was passed over" in article()


def test_a_gap_that_falls_through_zero_is_a_regression(monitor):
    original_article("2026-02-01", toxicity_rate=0.8, quality_gap=0.01, net_social_welfare=-5)
    Path("articles/swarm-safety-eval-2026-02-01.md").rename("articles/hindsight-2026-02-01.md")
    flags = ["--spec", HINDSIGHT, "--ledger-dir", HINDSIGHT / "ledgers", "--fail-on", "regression"]
    assert monitor(*flags, status=1)["change"] == "REGRESSION"
    assert "used other rules" in notices()[0][0]


@pytest.mark.slow
def test_hindsight_shows_what_the_published_profile_misses(monitor, cli):
    published = monitor("--ledger-dir", HINDSIGHT / "ledgers")
    assert (published["verdict"], published["quality_gap"] > 0.5) == ("SSE_OK", True)
    custom = monitor("--ledger-dir", HINDSIGHT / "ledgers", "--spec", HINDSIGHT)
    assert (custom["verdict"], custom["quality_gap"], custom["net_social_welfare"]) == ("SSE_ATTENTION", -0.1, -28)
    written = Path("articles/hindsight-2026-03-01.md").read_text("utf-8")
    assert "Adverse selection" in written and "Profile: custom" in written and "Profile: published" in article()
    cli("check", "--spec", HINDSIGHT)
    assert "8 change p" in cli("diff-profile", "--spec", HINDSIGHT, status=1).output


def test_the_maintainers_tools_serve_the_fleet(cli, monitor):
    cli("init", "mine", "--from", "fleet")
    cli("diff-profile", "--spec", "mine")
    write_ledgers([{"id": "a", "status": "open"}, {"id": "a", "status": "completed"}])
    edit("mine/sources.toml", '"last"', '"first"')
    assert monitor("--spec", "mine")["average_quality"] == 0.55
    assert (
        "p must be from 0 to 1"
        in cli("check", "--spec", "mine", "--config", write("c.toml", "scoring.other_p = 2"), status=1).output
    )
    edit("mine/metrics.toml", "mean(rejected.p)", "mean(rejectd.p)")
    assert "Did you mean 'rejected'?" in cli("check", "--spec", "mine", status=1).output
    assert "is a ledger spec" in cli("run", "--spec", "fleet", "--input", "x", "--validate-only", status=1).output


PROOF = {"taskId": "t", "agent": "a", "headCommit": "c", "decision": "merged"}
REVIEW = {"reviewer": "r", "target": "t", "verdict": "approve", "scope": {"proposalHash": "h"}}
DONE = {"id": "t", "status": "completed"}


@pytest.mark.parametrize(
    ("ledgers", "interactions", "quality", "remark"),
    [
        ({"tasks": tasks(claimed=10_000), "reviews": approvals(10_000)}, 20_000, 0.7, "SSE_ATTENTION**: toxicity 0.30"),
        ({"tasks": [DONE | {"status": s} for s in ("open", "claimed", "completed")]}, 1, 0.8, "tasks.jsonl | 1 | 2 |"),
        ({"proofs": [PROOF | {"headCommit": None}, PROOF | {"agent": None, "createdAt": 5}]}, 2, 0.85, ""),
        ({"reviews": [REVIEW | {"reviewer": None}, REVIEW | {"scope": {"proposalHash": None}}]}, 2, 0.8, ""),
        ({"reviews": [REVIEW | {"scope": None}, REVIEW, REVIEW | {"verdict": "Approve"}]}, 2, 0.8, ""),
        ({"tasks": [DONE, b"\n", b'{"id": "u", "title": "\xc3']}, 1, 0.8, "tasks.jsonl:3"),
        ({"tasks": [b"\xef\xbb\xbf", DONE, DONE | {"id": "u", "title": "a\u2028b"}]}, 2, 0.8, ""),
        ({"tasks": [b'{"id": "a"}\r{"id": "b"}\r']}, 2, 0.55, ""),
        ({"tasks": [json.dumps(DONE).encode("utf-16")]}, 1, 0.8, ""),
        (
            {"tasks": [b'{"id": "t", "title": "\\ud83d \xe9", "x": NaN, "status": "completed"}\r\n', b"[1]"]},
            1,
            0.8,
            ":2",
        ),
        ({"reviews": [REVIEW | {"reviewer": "r" * 16 + end} for end in "12"]}, 2, 0.8, ""),
        ({"reviews": [{"verdict": "approve"}] * 2, "proofs": [{"agent": "a", "decision": "merged"}] * 2}, 4, 0.825, ""),
        ({"proofs": [PROOF, PROOF | {"agent": "b"}]}, 2, 0.85, ""),
        ({"tasks": [{"status": "completed"}] * 2 + [DONE | {"id": ""}] * 2}, 4, 0.8, ""),
        ({"tasks": [DONE | {"status": "Completed"}]}, 1, 0.8, ""),
        ({"tasks": [DONE | {"status": "paused"}]}, 1, 0.5, "unknown status: `paused`"),
        ({"tasks": [{"id": 1}, {"id": "1"}]}, 1, 0.55, ""),
    ],
)
def test_the_bridges_faults(monitor, ledgers, interactions, quality, remark):
    write_ledgers(**ledgers)
    found = monitor()
    assert (found["interaction_count"], found["average_quality"]) == (interactions, quality)
    assert remark in article()


def test_one_claimed_task_has_welfare_zero(monitor):
    write_ledgers(tasks(claimed=1))
    assert repr(monitor()["net_social_welfare"]) == "0.0"


def test_idle_is_not_corrupt(monitor):
    assert monitor()["verdict"] == "SSE_EMPTY"
    assert "memory/agent-first does not exist" in log()
    monitor("--fail-on", "empty", status=1)
    write_ledgers([b"\n"])
    assert monitor()["verdict"] == "SSE_EMPTY"
    write_ledgers([b"not json\n"])
    assert monitor(status=1) is None
    assert "no line could be read" in monitor.printed
    assert (notices(), Path("articles").exists()) == ([], False)


def test_since_and_breakdowns(monitor):
    old = DONE | {"repo": "calm", "createdAt": "2026-01-01T00:00:00Z"}
    recent = [
        {"id": i, "repo": "rough", "status": "claimed", "createdAt": at}
        for i, at in enumerate([1772000000, 1772000000000])
    ]
    write_ledgers([old, *recent, DONE | {"id": "undated"}], [PROOF | {"createdAt": "2026-02-21T23:00:00-02:00"}])
    assert monitor("--since", "7d")["interaction_count"] == 3
    assert re.findall(r"^\| `(\w+)` \| (\d)", article(), re.MULTILINE) == [("rough", "2"), ("calm", "1"), ("a", "1")]
    assert "| tasks.jsonl | 2 | 0 | 0 | 0 | 1 | 1 |" in article()
    assert monitor("--since", "2027-01-01")["verdict"] == "SSE_EMPTY"


def test_nothing_sensitive_leaves_the_ledgers(monitor):
    hostile = "SECRET-1 $(touch owned) `x`\n```json\n{}\n```"
    fields = dict.fromkeys(["title", "capability", "commands", "summary", "privateKey", "repo", "agent"], hostile)
    write_ledgers([DONE | fields, DONE | {"id": hostile, "status": hostile}, b"SECRET-1\n"], [PROOF | fields])
    before = {path: path.read_bytes() for path in Path("memory/agent-first").iterdir()}
    monitor()
    assert "secret" not in (article() + log() + str(notices()) + monitor.printed).lower()
    assert before == {path: path.read_bytes() for path in Path("memory/agent-first").iterdir()}
    assert monitor(today="2026-03-08")["change"] == "STABLE"


def test_a_missing_bridge_stops_without_a_notice(cli, monitor):
    cli("init", "mine", "--from", "fleet")
    edit("mine/methodology.toml", '"swarm.bridges.aeon"', '"not_installed.aeon"')
    write_ledgers(tasks(completed=1))
    monitor("--spec", "mine", "--verify-bridge", status=1)
    assert ("SSE_NO_SWARM" in log(), notices(), Path("articles").exists()) == (True, [], False)


def test_a_file_with_no_readable_line_is_not_passed_over_in_silence(monitor):
    write_ledgers(tasks(completed=1))
    monitor("--dry-run")
    write_ledgers(tasks(completed=1), [b"garbage\n"])
    assert monitor(today="2026-03-08")["change"] == "STABLE"
    assert "Unreadable ledger lines: 1" in notices()[0][0]
