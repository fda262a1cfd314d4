"""A real model's result, with its real failures, in the review. The model is tiny, and its ratings mean nothing."""

from pathlib import Path

import pytest

from tests.helpers import needs, read, write
from tests.judge.test_local_model import settings  # noqa: F401
from tests.review.running import but_for_its_time
from tests.spec.language.rubrics import SMALLEST

pytestmark = pytest.mark.slow


@needs("LOCAL_MODEL_URL")
def test_its_failures_are_mended_and_its_ratings_corrected(run, rescore, review, tab, settings):  # noqa: F811
    spec, header = write("tone.toml", SMALLEST), "id,reply\n"
    run(
        write("one.csv", header + "rated,Thank you for writing.\n"),
        "--spec",
        spec,
        config=settings("rater", tokens=2000),
    )
    more = write("two.csv", header + "cut-off,Not my problem.\n")
    result = run(more, "--from", run.output, config=settings("rater", tokens=3), status=1)
    records = {each["item"]["id"]: each for each in result["items"]}
    assert "cut off" in records["cut-off"]["error"]
    given = records["rated"]["assessment"]["tone"]

    editor = (
        tab(review(run.output))
        .lists("cut-off", "rated")
        .press("n")
        .type("Ann\n")
        .shows("#evidence .callout", "Failed", "cut off")
    )
    editor.type("0\n").is_at("rated").shows(".opinions", "the model", " ".join(given["rationale"].split())[:20])
    assert editor.chosen("tone") == [str(given["score"])]
    other = (given["score"] + 1) % 3
    editor.type(f"{other}\nI read it otherwise.\n").shows("#done", "2 of 2").press("w", "Enter").shows(
        ".saved", "Saved."
    )

    expected = rescore(run.output, "--ratings", Path(run.output).with_suffix(".review.jsonl"))
    assert but_for_its_time(read(Path(run.output).with_suffix(".reviewed.json"))) == but_for_its_time(expected)
    scores = {each["item"]["id"]: each["assessment"]["tone"]["score"] for each in expected["items"]}
    assert (expected["complete"], scores) == (True, {"cut-off": 0, "rated": other})
