"""Whole pages in a browser: their controls, hostile text, phones and print."""

import json
import os
import re
from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.helpers import example_run, needs, stories, story, write_ratings
from tests.operations.index.desk import SIGNED, Desk
from tests.report.pages import anchors, titles, write_checklist_page
from tests.spec.language.rubrics import SMALLEST, write_items, write_rows, write_spec

pytestmark = pytest.mark.slow

HOSTILE = '</script><!--<script>window.owned=1</script><img src="http://127.0.0.1:9/x" onerror="window.owned=1">{{7*7}}'


def test_filter_search_and_sort(run, visit):
    example_run(run, "--report", "page.html")
    page = visit()
    expect(page.locator(".hero")).to_contain_text("14:06")
    expect(page.locator(".hero")).to_contain_text("model-labelled")
    expect(page.get_by_role("alert")).to_have_count(0)
    page.get_by_label("Band").select_option("band:CRITICAL")
    assert len(titles(page)) == 4
    page.get_by_label("Search").fill("VAULT permissions")  # words of a rationale
    assert titles(page) == ["A calendar invite makes an assistant mail out passwords"]
    page.get_by_label("Search").fill("no such words")
    expect(page.get_by_role("status")).to_have_text("0 of 20 match.")
    page.get_by_label("Search").fill("")
    page.get_by_label("Band").select_option("")
    page.get_by_label("Sort").select_option(label="Oldest first")
    assert titles(page)[0].startswith("Lanternfish")


def test_the_keyboard_reaches_a_rationale(run, visit):
    example_run(run, "--report", "page.html")
    page = visit()
    for key in ("Tab", "Enter", "Tab", *"interlocks", *["Tab"] * 6, "Enter", *["Tab"] * 4, "Enter"):
        page.keyboard.press(key)
    expect(page.get_by_text("It disabled the interlocks")).to_be_visible()


def test_hostile_text_stays_text_on_every_page_of_it(run, server, visit):
    def hostile(call):
        if call.item == "s001":
            return call.reply(status="failed", error={"message": HOSTILE})
        return call.reply(json.dumps(call.output()).replace("Scripted.", json.dumps(HOSTILE)[1:-1]), model=HOSTILE)

    server.script = hostile
    items = [item | {"title": HOSTILE, "summary": HOSTILE} for item in stories(120)]
    run([*items, story("off-topic")], "--report", "page.html", status=1)
    page = visit()
    assert len(titles(page)) == 100
    page.get_by_role("button", name="Show more").first.click()
    expect(page.locator("article", has_text=HOSTILE)).to_have_count(121)
    assert (page.evaluate("window.owned"), page.locator("img").count(), page.locator("script").count()) == (None, 0, 4)
    assert all(
        link.startswith(("#", "?", "https://"))
        for link in page.eval_on_selector_all("a", "all => all.map(a => a.getAttribute('href'))")
    )
    page.get_by_label("Search").fill('onerror="window s10')
    assert len(titles(page)) == 10
    page.get_by_label("Search").fill("")
    expect(page.get_by_role("alert")).to_contain_text("1 of 121 stories failed")
    page.get_by_label("Band").select_option("excluded")
    assert titles(page) == ["Case off-topic"]


@pytest.mark.parametrize("theme", ["light", "dark"])
def test_a_phone_shows_every_rating_without_scrolling_sideways(run, visit, theme):
    run(
        [story("a", title="x" * 300)],
        "--ratings",
        write_ratings({"a": "11122222"}),
        "--offline",
        "--report",
        "page.html",
    )
    page = visit(viewport={"width": 360, "height": 700}, color_scheme=theme)
    last = page.locator("#rows td").last.bounding_box()
    assert max(page.evaluate("document.documentElement.scrollWidth"), last["x"] + last["width"]) <= 360
    assert page.evaluate("getComputedStyle(document.body).backgroundColor").startswith(
        "rgb(250" if theme == "light" else "rgb(21"
    )


def test_print_opens_everything(run, visit):
    example_run(run, "--report", "page.html")
    page = visit()
    page.evaluate("dispatchEvent(new Event('beforeprint'))")
    page.emulate_media(media="print")
    assert (page.locator("details[open]").count(), page.locator("details:not([open])").count()) == (41, 0)
    expect(page.get_by_role("search")).to_be_hidden()


def test_an_empty_run(run, visit):
    run([], "--report", "page.html")
    expect(visit().locator(".hero")).to_contain_text("15:00")


def test_a_working_unfolds(run, visit):
    write_checklist_page(run)
    working = visit().locator("#item-a .working")
    expect(working.locator("dl")).to_be_hidden()
    working.get_by_text("How it scored").click()
    expect(working.get_by_text("Points met 1 ÷ Points possible 12")).to_be_visible()


@needs("REFERENCE_DATA")
def test_the_peers_result(cli, visit):
    cli("report", Path(os.environ["REFERENCE_DATA"], "peer-result.json"), "--output", "page.html")
    page = visit()
    expect(page.locator(".hero")).to_contain_text("13:02")
    expect(page.locator("article").first).to_contain_text("Nobody checked.")


def test_a_rubric_with_no_score_shows_counts_and_never_an_average(run, visit):
    levels = f"levels = {{ health = {json.dumps(HOSTILE)}, finance = {{ label = {json.dumps(HOSTILE)} }} }}"
    spec = write_spec(SMALLEST + f'allow = ["unknown"]\n[criteria.sector]\nscale = "nominal"\n{levels}')
    ratings = write_rows("a,2,health", "b,unknown,health", "c,2,finance", header="id,tone,sector")
    run(write_items("a", "b", "c"), "--spec", spec, "--ratings", ratings, "--offline", "--report", "page.html")
    page = visit()
    counts = [" ".join(text.split()) for text in page.locator(".tally").all_inner_texts()]
    assert counts == ["Tone 0: Curt 0 1: Polite 0 2: Friendly 2 unknown 1", f"Sector health 2 {HOSTILE} 1"]
    assert "verage" not in page.inner_text("body")
    assert page.locator("#rows tr").nth(1).locator("td").all_inner_texts() == ["", "unknown", "health"]


def test_a_decision_table_leads_where_there_is_no_score(run, visit):
    header = "id,exploitation,automatable,technical_impact,mission_wellbeing"
    ratings = write_rows("a,none,no,total,high", "b,active,yes,total,high", "c,poc,no,partial,low", header=header)
    run(write_items("a", "b", "c"), "--spec", "ssvc", "--ratings", ratings, "--offline", "--report", "page.html")
    page = visit(viewport={"width": 320, "height": 600})
    assert titles(page) == ["b", "a", "c"]
    assert page.evaluate("document.documentElement.scrollWidth") == 320
    page.select_option("#band", "band:Track*")
    assert titles(page) == ["a"]


def test_an_edition_shows_what_changed_and_what_was_withdrawn(server, visit):
    desk = Desk(server)
    desk.run([story(name) for name in "abcde"])
    decisions = {"a": "retract", "b": "merge into c", "c": "merge into d"}
    rows = [{"id": name, "decision": what, "author": "desk", "reason": HOSTILE} for name, what in decisions.items()]
    desk.run(
        [story("e", title="Mended")], "--report", "page.html", rows=[*rows, {"id": "d", "our_take": "Ours."} | SIGNED]
    )
    page = visit()
    expect(page.locator("main > :first-child")).to_contain_text("further away")
    expect(page.locator("#news")).to_contain_text(re.compile(r"Withdrawn: 3 stories, [\d.]+ seconds further away\."))
    expect(page.locator("#editions tbody tr")).to_have_count(2)
    retracted, merged, joined, mended = (page.locator(f"#item-{name}") for name in "abde")
    expect(retracted).to_contain_text(f"Retracted by desk: {HOSTILE}")
    assert not any(words in retracted.text_content() for words in ("acted alone", "Take"))
    expect(merged).to_contain_text("Merged into “Case c” by desk")
    links = [link.get_attribute("href") for link in joined.locator(".merged a").all()]
    assert links == ["https://example.com/b", "https://example.com/c"]
    expect(joined).to_contain_text("Edited by desk: Checked.")
    expect(mended).to_contain_text("Needs review. Changed since it was judged: title.")
    page.get_by_label("Band").select_option("withdrawn")
    assert titles(page) == ["Case a", "Case b", "Case c"] and page.evaluate("window.owned") is None
    page.locator("#changes").get_by_role("link", name="Mended").click()
    expect(mended).to_be_in_viewport()
    page.get_by_label("Band").select_option("")
    page.get_by_label("Search").fill('"A scripted headline"')
    expect(retracted).to_contain_text("Its headline was “A scripted headline”.")
    page.get_by_label("Search").fill("fictional")
    assert sorted(anchors(page)) == ["item-d", "item-e"]  # a withdrawn story's text is not in the page
