"""Each screen and state, in light and dark, wide and narrow."""

import os
from pathlib import Path

import pytest

from tests.helpers import needs, write_stories
from tests.spec.language.rubrics import EVERY_KIND, write_items, write_spec

pytestmark = pytest.mark.slow

LOOKS = {
    "light desk": {"color_scheme": "light", "viewport": {"width": 1280, "height": 800}},
    "dark phone": {"color_scheme": "dark", "viewport": {"width": 320, "height": 640}},
}
# Every rule runs on every element. To describe each element that passes would take longer than the checks do.
RUN_AXE = """axe.run({ preload: false, resultTypes: ["violations"] }).then(({ passes, violations }) => [
    passes.map(rule => rule.id),
    violations.map(rule => [rule.id, rule.impact, rule.nodes[0].html]),
])"""


def assert_accessible(tab):
    page = tab.settled().page
    if not page.evaluate("window.axe !== undefined"):
        page.evaluate(Path(os.environ["AXE_CORE"]).read_text("utf-8"))
    passes, violations = page.evaluate(RUN_AXE)
    assert "color-contrast" in passes
    assert violations == []
    assert page.evaluate("document.documentElement.scrollWidth") == page.viewport_size["width"]


@needs("AXE_CORE")
@pytest.mark.parametrize("look", LOOKS)
def test_axe_finds_nothing_in_the_countdowns_screens(review, tab, countdown, look):
    running = review(countdown)
    assert_accessible(editor := tab(running, **LOOKS[look]))
    assert_accessible(editor.press("n"))  # it asks for the name
    assert_accessible(editor.type("Ann\n").is_at("Case broken"))
    assert_accessible(editor.press("j").type("1\n").shows("#dock", "needs a reason"))
    assert_accessible(editor.type("Why.\n").press("m").shows("#targets", "Case big"))
    assert_accessible(editor.press("Escape", "?"))
    editor.press("Escape", "r").type("Wrong.\n").press("k").is_at("Case shaky")
    assert_accessible(editor)
    editor.press("t").rule("scoring.trifecta_points[3]").fill("4")
    assert_accessible(editor.shows("#moves", "Case big"))
    editor.rule("scoring.trifecta_points[3]").fill("four")
    assert_accessible(editor.shows("#rules", "Write a number"))
    assert_accessible(editor.press("Escape", "w", "Enter").shows(".saved", "Saved"))
    running.stop()
    editor.poll()["#gone"].wait_for()
    assert_accessible(editor)


@needs("AXE_CORE")
@pytest.mark.parametrize("look", LOOKS)
def test_axe_finds_nothing_in_other_rubrics(review, tab, ssvc, checklist, look):
    unrated = "--input", write_items("a"), "--spec", write_spec(EVERY_KIND)
    for arguments in ([ssvc], [checklist], unrated):
        editor = tab(review(*arguments).as_("Ann"), **LOOKS[look])
        for key in "qntw":
            assert_accessible(editor.press(key))


def test_an_empty_input_and_an_unknown_id_say_so(review, tab):
    running = review("--input", write_stories([]))
    tab(running).is_at("No stories to review").press("n", "t").shows("#figures", "15:00")
    tab(running, "item?id=gone").shows("main", "nothing with the id 'gone'")


@pytest.mark.parametrize("look", LOOKS)
def test_nothing_that_sticks_covers_the_focus(review, tab, countdown, look):
    editor = tab(review(countdown).as_("Ann"), "item?id=big", **LOOKS[look])
    is_in_sight = """each => {
        const box = each.getBoundingClientRect();
        return !document.elementFromPoint(box.left + 6, box.top + 6)?.closest("#dock, #top") || !!each.closest("#dock");
    }"""
    for key in ["Tab"] * 18 + ["Shift+Tab"] * 16:
        assert editor.press(key)[":focus"].evaluate(is_in_sight)
