import json
import random
from collections import Counter

import pytest

from engine import load_config
from engine.domain.items import Item
from engine.domain.ratings import ModelRater, Rating, Round
from engine.editions.history import current_ratings
from engine.statistics.agreement import alpha_on, categories_of, unordered_kappa
from tests.editions.builders import asked, with_ratings
from tests.helpers import edit, read_sheet
from tests.spec.language.rubrics import (
    ANSWERS,
    EVERY_KIND,
    in_turn,
    reply_of,
    scores,
    write_items,
    write_rows,
    write_spec,
)

NUMBERED_CATEGORIES = f'[criteria.kind]\nscale = "nominal"\nlevels = {json.dumps(list("abcdefg"))}\n'
NA = "not_applicable"


def consensus(**samples):
    scoring = load_config(spec=write_spec(EVERY_KIND + NUMBERED_CATEGORIES)).scoring
    ratings = [
        Rating(key, answer, "Why.", ModelRater(), sample=number)
        for key, answers in samples.items()
        for number, answer in enumerate(answers)
    ]
    item = asked(Item("a", {}), Round(len(ratings) // len(samples)), first=True)
    standing = current_ratings(with_ratings(item, sorted(ratings, key=lambda rating: rating.sample)), scoring)
    return [rating.answer for rating in standing.ratings.values()], standing.ties


@pytest.mark.parametrize(
    ("key", "samples", "answer", "is_tie"),
    [
        ("kind", [0, 0, 3, 5, 6], 0, False),
        ("sector", ["transport", "health", "health", "transport"], "transport", True),
        ("sector", ["health", "unknown", "finance", "unknown"], "unknown", False),
        ("reach", ["world", "host", "site"], "site", False),
        ("reach", ["world", "host"], "host", False),
        ("clarity", [1, "unknown", 3, "unknown", 2], 2, False),
        ("clarity", [3, "unknown", "unknown"], "unknown", False),
        ("clarity", [3, "unknown"], 3, True),
        ("assets", [("data", "money"), ("data", "people"), ("money",)], ("data", "money"), False),
        ("assets", [("data",), ("data", "money")], ("data",), True),
        ("assets", [NA, ("data",), NA], NA, False),
    ],
)
def test_repeats_follow_the_scale(key, samples, answer, is_tie):
    assert consensus(**{key: samples}) == ([answer], (key,) if is_tie else ())


def test_only_samples_for_which_a_criterion_applies_have_a_say_in_it():
    assert consensus(reach=["host", "site", "world"], guard=[NA, "strong", NA]) == (["site", "strong"], ())
    assert consensus(reach=["site", "host"], guard=["weak", NA]) == (["host", NA], ())


def test_a_tie_is_flagged_until_it_is_corrected(run, rescore, server):
    in_turn(server, reply_of(**ANSWERS), reply_of(**ANSWERS | {"sector": "finance"}))
    flags = "--spec", write_spec(EVERY_KIND), "--repeats", 2, "--concurrency", 1, "--report", "sheet.csv"
    result = run(write_items("a"), *flags)
    notes = result["provenance"]["items"]["a"]
    assert (notes["stability"]["ties"], result["provenance"]["reliability"]["needs_review"]) == (["sector"], ["a"])
    assert read_sheet("sheet.csv")[0]["review"] == "a tie on sector. Samples differ on: sector health/finance"
    assert rescore(run.output)["provenance"]["items"]["a"] == notes
    corrected = rescore(run.output, "--ratings", write_rows("a,finance", header="id,sector"))
    assert (scores(corrected["items"][0])["sector"], corrected["provenance"]["reliability"]["needs_review"]) == (
        "finance",
        [],
    )


def test_any_outcome_on_which_the_samples_differ_is_flagged(run, server):
    in_turn(server, *(reply_of(**ANSWERS | {"reach": reach}) for reach in ("world", "host", "world")))
    result = run(write_items("a"), "--spec", write_spec(EVERY_KIND), "--repeats", 3, "--report", "page.html")
    stability = result["provenance"]["items"]["a"]["stability"]
    assert (stability["bands"], stability["unstable"], stability["needs_review"]) == (["HIGH"], ["action"], True)


@pytest.mark.slow
def test_the_nominal_forms_equal_the_libraries():
    import krippendorff
    from sklearn.metrics import cohen_kappa_score

    chance, by_key = random.Random(0), load_config(spec=write_spec(EVERY_KIND)).scoring.by_key
    for key, form in (("sector", "nominal"), ("clarity", "ordinal")):
        answers = by_key[key].answers
        units = [[chance.choice([usual, usual, *answers]) for _ in range(3)] for usual in chance.choices(answers, k=40)]
        codes = {answer: code for code, answer in enumerate(answers)} | (
            {"unknown": float("nan")} if form == "ordinal" else {}
        )
        by_rater = [[codes[unit[rater]] for unit in units] for rater in range(3)]
        assert alpha_on(by_key[key], Counter(map(tuple, units))) == pytest.approx(
            krippendorff.alpha(by_rater, level_of_measurement=form)
        )
    pairs = [(str(a), str(b)) for a, b, _ in units]
    table = Counter((categories_of(a), categories_of(b)) for a, b in pairs)
    assert unordered_kappa(table) == pytest.approx(cohen_kappa_score(*zip(*pairs, strict=True)))


def test_selections_differ_by_the_levels_that_only_one_has():
    # By hand: the sides differ in 1 place, and in 9 over the 3 x 3 pairings of chance.
    assert unordered_kappa({(("a",), ("a", "b")): 1, (("b",), ("b",)): 1, ((), ()): 1}) == pytest.approx(1 - 3 / 9)


def test_reordering_categories_changes_no_figure(cli):
    chance = random.Random(1)

    def row(number):
        sector, clarity = chance.choice(["health", "finance", "transport"]), chance.choice([1, 2, 3, "unknown"])
        return f"i{number},world,{clarity},easy,{sector},{chance.choice(['data', 'data;people', 'money', 'none'])},"

    sides = [write_rows(*map(row, range(30)), name=name) for name in ("a.csv", "b.csv")]
    command = "compare", *sides, "--spec", write_spec(EVERY_KIND)
    before = json.loads(cli(*command, "--json").stdout)
    edit("spec.toml", 'health = "Hospitals.", finance = "Banks."', 'finance = "Banks.", health = "Hospitals."')
    edit("spec.toml", 'data = "Records.", money = "Funds."', 'money = "Funds.", data = "Records."')
    assert json.loads(cli(*command, "--json").stdout) == before
    sector, clarity = before["criteria"]["sector"], before["criteria"]["clarity"]
    assert (sector["scale"], sector["bias"], sector["a_higher"]) == ("nominal", None, None)
    abstentions = sum("unknown" in (a["clarity"], b["clarity"]) for a, b in zip(*map(read_sheet, sides), strict=True))
    assert (clarity["items"], clarity["unranked"]) == (30, abstentions)
    assert f"clarity: kappa and bias leave out the {abstentions}" in cli(*command).output


NEVER_ABOVE = """format = 2
title = "Bounded"
criteria = { a.levels = ["No.", "Yes."], b.levels = ["No.", "Yes."] }
stages.rater.rules = [{ check = "b.score <= a.score", message = "Not b without a." }]
tables.verdict = { inputs = ["a", "b"], outcomes = ["low", "high"], rows = [["*", 0, "low"], [1, 1, "high"]] }
"""


def test_a_correction_that_makes_a_sample_illegal_fails_no_item(run, rescore, server):
    in_turn(server, *(reply_of(a=answer, b=0) for answer in (1, 1, 0)))
    run(write_items("x"), "--spec", write_spec(NEVER_ABOVE), "--repeats", 3)
    [record] = rescore(run.output, "--ratings", write_rows("x,1", header="id,b"))["items"]
    assert record["calculation"] == {"verdict": "high"}


def test_a_new_order_of_levels_is_pointed_out(run, rescore, server):
    in_turn(server, *(reply_of(**ANSWERS | {"effort": effort}) for effort in ("easy", "hard")))
    assert (
        scores(run(write_items("a"), "--spec", write_spec(EVERY_KIND), "--repeats", 2)["items"][0])["effort"] == "hard"
    )
    hard, easy = (line for line in EVERY_KIND.splitlines() if "value = " in line)
    edit("spec.toml", f"{hard}\n{easy}", f"{easy}\n{hard}")
    assert scores(rescore(run.output, "--spec", "spec.toml")["items"][0])["effort"] == "easy"
    assert "the scale or order of effort has changed" in rescore.printed


@pytest.mark.parametrize(("row", "sampled_risks"), [("a,world,", [4.5, 1.5, 3.0]), ("a,site,", [4.25, 1.25, 2.75])])
def test_samples_still_count_when_a_correction_decides_what_applies(run, rescore, server, row, sampled_risks):
    guarded = ANSWERS | {"reach": "site", "guard": "strong"}
    samples = [guarded, ANSWERS | {"clarity": "1", "reach": "host"}, guarded | {"clarity": "2"}]
    in_turn(server, *(reply_of(**sample) for sample in samples))
    run(write_items("a"), "--spec", write_spec(EVERY_KIND), "--repeats", 3, "--concurrency", 1)
    ratings = write_rows(row + ",Checked.", header="id,reach,guard,reach_rationale")
    assert rescore(run.output, "--ratings", ratings)["provenance"]["items"]["a"]["stability"]["scores"] == sampled_risks
