import ast
import re

import pandas as pd
import polars as pl
import pytest
from openai import OpenAI

import rubricate
from engine.options import Option
from rubricate._messages import _PHRASES, in_python_words
from tests.api.conftest import SPEC, texts
from tests.helpers import ROOT, write

ROWS = pd.DataFrame(texts(2))
CODES = pd.DataFrame({"tone": [0, 1]})


@pytest.mark.parametrize(
    ("rows", "options", "told"),
    [
        (None, {}, "there are no rows"),
        (["a", "b"], {}, "position 0: is 'a', which is no dict"),
        ({"text": "a"}, {}, "is one dict"),
        ("Rate this text.", {}, "If that is a text"),
        ("absent.csv", {}, "absent.csv: cannot be read"),
        (3, {}, "Give a pandas or polars DataFrame"),
        (pl.LazyFrame(texts(1)), {}, "Collect it first"),
        (pd.Series(["a"]), {}, "a series with no name"),
        (pd.DataFrame([["a", "b"]], columns=["text", "text"]), {}, "several columns have the same name"),
        ([{"text": "a", "image": b"x"}], {}, "position 0: 'image' has a value of the type bytes"),
        ([{"text": "\ud800"}], {}, "half of a character"),
        ([{"id": 1, "text": "a"}] * 2, {}, "duplicate id '1', first in position 0"),
        ([{"text": "a"}, {"text": None}], {}, "`skip_invalid=True` goes on without such rows"),
        (({"text": "a"} for _ in range(100_001)), {}, "more than the limit of 100,000 rows"),
        (ROWS, {"show": ["txt"]}, "Did you mean 'text'?"),
        (ROWS, {"show": []}, "`show` is empty"),
        (ROWS, {"show": "text", "hide": "id"}, "not a key inside a field of `show`"),
        (ROWS, {"max_costs": 5}, "rate takes no argument 'max_costs'. Did you mean 'max_cost'?"),
        (ROWS, {"max_cost": "$5"}, "`max_cost` must be a number of US dollars"),
        (ROWS, {"max_cost": float("nan")}, "`max_cost` must be a number of US dollars"),
        (ROWS, {"max_cost": 1, "model": "unlisted"}, "so `max_cost` cannot be kept"),
        (ROWS, {"limit": 0}, "`limit` must be a whole number, 1 or more. It is 0."),
        (ROWS, {"offline": "yes"}, "`offline` must be True or False"),
        (ROWS, {"temperature": 0}, "Set it in the `config`"),
        (ROWS, {"provider": "antropic"}, "the arguments: "),
        (ROWS, {"client": OpenAI}, "`client` must be an OpenAI() or an AsyncOpenAI()"),
        (ROWS, {"client": OpenAI(base_url="http://127.0.0.1:9", api_key="k"), "batch": True}, "`batch=True` cannot go"),
        (ROWS, {"store": False}, "`store` must be a path"),
        (ROWS, {"columns": {"body": "text"}}, "as in {'body': '{text}'}"),
        (ROWS, {"ratings": pd.DataFrame({"gold": [0, 1]})}, "give `columns={'tone': '{COLUMN}'}`"),
        (ROWS, {"ratings": [0, 1]}, "is a list of numbers"),
        (ROWS, {"rerate": "all"}, "only with `previous`"),
        (ROWS, {"previous": "rated.json"}, "`previous` must be a result"),
    ],
)
def test_a_mistake_in_rating(rubric, server, rows, options, told):
    with pytest.raises(rubricate.RubricateError) as raised:
        rubric.rate(rows, **options)
    assert told in str(raised.value) and "--" not in str(raised.value) and server.calls == []


@pytest.mark.parametrize(
    ("mistake", "told"),
    [
        (lambda rated: rubricate.load("countdwn"), "Did you mean 'countdown'?"),
        (lambda rated: rubricate.load("fleet-safety"), "spec"),
        (lambda rated: rubricate.load(ROWS), "`spec` must be a shipped name, a path or a dict"),
        (lambda rated: rubricate.load({"title": "T", "criteria": {"a": {"level": []}}}), "Did you mean 'levels'?"),
        (lambda rated: rubricate.load(SPEC | {"guidance": None}), "holds None"),
        (lambda rated: rubricate.load(SPEC, config={"modle": "m"}), "config: "),
        (lambda rated: rubricate.load(SPEC).rate(ROWS), "use no model, with `offline=True` and `ratings`"),
        (lambda rated: rubricate.load(SPEC).rate(ROWS, ["text"]), "Give its options by name"),
        (lambda rated: rubricate.load(SPEC).rate(ROWS, previous=rated), "rows with no ids, so no row can join it"),
        (lambda rated: rated["tone"], "For columns, use `to_pandas()`"),
        (lambda rated: rated.table(by="tones"), "`by`: "),
        (lambda rated: rated.table(between="text"), "`between` and `pair_by` go together"),
        (lambda rated: rated.table(where=ROWS["text"] == "a"), "`where` must be a text"),
        (lambda rated: rated.compare(), "nothing to compare with"),
        (lambda rated: rated.audit(), "give `sample`"),
        (lambda rated: rated.audit(ratings=CODES), "say so with `declared_random=True`"),
        (lambda rated: rated.trial(learn=True), "give people's ratings as `reference`"),
        (lambda rated: rated.save("rows.csv"), "a result is JSON"),
        (lambda rated: rated.save(write("old.json", "{}")), "already exists, and is never replaced"),
        (lambda rated: rated.report(write("old.html", "")), "give `overwrite=True`"),
        (lambda rated: rated.report("page.pdf"), "must end in .html"),
    ],
)
def test_another_mistake(rubric, mistake, told):
    with pytest.raises(rubricate.RubricateError) as raised:
        mistake(rubric.rate(ROWS, ratings=CODES, offline=True))
    assert told in str(raised.value) and "--" not in str(raised.value)


def test_a_stored_error_speaks_of_arguments_only_in_python(rubric):
    rated = rubric.rate(ROWS, offline=True)
    assert rated[0].error.endswith("Use `ratings`, or drop `offline=True`.")
    assert rated.to_pandas()["error"][0] == rated[0].error


def test_a_users_value_is_not_reworded():
    assert in_python_words("it's '--limit', so --limit") == "it's '--limit', so `limit`"


@pytest.mark.slow
def test_each_phrase_that_is_reworded_is_one_of_the_engines():
    def text_of(node):
        if isinstance(node, ast.JoinedStr):
            return "".join(map(text_of, node.values))
        if isinstance(node, ast.FormattedValue) and (found := re.fullmatch(r"Option\.(\w+)", ast.unparse(node.value))):
            return str(Option[found[1]])
        return node.value if isinstance(node, ast.Constant) and isinstance(node.value, str) else ""

    sources = (path.read_text("utf-8") for path in (ROOT / "engine").rglob("*.py"))
    modules = (ast.parse(source) for source in sources if re.search("Option|command|--json", source))
    said = "\n".join(text_of(node) for module in modules for node in ast.walk(module))
    assert [phrase for phrase in _PHRASES if phrase not in said] == []
