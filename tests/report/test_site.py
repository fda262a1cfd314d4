"""What `publish` writes for readers."""

import re
from pathlib import Path

import feedparser
import pytest

from tests.helpers import EXAMPLES, read, read_sheet, story, write, write_ratings, write_sheet, write_stories
from tests.news import FERRY, INSULIN
from tests.report.markup import read_page

ADDRESS = "https://example.org/clock/"
HOSTILE = '=1+1 <script>alert("x")</script> & ]]> <b>bold</b> \x0b\uffff'


@pytest.fixture
def publish(cli):
    def invoke(*flags, address=ADDRESS, site="site", status=0):
        return cli("publish", "index", "--site", site, "--base-url", address, *flags, status=status).output

    return invoke


@pytest.fixture
def hostile(cli, server, publish):
    """Publish two editions, whose second adds one story with a hostile title and retracts another."""
    cli("run", "--index", "index", "--input", write_stories([FERRY | {"title": f"@{HOSTILE}"}]), "--date", "2026-03-02")
    publish()
    fixes = write_sheet("fixes.csv", [{"id": "ferry", "decision": "retract", "author": "<i>Al</i>", "reason": HOSTILE}])
    new = write_stories([INSULIN | {"id": "-a&b #1", "title": HOSTILE, "published_date": "2026-06-01"}])
    cli("run", "--index", "index", "--input", new, "--ratings", fixes, "--date", "2026-06-08")
    publish()


@pytest.mark.slow
def test_the_feed_reads_and_keeps_text_as_text(hostile):
    feed = feedparser.parse("site/feed.xml", sanitize_html=False)
    assert (feed.bozo, feed.version, feed.feed.updated) == (False, "atom10", "2026-06-08T00:00:00Z")
    assert [(each.id, each.title) for each in feed.entries] == [
        (f"{ADDRESS}editions/2/", "Skynet Countdown, edition 2, 2026-06-08"),
        (f"{ADDRESS}editions/1/", "Skynet Countdown, edition 1, 2026-03-02"),
    ]
    entry = read_page(write("entry.html", f"<body>{feed.entries[0].content[0].value}</body>"))
    retracted, new = entry.select("li")
    assert HOSTILE[:-3] in new.text and "Retracted by <i>Al</i>: =1+1 <script>" in retracted.text
    assert new.one("a").attributes["href"] == f"{ADDRESS}editions/2/#item--a%26b%20%231"
    assert not (entry.select("script") or entry.select("b") or entry.select("i"))


@pytest.mark.slow
def test_the_data_keeps_text_as_text(hostile):
    rows, records = read_sheet("site/ratings.csv"), read("site/ratings.json")
    assert (rows[1]["id"], rows[1]["title"], records[1]["title"]) == ("'-a&b #1", f"'{HOSTILE}", HOSTILE)
    assert [(each["status"], each["t1"]) for each in records] == [("retracted", None), ("counted", 1)]
    assert sum(each["total_score"] or 0 for each in records) == read("index/0002.json")["cumulative_points"]
    assert read("site/editions/1/ratings.json")[0]["status"] == "counted"


@pytest.mark.slow
def test_the_page_can_be_cited_and_previewed(hostile):
    for path, address in (("site", ADDRESS), ("site/editions/2", f"{ADDRESS}editions/2/")):
        page = read_page(f"{path}/index.html")
        tags = dict(re.findall(r'<meta property="(.*?)" content="(.*?)">', Path(path, "index.html").read_text("utf-8")))
        assert (tags["og:url"], tags["og:title"]) == (address, "Skynet Countdown, edition 2, 2026-06-08")
        assert "remaining, after 1 story." in tags["og:description"]
        assert page.one("cite").text.endswith(f"{ADDRESS}editions/2/")
        links = [Path(path, each.attributes["href"]) for each in page.one("#cite").select("a")]
        assert len(links) == 6 and all(each.exists() for each in links)


def assert_valid_package():
    frictionless = pytest.importorskip("frictionless")
    report = frictionless.validate("site/datapackage.json")
    assert report.valid, report.flatten(["fieldName", "message"])
    assert [task.stats["rows"] for task in report.tasks] == [len(read("site/ratings.json"))] * 2


@pytest.mark.slow
def test_frictionless_validates_hostile_text(hostile):
    assert_valid_package()


@pytest.mark.slow
@pytest.mark.parametrize("name", ["mqm", "amstar2", "grant", "index"])
def test_frictionless_validates_each_kind_of_answer(cli, publish, name):
    stem = EXAMPLES / "methods" / name
    given = "--spec", f"{stem}.toml", "--input", f"{stem}-items.json", "--ratings", f"{stem}-ratings.csv"
    cli("run", "--index", "index", *given, "--offline")
    publish()
    assert_valid_package()


@pytest.mark.slow
def test_hidden_fields_and_unpublished_editions_stay_out(cli, server, publish):
    def run(stories, *flags):
        cli("run", "--index", "index", "--input", write_stories(stories), *flags)

    def published_text():
        return "".join(path.read_text("utf-8") for path in Path("site").rglob("*.*"))

    run([FERRY | {"metadata": {"tipster": "OKAPI"}, "subreddit": "ZEBRA"}], "--hide", "metadata")
    always = "Readers can see or search: id, title, source_url, published_date, summary"
    assert f"{always}, subreddit." in publish()
    assert "OKAPI" not in published_text() and "ZEBRA" in published_text()
    run([INSULIN | {"title": "An embargoed QUOKKA"}])
    run([INSULIN], "--hide", "subreddit")
    assert f"{always}." in publish("--allow-unfinished")
    assert not any(word in published_text() for word in ("OKAPI", "ZEBRA", "QUOKKA"))


@pytest.mark.slow
def test_publish_names_a_column_that_only_an_earlier_edition_has(cli, server, publish):
    for given in (FERRY | {"metadata": {"tipster": "OKAPI"}}, FERRY):
        cli("run", "--index", "index", "--input", write_stories([given]))
        assert "summary, metadata.tipster." in publish("--allow-unfinished")
    assert ["OKAPI" in Path(f"site/editions/{n}/index.html").read_text("utf-8").upper() for n in (1, 2)] == [
        True,
        False,
    ]


@pytest.mark.parametrize(
    ("options", "complaint"),
    [
        *(
            ({"address": each}, "--base-url cannot be")
            for each in ("example.org", "javascript:x", f"{ADDRESS}?a", f"{ADDRESS}index.html")
        ),
        ({"site": "."}, "readers would get its hidden fields"),
        ({"site": "index"}, "readers would get its hidden fields"),
        ({"site": "blog"}, "is not a page of this index"),
        ({"site": "blog/index.html"}, "cannot be written"),
    ],
    ids=str,
)
def test_a_refusal_publishes_nothing(cli, server, publish, options, complaint):
    cli("run", "--index", "index", "--input", write_stories([FERRY]))
    Path("blog").mkdir()
    write("blog/index.html", "Mine.")
    assert complaint in publish(**options, status=1) and not Path("index/publications.json").exists()


@pytest.mark.slow
def test_a_new_model_and_new_rules_are_told_in_words(run, server, cli):
    run([FERRY], "--model", "first")
    config = "minimum_report_score = 3\nclock.half_scale_points = 800\nscoring.trifecta_points = [0, 1, 4, 7]"
    run(
        [INSULIN],
        "--from",
        run.output,
        "--model",
        "second",
        "--report",
        "page.html",
        "--report",
        "digest.md",
        config=config,
    )
    for sentence in (
        "The model that rates changed from first to second.",
        "The number of points that halves the time left changed from 1,000 to 800.",
        "The setting “Minimum report score” changed from 2 to 3.",
        "The constant “Trifecta points” changed from [0, 1, 3, 7] to [0, 1, 4, 7].",
    ):
        assert sentence in run.printed and sentence in read_page().one("#method-changes").text
    assert "from 1,000 to 800" in Path("digest.md").read_text("utf-8")
    assert "The model and the rules changed too." in read_page().one("#news").text
    assert "own entry gives its step along the clock" in read_page().one("#changes").text


def test_the_smallest_retraction_is_listed_among_many_changes(run, monkeypatch):
    monkeypatch.setattr("engine.report.page.document._PAGE_SIZE", 3)
    monkeypatch.setattr("engine.report.terminal.changes._ITEMS_IN_A_SUMMARY", 3)
    new = [story(f"n{number}") for number in range(5)]
    run([FERRY], "--offline", "--ratings", write_ratings({"ferry": "0" * 8}))
    fixes = write_sheet("fixes.csv", [{"id": "ferry", "decision": "retract", "author": "Al", "reason": "A hoax."}])
    flags = (
        "--offline",
        "--ratings",
        write_ratings({each["id"]: "1" * 8 for each in new}),
        "--ratings",
        fixes,
        "--report",
        "page.html",
    )
    run(new, "--from", run.output, *flags, config="write_reports = false")
    assert "Retracted by Al: A hoax." in read_page().one("#changes").text and "A hoax." in run.printed


def test_report_since_passes_over_the_editions_between(run, server, cli):
    run([FERRY])
    first = run.output
    run([INSULIN], "--from", first)
    run([story("third")], "--from", run.output)
    cli("report", run.output, "--since", first, "--output", "digest.md")
    new, _, editions = Path("digest.md").read_text("utf-8").partition("## Editions")
    assert new.count("\n### ") == 2 and editions.count("published |") == 2
    assert "page or digest" in cli("report", run.output, "--since", first, "--output", "a.csv", status=2).output


@pytest.mark.slow
def test_the_field_that_orders_the_stories_can_be_hidden(cli, server, publish):
    cli("run", "--index", "index", "--input", write_stories([INSULIN, FERRY]), "--hide", "published_date")
    publish()
    assert [(each["id"], each["date"]) for each in read("site/ratings.json")] == [("ferry", None), ("insulin", None)]


@pytest.mark.slow
def test_the_data_has_the_date_and_source_that_the_page_finds(cli, server, publish):
    cli("run", "--index", "index", "--spec", "risk-taxonomy", "--input", EXAMPLES / "index/week1.csv")
    publish()
    rows = {each["id"]: (each["date"], each["source"]) for each in read_sheet("site/ratings.csv")}
    assert rows["exam-marker"] == ("2026-03-04", "https://example.com/fiction/exam-marker")


@pytest.mark.slow
def test_another_indexs_site_is_not_replaced(cli, hostile):
    cli("run", "--index", "other", "--input", write_stories([FERRY]))
    assert (
        "not a page of this index" in cli("publish", "other", "--site", "site", "--base-url", ADDRESS, status=1).output
    )


@pytest.mark.slow
def test_the_feed_has_corrected_text_and_no_story_that_readers_never_saw(cli, server, publish):
    cli("run", "--index", "index", "--input", write_stories([FERRY, INSULIN]))
    publish()
    fixes = write(
        "fixes.csv", "id,our_take,decision,author,reason\nferry,We erred.,,Al,Wrong.\nnew,,retract,Al,Unsure.\n"
    )
    stories = write_stories([INSULIN | {"title": "A mended title"}, story("new")])
    cli("run", "--index", "index", "--input", stories, "--ratings", fixes)
    publish("--allow-unfinished")
    told = feedparser.parse("site/feed.xml").entries[0].content[0].value
    assert FERRY["title"] in told and "A mended title" in told and "Case new" not in told


@pytest.mark.slow
@pytest.mark.parametrize(("flags", "named"), [([], "Secret b"), (["--hide", "title"], "b")])
def test_an_old_edition_names_what_an_item_went_into_by_its_title_unless_that_is_hidden(
    cli, server, publish, flags, named
):
    def run(name, *more):
        items = write("items.csv", f"id,title,text\n{name},Secret {name},Some words.\n")
        cli("run", "--index", "index", "--spec", "risk-taxonomy", "--input", items, *flags, *more)
        publish()

    run("a")
    run("b", "--ratings", write("fix.csv", "id,decision,author,reason\na,merge into b,desk,The same.\n"))
    assert f"Merged into “{named}”" in Path("site/editions/1/index.html").read_text("utf-8")
