"""`compare --reference`, the cautions of a comparison, and the table of disagreements."""

import json
import random

import pytest

from tests.helpers import read_sheet, write

SPEC = """format = 2
title = "Codes"
calculation.score = "tone"
[criteria.tone]
levels = ["Curt.", "Polite.", "Friendly.", "Gushing."]
[criteria.codes]
scale = "multi"
levels = { price = "Price.", delay = "Delay.", rare = "Rare." }
"""
CODES = ["price", "delay", "rare"]


@pytest.fixture
def compare(cli):
    write("codes.toml", SPEC)

    def invoke(*arguments):
        outcome = cli("compare", *arguments, "--spec", "codes.toml", "--json")
        invoke.notes = outcome.stderr
        return json.loads(outcome.stdout)

    return invoke


def write_codes(name, rows):
    lines = (f"i{number},{tone},{'; '.join(codes) or 'none'}" for number, (tone, codes) in enumerate(rows))
    return write(name, "\n".join(["id,tone,codes", *lines]))


@pytest.mark.slow
@pytest.mark.parametrize("people", [1, 3])
def test_the_figures_are_scikit_learns_and_the_interval_is_scipys(compare, people):
    import numpy as np
    from scipy.stats import ttest_rel
    from sklearn.metrics import confusion_matrix, multilabel_confusion_matrix, precision_recall_fscore_support

    chance = random.Random(people)

    def rows(top, codes):
        return [(chance.randrange(top), [code for code in codes if chance.random() < 0.4]) for _ in range(60)]

    model, truths = rows(2, CODES[:2]), [rows(3, CODES) for _ in range(people)]
    flags = [word for n, own in enumerate(truths) for word in ("--reference", write_codes(f"p{n}.csv", own))]
    found = compare(write_codes("model.csv", model), *flags)
    right, given = [row for own in truths for row in own], model * people
    tones = [[tone for tone, _ in each] for each in (right, given)]
    codes = [[[code in chosen for code in CODES] for _, chosen in each] for each in (right, given)]
    for key, answers, labels in (("tone", tones, range(4)), ("codes", codes, range(3))):
        expected = np.array(precision_recall_fscore_support(*answers, labels=list(labels), zero_division=np.nan)).T
        ours = [list(level.values()) for level in found["criteria"][key]["levels"].values()]
        np.testing.assert_allclose(np.array(ours, dtype=float), expected)
    matrix = [list(row.values()) for row in found["criteria"]["tone"]["confusion"].values()]
    assert matrix == confusion_matrix(*tones, labels=range(4)).tolist()
    cells = found["criteria"]["codes"]["confusion"].values()
    by_level = [[[each["neither"], each["only_rater"]], [each["only_reference"], each["both"]]] for each in cells]
    assert by_level == multilabel_confusion_matrix(*codes).tolist()
    by_model, means = [tone for tone, _ in model], np.reshape(tones[0], (people, 60)).mean(axis=0)
    difference = found["raters"][0]["score_difference"]
    assert (difference["low"], difference["high"]) == pytest.approx(ttest_rel(by_model, means).confidence_interval())
    interval = compare("p0.csv", "model.csv")["scores"]["difference_interval"]
    assert interval == pytest.approx(ttest_rel(by_model, tones[0][:60]).confidence_interval())


def test_a_code_that_is_never_found_shows_though_kappa_is_high(compare, cli):
    truth = [(n % 3, [CODES[n % 2], *(["rare"] if n < 5 else [])]) for n in range(100)]
    files = write_codes("model.csv", [(tone, codes[:1]) for tone, codes in truth]), write_codes("people.csv", truth)
    codes = compare(files[0], "--reference", files[1])["criteria"]["codes"]
    assert codes["weighted_kappa"] > 0.9
    assert codes["levels"]["rare"] == {"precision": None, "recall": 0, "f1": 0, "support": 5}
    printed = cli("compare", files[0], "--reference", files[1], "--spec", "codes.toml").stdout
    assert ["rare", "undefined", "0.00", "0.00", "5"] in [line.split() for line in printed.splitlines()]
    compare(*files)
    assert "model.csv never chose codes.rare, though people.csv did" in compare.notes


def test_each_model_is_held_against_the_people_beside_their_own_agreement(compare, cli):
    people = write("people.csv", "id,annotator,tone\na,ann,0\na,bo,0\nb,ann,1\nb,bo,2\nc,ann,2")
    models = write("one.csv", "id,tone\na,0\nb,1"), write("two.csv", "id,tone\na,3\nb,2\nc,2")
    found = compare(*models, "--reference", people)
    assert (found["reference"], found["criteria"]) == (["ann", "bo"], None)
    assert [each["criteria"]["tone"]["agreement"] for each in found["raters"]] == [3 / 4, 2 / 5]
    assert (found["raters"][0]["not_rated"], found["among_people"]["tone"]["agreement"]) == (["c"], 0.5)
    assert "People agree" in cli("compare", *models, "--reference", people, "--spec", "codes.toml").stdout


def test_the_mean_difference_comes_with_its_interval(compare, cli):
    a, b = write_codes("a.csv", [(2, [])] * 4), write_codes("b.csv", [(0, []), (1, []), (1, []), (2, [])])
    printed = cli("compare", a, b, "--spec", "codes.toml").stdout
    assert "B minus A is -1.00 on average (95% interval -2.30 to +0.30)." in printed


@pytest.fixture
def rated(cli, server, compare):
    """Rate six items 0 into rated.json."""
    cell = {"rationale": "=Scripted."}
    server.script = lambda call: call.reply({"tone": cell | {"score": 0}, "codes": cell | {"score": []}})
    items = write("items.csv", "id,text,gold\n" + "".join(f"i{n},Reply {n} here.,secret\n" for n in range(6)))
    cli("run", "--spec", "codes.toml", "--input", items, "--hide", "gold", "--output", "rated.json")


@pytest.mark.slow
def test_a_result_and_what_corrected_it_are_not_independent(rated, compare, cli):
    rows = [(1 + n % 2, []) for n in range(6)]
    cli("rescore", "rated.json", "--ratings", write_codes("editors.csv", rows), "--output", "fixed.json")
    cli("report", "rated.json", "--output", "sheet.csv")
    write_codes("renamed.csv", rows)
    write_codes("other.csv", [(2, []), *rows[1:]])
    dependent = ["fixed.json editors.csv", "renamed.csv fixed.json", "fixed.json --reference editors.csv"]
    dependent += ["rated.json fixed.json", "rated.json sheet.csv"]
    for files in (*dependent, "rated.json editors.csv", "fixed.json other.csv"):
        compare(*files.split())
        assert ("not independent" in compare.notes) == (files in dependent), files
    compare("fixed.json", "--reference", "other.csv")
    assert "counts 6 corrections by people" in compare.notes


def test_every_disagreement_is_written_with_its_shown_evidence(rated, compare):
    people = write_codes("people.csv", [(0, []), *[(1, ["price", "delay"])] * 5, *[(1, [])] * 9])
    compare("rated.json", "--reference", people, "--disagreements", "apart.csv")
    rows = read_sheet("apart.csv")
    assert [(row["id"], row["criterion"]) for row in rows] == [
        (f"i{n}", k) for n in range(1, 6) for k in ("tone", "codes")
    ]
    assert list(rows[1].values())[3:] == ["delay; price", "(none)", "", "'=Scripted.", "Reply 1 here."]
    compare(people, write_codes("b.csv", [(3, [])] * 15), "--disagreements", "all.csv")
    assert len(read_sheet("all.csv")) == 20 and "has no evidence for i0" in compare.notes


def test_a_level_that_is_nearly_all_of_the_ratings_gets_a_remark(compare):
    files = [write(f"{n}.csv", "id,tone\n" + "".join(f"i{i},{int(i == n)}\n" for i in range(100))) for n in (0, 1)]
    tone = compare(*files)["criteria"]["tone"]
    assert (tone["agreement"], round(tone["weighted_kappa"], 2)) == (0.98, -0.01)
    assert "one level is nearly all of the ratings: tone is 0 in 198 of 200" in compare.notes
    compare(files[0], write("few.csv", "id,tone\ni0,1\ni1,0\ni2,2\n"))
    assert "nearly all" not in compare.notes  # the 97 items that only one side rated are in no figure


@pytest.mark.parametrize(
    ("text", "flags"),
    [
        ("item,ann,bo,text\na,1,2,Some words\nb,0,NA,More words", []),
        ("item,criterion,ann,bo\na,tone,1,2\nb,Tone,0,", []),
        ("id,annotator,tone\na,ann,1\na,bo,2\nb,ann,0", []),
        ("ID;Worker ID;Rating\na;ann;Polite.\na;bo;2\nb;ann;0", []),
        ("id,author,coder,tone\na,x,ann,1\na,x,bo,2\nb,y,ann,0", []),
        ("item,annotator,criterion,rating\na,ann,tone,1\na,bo,tone,2\nb,ann,tone,0", []),
        (
            "key,who,what,says\na,ann,tone,1\na,bo,tone,2\nb,ann,tone,0",
            ["item={key}", "rater={who}", "criterion={what}", "rating={says}"],
        ),
        ("key,who,label\na,ann,1\na,bo,2\nb,ann,0", ["id={key}", "rater={who}", "tone={label}"]),
        (
            json.dumps(
                [
                    {"id": i, "rater": r, "tone": t}
                    for i, r, t in zip("aab", ["ann", "bo", "ann"], [1, 2, 0], strict=True)
                ]
            ),
            [],
        ),
    ],
)
def test_every_layout_of_several_raters_gives_the_same_figures(cli, text, flags):
    spec = ["--spec", write("tone.toml", SPEC.partition("[criteria.codes]")[0]), "--json"]
    clean = write("clean.csv", "item,rater,criterion,rating\na,ann,tone,1\na,bo,tone,2\nb,ann,tone,0")
    maps = [word for each in flags for word in ("--map", each)]
    given = write("given.json" if text.startswith("[") else "given.csv", text)
    assert cli("compare", given, *spec, *maps).stdout == cli("compare", clean, *spec).stdout


@pytest.mark.parametrize(
    ("text", "flags", "message"),
    [
        ("id,ann,bo\na,1,2\nb,1,7\nc,0,0", [], "row 3 ('b'): bo cannot be '7'"),
        ("id,annotator,tone\na,ann,1\na,ann,2", [], "duplicate id"),
        ("id,who,tone\na,ann,1\na,bo,2", [], "name their column with --map 'rater={COLUMN}'"),
        ("id,tone\na,1", ["--reference", "elsewhere.csv"], "no other file rates an item of the reference"),
        ("id,who,tone\na,ann,1\na,bo,2", ["--map", "rater={whom}"], "no column is named 'whom'"),
    ],
)
def test_a_faulty_table_of_raters_is_refused(cli, text, flags, message):
    spec = write("tone.toml", SPEC.partition("[criteria.codes]")[0])
    write("elsewhere.csv", "id,tone\nz,1")
    assert message in cli("compare", write("given.csv", text), "--spec", spec, *flags, status=1).output
