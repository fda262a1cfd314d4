import json

import pytest

from engine.scoring import format_remaining_time
from tests.helpers import EXAMPLES, KEYS, example_run, needs, read_sheet
from tests.report.test_access import SCREENS, violations
from tests.studies import fill


@pytest.fixture
def audited(run, cli):
    example_run(run)
    cli("audit", run.output, "--sample", 15, "--output", "sheet.csv")
    rows = read_sheet(EXAMPLES / "ratings.csv")
    fill("sheet.csv", {row["id"]: {key: row[key] for key in KEYS} | {"physical_weaponisation": 2} for row in rows})
    cli("report", run.output, "--audit", "sheet.csv", "--output", "page.html")
    return json.loads(cli("audit", run.output, "--ratings", "sheet.csv", "--json").stdout)


def test_the_estimate_and_its_range_stand_beside_the_headline(visit, audited):
    page, clock = visit(), audited["clock"]
    times = map(format_remaining_time, (clock["estimate"], clock["low"] // 1, -(-clock["high"] // 1)))
    assert page.inner_text(".reading + #audited") == "By an audit, people would say {} ({} to {})".format(*times)
    assert page.inner_text(".reading b") == "14:06"
    assert "a random 15 of 20 stories" in page.inner_text("#audit")


@needs("AXE_CORE")
def test_it_is_accessible_on_a_phone(visit, audited):
    page = visit(viewport=SCREENS["phone"], color_scheme="dark")
    assert (violations(page), page.evaluate("document.documentElement.scrollWidth")) == ([], 320)
