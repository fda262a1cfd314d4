"""The difference between two editions, split by cause."""

from fractions import Fraction

import pytest
from msgspec.structs import replace

from engine.domain.changes import Cause, ItemState, RatingChange
from engine.domain.events import Edit
from engine.editions.changes import as_next_edition, changes_from, edition_summary
from tests.editions.builders import (
    BASE,
    DOUBLED,
    NO_CLOCK,
    REACH_NEEDS_HARM,
    REWORDED,
    WITH_COST,
    corrected,
    decided,
    decision,
    edition_of,
    methodology_with,
    person,
    rated,
    ratings,
    screened,
    with_edit,
    with_ratings,
    with_text,
)

RETRACTED = decided(rated(), decision("retract"))
GATED = replace(rated(), outputs={"screen": {"is_relevant": False}})


def changes(before, after, methodology=BASE):
    return changes_from(edition_of(*before), edition_of(*after, methodology=methodology))


@pytest.mark.parametrize(
    ("before", "after", "points"),
    [
        pytest.param([], [rated()], {"added": 2}, id="new"),
        pytest.param([screened()], [rated()], {"added": 2}, id="rated at last"),
        pytest.param([RETRACTED], [decided(RETRACTED, decision("restore"))], {"added": 2}, id="restored"),
        pytest.param([GATED], [decided(GATED, decision("restore"))], {"added": 2}, id="let through the gate"),
        pytest.param([rated()], [], {"withdrawn": -2}, id="dropped"),
        pytest.param([rated()], [RETRACTED], {"withdrawn": -2}, id="retracted"),
        pytest.param([rated()], [corrected(rated(), harm=0)], {"corrected": -1}, id="corrected"),
        pytest.param([GATED], [decided(GATED, decision("admit"))], {"corrected": 2}, id="admitted by a file"),
        pytest.param([rated()], [rated(harm=2)], {"rerated": 1}, id="rated again"),
        pytest.param([rated()], [GATED], {"rerated": -2}, id="the gate answers otherwise"),
    ],
)
def test_each_change_has_its_cause(before, after, points):
    found = changes(before, after)
    assert [item.points for item in found.items] == [points]
    assert found.points == dict.fromkeys(Cause, 0) | points


def test_new_rules_count_first_then_models_then_people():
    product = methodology_with("harm + reach", "3 * harm * reach")
    [item] = changes([rated()], [corrected(rated(harm=2), reach=2)], product).items
    assert item.points == {"methodology": 3 - 2, "rerated": 6 - 3, "corrected": 12 - 6}


def test_a_step_that_would_break_a_rule_goes_with_the_next():
    [item] = changes([rated()], [corrected(rated(harm=0), reach=0)], REACH_NEEDS_HARM).items
    assert item.points == {"rerated": 0, "corrected": -2}


def test_losing_a_score_to_a_new_criterion_is_due_to_the_methodology():
    [item] = changes([rated()], [rated()], WITH_COST).items
    assert (item.points, item.after) == ({"methodology": -2}, ItemState("failed", None, None))


def test_the_answer_to_a_new_criterion_is_due_to_the_methodology_whoever_gave_it():
    counted = methodology_with(
        'total = "harm + reach"', 'total = "harm + reach + cost"\n[criteria.cost]\nlevels = ["A.", "B."]'
    )
    item = with_ratings(rated(), ratings(person(), cost=1))
    assert changes([rated()], [item], counted).items[0].points == {"methodology": 1}


def test_only_changed_items_are_listed_and_the_largest_comes_first():
    before = [rated("a"), rated("b"), rated("c", harm=2)]
    found = changes(before, [rated("a"), rated("b", harm=2)])
    assert [item.id for item in found.items] == ["c", "b"]


def test_an_item_says_what_differs_about_it():
    edit = Edit("rater", person(), {"note": "Soon."}, {})
    after = with_edit(with_text(corrected(rated(), harm=2), "A dam broke."), edit)
    [item] = changes([rated()], [after], REWORDED).items
    assert (item.before, item.after) == (ItemState("scored", 2, "LOW"), ItemState("scored", 3, "HIGH"))
    assert item.ratings == {"harm": RatingChange(1, 2, person("bo"))}
    assert (item.edited, item.reworded, item.rewritten) == (("text",), ("harm",), ("note",))


def test_a_change_with_no_points_is_listed_too():
    [item] = changes([rated()], [with_text(rated(), "A dam broke.")]).items
    assert (item.points, str(item.seconds)) == ({}, "0.0")


def test_a_decision_is_told_once():
    assert changes([rated()], [RETRACTED]).items[0].decision == decision("retract")
    assert changes([RETRACTED], [with_text(RETRACTED, "A dam broke.")]).items[0].decision is None


def test_every_point_is_worth_the_same_seconds():
    found = changes([rated("a")], [rated("b", harm=2, reach=2), rated("c")])
    rate = (found.after.remaining_seconds - found.before.remaining_seconds) / 4
    assert found.seconds == pytest.approx(dict.fromkeys(Cause, 0) | {"added": 6 * rate, "withdrawn": -2 * rate})


def test_causes_that_cancel_out_still_have_seconds():
    seconds = changes([rated("a")], [rated("b")]).seconds
    assert seconds["withdrawn"] == -seconds["added"] > 0


def test_the_seconds_add_up_exactly():
    after = [corrected(rated("a"), harm=2), rated("b", reach=0), rated("d")]
    found = changes([rated("a"), rated("b"), rated("c", harm=2)], after, DOUBLED)
    assert all(found.seconds.values())
    assert sum(map(Fraction, found.seconds.values())) == found.after.remaining_seconds - found.before.remaining_seconds


def test_another_clock_is_due_to_the_methodology():
    found = changes([rated()], [rated()], methodology_with("half_scale_points = 4.0", "half_scale_points = 2.0"))
    assert found.seconds["methodology"] == 400 - found.before.remaining_seconds
    assert (found.rules, found.items) == (["clock.half_scale_points"], [])


def test_there_are_no_seconds_unless_both_editions_have_a_clock():
    with_clock, without = edition_of(rated()), edition_of(rated(harm=2), methodology=NO_CLOCK)
    for found in (changes_from(with_clock, without), changes_from(without, with_clock)):
        assert (found.seconds, found.items[0].seconds) == (None, None)


def test_a_summary_has_the_headline_figures():
    summary = edition_summary(edition_of(rated("a", harm=2, reach=2), screened("b")))
    assert (summary.items, summary.scored, summary.complete) == (2, 1, False)
    assert (summary.points, summary.remaining_seconds) == (4, 400)


def test_each_edition_lists_all_the_earlier_ones():
    second = as_next_edition(edition_of(rated("a")), edition_of(rated("a"), rated("b")))
    third = as_next_edition(second, edition_of(rated("b")))
    assert [each.points for each in third.history.editions] == [2, 4]
    assert third.history.changes.points["withdrawn"] == -2
