import sys
from pathlib import Path

import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from tests.helpers import EXAMPLES, example_run, read, read_sheet, substance, write

SPEC = 'format = 2\ntitle = "T"\ncriteria.tone.levels = ["Curt.", "Polite."]\ncalculation.score = "tone"'


def test_parquet_files_give_the_same_result_as_json_and_csv(run):
    stories = pl.DataFrame(read(EXAMPLES / "stories.json")["stories"]).with_columns(
        pl.col("published_date").str.to_date()
    )
    stories.write_parquet("stories.parquet")
    pd.read_csv(EXAMPLES / "ratings.csv").to_parquet("ratings.PARQUET")
    from_parquet = run(Path("stories.parquet"), "--ratings", "ratings.PARQUET", "--offline")
    assert substance(from_parquet) == substance(example_run(run))


@pytest.mark.parametrize(
    ("index", "columns", "items"),
    [
        (["x", "y"], {}, [{"id": "x"}, {"id": "y"}]),
        (pd.RangeIndex(10, 14, 2), {}, [{"id": "10"}, {"id": "12"}]),
        (pd.RangeIndex(2, name="id"), {}, [{"id": "0"}, {"id": "1"}]),
        ([5, 3], {"id": [1, 2]}, [{"id": "1", "column 1": 5}, {"id": "2", "column 1": 3}]),
    ],
)
def test_a_saved_index_is_read_as_in_pandas_csv(run, index, columns, items):
    pd.DataFrame({"text": ["a", "a"]} | columns, index=index).to_parquet("rows.parquet")
    result = run(Path("rows.parquet"), "--spec", write("spec.toml", SPEC), "--offline", status=1)
    assert [record["item"] for record in result["items"]] == [item | {"text": "a"} for item in items]


def test_the_commands_write_parquet_and_take_its_edits_back(run, cli, rescore):
    rows = '[{"id": "a", "text": "=1", "meta": {"n": 1}, "tone": "x"}, {"id": "b", "text": "b", "meta": 7}]'
    flags = ["--spec", write("spec.toml", SPEC), "--ratings", write("ratings.csv", "id,tone\na,1\n"), "--offline"]
    run(write("rows.json", rows), *flags, "--report", "rated.parquet", status=1)
    found = pl.read_parquet("rated.parquet")
    assert found["id", "text", "meta", "item_tone", "tone", "score", "status"].rows() == [
        ("a", "=1", '{"n": 1}', "x", 1, 1, "assessed"),
        ("b", "b", "7", None, None, None, "error"),
    ]
    found.with_columns(tone=0).write_parquet("edited.parquet")
    assert [each["calculation"]["score"] for each in rescore(run.output, "--ratings", "edited.parquet")["items"]] == [
        0,
        0,
    ]

    for name in ("table.csv", "table.parquet"):
        cli("table", rescore.output, "--by", "text", "--output", name)
    assert pl.read_parquet("table.parquet").columns == list(read_sheet("table.csv")[0])
    cli("compare", run.output, rescore.output, "--disagreements", "disputed.parquet")
    assert pl.read_parquet("disputed.parquet")["id"].to_list() == ["a"]
    assert "never replaced" in cli("report", run.output, "--output", "rated.parquet", "--overwrite", status=1).output
    assert "a result is JSON" in cli("rescore", run.output, "--output", "new.parquet", status=1).output
    assert len(read("new.parquet")["items"]) == 2


@pytest.mark.parametrize(
    ("make", "told"),
    [
        (lambda: write("rows.parquet", "id,text\n1,a\n"), "cannot be read as Parquet"),
        (lambda: write("rows.parquet", b""), "cannot be read as Parquet"),
        (
            lambda: pq.write_table(pa.table({"id": [1], "image": [b"x"]}), "rows.parquet"),
            "'image' has a value of the type",
        ),
        (lambda: pq.write_table(pa.table([[1], [2]], names=["id", "id"]), "rows.parquet"), "have the same name"),
        (lambda: pq.write_table(pa.table({"id": range(100_001)}), "rows.parquet"), "limit of 100,000 rows"),
        (lambda: pq.write_table(pa.table({"text": ["x" * 1000] * 2000}), "rows.parquet"), "1 MB once it is unpacked"),
    ],
)
def test_a_file_that_cannot_be_used(run, monkeypatch, make, told):
    monkeypatch.setattr("engine.inputs.formats.parquet.MAX_FILE_BYTES", 2**20)
    make()
    assert run(Path("rows.parquet"), "--spec", write("spec.toml", SPEC), "--offline", status=1) is None
    assert told in run.printed


def test_without_the_extra_nothing_is_bought(run, server, monkeypatch):
    monkeypatch.setitem(sys.modules, "pyarrow.parquet", None)
    run(EXAMPLES / "stories.json", "--report", "rated.parquet", status=1)
    assert "with its parquet extra" in run.printed and server.calls == []
