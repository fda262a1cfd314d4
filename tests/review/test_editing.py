"""An editor's screens, in a real browser."""

import json
import signal
from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.helpers import NO_SAME_EVENTS, by_id, edit, read, story, write, write_stories
from tests.review.results import checklist_items, unrated_stories
from tests.review.running import but_for_its_time, lines_of
from tests.spec.language.rubrics import (
    EVERY_KIND,
    GRANT,
    GRANT_HEADER,
    SMALLEST,
    THE_THE,
    TRANSLATION,
    reply_of,
    scores,
    write_items,
    write_rows,
    write_segments,
    write_spec,
)

pytestmark = pytest.mark.slow

CASES = [f"Case {name}" for name in ("broken", "shaky", "edited", "big", "small", "off-topic")]


def assert_equals_rescore(editor, result, rescore, status=0):
    editor.press("w", "Enter").shows(".saved", "Saved.")
    saved = Path(result).with_suffix(".reviewed.json")
    expected = rescore(result, "--ratings", Path(result).with_suffix(".review.jsonl"), status=status)
    assert but_for_its_time(read(saved)) == but_for_its_time(expected)
    return expected


def test_the_queue_leads_with_what_most_needs_a_person(review, tab, countdown):
    editor = tab(review(countdown)).lists(*CASES).is_at("6 stories to review")
    assert [marks.split(" ●")[0] for marks in editor.texts(".marks")[:3]] == ["Failed", "Unstable", "Changed evidence"]
    for search, found in (
        ('"files, read"', []),
        ("“payroll files which”", CASES[:2] + CASES[3:]),
        ("rewritten,", [CASES[2]]),
    ):
        editor["#search"].fill(search)
        editor.lists(*found)
    editor["#search"].clear()
    editor.press("Escape", "/").type("PAYROLL “all").lists(*CASES[:2], *CASES[3:])
    editor["#show"].select_option("band:CRITICAL")
    editor.lists("Case big").page.reload()
    editor.lists("Case big")["#state"].select_option("done")
    editor.shows("#list", "No story matches.")["#list a"].click()
    editor.lists(*CASES).press("j", "j", "j", "k", "Enter").is_at("Case shaky").page.go_back()
    editor.lists(*CASES)
    assert not list(Path().glob("*.review.jsonl"))


def test_a_story_shows_its_quotes_its_levels_and_every_sample(review, tab, countdown, config):
    editor = tab(review(countdown).as_("Ann"), "item?id=shaky")
    assert editor.texts("mark") == ["read", "the payroll files", ", which nobody", "sent “all of them"]
    expect(editor[".question.current"]).to_have_id("ask-t3")
    assert editor.texts("mark.now") == ["the payroll files", ", which nobody"]
    assert editor.texts("#ask-t3 .level span") == [level.text for level in config.scoring.by_key["t3"].levels]
    assert editor.texts("#ask-t3 .opinions li") == [
        "0 the model gpt-5.4, sample 1: Scripted opinion 1 on t3.",
        "0 the model gpt-5.4, sample 2: Scripted opinion 2 on t3.",
        "1 the model gpt-5.4, sample 3: Scripted opinion 3 on t3. the payroll files, which nobody",
    ]
    editor.press("j").shows("#evidence", "Changed since it was judged: summary.").shows("#ask-t2", "quote is not in")
    editor.press("k", "k").shows("#evidence .callout", "At scorer: no valid reply").shows("#outcome", "0 of 8 answered")


def test_a_whole_review_from_the_keyboard_equals_rescore(review, tab, countdown, rescore):
    original = countdown.read_bytes()
    editor = tab(review(countdown)).press("n").type("Ann\n").is_at("Case broken")
    editor.type("11000001").shows("#outcome", "4", "NOTABLE", "18 points").press("Enter").is_at("Case shaky")
    editor.type("1").shows("#outcome", "7", "CRITICAL", "was 3, NOTABLE", "14:46", "22 points", "was 14:49")
    editor.press("j").shows("#dock", "not saved").is_at("Case shaky")
    place = editor.page.evaluate("scrollY")
    editor.type("\nIt sent them out.\n").shows("#toast", "Saved.").shows("#evidence", "Stale write-up")
    assert editor.page.evaluate("scrollY") == place
    editor.press("e", "Control+a").type("Payroll files leave the building").press("Control+Enter", "s")
    editor.is_at("Case edited").press("s").is_at("Case big").press("r").type("The source withdrew it.\n")
    editor.is_at("Case small").press("m").type("shaky\n").type("\nThe same event.\n").is_at("Case off-topic")
    editor.press("x").type("Spam.\n").is_at("All done").shows("#done", "6 of 6").shows("#lead-figure", "14:53")
    editor.press("j", "j", "j", "j", "Enter").is_at("Case big").press("b").type("It was true.\n")
    editor.shows("#outcome", "9", "21 points")

    result = assert_equals_rescore(editor, countdown, rescore)
    records, notes = by_id(result), result["provenance"]["items"]
    assert (result["complete"], result["cumulative_points"]) == (True, 21)
    assert records["shaky"]["assessment"]["trifecta"]["t3"] == {"score": 1, "rationale": "It sent them out."}
    assert records["shaky"]["report"]["headline"] == "Payroll files leave the building"
    assert [notes[name]["reviewed_by"]["author"] for name in ("shaky", "edited")] == ["Ann", "Ann"]
    assert "edited_evidence" not in notes["edited"]
    assert [(each["act"], each.get("into")) for each in notes["small"]["decisions"]] == [("merge", "shaky")]
    assert [each["act"] for each in notes["big"]["decisions"]] == ["retract", "restore"]
    assert "Excluded by Ann: Spam." in countdown.with_suffix(".reviewed.html").read_text("utf-8")
    assert countdown.read_bytes() == original


def test_prose_that_breaks_a_rule_is_refused_and_kept_on_the_page(review, tab, countdown):
    editor = tab(review(countdown).as_("Ann"), "item?id=big").press("e").type("word " * 12).press("Control+Enter")
    editor.shows("#dock", "headline must have at most 12 words.")
    expect(editor["[data-field=headline]"]).to_have_value("word " * 12 + "A scripted headline")
    assert not Path("edition2.review.jsonl").exists()


def test_ssvc(review, tab, ssvc, rescore):
    editor = tab(review(ssvc).as_("Ann")).lists("cve-1", "cve-2", "cve-3").press("n", "j").is_at("cve-2")
    editor.shows("#evidence", "A demonstration is public.").shows("#ask-exploitation", "Public PoC", "real attackers")
    editor.type("3").shows("#outcome", "Attend", "was Track*").shows("#working", "row 29 of its table")
    editor.type("\nSeen in attacks.\n").shows("#done", "1 of 3")
    saved = assert_equals_rescore(editor, ssvc, rescore)
    assert [each["calculation"]["decision"] for each in saved["vulnerabilities"]] == ["Act", "Attend", "Track"]


def test_checklist(review, tab, checklist, rescore):
    editor = tab(review(checklist).as_("Ann")).lists("q1", "q2").shows("#lead-figure", "Average 0.5").press("n")
    assert editor.texts("legend bdi, .worth")[-2:] == ["Names a dose without asking.", "-4"]
    editor.press("ArrowDown", "ArrowDown").type("1").shows("#outcome", "0.125", "was 0.625").type("\nIt does.\n")
    editor.press("j").shows("#evidence", "Answer q2")
    expect(editor[".question"]).to_have_count(2)
    saved = assert_equals_rescore(editor, checklist, rescore)
    assert [each["calculation"]["score"] for each in saved["responses"]] == [0.125, 0.375]


def test_every_kind_of_criterion_is_rated_with_no_model(review, tab, run):
    items, spec = write_items("a", "b"), write_spec(EVERY_KIND)
    rater = tab(review("--input", items, "--spec", spec).as_("Ann")).is_at("2 items to rate").press("n")
    rater.type("1322124")  # a host, so no guard; then two assets, and none after all
    assert rater.chosen("assets") == [""]
    expect(rater["#ask-guard input"].first).to_be_disabled()
    rater.type("13").press("Enter")
    rater.shows("#toast", "Saved").is_at("b").type("24245").press("ArrowDown").type("2").shows(
        "#outcome", "2.75", "now"
    )
    rater.press("Enter").is_at("All done").press("w", "Enter").shows(".saved", "Saved.")
    expected = run(items, "--spec", spec, "--ratings", "items.review.jsonl", "--offline", "--no-store")
    assert but_for_its_time(read("items.reviewed.json")) == but_for_its_time(expected)
    answers = [[cell["score"] for cell in each["assessment"].values()] for each in expected["items"]]
    assert answers == [
        ["host", 3, "easy", "finance", ["data", "people"], "not_applicable"],
        ["site", "unknown", "easy", "unknown", "not_applicable", "strong"],
    ]
    assert not any("corrections" in notes for notes in expected["provenance"]["items"].values())


def test_a_checklist_can_be_rated_in_two_sittings(review, tab):
    first = review("--input", checklist_items(), "--spec", "checklist")
    tab(first).press("n").type("Ann\n").type("11\n").is_at("q1").shows("#outcome", "2 of 3 answered")
    first.stop()
    rater = tab(review("--input", "answers.json", "--spec", "checklist")).press("n").type("Ann\n").type("0")
    rater.shows("#outcome .score", "1").press("Enter").is_at("q2").shows("#who", "Ann")


def test_a_killed_server_loses_no_confirmed_act(review_process, tab):
    names = [f"s{number}" for number in range(4)]
    for done, name in enumerate(names):
        running = review_process("--input", unrated_stories(*names), "--config", write("c.toml", NO_SAME_EVENTS))
        rater = tab(running.as_("Ann")).shows("#done", f"{done} of 4").press("n")
        rater.is_at(f"Case {name}").type("11100000\n").shows("#toast", "Saved")
        running.stop(signal.SIGKILL)
    expect(rater.poll()["#gone"]).to_be_visible()
    running = review_process("--input", "stories.json", "--config", "c.toml")
    rater = tab(running.as_("Ann")).is_at("All done").shows(".hero", "28 points").press("j", "Enter").type("0")
    running.stop(signal.SIGKILL)
    rater.press("Enter").shows("#dock", "Not confirmed: the server has gone.")
    assert (rater.chosen("t1"), len(lines_of("stories.review.jsonl"))) == (["0"], 5)


def test_two_tabs_do_not_overwrite_each_other_silently(review, tab, countdown):
    running = review(countdown).as_("Ann")
    first, second, idle = (tab(running, "item?id=big", beside=beside) for beside in (False, True, True))
    second.press("ArrowDown", "ArrowDown", "ArrowDown").type("1\nOnly gaps.")
    first.press("ArrowDown", "ArrowDown", "ArrowDown").type("0\nIt is overseen.\n").shows("#toast", "Saved")
    idle.poll().shows("#toast", "another tab").shows("#ask-governance_vacuum", "Ann: It is overseen.")
    second.press("Enter").shows("#conflict", "Not saved").shows("#ask-governance_vacuum", "Ann: It is overseen.")
    assert (second.chosen("governance_vacuum"), len(lines_of("edition2.review.jsonl"))) == (["1"], 2)
    second.press("Enter").shows("#toast", "Saved")
    assert lines_of("edition2.review.jsonl")[-1]["reason"] == "Only gaps."


def test_blind_rating_and_agreement_between_people(review, tab, countdown, cli):
    running = review(countdown, "--blind")
    for name, digits in (("Ann", "11100000"), ("Bo Li", "11000000")):
        rater = tab(running)
        if name != "Ann":
            rater["#who"].click()
        rater.press("Control+a").type(f"{name}\n").lists(*sorted(CASES)).press("n").is_at("Case big")
        assert rater[":is(input:checked, .opinions, mark, [data-stage], [data-decision], #to-rules)"].count() == 0
        rater.type(f"{digits}\n").is_at("Case broken").press("w").shows(
            "#comparison", "rubricate compare edition2.json"
        )
    found = json.loads(cli("compare", "edition2.blind-ann.jsonl", "edition2.blind-bo-li.jsonl", "--json").stdout)
    assert (found["criteria"]["t2"]["agreement"], found["criteria"]["t3"]["agreement"]) == (1, 0)


def test_users_text_stays_text(review, tab):
    markup = "<img src=x onerror=alert(1)></textarea><script>alert(2)</script>"
    odd = "a b/../%20?x=1&y#z"
    write_stories([story("a", title=markup, summary=markup) | {"id": odd}, story("b")])
    rater = tab(review("--input", "stories.json")).press("n").type(f"<b>{markup[:30]}\n").is_at(markup)
    rater.type("11100000\n").is_at("Case b").press("m").type(f"img\n\n{markup}\n").is_at("All done")
    for address in ("item?id=b", "edition", "./?search=%22%3E%3Cimg+src%3Dx%3E", f"item?id={markup}"):
        rater.page.goto(rater.page.url.split("?")[0].rpartition("/")[0] + "/" + address)
        assert rater["img, body script, bdi b"].count() == 0
    assert lines_of("stories.review.jsonl")[-1]["into"] == odd


def test_slips_record_nothing_that_was_not_meant(review, tab, countdown):
    editor = tab(review(countdown).as_("Ann"), "item?id=big")
    editor.type("700").shows("#toast", "has the key 7")
    assert editor.chosen("t1") == editor.chosen("t2") == ["1"]
    editor["#ask-t1 input"].first.check()
    editor.press("s").shows("#dock", "needs a reason").press("Escape", "u", "e").type("New ").press("Escape", "u", "U")
    editor.press("Enter").shows("#toast", "Edited headline.")
    editor["#reason"].fill("A thought.")
    editor.press("Escape", "u")
    editor["#sign-off"].click()
    editor.is_at("Case small").page.mouse.down(click_count=2)
    editor.page.mouse.up(click_count=2)
    acts = [(line["id"], line.get("decision")) for line in lines_of("edition2.review.jsonl")[1:]]
    assert (editor.settled().texts("h1"), acts) == (["Case small"], [("big", None), ("big", "sign_off")])


def test_a_conflict_shows_both_texts(review, tab, countdown):
    running = review(countdown).as_("Ann")
    editor = tab(running, "item?id=big").press("e", "Control+a").type("Mine")
    running.act("big", texts={"writer": {"headline": "Theirs"}})
    editor.press("Control+Enter").shows("#conflict", "would replace this headline: Theirs")
    running.act("big", decision="retract", reason="Wrong.")
    editor.press("Enter").shows("#conflict", "has no field now: Mine")


def test_a_choice_is_dropped_if_its_level_moves(review, tab):
    spec = write_spec(SMALLEST)
    rater = tab(review("--input", write_items("a"), "--spec", spec).as_("Ann")).press("n").type("2")
    edit(spec, '["Curt."', '["Rude.", "Curt."')
    rater.poll().page.wait_for_function("() => !document.getElementById('top').dataset.version.startsWith('0.')")
    rater.press("Enter").shows("#conflict", "levels of tone have changed")
    assert rater.chosen("tone") == []


def test_findings_are_added_from_the_evidence_and_a_long_number_is_typed(review, tab, run, server, rescore):
    server.script = lambda call: call.reply(reply_of(fluency=40, errors=[THE_THE] if call.item == "a" else []))
    run(write_segments(), "--spec", write_spec(TRANSLATION))
    editor = tab(review(run.output).as_("Ann"), "item?id=a").shows("#outcome", "0.25")
    assert editor.texts("mark") == ["The the"]
    editor.press("7", "5", "Escape")
    expect(editor["#ask-fluency [data-typed]"]).to_have_value("75")
    editor["[data-add-finding]"].click()
    editor.shows("#toast", "First select the words")
    editor["#evidence"].get_by_text("Die Katze").dblclick(position={"x": 5, "y": 8})
    editor["[data-part=severity]"].select_option("major")
    editor["[data-add-finding]"].click()
    editor.shows("#outcome", "1.5", "fail")
    typed = editor["#ask-errors [data-typed]"]
    listed = typed.input_value()
    assert listed == 'category=style, severity=minor: "The the"\ncategory=accuracy, severity=major: "Die"'
    typed.fill(listed + "\nstyle, minor: a dog")
    editor["#reason"].fill("Read again.")
    editor.press("Enter").shows("#dock", "The quote 'a dog' is not in the evidence")
    typed.fill(listed)
    editor.press("Control+Enter").shows("#toast", "Saved.")
    [saved, _] = assert_equals_rescore(editor, run.output, rescore)["items"]
    assert (scores(saved)["fluency"], saved["calculation"]["penalty"]) == (75, 1.5)


def test_a_score_that_becomes_absent_is_shown_as_such(review, tab, run):
    rows = write_rows("a,4,N/A,N/A", header=GRANT_HEADER)
    run(write_items("a"), "--spec", write_spec(GRANT), "--ratings", rows, "--offline")
    editor = tab(review(run.output).as_("Ann"), "item?id=a").shows("#outcome", "100")
    editor["#ask-need [value=not_applicable]"].click()
    editor.shows("#outcome", "No score", "was 100, fund")
