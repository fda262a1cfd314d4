"""Version 1 of a result's events, and of the marks in sheets and logs, must open whole in every later release."""

from tests.helpers import FIXTURES, read, substance

STORED = FIXTURES / "events"


def test_stored_events_give_the_same_result_and_are_written_again(rescore):
    saved, again = read(STORED / "result.json"), rescore(STORED / "result.json")
    assert (substance(again), again["provenance"]["items"]) == (substance(saved), saved["provenance"]["items"])
    assert again["provenance"]["events"]["items"] == saved["provenance"]["events"]["items"]
    assert saved["provenance"]["items"]["a"].keys() >= {"conflicts", "edited_evidence"}


def test_stored_marks_still_show_that_their_authors_saw_everything(rescore):
    result = rescore(STORED / "result.json", "--ratings", STORED / "sheet.csv", "--ratings", STORED / "review.jsonl")
    notes = result["provenance"]["items"]
    assert [notes[name]["reviewed_by"]["author"] for name in "ab"] == ["desk", "night"]
    assert notes["a"].keys().isdisjoint({"conflicts", "edited_evidence"})
    assert all(record["calculation"] for record in result["stories"])
