"""Adding up what replies cost."""

from engine.domain.usage import Attempt, Totals


def test_costs_add_up_with_no_rounding_error():
    assert Totals.of([Attempt("rater", cost_usd=0.1), Attempt("rater", cost_usd=0.2)]).cost_usd == 0.3


def test_one_unknown_cost_makes_the_total_unknown():
    totals = Totals.of([Attempt("rater", input_tokens=10, cost_usd=0.1), Attempt("rater")])
    assert (totals.replies, totals.input_tokens) == (2, 10)
    assert (totals.cost_usd, totals.known_cost_usd, totals.unpriced_replies) == (None, 0.1, 1)
