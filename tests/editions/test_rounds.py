"""What a model is asked, and the records that its answers become."""

import pytest
from msgspec.structs import replace

from engine.domain.events import Edit
from engine.domain.failures import Failure, FailureKind
from engine.domain.items import ReplacedOutput
from engine.domain.ratings import Member, Round
from engine.editions.rounds import (
    last_fresh_round,
    last_panel,
    marked_for_rerating,
    new_round,
    rating_task,
    with_answers,
    with_inapplicable_settled,
    without_output,
)
from engine.spec.methodology import Methodology
from tests.editions.builders import (
    BASE,
    MODEL,
    PROSE,
    WITH_COST,
    asked,
    corrected,
    current_of,
    entry_of,
    outcome_of,
    outdated,
    person,
    rated,
    ratings,
    sampled,
    screened,
    with_criterion,
    with_edit,
    with_ratings,
    written,
)

PANEL = (Member("x", "x"), Member("y", "y"))
WITH_PANEL = Methodology.of(BASE.spec, {"rater": {"panel": [{"model": "x"}, {"model": "y"}]}})
CALM, URGENT = {"is_urgent": False, "note": ""}, {"is_urgent": True, "note": "Soon."}


def task_for(item, methodology=BASE, repeats=1):
    return rating_task(entry_of(item, methodology), methodology, repeats)


def reply(extra_fields=CALM, **answers):
    return MODEL, {key: {"score": answer, "rationale": "Anew."} for key, answer in answers.items()} | extra_fields


def answered(item, replies, methodology=BASE):
    is_on_new_evidence = bool(current_of(item, methodology).edited_evidence)
    return with_answers(item, replies, methodology, is_on_new_evidence=is_on_new_evidence)


def test_a_new_item_is_asked_every_criterion_in_round_0():
    task = task_for(screened(), repeats=3)
    assert (task.criteria, task.samples, task.item.round_at(0), task.item.rounds) == ((), [0, 1, 2], Round(3), [])


def test_only_the_failed_sample_is_asked_whatever_the_repeats():
    item = sampled(1, None, 2)
    task = task_for(item, repeats=5)
    assert (task.item, task.samples) == (item, [1])


def test_a_new_criterion_is_asked_alone_in_a_later_round():
    task = task_for(rated(), WITH_COST, repeats=2)
    assert (task.criteria, task.samples, task.item.rounds) == (("cost",), [0, 1], [Round(2, ("cost",))])


@pytest.mark.parametrize(("methodology", "begun"), [(WITH_COST, Round(1)), (WITH_PANEL, Round(2, panel=PANEL))])
def test_an_unfinished_round_is_begun_again_for_other_criteria_or_another_panel(methodology, begun):
    assert task_for(sampled(1, None, 2), methodology).item.rounds == [begun]


def test_each_member_of_a_panel_is_asked_for_every_repeat():
    assert new_round(WITH_PANEL, 3) == Round(6, panel=PANEL)


def test_a_round_for_some_criteria_or_for_another_panel_wants_no_fresh_replies():
    full = asked(rated(), Round(), Round(2, panel=PANEL))
    item = asked(full, Round(1, ("cost",)))
    assert (last_fresh_round(rated()), last_fresh_round(full), last_fresh_round(item)) == (0, 1, 0)
    assert (last_panel(item), last_fresh_round(asked(item, Round(1, ("cost",), is_rerating=True)))) == (PANEL, 4)


def test_answers_are_numbered_only_if_there_are_several_samples():
    one = answered(screened(), {0: reply(harm=2, reach=0)}, BASE)
    two = answered(asked(screened(), Round(2), first=True), {1: reply(harm=2, reach=0)}, BASE)
    assert [(each.answer, each.sample) for each in one.ratings] == [(2, None), (0, None)]
    assert [(each.answer, each.sample) for each in two.ratings] == [(2, 1), (0, 1)]


def test_a_round_counts_only_once_every_sample_is_in():
    item = asked(outdated(rated(), wording=["harm"]), Round(2))
    half = answered(item, {0: reply(harm=2, reach=2)}, BASE)
    whole = answered(half, {1: reply(harm=2, reach=2)}, BASE)
    assert [(outcome_of(each).calculation.score, bool(current_of(each).reworded)) for each in (half, whole)] == [
        (2, True),
        (4, False),
    ]


def test_rating_again_replaces_no_correction():
    item = answered(asked(corrected(rated(), harm=0), Round()), {0: reply(harm=2, reach=2)}, BASE)
    assert outcome_of(item).answers == {"harm": 0, "reach": 2}


def test_rating_again_on_new_evidence_clears_its_note_and_makes_the_prose_stale():
    item = asked(outdated(written(rated()), ["text"]), Round())
    outcome = outcome_of(answered(item, {0: reply(harm=1, reach=1)}, BASE))
    assert (outcome.is_outdated, outcome.stale) == (False, ("writer",))


def test_a_round_for_one_criterion_leaves_the_other_notes_and_the_flags():
    item = outdated(with_ratings(rated(), ratings(cost=0)), ["text"], ["harm", "cost"])
    item = replace(asked(item, Round(1, ("cost",), is_rerating=True)), extra_fields=URGENT)
    item = answered(item, {0: reply(cost=1)}, WITH_COST)
    current = current_of(item, WITH_COST)
    assert (current.answer("cost"), list(current.edited_evidence), list(current.reworded)) == (1, ["text"], ["harm"])
    assert item.extra_fields == URGENT


def test_the_most_typical_sample_gives_the_extra_fields():
    replies = {0: reply(harm=0, reach=0), 1: reply(URGENT, harm=1, reach=1), 2: reply(harm=2, reach=1)}
    assert answered(asked(screened(), Round(3), first=True), replies).extra_fields == URGENT


def test_rating_one_criterion_again_keeps_its_correction_and_waits_like_a_full_round():
    item = marked_for_rerating(entry_of(corrected(rated(), harm=0)), BASE, 1, ["harm"])
    assert (task_for(item).criteria, task_for(item).item, current_of(item).awaits_rerating) == (("harm",), item, True)
    assert outcome_of(answered(item, {0: reply(harm=2)})).answers == {"harm": 0, "reach": 1}
    assert marked_for_rerating(entry_of(item), BASE, 1, ["reach"]).rounds[-1] == Round()


def test_nothing_waits_for_a_criterion_that_the_spec_has_dropped():
    item = marked_for_rerating(entry_of(with_ratings(rated(), ratings(cost=0)), WITH_COST), WITH_COST, 1, ["cost"])
    assert [current_of(item, each).awaits_rerating for each in (WITH_COST, BASE)] == [True, False]


def test_rating_again_replaces_a_models_flags_but_not_a_persons():
    item = replace(asked(rated(), Round()), extra_fields=URGENT)
    by_a_person = with_edit(item, Edit("rater", person(), URGENT, CALM))
    models, persons = (answered(each, {0: reply(harm=1, reach=1)}, BASE) for each in (item, by_a_person))
    assert (models.extra_fields, models.replaced) == (CALM, (ReplacedOutput("rater", URGENT),))
    assert (persons.extra_fields, persons.replaced) == (URGENT, ())


def test_asking_twice_to_rate_again_begins_one_round():
    failed = replace(rated(), failure=Failure("writer", FailureKind.PROVIDER, "no reply came."))
    once = marked_for_rerating(entry_of(failed), BASE, 2)
    assert (once.rounds, once.failure) == ([Round(2)], None)
    assert marked_for_rerating(entry_of(once), BASE, 2) == once


def test_an_item_that_a_gate_excluded_goes_to_the_gate_again():
    item = marked_for_rerating(entry_of(outdated(screened(is_relevant=False), ["text"])), BASE, 1)
    assert (outcome_of(item).due, item.rounds, outcome_of(item).is_outdated) == (("screen",), [], False)


def test_an_output_that_is_removed_stays_on_record():
    item = without_output(written(rated()), "writer", "writer")
    assert item == replace(rated(), replaced=(ReplacedOutput("writer", PROSE),))
    assert without_output(item, "writer", "writer") is item


@pytest.mark.parametrize(("harm", "cost", "due"), [(0, "not_applicable", ()), (2, None, ("rater",))])
def test_no_model_is_asked_about_a_criterion_that_does_not_apply(harm, cost, due):
    methodology = with_criterion('[criteria.cost]\nwhen = "harm > 0"\nlevels = ["Cheap.", "Dear."]')
    outcome = with_inapplicable_settled(entry_of(rated(harm=harm), methodology), methodology).outcome
    assert (outcome.current.answer("cost"), outcome.due) == (cost, due)
