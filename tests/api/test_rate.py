import json
from datetime import date, datetime
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import tomli_w
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import rubricate
from tests.api.conftest import SPEC, seen, texts, tone_of
from tests.helpers import EXAMPLES, FIXTURES, example_run, read, substance, write

ROWS = st.lists(
    st.fixed_dictionaries(
        {
            "text": st.sampled_from(["unanswerable", "NA", "=1+1", " Größe ", "a\nb", "7"])
            | st.text("abc", min_size=1),
            "note": st.none() | st.sampled_from(["x", "nan", "None"]),
            "weight": st.none() | st.sampled_from([0.5, 2.0, -1e9]),
            "day": st.none() | st.dates(date(1990, 1, 1), date(2040, 1, 1)),
            "tags": st.none() | st.lists(st.sampled_from(["p", "q"]), min_size=1, max_size=2),
        }
    ),
    min_size=1,
    max_size=12,
)
FRAMES = {
    "pandas": lambda rows: pd.DataFrame(rows).astype({"note": "category", "day": "datetime64[ns]"}),
    "polars": lambda rows: pl.DataFrame(rows).with_columns(pl.col("note").cast(pl.String).cast(pl.Categorical)),
    "arrow": pa.Table.from_pylist,
    "dicts": list,
}
INDEXES = [
    lambda numbers: pd.Index(numbers),
    lambda numbers: pd.Index([number % 3 for number in numbers], name="repeats"),
    lambda numbers: pd.Index([f"row {number}" if number else None for number in numbers]),
    lambda numbers: pd.Index([number / 4 for number in numbers]),
    lambda numbers: pd.to_datetime([number * 6 for number in numbers], unit="h", utc=True),
    lambda numbers: pd.Index([date(2026, 1, 1 + number) for number in numbers]),
    lambda numbers: pd.CategoricalIndex(map(str, numbers), name="kind"),
    lambda numbers: pd.MultiIndex.from_tuples([("ab"[each % 2], each // 2) for each in numbers], names=["x", None]),
]
quick = settings(max_examples=20, suppress_health_check=[HealthCheck.function_scoped_fixture])


def levels(values):
    return [None if pd.isna(value) else value for value in values]


@pytest.mark.slow
@pytest.mark.parametrize("kind", FRAMES)
@quick
@given(rows=ROWS)
def test_rating_a_frame_equals_running_a_file_of_its_rows(kind, rows, rubric, server, cli, tmp_path_factory):
    folder, rows = (
        tmp_path_factory.mktemp("case"),
        [{"id": 90 + 3 * n} | dict(sorted(row.items())) for n, row in enumerate(rows)][::-1],
    )
    filled = [{name: value for name, value in row.items() if value is not None} for row in rows]
    files = ["--input", write(folder / "rows.json", json.dumps(filled, default=str)), "--output", folder / "run.json"]
    server.calls.clear()
    cli("run", "--spec", write(folder / "spec.toml", tomli_w.dumps(SPEC)), *files, "--no-store", status=None)
    asked_by_run = sorted(json.dumps(call.body) for call in server.calls)
    server.calls.clear()

    rated = rubric.rate(FRAMES[kind](rows), store=None)
    rated.save(folder / "rated.json")

    assert sorted(json.dumps(call.body) for call in server.calls) == asked_by_run
    assert substance(read(folder / "rated.json")) == substance(read(folder / "run.json"))
    assert [row.id for row in rated] == [str(row["id"]) for row in rows]


@pytest.mark.slow
@pytest.mark.parametrize("index_of", INDEXES)
@quick
@given(numbers=st.integers(1, 13).flatmap(lambda size: st.permutations(range(size))), has_ids=st.booleans())
def test_shuffled_rows_come_back_aligned(index_of, numbers, has_ids, rubric, server, tmp_path_factory):
    frame = pd.DataFrame({"text": [f"text {n}" if n != 2 else "unanswerable" for n in numbers]}, index_of(numbers))
    frame = frame.assign(id=numbers) if has_ids else frame
    expected = [None if text == "unanswerable" else tone_of(text) for text in frame["text"]]

    rated = rubric.rate(frame)
    rated.save(path := tmp_path_factory.mktemp("case") / "rated.json")

    for result in (rated, rubricate.open(path)):
        pd.testing.assert_index_equal(result.to_pandas().index, frame.index)
        assert levels(result.to_pandas()["tone"]) == result.to_polars()["tone"].to_list() == expected
        assert [row.score for row in result] == expected
    beside = (in_polars := pl.from_pandas(frame.reset_index(drop=True))).hstack(rubric.rate(in_polars).to_polars())
    assert beside["tone"].to_list() == expected


def test_the_countdown_gives_the_commands_result(run):
    stories = pd.DataFrame(read(EXAMPLES / "stories.json")["stories"]).astype({"published_date": "datetime64[ns]"})
    rated = rubricate.load("countdown").rate(stories, ratings=pd.read_csv(EXAMPLES / "ratings.csv"), offline=True)
    rated.save("rated.json")
    assert substance(read("rated.json")) == substance(example_run(run))
    assert repr(rated) == "<Rated: 20 stories by Skynet Countdown, mean score 4.45, 14:06 on the clock>"
    assert {"t1", "total_score", "relevance_score", "headline"} <= set(rated.to_pandas())


def test_values_reach_the_model_as_a_file_would_hold_them(rubric, server):
    row = {
        "text": np.str_("a"),
        "gaps": [float("nan"), pd.NA, pd.NaT, np.datetime64("NaT")],
        "times": (datetime(2026, 1, 2), pd.Timestamp("2026-01-02 03:04"), np.datetime64("2026-01-02", "ns")),
        "numbers": {1: np.array([1, 2]), "price": Decimal("1.10"), "flag": np.bool_(True), "far": float("inf")},
        "tags": {"b", "a"},
        "absent": pd.NA,
        "odd": [np.float32(0.1), np.longdouble(1), Decimal("NaN"), pd.Timestamp("2026-01-02", tz="UTC")],
    }
    rubric.rate([row])
    assert seen(server.calls[0]) == {
        "text": "a",
        "gaps": [None] * 4,
        "times": ["2026-01-02", "2026-01-02 03:04:00", "2026-01-02"],
        "numbers": {"1": [1, 2], "price": "1.10", "flag": True, "far": "inf"},
        "tags": ["a", "b"],
        "odd": [0.1, 1.0, None, "2026-01-02 00:00:00+00:00"],
    }


def test_a_row_with_no_id_is_bought_once_wherever_it_stands(rubric, server):
    frame = pd.DataFrame(texts(5) * 2)
    rubric.rate(frame)
    again = rubric.rate(frame.iloc[::-1].reset_index(drop=True))
    assert rubric.rate(write("rows.csv", "text\ntext 3\n"))[0].score == tone_of("text 3")
    assert (len(server.calls), again.cost, seen(server.calls[0]).keys()) == (5, 0, {"text"})


def test_an_index_named_id_is_the_id(rubric, server):
    rated = rubric.rate(pd.DataFrame(texts(1), pd.Index(["a7"], name="ID")))
    assert (rated[0].id, seen(server.calls[0])) == ("a7", {"id": "a7", "text": "text 0"})


def test_a_column_that_is_all_missing_can_be_shown_and_a_series_is_a_column(rubric, server):
    frame = pd.DataFrame(texts(2)).assign(note=None)
    assert rubric.rate(frame, show=frame.columns).complete and rubric.rate(frame["text"]).complete
    assert len(server.calls) == 2


def test_a_file_keeps_its_order_and_is_indexed_by_id(rubric, server):
    rated = rubric.rate(write("rows.csv", "id,text\n10,a\n9,b\n100,c\n"))
    rated.save("rated.json")
    assert list(rated.to_pandas().index) == rated.to_polars()["id"].to_list() == ["10", "9", "100"]
    assert list(rubricate.open("rated.json").to_pandas().index) == ["9", "10", "100"]


@pytest.mark.parametrize("ids", [{}, {"id": list("abcde")}])
def test_rows_that_fail_or_are_left_out_keep_their_places_and_are_missing(rubric, server, notes, ids):
    frame = pd.DataFrame({"text": ["unanswerable", None, "text 2", "text 3", "text 4"]} | ids, index=[5, 4, 3, 2, 1])
    rated = rubric.rate(frame, skip_invalid=True, limit=4)
    found, told = rated.to_pandas(), notes()
    assert list(found["status"]) == ["error", "skipped", "assessed", "assessed", "skipped"]
    assert levels(found["score"]) == [None, None, tone_of("text 2"), tone_of("text 3"), None]
    assert (str(found["score"].dtype), rated[0].ratings, rated.complete) == ("Int64", {}, False)
    assert "no valid reply" in rated[0].error and "nothing to rate" in rated[1].error and "`limit`" in rated[4].error
    assert "1 of 3 rows failed" in told and "1 invalid row" in told and "`limit` leaves out 1 item" in told
    assert repr(rated).startswith("<Rated: 5 items by Help desk, 1 failed, 2 skipped, mean score")


def test_columns_of_each_kind_of_answer(notes):
    criteria = {
        "tone": {"levels": ["Curt.", "Polite."], "allow": ["unknown"]},
        "faults": {"scale": "multi", "levels": {"long": "Long.", "rude": "Rude."}, "allow": ["unknown"]},
        "status": {"scale": "nominal", "levels": {"open": "Open.", "shut": "Shut."}},
    }
    codes = {"tone": [1, "unknown", 0], "faults": [["rude", "long"], "unknown", []], "status": ["open", "shut", "open"]}
    rubric = rubricate.load({"title": "Kinds", "criteria": criteria})
    rated = rubric.rate(texts(3), ratings=pd.DataFrame(codes), offline=True)
    faults = [["long", "rude"], ["unknown"], []]
    assert rated.to_pandas()[["tone", "faults", "status"]].to_dict("list") == codes | {"faults": faults}
    assert rated.to_polars()[["tone", "faults"]].to_dict(as_series=False) == {
        "tone": ["1", "unknown", "0"],
        "faults": faults,
    }
    assert set(rated.to_pandas()["item_status"]) == {"assessed"} and "by position" in notes()


def test_changing_a_row_or_a_frame_does_not_change_the_result(rubric, server):
    rated = rubric.rate([{"text": "a", "tags": ["p"]}])
    rated[0].fields["tags"].append("q")
    rated.to_pandas(fields=True)["tags"][0].append("r")
    assert rated[0].fields["tags"] == ["p"]
    rated = rubric.rate(frame := pd.DataFrame(texts(1)))
    rated.to_pandas().index.name = "changed"
    assert frame.index.name is rated.to_pandas().index.name is None


def test_gold_labels_are_hidden_with_a_note(rubric, server, notes):
    rubric.rate(pd.DataFrame(texts(3)).assign(gold_tone=[0, 1, 2]))
    assert seen(server.calls[0]).keys() == {"text"}
    assert "gold_tone: hidden, since a criterion's answers or rationales are there" in notes()


def test_the_notebook_view_is_short_and_escaped(rubric, server):
    view = rubric.rate([{"text": "<script>$x$"}, *texts(30)])._repr_html_()
    assert "&lt;script&gt;" in view and "<script" not in view and "mathjax_ignore" in view
    assert view.count("<tr>") == 11 and "The model sees: text." in view


def test_a_result_is_carried_on_and_partly_rated_again(rubric, server):
    first = rubric.rate([{"id": "b", "text": "one"}, {"id": "a", "text": "two"}], model="gpt-5.4-mini")
    again = rubric.rate(previous=first, rerate="a")
    grown = rubric.rate([{"id": "c", "text": "three"}], previous=again)
    assert [(call.item, call.body["model"]) for call in server.calls[2:]] == [(each, "gpt-5.4-mini") for each in "ac"]
    assert ([row.id for row in again], list(grown.to_pandas().index)) == (["b", "a"], ["a", "b", "c"])


def test_the_commands_take_a_saved_result_and_keep_its_order(rubric, server, rescore):
    frame = pd.DataFrame(texts(3), index=[30, 10, 20])
    rubric.rate(frame).save("rated.json")
    rescore("rated.json", "--ratings", write("fix.csv", f"id,tone\n10,{(tone_of('text 1') + 1) % 3}\n"))
    joined = frame.join(rubricate.open(rescore.output).to_pandas())
    assert list(joined["tone"]) == [tone_of("text 0"), (tone_of("text 1") + 1) % 3, tone_of("text 2")]


def test_the_first_format_of_input_rows_still_opens():
    found = rubricate.open(FIXTURES / "frames" / "result.json").to_pandas()
    assert list(found.index) == [
        ("b", pd.Timestamp("2026-01-02")),
        ("a", pd.Timestamp("2026-01-01")),
        ("c", pd.Timestamp("2026-01-03")),
    ]
    assert (levels(found["tone"]), list(found["status"])) == ([2, 0, None], ["assessed", "assessed", "skipped"])


def test_no_rows_give_an_empty_result_and_a_note(rubric, notes):
    assert (len(rated := rubric.rate(pd.DataFrame({"text": []}))), rated.to_polars().height) == (0, 0)
    assert "tone" in rated.to_pandas() and "is empty" in notes()
    assert len(rubric.rate(write("rows.csv", "text,topic\n"))) == 0


def test_a_32_bit_float_keeps_its_digits(rubric):
    frame = pl.DataFrame({"text": ["a"], "weight": pl.Series([0.1], dtype=pl.Float32)})
    frame.write_parquet("rows.parquet")
    forms = (frame, frame.to_pandas(), frame.to_arrow(), "rows.parquet")
    assert [rubric.rate(each, offline=True)[0].fields["weight"] for each in forms] == [0.1] * 4


def test_an_index_that_cannot_be_restored_gets_a_note(rubric, server, notes):
    rubric.rate(pd.DataFrame(texts(1), [Decimal("1.5")])).save("rated.json")
    assert list(rubricate.open("rated.json").to_pandas().index) == ["1.5"] and "cannot be restored" in notes()


def test_a_multi_select_survives_pandas_csv():
    criteria = {"faults": {"scale": "multi", "levels": {"long": "Long.", "rude": "Rude."}}}
    pd.DataFrame({"faults": [["long", "rude"], ["rude"], []]}).to_csv("codes.csv")
    rated = rubricate.load({"title": "T", "criteria": criteria}).rate(texts(3), ratings="codes.csv", offline=True)
    assert list(rated.to_pandas()["faults"]) == [["long", "rude"], ["rude"], []]
