"""Specs of format 2 that several tests share."""

import json

from tests.helpers import write

SMALLEST = """\
format = 2
title = "Help desk"

[criteria.tone]
levels = ["Curt.", "Polite.", "Friendly."]
"""

EVERY_KIND = """\
format = 2
title = "Findings"

[criteria.reach]
levels = { host = "One machine.", site = "One network.", world = "Anyone." }

[criteria.clarity]
levels = { 1 = "Garbled.", 2 = "Vague.", 3 = "Clear." }
allow = ["unknown"]

[criteria.effort.levels]
hard = { value = 0.5, label = "Takes work", text = "Needs a specialist." }
easy = { value = 1.5, label = "Trivial", text = "Anyone can." }

[criteria.sector]
scale = "nominal"
levels = { health = "Hospitals.", finance = "Banks.", transport = "Railways." }
allow = ["unknown"]

[criteria.assets]
scale = "multi"
levels = { data = "Records.", money = "Funds.", people = "Safety." }
allow = ["not_applicable"]

[criteria.guard]
when = "reach == 'site'"
direction = "down"
levels = { weak = "A password.", strong = "A hardware key." }

[calculation]
risk = "value(effort) * (2 if clarity == 'unknown' else clarity) - relief"
relief = "0.25 if guard == 'strong' else 0"
harms_people = "assets != 'not_applicable' and 'people' in assets"

[bands.severity]
of = "risk"
from = { LOW = 0, HIGH = 2 }

[tables.action]
inputs = ["reach", "severity"]
outcomes = ["defer", "plan", "now"]
rows = [
    ["host", "*", "defer"],
    [["site", "world"], "LOW", "plan"],
    [["site", "world"], "HIGH", "now"],
]
"""

HEADER = "id,reach,clarity,effort,sector,assets,guard"
ANSWERS = {
    "reach": "world",
    "clarity": "3",
    "effort": "easy",
    "sector": "health",
    "assets": ["data"],
    "guard": "not_applicable",
}


def write_spec(text, name="spec.toml"):
    return write(name, text)


def write_items(*names):
    return write("items.json", json.dumps({"items": [{"id": name, "text": f"All about {name}."} for name in names]}))


def write_rows(*rows, header=HEADER, name="ratings.csv"):
    return write(name, "\n".join([header, *rows]) + "\n")


def reply_of(**answers):
    """Return a rating stage's output with these answers."""
    return {key: {"rationale": f"Scripted: {answer}.", "score": answer} for key, answer in answers.items()}


def in_turn(server, *replies):
    """Have the server give each request the next reply. Where the order matters, run with one request at a time."""
    waiting = list(replies)
    server.script = lambda call: call.reply(waiting.pop(0))


def scores(record):
    """Return a record's answers by criterion."""
    return {key: cell["score"] for key, cell in record["assessment"].items()}
