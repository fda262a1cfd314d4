"""The page's filters, the charts that link to them, and its dates."""

import json
import os
from pathlib import Path

import pytest

from tests.helpers import needs, write, write_sheet

SPEC = """format = 2
title = "Desk"
items.filters = ["team"]
[criteria.kind]
scale = "nominal"
levels = { a = { label = "1. Alpha" }, b = { label = "2. Beta" } }
[criteria.tags]
scale = "multi"
levels = { x = "X.", y = "Y." }
"""
ITEMS = [
    {
        "id": "1",
        "date": "2020-05-01",
        "team": ["R&D #1", "<ops>"],
        "owner": "secret-ann",
        "url": "https://example.com/1",
    },
    {"id": "2", "date": "30/06/2020", "team": ["<ops>"], "owner": "secret-bo"},
    {"id": "3", "date": "2024-01-01", "team": [], "owner": "secret-bo"},
    {"id": "4", "team": ["<ops>"], "owner": "secret-bo"},
    {"id": "5", "date": "2024-02-01", "team": ["<ops>"], "owner": "secret-bo"},
]
RATINGS = "id,kind,tags\n1,a,x; y\n2,b,x\n3,a,none\n4,a,y"


@pytest.fixture
def desk(cli):
    """Write result.json and page.html. Item 5 failed, and `owner` is hidden."""
    files = ["--input", write("items.json", json.dumps(ITEMS)), "--ratings", write("ratings.csv", RATINGS), "--offline"]
    outputs = ["--output", "result.json", "--report", "page.html"]
    cli("run", "--spec", write("desk.toml", SPEC), *files, "--hide", "owner", *outputs, status=1)


def listed(page):
    return page.eval_on_selector_all("article", "cards => cards.map(card => card.id.slice(5))")


def follow_every_bar(page):
    """Follow each link in the charts, and assert that it lists as many items as its bar counts."""
    followed = page.evaluate(
        """() => [...document.querySelectorAll(".bars a")].map((link) => {
            link.click();
            const counted = link.querySelector("b")?.textContent ?? link.title.split(": ").at(-1);
            return [counted, document.getElementById("count").textContent];
        })"""
    )
    for counted, said in followed:
        assert said.startswith(f"{counted} of ") or said.endswith(f" of {counted}."), (counted, said)
    return len(followed)


@pytest.mark.slow
def test_each_bar_lists_what_it_counts(desk, visit):
    assert follow_every_bar(visit()) == 2 + 3 + 3 + 3


@pytest.mark.slow
def test_each_bar_of_any_page_lists_what_it_counts(each_paged, visit):
    assert follow_every_bar(visit(each_paged)) >= 4


@pytest.mark.slow
def test_filters_combine_and_stand_in_the_address(desk, visit):
    page = visit()
    page.get_by_role("link", name="<ops>").click()
    assert listed(page) == ["1", "2", "4", "5"]
    page.select_option('[name="by.kind"]', "a")
    page.select_option('[name="year"]', "2020")
    assert listed(page) == ["1"] and page.url.endswith("?by.team=%3Cops%3E&year=2020&by.kind=a")
    page.reload()
    assert listed(page) == ["1"]
    page.get_by_role("link", name="Show all").click()
    assert len(listed(page)) == 5 and "?" not in page.url
    page.go_back()
    assert listed(page) == ["1"]


@pytest.mark.slow
def test_a_link_to_an_item_clears_the_filters_and_an_unknown_filter_is_pointed_out(desk, visit):
    assert len(listed(visit(ending="?by.kind=b#item-1"))) == 5
    page = visit(ending="?by.kind=gamma&by.tags=x")
    assert listed(page) == ["1", "2"] and "kind = gamma" in page.inner_text("#unknown")


@pytest.mark.slow
def test_dates_a_source_and_labels_are_shown_though_the_spec_names_none(desk, visit):
    page = visit(ending="?sort=newest")
    assert listed(page) == ["5", "3", "2", "1", "4"]
    assert page.locator("#rows tr").nth(2).locator("th, td").all_inner_texts() == [
        "2",
        "2020-06-30",
        "",
        "2. Beta",
        "x",
    ]
    assert page.inner_text("#timeline .bars").splitlines() == ["2020", "2", "2021 to 2023", "0", "2024", "1"]
    assert "Left out: 2 that have no date or do not count." in page.inner_text("#timeline")
    assert page.get_by_role("link", name="Source: example.com").get_attribute("href") == "https://example.com/1"


@pytest.mark.slow
def test_a_hidden_field_is_on_the_page_only_if_report_names_it(desk, cli):
    assert "secret" not in Path("page.html").read_text("utf-8")
    printed = cli("report", "result.json", "--by", "owner", "--by", "quarter", "--output", "by.html").output
    page = Path("by.html").read_text("utf-8")
    assert "owner is a hidden field" in printed and "secret-bo (4)" in page and "Items by quarter and kind" in page
    flags = ["--hide", "team,date", "--offline", "--output", "next.json", "--report", "next.html"]
    assert "no filter for team" in cli("run", "--from", "result.json", *flags, status=1).output
    assert not any(text in Path("next.html").read_text("utf-8") for text in ("ops&gt;", "2020"))
    assert (
        "Did you mean 'owner'?" in cli("report", "result.json", "--by", "ownr", "--output", "no.html", status=1).output
    )


@pytest.mark.slow
def test_ambiguous_dates_give_a_note_and_no_chart(cli):
    items = write_sheet("items.csv", [{"id": n, "date": f"0{n}/04/2025"} for n in (1, 2, 3, 4)])
    files = ["--input", items, "--ratings", write("ratings.csv", RATINGS), "--offline", "--output", "result.json"]
    printed = cli("run", "--spec", write("desk.toml", SPEC), *files, "--report", "page.html").output
    assert "no chart over time" in printed and 'id="timeline"' not in Path("page.html").read_text("utf-8")


@pytest.mark.slow
@needs("REFERENCE_DATA")
def test_one_click_lists_the_aiids_misinformation_incidents(cli, visit):
    folder = Path(os.environ["REFERENCE_DATA"], "aiid")
    files = ["--input", folder / "incidents.csv", "--ratings", folder / "classifications_MIT.csv", "--offline"]
    cli("run", "--spec", "risk-taxonomy", *files, "--output", "result.json", "--report", "page.html", status=1)
    page = visit()
    page.locator(".tally").get_by_role("link", name="Misinformation").click()
    assert len(listed(page)) == page.locator("#rows td", has_text="3. Misinformation").count() == 92
