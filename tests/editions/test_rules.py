"""A spec's rules on ratings hold whoever gave the ratings."""

import json

import pytest

from engine import RubricateError, evaluate, load_config, load_dataset, load_ratings
from tests.helpers import CHECKS, append, copy_spec, read_sheet, story, write, write_ratings, write_stories

MESSAGE = "t3 needs t1 or t2."
LEGAL, ILLEGAL = "10100000", "00100000"


def with_rule(check="trifecta.t3.score <= trifecta.t1.score + assessment.trifecta.t2.score"):
    spec = copy_spec()
    append(
        spec / "methodology.toml", f"\n[[stages.scorer.rules]]\ncheck = {json.dumps(check)}\nmessage = '{MESSAGE}'\n"
    )
    return spec


def test_a_ratings_file_is_refused_before_any_request(run, server):
    spec, ratings = with_rule(), write_ratings({"a": LEGAL, "b": ILLEGAL, "c": ILLEGAL})
    assert run([story(name) for name in "abcd"], "--spec", spec, "--ratings", ratings, status=1) is None
    assert f"ratings.csv: row 3 ('b'), row 4 ('c'): the ratings break a rule: {MESSAGE} Correct them." in run.printed
    config = load_config(spec=spec)
    with pytest.raises(RubricateError, match="break a rule"):
        evaluate(load_dataset("stories.json", config), config, ratings=load_ratings(ratings, config))
    assert server.calls == []


def test_a_correction_is_held_to_the_ratings_that_it_leaves(run, rescore):
    run([story("a")], "--spec", with_rule(), "--ratings", write_ratings({"a": LEGAL}), "--offline")
    assert rescore(run.output, "--ratings", write("r.csv", "id,t1\na,0\n"), status=1) is None
    assert f"r.csv: row 2 ('a'): the ratings break a rule: {MESSAGE}" in rescore.printed
    assert rescore(run.output, "--ratings", write("r.csv", "id,t1,t2\na,0,1\n"))["cumulative_points"] == 3


def test_a_saved_rating_that_breaks_a_new_rule_earns_nothing_and_is_kept(run, rescore):
    run([story("a"), story("b")], "--ratings", write_ratings({"a": LEGAL, "b": ILLEGAL}), "--offline")
    result = rescore(run.output, "--spec", with_rule(), "--report", "s.csv", status=1)
    assert (result["cumulative_points"], result["stories"][1]["assessment"]) == (3, None)
    assert result["provenance"]["items"]["b"]["failure"]["kind"] == "broken_rule"
    assert [read_sheet("s.csv")[1][key] for key in CHECKS] == ["0", "0", "1"]
    failed = rescore.output
    assert rescore(failed, "--ratings", "s.csv", status=1)["cumulative_points"] == 3
    assert rescore(failed, "--ratings", write("r.csv", "id,t3\nb,0\n"))["complete"]


def test_the_medians_of_legal_samples_must_be_legal_too(run, server):
    samples = iter(["101", "011", "000"])

    def judge(call):
        cells = zip(CHECKS, next(samples), strict=True)
        return call.reply(call.output() | {"trifecta": {k: {"score": int(n), "rationale": "R."} for k, n in cells}})

    server.script = lambda call: call.stage == "scorer" and judge(call)
    result = run([story("a")], "--spec", with_rule(), "--repeats", 3, "--concurrency", 1, status=1)
    assert (result["cumulative_points"], len(result["provenance"]["items"]["a"]["samples"])) == (0, 3)
    assert result["stories"][0]["error"].startswith(f"scorer: the ratings break a rule: {MESSAGE}")
    assert result["provenance"]["reliability"]["criteria"]["t3"] == {"alpha": 0, "items": 1, "unanimous": 0}


def test_a_field_that_a_file_cannot_set_is_named(run):
    spec = with_rule("trifecta.t3.score == 0 or is_leading_indicator")
    run([story("a")], "--spec", spec, "--ratings", write_ratings({"a": LEGAL}), "--offline", status=1)
    assert "It also reads is_leading_indicator, which a ratings file cannot set." in run.printed


def test_compare_gives_an_illegal_combination_no_score(cli):
    ratings = write_ratings({"a": LEGAL, "b": ILLEGAL})
    outcome = cli("compare", ratings, ratings, "--spec", with_rule(), "--json")
    found = json.loads(outcome.stdout)
    assert (found["scores"]["items"], found["criteria"]["t3"]["items"]) == (1, 2)
    assert "the ratings of b break a rule" in outcome.stderr


@pytest.mark.parametrize(
    "check",
    [
        "scoring_notes != ''",
        "words(trifecta.t1.rationale) > 9",
        "trifecta.t3.score == 0 or relevance.relevance_score > 4",
    ],
)
def test_a_rule_on_what_only_a_model_gives_does_not_shut_out_a_file(check):
    config = load_config(spec=with_rule(check))
    dataset, ratings = load_dataset(write_stories([story("a")]), config), write_ratings({"a": ILLEGAL})
    assert evaluate(dataset, config, ratings=load_ratings(ratings, config), offline=True).complete
