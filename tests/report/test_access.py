"""Small screens, the keyboard, and axe-core."""

import os
from itertools import pairwise
from pathlib import Path

import pytest

from tests.helpers import needs, story, write_ratings
from tests.operations.index.desk import SIGNED, Desk
from tests.spec.language.rubrics import EVERY_KIND, write_items, write_rows, write_spec

pytestmark = pytest.mark.slow

SCREENS = {"phone": {"width": 320, "height": 568}, "desk": {"width": 1200, "height": 800}}
_IS_IN_SIGHT = """each => {
    const box = each.getClientRects()[0];
    return [box.top + 2, box.bottom - 2].every(y => each.contains(document.elementFromPoint(box.left + 2, y)));
}"""


@pytest.mark.parametrize("screen", SCREENS)
def test_the_grids_headings_stay_in_sight_and_apart(visit, each_paged, screen):
    page = visit(each_paged, "#grid", viewport=SCREENS[screen])
    page.locator("#rows a").last.focus()
    assert not page.locator("#rows a").first.evaluate(_IS_IN_SIGHT)  # so the grid has scrolled
    headings = page.locator("#scroller .criterion span")
    assert headings.first.evaluate(_IS_IN_SIGHT)
    boxes = [heading.bounding_box() for heading in headings.all()]
    assert all(left["x"] + left["width"] <= right["x"] for left, right in pairwise(boxes))
    assert headings.evaluate_all("all => all.every(each => each.scrollWidth <= each.clientWidth + 1)")
    assert page.evaluate("document.documentElement.scrollWidth") == SCREENS[screen]["width"]


@pytest.mark.parametrize("screen", SCREENS)
def test_nothing_that_sticks_covers_the_focus(visit, each_paged, screen):
    page = visit(each_paged, viewport=SCREENS[screen])
    for start in (page.locator("#rows a").last, page.locator("[rel=bookmark]").nth(20)):
        start.focus()
        for _ in range(24):
            page.keyboard.press("Shift+Tab")
            assert page.evaluate(f"({_IS_IN_SIGHT})(document.activeElement)")


def violations(page, **options):
    """Unfold the page, and return what axe finds wrong with it. `options` are those of `axe.run`."""
    if not page.evaluate("'axe' in window"):
        page.evaluate(Path(os.environ["AXE_CORE"]).read_text("utf-8"))
    page.evaluate("layOutAll(); document.querySelectorAll('details').forEach(each => each.open = true)")
    results = page.evaluate("options => axe.run(options)", {"resultTypes": ["violations"], **options})
    assert "color-contrast" in [rule["id"] for rule in results["passes"]]
    return [(rule["id"], rule["impact"], rule["nodes"][0]["html"]) for rule in results["violations"]]


@needs("AXE_CORE")
def test_axe_finds_nothing(visit, each_paged):
    """A search leaves some of every kind of card, since axe takes minutes over all of them."""
    page = visit(each_paged, "?search=n03#item-n035", viewport=SCREENS["desk"])
    assert violations(page) == []
    page.emulate_media(color_scheme="dark")
    page.set_viewport_size(SCREENS["phone"])
    assert violations(page) == []


@needs("AXE_CORE")
def test_axe_finds_nothing_in_an_edition_a_decision_table_or_any_band(run, server, visit):
    desk = Desk(server)
    desk.run([story(name) for name in "abc"])
    rows = [{"id": "a", "decision": "retract"} | SIGNED, desk.flipped("b") | {"decision": "sign off"}]
    desk.run([story("c", title="Mended")], "--report", "edition.html", rows=rows)
    ratings = write_rows("a,site,unknown,easy,health,data,strong")
    run(write_items("a"), "--spec", write_spec(EVERY_KIND), "--ratings", ratings, "--offline", "--report", "table.html")
    by_band = dict(zip("abcdef", ["00000000", "10000000", "11000000", "11020000", "11100000", "11122222"], strict=True))
    run(list(map(story, by_band)), "--ratings", write_ratings(by_band), "--offline", "--report", "bands.html")
    for name in ("edition.html", "table.html", "bands.html"):
        page = visit(name, "#item-gone")
        assert violations(page) == []
        page.emulate_media(color_scheme="dark")  # which changes only the colours
        assert violations(page, runOnly=["color-contrast", "link-in-text-block"]) == []
