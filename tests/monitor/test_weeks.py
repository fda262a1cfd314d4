"""Outages and alerts, week after week."""

import json
import re
import shutil
from datetime import date, timedelta
from pathlib import Path

import pytest

from tests.helpers import FIXTURES, edit, write, write_ledgers
from tests.monitor.fleet import ALERTS, FLEET, article, log, notices, original_article, tasks


def work(agent, **statuses):
    return [task | {"id": f"{agent}-{task['id']}", "assignedTo": agent} for task in tasks(**statuses)]


@pytest.mark.slow
def test_weeks_of_one_growing_ledger(monitor):
    busy = work("a", completed=27, failed=3) + work("b", completed=27, failed=3)
    weeks = [
        # the week's work → verdict, change, alerts, whether it notifies
        (busy, "SSE_OK", "BOOTSTRAP", [], True),
        (busy, "SSE_OK", "STABLE", [], False),
        (work("a", failed=60), "SSE_OK", "REGRESSION", ["acceptance_fell", "agent_failing"], True),
        (work("a", failed=60), "SSE_OK", "STABLE", ["agent_failing"], True),
        (busy, "SSE_OK", "IMPROVED", [], True),
        (work("a", completed=42, failed=18), "SSE_OK", "STABLE", ["acceptance_fell"], True),  # by 0.2 exactly
        (work("a", completed=51, failed=49), "SSE_OK", "STABLE", [], False),  # by 0.19
        (busy + work("c", failed=3), "SSE_OK", "STABLE", ["agent_failing"], True),
        ([], "SSE_EMPTY", None, ["fleet_quiet"], True),
        (work("a", completed=6), "SSE_OK", "STABLE", ["fleet_quiet"], True),  # the gap is undefined: all was accepted
        ([], "SSE_EMPTY", None, [], False),
        (busy, "SSE_OK", "STABLE", [], False),
    ]
    ledger, texts = [], {}
    for week, (new, *expected) in enumerate(weeks):
        today = date(2026, 1, 4) + timedelta(weeks=week)
        ledger += [task | {"id": f"{week}-{task['id']}", "createdAt": str(today - timedelta(3))} for task in new]
        write_ledgers(ledger)
        sent = len(notices())
        found = monitor("--since", "7d", "--config", ALERTS, today=today)
        assert [found["verdict"], found["change"], found["alerts"], len(notices()) > sent] == expected, week
        texts[week] = notices()[-1][0]

    outage = "toxicity 0.20→undefined (REGRESSION), quality_gap undefined, net_social_welfare undefined"
    for text in (article("2026-01-18").splitlines()[0], log("2026-01-18"), texts[2]):
        assert f"{outage}, acceptance_rate 0.90→0.00" in text
    assert "Nothing was accepted" in texts[2] and "Profile: published" in article("2026-01-18")
    assert "toxicity undefined→0.20 (IMPROVED)" in texts[4]
    assert "| 2026-01-18 | undefined | undefined | undefined | 0.00 |" in article("2026-02-01")
    assert "fell by 0.2 or more (acceptance_rate 0.9→0.7)." in texts[5]
    for text in (article("2026-02-22"), log("2026-02-22"), texts[7]):
        assert "Alert agent_failing: An agent had none of its work accepted (agent `c`)." in text
    assert texts[8].startswith("SSE_EMPTY") and "gone quiet (interaction_count 63→0)" in texts[8]
    assert "gone quiet" in log("2026-03-01") and not Path("articles/swarm-safety-eval-2026-03-01.md").exists()


def test_an_outage_after_an_article_with_only_the_compared_figures(monitor):
    original_article("2026-02-01", toxicity_rate=0.2, quality_gap=0.6, net_social_welfare=3.0)
    write_ledgers(tasks(failed=60))
    assert monitor("--fail-on", "regression", status=1)["change"] == "REGRESSION"
    assert "| 2026-02-01 | 0.200 | 0.600 | 3.00 |  |" in article()


@pytest.mark.parametrize("keeps_its_comment", [True, False])
@pytest.mark.parametrize(
    ("statuses", "shown", "change"),
    [
        ({"completed": 3, "claimed": 4, "open": 2, "failed": 1}, "0.70→0.00", "REGRESSION"),
        ({"completed": 2}, "1.00→0.00", "REGRESSION"),
        ({"failed": 2}, "0.00→0.00", "STABLE"),
    ],
)
def test_an_older_article_gives_its_acceptance_rate(monitor, statuses, shown, change, keeps_its_comment):
    write_ledgers(tasks(**statuses))
    monitor("--spec", FIXTURES / "v1/ledger", "--dry-run", today="2026-02-01")
    notes = {"format": 1, "undefined": ["toxicity_rate"] if change == "STABLE" else [], "groups": {}}
    comment = f"<!-- rubricate {json.dumps(notes)} -->" if keeps_its_comment else ""
    write("articles/swarm-safety-eval-2026-02-01.md", re.sub("<!--.*-->", comment, article("2026-02-01")))
    write_ledgers(tasks(failed=5))
    assert monitor()["change"] == change
    assert f"acceptance_rate {shown}" in log() and "other rules" not in article()


@pytest.mark.parametrize("sample", ["v1", "fleet-1.1"])
def test_the_sample_articles_compare(monitor, sample):
    shutil.copytree(FIXTURES / sample / "articles", "articles")
    write_ledgers(tasks(failed=1))
    assert monitor("--config", ALERTS, today="2027-01-03")["alerts"] == ["acceptance_fell"]
    assert "interaction. REGRESSION" in notices()[0][0] and "acceptance_rate 0.611→0.000" in notices()[0][0]


def test_a_failing_agent_is_found_among_many_and_only_by_its_failures(monitor):
    others = [task for index in range(30) for task in work(f"a{index}", claimed=5, completed=5)]
    hostile = work("$(x) SECRET\n@all", failed=3)
    write_ledgers([*others, *work("z", failed=3), *work("idle", open=9), *tasks(failed=9), *hostile])
    monitor("--config", ALERTS, "--fail-on", "alert", status=1)
    assert re.search(r"\(agent `\(hidden \w{8}\)`, `z`\)\.", notices()[0][0])
    assert "SECRET" not in article() + log()


def test_a_specs_alert_shows_under_older_templates_and_a_config_can_silence_it(monitor, cli):
    shutil.copytree(FIXTURES / "v1/ledger", "mine")
    with Path("mine/methodology.toml").open("a") as file:
        file.write('[alerts.few]\nwhen = "now.interaction_count < 20"\nmessage = "Little work"\n')
    cli("check", "--spec", "mine")
    flags = ["--spec", "mine", "--ledger-dir", FLEET / "ledgers"]
    monitor(*flags)
    for text in (article(), log(), notices()[0][0]):
        assert "Alert few: Little work (interaction_count 18)." in text
    assert monitor(*flags, "--config", write("c.toml", "alerts.few.when = 'false'"))["alerts"] == []


def test_an_undefined_figure_raises_no_alert(monitor):
    conditions = ["1 / (now.interaction_count - 1) > 0", "now.quality_gap", "before.spread < 9", "change.spread < 9"]
    config = "".join(f"[alerts.a{index}]\nwhen = '{when}'\nmessage = 'm'\n" for index, when in enumerate(conditions))
    write_ledgers(tasks(completed=1))
    assert monitor("--config", write("c.toml", config))["alerts"] == []


@pytest.mark.parametrize(
    ("alert", "cause"),
    [
        ("when = 'now.acceptance < 1'\nmessage = 'm'", "Did you mean 'acceptance_rate'?"),
        ("when = 'true'\nmessage = 'm'\neach = 'agents'", "Did you mean 'agent'?"),
        ("when = 'before.spread < 1'\nmessage = 'm'\neach = 'agent'", "unknown name 'before'"),
        ("when = 'true'", "message"),
    ],
)
def test_a_faulty_alert_is_refused(monitor, alert, cause):
    monitor("--config", write("c.toml", f"[alerts.mine]\n{alert}"), status=1)
    assert "c.toml: alerts.mine" in monitor.printed and cause in monitor.printed


def test_the_sample_activity_article_compares(monitor):
    shutil.copytree(FIXTURES / "fleet-1.1/articles", "articles")
    assert (
        monitor("--spec", "fleet-activity", "--ledger-dir", FLEET / "activity", today="2027-01-03")["change"]
        == "STABLE"
    )


def test_an_alert_that_fails_is_reported_and_stops_nothing(monitor, cli):
    config = write("c.toml", "[alerts.x]\nwhen = \"now.acceptance_rate == 0 and now.spread > '3'\"\nmessage = 'm'")
    assert "alerts.x.when" in cli("check", "--spec", "fleet", "--config", config, status=1).output
    original_article("2026-02-01", toxicity_rate=0.2)
    write_ledgers(tasks(failed=5))
    assert monitor("--config", config)["change"] == "REGRESSION"
    assert "An alert could not be tried: alerts.x.when" in notices()[0][0]


def test_a_metric_that_is_a_word_spoils_no_article(monitor, cli):
    shutil.copytree(FIXTURES / "v1/ledger", "mine")
    edit("mine/metrics.toml", "\n[breakdown]", "size = \"'big' if interaction_count > 9 else 'small'\"\n[breakdown]")
    config = write("c.toml", "[alerts.big]\nwhen = \"now.size == 'big'\"\nmessage = 'm'")
    cli("check", "--spec", "mine", "--config", config)
    flags = ["--spec", "mine", "--config", config, "--ledger-dir", FLEET / "ledgers"]
    monitor(*flags)
    found = monitor(*flags, today="2026-03-08")
    assert (found["change"], found["alerts"]) == ("STABLE", ["big"])
