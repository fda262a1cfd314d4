"""Rubrics and results for tables of `item,rater,criterion,rating`: our random ones, and two public studies'."""

import json
import os
from pathlib import Path

from tests.helpers import read_sheet, write, write_sheet

HANNA_CRITERIA = ["relevance", "coherence", "empathy", "surprise", "engagement", "complexity"]
LLM_RUBRIC_MODEL = "llm:gpt-3.5:argmax"


def study(name):
    """Return the path of a public study's ratings."""
    return Path(os.environ["REFERENCE_DATA"], name, "ratings.csv")


def numbered_spec(keys, levels, *, score="", scale="ordinal", more=""):
    """Write a rubric whose criteria all have the same numbered levels. `more` is TOML to add."""
    wording = "".join(f'{level} = "Level {level}."\n' for level in levels)
    criteria = "".join(f'[criteria.{key}]\nscale = "{scale}"\n[criteria.{key}.levels]\n{wording}' for key in keys)
    calculation = f'[calculation]\nscore = "{score}"\n' if score else ""
    return write("study.toml", f'format = 2\ntitle = "Study"\n{criteria}{calculation}{more}')


def write_long(rows, name="long.csv"):
    """Write a table with one rating on each row."""
    return write_sheet(name, [dict(zip(["item", "rater", "criterion", "rating"], row, strict=True)) for row in rows])


def q0_ratings():
    """Return the model's and the people's ratings of LLM-Rubric's question Q0, each by item."""
    rows = [row for row in read_sheet(study("llm-rubric")) if row["criterion"] == "Q0"]
    return [
        {row["item"]: {"Q0": int(row["rating"])} for row in rows if (row["rater"] == LLM_RUBRIC_MODEL) == is_model}
        for is_model in (True, False)
    ]


def result_of(cli, spec, ratings, name="result.json", *flags):
    """Write a result that holds these ratings, which are by item and then by criterion, and return its path."""
    items = write("items.json", json.dumps([{"id": item, "text": f"The text of {item}."} for item in ratings]))
    rated = write_sheet("rated.csv", [{"id": item} | answers for item, answers in ratings.items()])
    cli("run", "--spec", spec, "--input", items, "--ratings", rated, "--offline", "--output", name, *flags)
    return Path(name)


def fill(sheet, ratings):
    """Fill in an audit's sheet, as far as `ratings` has its ids."""
    return write_sheet(sheet, [row | ratings.get(row["id"], {}) for row in read_sheet(sheet)], ",")
