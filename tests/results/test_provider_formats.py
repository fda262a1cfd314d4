"""What users stored through a provider must open whole, and answer its requests, in every later release."""

import shutil

import pytest

from tests.helpers import FIXTURES, read, substance

RELEASED = "openai azure anthropic gemini openrouter groq deepseek mistral litellm vllm ollama lmstudio llamacpp mine"


@pytest.fixture(autouse=True)
def _stored_files(tmp_path):
    shutil.copytree(FIXTURES / "providers", tmp_path, dirs_exist_ok=True)


@pytest.mark.parametrize("name", RELEASED.split())
def test_a_stored_reply_still_answers(run, name):
    flags = ["--spec", FIXTURES / "v1/rubric", "--config", "providers.toml", "--store", "replies.sqlite", "--offline"]
    assert run(FIXTURES / "v1/postmortems.json", *flags, "--limit", 1, "--provider", name)["complete"]


def test_a_result(rescore):
    assert substance(rescore("result.json")) == substance(read("result.json"))
