"""Search, sort and print, in a browser."""

import os
from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.helpers import needs, read, stories
from tests.report.pages import (
    IDS,
    KINDS,
    PAGE_SIZE,
    QUOTED,
    UNRATED,
    anchors,
    listed_anchors,
    squashed,
    titles,
    write_page,
)
from tests.spec.language.rubrics import write_items, write_rows, write_spec

pytestmark = pytest.mark.slow


def found(page, text):
    page.get_by_label("Search").fill(text)
    return anchors(page)


def show_all(page):
    for _ in range(2):
        page.locator("#items .more").click()


def test_search_reads_an_items_own_text_and_nothing_that_all_share(visit, each_paged):
    page = visit(each_paged)
    for text in ("zeppelin", 'it\'s "kill switch" - CAFE', "It’s “KILL", "cafe\u0301", '"the kill"', QUOTED):
        assert found(page, text) == [f"item-{QUOTED}"], text
    assert found(page, "it’s plain") == ["item-n061"]
    assert found(page, "\"'<i>") == ["item-%22%27%3Ci%3E"]
    levels, labels = "sandbox onset deskilling decision", "timeline trifecta entity"
    for word in f"{levels} {labels} rationale wording scored link clock ratings.csv class &amp".split():
        assert found(page, word) == [], word


@needs("REFERENCE_DATA")
def test_no_real_incident_speaks_of_a_sandbox(run, visit):
    data = Path(os.environ["REFERENCE_DATA"])
    run(data / "stories.json", "--ratings", data / "ratings.csv", "--offline", "--report", "page.html")
    page = visit()
    assert any("sandbox" in card for card in squashed(page.locator("article")))  # in a level's wording
    assert found(page, "sandbox") == []
    assert len(found(page, "medicare")) == sum(
        "Medicare" in str(each) for each in read(data / "stories.json")["stories"]
    )


def test_a_story_with_a_write_up_is_found_and_sorted_by_what_its_card_shows(run, server, visit):
    def reversed_headlines(call):
        headline = {"headline": f"Headline {999 - int(call.item[1:])}"} if call.stage == "writer" else {}
        return call.reply(call.output() | headline)

    server.script = reversed_headlines
    items = [
        each | {"summary": f"Summary{each['id']}.", "metadata": {"desk": [each["id"] * 2]}} for each in stories(12)
    ]
    run(items, "--report", "page.html")
    page = visit(ending="?sort=title")
    headings = squashed(page.locator("article h3"))
    assert headings == titles(page) == sorted(headings) and headings[-1] == "Headline 999"
    assert found(page, "summarys003") == found(page, "s003s003") == found(page, "case s003") == ["item-s003"]
    assert "Summarys003." in page.locator("article").text_content() and found(page, "desk") == []


def test_sorting_by_title_orders_the_cards_headings(visit, each_paged):
    show_all(page := visit(each_paged, "?sort=title"))
    headings = [text.split(" report ") for text in squashed(page.locator("article h3"))]
    assert len(headings) == len(IDS) and headings == sorted(headings, key=lambda parts: (parts[0], int(parts[1])))


def test_movement_has_its_own_order(visit, paged):
    records = [each for each in read(paged("countdown").with_name("result.json"))["stories"] if each["calculation"]]
    records.sort(key=lambda each: -each["calculation"]["clock"]["delta_seconds"])
    most = [each["story"]["title"] for each in records]
    page = visit(paged("countdown"))
    assert squashed(page.locator("#movers li a")) == most[:5] != titles(page)[:5]
    seconds = records[0]["calculation"]["clock"]["delta_seconds"]
    expect(page.locator("#movers li").first).to_contain_text(f"{seconds:.2f} s")
    page.get_by_role("link", name="All stories by movement").click()
    show_all(page)
    assert titles(page)[: -len(UNRATED)] == most and "?sort=movement" in page.url


@pytest.mark.parametrize("kind", ["weighted", "scoreless"])
def test_with_no_clock_nothing_moves(visit, paged, kind):
    page = visit(paged(kind), "?sort=movement")
    assert not any(word in page.inner_text("body").lower() for word in ("clock", "seconds", "pressure"))
    assert len(anchors(page)) == PAGE_SIZE


@pytest.mark.parametrize("kind", KINDS)
def test_the_whole_grid_follows_a_search(visit, tmp_path, kind):
    """While someone types, the grid shows only its first 40 rows, so this page lists more."""
    page = visit(write_page(tmp_path, kind, IDS[:50], page_size=45))
    assert len(found(page, "report")) == 45
    expect(page.locator("#rows tr").last).to_be_visible()


def test_a_print_names_its_filter_and_holds_every_match(visit, each_paged):
    page = visit(each_paged, "?search=Generated&sort=title#item-n060")
    on_screen, place = anchors(page), page.locator("#item-n060").bounding_box()["y"]
    page.evaluate("dispatchEvent(new Event('beforeprint'))")
    page.emulate_media(media="print")
    expect(page.locator("#applied")).to_have_text(
        "Only what matches the search “Generated” is listed. The figures above cover all. Sorted by: Title."
    )
    expect(page.locator("#applied")).to_be_visible()
    assert len(anchors(page)) == len(IDS) and page.locator("details:not([open]), article dl:empty").count() == 0
    page.emulate_media(media="screen")
    page.evaluate("dispatchEvent(new Event('afterprint'))")
    expect(page.locator("#applied")).to_be_hidden()
    assert anchors(page) == on_screen and page.locator("#item-n060").bounding_box()["y"] == pytest.approx(place, abs=1)


def test_a_print_gives_each_source_whole(visit, paged):
    page = visit(paged("countdown"), "?show=band:CANARY")
    page.evaluate("dispatchEvent(new Event('beforeprint'))")
    page.emulate_media(media="print")
    expect(page.locator("#applied")).to_contain_text("Only what matches the filter “CANARY” is listed.")
    source = page.get_by_role("link", name="Source").first
    assert source.get_attribute("href") in source.evaluate("link => getComputedStyle(link, '::after').content")


def test_a_wide_grid_fits_the_paper(run, visit):
    keys = [f"criterion{number}" for number in range(20)]
    criteria = "".join(
        f'[criteria.{key}]\nlevels = {{ unremarkable = "No.", considerable = "Yes." }}\n' for key in keys
    )
    spec = write_spec(f'format = 2\ntitle = "Wide"\n{criteria}')
    ratings = write_rows("a" + ",considerable" * 20, header=",".join(["id", *keys]))
    run(write_items("a"), "--spec", spec, "--ratings", ratings, "--offline", "--report", "page.html")
    page = visit(viewport={"width": 720, "height": 1000})
    page.emulate_media(media="print")
    assert page.evaluate("document.documentElement.scrollWidth") == 720


def test_search_takes_phrases_and_is_not_put_off_by_punctuation_or_a_sharp_s(visit, each_paged):
    page = visit(each_paged)
    for text in (
        "pelican,",
        "(pelican)",
        "strasse",
        "lodz",
        "STRAẞE",
        '"pelican crossed"',
        "“the  strasse slowly” pelican",
        '"slowly pelican',
    ):
        assert found(page, text) == ["item-n062"], text
    for text in ('"crossed pelican"', '"pelican slowly"', "“slowly, pelican”"):
        assert found(page, text) == [], text


def test_the_list_is_the_same_after_a_reload_after_back_and_with_more(visit, each_paged):
    page = visit(each_paged)
    first = anchors(page)
    page.locator("#rows a").last.click()
    page.go_back()
    assert anchors(page) == first
    page.reload()
    assert anchors(page) == first
    show_all(page)
    assert anchors(page) == listed_anchors(each_paged)


def test_after_back_the_keys_go_on_from_the_link_that_was_followed(visit, each_paged):
    page = visit(each_paged)
    link = page.locator("#rows a").nth(20)
    link.focus()
    page.keyboard.press("Enter")
    expect(page.locator("article:focus")).to_be_in_viewport()
    page.go_back()
    expect(link).to_be_focused()
    expect(link).to_be_in_viewport()
    page.go_forward()
    expect(page.locator("article:focus")).to_be_in_viewport()
