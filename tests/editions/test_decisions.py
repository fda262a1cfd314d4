"""Which decisions go on record, and where merges end."""

import pytest
from engine.editions.decisions import (
    count_recorded_acts,
    final_merge_target,
    is_row_on_record,
    merge_fault,
    with_decision,
    with_sign_off,
    withdrawals,
)
from msgspec.structs import replace

from engine.domain.items import Edit
from engine.domain.ratings import Round
from tests.editions.builders import (
    BASE,
    corrected,
    decided,
    decision,
    entry_of,
    outcome_of,
    person,
    rated,
    row,
    sampled,
    screened,
)

RETRACTED = decided(rated(), decision("retract"))
OUTDATED = replace(rated(), edited_evidence={"text": "was"}, reworded={"harm": "was"})


def signed_off(item, by, *, clears_changes=True):
    return with_sign_off(entry_of(item), by, BASE, upholds_prose=False, clears_changes=clears_changes)


def merge(into):
    return decision("merge", into=into)


@pytest.mark.parametrize(
    ("item", "new"),
    [
        pytest.param(rated(), decision("retract"), id="a withdrawal"),
        pytest.param(RETRACTED, decision("exclude"), id="another kind of withdrawal"),
        pytest.param(RETRACTED, decision("retract", "bo"), id="another author"),
        pytest.param(decided(rated(), merge("b")), merge("c"), id="another target"),
        pytest.param(RETRACTED, decision("restore"), id="restoring a withdrawn item"),
        pytest.param(screened(is_relevant=False), decision("restore"), id="overruling a gate"),
        pytest.param(decided(RETRACTED, decision("restore")), decision("retract"), id="a change of one's own mind"),
    ],
)
def test_a_decision_that_changes_something_is_recorded(item, new):
    assert with_decision(entry_of(item), new).decisions == (*item.decisions, new)


@pytest.mark.parametrize(
    ("item", "new"),
    [
        pytest.param(rated(), decision("restore"), id="nothing to restore"),
        pytest.param(RETRACTED, decision("retract", place="row 9"), id="the same from another row"),
        pytest.param(decided(RETRACTED, decision("restore", "bo")), decision("retract"), id="an overruled row again"),
    ],
)
def test_any_other_decision_is_not(item, new):
    assert with_decision(entry_of(item), new) is item


def test_a_sign_off_is_recorded_once_even_with_nothing_to_settle():
    once = signed_off(rated(), row(act="sign_off"))
    assert once.decisions == (decision("sign_off"),)
    assert signed_off(once, row(act="sign_off")) == once


def test_a_signature_with_nothing_to_settle_is_recorded_only_over_another():
    assert signed_off(rated(), row()) == rated()
    assert outcome_of(signed_off(decided(rated(), decision("sign_off", "bo")), row())).current.reviewed_by == person()


def test_a_signature_settles_split_samples():
    item = sampled(1, 2, 2)
    assert outcome_of(item).needs_review and not outcome_of(signed_off(item, row())).needs_review


def test_a_sign_off_clears_the_notes_of_changes_only_if_asked_to():
    assert signed_off(OUTDATED, row()) == decided(rated(), decision("sign_off"))
    assert outcome_of(signed_off(OUTDATED, row(act="sign_off"), clears_changes=False)).is_outdated


def test_a_sign_off_ends_the_wait_for_this_round_but_not_for_the_next():
    item = signed_off(replace(rated(), rounds=(Round(),)), row())
    assert not outcome_of(item).current.awaits_rerating
    assert outcome_of(replace(item, rounds=(Round(), Round()))).current.awaits_rerating


@pytest.mark.parametrize(
    "item",
    [corrected(rated(), person(), harm=2), RETRACTED, replace(rated(), edits=(Edit("writer", person(), {}, {}),))],
    ids=["rating", "decision", "edit"],
)
def test_a_row_is_known_by_any_record_that_it_left(item):
    assert is_row_on_record(person(), item) and not is_row_on_record(person(place="row 3"), item)


def test_acts_are_on_record_up_to_the_last_that_left_one_whatever_the_log_is_called():
    acts = [replace(row(place=f"act {number}"), file_name="renamed.jsonl") for number in (1, 2, 3)]
    assert count_recorded_acts(acts, corrected(rated(), person("ann", "act 2"), harm=2)) == 2
    assert count_recorded_acts(acts, corrected(rated(), person("bo", "act 2"), harm=2)) == 0


def test_withdrawals_name_every_item():
    assert withdrawals([entry_of(RETRACTED), entry_of(rated("b"))]) == {"a": decision("retract"), "b": None}


def test_merges_are_followed_to_their_end():
    by_id = {"a": merge("b"), "b": merge("c"), "c": None}
    assert [final_merge_target(item_id, by_id) for item_id in "abc"] == ["c", "c", "c"]
    assert merge_fault("a", by_id) == ""


@pytest.mark.parametrize(
    ("others", "fault"),
    [
        ({"c": None}, "cannot merge into 'b', which is unknown."),
        ({"b": merge("a")}, "this merge leads back to 'a'"),
        ({"b": decision("retract")}, "which is withdrawn. Restore that item, or retract this one too."),
    ],
)
def test_a_merge_must_end_on_an_item_that_counts(others, fault):
    assert fault in merge_fault("a", {"a": merge("b")} | others)


def test_a_withdrawn_target_can_be_allowed_but_never_a_circle():
    assert not merge_fault("a", {"a": merge("b"), "b": decision("retract")}, may_be_withdrawn=True)
    assert merge_fault("a", {"a": merge("a")}, may_be_withdrawn=True)
