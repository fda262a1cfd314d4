"""From an item's records to its outcome."""

import pytest
from msgspec.structs import replace

from engine.domain.events import Edit, ProseBasis
from engine.domain.failures import Failure, FailureKind
from engine.domain.outcomes import Status
from engine.domain.ratings import Round
from engine.editions.derivation import prose_basis, stage_scope
from tests.editions.builders import (
    BASE,
    DOUBLED,
    PROSE,
    REACH_NEEDS_HARM,
    WITH_COST,
    asked,
    basis_of,
    corrected,
    decided,
    decision,
    methodology_with,
    new_item,
    outcome_of,
    outdated,
    person,
    rated,
    ratings,
    sampled,
    screened,
    with_edit,
    with_rating_rule,
    with_ratings,
    written,
)

GATED = screened(is_relevant=False)


def failure_at(stage):
    return Failure(stage, FailureKind.PROVIDER, "no reply came.")


@pytest.mark.parametrize(
    ("item", "status", "due"),
    [
        (new_item(), Status.ERROR, ("screen",)),
        (GATED, Status.EXCLUDED, ()),
        (screened(), Status.ERROR, ("rater",)),
        (rated(harm=0), Status.ASSESSED, ()),
        (rated(), Status.ASSESSED, ("writer",)),
        (written(rated()), Status.WRITTEN, ()),
    ],
)
def test_an_item_goes_through_the_stages_in_order(item, status, due):
    outcome = outcome_of(item)
    assert (outcome.status, outcome.due) == (status, due)


def test_the_ratings_give_the_assessment_and_the_calculation():
    outcome = outcome_of(rated(harm=2))
    assert (outcome.calculation.score, outcome.calculation.band) == (3, "HIGH")
    assert outcome.outputs["assessment"] == {
        "harm": {"score": 2, "rationale": "Why harm is 2."},
        "reach": {"score": 1, "rationale": "Why reach is 1."},
        "is_urgent": False,
        "note": "",
    }


def test_a_gate_excludes_a_models_ratings_but_not_a_files():
    assert outcome_of(with_ratings(GATED, ratings(harm=1, reach=1))).is_excluded_by_gate
    assert outcome_of(with_ratings(GATED, ratings(person(), harm=1, reach=1))).calculation


def test_ratings_count_if_no_gate_was_ever_asked():
    assert outcome_of(replace(rated(), outputs={})).calculation


def test_restoring_overrules_a_gate():
    assert outcome_of(decided(GATED, decision("restore"))).due == ("rater",)


def test_a_withdrawn_item_earns_nothing_and_needs_nothing():
    outcome = outcome_of(decided(outdated(rated(), wording=["harm"]), decision("retract")))
    assert (outcome.status, outcome.answers, outcome.due) == (Status.EXCLUDED, {}, ())
    assert not outcome.is_excluded_by_gate and not outcome.needs_review


def test_a_missing_criterion_is_named_and_no_answer_counts():
    outcome = outcome_of(rated(), WITH_COST)
    assert str(outcome.failure) == "rater: needs a rating for cost. Use --ratings, or `run --from`."
    assert (outcome.answers, outcome.due) == ({}, ("rater",))


def test_a_failure_counts_only_while_its_stage_is_due():
    assert outcome_of(replace(screened(), failure=failure_at("rater"))).failure == failure_at("rater")
    assert outcome_of(replace(rated(), failure=failure_at("rater"))).failure is None


def test_a_failed_write_up_keeps_the_score():
    outcome = outcome_of(replace(rated(), failure=failure_at("writer")))
    assert (outcome.status, outcome.calculation.score) == (Status.ERROR, 2)


def test_the_earlier_ratings_count_while_an_item_waits_to_be_rated_again():
    outcome = outcome_of(asked(rated(), Round()))
    assert (outcome.calculation.score, outcome.due) == (2, ("rater",))
    assert outcome.failure.cause == "is still to be rated again."


def test_ratings_that_break_a_rule_earn_nothing():
    outcome = outcome_of(rated(harm=0), REACH_NEEDS_HARM)
    assert (
        str(outcome.failure) == "rater: the ratings break a rule: Not allowed. Correct them with `rescore --ratings`."
    )
    assert (outcome.calculation, outcome.due) == (None, ())


def test_a_rule_does_not_apply_if_it_reads_a_stage_that_was_never_asked():
    methodology, by_a_file = (
        with_rating_rule("harm.score == 0 or screen.is_relevant"),
        ratings(person(), harm=1, reach=1),
    )
    assert outcome_of(with_ratings(new_item(), by_a_file), methodology).failure is None
    assert outcome_of(with_ratings(GATED, by_a_file), methodology).failure.kind is FailureKind.BROKEN_RULE


def test_extra_fields_that_do_not_fit_their_schema_fail_the_item():
    item = replace(rated(), extra_fields={"is_urgent": "perhaps"})
    assert outcome_of(item).failure.kind is FailureKind.MISFIT


def test_a_formula_that_fails_is_a_failure_of_the_calculation():
    failure = outcome_of(rated(reach=0), methodology_with("harm + reach", "harm // reach")).failure
    assert (failure.stage, failure.kind) == ("calculation", FailureKind.ARITHMETIC)


def test_an_output_that_does_not_fit_its_schema_is_asked_again():
    outcome = outcome_of(replace(new_item(), outputs={"screen": {"verdict": "yes"}}))
    assert (outcome.outputs, outcome.due) == ({}, ("screen",))


def test_samples_in_different_bands_need_review():
    assert outcome_of(sampled(1, 2, 2)).needs_review
    assert not outcome_of(sampled(0, 1, 1)).needs_review


@pytest.mark.parametrize("notes", ["evidence", "wording"])
def test_a_noted_change_needs_review_but_keeps_the_score(notes):
    outcome = outcome_of(outdated(rated(), **{notes: ["harm"]}))
    assert outcome.needs_review and outcome.calculation.score == 2


@pytest.mark.parametrize(
    ("item", "methodology"),
    [
        pytest.param(corrected(written(rated()), harm=2, reach=0), BASE, id="other answers with the same score"),
        pytest.param(written(rated()), DOUBLED, id="another score"),
        pytest.param(replace(written(rated()), written_for={"writer": None}), BASE, id="unknown numbers"),
    ],
)
def test_stale_prose_counts_and_is_due_again(item, methodology):
    outcome = outcome_of(item, methodology)
    assert (outcome.outputs["writer"], outcome.stale, outcome.due) == (PROSE, ("writer",), ("writer",))


def test_a_persons_stale_prose_waits_for_a_person():
    edit = Edit("writer", person(), {"body": "Ours."}, {}, basis_of(rated()))
    outcome = outcome_of(corrected(with_edit(written(rated()), edit), harm=2))
    assert (outcome.stale, outcome.due) == (("writer",), ())


def test_the_basis_of_prose_leaves_out_zeros_and_rounds_the_share():
    assert prose_basis(2, "LOW", 29.2893, {"harm": 2, "reach": 0}) == ProseBasis(2, "LOW", 29.29, {"harm": 2})


def test_a_stage_sees_the_share_of_the_gap_but_not_the_running_clock():
    item = rated(harm=2, reach=2)
    outcome = outcome_of(item)
    scope = stage_scope(BASE, item, outcome.outputs, outcome.calculation)
    assert scope["calculation"]["clock"] == {"gap_closed_percent": pytest.approx(50)}
    assert (scope["item"], scope["writer"]) == (item.fields, None)
