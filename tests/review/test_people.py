"""Several people in one running review, each in a browser of their own."""

import re
from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.helpers import KEYS
from tests.review.results import unrated_stories
from tests.review.running import Client, lines_of

pytestmark = pytest.mark.slow

SCREENS = ["", "next", "item?id=a", "item?id=b", "edition", "targets?search=secret", "?search=secret"]


def recorded_responses(rater):
    """Return a list that gets the text of each response that the tab is sent from now on."""
    texts = []

    def relay(route):
        response = route.fetch()
        texts.append(response.text())
        route.fulfill(response=response)

    rater.page.route("**/*", relay)
    rater.page.reload()
    return texts


def test_two_browsers_rate_blind_and_no_response_holds_the_others_answers(review, tab):
    running = review("--input", unrated_stories("a", "b"), "--blind")
    raters = {name: tab(running, apart=True) for name in ("Annika", "Boris")}
    sent = {name: recorded_responses(rater) for name, rater in raters.items()}
    for (name, rater), digits in zip(raters.items(), ("11100000", "00022222"), strict=True):
        rater.shows("#name-dialog", "Who is rating?").type(f"{name}\n").shows("#done", "0 of 2").press("n")
        assert rater.is_at("Case a")[":is(input:checked, .opinions, .acts)"].count() == 0
        rater.type(digits)["#reason"].fill(f"The secret of {name}.")
        rater.press("Enter").is_at("Case b")
    for name, rater in raters.items():
        rater.poll().press("k").shows("#ask-t1", f"The secret of {name}.").page.reload()
        rater.shows("#who", name).shows("#done", "1 of 2").press("w").shows(".acts", name).press("q")
        rater.page.unroute_all(behavior="wait")
    assert (raters["Annika"].press("j", "j", "Enter").chosen("t1"), len(sent["Annika"]) > 10) == (["1"], True)
    for name, other in (("Annika", "Boris"), ("Boris", "Annika")):
        assert (f"secret of {name}" in "".join(sent[name]), other.lower() in "".join(sent[name]).lower()) == (
            True,
            False,
        )
    logs = {name: lines_of(f"stories.blind-{name.lower()}.jsonl")[1:] for name in raters}
    assert {name: [(act["author"], act["ratings"]["t1"]) for act in acts] for name, acts in logs.items()} == {
        "Annika": [("Annika", 1)],
        "Boris": [("Boris", 0)],
    }


@pytest.mark.parametrize("flags", [[], ["--log", "one.jsonl"]])
def test_what_a_blind_rater_is_sent_does_not_depend_on_what_another_has_done(review, flags):
    running = review("--input", unrated_stories("a", "b"), "--blind", *flags).as_("Ann")
    others = [Client(running.address), *([] if flags else [running.colleague("Bo")])]

    def responses():
        return [each.request(path) for each in others for path in (*SCREENS, "pulse")]

    before = responses()
    running.act("a", reason="A secret.", **dict.fromkeys(KEYS, 1))
    assert responses() == before
    assert "A secret." in running.get("item", id="a")


def test_a_blind_log_that_was_chosen_is_its_first_raters_alone(review):
    ann = review("--input", unrated_stories("a"), "--blind", "--log", "one.jsonl").as_("Ann")
    bo = ann.colleague("Bo")
    ann.act("a", reason="A secret.", t1=1)
    assert "secret" not in bo.get("item", id="a")
    assert "no name now" in bo.act("a", 422, t1=0)["problem"]
    assert "start again without --log" in bo.post("name", 422, name="Bo")["problem"]
    assert [act["author"] for act in lines_of("one.jsonl")[1:]] == ["Ann"]


def test_a_name_that_another_blind_rater_has_must_be_given_twice(review, tab):
    running = review("--input", unrated_stories("a"), "--blind").as_("Alex")
    running.act("a", **dict.fromkeys(KEYS, 1))
    other = tab(running, apart=True).type("alex\n").shows("#name-dialog", "Another browser rates as alex")
    other.shows("#done", "0 of 1").press("Enter").shows("#done", "1 of 1")


def test_each_browser_acts_under_its_own_name_and_a_new_start_asks_again(review, tab, countdown):
    running = review(countdown)
    editors = [tab(running, f"item?id={name}", apart=True) for name in ("big", "small")]
    for editor, name in zip(editors, ("Ann", "Bo"), strict=True):
        editor.type(f"{name}\n")
    for editor in editors:
        editor.type("0\nNo.\n").shows("#toast", "Saved")
    editors[0].poll().shows("#done", "2 of 6").shows("#who", "Ann")
    running.stop()
    again = review(countdown, "--port", running.port)
    tab(again)
    editors[1].page.goto(again.address + "item?id=shaky")
    expect(editors[1].shows("#who", "Your name")["#name-form input"]).to_have_value("")
    assert "Give your name" in again.act("shaky", 422, decision="sign_off")["problem"]
    acts = lines_of(Path("edition2.review.jsonl"))[1:]
    assert [(act["id"], act["author"]) for act in acts] == [("big", "Ann"), ("small", "Bo")]


def test_a_tab_never_acts_or_sees_under_a_name_that_another_tab_gave(review, tab):
    running = review("--input", unrated_stories("a"), "--blind").as_("Ann")
    ann = tab(running).press("n").type("11100000")
    running.as_("Bo").act("a", t1=0)
    ann.poll().shows("#name-dialog", "changed this browser’s name to Bo").press("Escape", "Enter")
    ann.shows("#dock", "now has the name Bo").shows("#who", "Ann")
    seen = running.post("preview", author="Ann", address="id=a", version=running.version_of("a"))
    assert (list(seen["parts"]), "now has the name Bo" in seen["parts"]["outcome"]) == (["outcome"], True)
    assert (ann[".opinions"].count(), len(lines_of("stories.blind-bo.jsonl"))) == (0, 2)


def test_the_cookie_is_for_this_review_alone(review):
    running = review("--input", unrated_stories("a")).as_("Ann")
    assert re.search(f"HttpOnly; Path={running.prefix.rstrip('/')};", running.headers["set-cookie"])
