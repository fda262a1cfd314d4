import re

import pytest
from jsonschema import Draft202012Validator
from referencing import Registry, Resource

from engine import RubricateError, load_config
from tests.helpers import NINTH, POSTMORTEM, ROOT, append, copy_spec, edit, postmortem_run, read, stories, write
from tools.generate import generated_files


def test_a_ninth_criterion_is_one_edit(run, server):
    spec = copy_spec()
    append(spec / "criteria.toml", NINTH)
    result = run(stories(1), "--spec", spec)
    scorer = next(call for call in server.calls if call.stage == "scorer")
    assert "concentration" in scorer.schema["properties"]["amplifiers"]["required"]
    assert "- 2: One party holds it." in scorer.body["instructions"]
    [record] = result["stories"]
    amplifiers = record["assessment"]["amplifiers"]
    assert record["calculation"]["amplifier_points"] == sum(rating["score"] for rating in amplifiers.values())
    assert (len(amplifiers), record["calculation"]["max_score"], result["methodology_profile"]) == (6, 19, "custom")


@pytest.mark.slow
def test_the_engine_knows_no_methodology():
    words = "trifecta|amplifier|skynet|countdown|canary|notable|significant|critical|existential|no_movement"
    words += "|toxicity|welfare|swarm|aeon|sse_|relevance|scorer|\\bstory|\\bstories|postmortem"
    sources = [path for path in (ROOT / "engine").rglob("*") if path.is_file() and path.suffix != ".pyc"]
    found = {path.name: re.findall(words, path.read_text("utf-8"), re.IGNORECASE) for path in sources}
    assert len(found) > 20
    assert {name: hits for name, hits in found.items() if hits} == {}


def test_generated_files_are_current():
    stale = [path.name for path, text in generated_files().items() if path.read_text("utf-8") != text]
    assert not stale, "run: uv run python -m tools.generate"


def test_the_shipped_config_shows_every_default_and_masks_nothing(config):
    shipped = (ROOT / "config.toml").read_text("utf-8")
    live = write("live.toml", re.sub(r"^# (?=\w+ = )", "", shipped, flags=re.MULTILINE))
    assert load_config(live).values == config.values
    spec = copy_spec()
    edit(spec / "scoring.toml", "[0, 1, 3, 7]", "[0, 1, 4, 7]")
    assert load_config(ROOT / "config.toml", spec=spec).values["scoring"]["trifecta_points"] == [0, 1, 4, 7]
    notices = []
    load_config(live, spec=spec, notice=notices.append)
    assert ["hides the spec's edit" in text for text in notices] == [True]


@pytest.mark.parametrize(
    ("settings", "profile"),
    [
        ("write_reports = false\n[scorer]\nmodel = 'x'\n[clock]\ninitial_evidence_points = 9", "published"),
        ("[clock]\ninitial_seconds = 900", "published"),
        ("minimum_report_score = 3", "custom"),
        ("minimum_relevance_score = 5", "custom"),
        ("[scoring.severity_thresholds]\nEXISTENTIAL = 99", "custom"),
        ("[clock]\nhalf_scale_points = 500", "custom"),
    ],
)
def test_profile(settings, profile):
    assert load_config(write("c.toml", settings)).profile == profile


@pytest.mark.parametrize(
    ("settings", "complaint"),
    [
        ("write_report = false", "Did you mean 'write_reports'?"),
        ("write_reports = 1", "write_reports must be a valid boolean"),
        ("minimum_relevance_score = 11", "at most 10"),
        ("scorer = 3", "scorer must be an object"),
        ("[writer]\nweb_search = true", "writer.web_search is unknown"),
        ("[scorer]\nreasoning_effort = 'hi'", "must be one of"),
        ("[scoring]\ntrifecta_points = [0, 1, 3]", "one entry for each"),
        ("[scoring]\ntrifecta_points = []", "one entry for each"),
        ("[scoring]\ntrifecta_points = [0, 3, 1, 7]", "never fall"),
        ("[scoring]\ntrifecta_points = [0, 1, 3, 7.5]", "valid integer"),
        ("[scoring.severity_thresholds]\nCANARY = 2", "start at 1"),
        ("[scoring.severity_thresholds]\nCRITICAL = 13", "rise strictly"),
        ("[clock]\nhalf_scale_points = inf", "finite"),
        ("[clock]\ninitial_evidence_points = 9007199254740992", "at most"),
        ("api = 'chat'\n[scorer]\nweb_search = true", "web_search needs"),
        ("base_url = 'http://me:secret@127.0.0.1/v1'", "no password"),
        ("x = ", "not valid TOML"),
    ],
)
def test_a_bad_config_is_refused(settings, complaint):
    with pytest.raises(RubricateError, match=r"^c\.toml: ") as caught:
        load_config(write("c.toml", settings))
    assert complaint in str(caught.value)
    assert "secret" not in str(caught.value)


@pytest.mark.parametrize(
    ("file", "old", "new", "complaint"),
    [
        ("scoring.toml", "sum(amplifiers)", "sum(amplifers)", "calculation.amplifier_points: unknown name 'amplifers'"),
        ("scoring.toml", "+ amplifier_points", "+ amplifier_points / 2", "whole points"),
        ("methodology.toml", "calculation.raw_source_total", "calculation.raw", "stages.writer.when: unknown name"),
        ("methodology.toml", "clock.gap_closed_percent", "clock.delta_seconds", "stages.writer.sees"),
        ("methodology.toml", "rates = true", "", "exactly one stage"),
        ("methodology.toml", 'title = "title"', 'title = "titel"', "Did you mean 'title'?"),
        ("methodology.toml", "format = 1", "format = 3", "Upgrade"),
        ("criteria.toml", "amplifiers.governance_vacuum]", "amplifiers.t1]", "'t1' is already taken"),
        ("schemas/story.schema.json", '"format": "date"', '"multipleOf": 2', "'multipleOf' is not supported"),
        ("schemas/story.schema.json", '"default": {}', '"default": 3', "metadata: default must be"),
        ("schemas/result.schema.json", '"story.schema.json"', '"https://example.com/s"', "leads nowhere"),
        ("schemas/result.schema.json", '"x-from": "records"', '"x-from": "record"', "Did you mean 'records'?"),
    ],
)
def test_a_bad_spec_is_refused_at_load(file, old, new, complaint):
    spec = copy_spec()
    edit(spec / file, old, new)
    with pytest.raises(RubricateError, match=re.escape(complaint)):
        load_config(spec=spec)


def test_the_second_methodology(run, server):
    result = postmortem_run(run, "--ratings", POSTMORTEM / "ratings.csv", "--offline")
    graded = [
        (r["postmortem"]["ticket"], r["calculation"]["points"], r["calculation"]["grade"])
        for r in result["postmortems"]
    ]
    assert graded == [
        ("INC-103", 1, "REWRITE"),
        ("INC-101", 30, "EXEMPLARY"),
        ("INC-104", 20, "USEFUL"),
        ("INC-102", 10, "THIN"),
    ]
    assert "remaining_seconds" not in result
    assert "Clock" not in run.printed
    assert postmortem_run(run)["complete"]
    assert [call.stage for call in server.calls] == ["grader"] * 4


def test_a_result_fits_the_schema_files_as_they_stand(run, server):
    files = {path.name: read(path) for path in (ROOT / "spec/countdown/schemas").iterdir()}
    registry = Registry().with_resources((name, Resource.from_contents(schema)) for name, schema in files.items())
    validator = Draft202012Validator(files["result.schema.json"], registry=registry)
    assert list(validator.iter_errors(run(stories(3)))) == []
