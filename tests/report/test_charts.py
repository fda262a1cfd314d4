"""The page's drawings, read back from its markup."""

import re
from pathlib import Path

from tests.helpers import postmortem_run, story, write, write_ratings


def page_of(run, settings):
    """Two items, of 7 points each."""
    items, ratings = [story("a"), story("b", published_date="2026-01-11")], dict.fromkeys("ab", "11100000")
    run(items, "--ratings", write_ratings(ratings), "--offline", "--report", "page.html", config=settings)
    return Path("page.html").read_text("utf-8")


def test_the_hands_stand_before_twelve_by_the_time_that_is_left(run):
    page = page_of(run, "[clock]\nhalf_scale_points = 14")  # 7:30 is left
    assert re.findall(r'class="(hour|minute)"[^>]*rotate\((.*?)\)', page) == [("hour", "-3.75"), ("minute", "-45.0")]
    assert re.findall(r'class="(?:start|left)" d="M0 0L(\S+) (\S+)A', page) == [
        ("-78.00", "-0.00"),
        ("-55.15", "-55.15"),
    ]


def test_the_path_falls_as_time_runs_out(run):
    page = page_of(run, "[clock]\nhalf_scale_points = 7")  # 15:00, then 7:30, then 3:45
    assert re.findall(r'class="line" d="(.*?)"', page) == ["M0 0H2.0V66.67H98.0V100.00H100"]
    assert "<span>15:00</span><span>09:23</span><span>03:45</span>" in page


def test_without_a_clock_the_page_gives_averages(run):
    header = "id,impact,timeline,causes,actions\n"
    rows = "INC-101,3,2,1,0\nINC-102,3,1,0,0\nINC-103,3,1,0,0\nINC-104,3,2,1,1\n"
    postmortem_run(run, "--ratings", write("r.csv", header + rows), "--offline", "--report", "page.html")
    page = Path("page.html").read_text("utf-8")
    bars = re.findall(r'width:([\d.]+)%"></span></span><b>([\d.]+)/3', page)
    assert bars == [("100.0", "3.0"), ("50.0", "1.5"), ("16.7", "0.5"), ("8.3", "0.2")]
    assert "<b>8.12</b> of 30, on average" in page
