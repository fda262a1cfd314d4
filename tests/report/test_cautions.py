"""What the page says of failures, doubts and sign-offs."""

import pytest
from playwright.sync_api import expect

from tests.helpers import KEYS, story
from tests.operations.index.desk import SIGNED, Desk
from tests.report.pages import UNRATED, anchors


@pytest.mark.parametrize(
    ("kind", "ending"),
    [
        ("countdown", "stories failed, so the time left may be overstated."),
        ("weighted", "postmortems failed, so the average may be too high or too low."),
        ("scoreless", "incidents failed, so the counts may be too low."),
    ],
)
def test_the_banner_says_which_way_and_leads_to_the_failures(visit, large, kind, ending):
    page = visit(large(kind), "?search=zeppelin")
    expect(page.get_by_role("alert")).to_have_text(f"✕ Incomplete run. 5 of 300 {ending}")
    page.get_by_role("alert").get_by_role("link").click()
    assert sorted(anchors(page)) == [f"item-{name}" for name in UNRATED]
    expect(page.locator("#rows")).to_be_in_viewport()
    page.locator("#failed a").first.click()
    expect(page.locator("article:focus")).to_contain_text("Failed.")


def test_a_failure_after_the_score_is_told_apart(server, visit):
    desk = Desk(server)
    desk.failing = {("a", "writer")}
    desk.run([story("a"), story("b")], "--report", "first.html", status=1)
    expect(visit("first.html").get_by_role("alert")).to_contain_text("only in the write-up. No figure is affected.")
    desk.failing = {("b", "scorer")}
    desk.run(None, "--rerate", "b", "--report", "page.html", status=1)
    expect(visit().get_by_role("alert")).to_contain_text("the time left may be overstated or understated.")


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
def test_a_doubt_says_which_way_and_leads_to_its_story(run, server, visit, samples, effect):
    sampled(server, samples)
    run([story("a"), story("b")], "--repeats", 3, "--report", "page.html")
    page = visit()
    expect(page.locator("#doubted")).to_contain_text(effect)
    page.get_by_role("link", name="1 story needs review").click()
    assert anchors(page) == ["item-a"]


def test_the_page_names_who_signed_a_story_off(server, visit):
    desk = Desk(server)
    sampled(server, [1, 2, 3])
    desk.run([story("a")], "--repeats", 3)
    desk.run([story("c")], "--offline", rows=[{"id": "c"} | dict.fromkeys(KEYS, 0) | SIGNED])
    signing = [{"id": name, "decision": "sign off"} | SIGNED for name in "ac"]
    desk.command("report", desk.path, "--output", "before.html")
    expect(visit("before.html").locator(".signed")).to_have_count(0)

    desk.run(None, "--offline", "--report", "page.html", rows=signing)
    page = visit()
    expect(page.locator(".signed")).to_have_text(["✓ Signed off by desk: Checked."] * 2)
    expect(page.locator("#doubted")).to_have_count(0)

    # It vouched for other ratings, and for other evidence.
    correction = {"id": "c", "t1": 1, "author": "night desk", "reason": "Seen in the log."}
    desk.run([story("a", title="Mended")], "--offline", "--report", "later.html", rows=[correction])
    page = visit("later.html")
    expect(page.locator("#item-c .signed")).to_have_text("✓ Signed off by night desk: Seen in the log.")
    expect(page.locator("#item-a .signed")).to_have_text("Before that change, signed off by desk: Checked.")
    expect(page.locator("#doubted")).to_contain_text("the time left may be overstated or understated")
