"""The log: what it keeps through a crash, and how `--ratings` and `compare` read it."""

import json
import random
import shutil
from contextlib import suppress
from pathlib import Path

import pytest

from engine.errors import RubricateError, ignore
from engine.operations.review.composing import ProposedChange
from engine.operations.review.session import Session
from engine.operations.review.subjects import ResultSubject
from engine.results.writing import result_document
from tests.helpers import FIXTURES, KEYS, append, by_id, copy_spec, edit, read, story, substance, write, write_stories
from tests.operations.review.reviews import LOG, correction, opened, prose, record, unrated
from tests.review.results import checklist_items
from tests.review.running import lines_of


def any_change(chance, names):
    decision = chance.choice([None, None, None, "sign_off", "retract", "exclude", "merge", "restore", "restore"])
    keys = [] if decision and chance.random() < 0.8 else chance.sample(KEYS, chance.choice([0, 1, 2, 8]))
    texts = chance.choice(
        [{}, {}, {"writer": {"our_take": f"Take {chance.random()}."}}, {"scorer": {"scoring_notes": "A."}}]
    )
    return ProposedChange({key: chance.randint(0, 1) for key in keys}, texts, "Why.", decision, chance.choice(names))


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(5))
def test_any_sequence_resumes_and_rescores_to_what_the_screens_showed(countdown, rescore, seed):
    chance = random.Random(seed)
    with opened(countdown) as review:
        for _ in range(120):
            names = list(review.state.entries)
            person, name = Session(review.review, chance.choice(["Ann", "Ann", "Bo"])), chance.choice(names)
            acts, step = person.state.acts_on(name), chance.random()
            with suppress(RubricateError):
                if acts.undone and step < 0.4:
                    person.redo(name, acts.undone[-1].act.act, "After all.")
                elif acts.active and step > 0.7:
                    person.undo(name, acts.active[-1].act, "A slip.")
                else:
                    person.record(name, any_change(chance, names))
        shown, queue, edition = review.state.entries, review.state.queue.by_id, review.review.edition()
    assert len(lines_of(LOG)) > 40
    with opened(countdown) as review:
        assert (review.state.entries, review.state.queue.by_id) == (shown, queue)
    assert {each.item.id: each.item for each in edition.entries} == {name: each.item for name, each in shown.items()}
    status = 0 if edition.complete else 1
    once = rescore(countdown, "--ratings", LOG, status=status)
    assert substance(once) == substance(json.loads(json.dumps(result_document(edition))))
    twice = rescore(rescore.output, "--ratings", shutil.copy(LOG, "renamed.txt"), status=status)
    assert (substance(twice), twice["provenance"]["items"]) == (substance(once), once["provenance"]["items"])


@pytest.mark.slow
def test_a_log_cut_off_at_any_byte_keeps_each_whole_act(countdown):
    record(countdown, ("big", correction(t1=0)), ("small", correction(t2=1)))
    whole = LOG.read_bytes()
    start, subject = whole.rindex(b"\n", 0, -1) + 1, ResultSubject(countdown, None, None)
    methodology = subject.load_methodology(ignore)
    subject.load_methodology = lambda _notice: methodology  # to load it anew each time would be most of the test
    for ending in [whole[start:end] for end in range(start, len(whole) - 1, 5)] + [b"\0" * 40, b'{"act"\0\0']:
        write(LOG, whole[:start] + ending)
        with opened(subject, notice=(notices := []).append) as review:
            assert list(review.state.acts) == ["big"]
            review.record("shaky", correction(t3=1))
        assert [line.get("id") for line in lines_of(LOG)] == [None, "big", "shaky"]
        assert ["line 3 was cut off" in notice for notice in notices] == [True] * bool(ending)
    write(LOG, whole[:-1])
    record(countdown, ("shaky", correction(t3=1)))
    assert [line.get("act") for line in lines_of(LOG)] == [None, 1, 2, 3]


def test_one_review_has_a_log_at_a_time_and_keeps_to_its_kind(countdown):
    with opened(countdown), pytest.raises(RubricateError, match="another review has it open"):
        record(countdown, log=LOG.resolve())
    record(countdown, ("big", correction(t1=0)))
    with pytest.raises(RubricateError, match="was begun without --blind"):
        record(countdown, log=LOG, blind=True)
    record(countdown, ("big", ProposedChange({"t1": 0})), log=Path("ann.jsonl"), blind=True)
    with pytest.raises(RubricateError, match="has the ratings of Ann"):
        record(countdown, author="Bo", log=Path("ann.jsonl"), blind=True)


def test_a_correction_needs_a_reason_and_signs_nothing_off(countdown, rescore):
    with pytest.raises(RubricateError, match="Give a reason"):
        record(countdown, ("shaky", ProposedChange({"t1": 0})))
    record(countdown, ("shaky", correction(governance_vacuum=1)))
    notes = rescore(countdown, "--ratings", LOG, status=1)["provenance"]["items"]["shaky"]
    assert (notes["stability"]["needs_review"], "reviewed_by" in notes) == (True, False)


def test_a_sign_off_covers_only_what_was_seen(countdown, cli, rescore):
    record(countdown, ("edited", ProposedChange(decision="sign_off")), ("shaky", ProposedChange(decision="sign_off")))
    flags = "--from", countdown, "--offline", "--ratings", LOG, "--input", write_stories([story("edited")])
    assert "saw something else: edited." in cli("run", *flags, "--output", "next.json", status=1).output
    notes = read("next.json")["provenance"]["items"]
    assert ("edited_evidence" in notes["edited"], "reviewed_by" in notes["shaky"]) == (True, True)
    rescore(countdown, "--ratings", write("fix.csv", "id,t1\nshaky,0\n"), status=1)
    assert "reviewed_by" not in rescore(rescore.output, "--ratings", LOG, status=1)["provenance"]["items"]["shaky"]


def test_a_log_that_goes_on_adds_only_its_new_acts_to_its_edition(countdown, rescore):
    record(countdown, ("big", correction(t1=0)), ("small", correction(t2=1)))
    rescore(countdown, "--ratings", LOG, status=1)
    rescore(rescore.output, "--ratings", write("fix.csv", "id,t1,author\nbig,1,Bo\n"), status=1)
    with opened(countdown) as review:
        review.record("big", correction(t2=0))
        review.undo("small", 2)
    checks = by_id(rescore(rescore.output, "--ratings", LOG, status=1))["big"]["assessment"]["trifecta"]
    assert [cell["score"] for cell in checks.values()] == [1, 0, 1]
    assert "were undone, but the result holds them already: small." in rescore.printed


def test_a_checklist_that_has_been_reordered_is_refused(run):
    record(
        unrated(checklist_items(), "checklist"),
        ("q2", ProposedChange({"criterion_1": "met", "criterion_2": "not_met"})),
    )
    items = read("answers.json")
    items[1]["rubrics"].reverse()
    run(
        write("answers.json", json.dumps(items)),
        "--spec",
        "checklist",
        "--ratings",
        "answers.review.jsonl",
        "--offline",
        status=1,
    )
    assert "is not what its checklist has" in run.printed


def test_an_answer_that_the_spec_has_dropped_is_held(countdown, ssvc, rescore, cli):
    record(countdown, ("big", correction(physical_weaponisation=2)))
    edit((spec := copy_spec()) / "criteria.toml", "amplifiers.physical_weaponisation", "amplifiers.arms")
    notes = rescore(countdown, "--spec", spec, "--ratings", LOG, status=1)["provenance"]["items"]
    assert notes["big"]["held_ratings"]["physical_weaponisation"]["score"] == 2
    assert "(physical_weaponisation): the spec has no such answer" in rescore.printed
    assert "was rated by countdown" in cli("compare", ssvc, LOG, status=1).output


def test_compare_takes_the_answers_as_the_reviewer_left_them(countdown, cli):
    acts = ("big", correction(t1=0)), ("small", ProposedChange(decision="sign_off")), ("shaky", correction(t3=1))
    record(countdown, *acts, ("shaky", ProposedChange(decision="retract", reason="Wrong.")))
    outcome = cli("compare", countdown, LOG, "--json")
    found = json.loads(outcome.stdout)
    assert (found["coverage"]["rated_in_b"], found["criteria"]["t1"]["agreement"]) == (2, 0.5)
    assert [(each["id"], each["score_a"], each["score_b"]) for each in found["disagreements"]] == [("big", 9, 5)]
    assert "was not rated blind" in outcome.stderr


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"review_log": 1', '"review_log": 2', "of format 2; this release reads 1. Upgrade"),
        ('"act": 2', '"act": 1', "line 3: is not a sound line of a review log: act 1 comes after act 1"),
        ('"id": "small"', '"id": "small", "redoes": 1', "it redoes act 1, which is not the last undone"),
        ('"id": "big"', '"id" "big"', "line 2: is not a sound line"),
        ('"ratings": {"t1"', '"rating": {"t1"', "unknown field `rating`"),
        ('"id": "small"', '"id": "small", "undoes": 1', "it undoes act 1, which is not the last"),
        ('"id": "small"', '"id": "small", "decision": "merge"', "a merge needs `into`"),
        ('"id": "small"', '"id": "small", "decision": "merge", "into": "small"', "leads back to 'small'"),
    ],
)
def test_a_damaged_log_is_refused_and_left_alone(countdown, cli, old, new, message):
    record(countdown, ("big", correction(t1=0)), ("small", correction(t2=1)))
    edit(LOG, old, new)
    damaged = LOG.read_bytes()
    assert message in cli("rescore", countdown, "--ratings", LOG, "--output", "new.json", status=1).output
    assert message in cli("review", countdown, "--no-open", status=1).output
    assert LOG.read_bytes() == damaged


def test_the_first_format_still_opens(rescore):
    folder = FIXTURES / "review"
    result, saved = (
        rescore(folder / "result.json", "--ratings", folder / "result.review.jsonl"),
        read(folder / "reviewed.json"),
    )
    assert (substance(result), result["provenance"]["items"]) == (substance(saved), saved["provenance"]["items"])


def test_a_spec_that_has_tightened_leaves_out_only_what_no_longer_fits(countdown, rescore):
    acts = prose("Kept.", headline="one two three four five six seven eight nine"), correction(t1=0), correction(t3=0)
    record(countdown, *(("big", act) for act in acts), ("small", correction(t1=0, t3=1)))
    edit((spec := copy_spec()) / "methodology.toml", "<= 12", "<= 8")
    rule = '[[stages.scorer.rules]]\ncheck = "trifecta.t1.score >= trifecta.t3.score"\nmessage = "No t3 without t1."\n'
    edit(spec / "methodology.toml", "[stages.writer]\n", f"{rule}[stages.writer]\n")
    records = by_id(rescore(countdown, "--spec", spec, "--ratings", LOG, status=1))
    assert (records["big"]["calculation"]["total_score"], records["big"]["report"]["our_take"]) == (3, "Kept.")
    assert ("left out: big." in rescore.printed, "No t3 without t1." in records["small"]["error"]) == (True, True)
    with opened(countdown, spec=str(spec)) as review:
        assert any("does not fit now" in caution for caution in review.state.cautions["big"])
        with pytest.raises(RubricateError, match=r"No t3 without t1\."):
            review.record("big", correction(t3=1))
        review.record("small", correction(t3=0))


def test_prose_is_for_the_numbers_that_its_author_saw(countdown, rescore):
    config = write("heavy.toml", "scoring.trifecta_points = [0, 1, 3, 9]")
    whole = {"headline": "Eleven", "metadata_line": "a · b · c", "the_story": "One.", "our_take": "At 11."}
    with opened(countdown, config=config) as review:
        review.record("big", ProposedChange(texts={"writer": whole}))
        review.record("big", prose("At\n\n11."))
        assert (review.state.queue.done_count, len(review.state.queue.by_id)) == (0, 6)
    result = rescore(countdown, "--config", config, "--ratings", LOG, status=1)
    assert (by_id(result)["big"]["report"]["our_take"], "stale" in result["provenance"]["items"]["big"]) == (
        "At\n\n11.",
        False,
    )
    assert (
        rescore(countdown, "--ratings", LOG, status=1)["provenance"]["items"]["big"]["stale"]["writer"]["score"] == 11
    )


def test_a_rating_opens_a_gate_only_if_its_author_saw_it_shut(countdown, rescore):
    config = write("strict.toml", "minimum_relevance_score = 10")
    record(countdown, ("big", correction(t1=0)))
    record(countdown, ("small", correction(t2=1)), config=config)
    records = by_id(rescore(countdown, "--config", config, "--ratings", LOG))
    assert [records[name]["status"] for name in ("big", "small")] == ["excluded", "assessed"]
    notes = rescore(countdown, "--ratings", LOG, status=1)["provenance"]["items"]
    assert notes["small"]["rated_by"]["source"] == "model"


def test_an_act_that_agreed_with_another_correction_is_not_taken_twice(countdown, rescore):
    record(countdown, ("big", correction(t1=0)))
    rescore.output = countdown
    for ratings in (write("bo.csv", "id,t1,author\nbig,0,Bo\n"), LOG, write("cy.csv", "id,t1,author\nbig,1,Cy\n"), LOG):
        result = rescore(rescore.output, "--ratings", ratings, status=1)
    assert by_id(result)["big"]["calculation"]["total_score"] == 9


def test_a_first_rating_in_parts_is_no_correction_once_it_is_whole(countdown, rescore):
    record(countdown, ("broken", ProposedChange({"t1": 1})))
    assert rescore(countdown, "--ratings", LOG, status=1)["provenance"]["items"]["broken"]["corrections"]
    record(countdown, ("broken", ProposedChange(dict.fromkeys(KEYS[1:], 0))))
    notes = rescore(countdown, "--ratings", LOG)["provenance"]["items"]["broken"]
    assert ("corrections" in notes, notes["rated_by"]["author"]) == (False, "Ann")


def test_a_log_is_not_shared_by_accident(countdown, cli):
    for name in ("मीना", "मोना", "Ann Lee"):
        record(countdown, ("big", ProposedChange({"t1": 0})), author=name, blind=True)
    with pytest.raises(RubricateError, match="has the ratings of Ann Lee"):
        record(countdown, author="ann.lee", blind=True)
    record(countdown, ("big", correction(t1=0)))
    assert "is the log of edition2.json" in cli("review", shutil.copy(countdown, "edition2.txt"), status=1).output


def test_mending_your_own_first_rating_is_no_correction(countdown, rescore):
    record(countdown, ("broken", ProposedChange(dict.fromkeys(KEYS, 1))), ("broken", ProposedChange({"t1": 0})))
    result = rescore(countdown, "--ratings", LOG)
    assert by_id(result)["broken"]["assessment"]["trifecta"]["t1"]["score"] == 0
    assert "corrections" not in result["provenance"]["items"]["broken"]
    assert rescore(rescore.output, "--ratings", LOG)["provenance"]["items"] == result["provenance"]["items"]
    held = shutil.copy(rescore.output, "held.json")
    record(countdown, ("broken", ProposedChange({"t2": 0})))
    assert len(rescore(held, "--ratings", LOG)["provenance"]["items"]["broken"]["corrections"]) == 1
    record(countdown, ("broken", correction(t3=0)), author="Bo")
    assert len(rescore(countdown, "--ratings", LOG)["provenance"]["items"]["broken"]["corrections"]) == 1


def test_a_sign_off_passes_to_whoever_mends_a_first_rating(countdown):
    record(countdown, ("broken", ProposedChange(dict.fromkeys(KEYS, 1))))
    record(countdown, ("broken", ProposedChange(decision="sign_off")), author="Bo")
    record(countdown, ("broken", ProposedChange(dict.fromkeys(KEYS, 0))))
    with opened(countdown) as review:
        current = review.state.entries["broken"].outcome.current
    assert (current.corrections, current.reviewed_by.author) == ((), "Ann")


def test_a_script_that_mistypes_an_id_is_refused(countdown, cli, run):
    record(countdown, ("big", correction(t1=0)))
    append(
        LOG, '{"act": 2, "at": "2026-12-26T09:31:00Z", "author": "a script", "id": "smal", "decision": "sign_off"}\n'
    )
    for command in (
        ["rescore", countdown, "--ratings", LOG, "--output", "new.json"],
        ["review", countdown, "--no-open"],
    ):
        assert "the id 'smal' is unknown. Did you mean 'small'?" in cli(*command, status=1).output
    run(write_stories([story("big")]), "--ratings", LOG, "--offline", "--skip-invalid", status=1)
    assert "1 invalid row of edition2.review.jsonl was skipped" in run.printed
