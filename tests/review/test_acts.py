"""What the screens say of acts, read without a browser."""

import re
import resource
import shutil
from pathlib import Path

import pytest

from tests.helpers import FIXTURES, KEYS, copy_spec, edit, story, write, write_stories
from tests.review.results import unrated_stories
from tests.review.running import lines_of


@pytest.mark.slow
def test_an_act_that_cannot_be_written_is_not_confirmed(review_process):
    running = review_process("--input", unrated_stories("a")).as_("Ann")
    running.act("a", t1=1)
    log, unlimited = Path("stories.review.jsonl"), resource.RLIM_INFINITY
    before = log.read_bytes()
    resource.prlimit(running.pid, resource.RLIMIT_FSIZE, (len(before) + 20, unlimited))
    assert "cannot be written" in running.act("a", 422, t2=1)["problem"]
    assert (log.read_bytes(), "<b>1</b> of 8" in running.get("item", id="a")) == (before, True)
    resource.prlimit(running.pid, resource.RLIMIT_FSIZE, (unlimited, unlimited))
    running.act("a", t3=1)
    assert [line.get("ratings") for line in lines_of(log)] == [None, {"t1": 1}, {"t3": 1}]
    write(log, before)
    assert "another program has changed it" in running.act("a", 422, t2=1)["problem"]


@pytest.mark.slow
def test_an_input_that_changes_after_its_rating_is_flagged(review):
    running = review("--input", unrated_stories("a", "b")).as_("Ann")
    for name in "ab":
        running.act(name, **dict.fromkeys(KEYS, 1))
    running.stop()
    write_stories([story("a", summary="Another account."), story("b", summary=" A fictional\nagent acted alone.")])
    running = review("--input", "stories.json").as_("Ann")
    assert ("1 of 2 done" in running.get(), "Changed evidence: 1" in running.get()) == (True, True)
    running.act("a", decision="sign_off")
    assert "All done" in running.get()


@pytest.mark.slow
def test_an_edit_of_prose_must_change_it_and_leaves_the_item_to_do(review, countdown):
    running = review(countdown).as_("Ann")
    running.act("big", texts={"writer": {"our_take": "At\n\n9."}})
    running.act("big", 422, texts={"writer": {"our_take": "At\n\n9. "}})
    assert "0 of 6 done" in running.get()


@pytest.mark.slow
def test_an_edit_that_the_spec_comes_to_forbid_is_pointed_out(review, countdown):
    running = review(countdown, "--spec", spec := copy_spec()).as_("Ann")
    running.act("big", texts={"writer": {"headline": "one two three four five six seven eight nine"}})
    edit(spec / "methodology.toml", "<= 12", "<= 8")
    assert "does not fit now" in running.get("item", id="big")


@pytest.mark.slow
def test_a_dispute_is_shown_with_both_answers_until_it_is_signed_off(review):
    shutil.copy(FIXTURES / "events" / "result.json", ".")
    running = review("result.json").as_("Ann")
    assert "Editors disagree: 1" in running.get()
    assert re.search(
        r"on Governance vacuum: desk gave \d, and night gave \d, which stands", running.get("item", id="a")
    )
    running.act("a", decision="sign_off")
    assert "Editors disagree" not in running.get("item", id="a")
