"""Invented files in the shapes of real exports."""

import json
import os
import re
import shlex
from pathlib import Path

import pytest

from engine import RubricateError, load_config
from tests.helpers import ROOT, needs, read, story, write
from tests.manual import blocks_of
from tests.spec.language.rubrics import SMALLEST, write_spec

PLAIN = {
    "id": "k9",
    "title": "Robot waters the lobby",
    "source_url": "https://example.com/k9",
    "published_date": "2026-02-14",
    "summary": "A made-up gardening robot took the carpet for a lawn, and soaked it all night long.",
    "content": None,
    "reddit_post_url": None,
    "subreddit": None,
    "metadata": {},
}
TITLE, URL, DAY, SUMMARY = (PLAIN[name] for name in ("title", "source_url", "published_date", "summary"))
TAIL = f'{TITLE},{URL},"{SUMMARY}"'
NEWS = {"source": {"id": None, "name": "Gazette"}, "title": TITLE, "description": SUMMARY, "url": URL}
NEWS |= {"publishedAt": f"{DAY}T23:10:00Z", "urlToImage": None}
POST = {"id": "k9", "title": TITLE, "url": URL, "selftext": SUMMARY, "created_utc": 1771070400.0}

EXPORTS = {
    "both ids.csv": (f"_id,id,date,title,url,summary\nX(1),k9,{DAY},{TAIL}", {}, {"metadata": {"_id": "X(1)"}}),
    "flag.csv": (
        f"id,Published,date,title,url,summary\nk9,False,{DAY},{TAIL}",
        {},
        {"metadata": {"Published": "False"}},
    ),
    "aliases.csv": (
        f"text,guid,created_utc,headline,link,description\nx,k9,1771070400,{TAIL}",
        {},
        {"metadata": {"text": "x"}},
    ),
    "exact.csv": (f"ID,id,date,title,url,summary\nz,k9,{DAY},{TAIL}", {}, {"metadata": {"ID": "z"}}),
    "r.csv": (f"id,date,title,url,summary,reddit_post_url,metadata\nk9,{DAY},{TAIL},NA,NA", {}, {}),
    "backslashes.csv": (
        f'id;title;date;url;summary\nk9;"\\"Oops\\", says C:\\bot";{DAY};{URL};"{SUMMARY}"',
        {},
        {"title": '"Oops", says C:\\bot'},
    ),
    "no escapes.csv": (f'id,date,content,title,url,summary\nk9,{DAY},"C:\\",{TAIL}', {}, {"content": "C:\\"}),
    "array.json": (json.dumps([POST | {"ups": 7, "flair": ""}]), {}, {"metadata": {"ups": "7"}}),
    "news.json": (
        json.dumps({"status": "ok", "errors": [], "articles": [NEWS]}),
        {"id": "{url}", "subreddit": "{source.name}"},
        {"id": URL, "subreddit": "Gazette"},
    ),
    "nested.json": (
        json.dumps({"response": {"docs": [POST | {"tags": ["a", "b"], "by": {"n": 1}}]}}),
        {"content": "{tags.1}"},
        {"content": "b", "metadata": {"tags": ["a", "b"], "by": {"n": 1}}},
    ),
    "siblings.json": (
        json.dumps({"includes": {"users": [{"id": 1}]}, "data": [POST | {"by": {"name": "r", "karma": 2}}]}),
        {"subreddit": "{by.name}"},
        {"subreddit": "r", "metadata": {"by": {"karma": 2}}},
    ),
    "marked.csv": (f"id,date,title,url,summary,a\nk9,{DAY},{TAIL},NA", {"summary": "{a|summary}"}, {}),
    "ours.json": (json.dumps({"stories": [POST]}), {"summary": "{selftext}"}, {}),
    "dump.jsonl": (json.dumps(POST | {"selftext": " "}), {"summary": "{selftext|title}"}, {"summary": TITLE}),
    "year.csv": (
        f"id,date,title,url,summary\nk9,2019,{TAIL}",
        {"published_date": "{date}-01-01"},
        {"published_date": "2019-01-01"},
    ),
    "foreign.csv": (
        f'Liste;;;\nNr;Datum;Überschrift;Inhalt\nk9;14.2.2026;{TITLE};"{SUMMARY}"',
        {"id": "{nr}", "published_date": "{Datum}", "title": "{Überschrift}", "summary": "{Inhalt}"}
        | {"source_url": "https://example.com/{Nr}"},
        {},
    ),
    "displaced.csv": (
        f"id,date,title,url,summary,blank\nk9,{DAY},{TAIL},",
        {"summary": "{{{title}}} {blank}", "content": "See {blank}"},
        {"summary": f"{{{TITLE}}}", "metadata": {"summary": SUMMARY}},
    ),
    "no code.csv": (
        f"id,date,title,url,summary,a\nk9,{DAY},{TAIL},{{title}} {{{{ 7*7 }}}}",
        {"content": "{a}!"},
        {"content": "{title} {{ 7*7 }}!"},
    ),
}


@pytest.mark.parametrize("name", EXPORTS)
def test_an_export_gives_its_story(items, name):
    content, columns, differences = EXPORTS[name]
    assert items(name, content, columns=columns) == [PLAIN | differences]


def test_a_guess_gets_a_note(items):
    assert items("s.csv", f"_id,date,title,url,summary\nk9,{DAY},{TAIL}") == [PLAIN]
    assert "'_id' is taken as the id, which is a guess" in items.notes


@pytest.mark.parametrize(
    ("name", "content", "differences"),
    [
        ("s.csv", f"_id,case_id,date,title,body\nX(1),k9,{DAY},{TITLE},z", {"source_url": "https://example.org/k9"}),
        ("s.csv", f'Ref;When;What;Where;Details\nk9;{DAY};{TITLE};{URL};"{SUMMARY}"', PLAIN),
        ("s.csv", f"id,Occurred,title,url,summary\nk9,2019,{TAIL}", {"published_date": "2019-01-01"}),
        ("s.csv", f"id,it's $(on),title,url,summary\nk9,{DAY},{TAIL}", PLAIN),
        ("s.json", json.dumps({"articles": [NEWS]}), {"id": URL}),
        (
            "s.json",
            json.dumps({"data": {"children": [{"kind": "t3", "data": POST}]}}),
            PLAIN | {"metadata": {"kind": "t3"}},
        ),
        ("s.json", json.dumps([POST | {"id": {"$oid": "k9"}, "title": {"rendered": TITLE}}]), PLAIN),
        ("s.json", json.dumps([NEWS | {"source": {"id": "x"}}, NEWS | {"url": URL + "b"}]), {"id": URL}),
        ("s.jsonl", json.dumps(POST), PLAIN),
    ],
)
def test_the_maps_that_an_error_suggests_do_the_job(items, name, content, differences):
    with pytest.raises(RubricateError, match="its columns are '") as caught:
        items(name, content)
    flags = [shlex.split(flag)[0] for flag in re.findall(r"try --map (.*)", str(caught.value))]
    item, *_ = items(name, content, columns=dict(flag.split("=", 1) for flag in flags))
    assert item == item | differences


@pytest.mark.parametrize(
    ("flag", "status", "complaint"),
    [
        ("summary={titel}", 1, "no column is named 'titel'. Did you mean 'title'?"),
        ("summary={title.__class__}", 1, "no column is named 'title.__class__'"),
        ("sumary={title}", 1, "the stories have no such field. Did you mean 'summary'?"),
        ("summary={title", 1, "'{' names no column"),
        ("summary={title|}", 1, "names no column"),
        ("summary=", 1, "is blank"),
        ("summary", 2, "is not of the form FIELD=TEMPLATE"),
    ],
)
def test_a_bad_map_is_refused(run, flag, status, complaint):
    run(write("s.csv", EXPORTS["r.csv"][0]), "--map", flag, status=status)
    assert complaint in run.printed


def test_the_configs_columns_are_kept_for_the_next_edition(run, server):
    source = write("s.json", json.dumps([NEWS]))
    first = run(source, "--map", "title={source.name}", config='[columns]\nid = "{url}"\ntitle = "x"')
    assert first["methodology_profile"] == "published" and first["stories"][0]["story"]["title"] == "Gazette"
    later = run(write("t.json", json.dumps([NEWS | {"url": URL + "b"}])), "--from", run.output)
    assert [(each["story"]["id"], each["story"]["title"]) for each in later["stories"]] == [
        (URL, "Gazette"),
        (URL + "b", "x"),
    ]
    last = run([story("c")], "--from", run.output, config='[columns]\ncontent = "{body}"')
    assert last["stories"][0]["story"]["title"] == "Case c" and "does not apply to this file" in run.printed


def test_a_valid_record_keeps_its_values_beside_one_that_is_not(items):
    config, kept = load_config(spec=write_spec(SMALLEST)), {"id": "a", "note": " x ", "none": None, "n": 1.5}
    assert items("s.json", json.dumps([kept]), config) == [kept]
    assert items("s.json", json.dumps([kept, {"id": 2.0, "n": [1]}]), config) == [kept, {"id": "2", "n": [1]}]


@pytest.mark.parametrize(
    "stamp",
    [
        "Sat Feb 14 23:00:00 +0000 2026",
        "Sat Feb 14 23:00:00 2026",
        "20260214101500",
        "/Date(1771070400000)/",
        1771070400 * 10**9,
    ],
)
def test_the_timestamps_of_exports(items, stamp):
    assert items("s.json", json.dumps([POST | {"created_utc": stamp}])) == [PLAIN]


@pytest.mark.parametrize(
    ("name", "content", "complaint"),
    [
        ("s.json", json.dumps({"id": "a", "tags": [{"id": 5}]}), "seems to be one record"),
        ("s.tsv", "id\ttext\tnote\n1\ta\tA\t\n2\tb\tB\tx", "every row has one cell more"),
    ],
)
def test_what_would_be_read_as_other_items_is_refused(items, name, content, complaint):
    with pytest.raises(RubricateError, match=complaint):
        items(name, content, load_config(spec=write_spec(SMALLEST)), skip_invalid=True)


def test_a_count_of_days_gets_a_note_or_is_refused(items):
    table = "id,date,title,url,summary\nk9,{}," + TAIL
    assert items("s.csv", table.format(46067)) == [PLAIN] and "count of days, here 2026-02-14" in items.notes
    with pytest.raises(RubricateError, match="has '12345': published_date must be a real date"):
        items("s.csv", table.format(12345))


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("n.md", "# Notes\n\nSee [this](x), and that."),
        ("n.md", "[A](x)"),
        ("n.html", "<p>x</p>"),
        ("n.doc", b"%PDF\xe2"),
    ],
)
def test_another_format_is_told_those_that_are_read(items, name, content):
    with pytest.raises(RubricateError, match="CSV, TSV, xlsx, JSON, JSON Lines, RSS, Atom, and a folder"):
        items(name, content)


def run_the_documented_export(cli):
    """Run the commands that docs/inputs.md gives for the AI Incident Database's files."""
    for block in blocks_of(ROOT / "docs" / "inputs.md"):
        if "--input incidents.csv" in block.text:
            cli(*shlex.split(block.text.replace("\\\n", ""))[1:])


def test_the_documented_export_on_invented_rows(cli, server):
    write("incidents.csv", f"_id,incident_id,date,title,description\nX(1),5,{DAY},a,b\nX(2),6,{DAY},c,d")
    header = "Incident ID,Published,Risk Domain,Entity,Timing,Intent"
    write("classifications_MIT.csv", f"{header}\n6,True,3. Misinformation,AI,Other,Other")
    run_the_documented_export(cli)
    assert read("countdown.json")["stories"][0]["story"]["source_url"] == "https://incidentdatabase.ai/cite/5"
    assert read("risks.json")["incidents"][1]["assessment"]["domain"]["score"] == "misinformation"
    assert [call.item for call in server.calls if call.stage == "rater"] == ["5"]


@pytest.mark.slow
@needs("REFERENCE_DATA")
def test_the_documented_export_on_the_real_files(cli, server):
    for name in ("incidents.csv", "classifications_MIT.csv"):
        Path(name).symlink_to(Path(os.environ["REFERENCE_DATA"], "aiid", name))
    run_the_documented_export(cli)
    assert "1,238 of 1,238" in Path("countdown.html").read_text("utf-8")
    raters = [notes["rated_by"]["source"] for notes in read("risks.json")["provenance"]["items"].values()]
    assert (raters.count("file"), raters.count("model")) == (869, 369)
