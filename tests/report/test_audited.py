"""What the page says of an audit."""

import json

import pytest

from engine.scoring import format_remaining_time
from tests.helpers import EXAMPLES, KEYS, example_run, needs, read_sheet
from tests.report.markup import read_page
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


@pytest.mark.slow
def test_the_estimate_and_its_range_stand_beside_the_headline(audited):
    page, clock = read_page(), audited["clock"]
    times = map(format_remaining_time, (clock["estimate"], clock["low"] // 1, -(-clock["high"] // 1)))
    headline, estimate, *_ = page.select("#result div")[0].children
    assert (headline, estimate) == (page.one(".reading"), page.one("#audited"))
    assert estimate.text == "By an audit, people would say {} ({} to {})".format(*times)
    assert headline.one("b").text == "14:06"
    assert "a random 15 of 20 stories" in page.one("#audit").text


@pytest.mark.slow
@needs("AXE_CORE")
def test_it_is_accessible_on_a_phone(visit, audited):
    page = visit(viewport=SCREENS["phone"], color_scheme="dark")
    assert (violations(page), page.evaluate("document.documentElement.scrollWidth")) == ([], 320)
