"""What an item's events come to: decisions, sign-offs, conflicts and flags."""

import pytest
from msgspec.structs import replace

from engine.domain.events import Seen
from engine.domain.outcomes import Opinion
from engine.domain.ratings import NO_RATIONALE, Rating, Round
from engine.editions.recording import Caution
from tests.editions.builders import (
    asked,
    corrected,
    current_of,
    decided,
    decision,
    outcome_of,
    outdated,
    person,
    rated,
    ratings,
    row,
    sampled,
    screened,
    submitted,
    with_ratings,
    written,
)

RETRACTED = decided(rated(), decision("retract"))
OUTDATED = outdated(rated(), ["text"], ["harm", "reach"])
SIGNED = decided(rated(), decision("sign_off", "bo"))


def after(item, *cells, missed=(), saw=None, **more):
    return submitted(item, row(*cells, **more), saw or Seen(missed)).entry.item


def added(item, *cells, **more):
    return after(item, *cells, **more).ratings[len(item.ratings) :]


def test_only_a_cell_that_differs_is_a_correction():
    assert added(rated(), {"harm": 2, "reach": 1}) == [Rating("harm", 2, NO_RATIONALE, person(), is_correction=True)]
    assert added(rated(), {"harm": 1}, rationales={"harm": "Why  harm\nis 1."}) == []


def test_a_correction_never_keeps_the_rationale_of_another_answer():
    for item, answer in ((rated(), 2), (corrected(rated(), harm=2), 0)):
        [rating] = added(item, {"harm": answer}, rationales={"harm": "Why harm is 1."}, reason="Checked.")
        assert rating.rationale == "Checked."


def test_the_quote_stays_only_with_the_same_answer():
    item = with_ratings(screened(), [replace(each, quote="leaked") for each in ratings(harm=1, reach=1)])
    new = added(item, {"harm": 1, "reach": 2}, rationales={"harm": "Better words.", "reach": "Wider."})
    assert [each.quote for each in new] == ["leaked", None]


@pytest.mark.parametrize(("answers", "is_correction"), [({"harm": 2}, True), ({"harm": 2, "reach": 0}, False)])
def test_a_first_rating_is_a_correction_only_if_it_is_partial(answers, is_correction):
    assert added(screened(), answers)[0].is_correction is is_correction


def test_a_restoration_undoes_a_withdrawal_or_a_gate_and_otherwise_says_so():
    assert not current_of(after(RETRACTED, act="restore")).withdrawal
    assert current_of(after(screened(is_relevant=False), act="restore")).is_admitted
    idle = submitted(rated(), row(act="restore"))
    assert (idle.entry.outcome, idle.cautions) == (outcome_of(rated()), [Caution.NOTHING_TO_RESTORE])


def test_a_restoration_undoes_no_withdrawal_that_its_author_missed():
    again = decided(RETRACTED, decision("restore"), decision("exclude", "bo"))
    assert current_of(after(again, act="restore", missed=(2, 3))).withdrawal == decision("exclude", "bo")


def test_a_sign_off_settles_split_samples_and_changed_evidence():
    for item in (sampled(1, 2, 2), OUTDATED):
        assert outcome_of(item).needs_review and not outcome_of(after(item, act="sign_off")).needs_review


@pytest.mark.parametrize(
    "saw",
    [Seen(evidence={"text": "old"}), Seen(wording={"harm": "old"}), Seen(is_unknown=True), Seen(missed=(0,))],
    ids=["evidence", "wording", "another version", "answers"],
)
def test_a_sign_off_does_not_count_if_its_author_saw_something_else(saw):
    done = submitted(OUTDATED, row(act="sign_off"), saw)
    assert done.entry.outcome == outcome_of(OUTDATED) and Caution.LAPSED in done.cautions


def test_a_sign_off_counts_over_an_unseen_change_only_if_its_author_gave_the_same_answer():
    item = corrected(rated(), harm=2)
    assert not current_of(after(item, act="sign_off", missed=(1,))).reviewed_by
    assert current_of(after(item, {"harm": 2}, act="sign_off", missed=(1,))).reviewed_by == person()


def test_a_sign_off_ends_the_wait_for_this_round_but_not_for_the_next():
    item = after(asked(rated(), Round()), act="sign_off")
    assert not current_of(item).awaits_rerating
    assert current_of(asked(item, Round())).awaits_rerating


def test_a_change_takes_a_sign_off_over_only_if_its_author_is_named_and_saw_it():
    assert current_of(after(SIGNED, {"harm": 2})).reviewed_by == person()
    assert current_of(after(SIGNED, {"harm": 1})).reviewed_by == person("bo")
    for done in (submitted(SIGNED, row({"harm": 2}, author=None)), submitted(SIGNED, row({"harm": 2}), Seen((1,)))):
        assert (done.entry.outcome.current.reviewed_by, done.cautions) == (None, [Caution.VOIDED])


def test_a_rating_is_as_old_as_the_wording_that_its_author_saw():
    assert list(current_of(after(OUTDATED, {"harm": 2})).reworded) == ["reach"]
    assert current_of(after(rated(), {"harm": 2}, saw=Seen(wording={"harm": "old"}))).reworded == {"harm": "old"}


def test_a_rating_of_earlier_evidence_raises_its_flag_again():
    item = after(after(OUTDATED, act="sign_off", author="bo"), {"harm": 2}, saw=Seen((2,), {"text": "old"}))
    assert current_of(item).edited_evidence == {"text": "old"}


DISPUTED = after(corrected(rated(), harm=2), {"harm": 0}, missed=(1,))


def test_of_two_answers_given_apart_the_later_stands_and_both_are_kept():
    outcome = outcome_of(DISPUTED)
    assert (outcome.answers["harm"], outcome.needs_review) == (0, True)
    assert outcome.current.conflicts == {"harm": (Opinion(person("bo"), 2), Opinion(person(), 0))}


@pytest.mark.parametrize(
    "cells",
    [{"scores": {"harm": 2}}, {"scores": {"reach": 0}}, {"scores": {"harm": 0}, "author": "bo"}],
    ids=["the same answer", "another criterion", "a change of one's own mind"],
)
def test_there_is_no_conflict_in(cells):
    assert not current_of(after(corrected(rated(), harm=2), missed=(1,), **cells)).conflicts


def test_two_edits_of_one_field_conflict_too():
    first = after(written(rated()), texts={"writer": {"body": "Bo's."}}, author="bo")
    assert list(current_of(after(first, texts={"writer": {"body": "Ann's."}}, missed=(1,))).conflicts) == [
        "writer.body"
    ]


@pytest.mark.parametrize("cells", [{"scores": {"harm": 0}}, {"scores": {"harm": 1}}, {"act": "sign_off"}])
@pytest.mark.parametrize("missed", [(), (1,), (2,)])
def test_only_someone_who_saw_both_answers_settles_a_conflict(cells, missed):
    is_settled = not missed or (
        missed == (2,) and cells == {"scores": {"harm": 0}}
    )  # which agrees with what they missed
    assert outcome_of(after(DISPUTED, author="cy", missed=missed, **cells)).is_disputed is not is_settled


@pytest.mark.parametrize(
    ("item", "is_checked"),
    [
        pytest.param(after(rated(), {"harm": 2}), False, id="one answer"),
        pytest.param(after(rated(), {"harm": 2}, rationales={"reach": "Ours."}), False, id="and a rationale"),
        pytest.param(after(rated(), {"harm": 2, "reach": 1}), True, id="every answer, though one agrees"),
        pytest.param(after(corrected(rated(), harm=2), {"reach": 0}), True, id="every answer, between two people"),
        pytest.param(after(screened(), {"harm": 2, "reach": 1}), False, id="first ratings"),
        pytest.param(SIGNED, True, id="signed off"),
    ],
)
def test_an_item_is_checked_once_it_is_signed_off_or_wholly_answered(item, is_checked):
    assert current_of(item).is_checked is is_checked
