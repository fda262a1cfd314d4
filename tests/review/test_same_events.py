"""A possible duplicate is shown beside its candidates, and one key decides."""

import pytest

from tests.helpers import by_id, read, write_stories
from tests.news import FERRY, INSULIN, OUTLETS


@pytest.fixture
def index(cli, server):
    cli("run", "--index", "index", "--input", write_stories([FERRY, INSULIN, *OUTLETS[:2]]))
    return "index"


@pytest.mark.slow
def test_one_key_merges_and_one_keeps_both(index, review, tab, cli):
    shown = tab(review(index).as_("desk"), "item?id=glut")
    assert shown.texts("#same-event h3") == [OUTLETS[0]["title"], INSULIN["title"]]
    own, other = (side.bounding_box() for side in shown["#same-event article"].all())
    assert own["y"] == other["y"] and own["x"] + own["width"] <= other["x"]
    shown.press("d")
    shown.shows("#toast", "Merged into")
    shown.press("q", "n")
    shown.is_at(OUTLETS[1]["title"])
    assert shown.texts("#same-event h3") == [OUTLETS[1]["title"], INSULIN["title"]]
    shown.press("a")
    shown.shows(".acts", "Kept both")
    assert shown["#same-event"].count() == 0
    shown.press("w")
    shown["#edition-form button"].click()
    shown.shows(".saved", "0002.json")
    assert [each["status"] for each in by_id(read("index/0002.json")).values()].count("excluded") == 1
    cli("publish", index, "--site", "site", "--base-url", "https://example.org")


@pytest.mark.slow
def test_a_merge_of_the_candidate_clears_the_flag_until_it_is_undone(index, review):
    editor = review(index, "--no-open").as_("desk")
    editor.act("insulin", decision="merge", into="glut", reason="Same.")
    assert 'id="same-event"' not in editor.get("item", id="glut") and editor.get().count("Same event?</span>") == 1
    editor.undo("insulin", 1)
    assert 'id="same-event"' in editor.get("item", id="glut") and editor.get().count("Same event?</span>") == 2
    assert "not flagged" in editor.act("ferry", 422, decision="keep_both")["problem"]


def test_a_blind_review_has_no_candidates(index, review):
    assert 'id="same-event"' not in review(index, "--no-open", "--blind").as_("desk").get("item", id="glut")
