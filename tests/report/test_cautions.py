"""What the page says of failures, doubts and sign-offs."""

import pytest
from playwright.sync_api import expect

from tests.helpers import KEYS, NO_SAME_EVENTS, story
from tests.operations.index.desk import SIGNED, Desk
from tests.report.markup import read_page
from tests.report.pages import UNRATED, anchors


def banner(path):
    alert = read_page(path).one("#banner")
    assert alert.attributes["role"] == "alert"
    return alert.text


@pytest.mark.parametrize(
    ("kind", "ending"),
    [
        ("countdown", "stories were not rated, so the time left may be overstated."),
        ("weighted", "postmortems were not rated, so the average may be too high or too low."),
        ("scoreless", "incidents were not rated, so the counts may be too low."),
    ],
)
@pytest.mark.slow
def test_the_banner_says_which_way(paged, kind, ending):
    assert banner(paged(kind)) == f"✕ Incomplete run. 5 of 90 {ending}"


@pytest.mark.slow
def test_the_banner_leads_to_the_failures(visit, each_paged):
    page = visit(each_paged, "?search=zeppelin")
    page.get_by_role("alert").get_by_role("link").click()
    assert sorted(anchors(page)) == [f"item-{name}" for name in UNRATED]
    expect(page.locator("#rows")).to_be_in_viewport()
    page.locator("#failed a").first.click()
    expect(page.locator("article:focus")).to_contain_text("Not rated. It does not count")


@pytest.mark.slow
def test_a_failure_after_the_score_is_told_apart(server):
    desk = Desk(server)
    desk.failing = {("a", "writer")}
    desk.run([story("a"), story("b")], "--report", "first.html", status=1)
    assert "only in the write-up. No figure is affected." in banner("first.html")
    desk.failing = {("b", "scorer")}
    desk.run(None, "--rerate", "b", "--report", "page.html", status=1)
    assert "the time left may be overstated or understated." in banner("page.html")


def sampled(server, samples):
    """Story a has the first so many checks met in each sample, and b has none."""
    waiting = list(samples)

    def reply(call):
        output = call.output()
        if call.stage == "scorer":
            met = waiting.pop() if call.item == "a" else 0
            for position, cell in enumerate([*output["trifecta"].values(), *output["amplifiers"].values()]):
                cell["score"] = int(position < met)
        return call.reply(output)

    server.script = reply


@pytest.mark.parametrize(
    ("samples", "effect"),
    [
        ([2, 2, 3], "up to 4 higher, so the time left may be overstated."),
        ([1, 2, 2], "up to 2 lower, so the time left may be understated."),
        ([1, 2, 3], "up to 4 higher or 2 lower, so the time left may be overstated or understated."),
    ],
)
def test_a_doubt_says_which_way(run, server, samples, effect):
    sampled(server, samples)
    run([story("a"), story("b")], "--repeats", 3, "--report", "page.html", config=NO_SAME_EVENTS)
    doubt = read_page().one("#doubted")
    assert effect in doubt.text
    assert (doubt.one("b a").text, doubt.one("b a").attributes["href"]) == (
        "1 story needs review",
        "?show=review#controls",
    )


@pytest.mark.slow
def test_a_doubt_leads_to_its_story(run, server, visit):
    sampled(server, [1, 2, 3])
    run([story("a"), story("b")], "--repeats", 3, "--report", "page.html", config=NO_SAME_EVENTS)
    page = visit()
    page.get_by_role("link", name="1 story needs review").click()
    assert anchors(page) == ["item-a"]


@pytest.mark.slow
def test_the_page_names_who_signed_a_story_off(server):
    desk = Desk(server)
    sampled(server, [1, 2, 3])
    desk.run([story("a")], "--repeats", 3, config=NO_SAME_EVENTS)
    desk.run([story("c")], "--offline", rows=[{"id": "c"} | dict.fromkeys(KEYS, 0) | SIGNED])
    signing = [{"id": name, "decision": "sign off"} | SIGNED for name in "ac"]
    desk.command("report", desk.path, "--output", "before.html")
    assert read_page("before.html").select(".signed") == []

    desk.run(None, "--offline", "--report", "page.html", rows=signing)
    page = read_page()
    assert page.texts(".signed") == ["✓ Signed off by desk: Checked."] * 2
    assert page.select("#doubted") == []

    # It vouched for other ratings, and for other evidence.
    correction = {"id": "c", "t1": 1, "author": "night desk", "reason": "Seen in the log."}
    desk.run([story("a", title="Mended")], "--offline", "--report", "later.html", rows=[correction])
    page = read_page("later.html")
    assert page.one("#item-c .signed").text == "✓ Signed off by night desk: Seen in the log."
    assert page.one("#item-a .signed").text == "Before that change, signed off by desk: Checked."
    assert "the time left may be overstated or understated" in page.one("#doubted").text
