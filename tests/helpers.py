import csv
import json
import os
import shutil
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[1]
EXAMPLES = ROOT / "examples"
FIXTURES = ROOT / "tests" / "fixtures"
POSTMORTEM = EXAMPLES / "postmortem"
RUBRICATE = [sys.executable, "-m", "engine"]
CHECKS = ["t1", "t2", "t3"]
AMPLIFIERS = [
    "governance_vacuum",
    "autonomy_without_oversight",
    "human_capability_erosion",
    "sentience_self_preservation",
    "physical_weaponisation",
]
KEYS = CHECKS + AMPLIFIERS
NINTH = """
[criteria.amplifiers.concentration]
label = "Concentration of power"
levels = ["Many hold it.", "A few hold it.", "One party holds it."]
"""


def needs(variable):
    """Return a mark that skips a test unless this environment variable is set."""
    return pytest.mark.skipif(not os.environ.get(variable), reason=f"{variable} is not set; see CONTRIBUTING.md")


def story(item_id, /, **changes):
    """Return a valid story for the countdown, with some fields changed."""
    fields = {"id": item_id, "title": f"Case {item_id}", "source_url": f"https://example.com/{item_id}"}
    return fields | {"published_date": "2026-01-01", "summary": "A fictional agent acted alone."} | changes


NO_SAME_EVENTS = "same_events = false"
"""The stories of `story` are nearly alike. This config keeps them from being flagged for that."""


def stories(number):
    """Return stories with the ids s000, s001 and so on, dated through the months of a year."""
    return [story(f"s{index:03}", published_date=f"2026-{index % 12 + 1:02}-01") for index in range(number)]


def write(name, text):
    Path(name).write_bytes(text if isinstance(text, bytes) else text.encode())
    return Path(name)


def write_stories(items, name="stories.json"):
    return write(name, json.dumps({"stories": items}))


def write_ratings(rows, name="ratings.csv"):
    """Write a ratings file for the countdown. `rows` maps an id to its ratings as a string of digits."""
    return write(name, "\n".join([",".join(["id", *KEYS]), *(",".join([k, *v]) for k, v in rows.items())]) + "\n")


def read(path):
    """Return the value in a JSON file."""
    return json.loads(Path(path).read_bytes())


def by_id(result):
    """Return a countdown result's records by the ids of their stories."""
    return {record["story"]["id"]: record for record in result["stories"]}


def copy_spec(name="countdown"):
    """Copy a shipped spec to ./method, and return that path."""
    return Path(shutil.copytree(ROOT / "spec" / name, "method"))


def edit(path, old, new):
    """Replace a text in a file, which must hold it."""
    text = Path(path).read_text("utf-8")
    assert old in text
    write(path, text.replace(old, new))


def append(path, text):
    write(path, Path(path).read_text("utf-8") + text)


def example_run(run, *flags, **options):
    """Run the countdown on the example stories and their ratings, with no model."""
    return run(EXAMPLES / "stories.json", "--ratings", EXAMPLES / "ratings.csv", "--offline", *flags, **options)


def postmortem_run(run, *flags, **options):
    """Run the example rubric for postmortems on its own items."""
    return run(POSTMORTEM / "postmortems.json", "--spec", POSTMORTEM, *flags, **options)


def substance(result):
    """Return a result without the parts that tell when and how it was made."""
    return {key: value for key, value in result.items() if key not in ("generated_at", "provenance")}


def write_ledgers(tasks=(), proofs=(), reviews=(), folder="memory/agent-first"):
    """Write a fleet's three ledgers. A record is a dict, or bytes to be written as they are."""
    Path(folder).mkdir(parents=True, exist_ok=True)
    for name, records in (("tasks", tasks), ("proofs", proofs), ("reviews", reviews)):
        lines = (r if isinstance(r, bytes) else json.dumps(r, ensure_ascii=False).encode() + b"\n" for r in records)
        write(f"{folder}/{name}.jsonl", b"".join(lines))


def read_sheet(path):
    with Path(path).open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def assert_extends(sheet, earlier):
    """Assert that a sheet has every cell of an earlier one, with each column in its place."""
    for row, was in zip(read_sheet(sheet), read_sheet(earlier), strict=True):
        assert list(row.items())[: len(was)] == list(was.items())


def write_sheet(path, rows, delimiter=";"):
    with Path(path).open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, rows[0], delimiter=delimiter)
        writer.writeheader()
        writer.writerows(rows)
    return path


def oracle_kappa(pairs, labels=None):
    """Return scikit-learn's quadratic kappa for pairs of ratings."""
    from sklearn.metrics import cohen_kappa_score  # seconds to import, so only slow tests call this

    return cohen_kappa_score(*zip(*pairs, strict=True), weights="quadratic", labels=labels)
