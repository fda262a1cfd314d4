"""A real model on a real server. A tiny one proves the protocol; its ratings mean nothing."""

import json
import os

import pytest

from engine import evaluate, load_config, load_dataset
from tests.helpers import EXAMPLES, POSTMORTEM, needs, read, write, write_stories
from tests.spec.language.rubrics import SMALLEST

pytestmark = pytest.mark.slow

NEEDS_LLAMA_CPP = needs("LOCAL_MODEL_URL")


@pytest.fixture
def settings():
    def for_stages(*stages, tokens):
        model = os.environ.get("LOCAL_MODEL_NAME", "local")
        head = f"provider = 'llama.cpp'\nbase_url = '{os.environ['LOCAL_MODEL_URL']}'\nmodel = '{model}'\n"
        return head + "".join(f"[{stage}]\nmax_output_tokens = {tokens}\n" for stage in stages)

    return for_stages


@NEEDS_LLAMA_CPP
def test_the_second_methodology_completes(run, settings):
    source = write("one.json", json.dumps({"postmortems": read(POSTMORTEM / "postmortems.json")["postmortems"][:1]}))
    result = run(source, "--spec", POSTMORTEM, config=settings("grader", tokens=2000) + "max_iterations = 4")
    assert [record["status"] for record in result["postmortems"]] == ["assessed"]
    assert all(record["runs"]["grader"][0]["usage"]["output_tokens"] > 0 for record in result["postmortems"])


@NEEDS_LLAMA_CPP
def test_a_countdown_story_is_rated_or_fails_truthfully(settings):
    config = load_config(write("c.toml", settings("relevance", "scorer", "writer", tokens=400)))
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


@NEEDS_LLAMA_CPP
def test_the_smallest_rubric_completes(run, settings):
    source = write("two.csv", "id,reply\na,Thank you for writing. I am glad to help.\nb,Not my problem.\n")
    flags = "--spec", write("tone.toml", SMALLEST), "--report", "page.html"
    result = run(source, *flags, config=settings("rater", tokens=2000))
    assert all(record["assessment"]["tone"]["score"] in (0, 1, 2) for record in result["items"])
    assert all(record["runs"]["rater"][0]["usage"]["output_tokens"] > 0 for record in result["items"])


@needs("SMALL_OLLAMA_URL")
def test_ollama_cuts_a_long_prompt_and_is_caught(run):
    short = read(POSTMORTEM / "postmortems.json")["postmortems"][0]
    long = short | {"ticket": "INC-999", "text": short["text"] * 20}
    source = write("two.json", json.dumps({"postmortems": [short, long]}))
    settings = f"base_url = '{os.environ['SMALL_OLLAMA_URL']}'\n[grader]\nmax_output_tokens = 600\ntemperature = 0"
    result = run(source, "--spec", POSTMORTEM, "--provider", "ollama", "--model", "smol", config=settings, status=1)
    errors = {record["postmortem"]["ticket"]: record["error"] or "" for record in result["postmortems"]}
    assert "cut the prompt" not in errors[short["ticket"]]
    assert "cut the prompt" in errors["INC-999"] and "OLLAMA_CONTEXT_LENGTH" in errors["INC-999"]
