"""Corrections of wording within a version."""

import json
import shutil
from pathlib import Path

import pytest

from engine import load_config
from tests.helpers import FIXTURES, append, by_id, copy_spec, edit, read, story, substance, write

FIRST_WORDING = FIXTURES / "v1/countdown-spec"
REWORDINGS = {
    "level": ("criteria.toml", "Software alone.", "No body."),
    "label": ("criteria.toml", "Governance vacuum", "Gaps in oversight"),
    "note": ("criteria.toml", "any machine whose", "every machine whose"),
    "anchor": ("methodology.toml", '"Off topic."', '"Beside the point."'),
}
MORE_THAN_WORDING = {
    "scoring.trifecta_points": ("scoring.toml", "[0, 1, 3, 7]", "[0, 1, 4, 7]"),
    "effective_date": ("methodology.toml", "2026-10-07", "2026-10-08"),
    "criteria.physical_weaponisation.levels": (
        "criteria.toml",
        '"Software alone.",\n    "The system is embodied, for civilian use or under controlled conditions.",',
        '"The system is embodied, for civilian use or under controlled conditions.",\n    "Software alone.",',
    ),
}


def revision_of(result):
    return result["provenance"]["methodology"]["documents"]["methodology.toml"].get("revision", 1)


@pytest.mark.parametrize("part", REWORDINGS)
def test_new_wording_is_released_under_a_higher_revision(cli, part):
    spec, (file, *change) = copy_spec(), REWORDINGS[part]
    before = (spec / "published.json").read_bytes()
    edit(spec / file, *change)
    assert "Only wording differs" in cli("diff-profile", "--spec", spec, status=1).output
    assert "Set revision = 3" in cli("release", "--spec", spec, status=1).output
    edit(spec / "methodology.toml", "revision = 2", "revision = 3")
    assert "countdown 1.0 (revision 3)" in cli("release", "--spec", spec).output
    assert (load_config(spec=spec).profile, (spec / "published-1.0+r2.json").read_bytes()) == ("published", before)


@pytest.mark.parametrize("key", MORE_THAN_WORDING)
def test_a_revision_changes_no_rule(cli, key):
    spec, (file, *change) = copy_spec(), MORE_THAN_WORDING[key]
    edit(spec / file, *change)
    edit(spec / "methodology.toml", "revision = 2", "revision = 3")
    (spec / "examples.toml").unlink()
    assert not json.loads(cli("diff-profile", "--spec", spec, "--json", status=1).stdout)["wording_only"]
    assert f"cannot change {key}. Set a new version." in cli("release", "--spec", spec, status=1).output


def test_a_revision_never_goes_back(cli):
    spec = copy_spec()
    edit(spec / "methodology.toml", "revision = 2", "revision = 1")
    assert "Set revision = 3" in cli("release", "--spec", spec, status=1).output


@pytest.mark.parametrize("earlier", [FIRST_WORDING, "method/published-1.0+r1.json"])
def test_the_shipped_revision_moves_no_score(cli, earlier):
    copy_spec()
    found = json.loads(cli("diff-profile", "--against", earlier, "--json").stdout)
    assert (found["profile"], found["wording_only"], found["combinations"]["score_changed"]) == ("published", True, 0)
    assert {"key": "revision", "kind": "changed", "before": 1, "after": 2} in found["changes"]


def test_an_earlier_result_keeps_its_wording_unless_asked(run, server, rescore, cli):
    old = run([story("a")], "--spec", FIRST_WORDING)
    old["provenance"]["methodology"]["shipped"] = True  # as when that wording was the shipped one
    source = write("old.json", json.dumps(old))
    kept = rescore(source)
    assert "keeps the wording of revision 1" in rescore.printed
    moved = rescore(source, "--spec", "countdown")
    assert "has changed since it was rated" in rescore.printed
    assert (revision_of(kept), revision_of(moved), old["methodology_profile"]) == (1, 2, "published")
    assert substance(kept) == substance(moved) == substance(old)
    cli("report", rescore.output, "--output", "page.html")
    assert "Methodology 1.0 (revision 2)" in Path("page.html").read_text("utf-8")


def test_a_plain_run_rates_again_and_a_sheet_keeps_the_old_ratings(run, server, cli):
    old = run([story("a")], "--spec", FIRST_WORDING)
    cli("report", run.output, "--output", "old.csv")
    server.calls.clear()
    new = run([story("a"), story("b")], "--ratings", "old.csv")
    assert {call.item for call in server.calls if call.stage != "writer"} == {"b"}
    assert by_id(new)["a"]["assessment"] == by_id(old)["a"]["assessment"]
    run([story("a")])
    assert ("a", "scorer") in {(call.item, call.stage) for call in server.calls}


def test_a_result_with_no_copy_of_its_spec_is_read_by_the_last_revision(rescore):
    bare = read(FIXTURES / "v1/countdown-result.json")
    del bare["provenance"]
    assert revision_of(rescore(write("bare.json", json.dumps(bare)))) == 2


def test_a_released_extension_follows_with_one_command(cli):
    Path("mine").mkdir()
    write("mine/methodology.toml", 'format = 1\nkind = "rubric"\nextends = "countdown"\n')
    shutil.copy(FIRST_WORDING / "published.json", "mine")
    assert load_config(spec="mine").profile == "custom"
    cli("release", "--spec", "mine")
    assert load_config(spec="mine").profile == "published"
    append("mine/methodology.toml", "revision = 0")
    assert "revision" in cli("check", "--spec", "mine", status=1).output


def test_a_damaged_record_is_named(cli):
    record = read(FIRST_WORDING / "published.json")
    record["documents"]["scoring.toml"]["clock"]["initial_seconds"] = None
    assert "initial_seconds" in cli("diff-profile", "--against", write("r.json", json.dumps(record)), status=2).output
