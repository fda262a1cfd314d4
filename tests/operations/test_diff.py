import json
import subprocess
import tomllib
from collections import Counter
from itertools import product
from pathlib import Path

import pytest

from engine import load_config, scoring
from tests.helpers import EXAMPLES, NINTH, ROOT, append, copy_spec, edit, example_run, write
from tests.manual import Reader

HEAVIER = EXAMPLES / "profiles/heavier-pairs.toml"
FLOORED = EXAMPLES / "profiles/floored-clock.toml"


@pytest.fixture
def diff(cli):
    return lambda *flags, status=1: json.loads(cli("diff-profile", *flags, "--json", status=status).stdout)


def kinds(changes):
    return {change["key"]: change["kind"] for change in changes}


def test_counts_match_an_independent_loop(diff, cli):
    def band(score, top):
        names = ["NO_MOVEMENT", "CANARY", "NOTABLE", "SIGNIFICANT", "CRITICAL", "EXISTENTIAL"]
        return names[sum(score >= lowest for lowest in (1, 3, 5, 7, top))]

    pairs = [
        ([0, 1, 3, 7][sum(checks)] + sum(rest), [0, 1, 4, 6][sum(checks)] + sum(rest))
        for checks in product((0, 1), repeat=3)
        for rest in product((0, 1, 2), repeat=5)
    ]
    moves = Counter((band(old, 13), band(new, 11)) for old, new in pairs)
    found = diff(HEAVIER)["combinations"]
    assert (found["total"], found["score_changed"]) == (len(pairs), sum(old != new for old, new in pairs))
    assert found["band_changed"] == sum(amount for (old, new), amount in moves.items() if old != new)
    assert {(old, new): n for old, row in found["bands"].items() for new, n in row.items() if n} == moves
    assert "scoring.trifecta_points: [0, 1, 3, 7] → [0, 1, 4, 6]" in cli("diff-profile", HEAVIER, status=1).output


def test_the_floored_calibration(diff):
    config = load_config(FLOORED)
    step = scoring.calculate_score(
        {c.key: 0 for c in config.scoring.criteria} | {"t1": 1, "t2": 1, "t3": 1, "governance_vacuum": 2},
        config.scoring,
        config.clock,
        cumulative_points=191,
    )["clock"]
    times = [
        scoring.remaining_seconds(113, config.clock),
        step["remaining_seconds_before"],
        step["remaining_seconds_after"],
    ]
    assert [scoring.format_remaining_time(time) for time in times] == ["14:01", "13:23", "13:19"]
    assert round(step["delta_seconds"], 3) == 4.249
    found = diff(FLOORED)
    assert (found["profile"], kinds(found["changes"])) == ("custom", {"clock.floor_seconds": "changed"})


def test_layout_settings_and_prompts_leave_the_profile_alone(cli, diff):
    cli("init", "mine")
    edit("mine/scoring.toml", '"sum(trifecta)"', '"( sum( trifecta ) )"  # a comment')
    edit("mine/scoring.toml", "900.0", "900")
    edit("mine/criteria.toml", '"Software alone."', '"""Software\n   alone."""')
    append("mine/prompts/writer.md.j2", "Be brief.")
    found = diff(write("c.toml", "write_reports = false\n[scorer]\nmodel = 'x'"), "--spec", "mine", status=0)
    assert found["changes"] == []
    assert set(kinds(found["other_changes"])) == {"write_reports", "scorer.model", "templates.writer.md.j2"}


def test_edits_in_the_spec_are_custom(cli, diff):
    spec = copy_spec()
    append(spec / "criteria.toml", NINTH)
    edit(spec / "criteria.toml", "Software alone.", "No body.")
    edit(spec / "criteria.toml", "amplifiers.governance_vacuum]", "amplifiers.oversight]")
    edit(spec / "methodology.toml", "raw_source_total >=", "total_score >=")
    assert kinds(diff("--spec", spec)["changes"]) == {
        "criteria.concentration": "added",
        "criteria.oversight": "added",
        "criteria.governance_vacuum": "removed",
        "criteria.physical_weaponisation.levels": "reworded",
        "stages.writer.when": "changed",
    }
    assert "+ No body." in cli("diff-profile", "--spec", spec, status=1).output
    assert "cannot change" in cli("diff-profile", "--spec", spec, "--write", "w.toml", status=2).output


def test_write_saves_the_smallest_config(diff):
    wordy = write("c.toml", "minimum_report_score = 2\nwrite_reports = false\n" + HEAVIER.read_text())
    diff(wordy, "--write", "small.toml")
    assert tomllib.loads(Path("small.toml").read_text()) == tomllib.loads(HEAVIER.read_text())
    assert diff("small.toml", "--against", wordy)["changes"] == []
    assert len(diff(FLOORED, "--against", HEAVIER)["changes"]) == 3


def test_the_effect_on_a_result(run, diff, cli):
    example_run(run, config="[clock]\ninitial_evidence_points = 100")
    effect = diff(HEAVIER, "--result", run.output)["result"]
    moved = {change["id"]: (change["before"]["score"], change["after"]["score"]) for change in effect["changed"]}
    assert (len(moved), moved["calendar-leak"], moved["refund-bot"]) == (8, (7, 6), (3, 4))
    assert [reading["cumulative_points"] for reading in effect["clock"].values()] == [189, 189]
    assert "Clock: 13:09 (189 points) → 13:09" in cli("diff-profile", HEAVIER, "--result", run.output, status=1).output


@pytest.mark.slow
def test_the_launcher_and_its_exit_status():
    launcher = ROOT / "tools/diff-profile"
    statuses = [subprocess.run([launcher, *arguments]).returncode for arguments in ([], [HEAVIER], ["absent.toml"])]
    assert statuses == [0, 1, 2]


def test_new_rules_need_a_new_version(cli):
    spec = copy_spec()
    append(spec / "criteria.toml", NINTH)
    assert "Set a new version" in cli("release", "--spec", spec, status=1).output


@pytest.mark.slow
def test_the_manual_releases_a_copy_with_one_more_criterion():
    Reader().follow(ROOT / "docs/versions.md")
    released = load_config(spec="my-index")
    assert (released.profile, released.spec.about.version, released.scoring.maximum) == ("published", "1.1", 19)
    assert Path("my-index/published-1.0.json").read_bytes() == (ROOT / "spec/countdown/published.json").read_bytes()


def test_a_longer_list_of_shown_fields_is_printed_as_a_rewording(cli):
    text = 'format = 2\ntitle = "T"\nitems.show = {}\ncriteria.a.levels = ["x", "y"]'
    before, after = write("a.toml", text.format(["text"])), write("b.toml", text.format(["text", "topic"]))
    assert "items.shown: reworded" in cli("diff-profile", "--spec", after, "--against", before, status=1).stdout
