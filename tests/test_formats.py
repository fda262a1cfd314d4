"""What users stored must open whole in every later release."""

import shutil

import pytest

from engine import load_config
from tests.helpers import EXAMPLES, FIXTURES, read, substance


@pytest.fixture(autouse=True, params=["v1"])
def _stored_files(request, tmp_path):
    shutil.copytree(FIXTURES / request.param, tmp_path, dirs_exist_ok=True)


@pytest.mark.parametrize("name", ["countdown-result.json", "rubric-result.json"])
def test_results(cli, rescore, name):
    saved, again = read(name), rescore(name)
    assert (substance(again), again["provenance"]["items"]) == (substance(saved), saved["provenance"]["items"])
    cli("report", name, "--output", "page.html")


def test_a_reply_store_still_answers_its_requests(run):
    result = run(
        "postmortems.json", "--spec", "rubric", "--config", "rubric.toml", "--store", "replies.sqlite", "--offline"
    )
    assert substance(result) == substance(read("rubric-result.json"))


def test_specs_and_configs(cli):
    assert "published profile" in cli("check", "--spec", "rubric").output
    cli("check", "--spec", "ledger")
    assert load_config("countdown.toml").clock.floor_seconds == 120


def test_an_article_serves_as_the_prior(monitor):
    assert monitor("--ledger-dir", EXAMPLES / "fleet/ledgers", today="2026-12-27")["change"] == "STABLE"
