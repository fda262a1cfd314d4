"""A review's acts count only for what their author saw."""

import pytest
from msgspec.structs import replace

from engine.domain.outcomes import Status
from engine.editions.acts import count_recorded_acts, replay_acts
from engine.editions.recording import Caution
from engine.editions.staleness import evidence_digest, mark_of
from engine.inputs.ratings.rated_rows import ActRow
from engine.inputs.ratings.review_log import ShownNumbers
from tests.editions.builders import (
    AT,
    BASE,
    PROSE,
    REACH_NEEDS_HARM,
    REWORDED,
    corrected,
    decided,
    decision,
    entry_of,
    new_item,
    outcome_of,
    outdated,
    person,
    rated,
    revised,
    row,
    screened,
    written,
)

SAW = evidence_digest(new_item().fields, BASE)
ANSWERS = {"harm": 1, "reach": 1}
SHOWN = ShownNumbers(2, "LOW", 29.29)


def act(scores=None, *, number=1, kept=None, showed=None, admits=False, mark="", **cells):
    """Return an act whose author saw the usual evidence under BASE."""
    return ActRow(row(scores, place=f"act {number}", **cells), AT, SAW, mark, kept or {}, showed, admits)


def sign_off(kept=ANSWERS, **more):
    return act(act="sign_off", kept=kept, **more)


def replay(item, *acts, methodology=BASE, shows_it=True):
    return replay_acts(entry_of(item, methodology), acts, methodology, len(item.events), shows_known=shows_it)


def test_a_changed_answer_is_a_correction_with_the_reason_as_its_rationale():
    done = replay(rated(), act({"harm": 2, "reach": 1}, reason="It was grave."))
    [correction] = done.entry.outcome.current.corrections
    assert (correction.earlier.answer, correction.rating.answer) == (1, 2)
    assert correction.rating.rationale == "It was grave."
    assert (done.entry.outcome.calculation.score, done.cautions, done.fault) == (3, [], "")


def test_agreeing_with_a_correction_is_recorded():
    done = replay(corrected(rated(), harm=2), act({"harm": 2}))
    assert (done.entry.item.events[-1].confirms, len(done.entry.outcome.current.corrections)) == ({"harm": 2}, 1)


def test_a_sign_off_clears_the_changes_that_its_author_saw():
    done = replay(outdated(rated(), ["text"], ["harm"]), sign_off())
    assert done.entry.outcome.current.reviewed_by.author == "ann"
    assert not done.entry.outcome.needs_review and not done.cautions


@pytest.mark.parametrize(
    ("item", "methodology"),
    [
        (revised(rated(), "A dam broke."), BASE),
        (revised(rated(), new=REWORDED), REWORDED),
    ],
    ids=["evidence", "wording"],
)
def test_a_sign_off_does_not_cover_a_later_change(item, methodology):
    done = replay(item, sign_off(), methodology=methodology)
    assert done.entry.outcome == outcome_of(item, methodology) and done.entry.outcome.needs_review
    assert done.cautions == [Caution.UNSEEN, Caution.LAPSED]


def test_a_sign_off_does_not_cover_other_answers():
    done = replay(rated(harm=2), sign_off())
    assert (done.entry.outcome.current.reviewed_by, done.cautions) == (None, [Caution.LAPSED])


@pytest.mark.parametrize(
    ("showed", "is_upheld"), [(ShownNumbers(3, "HIGH", 40.54), True), (SHOWN, False), (None, False)]
)
def test_a_sign_off_upholds_prose_only_for_the_numbers_that_were_shown(showed, is_upheld):
    own_words = act(texts={"writer": PROSE}, kept=ANSWERS, showed=SHOWN)
    item = corrected(replay(rated(), own_words).entry.item, harm=2)
    done = replay(item, sign_off(ANSWERS | {"harm": 2}, number=2, showed=showed))
    assert done.entry.outcome.stale == (() if is_upheld else ("writer",))


def test_whoever_changes_a_signed_item_takes_the_signature_over():
    signed = decided(rated(), decision("sign_off", "bo"))
    assert replay(signed, act({"harm": 2})).entry.outcome.current.reviewed_by.author == "ann"
    assert replay(signed, act({"harm": 1})).entry.outcome.current.reviewed_by.author == "bo"


def test_a_rating_clears_the_note_of_rewording_only_if_its_author_saw_the_new_words():
    item = outdated(rated(), wording=["harm", "reach"])
    assert list(replay(item, act({"harm": 2})).entry.outcome.current.reworded) == ["reach"]
    unseen = replay(revised(rated(), new=REWORDED), act({"harm": 2}), methodology=REWORDED)
    assert list(unseen.entry.outcome.current.reworded) == ["harm"]


def test_a_rating_counts_with_a_caution_if_other_answers_have_changed():
    done = replay(rated(reach=2), act({"harm": 0}, kept={"reach": 1}))
    assert (done.entry.outcome.answers, done.cautions) == ({"harm": 0, "reach": 2}, [Caution.OTHER_ANSWERS])


def test_acts_that_are_on_record_are_skipped():
    first, second = act({"harm": 2}), act({"reach": 0}, number=2)
    item = corrected(replay(rated(), first).entry.item, harm=0)
    done = replay(item, first, second)
    assert (done.entry.outcome.answers, done.cautions) == ({"harm": 0, "reach": 0}, [Caution.ON_RECORD])


def test_a_first_rating_in_parts_is_corrections_until_it_is_complete():
    first, second = act({"harm": 2}), act({"reach": 0}, number=2)
    assert [each.is_correction for each in replay(new_item(), first).entry.item.ratings] == [True]
    assert [each.is_correction for each in replay(new_item(), first, second).entry.item.ratings] == [False, False]


def test_rating_what_a_gate_excluded_admits_it():
    done = replay(screened(is_relevant=False), act(ANSWERS, admits=True))
    assert done.entry.outcome.current.is_admitted and done.entry.outcome.status is Status.ASSESSED


def test_ratings_that_break_a_rule_are_kept_with_a_fault():
    done = replay(rated(), act({"harm": 0}), methodology=REACH_NEEDS_HARM)
    assert done.fault == "the ratings break a rule: Not allowed. Correct them."
    assert (done.entry.outcome.current.answer("harm"), done.cautions) == (0, [Caution.BROKEN_RULE])


def test_the_fault_is_that_of_the_last_act():
    acts = act(texts={"writer": {"headline": "Far too many words"}}), sign_off(number=2)
    assert replay(written(rated()), *acts).fault == ""


def test_a_field_that_fits_is_kept_though_another_does_not():
    done = replay(written(rated()), act(texts={"writer": {"headline": "Far too many words", "body": "Ours."}}))
    assert done.entry.item.outputs["writer"] == PROSE | {"body": "Ours."}
    assert (done.fault, done.cautions) == ("The headline is too long. Correct it.", [Caution.MISFIT_TEXT])


def test_an_item_with_no_score_takes_no_prose():
    done = replay(screened(), act(texts={"writer": PROSE}))
    assert "It has no score" in done.fault and not done.entry.item.edits


def test_a_restoration_comes_before_an_acts_edits_and_a_withdrawal_after():
    retracted = replay(rated(), act(act="retract", texts={"writer": PROSE})).entry
    assert retracted.outcome.current.withdrawal.by == person(place="act 1")
    restored = replay(retracted.item, act(number=2, act="restore", texts={"writer": {"body": "Ours."}})).entry
    assert restored.outcome.outputs["writer"] == PROSE | {"body": "Ours."}


def test_acts_are_on_record_up_to_the_last_that_is_found_whatever_the_log_is_called():
    acts = [replace(row({"harm": 2}, place=f"act {number}"), file_name="renamed.jsonl") for number in (1, 2, 3)]
    assert count_recorded_acts(acts, corrected(rated(), person("ann", "act 2"), harm=2)) == 2
    assert count_recorded_acts(acts, corrected(rated(), person("bo", "act 2"), harm=2)) == 0
    assert count_recorded_acts(acts, corrected(rated(), person("ann", "act 2"), harm=0)) == 0
    assert count_recorded_acts(acts, decided(rated(), decision("sign_off", place="act 2"))) == 0


@pytest.mark.parametrize("mark", ["", mark_of(rated(), BASE)], ids=["no mark", "a mark"])
def test_a_log_of_an_earlier_edition_has_not_seen_what_came_since(mark):
    acts = act(act="retract", mark=mark), act(act="restore", number=2, mark=mark)
    done = replay(decided(rated(), decision("retract", "bo")), *acts, shows_it=False)
    assert done.entry.outcome.current.decisions == (decision("retract", "bo"),)
    assert (done.entry.outcome.current.withdrawal.by.author, done.cautions) == ("bo", [Caution.NOT_RESTORED])
    other = replay(corrected(rated(), harm=2), act({"harm": 0}, kept={"reach": 1}, mark=mark), shows_it=False)
    assert list(other.entry.outcome.current.conflicts) == ["harm"]


def test_with_no_mark_the_answers_that_were_kept_show_a_correction_that_was_seen():
    done = replay(corrected(rated(), harm=2), sign_off({"harm": 2, "reach": 1}), shows_it=False)
    assert done.entry.outcome.current.reviewed_by.author == "ann"


def test_the_authors_of_one_log_see_one_anothers_acts():
    mark = mark_of(rated(), BASE)
    done = replay(rated(), act({"harm": 2}, mark=mark), act({"harm": 0}, number=2, author="bo", mark=mark))
    assert not done.entry.outcome.needs_review
