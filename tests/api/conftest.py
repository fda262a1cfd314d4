import json
import zlib

import pytest

import rubricate

SPEC = {
    "format": 2,
    "title": "Help desk",
    "criteria": {"tone": {"levels": ["Curt.", "Polite.", "Friendly."]}},
    "calculation": {"score": "tone"},
}


def seen(call):
    """Return the fields that a request shows the model."""
    return json.loads(call.turns[0]["content"])["item"]


def tone_of(text):
    """Return the level that the stand-in gives a text."""
    return zlib.crc32(text.encode()) % 3


def by_text(call):
    """Answer by the text alone, so that a row that comes back in the wrong place shows."""
    text = seen(call)["text"]
    if text == "unanswerable":
        return call.reply("Not JSON.")
    return call.reply({"tone": {"score": tone_of(text), "rationale": f"Scripted for {text}."}})


def texts(number):
    return [{"text": f"text {index}"} for index in range(number)]


@pytest.fixture
def server(server):
    server.script = by_text
    return server


@pytest.fixture
def rubric():
    return rubricate.load(SPEC)


@pytest.fixture
def notes(caplog):
    """Give a function that returns what has been logged since it was last called."""

    def taken():
        text = "\n".join(caplog.messages)
        caplog.clear()
        return text

    return taken
