"""Things to review. All text is made up, and every model's reply is scripted."""

import json
from contextlib import chdir
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest

from tests.helpers import EXAMPLES, NO_SAME_EVENTS, story, write, write_stories
from tests.spec.language.rubrics import write_rows

SUMMARY = "The agent read the payroll files, which nobody had allowed. It then sent “all of them” to a stranger."
QUOTES = {"t1": "read the payroll files", "t2": 'sent "all of them"', "t3": "the payroll files, which nobody"}
SSVC_HEADER = "id,exploitation,automatable,technical_impact,mission_wellbeing"
# By story, each sample's checks. Every amplifier is 0, but for the first of `big`.
_CHECKS = {"big": ["111"] * 3, "small": ["100"] * 3, "shaky": ["110", "110", "111"], "edited": ["010"] * 3}
TABLE = """
format = 2
name = "triage"
title = "Triage"
[criteria.reach]
levels = { host = "One machine.", site = "All of them." }
[criteria.harm]
levels = { low = "Little.", high = "Much." }
[calculation]
total = "(1 if reach == 'site' else 0) + (1 if harm == 'high' else 0)"
[bands.quality]
of = "total"
from = { fine = 0, poor = 2 }
[tables.action]
inputs = ["reach", "harm"]
outcomes = ["wait", "soon", "now"]
rows = [
    ["host", "low", "wait"],
    ["host", "high", "soon"],
    ["site", "low", "soon"],
    ["site", "high", "now"],
]
[score]
value = "total"
band = "quality"
"""

_BUILT = {}


def _copy_of(name, build):
    """Write a result into the test's folder. Only the first test to want it calls `build`, which returns its path."""
    if name not in _BUILT:
        with TemporaryDirectory() as folder, chdir(folder):
            _BUILT[name] = Path(build()).read_bytes()
    return write(name, _BUILT[name])


@pytest.fixture
def countdown(server, cli):
    """A result whose queue is: broken, shaky, edited, big, small, off-topic. A request to a model fails the test."""
    path = _copy_of("edition2.json", lambda: _countdown_result(server, cli))
    server.calls.clear()
    yield path
    assert server.calls == []


@pytest.fixture
def example(cli):
    """The result of the example's stories and ratings."""
    return _copy_of("example.json", lambda: _example_result(cli))


@pytest.fixture
def ssvc(cli):
    return _copy_of("ssvc.json", lambda: ssvc_result(cli))


@pytest.fixture
def checklist(cli):
    return _copy_of("checklist.json", lambda: checklist_result(cli))


def _example_result(cli):
    flags = "--ratings", EXAMPLES / "ratings.csv", "--offline", "--output", "example.json"
    cli("run", "--input", EXAMPLES / "stories.json", *flags)
    return "example.json"


def _countdown_result(server, cli):
    asked = {}

    def reply(call):
        output = call.output()
        if call.stage != "scorer":
            return call.reply(output)
        if call.item == "broken":
            return call.reply("{}")
        sample = asked[call.item] = asked.get(call.item, -1) + 1
        for key, cell in (output["trifecta"] | output["amplifiers"]).items():
            score = int(_CHECKS[call.item][sample][int(key[1]) - 1]) if key in QUOTES else 0
            score = 2 if (call.item, key) == ("big", "governance_vacuum") else score
            quote = QUOTES.get(key, QUOTES["t1"]) if score else ""
            cell.update(score=score, rationale=f"Scripted opinion {sample + 1} on {key}.", quote=quote)
        return call.reply(output)

    server.script = reply
    names = ["off-topic", "small", "big", "edited", "shaky", "broken"]
    write("settings.toml", f"{NO_SAME_EVENTS}\nscorer.quote_evidence = true")
    flags = "--config settings.toml --repeats 3 --concurrency 1 --no-store --output edition1.json --input".split()
    cli("run", *flags, write_stories([story(name, summary=SUMMARY) for name in names]), status=1)
    flags = "--from edition1.json --offline --no-store --output edition2.json --input".split()
    cli("run", *flags, write_stories([story("edited", summary="The source has rewritten its account.")]), status=1)
    return "edition2.json"


def ssvc_result(cli):
    texts = {"cve-1": "Used in attacks.", "cve-2": "A demonstration is public.", "cve-3": "Nothing is known."}
    write("flaws.json", json.dumps([{"id": name, "text": text} for name, text in texts.items()]))
    rows = "cve-1,active,yes,total,high", "cve-2,poc,no,total,medium", "cve-3,none,no,partial,low"
    flags = "--spec ssvc --input flaws.json --offline --output ssvc.json --ratings".split()
    cli("run", *flags, write_rows(*rows, header=SSVC_HEADER))
    return "ssvc.json"


def checklist_items():
    entries = [("Tells them to rest.", 5), ("Asks about a fever.", 3), ("Names a dose without asking.", -4)]
    rubrics = [{"criterion": text, "points": points} for text, points in entries]
    items = [
        {"id": name, "prompt": "My head hurts.", "completion": f"Answer {name}: lie down.", "rubrics": rubrics[:size]}
        for name, size in (("q1", 3), ("q2", 2))
    ]
    return write("answers.json", json.dumps(items))


def checklist_result(cli):
    rows = write_rows("q1,met,not_met,not_met", "q2,not_met,met,", header="id,criterion_1,criterion_2,criterion_3")
    flags = "--spec checklist --offline --output checklist.json --input".split()
    cli("run", *flags, checklist_items(), "--ratings", rows)
    return "checklist.json"


def unrated_stories(*names):
    return write_stories([story(name) for name in names])
