"""A running index, as an editor keeps it."""

import os
import re
from pathlib import Path

import pytest

from tests.helpers import EXAMPLES, KEYS, by_id, needs, read, story, substance, write_stories
from tests.operations.index.desk import SIGNED, assert_sums, calls, with_a_ninth

REAL = pytest.param(Path(os.environ.get("REFERENCE_DATA", "")), marks=needs("REFERENCE_DATA"), id="real")


@pytest.mark.slow
@pytest.mark.parametrize("folder", [REAL, pytest.param(EXAMPLES, id="fictional")])
def test_six_weeks(desk, folder):
    incidents = read(folder / "stories.json")["stories"]
    ids = [each["id"] for each in incidents]
    corrected, retracted, merged, joined, mistyped = ids[:5]
    assert len(ids) == 20

    def week(stories, *flags, again=(), rows=None):
        """`again` are the calls for old stories. A new one takes a write-up only from a raw total of 2."""
        before = desk.result if desk.editions else None
        after = desk.run(stories, *flags, rows=rows)
        new = by_id(after).keys() - (by_id(before).keys() if before else set())
        written = [name for name in new if by_id(after)[name]["calculation"]["raw_source_total"] >= 2]
        needed = calls(*new, stages=["relevance", "scorer"]) + calls(*written, stages=["writer"])
        assert desk.bought == needed + (again() if again else calls())
        if before:
            assert_sums(changes := desk.changes(), before, after)
            assert after["provenance"]["changes"] == changes
            return changes["points"]
        return None

    def score(name, edition=-1):
        return by_id(read(desk.editions[edition]))[name]["calculation"]["total_score"]

    week(incidents[:6], "--model", "first")
    overruled = desk.rating(corrected, "t1")

    sheet = desk.sheet(**{corrected: desk.flipped(corrected)})
    points = week(incidents[6:9], rows=sheet, again=lambda: calls(corrected, stages=["writer"]))
    assert points["corrected"] == score(corrected) - score(corrected, 0) != 0
    assert points["added"] == sum(map(score, ids[6:9]))

    points = week(incidents[:12], "--model", "second")
    assert (points["added"], points["rerated"]) == (sum(map(score, ids[9:12])), 0)

    incidents[4] = incidents[4] | {"title": incidents[4]["title"] + " - mended"}
    points = week(incidents[:15], rows=[{"id": retracted, "decision": "retract"} | SIGNED])
    assert points["withdrawn"] == -score(retracted, 0)

    points = week(incidents[15:18], rows=[{"id": merged, "decision": f"merge into {joined}"} | SIGNED])
    assert points["withdrawn"] == -score(merged, 0)

    old = [name for name in ids[:18] if name not in (retracted, merged)]

    def for_the_ninth():
        raised = [name for name in old if desk.rating(name, "concentration")["score"]]
        written = [name for name in raised if desk.record(name)["calculation"]["raw_source_total"] >= 2]
        asked = [call.schema["properties"] for call in desk.server.calls if call.stage == "scorer" and call.item in old]
        assert all(
            "trifecta" not in each and list(each["amplifiers"]["properties"]) == ["concentration"] for each in asked
        )
        return calls(*old, stages=["scorer"]) + calls(*written, stages=["writer"])

    points = week(incidents[18:], "--spec", with_a_ninth(), again=for_the_ninth)
    assert points["methodology"] == sum(desk.rating(name, "concentration")["score"] for name in old) > 0

    final, first = desk.result, by_id(read(desk.editions[0]))
    for position, name in enumerate(ids):
        model = "first" if position < 9 else "second"
        assert desk.notes(name)["rated_by"] == {"source": "model", "model": model}
        if name in old:
            by = {key: entry["by"] for entry in desk.notes(name)["log"]["entries"] for key in entry["ratings"]}
            assert (by["t2"]["model"], by["concentration"]["model"]) == (model, "second")
    [correction] = desk.notes(corrected)["corrections"]
    assert (correction["earlier"], correction["author"], correction["file"]) == (overruled, "desk", "week2.csv")
    assert desk.rating(corrected, "t1") == {"score": 1 - overruled["score"], "rationale": "Checked."}
    for name, act in ((retracted, "retract"), (merged, "merge")):
        [decision] = desk.notes(name)["decisions"]
        assert (decision["act"], decision["by"]["author"], desk.record(name)["status"]) == (act, "desk", "excluded")
        was = first[name]["assessment"]
        assert desk.notes(name)["held_ratings"] == was["trifecta"] | was["amplifiers"]
    assert list(desk.notes(mistyped)["edited_evidence"]) == ["title"]
    assert desk.record(mistyped)["assessment"]["trifecta"] == first[mistyped]["assessment"]["trifecta"]
    readings = [each["points"] for each in final["provenance"]["editions"]]
    assert readings == [read(path)["cumulative_points"] for path in desk.editions[:-1]]
    assert_sums(desk.changes(0, -1), read(desk.editions[0]), final)


@pytest.mark.slow
def test_a_year_of_editions_is_little_larger_than_one_run(desk):
    """The stories are few, and are rated from a file with no rationales, so that the history counts for most."""
    weeks = [[story(f"w{week}-{number}") for number in range(3)] for week in range(52)]

    def rated(stories):
        return [{"id": each["id"]} | dict.fromkeys(KEYS, 1) for each in stories]

    for stories in weeks:
        desk.command(
            *("run", "--offline", "--input", write_stories(stories), "--ratings", desk.ratings(rated(stories))),
            *(["--from", desk.path] if desk.editions else []),
            *("--output", output := f"{len(desk.editions)}.json"),
        )
        desk.start_from(output)
    year, everything = desk.path, [each for stories in weeks for each in stories]
    desk.editions.clear()
    assert substance(desk.run(everything, "--offline", rows=rated(everything))) == substance(read(year))
    assert len(read(year)["provenance"]["editions"]) == 51
    assert year.stat().st_size < 1.1 * desk.path.stat().st_size


def test_one_run_adds_stories_and_corrects_earlier_ones(desk):
    examples = read(EXAMPLES / "stories.json")["stories"]
    desk.run(examples[:7])
    desk.command("run", "--from", desk.path, "--input", write_stories(examples[7:14]), "--estimate")
    assert re.search(r"night-refactor +new\b", desk.printed)
    desk.run(examples[7:14])
    correction = desk.flipped("refund-bot")
    retraction = {"id": "audit-delay", "decision": "retract", "author": "desk", "reason": "The source withdrew it."}
    final = by_id(desk.run(examples, rows=[correction, retraction]))
    assert (len(final), final["audit-delay"]["status"]) == (20, "excluded")
    assert desk.rating("refund-bot", "t1")["score"] == correction["t1"]
    assert {name for name, stage in desk.bought if stage != "writer"} == {each["id"] for each in examples[14:]}
    assert "Retracted by desk: The source withdrew it." in desk.command("changes", desk.editions[0], desk.path).output
    desk.command("report", desk.path, "--output", "index.html")
    desk.command("report", desk.path, "--since", desk.editions[0], "--output", "digest.md")
    assert all("The source withdrew" in Path(name).read_text("utf-8") for name in ("index.html", "digest.md"))
