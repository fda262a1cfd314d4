"""What readers see has labels and titles, and none of the words that are meant for whoever runs the command."""

import json
import re
from pathlib import Path

import pytest
from playwright.sync_api import expect

from engine import load_config
from tests.helpers import copy_spec, edit, read, story, write
from tests.operations.index.desk import SIGNED, Desk
from tests.report.shipped import RUBRICS, write_shipped_page
from tests.review.conftest import review  # noqa: F401

pytestmark = pytest.mark.slow

OUR_WORDS = re.compile(r"--[a-z]\S*|\b[a-z]+_[a-z_]+\b|\bNone\.|\{['\"]|`|\bid-\w+”")


def readers_text(page):
    page.evaluate("dispatchEvent(new Event('beforeprint'))")  # which unfolds everything
    return page.inner_text("body")


@pytest.fixture
def eventful(server):
    """Write the page and the digest of an edition with a failure, a merge, edits, a dispute and reworded levels."""
    desk, names = Desk(server), ["id-a", "id-b", "id-c", "id-d"]
    desk.run([story(name, title=f"Title {name[-1]}") for name in names])
    edit((spec := copy_spec()) / "criteria.toml", "Each action waits", "Every action waits")
    rows = [
        {"id": "id-a", "decision": "merge into id-b"} | SIGNED,
        {"id": "id-c", "metadata_line": "a · b · c", "physical_weaponisation": 2} | SIGNED,
        {"id": "id-b", "our_take": "Ours.", "author": "desk", "reason": "It was too harsh."},
    ]
    server.script = lambda call: call.reply(status="failed") if call.item == "id-e" else None
    items = [story("id-d", title="Title d", source_url="https://example.com/moved"), story("id-e", title="Title e")]
    desk.run(items, "--spec", spec, "--report", "page.html", "--report", "digest.md", rows=rows, status=1)
    return desk


def test_an_eventful_edition(eventful, visit):
    text = re.sub(r"Reply \d+ of \S+ on \w+", "", readers_text(visit()))  # the scripted rationales
    assert OUR_WORDS.findall(text + Path("digest.md").read_text("utf-8").replace("\\", "")) == []
    for words in (
        "Merged into “Title b”",
        "Set by a person: Metadata line",
        "Edited by desk: It was too harsh.",
        "Edited: source url",
        "the wording of Autonomous external action",
        "Failed. The model gave no answer, so it does not count.",
    ):
        assert words in text


def test_a_phone_shows_each_editions_points_and_clock(eventful, visit):
    page = visit(viewport={"width": 320, "height": 640})
    for label in ("Points", "Clock"):
        cell = page.locator(f"#editions td[data-label={label}]").first
        box = cell.bounding_box()
        assert box["x"] + box["width"] <= 320
        assert label in cell.evaluate("each => getComputedStyle(each, '::before').content")


def test_an_item_that_was_never_asked_about(run, visit):
    run([story("a")], "--offline", "--no-store", "--report", "page.html", status=1)
    text = readers_text(visit())
    assert (OUR_WORDS.findall(text), "failed" in text.lower()) == ([], False)
    assert "1 of 1 story was not rated" in text


@pytest.mark.parametrize("name", RUBRICS)
def test_each_shipped_spec(visit, name):
    assert OUR_WORDS.findall(readers_text(visit(write_shipped_page(name)))) == []


def test_the_page_says_what_each_group_of_criteria_is(visit):
    page = visit(write_shipped_page("countdown"))
    for part in ("#grid", "#criteria"):
        expect(page.locator(part)).to_contain_text(re.compile("Trifecta.*Three conditions that together", re.DOTALL))


@pytest.mark.parametrize("status", ["cancelled", "incomplete"])
def test_a_reply_that_gives_no_reason_is_not_said_to_give_none(run, server, status):
    server.script = lambda call: call.reply(status=status)
    [record] = run([story("a")], status=1)["stories"]
    assert ("and gives no reason." in record["error"], "None" in record["error"]) == (True, False)


def test_a_stages_field_that_is_an_object_is_put_into_words(run, server, visit, review):  # noqa: F811
    spec = copy_spec()
    schema = read(path := spec / load_config(spec=spec).spec.earlier_stages[0].schema_file)
    parts = {"named_in_title": {"type": "boolean"}, "kinds": {"type": "array", "items": {"type": "string"}}}
    schema["properties"]["actor"] = {
        "type": "object",
        "properties": parts,
        "required": list(parts),
        "additionalProperties": False,
    }
    write(path, json.dumps(schema | {"required": [*schema["required"], "actor"]}))
    actor = {"actor": {"named_in_title": True, "kinds": ["lab", "state"]}}
    server.script = lambda call: call.reply(call.output() | actor) if call.stage == "relevance" else None
    run([story("a")], "--spec", spec, "--report", "page.html")
    for text in (readers_text(visit()), review(run.output).get("item", id="a")):
        assert "Named in title: Yes; Kinds: lab, state" in text
