"""What the review says is saved, and the ways to take something back."""

import shutil
from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.helpers import FIXTURES, KEYS, NO_SAME_EVENTS, by_id, copy_spec, edit, read, write, write_stories
from tests.news import FERRY, INSULIN
from tests.review.results import unrated_stories
from tests.review.running import but_for_its_time, lines_of

pytestmark = pytest.mark.slow

LOG = "edition2.review.jsonl"


def test_an_edition_is_called_saved_only_while_it_has_everything(review, tab, countdown):
    running = review(countdown, "--spec", spec := copy_spec()).as_("Ann")
    running.act("small", decision="sign_off")
    editor = tab(running).press("w", "Enter").shows(".saved", "edition2.reviewed.json")
    running.colleague("Bo").act("big", decision="retract", reason="A hoax.")
    editor.poll().shows(".outdated", "edition2.reviewed.json", "lacks 1 later act", "again before you publish")
    assert "Saved" not in editor["main"].inner_text()
    editor.press("q").shows("#to-edition", "Out of date").press("w", "Enter").shows(".saved", "reviewed-2.json")
    expect(editor["#outdated"]).to_have_count(0)
    running.undo("small", 1)
    editor.poll().shows(".outdated.alarm", "holds 1 act that is now undone")
    running.undo("small", 1, step="redo")
    editor.poll().shows(".saved", "reviewed-2.json")
    edit(spec / "scoring.toml", "[0, 1, 3, 7]", "[0, 1, 3, 9]")
    editor.poll().shows(".outdated.alarm", "follows rules that have changed")


def test_stopping_says_that_the_last_edition_is_out_of_date(review_process, countdown):
    running = review_process(countdown).as_("Ann")
    running.post("save", name="new")
    running.act("big", decision="retract", reason="A hoax.")
    assert "new.json is out of date. It lacks 1 later act." in " ".join(running.stop().split())


def test_u_discards_only_what_is_unsaved_on_this_screen(review, tab, countdown):
    editor = tab(review(countdown).as_("Ann"), "item?id=big").type("0\nNo.\n").press("s").is_at("Case small")
    editor.type("0").shows("#outcome", "was 1").press("u", "u", "u").shows("#toast", "Nothing is unsaved here")
    assert editor.is_at("Case small").chosen("t1") == ["1"]
    editor.press("t").rule("clock.initial_seconds").fill("600")
    editor.press("Escape", "u", "u")
    expect(editor.rule("clock.initial_seconds")).to_have_value("900")
    expect(editor.press("U").rule("clock.initial_seconds")).to_have_value("600")
    editor.press("q", "u", "w", "u")
    assert [line.get("undoes") for line in lines_of(LOG)[1:]] == [None, None]


def test_an_undo_is_confirmed_first_and_can_be_redone(review, tab, countdown, rescore):
    editor = tab(review(countdown).as_("Ann"), "item?id=big").type("0\nNo.\n").shows("#outcome", "5")
    editor.press("z").shows("#undo-dialog", "Ungoverned system access → 0").press("Escape")
    assert len(lines_of(LOG)) == 2
    editor.press("z", "Enter").shows("#toast", "Undone").shows("#outcome", "9").shows(".undone", "Undone by Ann")
    editor.press("z").shows("#toast", "no act to undo")["#redo"].click()
    editor.press("Enter").shows("#toast", "Redone").shows("#outcome", "5").shows("#done", "1 of 6")
    assert [(line.get("undoes"), line.get("redoes")) for line in lines_of(LOG)[2:]] == [(1, None), (None, 1)]
    assert by_id(rescore(countdown, "--ratings", LOG, status=1))["big"]["calculation"]["total_score"] == 5
    assert "undone" not in rescore.printed


def test_reversing_a_colleagues_step_needs_a_reason(review, tab, countdown):
    ann = review(countdown).as_("Ann")
    ann.act("big", decision="retract", reason="A hoax.")
    bo = ann.colleague("Bo")
    assert "reversing what Ann did" in bo.undo("big", 1, 422, reason=" ")["problem"]
    editor = tab(bo, "item?id=big").press("z", "Enter").shows("#undo-dialog", "since Ann did this")
    editor.type("It is confirmed.\n").shows(".undone", "Undone by Bo: It is confirmed.")
    assert "reversing what Bo did" in ann.undo("big", 1, 422, step="redo")["problem"]
    bo.undo("big", 1, step="redo")
    assert "Retracted by Ann: A hoax." in bo.get("item", id="big")
    ann.undo("big", 1)
    ann.act("big", decision="sign_off")
    ann.undo("big", 1, 409, step="redo")


def test_a_log_with_a_redo_still_opens(rescore):
    result = rescore(
        FIXTURES / "review" / "result.json", "--ratings", FIXTURES / "redo" / "result.review.jsonl", status=1
    )
    [notes] = [each for each in result["provenance"]["items"].values() if "decisions" in each]
    assert [(each["act"], each["by"]["author"]) for each in notes["decisions"]] == [("retract", "desk")]


def test_the_acts_on_a_row_that_has_left_the_input_are_kept(review, run):
    flags = "--input", unrated_stories("flood-1", "flood-2", "other"), "--config", write("c.toml", NO_SAME_EVENTS)
    running = review(*flags).as_("Ann")
    for name in ("flood-1", "other"):
        running.act(name, **dict.fromkeys(KEYS, 1))
    running.act("other", decision="merge", into="flood-1", reason="The same.")
    running.stop()
    log, whole = Path("stories.review.jsonl").read_bytes(), shutil.copy("stories.json", "whole.json")

    unrated_stories("flood-2", "other")
    running = review(*flags).as_("Ann")
    assert "the acts on “flood-1” do not count" in running.get()
    assert "a merge does not count" in running.get("item", id="other")
    running.post("save", name="new")
    expected = run("stories.json", *flags[2:], "--ratings", "stories.review.jsonl", "--offline", "--no-store", status=1)
    assert but_for_its_time(read("new.json")) == but_for_its_time(expected)
    assert (expected["cumulative_points"], "'flood-1' do not count" in run.printed) == (12, True)
    assert "Did you mean" not in run.printed
    running.stop()

    unrated_stories("flood-2")
    running = review(*flags)
    running.post("save", name="none")
    running.stop()
    shutil.copy(whole, "stories.json")
    assert ("2 of 3 done" in review(*flags).get(), Path("stories.review.jsonl").read_bytes()) == (True, log)


def test_a_log_of_other_items_altogether_is_still_refused(review, countdown, run):
    review(countdown).as_("Ann").act("big", t1=0, reason="No.")
    run(unrated_stories("a"), "--ratings", LOG, "--offline", status=1)
    assert "the id 'big' is unknown" in run.printed


def test_a_story_that_nobody_has_rated_has_not_failed(review, tab, run):
    run(unrated_stories("a"), "--offline", "--no-store", status=1)
    editor = tab(review(run.output).as_("Ann"))
    assert editor.texts(".marks") == ["Not rated"]
    for key, words in (
        ("q", "Not rated: 1"),
        ("n", "Not rated. It earns nothing"),
        ("w", "1 story has no full rating"),
    ):
        shown = editor.press(key).shows("main", words)["main"].inner_text()
        assert ("Failed" in shown, "has failed" in shown, "--offline" in shown) == (False, False, False)


def test_an_edition_from_before_a_restart_is_marked_once_it_is_out_of_date(review, countdown):
    running = review(countdown).as_("Ann")
    running.act("small", decision="sign_off")
    running.post("save", name="edition2.reviewed.json")
    running.stop()
    running = review(countdown).as_("Ann")
    assert ("Out of date" in running.get("edition"), "✓ Saved" in running.get("edition")) == (False, False)
    running.act("big", decision="retract", reason="A hoax.")
    running.stop()
    assert "edition2.reviewed.json</code>. It lacks 1 later act." in review(countdown).get("edition")


def test_a_review_of_an_index_resumes_what_it_did_after_its_last_save(review, server, cli):
    cli("run", "--index", "index", "--input", write_stories([FERRY, INSULIN]))
    running = review("index").as_("Ann")
    running.act("insulin", decision="sign_off")
    running.post("save")
    screen = running.get("item", id="insulin")
    assert ("so it cannot be undone" in screen, "undo-dialog" in screen) == (True, False)
    running.act("ferry", decision="retract", reason="A hoax.")
    running.stop()
    running = review("index").as_("Bo")
    assert "Retracted by Ann: A hoax." in running.get("item", id="ferry")
    running.act("insulin", governance_vacuum=2, reason="Nobody oversees it.")
    running.post("save")
    records = by_id(read("index/0003.json"))
    assert (
        records["ferry"]["status"],
        records["insulin"]["assessment"]["amplifiers"]["governance_vacuum"]["score"],
    ) == ("excluded", 2)
    cli("publish", "index", "--site", "site", "--base-url", "https://example.org")
