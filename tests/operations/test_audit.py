import json
import random
import re
import shlex
import shutil
from collections import Counter
from contextlib import chdir
from pathlib import Path
from statistics import fmean
from unittest.mock import ANY

import pytest

import rubricate
from engine import load_config
from engine.inputs.options import ReadOptions
from engine.operations.audit.draws import Population
from engine.operations.opening import open_edition
from engine.operations.review.composing import ProposedChange
from engine.operations.review.subjects import AuditSubject
from tests import commands
from tests.helpers import (
    EXAMPLES,
    FIXTURES,
    KEYS,
    ROOT,
    example_run,
    needs,
    read_sheet,
    stories,
    write,
    write_ratings,
    write_sheet,
)
from tests.manual import blocks_of, is_shown
from tests.operations.review.reviews import record
from tests.review.results import checklist_result, ssvc_result
from tests.studies import fill, numbered_spec, q0_ratings, result_of

ITEMS = 200
_chance = random.Random(0)
MODEL = {f"i{n}": {"a": _chance.randint(2, 4), "b": _chance.randint(1, 4)} for n in range(ITEMS)}
PEOPLE = {name: {"a": _chance.randint(1, 3), "b": own["b"]} for name, own in MODEL.items()}


def score(answers):
    return answers["a"] * answers["b"]


def ids(sheet):
    return [row["id"] for row in read_sheet(sheet)]


@pytest.fixture(scope="module")
def study_folder(tmp_path_factory):
    with chdir(folder := tmp_path_factory.mktemp("study")):
        result_of(commands.invoke, numbered_spec("ab", range(1, 5), score="a * b"), MODEL)
    return folder


@pytest.fixture
def result(study_folder):
    """The result of MODEL's ratings, in the working folder beside its spec and its inputs."""
    shutil.copytree(study_folder, ".", dirs_exist_ok=True)
    return Path("result.json")


@pytest.fixture
def draw(cli):
    def invoke(result, size, *flags, name="sheet.csv"):
        invoke.printed = cli("audit", result, "--sample", size, "--output", name, *flags).output
        return Path(name)

    return invoke


@pytest.fixture
def audit(cli):
    def invoke(result, *sheets, status=0):
        flags = [part for sheet in sheets for part in ("--ratings", sheet)]
        outcome = cli("audit", result, *flags, "--json", status=status)
        invoke.printed = outcome.output
        return outcome.output if status else json.loads(outcome.stdout)

    return invoke


@pytest.mark.slow
def test_the_estimate_is_of_final_scores_and_its_range_holds_the_truth(result, draw, audit, cli):
    sheet = fill(draw(result, 80), PEOPLE)
    found, model = audit(result, sheet), sum(map(score, MODEL.values()))
    total, differences = found["total"], [score(PEOPLE[name]) - score(MODEL[name]) for name in ids(sheet)]
    assert (total["model"], total["estimate"]) == (model, pytest.approx(model + ITEMS * fmean(differences)))
    assert total["low"] < sum(map(score, PEOPLE.values())) < total["high"] < model
    assert total["low"] < found["approximate"]["total"]["low"] < found["approximate"]["total"]["high"] < total["high"]
    assert found["average"] == pytest.approx({name: value / ITEMS for name, value in total.items()})
    bias = fmean(MODEL[name]["a"] - PEOPLE[name]["a"] for name in ids(sheet))
    assert [found["criteria"][key]["bias"] for key in "ab"] == pytest.approx([bias, 0])
    assert (found["clock"], found["shares"], found["different"]) == (None, None, sum(map(bool, differences)))

    printed = cli("audit", result, "--ratings", sheet).output
    assert "Approximate, with no guarantee" in printed and f"the model is higher by {bias:.2f}" in printed
    command = shlex.split(printed.splitlines()[-1].removeprefix("To extend it: rubricate"))
    cli(*command)
    assert ids("NEW.csv")[:80] == ids(sheet) and "80 of the 160 drawn are not" in audit(result, "NEW.csv", status=1)
    larger = audit(result, fill("NEW.csv", PEOPLE))["total"]
    assert total["low"] <= larger["low"] < larger["high"] <= total["high"]
    assert found["larger"] == [
        {"sample": 160, "half_width": pytest.approx((larger["high"] - larger["low"]) / 2, rel=0.3)},
        {"sample": ITEMS, "half_width": 0},
    ]


def test_an_audit_that_finds_no_difference_has_width_and_no_t_interval(result, draw, audit):
    found = audit(result, fill(draw(result, 50), MODEL))
    total = found["total"]
    assert total["low"] < total["estimate"] == total["model"] < total["high"] and found["approximate"] is None
    assert f"±{round((total['high'] - total['low']) / 2)} on the total" in draw.printed


def test_a_sample_of_everything_is_exact(result, draw, audit):
    found, truth = audit(result, fill(draw(result, 999), PEOPLE)), sum(map(score, PEOPLE.values()))
    assert [found["total"][name] for name in ("estimate", "low", "high")] == [truth] * 3 and found["larger"] == []


def test_every_item_is_as_likely_in_every_place(result):
    population = Population(open_edition(result), str(result))
    drawn = Counter(entry.item.id for seed in range(400) for entry in population.order(seed)[:50])
    chi_squared = sum((drawn[name] - 100) ** 2 / 75 for name in MODEL)
    assert 150 < chi_squared < 255  # 199 degrees of freedom


def test_the_sheet_has_evidence_and_wording_and_nobodys_answers(run, server, draw):
    run([each | {"metadata": {"t1": "leaked", "desk": "science"}} for each in stories(6)])
    text = draw(run.output, 4).read_text("utf-8")
    rows = read_sheet("sheet.csv")
    assert len(rows) == 4 and not any(row[key] or row[f"{key}_rationale"] for row in rows for key in KEYS)
    assert all(part in text for part in ("A fictional agent", "science", load_config().spec.criteria[0].levels[1].text))
    assert not re.search("Scripted|scripted|leaked|total_score|severity", text)
    assert "leaves them out: metadata.t1" in draw.printed
    assert ids(draw(run.output, 4, "--seed", 0, name="same.csv")) == ids("sheet.csv")
    assert ids(draw(run.output, 4, "--seed", 1, name="other.csv")) != ids("sheet.csv")


def test_what_people_settled_counts_exactly_and_the_clock_follows_the_total(run, rescore, draw, audit):
    example_run(run, config="clock.initial_evidence_points = 100")
    rows = "harbour-takeover,0,Ann,It stayed inside.,sign off\napproval-gate,,Ann,It is right.,sign off\n"
    rows += "audit-delay,,Ann,It was denied.,retract\n"
    model = rescore(run.output, "--ratings", write("fix.csv", f"id,t1,author,reason,decision\n{rows}"))[
        "cumulative_points"
    ]
    everything = ids(draw(rescore.output, 20, name="all.csv"))
    assert len(everything) == 17 and not {"harbour-takeover", "approval-gate", "audit-delay"} & set(everything)
    own = {row["id"]: {key: row[key] for key in KEYS} for row in read_sheet(EXAMPLES / "ratings.csv")}
    lacking = next(name for name in everything if own[name]["physical_weaponisation"] == "0")
    own[lacking]["physical_weaponisation"] = 1
    size = max(everything.index(lacking) + 1, 10)
    found = audit(rescore.output, fill(draw(rescore.output, size), own))
    total = found["total"]
    assert (found["settled"], total["model"], total["estimate"]) == (2, model, pytest.approx(model + 17 / size))
    ends = {"model": "model", "estimate": "estimate", "low": "high", "high": "low"}
    assert found["clock"] == pytest.approx({name: 900 * 2 ** (-total[end] / 1000) for name, end in ends.items()})
    assert total["low"] >= 100 and total["low"] % 1 == total["high"] % 1 == 0


@pytest.mark.parametrize("cell", ["a", "a_rationale"])
def test_one_corrected_cell_or_rationale_settles_nothing(result, cli, rescore, draw, audit, cell):
    cli("report", result, "--output", "own.csv")
    rows = [row | {cell: 1 if cell == "a" else "Ours.", "author": "Ann"} for row in read_sheet("own.csv")[:170]]
    rescore(result, "--ratings", write_sheet("fixes.csv", rows))
    found = audit(rescore.output, fill(draw(rescore.output, 50), PEOPLE))
    assert (found["settled"], found["population"]) == (0, ITEMS)
    assert found["total"]["low"] <= sum(map(score, PEOPLE.values())) <= found["total"]["high"]


def test_a_person_who_answers_every_criterion_settles_the_item_even_by_agreeing(result, rescore, draw):
    rows = [{"id": name, "author": "Ann"} | MODEL[name] | {"a": 1} for name in list(MODEL)[:170]]
    rescore(result, "--ratings", write_sheet("fixes.csv", rows))
    assert sorted(ids(draw(rescore.output, ITEMS))) == sorted(list(MODEL)[170:])


@pytest.mark.parametrize("is_in_a_review", [False, True])
def test_an_audits_ratings_settle_its_items_as_corrections(result, rescore, draw, is_in_a_review):
    given = sheet = draw(result, 3)
    if is_in_a_review:
        acts = [(name, ProposedChange(PEOPLE[name])) for name in ids(sheet)]
        record(AuditSubject(result, sheet, ReadOptions()), *acts, log=(given := Path("blind.jsonl")), blind=True)
    rescore(result, "--ratings", given if is_in_a_review else fill(sheet, PEOPLE))
    assert set(MODEL) - set(ids(draw(rescore.output, ITEMS, name="rest.csv"))) == set(ids(sheet))


def test_a_sheet_that_was_drawn_without_the_partly_corrected_keeps_its_draw_with_a_caution(cli, draw, audit):
    shutil.copytree(FIXTURES / "partly-corrected", ".", dirs_exist_ok=True)
    found = audit("result.json", "filled.csv")
    assert found == json.loads(Path("audit.json").read_bytes())
    assert "was drawn without 2 items that people had only partly corrected" in audit.printed
    extended = draw("result.json", 3, "--ratings", "filled.csv", name="more.csv")
    assert ids(extended)[:2] == ids("filled.csv") and "of the 4 items" in draw.printed
    assert draw("result.json", 3) and "of the 6 items" in draw.printed


@pytest.mark.slow
def test_with_no_total_it_gives_the_shares_of_each_outcome_or_level(cli, draw, audit):
    answers = {"exploitation": "none", "automatable": "no", "technical_impact": "partial", "mission_wellbeing": "low"}
    result = ssvc_result(cli)
    found = audit(result, fill(draw(result, 3), dict.fromkeys(["cve-1", "cve-2", "cve-3"], answers)))
    [shares] = found["shares"].values()
    assert found["total"] is None and [each["estimate"] for each in shares.values()] == [1, 0, 0, 0]
    assert sum(each["model"] for each in shares.values()) == pytest.approx(1)

    result = result_of(cli, numbered_spec("ab", range(1, 5), scale="nominal"), MODEL)
    found = audit(result, fill(draw(result, 100, name="levels.csv"), PEOPLE))
    for level, share in found["shares"]["a"].items():
        assert share["low"] <= fmean(each["a"] == int(level) for each in PEOPLE.values()) <= share["high"]
    assert (found["shares"]["a"]["1"]["model"], found["shares"]["a"]["1"]["low"] > 0.1) == (0, True)
    assert re.search(r"A: 1: Level 1 +0% +\d+% +\d+% to \d+%", cli("audit", result, "--ratings", "levels.csv").output)


def test_a_checklists_range_allows_for_each_items_own_points(cli, draw, audit):
    result = checklist_result(cli)
    [name] = ids(draw(result, 1))
    all_met = {"q1": dict.fromkeys(["criterion_1", "criterion_2", "criterion_3"], "met")}
    found = audit(result, fill("sheet.csv", all_met | {"q2": {"criterion_1": "met", "criterion_2": "met"}}))
    assert (found["total"]["low"], found["total"]["high"]) == {"q1": (0.5, 1.5), "q2": (0.5, 2.25)}[name]
    assert found["criteria"]["checklist"]["pairs"] == {"q1": 3, "q2": 2}[name]


@pytest.mark.slow
def test_a_sheet_may_be_sorted_split_and_stripped(result, draw, audit, cli):
    rows = read_sheet(fill(draw(result, 40, "--seed", 7), PEOPLE))
    found = audit(result, "sheet.csv") | {"rated_by": ANY}
    assert audit(result, write_sheet("sorted.csv", sorted(rows, key=lambda row: row["id"]))) == found
    assert audit(result, write_sheet("ann.csv", rows[::2]), write_sheet("bo.csv", rows[1::2])) == found
    signed = [row | {"author": "Ann"} for row in rows[::2]]
    assert audit(result, write_sheet("ann.csv", signed), "bo.csv")["rated_by"] == ["Ann", "bo.csv"]
    bare = write_sheet("bare.csv", [{key: row[key] for key in ("id", "a", "b")} for row in rows])
    assert audit(result, draw(result, 40, "--seed", 7, name="blank.csv"), bare) == found


@pytest.mark.slow
def test_skipped_rows_are_refused_and_what_comes_before_them_can_be_kept(result, draw, audit, cli):
    rows = read_sheet(fill(draw(result, 20), PEOPLE))
    for name, changed in {
        "blank": [*rows[:12], rows[12] | {"a": "", "b": ""}, *rows[13:]],
        "partly": [*rows[:12], rows[12] | {"b": "NA"}, *rows[13:]],
        "removed": rows[:12] + rows[13:],
        "unfinished": rows[:12],
    }.items():
        refusal = audit(result, write_sheet(f"{name}.csv", changed), status=1)
        assert f"Rate {rows[12]['id']}" in refusal and "first 12 drawn" in refusal
    cli(*shlex.split(refusal.rpartition(": rubricate ")[2]))
    assert audit(result, "NEW.csv")["sample"] == 12
    draw(result, 12, "--ratings", "blank.csv", name="cut.csv")
    assert "7 rated rows from later in the draw" in draw.printed


def test_no_impossible_figure_is_shown(cli, draw, audit):
    spec, zeros = numbered_spec("a", [0, 1], score="a"), {name: {"a": 0} for name in MODEL}
    result = result_of(cli, spec, zeros | {"i0": {"a": 1}})
    population = Population(open_edition(result), str(result))
    seed = next(seed for seed in range(99) if "i0" in [each.item.id for each in population.order(seed)[:50]])
    total = audit(result, fill(draw(result, 50, "--seed", seed), zeros))["total"]
    assert (total["estimate"], total["low"]) == (1 - ITEMS / 50, 0)
    assert re.search(r"Total score +1.0 +0.0 +0.0 to", cli("audit", result, "--ratings", "sheet.csv").output)
    found = rubricate.open(result).audit(ratings="sheet.csv")
    assert (found.total.estimate, list(found.to_pandas()["estimate"])) == (total["estimate"], [0, 0])


@pytest.mark.slow
def test_nothing_else_passes_for_the_sample(result, draw, audit, cli):
    rows = read_sheet(fill(draw(result, 10), PEOPLE))
    other = next(name for name in MODEL if name not in ids("sheet.csv"))
    cli("report", result, "--output", "seen.csv")
    another = result_of(cli, "study.toml", MODEL | {"i0": {"a": 1, "b": 1}}, "another.json")
    log = write("seen.jsonl", '{"review_log": 1, "of": "result.json", "spec": "study", "blind": false}\n')
    refusals = {
        f"{other}: not drawn": [write_sheet("added.csv", [*rows, rows[0] | {"id": other}])],
        "not drawn": [write_sheet("swapped.csv", [*rows[1:], rows[0] | {"id": other}])],
        "a result's own answers": ["seen.csv"],
        "has no column audit_draw": ["rated.csv"],
        "in sight": [log],
        "other items, evidence or ratings": [fill(draw(another, 10, name="theirs.csv"), PEOPLE)],
        "different draws": ["sheet.csv", fill(draw(result, 10, "--seed", 1, name="again.csv"), PEOPLE)],
        "another rating for a": ["sheet.csv", write_sheet("second.csv", [rows[0] | {"a": 4}])],
        "names no draw": [write_sheet("later.csv", [row | {"audit_draw": "v2:x"} for row in rows])],
        "holds no rating": [draw(result, 10, name="blank.csv")],
    }
    for message, sheets in refusals.items():
        assert message in audit(result, *sheets, status=1)


def test_an_audit_outlasts_a_change_of_weights(run, rescore, draw, audit):
    example_run(run)
    zeros = {row["id"]: dict.fromkeys(KEYS, 0) for row in read_sheet(EXAMPLES / "ratings.csv")}
    sheet = fill(draw(run.output, 20), zeros)
    heavier = rescore(run.output, config="scoring.trifecta_points = [0, 2, 4, 7]")
    assert audit(rescore.output, sheet)["total"] == {
        "model": heavier["cumulative_points"],
        "estimate": 0,
        "low": 0,
        "high": 0,
    }


def test_with_nothing_left_to_audit_it_says_so(run, rescore, cli):
    run(stories(1), "--ratings", write_ratings({"s000": "0" * 8}), "--offline")
    rescore(run.output, "--ratings", write_ratings({"s000": "1" * 8}))
    assert (
        "people have settled every story"
        in cli("audit", rescore.output, "--sample", 1, "--output", "s.csv", status=1).output
    )


@pytest.mark.parametrize("flags", ["", "--sample 3", "--sample 3 --output s.xlsx", "--ratings s.csv --output t.csv"])
def test_bad_usage(cli, flags):
    cli("audit", "result.json", *flags.split(), status=2)


def test_the_digest_has_the_estimate_and_the_range(result, draw, cli, audit):
    total = audit(result, fill(draw(result, 50), PEOPLE))["total"]
    cli("report", result, "--audit", "sheet.csv", "--output", "digest.md")
    cells = re.search(
        r"Total score \| ([\d,]+) \| ([\d,]+) \| ([\d,]+) to ([\d,]+)", Path("digest.md").read_text("utf-8")
    )
    model, estimate, low, high = (int(cell.replace(",", "")) for cell in cells.groups())
    assert (model, estimate) == (total["model"], total["estimate"])
    assert total["low"] - 1 < low <= total["low"] and total["high"] <= high < total["high"] + 1
    cli("report", result, "--audit", "sheet.csv", "--output", "s.csv", status=2)


def test_a_sheet_and_a_log_of_the_first_format_still_open(audit, draw):
    folder = FIXTURES / "audit"
    found = audit(folder / "panel-result.json", folder / "sheet.csv", folder / "sheet.blind-test.jsonl")
    assert (found["sample"], found["total"]["model"], found["total"]["estimate"]) == (4, 41, 20)
    assert ids(draw(folder / "panel-result.json", 4, "--seed", 5)) == ids(folder / "sheet.csv")


@needs("REFERENCE_DATA")
def test_the_manual_shows_what_an_audit_of_llm_rubric_reports(cli, draw):
    model, people = q0_ratings()
    result = result_of(cli, numbered_spec(["Q0"], range(1, 5), score="Q0"), model)
    printed = cli("audit", result, "--ratings", fill(draw(result, 50), people)).output
    assert any(is_shown(block.text, printed) for block in blocks_of(ROOT / "docs/audit.md"))


@pytest.mark.slow
def test_each_group_gets_an_estimate_from_its_own_part_of_the_sample(result, draw, cli):
    sheet = fill(draw(result, 80), PEOPLE)
    groups = json.loads(cli("audit", result, "--ratings", sheet, "--by", "b", "--json").stdout)["groups"]
    assert [each["group"] for each in groups] == [{"b": level} for level in range(1, 5)]
    for each in groups:
        members = [name for name, own in MODEL.items() if own["b"] == each["group"]["b"]]
        differences = [score(PEOPLE[name]) - score(MODEL[name]) for name in ids(sheet) if name in members]
        model, total = sum(score(MODEL[name]) for name in members), each["total"]
        assert (each["count"], each["sample"], total["model"]) == (len(members), len(differences), model)
        assert total["estimate"] == pytest.approx(model + len(members) * fmean(differences))
        assert each["average"] == pytest.approx({name: value / len(members) for name, value in total.items()})
    assert "none drawn" in cli("audit", result, "--ratings", sheet, "--by", "id").stdout


@pytest.mark.slow
def test_the_groups_ranges_hold_in_95_of_100(result, draw, cli):
    truths = Counter[int]()
    for name, own in MODEL.items():
        truths[own["b"]] += score(PEOPLE[name])
    holds = []
    for seed in range(40):
        sheet = fill(draw(result, 80, "--seed", seed, name=f"{seed}.csv"), PEOPLE)
        groups = json.loads(cli("audit", result, "--ratings", sheet, "--by", "b", "--json").stdout)["groups"]
        holds += [each["total"]["low"] <= truths[each["group"]["b"]] <= each["total"]["high"] for each in groups]
    assert fmean(holds) >= 0.95


@pytest.mark.parametrize("size", [3, 59])
def test_a_range_for_a_share_stays_within_the_whole_and_has_width(cli, draw, size):
    model = {f"i{n}": {"a": int(n < 2)} for n in range(60)}
    result = result_of(cli, numbered_spec("a", range(2)), model)
    sheet = fill(draw(result, size), model if size > 3 else {name: {"a": 1} for name in model})
    found = json.loads(cli("audit", result, "--ratings", sheet, "--by", "a", "--json").stdout)
    for each in (each for each in (found, *found["groups"]) if each["sample"] < each["population"]):
        assert all(0 <= share["low"] < share["high"] <= 1 for share in each["shares"]["a"].values())
    assert all(0 <= share["estimate"] <= 1 for each in found["groups"] for share in each["shares"]["a"].values())


@pytest.mark.slow
def test_a_sample_that_people_drew_can_be_declared(result, cli):
    drawn = random.Random(1).sample(sorted(PEOPLE), 40)
    rows = [{"id": name} | PEOPLE[name] for name in drawn]
    flags = ["audit", result, "--ratings", write_sheet("own.csv", rows)]
    assert "say so with --declared-random" in cli(*flags, status=1).output
    printed = cli(*flags, "--declared-random").stdout
    assert "was declared, and has not been checked" in printed and "(as declared by those who drew it)" in printed
    found = json.loads(cli(*flags, "--declared-random", "--json").stdout)
    shift = ITEMS * fmean(score(PEOPLE[name]) - score(MODEL[name]) for name in drawn)
    assert (found["is_declared"], found["seed"], found["sample"]) == (True, None, 40)
    assert found["total"]["estimate"] == pytest.approx(found["total"]["model"] + shift)
    write_sheet("own.csv", sorted(rows, key=score))  # an order that would flatter the bets
    assert json.loads(cli(*flags, "--declared-random", "--json").stdout) == found
    cli("report", result, "--audit", "own.csv", "--declared-random", "--output", "page.html")
    assert "was declared" in Path("page.html").read_text("utf-8")
    write_sheet("own.csv", [*rows[1:], rows[0] | {"a": ""}])
    assert "not fully rated" in cli(*flags, "--declared-random", status=1).output


def test_a_declaration_does_not_make_a_results_own_sheet_blind(result, cli):
    cli("report", result, "--output", "seen.csv")
    assert "own answers" in cli("audit", result, "--ratings", "seen.csv", "--declared-random", status=1).output
