from fractions import Fraction

import pytest

from engine import RubricateError
from engine.expressions import Expression, canonical

SCOPE = {"a": 0.2, "table": {"items": 3, "x": 0.1}, "steps": [0, 1], "word": "yes"}


@pytest.mark.parametrize(
    ("source", "value"),
    [
        ("0.25 - a == 0.05", True),
        ("table.x * 3 == 0.3", True),
        ("1 / 3", Fraction(1, 3)),
        ("table.items", 3),
        ("sum(table)", Fraction(31, 10)),
        ("round(2.5) + max(1, 2) + min(steps)", 5),
        ("'b' if word in ['no'] else 'c'", "c"),
    ],
)
def test_arithmetic_is_exact(source, value):
    expression = Expression(source, "here")
    assert expression.problems(SCOPE) == []
    assert expression(SCOPE) == value


@pytest.mark.parametrize(
    ("source", "problem"),
    [
        ("tabel.x", "Did you mean 'table'?"),
        ("false and table.item", "Did you mean 'items'?"),
        ("summ(table)", "Did you mean 'sum'?"),
        ("word == 'yess'", "Did you mean 'yes'?"),
        ("word.upper()", "unknown function"),
        ("9 ** 9", "not part of"),
        ("a | default(0)", "not part of"),
        ("1 if a", "no 'else'"),
        ("a +", "not an expression"),
        ("a }} {{ a", "not an expression"),
    ],
)
def test_faults_are_found_before_running(source, problem):
    assert problem in " ".join(Expression(source, "here").problems(SCOPE | {"word": frozenset({"yes"})}))


@pytest.mark.parametrize("source", ["word.__class__", "steps[2]", "steps[-1]", "1 / 0", "word * 9", "a + word"])
def test_a_failure_is_an_error_with_its_place(source):
    with pytest.raises(RubricateError, match=r"^here: "):
        Expression(source, "here")(SCOPE)


def test_layout_does_not_count():
    assert canonical("(a+\n b)  >= 'x'") == canonical('a + b >= "x"') != canonical("a + b > 'x'")
