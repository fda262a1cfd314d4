import json
from pathlib import Path

import pytest

from engine import evaluate, load_dataset
from tests.helpers import FIXTURES, KEYS, by_id, read, read_sheet, story, substance, write, write_ratings, write_sheet

TABLE = """id,title,url,date,summary
a,T,https://example.com/a,2026-01-01,S
b,T,nowhere,,S
c,T,https://example.com/c,2026-01-01,S,and more
a,U,https://example.com/d,2026-01-01,S
e,T,https://example.com/e,2026-01-01,S
"""
ZEROS = "0" * 8


def skipped(result):
    return [(row["file"], row["place"], row["id"]) for row in result["provenance"].get("skipped", [])]


def test_without_the_flag_the_error_counts_the_rows_and_names_it(run):
    assert run(write("s.csv", TABLE), status=1) is None
    assert "3 of 5 rows are invalid. --skip-invalid" in run.printed


def test_skipped_rows_are_listed_and_stay_on_record(run, rescore, server):
    result = run(write("s.csv", TABLE), "--skip-invalid", "--report", "page.html")
    assert [(name, record["story"]["title"]) for name, record in by_id(result).items()] == [("a", "T"), ("e", "T")]
    assert sorted(skipped(result)) == [("s.csv", "row 3", "b"), ("s.csv", "row 4", None), ("s.csv", "row 5", "a")]
    causes = next(row["causes"] for row in result["provenance"]["skipped"] if row["id"] == "b")
    assert "It has 'nowhere'" in causes[0] and "published_date is missing" in causes[1]
    assert "s.csv: row 3 ('b'): source_url must be" in run.printed
    assert "3 invalid rows of s.csv were skipped." in Path("page.html").read_text("utf-8")
    assert skipped(rescore(run.output, "--report", "digest.md")) == skipped(result)
    assert "3 invalid rows" in Path("digest.md").read_text("utf-8")
    assert skipped(run([story("b")], "--from", run.output)) == []


def test_a_stored_result_keeps_its_skipped_rows_and_columns(rescore):
    saved, again = read(FIXTURES / "inputs/result.json"), rescore(FIXTURES / "inputs/result.json")
    assert substance(again) == substance(saved) and again["config"]["columns"] == {"id": "x-{id}"}
    assert again["provenance"]["skipped"] == saved["provenance"]["skipped"] != []


def test_a_bad_line_of_json_is_a_row(config):
    lines = [json.dumps(story("a")), '{"id": "b", "ti', "7", json.dumps(story("d", x=1))]
    dataset = load_dataset(write("s.jsonl", "\n".join(lines)), config, skip_invalid=True)
    result = evaluate(dataset, config, offline=True).model_dump()
    assert [place for _, place, _ in skipped(result)] == ["line 2", "line 3", "line 4"] and list(by_id(result)) == ["a"]


def test_ratings_are_skipped_with_their_story_or_for_faults_of_their_own(run):
    ratings = write_ratings({"a": "11100000", "b": ZEROS, "e": "000", "f": "9" * 8, "g": ZEROS})
    result = run(write("s.csv", TABLE), "--ratings", ratings, "--skip-invalid", "--offline", status=1)
    assert sorted(name for file, _, name in skipped(result) if file == "ratings.csv") == list("befg")
    assert "it rates row 3 of s.csv, which is skipped" in run.printed
    assert [record["status"] for record in result["stories"]] == ["assessed", "error"]


@pytest.mark.parametrize("rows", [{"a": "9" * 8, "e": ZEROS}, {"b": ZEROS, "e": ZEROS}])
def test_a_correction_is_never_skipped(run, server, rows):
    run(source := write("s.csv", TABLE), "--skip-invalid")
    assert run(source, "--from", run.output, "--skip-invalid", "--ratings", write_ratings(rows), status=1) is None
    assert "ratings.csv: row 2" in run.printed and "--skip-invalid" not in run.printed


def test_a_file_with_no_valid_row_is_still_refused(run):
    assert run([story("a", source_url="x")], "--skip-invalid", status=1) is None
    assert "no row is valid" in run.printed


def test_a_blank_sheet_takes_the_same_flags(cli):
    flags = ["--input", write("s.csv", TABLE), "--map", "id=x-{id}", "--skip-invalid"]
    assert "3 invalid rows" in cli("report", *flags, "--output", "sheet.csv").output
    first, second = read_sheet("sheet.csv")
    filled = write_sheet("filled.csv", [first | dict.fromkeys(KEYS, 0), second])
    printed = cli("run", *flags, "--ratings", filled, "--validate-only").output
    assert "filled.csv rates 1 of them" in printed
