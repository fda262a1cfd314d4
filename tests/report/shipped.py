"""A result and a page for each shipped rubric, from made-up items with random ratings."""

import csv
import json
import random
from pathlib import Path

from engine import load_config
from engine.spec.shipped import shipped_names
from tests.commands import invoke
from tests.helpers import EXAMPLES, write
from tests.review.results import checklist_result

RUBRICS = [name for name in shipped_names() if load_config(spec=name).kind == "rubric"]


def write_shipped_page(name):
    """Write NAME.json and NAME.html into the working folder, and return the page's path."""
    if name == "checklist":
        checklist_result(invoke)
    else:
        inputs = [EXAMPLES / "stories.json", EXAMPLES / "ratings.csv"] if name == "countdown" else _made_up(name)
        flags = "--input", inputs[0], "--ratings", inputs[1], "--offline", "--output", f"{name}.json"
        invoke("run", "--spec", name, *flags)
    invoke("report", f"{name}.json", "--output", f"{name}.html")
    return Path(f"{name}.html")


def _made_up(name):
    chance, criteria = random.Random(name), load_config(spec=name).spec.criteria
    text = "A made-up flaw lets a stranger read the files of another user. " * 3
    items = [
        {"id": f"made-up-{n}", "title": f"Made-up case {n}, with a title of some length", "text": text}
        for n in range(8)
    ]
    with Path("ratings.csv").open("w", encoding="utf-8", newline="") as file:
        rows = csv.writer(file)
        rows.writerow(["id", *(each.key for each in criteria)])
        rows.writerows([item["id"], *(chance.choice(each.answers) for each in criteria)] for item in items)
    return write("items.json", json.dumps(items)), "ratings.csv"
