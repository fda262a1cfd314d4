"""A real model on a real server. A tiny one proves the protocol; its ratings mean nothing."""

import json
import os

import pytest

from engine import evaluate, load_config, load_dataset
from tests.helpers import EXAMPLES, POSTMORTEM, needs, read, write, write_stories

pytestmark = needs("LOCAL_MODEL_URL")


@pytest.fixture
def settings():
    def for_stages(*stages, tokens):
        model = f"model = '{os.environ.get('LOCAL_MODEL_NAME', 'local')}'\nreasoning_effort = 'omit'"
        head = f"base_url = '{os.environ['LOCAL_MODEL_URL']}'\napi = 'chat'\nrequest_timeout_seconds = 600\n"
        return head + "".join(f"[{stage}]\n{model}\nmax_output_tokens = {tokens}\n" for stage in stages)

    return for_stages


def test_the_second_methodology_completes(run, settings):
    source = write("two.json", json.dumps({"postmortems": read(POSTMORTEM / "postmortems.json")["postmortems"][:2]}))
    result = run(source, "--spec", POSTMORTEM, config=settings("grader", tokens=2000) + "max_iterations = 4")
    assert [record["status"] for record in result["postmortems"]] == ["assessed"] * 2
    assert all(record["runs"]["grader"][0]["usage"]["output_tokens"] > 0 for record in result["postmortems"])


def test_a_countdown_story_is_rated_or_fails_truthfully(settings):
    config = load_config(write("c.toml", settings("relevance", "scorer", "writer", tokens=700)))
    dataset = load_dataset(write_stories(read(EXAMPLES / "stories.json")["stories"][12:13]), config)
    result = evaluate(dataset, config)
    [record] = result.stories
    assert record.runs["relevance"][0]["usage"]["output_tokens"] > 0
    assert result.complete == (record.error is None)
    if record.error:
        stage, _, cause = record.error.partition(": ")
        assert cause.startswith(("no valid reply", "the reply was cut off"))
        assert getattr(record, {"relevance": "relevance", "scorer": "assessment", "writer": "report"}[stage]) is None
    assert result.cumulative_points == (record.calculation.total_score if record.assessment else 0)
