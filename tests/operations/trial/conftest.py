import json

import pytest

from tests.helpers import write
from tools.simulate_trials import StandIn, ratings_text, spec_text


@pytest.fixture
def rated(cli, server):
    """Give a function that has the stand-in rate some items into rated.json. people.csv has the right answers."""

    def rate(number, *flags, spec=None):
        server.script, ids = StandIn(), [f"i{index}" for index in range(number)]
        write("items.csv", "id,text,gold\n" + "".join(f"{each},Reply {each} here.,secret-{each}\n" for each in ids))
        write("people.csv", ratings_text(ids))
        files = ["--spec", write("desk.toml", spec or spec_text()), "--input", "items.csv", "--output", "rated.json"]
        cli("run", *files, "--hide", "gold", *flags)
        server.calls.clear()

    return rate


@pytest.fixture
def settled(cli, rated):
    """Give a function like `rated`, which also has people put every rating right in settled.json."""

    def settle(number, *flags, spec=None):
        rated(number, *flags, spec=spec)
        cli("rescore", "rated.json", "--ratings", "people.csv", "--output", "settled.json")

    return settle


@pytest.fixture
def trial(cli):
    """Give a function that runs `trial --json`, on settled.json by default, and returns the JSON. See `.notes`."""

    def invoke(*flags, result="settled.json", spec=None, status=0):
        changes = ["--spec", write("new.toml", spec)] if spec else []
        outcome = cli("trial", result, "--json", *changes, *flags, status=status)
        invoke.notes = outcome.stderr
        return json.loads(outcome.stdout) if outcome.stdout else None

    return invoke
