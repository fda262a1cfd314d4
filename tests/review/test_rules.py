"""A maintainer's screen, in a real browser."""

import json
import re
import shutil
import tomllib
from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.helpers import EXAMPLES, NINTH, ROOT, append, copy_spec, edit, write
from tests.review.results import TABLE
from tests.spec.language.rubrics import write_items, write_rows, write_spec

pytestmark = pytest.mark.slow

TOP = "scoring.trifecta_points[3]"
ROW = "tables.decision.(exploitation=poc, automatable=no, technical_impact=total, mission_wellbeing=medium)"
THRESHOLD = "scoring.severity_thresholds."


def saved_config(maintainer, name):
    maintainer["#config-form button.primary"].click()
    maintainer.shows("#toast", "Saved", name)
    return Path(name).read_text("utf-8")


def test_a_weight_shows_what_diff_profile_does_and_saves_the_same_config(review, tab, example, cli):
    maintainer = tab(review(example)).press("t").shows("#effects-side", "Published profile", "5 claims hold")
    maintainer.rule(TOP).fill("4")
    maintainer.rule("clock.half_scale_points").fill("500")
    write("mine.toml", "scoring.trifecta_points = [0, 1, 3, 4]\nclock.half_scale_points = 500")
    flags = "mine.toml", "--result", example, "--json", "--write", "smallest.toml"
    found = json.loads(cli("diff-profile", *flags, status=1).stdout)
    clock, combinations = found["result"]["clock"], found["combinations"]
    maintainer.shows("#config", "half_scale_points").shows("#figures-pane", "Custom profile", "14:06 →")
    maintainer.shows("#figures", f"{clock['before']['cumulative_points']} → {clock['after']['cumulative_points']}")
    maintainer.shows(
        "#combinations", f"{combinations['score_changed']} change score and {combinations['band_changed']}"
    )
    maintainer.shows(".finding", "A full Trifecta is at least CRITICAL", "t1=1, t2=1, t3=1 and all else 0 scores 4")
    moved = [each["id"] for each in found["result"]["changed"] if each["before"]["band"] != each["after"]["band"]]
    links = maintainer["#moves a"].evaluate_all("all => all.map(each => new URL(each.href).searchParams.get('id'))")
    assert links == moved != []
    assert saved_config(maintainer, "example.rules.toml") == Path("smallest.toml").read_text("utf-8")
    expect(maintainer["#config-name"]).to_have_value("example.rules-2.toml")
    maintainer["#config-name"].fill("example.rules.toml")
    maintainer["#config-form button.primary"].click()
    maintainer.shows("#config-form", "already exists").press("q", "t")
    expect(maintainer.rule(TOP)).to_have_value("4")
    maintainer["#discard-edits"].click()
    maintainer.shows("#figures-pane", "As the rules stand")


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
        maintainer.shows("#figures-pane", "not valid rules")["#config-form button.primary"].click()
        maintainer.shows("#config-form", "Correct the marked values")
        field.fill(was)
        maintainer.shows("#figures-pane", "The effect")


def test_a_tables_row(review, tab, ssvc):
    maintainer = tab(review(ssvc), "rules")
    expect(maintainer[".rows tbody tr"]).to_have_count(36)
    maintainer.page.get_by_label("Public PoC, No, Total, Medium").select_option("Act")
    maintainer.shows("#moves", "cve-2", "Track*", "Act").shows("#combinations", "Of 36 combinations, 1 change decision")
    maintainer.shows("#effects", "calls for Act' is broken", "exploitation=poc, automatable=no")
    config = tomllib.loads(saved_config(maintainer, "ssvc.rules.toml"))
    assert config == {"tables": {"decision": {"overrides": [["poc", "no", "total", "medium", "Act"]]}}}

    maintainer = tab(review("ssvc.json", "--config", "ssvc.rules.toml", "--log", "other.jsonl"), "rules")
    expect(maintainer.rule(ROW)).to_have_value("Act")
    maintainer.rule(ROW).select_option("Track*")
    maintainer.shows("#figures-pane", "The effect", "Published profile")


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
    maintainer.shows("#config", "initial_seconds = 600").shows("#baseline", "example.json was made with other rules")

    edit(spec / "scoring.toml", '"sum(amplifiers)"', '"sum(amplifers)"')
    maintainer.poll().shows("#faults", "scoring.toml", "amplifers").shows("#done", "1 of 20")
    edit(spec / "scoring.toml", "amplifers", "amplifiers")
    append(spec / "criteria.toml", NINTH)
    maintainer.poll().shows("#figures", "15:00 → 10:00")
    expect(maintainer["#faults"]).to_have_count(0)
    tab(running, "item?id=refund-bot").shows("#ask-t1", "It left its sandbox.").shows("#outcome", "8 of 9 answered")


HOST_HIGH = "tables.action.(reach=host, harm=high)"


@pytest.fixture
def triage(run):
    rows = write_rows("a,host,high", "b,host,high", "c,site,low", header="id,reach,harm")
    run(write_items("a", "b", "c"), "--spec", write_spec(TABLE), "--ratings", rows, "--offline")
    return run.output


def test_an_edit_stays_with_its_row_and_says_when_that_is_gone(review, tab, triage):
    maintainer = tab(review(triage, "--spec", "spec.toml"), "rules")
    maintainer.rule(HOST_HIGH).select_option("now")
    maintainer["#config-name"].fill("mine.toml")
    maintainer.shows("#effects", "Compared with the rules of this review: spec.toml as its files now stand")
    assert maintainer.texts("#figures div")[1:] == ["Changes of quality0", "Changes of action2", "Changes of score0"]

    edit("spec.toml", '    ["site", "high", "now"],\n', "")
    edit("spec.toml", "rows = [\n", 'rows = [\n    ["site", "high", "now"],\n')
    maintainer.poll().shows(".rows tbody tr:first-child", "site")
    assert maintainer[".rows select"].evaluate_all("all => all.map(each => each.value)") == [
        "now",
        "wait",
        "now",
        "soon",
    ]
    config = tomllib.loads(saved_config(maintainer, "mine.toml"))
    assert config == {"tables": {"action": {"overrides": [["host", "high", "now"]]}}}
    maintainer.shows("#command", "rubricate rescore", "--spec spec.toml --config", "mine.toml --output")

    edit("spec.toml", '["host", "low", "wait"],\n    ["host", "high", "soon"],', '["host", "*", "wait"],')
    maintainer.poll().shows("#lapsed", "no longer fit", "Action: host, high → now").shows(
        "#figures-pane", "As the rules stand"
    )
    assert maintainer["#config-saved, .rule.changed"].count() == 0
    maintainer["#forget-lapsed"].click()
    expect(maintainer["#lapsed"]).to_be_hidden()


def test_a_row_that_an_override_covers_shows_no_outcome_of_its_own(review, tab, triage):
    edit("spec.toml", '["host", "low", "wait"],\n    ["host", "high", "soon"],', '["host", "*", "wait"],')
    config = write("c.toml", 'tables.action.overrides = [["*", "high", "now"]]')
    maintainer = tab(review(triage, "--spec", "spec.toml", "--config", config), "rules")
    notes = ".rows small:not(.was)"
    used_in_part, unused = (
        "In part, an override gives now for any, High.",
        "Not used. An override gives now for any, High.",
    )
    assert [each.lower() for each in maintainer.texts(notes)] == [
        used_in_part.lower(),
        "",
        unused.lower(),
        "an override",
    ]
    assert [each.is_visible() for each in maintainer[".rows select"].all()] == [True, True, False, True]
    maintainer.rule("tables.action.(reach=*, harm=high)").select_option("soon")
    maintainer.shows(".rows tr:has(.unused)", "An override gives soon")


def test_no_config_is_saved_that_could_differ_from_the_screen(review, example):
    running = review(example, "--spec", spec := copy_spec())
    assert "nothing to save" in running.post("config", 422, name="c", fields={})["problem"]
    edit(spec / "criteria.toml", "Each action waits", "Every action waits")
    fields = {"clock.initial_seconds": "600"}
    assert "have just changed" in running.post("config", 409, name="c", fields=fields, version=0)["problem"]
    running.post("config", name="c", fields=fields, version=1)
    assert tomllib.loads(Path("c.toml").read_text("utf-8")) == {"clock": {"initial_seconds": 600}}
    edit(spec / "scoring.toml", "sum(amplifiers)", "sum(amplifers)")
    assert "this command gives" not in running.get("rules") + str(running.post("trial", fields=fields, version=1))
    assert "have a fault" in running.post("config", 422, name="d", fields=fields, version=1)["problem"]


@pytest.mark.parametrize("viewport", [{"width": 1280, "height": 700}, {"width": 360, "height": 700}])
def test_the_effect_and_a_broken_file_stay_in_view_and_so_does_every_input(review, tab, ssvc, viewport):
    spec = shutil.copytree(ROOT / "spec" / "ssvc", "mine")
    maintainer = tab(review(ssvc, "--spec", spec), "rules", viewport=viewport)
    maintainer.rule(ROW).select_option("Act")
    append(Path(spec, "methodology.toml"), "[broken")
    maintainer.poll().shows("#faults", "methodology.toml").shows("#figures", "Changes of decision")
    is_seen = """each => {
        const { left, right, top, height } = each.getBoundingClientRect();
        return [left + 2, right - 2].every(x => each.contains(document.elementFromPoint(x, top + height / 2)));
    }"""
    for row in (0, 16, 35):
        cells = maintainer[".rows tbody tr"].nth(row).locator("td")
        cells.first.evaluate("each => each.scrollIntoView({ block: 'center' })")
        assert [each.evaluate(is_seen) for each in (*cells.all(), maintainer["#faults"], maintainer["#figures"])] == [
            True
        ] * 7


@pytest.mark.parametrize(
    ("spec", "label"),
    [
        ("countdown", "If Trifecta active is 3"),
        ("cvss31", "If Privileges Required is High"),
        (EXAMPLES / "methods" / "amstar2.toml", "Entry 1"),
    ],
)
def test_every_label_is_in_words(review, spec, label):
    labels = re.findall(
        "<label for[^>]*>(.*?)</label>", review("--input", write("e.json", "[]"), "--spec", spec).get("rules")
    )
    assert label in labels
    assert [each for each in labels if len(each) < 2 or re.search(r"[\[{_]", each)] == []


def test_diff_profile_takes_the_spec_from_the_result(cli, ssvc, triage):
    config = write("c.toml", 'tables.decision.overrides = [["poc", "no", "total", "medium", "Act"]]')
    assert "would change: 1 of 3" in cli("diff-profile", config, "--result", ssvc, status=1).output
    Path("spec.toml").unlink()
    config = write("d.toml", 'tables.action.overrides = [["host", "high", "now"]]')
    assert "would change: 2 of 3" in cli("diff-profile", config, "--result", triage, status=1).output
