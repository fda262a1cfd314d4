"""What the top of the page says under other rules."""

import re

from tests.helpers import POSTMORTEM, postmortem_run, story
from tests.operations.index.desk import Desk
from tests.report.markup import read_page


def test_the_second_methodology_has_no_clock(run, rescore):
    postmortem_run(run, "--ratings", POSTMORTEM / "ratings.csv", "--offline")
    rescore(run.output, "--report", "page.html", config="[scoring.grades]\nTHIN = 11")
    text = read_page().text
    assert ("clock" in text.lower(), "EXEMPLARY" in text, "Custom profile" in text) == (False, True, True)


def test_the_lead_gives_a_cause_that_touched_no_story_its_effect(server):
    desk = Desk(server)
    desk.run([story("a")])
    desk.run(None, "--report", "page.html", config="[clock]\ninitial_evidence_points = 1000")
    assert re.search(r"Methodology: 4\d\d\.\d\d seconds closer\.", read_page().one("#news").text)
