"""Pages of generated items, for the countdown, a weighted rubric and a spec with no score, and ways to read them."""

import csv
import json
import random
import re
import shutil
import uuid
from contextlib import chdir
from pathlib import Path
from unittest.mock import patch

from engine import load_config
from engine.report.page import document
from tests.commands import invoke
from tests.helpers import POSTMORTEM, story, write
from tests.spec.language.rubrics import write_rows

KINDS = {"countdown": "countdown", "weighted": POSTMORTEM, "scoreless": "risk-taxonomy"}
ODD_IDS = ["a b", "50%", "a%20b", "x#y?z=1&w", "naïve/日本語", "\"'<i>", "controls", "34", "a+b", "v1.", "a:~:text=b"]
MANY_IDS = [*ODD_IDS, *(f"n{number:03}" for number in range(len(ODD_IDS), 300))]
PAGE_SIZE = 30
"""A browser's time goes on laying out cards, so most tests show this many at a time, and not the usual 100."""
IDS = MANY_IDS[: 3 * PAGE_SIZE]
UNRATED = ["n030", "n031", "n032", "n033", "n080"]
QUOTED = "n060"
"""Its text has curly marks, and a field that is not shown has a word of its own."""


def fields_of(kind, item_id):
    chance = random.Random(item_id)
    title = f"{chance.choice(['Alpha', 'Bravo', 'Delta', 'Kilo'])} report {chance.randrange(1000)}"
    text = "Generated words. " * chance.choice([1, 5, 40, 90])  # cards of very different heights
    text += "It’s the “kill switch” – a café." if item_id == QUOTED else "It's plain." if item_id == "n061" else ""
    text += " A pelican crossed the Straße, slowly, in Łódź." if item_id == "n062" else ""
    unseen = "Filler. " * 300 + ("zeppelin" if item_id == QUOTED else "")
    if kind == "countdown":
        date = f"2026-{chance.randint(1, 12):02}-{chance.randint(1, 28):02}"
        link = f"https://example.com/2026/{chance.randrange(10**6)}"
        return story(item_id, title=title, summary=text, content=unseen, published_date=date, source_url=link)
    if kind == "weighted":
        return {"ticket": item_id, "incident": title, "text": text, "service": unseen[-8:]}
    return {"id": item_id, "title": title, "text": text, "notes": unseen}


def write_page(folder, kind, ids, unrated=(), ratings=None, page_size=document._PAGE_SIZE):
    """Write result.json and page.html, and return the page's path. Ratings are random unless given, by id."""
    rubric = load_config(spec=KINDS[kind]).spec
    with chdir(folder), patch.object(document, "_PAGE_SIZE", page_size):
        write("items.json", json.dumps({rubric.items.plural: [fields_of(kind, item_id) for item_id in ids]}))
        with Path("ratings.csv").open("w", encoding="utf-8", newline="") as file:
            rows = csv.writer(file)
            rows.writerow(["id", *(criterion.key for criterion in rubric.criteria)])
            for item_id in (item_id for item_id in ids if item_id not in unrated):
                drawn = [random.Random(item_id + each.key).choice(each.answers) for each in rubric.criteria]
                rows.writerow([item_id, *(ratings or {}).get(item_id, drawn)])
        flags = "--input items.json --ratings ratings.csv --offline --output result.json --report page.html".split()
        invoke("run", "--spec", KINDS[kind], *flags, status=1 if unrated else 0)
    return Path(folder, "page.html")


def write_checklist_page(run):
    def item(item_id, *points):
        return {"id": item_id, "completion": "Hi.", "rubrics": [{"criterion": "Greets.", "points": p} for p in points]}

    source = write("items.json", json.dumps({"responses": [item("a", 7, -6, 5), item("b", 2, -1, 10)]}))
    ratings = write_rows("a,met,met,not_met", "b,met,met,not_met", header="id,criterion_1,criterion_2,criterion_3")
    run(source, "--spec", "checklist", "--ratings", ratings, "--offline", "--report", "page.html")


def fresh_address(path):
    """Copy a page into the working folder, and return its address there. No browser has a history for that address."""
    return Path(shutil.copy(path, f"{uuid.uuid4()}.html")).resolve().as_uri()


def listed_anchors(path):
    """Return the anchors of all of a page's items, in the order in which it first lists them."""
    [data] = re.findall(r'id="data">(.*?)</script>', Path(path).read_text("utf-8"))
    return [item["anchor"] for item in json.loads(data)["items"]]


def titles(page):
    """Return the titles in the grid, after checking that there are as many cards."""
    shown = page.locator("#rows th").all_inner_texts()
    assert page.locator("article").count() == len(shown)
    return shown


def anchors(page):
    return page.eval_on_selector_all("article", "all => all.map(card => card.id)")


def squashed(locator):
    """Return each element's text, folded away or not, with each run of white space as one space."""
    return [" ".join(text.split()) for text in locator.all_text_contents()]
