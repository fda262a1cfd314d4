"""Formulas, bands and decision tables give a value, or an error with its place, cause and remedy."""

from fractions import Fraction

import pytest

from engine.errors import ExpressionError
from engine.expressions import Expression
from engine.expressions.values import ABSENT
from engine.scoring.derived import Bands, DecisionTable, Formula, Row, cell_key


def row(*cells, gives):
    return Row(tuple(None if cell == "*" else frozenset(cell.split()) for cell in cells), gives)


def formula(source, **settings):
    return Formula(Expression(source, "here"), **settings)


ROWS = [row("1 2", "true", gives="low"), row("2", "*", gives="low"), row("3", "*", gives="low")]
ROWS += [row("3", "true", gives="high"), row("4", "*", gives=None)]
TABLE = DecisionTable("here", ["x", "y"], ["low", "high"], ROWS, [row("1 5", "false", gives="high")])
BANDS = Bands("here", "x", {"low": 0.1, "high": 2})


@pytest.mark.parametrize(
    ("inputs", "outcome", "number", "is_override"),
    [
        ((1, True), "low", 1, False),
        ((2, True), "low", 2, False),
        ((1, False), "high", 1, True),
        ((4, True), None, 5, False),
        ((ABSENT, True), None, 0, False),
    ],
)
def test_a_table_says_which_row_applied(inputs, outcome, number, is_override):
    match = TABLE.match(inputs)
    assert (match.row.outcome, match.number, match.is_override) == (outcome, number, is_override)
    assert match.row.covers(list(map(cell_key, inputs)))
    assert TABLE.result_for(*inputs) == (outcome or ABSENT)


@pytest.mark.parametrize(
    ("derived", "x", "cause", "remedy"),
    [
        (formula("x", is_score=True), True, "gives True.", "Make it give a number, as in `1 if … else 0`."),
        (formula("x", is_score=True), "many", "gives 'many'.", "Make it give a number."),
        (formula("x", words=["low"]), "high", "gives 'high'.", "Make it give a level, or none."),
        (BANDS, True, "x is True.", "Make it give a number."),
        (BANDS, Fraction(1, 20), "x is 0.05, which is below every band.", "Start low lower."),
        (TABLE, [1], "is given a list.", "To apply it to findings, name it in their `worth`."),
        (TABLE, Fraction(1, 2), "has a gap: no row covers x=0.5, y=true.", "Add one."),
        (TABLE, 3, "its rows conflict: for x=3, y=true, row 3 gives low and row 4 gives high.", "Narrow one of them."),
    ],
)
def test_a_value_that_does_not_fit(derived, x, cause, remedy):
    with pytest.raises(ExpressionError) as caught:
        derived({"x": x, "y": True})
    assert (caught.value.cause, caught.value.remedy) == (f"here: {cause}", remedy)


@pytest.mark.parametrize("derived", [formula("'low'", words=["low", "high"]), BANDS, TABLE])
def test_a_word_is_ordered_by_its_scale_and_not_by_the_alphabet(derived):
    assert derived({"x": 1, "y": True}) < "high"


def test_a_cell_matches_whatever_the_case_or_the_form_of_a_number():
    assert list(map(cell_key, ["High", True, 1, 1.0, Fraction(5, 2), 2.5])) == ["high", "true", "1", "1", "2.5", "2.5"]
