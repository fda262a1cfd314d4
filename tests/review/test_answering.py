"""Giving answers by keyboard and mouse: nothing is chosen or dropped that the person did not mean."""

import pytest
from playwright.sync_api import expect

from tests.review.running import lines_of
from tests.spec.language.rubrics import EVERY_KIND, SMALLEST, write_items, write_spec

pytestmark = pytest.mark.slow


def two_scales(keys):
    levels = "".join(f'levels."{key}" = "Level {key}."\n' for key in keys)
    head = SMALLEST.partition("[criteria")[0]
    return write_spec(head + "".join(f"[criteria.{name}]\n{levels}" for name in ("first", "second")))


@pytest.mark.parametrize(
    ("keys", "pressed", "chosen"),
    [
        (range(11), "1 0 7", ["10", "7"]),
        (range(11), "7 1 0", ["7", "10"]),
        (range(11), "1 ArrowDown 0", ["1", "0"]),
        (range(11), "1 7 3", ["1"]),
        (range(1, 11), "1 0 1 0", ["10", "10"]),
        (range(-2, 3), "- 2 2", ["-2", "2"]),
        ((0, 10, 20), "2 0 1 0", ["20", "10"]),
        (range(3), "1 2 0", ["1", "2"]),
        (range(3), "1 2 ArrowUp 0", ["1", "0"]),
    ],
)
def test_a_number_chooses_its_own_level_and_a_digit_too_many_chooses_none(review, tab, keys, pressed, chosen):
    rater = tab(review("--input", write_items("a"), "--spec", two_scales(keys)).as_("Ann")).press("n")
    rater.press(*pressed.split())
    assert rater.chosen("first") + rater.chosen("second") == chosen
    rater.press("Enter").shows("#toast", "Saved")
    assert list(map(str, lines_of("items.review.jsonl")[1]["ratings"].values())) == chosen


def test_an_arrow_after_a_click_moves_on_and_changes_no_answer(review, tab, countdown):
    editor = tab(review(countdown).as_("Ann"), "item?id=big")
    editor["#ask-t1 .level"].first.click()
    expect(editor.press("ArrowDown")[".question.current"]).to_have_id("ask-t2")
    editor["#ask-t3 .level"].last.click()
    expect(editor.press("ArrowUp")[".question.current"]).to_have_id("ask-t2")
    assert [editor.chosen(key) for key in ("t1", "t2", "t3")] == [["0"], ["1"], ["1"]]


def test_a_reason_with_no_change_is_never_dropped_silently(review, tab, countdown):
    running = review(countdown).as_("Ann")
    editor = tab(running, "item?id=big")
    editor["#reason"].fill("I checked the source.")
    for keys in (["Enter"], ["Escape", "j"], ["q"]):
        editor.press(*keys).shows("#dock", "A reason is saved only with a change or a decision").is_at("Case big")
    running.colleague("Bo").act("small", decision="sign_off")
    expect(editor.poll().shows("#done", "1 of 6")["#reason"]).to_have_value("I checked the source.")
    editor.press("s").is_at("Case off-topic")["#reason"].fill("Spam.")
    editor.press("Escape", "x", "Enter").shows("#toast", "Excluded")
    reasons = [line.get("reason") for line in lines_of("edition2.review.jsonl")[1:]]
    assert reasons == [None, "I checked the source.", "Spam."]


def test_a_criterion_that_comes_to_apply_is_simply_asked(review, tab):
    running = review("--input", write_items("a"), "--spec", write_spec(EVERY_KIND)).as_("Ann")
    running.act("a", reach="host", clarity=1, effort="easy", sector="health", assets=["data"])
    assert running.act("a", 422, reach="site")["problem"] == "“Guard” applies now. Answer it too."
    rater = tab(running, "item?id=a").type("2").shows("#outcome", "5 of 6 answered", "Still to answer: Guard")
    expect(rater["#ask-guard .wanted"]).to_be_visible()
    expect(rater.press("Enter")[".question.current"]).to_have_id("ask-guard")
    assert "not_applicable" not in rater["#dock"].inner_text()
    rater.type("1\n").shows("#toast", "Reach → site, Guard → weak")


def test_an_empty_multi_select_is_pointed_to(review, tab):
    rater = tab(review("--input", write_items("a"), "--spec", write_spec(EVERY_KIND)).as_("Ann")).press("n")
    rater.type("1322").press("ArrowUp", "ArrowUp").shows("#outcome", "Still to answer: Assets")
    rater.press("Enter").shows("#toast", "Saved", "Still to answer: Assets").shows(".question.current", "none of these")
    expect(rater[".wanted:visible"]).to_have_count(1)
    expect(rater["#ask-assets .wanted"]).to_be_visible()
