"""Grouping, filtering and measuring one result."""

from pathlib import Path

import pytest

from tests.helpers import example_run, read_sheet, write
from tests.operations.table.conftest import DESK, figures

ROWS = [
    {"quality": 4, "topic": "bills", "makers": ["a", "b"], "info": {"size": "10"}, "date": "2024-12-30"},
    {"quality": 2, "topic": "bills", "makers": '["b"]', "info": {"size": "9"}, "date": "3 Feb 2025"},
    {"quality": 0, "topic": "=bugs", "makers": "['c', 'b', 'c']", "info": '{"size": "NA"}', "date": "2025-04-01"},
    {"quality": None, "topic": "=bugs", "makers": "[]", "date": ""},
]


def test_a_row_has_its_figures_and_a_failed_item_is_counted_apart(result, table):
    result(ROWS)
    found = table("--by", "topic")
    bugs, bills = found["rows"]
    assert (bills["group"], bills["count"], bills["total"], bills["mean"]) == ({"topic": "bills"}, 2, 6, 3)
    assert (bills["low"], bills["high"]) == pytest.approx((3 - 12.7062, 3 + 12.7062), abs=1e-4)
    assert (bugs["count"], bugs["failed"], bugs["mean"], bugs["low"]) == (1, 1, 0, None)
    assert (found["all"]["mean"], found["all"]["shares"]) == (2, {"POOR": 2 / 3, "GOOD": 1 / 3})
    assert (
        bugs["share_intervals"]["POOR"] == pytest.approx([0.2065, 1], abs=1e-4) and "never as zero: i3" in table.notes
    )


@pytest.mark.parametrize(
    ("name", "counts"),
    [
        ("makers", {"b": 3, "a": 1, "c": 1, None: 0}),
        ("info.size", {9: 1, 10: 1, None: 1}),
        ("grade", {"POOR": 2, "GOOD": 1, None: 0}),
        ("band", {"POOR": 2, "GOOD": 1, None: 0}),
        ("quality", {0: 1, 2: 1, 4: 1, None: 0}),
        ("rater", {"result.json.csv": 3, None: 0}),
        ("year", {2024: 1, 2025: 2, None: 0}),
        ("quarter", {"2024-Q4": 1, "2025-Q1": 1, "2025-Q2": 1, None: 0}),
        ("month", {"2024-12": 1, "2025-02": 1, "2025-04": 1, None: 0}),
        ("week", {"2025-W01": 1, "2025-W06": 1, "2025-W14": 1, None: 0}),
    ],
)
def test_what_a_table_can_be_grouped_by(result, table, name, counts):
    result(ROWS, flags=["--hide", "info,makers"])
    found = table("--by", name)
    assert list(figures(found, "count").items()) == list(counts.items()) and found["all"]["count"] == 3
    assert ("add up to more than all" in table.notes) == (name == "makers")


def test_conditions_combine_and_keep_a_failed_item_that_might_match(result, table):
    result(ROWS)
    conditions = {
        "info.size > 9": (1, 0),
        "'b' in makers and year == 2025": (2, 0),
        "grade >= 'GOOD'": (1, 1),
        "topic == 'bills' and score < 4": (1, 0),
        "item['topic'] != 'bills'": (1, 1),
    }
    for condition, expected in conditions.items():
        row = table("--where", condition)["all"]
        assert (row["count"], row["failed"]) == expected, condition
    assert table("--where", "score > 0", "--where", "year > 2024")["all"]["total"] == 2


def test_what_is_measured(result, table):
    result(ROWS)
    size = table("--of", "info.size")["all"]
    assert (size["count"], size["measured"], size["mean"]) == (3, 2, 9.5)
    words = table("--of", "makers")["all"]
    assert (words["mean"], words["shares"]) == (None, {"b": 1, "a": 1 / 3, "c": 1 / 3})
    share = table("--of", "score < 9")
    assert share["is_a_share"] and (share["all"]["low"], share["all"]["high"]) == pytest.approx((0.4385, 1), abs=1e-4)


def test_an_unknown_has_no_number_and_a_level_has_its_value(cli, table):
    levels = 'levels = { no = { value = -1 }, yes = { value = 5 } }\nallow = ["unknown"]'
    files = ["--input", write("items.csv", "id,text,ok\na,A,x\nb,B,y\nc,C,y"), "--offline", "--output", "result.json"]
    spec, ratings = (
        write("s.toml", f'format = 2\ntitle = "S"\n[criteria.ok]\n{levels}'),
        "id,ok\na,no\nb,yes\nc,unknown",
    )
    cli("run", "--spec", spec, "--ratings", write("ratings.csv", ratings), *files)
    row = table("--of", "ok")["all"]
    assert (row["count"], row["measured"], row["mean"], row["shares"]["unknown"]) == (3, 2, 2, 1 / 3)
    assert "For the field of that name, write item.ok" in table.notes
    assert figures(table("--by", "item.ok"), "count") == {"y": 2, "x": 1}
    assert table("--where", "ok > 'no'")["all"]["count"] == 1 and "with a blank or an unknown: c" in table.notes


def test_the_worst_items_and_the_order_of_rows_follow_the_good_end(result, table, run):
    result(ROWS)
    assert [item["id"] for item in table("--list", 2)["items"]] == ["i2", "i1"]
    assert [item["id"] for item in table("--list", 2, "--better", "lower")["items"]] == ["i0", "i1"]
    assert list(figures(table("--by", "makers", "--sort", "mean"), "mean").values()) == [0, 2, 4, None]
    result(ROWS, "lower.json", DESK.replace("calculation", 'score.better = "lower"\ncalculation'))
    assert table("--list", 1, result="lower.json")["items"][0]["id"] == "i0"
    example_run(run)
    found = table("--list", 1, "--by", "fictional", result=run.output)
    assert (found["better"], found["items"][0]["value"], found["all"]["total"]) == ("lower", 16, 89)


def test_an_uneven_mix_of_raters_is_pointed_out(result, table):
    result([{"quality": 1, "half": n // 6, "third": n % 3, "author": "ab"[n // 6]} for n in range(12)])
    assert "half = 0 is 100% a" in table("--by", "half")["warnings"][0]
    assert table("--by", "third")["warnings"] == table("--by", "half", "--by", "rater")["warnings"] == []


def test_a_requirement_is_tried_on_every_row_and_a_failed_item_fails_it(result, table, cli):
    result(ROWS)
    printed = cli("table", "result.json", "--by", "topic", "--require", "mean >= 0", status=3).stdout
    assert "Not met for topic = =bugs: mean >= 0, since 1 item failed" in printed and "topic = bills" not in printed
    settled = ["--where", "year > 0", "--by", "topic", "--require"]
    assert [each["group"] for each in table(*settled, "mean >= 2", status=3)["unmet"]] == [{"topic": "=bugs"}]
    assert table(*settled, "low < 99", status=3)["unmet"][0]["cause"].startswith("it has no low")
    assert table(*settled, "group.topic != 'bills' or shares.GOOD >= 0.5")["unmet"] == []
    table("--where", "score > 0", "--require", "count >= 0", status=3)


def test_groups_that_differ_only_in_case_get_a_note(result, table):
    result([{"quality": 1, "topic": topic, "team": "a"} for topic in ("SQL", "sql ", ["Sql", "css"], "html", "")])
    assert len(table("--by", "topic")["rows"]) == 6
    assert "differ only in case, and are separate groups: 'SQL' and 'Sql' and 'sql'. " in table.notes
    table("--by", "team")
    assert table.notes == ""


def test_an_item_that_is_filtered_out_need_not_have_a_value_to_group_by(result, table):
    result([{"quality": 1, "topic": "sql"}, {"quality": 0, "topic": {"name": "css"}}])
    assert figures(table("--by", "topic", "--where", "quality > 0"), "count") == {"sql": 1}


def test_a_table_and_an_audit_say_that_rows_were_skipped(result, table, cli):
    result([{"quality": 1}, {"quality": 2}, {"quality": None, "id": ""}], flags=["--skip-invalid"])
    note = "the run skipped 1 invalid row of its input, which no figure covers."
    table()
    assert note in table.notes
    sample = write("sample.csv", "id,quality\ni0,1\n")
    assert note in cli("audit", "result.json", "--ratings", sample, "--declared-random").stderr


def test_the_files_that_it_writes(result, table):
    result(ROWS)
    table("--by", "topic", "--output", "t.csv")
    bugs, bills = read_sheet("t.csv")
    assert (bugs["topic"], bugs["failed"], bugs["low"], bills["mean"], bills["shares.GOOD"]) == (
        "'=bugs",
        "1",
        "",
        "3.0",
        "0.5",
    )
    ends = [float(bills[f"share_intervals.GOOD.{end}"]) for end in ("low", "high")]
    assert ends == table("--by", "topic")["rows"][1]["share_intervals"]["GOOD"]
    table("--by", "topic", "--output", "t.md")
    assert "| bills | 2 | 0 | 6 | 3.00 | -9.71 to 15.71 | 50% | 50% |" in Path("t.md").read_text("utf-8")
    table("--output", "t.md", status=1)


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--by", "topik"], "Did you mean 'topic'?"),
        (["--by", "info"], "Name a key in it"),
        (["--where", "topic ="], "--where: "),
        (["--where", "topic"], "and not true or false"),
        (["--where", "grade == 'FINE'"], "the value is never 'FINE'"),
        (["--where", "year == '2025'"], "Remove the quotes"),
        (["--where", "topic > 3"], "fails:"),
        (["--where", "year < 0"], "no item is left"),
        (["--require", "men > 3"], "Did you mean 'mean'?"),
        (["--require", "difference.verdict == 'better'"], "unknown name 'difference'"),
        (["--where", "year > 0", "--require", "mean"], "is not true or false"),
    ],
)
def test_a_faulty_request_is_refused(result, table, flags, message):
    result(ROWS)
    table(*flags, status=1)
    assert message in table.notes


@pytest.mark.parametrize(("date", "message"), [("01/02/2025", "do not tell day, month"), ("soon", "have no date")])
def test_dates_that_cannot_be_read_are_not_guessed(result, table, date, message):
    result([{"quality": 1, "date": date}])
    table("--by", "month", status=1)
    assert message in table.notes


def test_the_summary_of_a_run_has_the_mean_and_the_worst_items(cli, result):
    result([{"quality": 4 - n // 26} for n in range(28)])
    printed = cli("rescore", "result.json", "--output", "again.json").stdout
    assert "Mean score: 3.9286 of 4, over the 28 with a score." in printed and "The lowest 25 of 28" in printed
    assert printed.index("i26") < printed.index("i0")


def test_a_word_that_no_item_has_is_pointed_out(result, table):
    result([{"quality": 1, "topic": "refunds"}, {"quality": 2, "topic": "billing"}])
    [warning] = table("--by", "topic", "--require", "group.topic != 'Refunds' or mean > 1")["warnings"]
    assert "no row's topic is 'Refunds'. Did you mean 'refunds'?" in warning
    table("--where", "topic in ['billing', 'refund']")
    assert "no item's topic is 'refund'" in table.notes
    table("--where", "'fund' in topic and topic > 'c'")
    assert table.notes == ""


def test_a_requirement_needs_only_the_figures_that_it_gets_to(result, table):
    result([{"quality": q, "topic": topic} for q, topic in ((3, "a"), (4, "a"), (1, "b"), (1, "b"))])
    assert table("--by", "topic", "--require", "group.topic != 'a' or high > 3")["unmet"] == []
    [unmet] = table("--by", "topic", "--require", "high != 0", status=3)["unmet"]
    assert unmet["group"] == {"topic": "b"} and "all equal" in unmet["cause"]


def test_a_pass_says_how_few_items_have_a_number(result, cli):
    result([{"quality": 1, "wait": 2}, {"quality": 1, "wait": None}])
    assert "Only 1 of 2 items have" in cli("table", "result.json", "--of", "wait", "--require", "mean < 3").stdout


def test_versions_stay_apart(result, table):
    result([{"quality": 1, "version": version} for version in ("1.1", "1.10", "1.10")])
    assert figures(table("--by", "version"), "count") == {"1.1": 1, "1.10": 2}


def test_a_wider_scale_is_no_share_even_if_only_0_and_1_were_given(result, table):
    result([{"quality": 0}, {"quality": 1}])
    assert [table("--of", name)["is_a_share"] for name in ("score", "quality", "quality > 0")] == [False, False, True]


def test_words_cannot_be_sorted_by_their_mean(result, table):
    result([{"quality": 0}])
    table("--of", "grade", "--by", "text", "--sort", "mean", status=1)
    assert "no mean to sort by" in table.notes


def test_a_date_order_with_no_date_field_gets_a_note(result, cli):
    result([{"quality": 0}])
    flags = ["--input", "items.json", "--show-prompt", "rater", "--date-order", "dmy"]
    assert "--date-order has no effect" in cli("check", "--spec", "desk.toml", *flags).stderr


def test_a_hidden_date_is_named_as_the_reason_for_no_chart(result, cli):
    result([{"quality": 0, "date": "2025-01-31"}], flags=["--hide", "date"])
    assert (
        "the date is a hidden field"
        in cli("report", "result.json", "--by", "year", "--output", "a.html", status=1).stderr
    )
