"""The examples of published methods, against each source's own arithmetic and its published figures."""

import json
import random
from fractions import Fraction

import pytest

from tests.helpers import EXAMPLES, write, write_sheet

METHODS = EXAMPLES / "methods"
PLURALS = {"mqm": "translations", "amstar2": "reviews", "grant": "proposals", "index": "developers"}


def calculations(result, method):
    plural = PLURALS[method]
    return {each[plural[:-1]]["id"]: each["calculation"] for each in result[plural]}


@pytest.fixture
def score(run):
    """Give a function that runs a method on rows of ratings, and returns each row's calculation in their order."""

    def invoke(method, rows, items=None, config=None):
        items = items or [{"text": "Made up."}] * len(rows)
        lines = (json.dumps({"id": f"i{number}"} | item) for number, item in enumerate(items))
        ratings = write_sheet("ratings.csv", [{"id": f"i{number}"} | row for number, row in enumerate(rows)])
        flags = ["--spec", METHODS / f"{method}.toml", "--ratings", ratings, "--offline"]
        found = calculations(run(write("items.jsonl", "\n".join(lines)), *flags, config=config), method)
        return [found[f"i{number}"] for number in range(len(rows))]

    return invoke


def test_every_example_is_tested():
    assert {path.stem for path in METHODS.glob("*.toml")} == set(PLURALS)


@pytest.mark.parametrize("method", ["mqm", "amstar2", "grant", pytest.param("index", marks=pytest.mark.slow)])
def test_each_passes_check_with_every_claim_proved(cli, method):
    _, *lines = cli("check", "--spec", METHODS / f"{method}.toml").output.splitlines()
    assert {line.split()[0] for line in lines} == {"ok"}
    assert any("worked examples met" in line for line in lines)


@pytest.mark.parametrize(
    ("method", "value", "expected"),
    [
        ("mqm", "rating", {"library": "Pass", "kettle": "Fail", "ladder": "Fail"}),
        ("amstar2", "confidence", {"walking": "High", "reminders": "Moderate", "tea": "Critically low"}),
        ("grant", "score", {"culverts": 4.5, "thaw-maps": 260 / 90, "withdrawn": None}),
        ("index", "score", {"open-weights": 22, "hosted-only": 9, "announcement": 2}),
    ],
)
def test_the_sample_files_run(run, method, value, expected):
    flags = ["--spec", METHODS / f"{method}.toml", "--ratings", METHODS / f"{method}-ratings.csv", "--offline"]
    result = run(METHODS / f"{method}-items.json", *flags)
    assert {name: each[value] for name, each in calculations(result, method).items()} == expected
    assert "Note:" not in run.printed


# MQM

DIMENSIONS = "terminology accuracy linguistic style locale audience design".split()
MULTIPLIERS = {"neutral": 0, "minor": 1, "major": 5, "critical": 25}


def scorecard(word_count, errors, weights):
    """Fill in a scorecard: a row of counts for each dimension, and then the totals."""
    total = 0
    for dimension in DIMENSIONS:
        row = sum(errors.count((dimension, severity)) * multiplier for severity, multiplier in MULTIPLIERS.items())
        total += row * weights.get(dimension, 1)
    passes = 100 * total <= word_count and all(severity != "critical" for _, severity in errors)
    return {
        "penalty_total": total,
        "penalty_per_word": total / word_count,
        "normed_penalty": 1000 * total / word_count,
        "quality_score": 100 * (word_count - total) / word_count,
        "rating": "Pass" if passes else "Fail",
    }


def score_translations(score, cases, weights):
    items = [{"source": " ".join(["mot"] * word_count), "target": "Too short."} for word_count, _ in cases]
    rows = [{"errors": "; ".join(map(", ".join, errors)) or "none"} for _, errors in cases]
    config = "\n".join(f"criteria.errors.fields.category.levels.{key}.value = {n}" for key, n in weights.items())
    return score("mqm", rows, items, config or None)


@pytest.mark.parametrize("weights", [{}, {"terminology": 3, "accuracy": 2, "design": 0}])
def test_mqm_on_random_errors(score, weights):
    chance, cases = random.Random(0), []
    for _ in range(60):
        severities = chance.choices(list(MULTIPLIERS), [3, 10, 4, 1], k=chance.randint(0, 12))
        cases.append((chance.randint(1, 4000), [(chance.choice(DIMENSIONS), each) for each in severities]))
    expected = [scorecard(*case, weights) for case in cases]
    found = score_translations(score, cases, weights)
    assert [{key: each[key] for key in expected[0]} for each in found] == expected
    assert {each["rating"] for each in expected} == {"Pass", "Fail"}


def test_mqm_at_the_threshold_and_with_a_critical_error(score):
    minor, major, critical = ([("accuracy", severity)] for severity in ("minor", "major", "critical"))
    cases = [(1000, 10 * minor), (1000, 2 * major), (1000, 11 * minor), (5000, critical)]
    found = [(each["quality_score"], each["rating"]) for each in score_translations(score, cases, {})]
    assert found == [(99, "Pass"), (99, "Pass"), (98.9, "Fail"), (99.5, "Fail")]


def test_mqm_on_a_published_example(score):
    """XTM Cloud's manual works out 3 errors of weight 2 and severity 5, in 1,500 source words, as 98%.

    https://help.xtm.cloud/xtm-cloud/13.1/en/configuring-the-method-of-calculating-lqa-scores.html
    """
    [found] = score_translations(score, [(1500, 3 * [("accuracy", "major")])], {"accuracy": 2})
    assert found["quality_score"] == 98


# AMSTAR 2. A review is a letter for each item: Yes, Partial yes, No, or X for "No meta-analysis conducted".

CRITICAL, PARTIAL, POOLED = {2, 4, 7, 9, 11, 13, 15}, {2, 4, 7, 8, 9}, {11, 12, 15}
ANSWERS = {"Y": "yes", "P": "partial_yes", "N": "no", "X": "not_applicable"}


def overall_confidence(review, weak):
    failed = {item for item, answer in enumerate(review, 1) if answer in weak}
    if failed & CRITICAL:
        return "Low" if len(failed & CRITICAL) == 1 else "Critically low"
    return "High" if len(failed) <= 1 else "Moderate"


def appraise(score, reviews, config=None):
    rows = [
        {"meta_analysis": "not_conducted" if "X" in review else "conducted"}
        | {f"q{item}": ANSWERS[answer] for item, answer in enumerate(review, 1)}
        for review in reviews
    ]
    return [each["confidence"] for each in score("amstar2", rows, config=config)]


def random_review(chance):
    is_pooled, lapses = chance.random() < 0.6, chance.choice([0.1, 0.2, 0.4])

    def answer(item):
        if item in POOLED and not is_pooled:
            return "X"
        return chance.choice("NP" if item in PARTIAL else "N") if chance.random() < lapses else "Y"

    return "".join(map(answer, range(1, 17)))


@pytest.mark.parametrize(("weak", "config"), [("N", None), ("NP", 'scoring.weak_answers = ["no", "partial_yes"]')])
def test_amstar2_on_each_lone_weakness_and_random_reviews(score, weak, config):
    chance = random.Random(0)
    reviews = [("Y" * before + "N").ljust(16, "Y") for before in range(16)]
    reviews += [random_review(chance) for _ in range(80)]
    expected = [overall_confidence(review, weak) for review in reviews]
    assert appraise(score, reviews, config) == expected
    assert len(set(expected)) == 4


def test_amstar2_refuses_a_misspelt_weak_answer(run):
    flags = ["--spec", METHODS / "amstar2.toml", "--ratings", METHODS / "amstar2-ratings.csv", "--offline"]
    assert run(METHODS / "amstar2-items.json", *flags, config='scoring.weak_answers = ["No"]', status=None) is None
    assert "scoring.weak_answers has 'No', which is never an answer there. Did you mean 'no'?" in run.printed


def test_amstar2_on_published_appraisals(score):
    """These are all nine rows of table 2 in https://doi.org/10.1155/2020/4140692, as its authors rated them.

    Not every overview follows box 2 of AMSTAR 2. Table 2 in https://doi.org/10.1186/s12877-022-03169-2, for one, has
    reviews that are Moderate with a No in a critical domain, which this spec cannot give.
    """
    published = {
        "Gong [21]": ("YNYNYYNNNNYYNYYY", "Critically low"),
        "Gu et al. [22]": ("YYYYYYYYYYYYYYYY", "High"),
        "Tan et al. [7]": ("YNYPNYNYYNYNYYYY", "Critically low"),
        "Yang et al. [23]": ("YNYNYYNPNNNNYNYY", "Critically low"),
        "Ma et al. [24]": ("YNYPNYNPNNYNYYYY", "Critically low"),
        "Shi et al. [25]": ("YNYPYYNYYNYYYYNY", "Critically low"),
        "Liu et al. [26]": ("YNYPNNNPYNNNYNYY", "Critically low"),
        "Liu et al. [27]": ("YYYYYYNYYNYNYYYY", "Low"),
        "Wang et al. [28]": ("YNYPYYNPYNYNYYYY", "Critically low"),
    }
    reviews, expected = zip(*published.values(), strict=True)
    assert appraise(score, reviews) == list(expected)


# The grant rubric

PERCENTAGES = {"design": 40, "responsiveness": 30, "impact": 10, "management": 10, "costs": 10}


def weighted_score(marks):
    shares = {key: Fraction(PERCENTAGES[key], 100) for key in marks}
    return float(sum(marks[key] * share for key, share in shares.items()) / sum(shares.values())) if marks else None


def test_the_grant_rubric_on_random_marks_for_every_set_of_criteria_that_may_apply(score):
    chance = random.Random(0)
    subsets = [[key for place, key in enumerate(PERCENTAGES) if bits >> place & 1] for bits in range(32)]
    cases = [{key: chance.randint(1, 5) for key in keys} for keys in 3 * subsets + 20 * [PERCENTAGES]]
    found = score("grant", [dict.fromkeys(PERCENTAGES, "not_applicable") | marks for marks in cases])
    assert [each["score"] for each in found] == list(map(weighted_score, cases))


# The Foundation Model Transparency Index

# The scores of October 2023, by Bommasani, Klyman, Longpre, Kapoor, Maslej, Xiong, Zhang and Liang, under CC BY:
# October2023/October2023_scores.csv in https://github.com/stanford-crfm/fmti
# Each word is one indicator, in the index's order, with a digit for each developer in the order of TOTALS.
TOTALS = {"Meta": 54, "Hugging Face": 53, "OpenAI": 48, "Stability AI": 47, "Google": 40}
TOTALS |= {"Anthropic": 36, "Cohere": 34, "AI21 Labs": 25, "Inflection": 21, "Amazon": 12}
SCORES = {
    "upstream": {
        "data": "1101001000 0100000000 0000000000 0100000000 1111101000 1101100000 1111000000 0000000000 0000000000"
        " 0000000000",
        "data_labor": "1100000000 0100000000 0100000000 0100010000 1100010000 0010000000 0101000000",
        "data_access": "0101000000 0101000000",
        "compute": "0000000000 1001000000 0101000000 1011101000 1000000000 1001000000 0000000000",
        "methods": "1111110000 1111010000 0101100000 1101110000",
        "data_mitigations": "1111000000 0100000000",
    },
    "model": {
        "basics": "1111111111 1111111111 1101000000 1100000000 1101110000 1111111010",
        "access": "1111001000 1111111101 1101000000",
        "capabilities": "0111111111 1111111100 1110110010 1110110000 0010001100",
        "limitations": "1111111010 0000001000 1111111101",
        "risks": "1011011100 1010000000 1000100000 1000100000 0000000000 0010000000 0010011100",
        "mitigations": "1010111011 1010000000 1010110000 0000000000 0000000000",
        "trustworthiness": "0010001100 0000001100",
        "inference": "1100000000 0000000000",
    },
    "downstream": {
        "distribution": "0100000000 1111110101 1111111111 1010111010 0001000000 1101101000 1111111111",
        "usage_policy": "1010111000 1111111111 0011010000 0000100010 0010000010",
        "behavior_policy": "0010010010 0001000010 0010010000",
        "user_interface": "1111101110 1111111110",
        "user_data": "1111111111 1111111111 0000000000",
        "updates": "1111110100 1111101100 1111100000",
        "feedback": "1111111110 0000000000 0000000000",
        "impact": "0010101110 1101000000 0000000000 0000000000 0000000000 0000000000 0000000000",
        "deployer_docs": "1111111100 1010111100",
    },
}
INDICATORS = [
    (domain, subdomain, digits)
    for domain, subdomains in SCORES.items()
    for subdomain, words in subdomains.items()
    for digits in words.split()
]


def tally(points):
    totals = {"score": sum(points)}
    for (domain, subdomain, _), point in zip(INDICATORS, points, strict=True):
        for name in (f"{domain}_total", f"{domain}_{subdomain}_total"):
            totals[name] = totals.get(name, 0) + point
    return totals


def score_developers(score, developers):
    """Score lists of 100 points. The sample's header, which is in the index's order, gives the indicators' keys."""
    _, header, *_ = (METHODS / "index-ratings.csv").read_text("utf-8").splitlines()
    keys = header.split(",")[1:]
    return score("index", [{key: ("no", "yes")[n] for key, n in zip(keys, each, strict=True)} for each in developers])


@pytest.mark.slow
def test_the_index_on_each_lone_point_and_random_developers(score):
    chance = random.Random(0)
    developers = [[int(place == lone) for place in range(100)] for lone in range(100)]
    developers += [[int(chance.random() < share / 40) for _ in range(100)] for share in range(41)]
    assert score_developers(score, developers) == list(map(tally, developers))


def test_the_index_on_the_published_scores(score):
    developers = [[int(digits[place]) for *_, digits in INDICATORS] for place in range(len(TOTALS))]
    found = score_developers(score, developers)
    assert [each["score"] for each in found] == list(TOTALS.values())
    assert found == list(map(tally, developers))
