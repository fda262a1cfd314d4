import json
import re
import shlex
import threading
from collections import Counter
from pathlib import Path

import pytest

from engine.judge.replies.quotes import check_quotes
from tests.helpers import KEYS, ROOT, by_id, postmortem_run, read, read_sheet, story, write_sheet, write_stories
from tests.manual import blocks_of
from tools.scripted_server import message

NOISY = "governance_vacuum"
# Each story's steady ratings, and what its samples say on the noisy criterion.
JUDGE = {
    "steady": ("11102222", [1, 1, 1, 1, 1]),
    "one-band": ("11100000", [0, 2, 1, 0, 2]),  # 7 to 9, all CRITICAL
    "two-bands": ("01001000", [1, 0, 0, 1, 1]),  # 2 or 3
    "three-bands": ("00000000", [2, 0, 1, 0, 0]),
}
STORIES = [story(name) for name in JUDGE]


@pytest.fixture
def noisy(server):
    lock, asked = threading.Lock(), Counter()

    def judge(call):
        if call.stage != "scorer":
            return None
        with lock:
            asked[call.item] += 1
            steady, samples = JUDGE[call.item]
            ratings = dict(zip(KEYS, map(int, steady), strict=True)) | {NOISY: samples[asked[call.item] - 1]}
        output = call.output()
        for group in ("trifecta", "amplifiers"):
            output[group] = {
                key: {"score": ratings[key], "rationale": f"It is {ratings[key]}."} for key in output[group]
            }
        return call.reply(output)

    server.script = judge
    return asked


def noisy_cells(result):
    return {name: record["assessment"]["amplifiers"][NOISY] for name, record in by_id(result).items()}


@pytest.mark.slow
def test_the_noisy_criterion_ranks_last_and_the_unstable_stories_are_flagged(run, noisy, cli):
    result = run(STORIES, "--repeats", 3, "--report", "page.html")
    reliability = result["provenance"]["reliability"]
    *steady, (last, worst) = reliability["criteria"].items()
    assert (last, worst["unanimous"], worst["alpha"] < 0.5, {c["alpha"] for _, c in steady}) == (NOISY, 1, True, {1})
    assert reliability["needs_review"] == ["three-bands", "two-bands"]
    assert (reliability["points_range"], result["cumulative_points"]) == ([25, 30], 27)
    assert result["provenance"]["items"]["one-band"]["stability"]["score_range"] == [7, 9]
    assert "2 items. To review: three-bands, two-bands" in run.printed
    assert Path("page.html").read_text("utf-8").count("<b>Needs review.</b>\n") == 2
    assert re.search(r"\.\s<b>Needing review: 2\.", Path("page.html").read_text("utf-8"))
    cli("report", run.output, "--output", "s.csv")
    assert [row["id"] for row in read_sheet("s.csv") if "Samples differ" in row["review"]] == reliability[
        "needs_review"
    ]


def test_more_repeats_buy_only_the_new_samples_and_take_the_lower_median(run, noisy, server):
    run(STORIES)
    run(STORIES, "--repeats", 3)
    run(STORIES, "--repeats", 4, "--estimate")
    assert re.search(r"scorer +4 +4", run.printed)
    result = run(STORIES, "--repeats", 4)
    assert set(noisy.values()) == {4}
    lower = {"steady": 1, "one-band": 0, "two-bands": 0, "three-bands": 0}
    assert noisy_cells(result) == {name: {"score": n, "rationale": f"It is {n}."} for name, n in lower.items()}
    assert len(result["provenance"]["items"]["steady"]["samples"]) == 4


def test_a_failed_sample_fails_its_story_and_is_alone_asked_again(run, server):
    server.script = lambda call: (
        call.reply(status="incomplete") if call is server.calls[-1] and len(server.calls) == 3 else None
    )
    result = run([story("a")], "--repeats", 3, "--concurrency", 1, status=1)
    assert [sample is None for sample in result["provenance"]["items"]["a"]["samples"]] == [False, True, False]
    assert run([story("a")], "--repeats", 3)["complete"]
    assert [call.stage for call in server.calls[4:]] == ["scorer", "writer"]


@pytest.mark.slow
def test_the_guides_loop(cli, noisy, rescore):
    guide = "".join(block.text for block in blocks_of(ROOT / "docs/trust.md"))
    rate, redo, compare = (shlex.split(line)[1:] for line in guide.splitlines())
    write_stories(STORIES)
    cli(*rate)
    edits = {"two-bands": {NOISY: 1}, "three-bands": {"author": "desk", "reason": "Confirmed."}}
    write_sheet("review.csv", [row | edits.get(row["id"], {}) for row in read_sheet("review.csv")])
    cli(*redo)
    assert read("reviewed.json")["provenance"]["reliability"]["needs_review"] == []
    assert "two-bands: A 2, B 3" in cli(*compare).output
    moved = rescore("rated.json", config="[scoring.severity_thresholds]\nCRITICAL = 8")
    assert "one-band" in moved["provenance"]["reliability"]["needs_review"]


TEXT = "The “unsafe” agent can’t stop—it sent 1,500 ﬁles…\n  Then it   left. 它删除了备份。"


@pytest.mark.parametrize(
    ("quote", "found"),
    [
        ('The "unsafe" agent can\'t stop - it sent', True),
        ("“1,500 files... Then it left.”", True),
        ("删除了", True),
        ("a nested note", True),
        ("safe", False),
        ("agent can", False),
        ("500 files", False),
        ("the “unsafe” agent", False),
        ("The agent … left", False),
        ("alone. The", False),  # it runs from one field into the next
        ("example.com", False),
        ("The", False),
        (".", False),
        ("", False),
    ],
)
def test_only_spacing_and_typographic_marks_are_ignored(config, quote, found):
    assessment = {g.key: {c.key: {"score": 0, "quote": ""} for c in g.criteria} for g in config.spec.groups}
    assessment["trifecta"]["t1"] = {"score": 1, "quote": quote}
    item = story("a", content=TEXT, metadata={"notes": ["a nested note"]})
    assert (check_quotes(config, item, assessment) == []) == found


def quoting(call, quote):
    output = call.output()
    for group in (part for part in output.values() if isinstance(part, dict)):
        for key, cell in group.items():
            cell |= {"score": int(key in ("t1", "causes")), "quote": quote if key in ("t1", "causes") else "INVENTED"}
    return output


@pytest.mark.parametrize("search", ["false", "true"])
def test_an_invented_quote_never_reaches_a_result(run, rescore, server, search):
    def judge(call):
        if call.stage != "scorer":
            return None
        honest = call.item == "honest" or (call.item == "corrected" and len(call.turns) > 1)
        return call.reply(output=[message(json.dumps(quoting(call, "agent acted alone" if honest else "INVENTED")))])

    server.script = judge
    items = [story(name) for name in ("corrected", "honest", "liar")]
    settings = f"[scorer]\nquote_evidence = true\nweb_search = {search}"
    result = run(items, "--repeats", 2, "--report", "page.html", config=settings, status=1)
    assert [(r["status"], len(r["runs"]["scorer"])) for r in result["stories"]] == [
        ("assessed", 4),
        ("assessed", 2),
        ("error", 4),
    ]
    assert "trifecta.t1.quote is not in the story" in result["stories"][2]["error"]
    assert result["provenance"]["items"]["corrected"]["quotes"] == {"t1": "agent acted alone"}
    assert list(result["stories"][0]["assessment"]["trifecta"]["t1"]) == ["score", "rationale"]
    page = Path("page.html").read_text("utf-8")
    assert "INVENTED" not in json.dumps(result) + page + run.printed
    assert page.count(">agent acted alone</q>") == 2
    notes = rescore(run.output, "--ratings", write_sheet("r.csv", [{"id": "honest", "t1": 0}]), status=1)["provenance"][
        "items"
    ]["honest"]
    assert (notes["quotes"], notes["corrections"][0]["earlier"]["quote"]) == ({}, "agent acted alone")


def test_the_second_methodology(run, server):
    server.script = lambda call: call.reply(quoting(call, "Fiction."))
    provenance = postmortem_run(run, "--repeats", 2, "--report", "p.html", config="[grader]\nquote_evidence = true")[
        "provenance"
    ]
    assert provenance["items"]["INC-101"]["quotes"] == {"causes": "Fiction."}
    assert list(provenance["reliability"]) == ["repeats", "criteria", "needs_review"]
