"""A marker in a hidden field reaches no rater and no reader, whatever the input's format and the field's depth."""

import csv
import io
import json
import tempfile
from contextlib import chdir
from html import escape
from pathlib import Path

import pytest
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st

from tests.helpers import story, write
from tests.review.running import InThread
from tests.spec.language.rubrics import SMALLEST, write_spec

MARKER, WITNESS = "zq7marker", "zq7witness"
STEPS = st.lists(st.sampled_from(["[]", "gold", "a.b", "x y", "größe"]), max_size=4)
"""These lead from a field to the marker: into a list, or to a key."""


def planted(steps):
    """Return a value with the marker at the end of these steps. Each object on the way has a witness too."""
    if not steps:
        return f"A {MARKER} here."
    inner = planted(steps[1:])
    return [inner, inner] if steps[0] == "[]" else {steps[0]: inner, "beside": f"A {WITNESS} here."}


def cells(row):
    return [each if isinstance(each, str) else json.dumps(each) for each in row.values()]


def as_delimited(rows, separator):
    text = io.StringIO()
    csv.writer(text, delimiter=separator).writerows([rows[0], *map(cells, rows)])
    return text.getvalue()


def as_workbook(rows):
    from openpyxl import Workbook

    book, data = Workbook(), io.BytesIO()
    for row in (list(rows[0]), *map(cells, rows)):
        book.active.append(row)
    book.save(data)
    return data.getvalue()


def write_feed(rows):
    entries = [
        f"<entry><id>{row['id']}</id><title>A</title><link href='{row['source_url']}'/><updated>2026-01-01</updated>"
        f"<summary>{row['summary']}</summary><author><name>{escape(cells(row)[-1])}</name></author></entry>"
        for row in rows
    ]
    write("in.xml", f'<feed xmlns="http://www.w3.org/2005/Atom">{"".join(entries)}</feed>')
    return ["in.xml"], "metadata.author"


def write_folder(rows):
    Path("in").mkdir()
    for row in rows:
        write(f"in/{row['id']}.txt", cells(row)[-1])
    maps = [f"summary={rows[0]['summary']}", "source_url=https://example.com/{id}", "published_date=2026-01-01"]
    return ["in", *(word for each in maps for word in ("--map", each))], "metadata.text"


def in_file(name, content):
    return lambda rows: ([write(name, content(rows))], "metadata.info")


def as_story(row):
    return {name: value for name, value in row.items() if name != "info"} | {"metadata": {"info": row["info"]}}


FORMATS = {
    "csv": in_file("in.csv", lambda rows: as_delimited(rows, ",")),
    "tsv": in_file("in.tsv", lambda rows: as_delimited(rows, "\t")),
    "xlsx": in_file("in.xlsx", as_workbook),
    "json": in_file("in.json", json.dumps),
    "jsonl": in_file("in.jsonl", lambda rows: "\n".join(json.dumps(as_story(row)) for row in rows)),
    "feed": write_feed,
    "folder": write_folder,
}
"""Each writes rows whose last field has the marker, and returns the flags to read them and that field's name."""


def screens(*arguments):
    """Return what a review sends for its queue, an item and a search for the marker."""
    running = InThread(*arguments)
    try:
        assert ["item?id=a" in running.as_("Ann").get(search=word) for word in (MARKER, WITNESS)] == [False, True]
        return running.get() + running.get("item", id="a")
    finally:
        running.stop()


def assert_hidden_everywhere(cli, server, form, steps, way):
    rows = [story(name, summary=f"A {WITNESS} acted.") | {"info": planted(steps)} for name in "ab"]
    reading, field = FORMATS[form](rows)
    name = ".".join([field, *(step for step in steps if step != "[]")])
    choice = {
        "hide": ["--hide", name],
        "show": ["--show", "id,summary"],
        "config": ["--config", write("c.toml", f'items.hide = ["{name}"]')],
    }[way]
    server.calls.clear()
    server.script = lambda call: call.reply("Not JSON.") if len(call.turns) == 1 else None
    reports = ["--report", "page.html", "--report", "digest.md", "--report", "sheet.csv"]
    cli("run", "--input", *reading, *choice, "--no-store", "--output", "result.json", *reports)
    cli("audit", "result.json", "--sample", 2, "--output", "audit.csv")
    cli("report", "--input", *reading, *choice, "--output", "blank.csv")
    assert {(call.stage, len(call.turns)) for call in server.calls} >= {("scorer", 1), ("scorer", 3), ("writer", 1)}
    outlets = [json.dumps(call.body) for call in server.calls]
    outlets += [Path(each).read_text("utf-8") for each in ("page.html", "audit.csv", "blank.csv")]
    outlets += [screens("result.json", "--blind"), screens("--input", *reading, *choice)]
    assert all(WITNESS in text and MARKER not in text for text in outlets)
    assert MARKER not in Path("digest.md").read_text("utf-8")
    assert all(MARKER in Path(each).read_text("utf-8") for each in ("result.json", "sheet.csv"))


@pytest.mark.slow
def test_a_marker_in_one_nested_field(cli, server):
    assert_hidden_everywhere(cli, server, "csv", ["[]", "gold"], "hide")


@pytest.mark.slow
@pytest.mark.parametrize("form", FORMATS)
@settings(max_examples=6, phases=[Phase.generate], suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(steps=STEPS, way=st.sampled_from(["hide", "hide", "show", "config"]))
def test_a_marker_at_any_depth(cli, server, over_http, form, steps, way):
    with chdir(tempfile.mkdtemp(dir=".")):
        assert_hidden_everywhere(cli, server, form, steps, way)


@pytest.mark.slow
def test_only_the_review_of_a_result_shows_hidden_fields_and_under_a_fold(run, server, review):
    source = write("in.csv", f"id,title,reply,system\na,{MARKER} title,A {WITNESS} here.,{MARKER}")
    run(source, "--spec", write_spec(SMALLEST), "--show", "reply", "--report", "page.html")
    before, fold = review(run.output).get("item", id="a").split('id="hidden-fields"')
    assert WITNESS in before and MARKER not in before and fold.count(MARKER) == 2
    assert MARKER not in screens(run.output, "--blind") + Path("page.html").read_text("utf-8")


@pytest.mark.parametrize("in_review", [[], ["--hide", "system"]], ids=["seen", "hidden"])
def test_a_logged_rating_stands_whatever_became_of_a_hidden_field(run, review, in_review):
    flags = "--spec", write_spec(SMALLEST)
    running = review("--input", write("in.csv", "id,reply,system\na,Hello there.,old"), *flags, *in_review)
    running.as_("Ann").act("a", tone=1)
    source = write("later.csv", f"id,reply,system\na,Hello there.,{'new' if in_review else 'old'}")
    result = run(source, *flags, "--hide", "system", "--ratings", "in.review.jsonl", "--offline")
    assert "saw" not in result["provenance"]["events"]["items"]["a"][0] and "changed" not in run.printed
