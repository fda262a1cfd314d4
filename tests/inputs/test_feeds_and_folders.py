from html import escape
from pathlib import Path

import pytest

from engine import RubricateError, load_config
from tests.helpers import write
from tests.spec.language.rubrics import SMALLEST, write_spec

RSS = """<?xml version="1.0" encoding="{}"?>
<rss version="2.0" xmlns:content="http://purl.org/rss/1.0/modules/content/"><channel><title>Invented</title>
<item><title>Café &amp; robot</title><link>https://example.com/a</link>
<pubDate>Sat, 14 Feb 2026 23:30:00 -0500</pubDate>
<description>&lt;p&gt;It &lt;b&gt;slipped&lt;/b&gt;.&lt;/p&gt;&lt;p&gt;1 &amp;lt; 2&lt;/p&gt;
&lt;script&gt;x()&lt;/script&gt;</description>
<content:encoded><![CDATA[<p>At length.</p>]]></content:encoded></item>
</channel></rss>"""
ATOM = """<feed xmlns="http://www.w3.org/2005/Atom"><title>Invented</title>
<entry><id>https://example.com/a</id><title>Café &amp; robot</title><link href="https://example.com/a"/>
<updated>2026-02-14T23:30:00-05:00</updated><summary>It slipped.\n1 &lt; 2</summary>
<content type="xhtml"><div xmlns="http://www.w3.org/1999/xhtml"><p>At length.</p></div></content></entry></feed>"""
STORY = {
    "id": "https://example.com/a",
    "title": "Café & robot",
    "source_url": "https://example.com/a",
    "published_date": "2026-02-14",
    "summary": "It slipped.\n1 < 2",
    "content": "At length.",
    "reddit_post_url": None,
    "subreddit": None,
    "metadata": {},
}
FEEDS = {
    "feed.rss": RSS.format("utf-8"),
    "latin.xml": RSS.format("iso-8859-1").encode("latin-1"),
    "wide.xml": RSS.format("utf-16").encode("utf-16"),
    "feed": "\ufeff" + ATOM,
}


@pytest.mark.parametrize("name", FEEDS)
def test_a_feed_gives_plain_text_and_the_written_day(items, name):
    assert (items(name, FEEDS[name]), items.notes) == ([STORY], "")


def test_unsound_xml_gets_a_note(items):
    assert items("f.xml", FEEDS["feed.rss"].replace("Café", "Caf&eacute;")) == [STORY]
    assert "is not valid XML" in items.notes


def test_what_a_careless_feed_means_is_kept(items):
    feed = FEEDS["feed.rss"].replace("Café &amp;", "AT&T Ж").replace(".com/a", ".com/a?x=1&copy=2")
    feed = feed.replace("At length.", "R&amp;D at 10<sup>26</sup></p><pre>a\nb</pre><p>")
    [item] = items("f.xml", feed.encode("cp1251"), encoding="cp1251")
    assert (item["title"], item["content"]) == ("AT&T Ж robot", "R&D at 10^26\na\nb")
    assert item["source_url"].endswith("?x=1&copy=2")


@pytest.mark.parametrize(
    ("content", "complaint"),
    [(ATOM[:-20], "is cut off"), ('<!DOCTYPE feed [<!ENTITY a SYSTEM "notes.txt">]>' + ATOM, "declares XML entities")],
)
def test_a_feed_that_cannot_be_trusted(items, content, complaint):
    with pytest.raises(RubricateError, match=complaint):
        items("f.atom", content)


def test_a_folder_has_an_item_for_each_text(items):
    config = load_config(spec=write_spec(SMALLEST))
    for folder in ("docs/old", "docs/.git"):
        Path(folder).mkdir(parents=True)
    write("docs/a.md", "---\r\nx: 1\r\n---\r\n# Café\r\n\r\nBody\r\n".encode("cp1252"))
    write("docs/old/v1.2.TXT", "Plain".encode("utf-16"))
    for name in (".git/b.md", "._a.md", "c.png"):
        write(f"docs/{name}", "x")
    assert items("docs", config=config) == [
        {"id": "a", "title": "Café", "text": "---\nx: 1\n---\n# Café\n\nBody"},
        {"id": "old/v1.2", "title": "v1.2", "text": "Plain"},
    ]
    assert "and not c.png." in items.notes
    write("docs/empty.md", "\n")
    with pytest.raises(RubricateError, match=r"empty\.md: is empty"):
        items("docs", config=config)
    assert len(items("docs", config=config, skip_invalid=True)) == 2


def test_a_folder_for_a_schema_of_its_own(items):
    Path("docs").mkdir()
    with pytest.raises(RubricateError, match=r"holds no \.md, \.txt, \.pdf or \.docx file"):
        items("docs")
    write("docs/2026-02-14.txt", "It slipped.")
    [item] = items("docs", columns={"published_date": "{id}", "source_url": "https://example.com/{id}"})
    assert (item["published_date"], item["summary"]) == ("2026-02-14", "It slipped.")


@pytest.mark.parametrize(
    ("encoding", "entity"),
    [("utf-7", "+ADw-!ENTITY"), ("unicode_escape", r"\x3c!ENTITY"), ("iso2022_jp", "<!\x1b(BENTITY")],
)
def test_no_encoding_disguises_an_entity(items, encoding, entity):
    doctype = f'<!DOCTYPE feed [{entity} a "word">]>{ATOM.replace("é", "e")}'
    with pytest.raises(RubricateError, match="declares XML entities"):
        items("declared.atom", f'<?xml version="1.0" encoding="{encoding}"?>{doctype}')
    with pytest.raises(RubricateError, match="declares XML entities"):
        items("named.atom", doctype, encoding=encoding)


def feed_with(description="It slipped.", date="Sat, 14 Feb 2026 23:30:00 GMT"):
    entry = f"<title>A</title><link>https://example.com/a</link><pubDate>{date}</pubDate>"
    entry += f"<description>{escape(description)}</description>"
    return f'<rss version="2.0"><channel><item>{entry}</item></channel></rss>'


@pytest.mark.parametrize(
    ("description", "summary"),
    [
        ("A bug in how <style> is read lets a guest in.", None),
        ("<script> tags ran, as did <div> and a List<String>.", None),
        ("It holds if x < y and y > z, or if a <= 3", None),
        ("<p>The <textarea> tag broke.</p><style>p {}</style>", "The <textarea> tag broke."),
        ('One<br> two <b>bold</b> <img src="a.png"> and <a href="b">cut of', "One\ntwo bold and cut of"),
        ("<div>\n <span>Cut <!-- a remark --> off", "Cut off"),
    ],
)
def test_text_that_looks_like_markup_is_kept(items, description, summary):
    assert items("f.xml", feed_with(description))[0]["summary"] == (summary or description)


@pytest.mark.parametrize(
    ("date", "day"),
    [
        ("sab, 03 ott 2026 08:05:00 GMT", "2026-10-03"),
        ("mar, 06 gen 2026 08:05:00 +0100", "2026-01-06"),
        ("mar., 03 févr. 2026 08:05:00 GMT", "2026-02-03"),
        ("Di, 03 Mär 2026 08:05:00 GMT", "2026-03-03"),
        ("terça-feira, 1 de dezembro de 2026", "2026-12-01"),
    ],
)
def test_a_date_in_another_language(items, date, day):
    assert items("f.xml", feed_with(date=date))[0]["published_date"] == day


def test_a_month_that_could_be_either_of_two_is_refused(items):
    with pytest.raises(RubricateError, match="published_date"):
        items("f.xml", feed_with(date="ven, 03 jui 2026"))
