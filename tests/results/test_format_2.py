"""What users stored under a spec of format 2 must open whole in every later release."""

import shutil

import pytest

from tests.helpers import FIXTURES, assert_extends, read, substance

RUNS = {
    "rubric": ("items.json", "--spec", "rubric.toml", "--config", "config.toml", "--repeats", 2),
    "checklist": ("responses.jsonl", "--spec", "checklist", "--config", "checklist.toml"),
}


@pytest.fixture(autouse=True)
def _stored_files(tmp_path):
    shutil.copytree(FIXTURES / "v2", tmp_path, dirs_exist_ok=True)


@pytest.mark.parametrize("name", RUNS)
def test_a_result_opens_and_its_stored_replies_still_answer(cli, run, rescore, name):
    """The default prompt, the reply's schema and the words of each kind of correction are in the keys."""
    saved = read(f"{name}-result.json")
    for again in (rescore(f"{name}-result.json"), run(*RUNS[name], "--store", "replies.sqlite", "--offline")):
        assert (substance(again), again["provenance"]["items"]) == (substance(saved), saved["provenance"]["items"])
    cli("report", f"{name}-result.json", "--output", "page.html")


def test_a_spec_its_release_and_its_sheet(cli, rescore):
    assert "published profile" in cli("check", "--spec", "rubric.toml").output
    cli("report", "rubric-result.json", "--output", "again.csv")
    assert_extends("again.csv", "sheet.csv")
    assert substance(rescore("rubric-result.json", "--ratings", "sheet.csv")) == substance(read("rubric-result.json"))
