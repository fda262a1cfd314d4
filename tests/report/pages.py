"""Pages of 300 items: for the countdown, for a weighted rubric and for a spec with no score. All text is generated."""

import csv
import json
import random
from contextlib import chdir
from pathlib import Path

from typer.testing import CliRunner

from engine import load_config
from engine.cli import app
from tests.helpers import POSTMORTEM, story, write

KINDS = {"countdown": "countdown", "weighted": POSTMORTEM, "scoreless": "risk-taxonomy"}
ODD_IDS = ["a b", "50%", "a%20b", "x#y?z=1&w", "naïve/日本語", "\"'<i>", "controls", "34", "a+b", "v1.", "a:~:text=b"]
IDS = [*ODD_IDS, *(f"n{number:03}" for number in range(len(ODD_IDS), 300))]
UNRATED = ["n100", "n101", "n102", "n103", "n250"]
QUOTED = "n200"
"""Its text has curly marks, and a field that is not shown has a word of its own."""


def fields_of(kind, name):
    chance = random.Random(name)
    title = f"{chance.choice(['Alpha', 'Bravo', 'Delta', 'Kilo'])} report {chance.randrange(1000)}"
    text = "Generated words. " * chance.choice([1, 5, 40, 90])  # cards of very different heights
    text += "It’s the “kill switch” – a café." if name == QUOTED else "It's plain." if name == "n201" else ""
    unseen = "Filler. " * 300 + ("zeppelin" if name == QUOTED else "")
    if kind == "countdown":
        date = f"2026-{chance.randint(1, 12):02}-{chance.randint(1, 28):02}"
        link = f"https://example.com/2026/{chance.randrange(10**6)}"
        return story(name, title=title, summary=text, content=unseen, published_date=date, source_url=link)
    if kind == "weighted":
        return {"ticket": name, "incident": title, "text": text, "service": unseen[-8:]}
    return {"id": name, "title": title, "text": text, "notes": unseen}


def command(*arguments, status=0):
    outcome = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
    assert outcome.exit_code == status, outcome.output


def write_page(folder, kind, ids=IDS, unrated=(), ratings=None):
    """Gives the page's path. `ratings` has, by id, what is not left to chance."""
    rubric = load_config(spec=KINDS[kind]).spec
    with chdir(folder):
        write("items.json", json.dumps({rubric.items.plural: [fields_of(kind, name) for name in ids]}))
        with Path("ratings.csv").open("w", encoding="utf-8", newline="") as file:
            rows = csv.writer(file)
            rows.writerow(["id", *(criterion.key for criterion in rubric.criteria)])
            for name in (name for name in ids if name not in unrated):
                drawn = [random.Random(name + each.key).choice(each.answers) for each in rubric.criteria]
                rows.writerow([name, *(ratings or {}).get(name, drawn)])
        flags = "--input items.json --ratings ratings.csv --offline --output result.json --report page.html".split()
        command("run", "--spec", KINDS[kind], *flags, status=1 if unrated else 0)
    return Path(folder, "page.html")


def titles(page):
    """The grid and the cards agree."""
    shown = page.locator("#rows th").all_inner_texts()
    assert page.locator("article").count() == len(shown)
    return shown


def anchors(page):
    return page.eval_on_selector_all("article", "all => all.map(card => card.id)")


def squashed(locator):
    """Also what is folded away."""
    return [" ".join(text.split()) for text in locator.all_text_contents()]
