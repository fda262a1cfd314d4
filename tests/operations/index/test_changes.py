"""Why the clock moved, and the ways in which that is told."""

import json
from pathlib import Path

import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from engine.report.digest import escape_markdown
from engine.report.terminal.printing import one_line
from tests.helpers import EXAMPLES, KEYS, POSTMORTEM, postmortem_run, read, story, write, write_ratings
from tests.operations.index.desk import SIGNED, assert_sums, with_a_ninth

MARKDOWN = MarkdownIt("commonmark").enable(["table", "strikethrough"])
HOSTILE = "<img src=x> [a](https://example.com) *b* | `c` &amp; ![d](e)\n\n# f"


def rated(name, digits):
    return {"id": name} | dict(zip(KEYS, digits, strict=True))


def test_each_cause_has_its_own_points(desk):
    rows = [rated("a", "11000000"), rated("b", "11100000"), rated("c", "00010000"), rated("d", "00000000")]
    before = desk.run([story(name) for name in "abcd"], "--offline", rows=rows)
    usual = desk.server.script
    zeros = {"score": 0, "rationale": "None."}
    reply = {"trifecta": dict.fromkeys(KEYS[:3], zeros), "amplifiers": dict.fromkeys(KEYS[3:], zeros | {"score": 1})}
    desk.server.script = lambda call: call.reply(call.output() | reply) if call.stage == "scorer" else usual(call)
    rows = [{"id": "a", "t3": 1} | SIGNED, {"id": "b", "decision": "retract"} | SIGNED, rated("e", "10000000")]
    after = desk.run([story("e")], "--rerate", "c", rows=rows, config="scoring.trifecta_points = [0, 2, 4, 9]")
    changes = desk.changes()
    assert changes["points"] == {"added": 2, "withdrawn": -7, "corrected": 5, "rerated": 4, "methodology": 1}
    assert [(item["id"], item["points"]) for item in changes["items"]] == [
        ("b", {"withdrawn": -7}),
        ("a", {"methodology": 1, "corrected": 5}),
        ("c", {"rerated": 4}),
        ("e", {"added": 2}),
    ]
    assert_sums(changes, before, after)
    assert changes["seconds"]["withdrawn"] == pytest.approx(-3.5 * changes["seconds"]["added"])
    assert changes["seconds"]["added"] == pytest.approx(-1.235, abs=0.005)
    desk.command("changes", *desk.editions)
    assert "The clock went from 14:53 to 14:50, 3.09 seconds closer, and the points went from 11 to 16." in desk.printed
    assert "Was 3 (NOTABLE), now 9 (CRITICAL). t3 0 → 1 by desk: Checked. The rules give it +1." in desk.printed
    assert_sums(desk.changes(-1, -2), after, before)
    assert "in reverse" in desk.printed


def test_a_gate_counts_as_methodology_whatever_becomes_of_the_prose(desk):
    desk.run([story(name) for name in "abcdef"])
    for settings in ("minimum_relevance_score = 10", "clock.half_scale_points = 300.0"):
        changes = desk.run(config=settings)["provenance"]["changes"]
        assert changes["points"]["methodology"] == sum(changes["points"].values()) != 0
        assert changes == desk.changes()


def test_results_that_were_made_apart_can_be_compared(run, cli):
    first, one = (
        run([story("a"), story("b")], "--ratings", write_ratings({"a": "1" * 8, "b": "1" * 8}), "--offline"),
        run.output,
    )
    settings = (EXAMPLES / "profiles/floored-clock.toml").read_text()
    second = run([story("a")], "--ratings", write_ratings({"a": "0" * 8}), "--offline", config=settings)
    changes = json.loads(cli("changes", one, run.output, "--json").stdout)
    assert (changes["points"]["withdrawn"], changes["points"]["corrected"]) == (-12, -12)
    assert_sums(changes, first, second)
    postmortem_run(run, "--ratings", POSTMORTEM / "ratings.csv", "--offline")
    assert "shares no criterion" in cli("changes", one, run.output, status=1).output


def test_a_rescore_of_an_index_is_an_edition_only_if_it_changes_something(desk, rescore):
    desk.run([story("a")])
    kept = desk.run([story("b")])["provenance"]
    same = rescore(desk.path)["provenance"]
    assert (same["changes"], same["editions"]) == (kept["changes"], kept["editions"])
    other = rescore(desk.path, "--ratings", desk.ratings([desk.flipped("a")]))["provenance"]
    assert (len(other["editions"]), [item["id"] for item in other["changes"]["items"]]) == (2, ["a"])


@given(st.text(st.sampled_from(list('\\`*_{}[]()<>#+-=.!|~&:;@$1aw /\n"'))))
@example("1. a")
@example("- a")
@example("---")
@example("12)")
@example("&amp;")
def test_escaped_text_is_only_text(text):
    shown = one_line(text)
    kinds = [(token.type, token.children) for token in MARKDOWN.parse(escape_markdown(text))]
    assert [kind for kind, _ in kinds] == (["paragraph_open", "inline", "paragraph_close"] if shown else [])
    assert not shown or [(token.type, token.content) for token in kinds[1][1]] == [("text", shown)]


def test_the_digest(desk):
    desk.run([story("a", title=HOSTILE), story("b")])
    new = story("c", source_url="https://example.com/a(b)_c?d=1&e=2")
    desk.run(
        [new], "--report", "digest.md", rows=[{"id": "a", "decision": "retract", "author": HOSTILE, "reason": HOSTILE}]
    )
    html = MARKDOWN.render(Path("digest.md").read_text("utf-8"))
    assert (html.count("<a "), html.count("<h1>"), html.count("<table>"), html.count("<h3>")) == (1, 1, 3, 1)
    assert not any(tag in html for tag in ("<img", "<em>", "<code>"))
    assert html.count("&lt;img src=x&gt; [a](https://example.com) *b* | `c` &amp;amp; ![d](e) # f") == 3
    assert (
        'href="https://example.com/a%28b%29_c?d=1&amp;e=2"' in html and desk.record("c")["report"]["our_take"] in html
    )


@pytest.mark.slow
def test_overwrite_replaces_a_page_and_never_a_sheet_or_a_result(desk):
    desk.run([story("a")], "--report", "page.html")
    desk.run([story("b")], "--report", "sheet.csv")
    assert "--overwrite" in desk.command("report", desk.path, "--output", "page.html", status=1).output
    for name in ("page.html", "new.md"):
        desk.command("report", desk.path, "--output", name, "--overwrite")
        assert "example.com/b" in Path(name).read_text("utf-8")
    for path in (Path("sheet.csv"), write("result.html", desk.path.read_bytes())):
        before = path.read_bytes()
        assert "never replaced" in desk.command("report", desk.path, "--output", path, "--overwrite", status=1).output
        assert path.read_bytes() == before


@pytest.mark.slow
def test_compare_names_a_criterion_that_only_one_side_has(desk):
    desk.run([story("a")])
    desk.run(None, "--spec", with_a_ninth())
    for pair in (desk.editions, desk.editions[::-1]):
        assert "only edition2.json has ratings for concentration" in desk.command("compare", *pair).output
    assert "only" not in desk.command("compare", desk.path, desk.path).output
    assert "has ratings for t2, t3" in desk.command("compare", write("r.csv", "id,t1\na,1\n"), desk.path).output


def test_damaged_history_is_named(desk):
    desk.run([story("a")])
    desk.run(None, "--rerate", "a")
    for damage in (
        lambda notes: notes["events"]["items"]["a"][1].update(round=7),
        lambda notes: notes.pop("events") and notes["items"]["a"]["log"]["entries"][0].update(round=7),
        lambda notes: notes["editions"][0].update(remaining_seconds=-1),
    ):
        damage((result := read(desk.path))["provenance"])
        desk.command("report", write("bad.json", json.dumps(result)), "--output", "page.html", status=1)
        assert "is not a valid result" in desk.printed
