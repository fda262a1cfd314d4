"""Formulas that read the item."""

import json
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import pytest

from engine.errors import ExpressionError
from engine.expressions import Expression
from tests.helpers import read_sheet, substance, write
from tests.report.markup import read_page
from tests.spec.language.rubrics import SMALLEST, reply_of, write_spec

CHECKS = """\
format = 2
title = "Format checks"

[calculation]
is_valid = "is_json(item.reply) and not contains(item.reply, 'TODO')"
has_order = '''matches(item.reply, 'ORD-\\d{6}\\b')'''
is_short = "words(item.reply) <= number(item.word_limit)"
score = "is_valid + has_order + is_short"

[bands.grade]
of = "score"
from = { fail = 0, pass = 3 }
"""
REPLIES = 'id,reply,word_limit\na,"{""order"": ""ORD-123456""}",5\nb,TODO: ORD-1234567 is late,2\n'


def value_of(source, text):
    return Expression(source, "here")({"text": text})


@pytest.mark.parametrize(
    ("text", "is_json"),
    [
        *((each, True) for each in ('{"a": [1, null]}', " 3 ", '"x"', "9" * 5000)),
        *((each, False) for each in ("", "{'a': 1}", "NaN", "[1,]", "{} {}", "```json\n{}\n```", "[" * 100_000)),
    ],
    ids=lambda each: str(each)[:12].replace("\n", " "),  # mutmut cannot select an id with an escape
)
def test_is_json(text, is_json):
    assert value_of("is_json(text)", text) is is_json


def count_many(length):
    return {value_of("count_matches(text, 'a')", "a" * length) for _ in range(500)}


@pytest.mark.slow
def test_forked_processes_get_their_own_answers_to_a_pattern():
    assert count_many(0) == {0}  # the forks inherit a matcher that is running
    with ProcessPoolExecutor(2, get_context("fork")) as pool:
        assert list(pool.map(count_many, [1, 2, 3, 4], timeout=60)) == [{1}, {2}, {3}, {4}]


def test_a_pattern_keeps_its_backslashes():
    assert [value_of(r"matches(text, '\b(\w+) \1\b')", each) for each in ("the the cat", "bathe the")] == [True, False]


@pytest.mark.slow
def test_a_pattern_that_never_ends_is_stopped():
    with pytest.raises(ExpressionError, match="takes more than 1 second"):
        value_of("matches(text, '(a+)+$')", "a" * 60 + "!")


def test_a_rubric_of_checks_makes_no_call_and_needs_no_key(run, cli, rescore):
    result = run(write("replies.csv", REPLIES), "--spec", write_spec(CHECKS), "--report", "page.html")
    assert [each["calculation"] for each in result["items"]] == [
        {"is_valid": True, "has_order": True, "is_short": True, "score": 3, "grade": "pass"},
        {"is_valid": False, "has_order": False, "is_short": False, "score": 0, "grade": "fail"},
    ]
    assert "Reply is valid JSON (false) and not (Reply contains “TODO” (not needed))" in read_page().one("#item-b").text
    assert "unknown" not in read_page().one("#result").text
    cli("report", run.output, "--output", "sheet.csv")
    assert [row["score"] for row in read_sheet("sheet.csv")] == ["3", "0"]
    assert substance(rescore(run.output, "--ratings", "sheet.csv")) == substance(result)
    looser = rescore(run.output, "--spec", write_spec(CHECKS.replace("<= number(item.word_limit)", "<= 9")))
    assert looser["items"][1]["calculation"]["score"] == 1
    assert json.loads(cli("table", run.output, "--of", "is_valid", "--json").stdout)["all"]["mean"] == 0.5
    assert (
        "no criteria for people to rate"
        in cli("audit", run.output, "--sample", 1, "--output", "x.csv", status=1).output
    )


def test_a_later_edition_checks_changed_text_again(run):
    run(write("replies.csv", REPLIES), "--spec", write_spec(CHECKS))
    later = run(write("later.csv", "id,reply,word_limit\nb,[],2\nc,x,2\n"), "--from", run.output)
    assert [each["calculation"]["score"] for each in later["items"]] == [3, 2, 1]


def test_a_misspelt_field_is_not_taken_for_a_blank(run, rescore):
    run(write("replies.csv", REPLIES), "--spec", write_spec(CHECKS))
    rescore(run.output, "--spec", write_spec(CHECKS.replace("json(item.reply)", "json(item.repy)")), status=1)
    assert "a formula reads 'repy', but no item has that field. Did you mean 'reply'?" in rescore.printed


def test_a_blank_reply_fails_its_checks(run):
    result = run(write("replies.csv", REPLIES + "c,,2\n"), "--spec", write_spec(CHECKS))
    assert result["items"][2]["calculation"]["is_valid"] is False


@pytest.mark.parametrize(
    ("items", "complaint"),
    [
        ("id,reply\na,x\n", "It has no word_limit. Fill that in."),
        ("id,reply,word_limit\na,x,ten\n", "'ten' is not a number"),
    ],
)
def test_an_item_that_breaks_a_formula_is_refused_before_any_call(run, server, items, complaint):
    spec = CHECKS.replace("[calculation]", SMALLEST.partition('desk"')[2] + "[calculation]")
    run(write("replies.csv", items), "--spec", write_spec(spec), status=1)
    assert complaint in run.printed and not server.calls


def test_a_formula_reads_a_hidden_field_that_neither_the_model_nor_the_page_gets(run, server):
    spec = SMALLEST + '[items]\nsingular = "answer"\nhide = ["gold"]\n'
    spec += '[calculation]\nscore = "tone + contains(answer.text, item.gold)"\n'
    server.script = lambda call: call.reply(reply_of(tone=1))
    items = write(
        "items.json",
        json.dumps([{"id": "a", "text": "It is 4.", "gold": "4"}, {"id": "b", "text": "No.", "gold": "s3cret"}]),
    )
    result = run(items, "--spec", write_spec(spec), "--report", "page.html")
    assert [each["calculation"]["score"] for each in result["answers"]] == [2, 1]
    assert "s3cret" not in json.dumps([call.body for call in server.calls])
    assert "s3cret" not in Path("page.html").read_text("utf-8")
    assert "Text contains Gold (true)" in read_page().one("#item-a").text


def test_check_proves_what_holds_for_any_item(cli):
    printed = cli("check", "--spec", write_spec(CHECKS)).output
    assert "ok    no score is above 3, and no score is below 0" in printed
    assert "note  whether grade can be fail, pass depends on the items, and was not proved" in printed
    example = '[[examples]]\nname = "x"\nitem = { reply = "TODO", word_limit = 0 }\nexpect = { score = 0 }\n'
    assert "whether grade can be pass depends" in cli("check", "--spec", write_spec(CHECKS + example)).output
    assert (
        "No score is above 3"
        in cli("check", "--spec", write_spec(CHECKS.replace("pass = 3", "pass = 4")), status=1).output
    )
    unbounded = write_spec(CHECKS.replace("+ is_short", "- words(item.reply)"))
    assert (
        "unproved  that grade can always be worked out: score may be any number"
        in cli("check", "--spec", unbounded, status=1).output
    )
    assert "cannot be read" in cli("check", "--spec", write_spec(CHECKS.replace("ORD-", "(")), status=1).output


@pytest.mark.parametrize(("pattern", "times"), [("cat", 3), (r"\bcat\b", 2), (r"\w+", 4), (r"\n", 1), ("dog", 0)])
def test_count_matches(pattern, times):
    assert value_of(f"count_matches(text, '{pattern}')", "cat, bob-cat\ncats") == times


def test_count_does_not_take_a_text_for_a_list_of_its_letters():
    with pytest.raises(ExpressionError, match=r"takes a list, not a text\. Write count_matches"):
        value_of("count(text, 'cat')", "cat cat")
    assert value_of("count(text, 'cat')", "") == 0


def test_the_page_shows_a_pattern_as_typed_and_names_no_rater(run):
    run(write("replies.csv", REPLIES), "--spec", write_spec(CHECKS), "--report", "page.html")
    page = Path("page.html").read_text("utf-8")
    assert "“ORD-\\d{6}\\b”" in page
    assert "the formulas alone" in page and "unrecorded" not in page


def test_a_check_that_applies_to_some_items_has_a_filter_and_stays_out_of_the_mean(run):
    formulas = """is_data = "is_json(item.reply) if item.kind == 'json' else none"
is_short = "words(item.reply) < 2"
score = "mean([is_data, is_short])"
"""
    spec = write_spec(f'format = 2\ntitle = "T"\n[calculation]\n{formulas}')
    items = write("replies.csv", "id,kind,reply\na,json,no\nb,text,no\nc,json,1\n")
    result = run(items, "--spec", spec, "--report", "page.html")
    assert [each["calculation"]["score"] for each in result["items"]] == [0.5, 1, 1]
    assert "by.is_data" in Path("page.html").read_text("utf-8")


def test_with_no_criteria_each_command_works_or_says_why_not(run, cli):
    replies, spec = write("replies.csv", REPLIES), write_spec(CHECKS)
    cli("run", "--spec", spec, "--input", replies, "--output", "a.json", "--report", "a.csv")
    cli("rescore", "a.json", "--output", "b.json")
    cli("changes", "a.json", "b.json")
    assert "has no criteria, so there are no ratings to compare" in cli("compare", "a.json", "b.json", status=1).output
    refused = cli("run", "--spec", spec, "--input", replies, "--ratings", "a.csv", "--output", "c.json", status=1)
    assert "a.csv: has no effect, since the rubric has no criteria" in refused.output


def test_a_faulty_formula_is_the_only_complaint(cli):
    printed = cli("check", "--spec", write_spec(CHECKS.replace("item.reply", "item.reply[1:]")), status=1).output
    assert "a slice, as in [1:], is not part of" in printed and "criteria: is missing" not in printed


def test_a_failure_does_not_quote_a_hidden_field(run):
    spec = write_spec(
        'format = 2\ntitle = "T"\nitems.hide = ["gold"]\n[criteria.q]\nlevels = ["a", "b", "c"]\n'
        '[calculation]\nscore = "number(item.gold) if q == 1 else 0"\n'
    )
    items, ratings = write("items.csv", "id,text,gold\na,Some words,OKAPI\n"), write("ratings.csv", "id,q\na,1\n")
    run(items, "--spec", spec, "--ratings", ratings, "--report", "page.html", status=1)
    page = Path("page.html").read_text("utf-8")
    assert "OKAPI" not in page + run.printed and "it could quote a hidden field (gold)" in " ".join(run.printed.split())
