"""Outcomes are put in order, and the clock is run over them."""

from engine.domain.failures import FailureKind
from engine.editions.edition import calculation_fields
from engine.scoring.clock import MAX_POINTS
from engine.spec.methodology import Methodology
from tests.editions.builders import (
    BASE,
    NO_CLOCK,
    PROSE,
    edition_of,
    methodology_with,
    outcome_of,
    rated,
    sampled,
    screened,
    with_text,
    written,
)


def starting_at(points):
    return Methodology.of(BASE.spec, {"clock": {"initial_evidence_points": points}})


def test_items_go_by_the_specs_order_and_then_by_id():
    items = with_text(rated("c"), "x"), with_text(rated("b"), "x"), with_text(rated("a"), "y")
    edition = edition_of(*items, methodology=methodology_with("[items]", '[items]\norder = ["text"]'))
    assert [entry.item.id for entry in edition.entries] == ["b", "c", "a"]


def test_each_step_of_the_clock_starts_where_the_last_one_ended():
    edition = edition_of(rated("c", harm=2, reach=2), screened("b"), rated("a", harm=2, reach=2))
    first, unrated, last = (entry.outcome.clock_step for entry in edition.entries)
    assert (first.remaining_seconds_before, first.remaining_seconds_after, unrated) == (800, 400, None)
    assert (last.remaining_seconds_before, last.remaining_seconds_after) == (400, 200)
    assert (edition.clock_reading.cumulative_points, edition.clock_reading.remaining_seconds) == (8, 200)


def test_the_clock_starts_from_the_points_that_are_carried_over():
    assert edition_of(rated(), methodology=starting_at(6)).clock_reading.remaining_seconds == 200


def test_an_item_that_would_overflow_the_clock_fails_alone():
    edition = edition_of(written(rated("a")), rated("b", harm=0), methodology=starting_at(MAX_POINTS - 1))
    failed = edition.entries[0].outcome
    assert (failed.failure.kind, failed.calculation, failed.is_written) == (FailureKind.ARITHMETIC, None, False)
    assert edition.clock_reading.cumulative_points == MAX_POINTS


def test_a_spec_may_have_no_clock():
    edition = edition_of(rated(), methodology=NO_CLOCK)
    assert edition.clock_reading is None and "clock" not in calculation_fields(edition.entries[0].outcome)


def test_attached_fields_read_the_running_clock():
    edition = edition_of(*(written(rated(item_id, harm=2, reach=2)) for item_id in "ab"))
    assert [entry.outcome.outputs["writer"] for entry in edition.entries] == [
        PROSE | {"seconds_left": 400},
        PROSE | {"seconds_left": 200},
    ]


def test_prose_does_not_count_if_an_attached_field_fails_but_the_score_does():
    methodology = methodology_with("calculation.clock.remaining_seconds_after", "1 / (calculation.total - 2)")
    [entry] = edition_of(written(rated()), methodology=methodology).entries
    assert (entry.outcome.failure.stage, entry.outcome.calculation.score) == ("writer", 2)
    assert "writer" not in entry.outcome.outputs and entry.item.outputs["writer"] == PROSE


def test_an_edition_is_complete_unless_an_item_failed():
    edition = edition_of(rated("a"), screened("b", is_relevant=False))
    assert edition.complete and [entry.item.id for entry, _ in edition.scored] == ["a"]
    assert not edition_of(rated("a"), screened("b")).complete


def test_a_calculation_has_the_values_and_the_step():
    fields = calculation_fields(edition_of(rated()).entries[0].outcome)
    assert (fields["total"], fields["severity"], fields["clock"]["cumulative_points_after"]) == (2, "LOW", 2)
    assert calculation_fields(outcome_of(screened())) is None


def test_only_samples_give_a_reliability():
    assert edition_of(rated()).reliability is None
    assert edition_of(sampled(1, 2, 2)).reliability.needs_review == ["a"]
