"""What a model is asked, and the records that its answers become."""

import pytest
from msgspec.structs import replace

from engine.domain.failures import Failure, FailureKind
from engine.domain.items import Edit, ReplacedOutput
from engine.domain.ratings import ExtraFields, Member, Round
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
    corrected,
    entry_of,
    outcome_of,
    person,
    rated,
    sampled,
    screened,
    with_criterion,
    written,
)

PANEL = (Member("x", "x"), Member("y", "y"))
WITH_PANEL = Methodology.of(BASE.spec, {"rater": {"panel": [{"model": "x"}, {"model": "y"}]}})
CALM, URGENT = {"is_urgent": False, "note": ""}, {"is_urgent": True, "note": "Soon."}


def task_for(item, methodology=BASE, repeats=1):
    return rating_task(entry_of(item, methodology), methodology, repeats)


def reply(extra_fields=CALM, **answers):
    return MODEL, {key: {"score": answer, "rationale": "Anew."} for key, answer in answers.items()} | extra_fields


def in_rounds(item, *rounds):
    return replace(item, rounds=rounds)


def test_a_new_item_is_asked_every_criterion_in_round_0():
    task = task_for(screened(), repeats=3)
    assert (task.criteria, task.samples, task.item.repeats, task.item.rounds) == ((), [0, 1, 2], 3, ())


def test_only_the_failed_sample_is_asked_whatever_the_repeats():
    item = sampled(1, None, 2)
    task = task_for(item, repeats=5)
    assert (task.item, task.samples) == (item, [1])


def test_a_new_criterion_is_asked_alone_in_a_later_round():
    task = task_for(rated(), WITH_COST, repeats=2)
    assert (task.criteria, task.samples, task.item.rounds) == (("cost",), [0, 1], (Round(2, ("cost",)),))


@pytest.mark.parametrize(("methodology", "begun"), [(WITH_COST, Round(1)), (WITH_PANEL, Round(2, panel=PANEL))])
def test_an_unfinished_round_is_begun_again_for_other_criteria_or_another_panel(methodology, begun):
    assert task_for(sampled(1, None, 2), methodology).item.rounds == (begun,)


def test_each_member_of_a_panel_is_asked_for_every_repeat():
    assert new_round(WITH_PANEL, 3) == Round(6, panel=PANEL)


def test_a_round_for_some_criteria_or_for_another_panel_wants_no_fresh_replies():
    item = in_rounds(rated(), Round(), Round(2, panel=PANEL), Round(1, ("cost",)))
    assert (last_fresh_round(rated()), last_fresh_round(item), last_panel(item)) == (0, 1, PANEL)


def test_answers_are_numbered_only_if_there_are_several_samples():
    one = with_answers(screened(), {0: reply(harm=2, reach=0)}, BASE)
    two = with_answers(replace(screened(), repeats=2), {1: reply(harm=2, reach=0)}, BASE)
    assert [(each.answer, each.sample) for each in one.ratings] == [(2, None), (0, None)]
    assert [(each.answer, each.sample) for each in two.ratings] == [(2, 1), (0, 1)]


def test_a_round_counts_only_once_every_sample_is_in():
    item = replace(in_rounds(rated(), Round(2)), reworded={"harm": "was"})
    half = with_answers(item, {0: reply(harm=2, reach=2)}, BASE)
    whole = with_answers(half, {1: reply(harm=2, reach=2)}, BASE)
    assert [(outcome_of(each).calculation.score, bool(each.reworded)) for each in (half, whole)] == [
        (2, True),
        (4, False),
    ]


def test_rating_again_replaces_no_correction():
    item = with_answers(in_rounds(corrected(rated(), harm=0), Round()), {0: reply(harm=2, reach=2)}, BASE)
    assert outcome_of(item).answers == {"harm": 0, "reach": 2}


def test_rating_again_on_new_evidence_clears_its_note_and_makes_the_prose_stale():
    item = replace(in_rounds(written(rated()), Round()), edited_evidence={"text": "was"})
    outcome = outcome_of(with_answers(item, {0: reply(harm=1, reach=1)}, BASE))
    assert (outcome.is_outdated, outcome.stale) == (False, ("writer",))


def test_a_round_for_one_criterion_leaves_the_other_notes_and_the_flags():
    item = replace(
        in_rounds(rated(), Round(1, ("cost",))),
        edited_evidence={"text": "was"},
        reworded={"harm": "was", "cost": "was"},
        extra_fields=(ExtraFields(URGENT),),
    )
    item = with_answers(item, {0: reply(cost=1)}, WITH_COST)
    assert (list(item.edited_evidence), list(item.reworded)) == (["text"], ["harm"])
    assert outcome_of(item, WITH_COST).current.extra_fields == URGENT


def test_rating_again_replaces_a_models_flags_but_not_a_persons():
    item = replace(in_rounds(rated(), Round()), extra_fields=(ExtraFields(URGENT),))
    by_a_person = replace(item, edits=(Edit("rater", person(), URGENT, CALM),))
    models, persons = (with_answers(each, {0: reply(harm=1, reach=1)}, BASE) for each in (item, by_a_person))
    assert (outcome_of(models).current.extra_fields, models.replaced) == (CALM, (ReplacedOutput("rater", URGENT),))
    assert (outcome_of(persons).current.extra_fields, persons.replaced) == (URGENT, ())


def test_asking_twice_to_rate_again_begins_one_round():
    failed = replace(rated(), failure=Failure("writer", FailureKind.PROVIDER, "no reply came."))
    once = marked_for_rerating(entry_of(failed), BASE, 2)
    assert once == in_rounds(rated(), Round(2))
    assert marked_for_rerating(entry_of(once), BASE, 2) == once


def test_an_item_that_a_gate_excluded_goes_to_the_gate_again():
    item = marked_for_rerating(entry_of(replace(screened(is_relevant=False), edited_evidence={"text": "was"})), BASE, 1)
    assert (outcome_of(item).due, item.rounds, item.edited_evidence) == (("screen",), (), {})


def test_an_output_that_is_removed_stays_on_record():
    item = without_output(written(rated()), "writer", "writer")
    assert item == replace(rated(), replaced=(ReplacedOutput("writer", PROSE),))
    assert without_output(item, "writer", "writer") is item


@pytest.mark.parametrize(("harm", "cost", "due"), [(0, "not_applicable", ()), (2, None, ("rater",))])
def test_no_model_is_asked_about_a_criterion_that_does_not_apply(harm, cost, due):
    methodology = with_criterion('[criteria.cost]\nwhen = "harm > 0"\nlevels = ["Cheap.", "Dear."]')
    outcome = with_inapplicable_settled(entry_of(rated(harm=harm), methodology), methodology).outcome
    assert (outcome.current.answer("cost"), outcome.due) == (cost, due)
