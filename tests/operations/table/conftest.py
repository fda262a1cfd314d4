import json

import pytest

from tests.helpers import write, write_sheet

DESK = """format = 2
title = "Desk"
calculation.score = "quality"
bands.grade = { of = "score", from = { POOR = 0, GOOD = 3 } }
[criteria.quality]
levels = ["0.", "1.", "2.", "3.", "4."]
"""


@pytest.fixture
def result(cli):
    """Give a function that writes a result. A row's `quality` and `author` rate it, and one with no quality fails."""

    def make(rows, name="result.json", spec=DESK, flags=()):
        rows = [{"id": f"i{number}", "text": "Words."} | row for number, row in enumerate(rows)]
        rated = [
            {key: row.get(key) for key in ("id", "quality", "author")} for row in rows if row["quality"] is not None
        ]
        items = [{key: value for key, value in row.items() if key not in ("quality", "author")} for row in rows]
        files = ["--input", write("items.json", json.dumps(items)), "--ratings", write_sheet(f"{name}.csv", rated)]
        cli("run", "--spec", write("desk.toml", spec), *files, "--offline", "--output", name, *flags, status=None)
        return name

    return make


@pytest.fixture
def table(cli):
    """Give a function that runs `table --json` on result.json, and returns the JSON. See `.notes`."""

    def invoke(*flags, result="result.json", status=0):
        outcome = cli("table", result, "--json", *flags, status=status)
        invoke.notes = outcome.stderr
        return json.loads(outcome.stdout) if outcome.stdout else None

    return invoke


def figures(found, name):
    """Return one figure of each row, by the values of its group."""
    keys = (tuple(row["group"].values()) for row in found["rows"])
    return {key if key[1:] else key[0]: row[name] for key, row in zip(keys, found["rows"], strict=True)}
