"""A maintainer's screen, in a real browser."""

import json
import re
import tomllib
from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.helpers import NINTH, append, copy_spec, edit, write

pytestmark = pytest.mark.slow

TOP = "scoring.trifecta_points[3]"
THRESHOLD = "scoring.severity_thresholds."


def saved_config(maintainer, name):
    maintainer["#config-form button.primary"].click()
    maintainer.shows("#toast", "Saved", name)
    return Path(name).read_text("utf-8")


def test_a_weight_shows_what_diff_profile_does_and_saves_the_same_config(review, tab, example, cli):
    maintainer = tab(review(example)).press("t").shows("#effects", "Published profile", "5 claims hold")
    maintainer.rule(TOP).fill("4")
    maintainer.rule("clock.half_scale_points").fill("500")
    write("mine.toml", "scoring.trifecta_points = [0, 1, 3, 4]\nclock.half_scale_points = 500")
    flags = "mine.toml", "--result", example, "--json", "--write", "smallest.toml"
    found = json.loads(cli("diff-profile", *flags, status=1).stdout)
    clock, combinations = found["result"]["clock"], found["combinations"]
    maintainer.shows("#config", "half_scale_points").shows("#effects", "Custom profile", "14:06 →")
    maintainer.shows("#figures", f"{clock['before']['cumulative_points']} → {clock['after']['cumulative_points']}")
    maintainer.shows(
        "#combinations", f"{combinations['score_changed']} change score and {combinations['band_changed']}"
    )
    maintainer.shows(".finding", "A full Trifecta is at least CRITICAL", "t1=1, t2=1, t3=1 and all else 0 scores 4")
    moved = [each["id"] for each in found["result"]["changed"] if each["before"]["band"] != each["after"]["band"]]
    links = maintainer["#moves a"].evaluate_all("all => all.map(each => new URL(each.href).searchParams.get('id'))")
    assert links == moved != []
    assert saved_config(maintainer, "example.rules.toml") == Path("smallest.toml").read_text("utf-8")
    maintainer["#config-form button.primary"].click()
    maintainer.shows("#config-form", "already exists").press("q", "t")
    expect(maintainer.rule(TOP)).to_have_value("4")
    maintainer["#reset"].click()
    maintainer.shows("#effects", "As the rules stand")


def test_an_invalid_value_is_marked_at_its_field(review, tab, example):
    maintainer = tab(review(example), "rules")
    maintainer.rule("clock.initial_seconds").fill("1200")
    for name, text, message in [
        (TOP, "seven", "Write a number"),
        (TOP, "7,5", "Write a number"),
        (TOP, "7.5", "must be a valid integer"),
        (TOP, "2", "must start at 0 and never fall"),
        (THRESHOLD + "NOTABLE", "6", "must rise strictly"),
        ("clock.floor_seconds", "1300", "must be below clock.initial_seconds"),
        ("minimum_relevance_score", "11", "at most 10"),
    ]:
        field = maintainer.rule(name)
        was = field.input_value()
        field.fill(text)
        expect(field).to_have_accessible_description(re.compile(message))
        assert maintainer["[aria-invalid=true]"].evaluate_all("all => all.map(each => each.dataset.rule)") == [name]
        maintainer.shows("#effects", "not valid rules")["#config-form button.primary"].click()
        maintainer.shows("#config-form", "Correct the marked values")
        field.fill(was)
        maintainer.shows("#effects", "The effect")


def test_a_tables_row(review, tab, ssvc):
    maintainer = tab(review(ssvc), "rules")
    expect(maintainer[".rows tbody tr"]).to_have_count(36)
    maintainer.page.get_by_label("Row 17: Public PoC, No, Total, Medium").select_option("Act")
    maintainer.shows("#moves", "cve-2", "Track*", "Act").shows("#combinations", "Of 36 combinations, 1 change decision")
    maintainer.shows("#effects", "calls for Act' is broken", "exploitation=poc, automatable=no")
    config = tomllib.loads(saved_config(maintainer, "ssvc.rules.toml"))
    assert config == {"tables": {"decision": {"overrides": [["poc", "no", "total", "medium", "Act"]]}}}

    maintainer = tab(review("ssvc.json", "--config", "ssvc.rules.toml", "--log", "other.jsonl"), "rules")
    expect(maintainer.rule("tables.decision.rows[16]")).to_have_value("Act")
    maintainer.rule("tables.decision.rows[16]").select_option("Track*")
    maintainer.shows("#effects", "The effect", "Published profile")


def test_a_checklist_has_nothing_to_weigh(review, tab, checklist):
    maintainer = tab(review(checklist), "rules")
    maintainer.shows("#rules", "has no constants", "Points met").shows("#figures", "Average score", "0.5")


def test_it_follows_the_specs_files(review, tab, example):
    spec = copy_spec()
    running = review(example, "--spec", spec).as_("Ann")
    running.act("refund-bot", t1=1, reason="It left its sandbox.")
    maintainer = tab(running, "rules")
    maintainer.rule("clock.initial_seconds").fill("600")
    edit(spec / "scoring.toml", "[0, 1, 3, 7]", "[0, 1, 3, 9]")
    expect(maintainer.poll().rule(TOP)).to_have_value("9")
    expect(maintainer.rule("clock.initial_seconds")).to_have_value("600")
    expect(maintainer.rule("clock.initial_seconds")).to_be_focused()
    maintainer.shows("#config", "9,", "initial_seconds = 600")

    edit(spec / "scoring.toml", '"sum(amplifiers)"', '"sum(amplifers)"')
    maintainer.poll().shows("#faults", "scoring.toml", "amplifers").shows("#done", "1 of 20")
    edit(spec / "scoring.toml", "amplifers", "amplifiers")
    append(spec / "criteria.toml", NINTH)
    maintainer.poll().shows("#effects", "No config can be saved", "criteria.concentration")
    expect(maintainer["#faults"]).to_have_count(0)
    tab(running, "item?id=refund-bot").shows("#ask-t1", "It left its sandbox.").shows("#outcome", "8 of 9 answered")
