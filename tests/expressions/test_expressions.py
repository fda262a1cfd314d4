import math
from fractions import Fraction

import pytest
from hypothesis import given
from hypothesis import strategies as st

from engine.errors import ExpressionError
from engine.expressions import Expression
from engine.expressions.functions import Tally, plain
from engine.expressions.parsing import canonical, parse
from engine.expressions.tree import as_text
from engine.expressions.words import Word

SCOPE = {
    "a": 0.2,
    "table": {"items": 3, "x": 0.1},
    "steps": [0, 1],
    "tenths": [0.1, 0.2],
    "word": "yes",
    "shout": str.upper,
}


@pytest.fixture(autouse=True)
def _parsed_afresh():
    parse.cache_clear()


def value_of(source, **more):
    return Expression(source, "here")(SCOPE | more)


def failure_of(source, **more):
    with pytest.raises(ExpressionError, match=r"^here: ") as caught:
        value_of(source, **more)
    return caught.value


def problems_of(source):
    return Expression(source, "here").problems(
        SCOPE | {"word": frozenset({"yes"}), "deep": {"in": {"k": frozenset("a")}}}
    )


@pytest.mark.parametrize(
    ("source", "value"),
    [
        ("0.25 - a == 0.05", True),
        ("table.x * 3 == 0.3", True),
        ("1 / 3", Fraction(1, 3)),
        ("[7 // 2, 7 % 4, -7 // 2, +a, -a]", [3, 3, -4, Fraction(1, 5), Fraction(-1, 5)]),
        ("table.items", 3),
        ("[2 ** 3, 2 ** -2, a ** 2, 0 ** 0, 2 * 3 ** 2]", [8, Fraction(1, 4), Fraction(1, 25), 1, 18]),
        ("[-2 ** 2, (-2) ** 2, 2 ** 3 ** 2, (2 ** 3) ** 2, 2 ** -1 ** 2]", [-4, 4, 512, 64, Fraction(1, 2)]),
        ("[-abs(2) ** 2, not (0) ** 1, '(' + '**', steps[(1)] ** 2]", [-4, True, "(**", 1]),
        ("[1000 ** (1 / 3) == 10, 0.25 ** 0.5 == 0.5, 0 ** 0.5 == 0, 1 ** 10 ** 300]", [True, True, True, 1]),
        ("[ceil(a), floor(a), ceil(-a), floor(-a), ceil(0.1 * 3 * 10)]", [1, 0, 0, -1, 3]),
        ("[[1, 2], [3, a]][1][1]", Fraction(1, 5)),
        ("[steps[0], steps[1], table['x'], tenths[0]]", [0, 1, Fraction(1, 10), Fraction(1, 10)]),
        ("[1 < 1, 1 <= 1, 1 > 1, 1 >= 1, 1 != 1, 1 < 2, 2 > 1]", [False, True, False, True, False, True, True]),
        ("[0 < 1 < 2, 0 < 2 < 1, 2 < 1 < 1 / 0]", [True, False, False]),
        ("[0.1 in tenths, 0.1 not in tenths, 'x' in table, 'e' in word]", [True, False, True, True]),
        ("[0 and 1 / 0, 2 and 3, 2 or 1 / 0, 0 or none, not 0]", [0, 3, 2, None, True]),
        ("[word + '!', steps + [2]]", ["yes!", [0, 1, 2]]),
        ("'b' if word in ['no'] else word", "yes"),
        ("['es' in word, get(table, 'y', otherwise=word)]", [True, "yes"]),
        ("'b' if word in ['yes'] else 1 / 0", "b"),
        ("sum(table)", Fraction(31, 10)),
        ("[sum([]), mean(tenths), len(table), abs(-2)]", [0, Fraction(3, 20), 2, 2]),
        ("round(2.5) + max(1, 2) + min(steps)", 5),
        ("[round(-2.5), round(0.125, 2), round(0.124, places=2)]", [-2, Fraction(13, 100), Fraction(3, 25)]),
        ("round(1 / 3, 15)", Fraction("0.333333333333333")),
        ("[all(steps), any(steps), all(table), any([0])]", [False, True, True, False]),
        ("[never_falls([1, 1, 2]), never_falls([2, 1])]", [True, False]),
        ("weighted(table, table)", Fraction(901, 100)),
        ("[get(table, 'x', 5), get(table, 'y', 5)]", [Fraction(1, 10), 5]),
        ("[within(['x'], table), within(['x', 'y'], table), within(tenths, [0.1, 0.2])]", [True, False, True]),
        ("[words(' a b  c'), lines('a\\nb'), lower('Ab'), split('a , b', ',')]", [3, 2, "ab", ["a", "b"]]),
        ("shout(word)", "YES"),
    ],
)
def test_arithmetic_is_exact(source, value):
    expression = Expression(source, "here")
    assert expression.problems(SCOPE) == []
    assert repr(expression(SCOPE)) == repr(value) == repr(expression.trace(SCOPE).value)


def joined(parts):
    pair = st.tuples(parts, st.sampled_from(["+", "-", "*", "/", "//", "%", "<", "==", "and", "or"]), parts)
    return (
        pair.map(lambda three: "({} {} {})".format(*three))
        | parts.map("(-{})".format)
        | parts.map("(not {})".format)
        | st.tuples(parts, parts, parts).map(lambda three: "({} if {} else {})".format(*three))
        | st.tuples(parts, parts).map(lambda two: "max([{}, {}])".format(*two))
    )


@given(st.recursive(st.sampled_from(["0", "2", "0.1", "a", "true", "table.x", "steps[1]"]), joined, max_leaves=8))
def test_a_tree_reads_back_from_its_text(source):
    assert parse(as_text(parse(source))) == parse(source)


@pytest.mark.parametrize(
    "source",
    [
        "1 - 2 - (3 - 4)",
        "(1 + 2) * (-0.5)",
        "round(table.x, places=2)",
        "table['a b'][word].c",
        "not (0 < a <= 1)",
        "(a or none) if (word not in ['no', 'Yes']) else false",
    ],
)
def test_the_text_of_a_tree(source):
    assert as_text(parse(source)) == source


def test_a_trace_shows_the_entry_that_applied_and_not_the_branch_that_did_not():
    def outline(trace):
        return [trace.text, plain(trace.value), *map(outline, trace.parts)]

    trace = Expression("tenths[sum(steps)] * 2 if word == 'yes' else a", "here").trace(SCOPE)
    entry = ["tenths[sum(steps)]", 0.2, ["tenths", [0.1, 0.2]], ["sum(steps)", 1, ["steps", [0, 1]]]]
    assert outline(trace)[1:] == [0.4, ["word == 'yes'", True, ["word", "yes"]], ["tenths[sum(steps)] * 2", 0.4, entry]]
    with pytest.raises(ExpressionError, match="divides by zero"):
        Expression("1 / 0", "here").trace({})


def test_what_an_expression_reads():
    reads = Expression("round(table.x, places=n) if not steps[0] < b else [tenths[i].y]", "here").reads
    assert reads == {("table", "x"), ("n",), ("steps", 0), ("b",), ("tenths",), ("i",)}


@pytest.mark.parametrize(
    ("source", "problem"),
    [
        ("tabel.x", "unknown name 'tabel'. Did you mean 'table'?"),
        ("false and table.item", "unknown name 'item'. Did you mean 'items'?"),
        ("summ(table)", "unknown function 'summ'. Did you mean 'sum'?"),
        ("word(1)", "unknown function 'word'. Did you mean 'words'?"),
        ("shout", "'shout' is a function. Write shout(value)."),
        ("word == 'yess'", "the value is never 'yess'. Did you mean 'yes'?"),
        ("deep['in'].k in ['a', 1, 'b']", "the value is never 'b'. Choose from: a."),
        ("word.upper()", "unknown function: a value has no methods. Write function(value)."),
        ("max(*steps)", "a function takes plain arguments only. Remove the '*'."),
        ("max(**table)", "a function takes plain arguments only. Remove the '*'."),
        ("a | default(0)", "'|' is not part of the expression language. See docs/formulas.md."),
        ("1 if a", "'if' has no 'else'. Write 'a if condition else b'."),
        ("a +", "'a +' is not an expression: unexpected 'the end'. See docs/formulas.md."),
        ("a }} {{ a", "'a }} {{ a' is not an expression: it holds braces. Remove them."),
    ],
)
def test_faults_are_found_before_running(source, problem):
    assert problems_of(source) == [f"here: {problem}"]


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ("word.__class__", "'yes' has no entry '__class__'"),
        ("steps[2]", "[0, 1] has no entry 2"),
        ("steps[-1]", "[0, 1] has no entry -1"),
        ("steps['a']", "[0, 1] has no entry 'a'"),
        ("table[word]", "{'items': 3, 'x': 0.1} has no entry 'yes'"),
        *[(f"1 {sign} 0", "it divides by zero") for sign in ("/", "//", "%")],
        ("word * 9", "'*' needs two numbers"),
        ("a + word", "'+' needs two numbers"),
        ("round(a, 16)", "round() takes 0 to 15 places"),
        ("round(a, -1)", "round() takes 0 to 15 places"),
        ("round(word, 15)", "round() needs a number"),
        ("weighted(table, other)", "no weight is given for items, x"),
        ("weighted(other, other)", "weighted() needs numbers"),
        *[
            (source, "weighted() takes a group and a table with a weight for each of its keys, not lists")
            for source in ("weighted(steps, steps)", "weighted(table, steps)", "weighted(steps, table)")
        ],
    ],
)
def test_a_failure_is_an_error_with_its_place(source, cause):
    error = failure_of(source, other={"y": "text"})
    assert (error.cause, error.remedy) == (f"here: {source!r} fails: {cause}.", "Correct the formula or its values.")


def test_a_weighted_mean_refuses_a_negative_weight():
    assert value_of("weighted_mean([1, 5], [3, 1])") == 2
    assert failure_of("weighted_mean([1, 5], [3, -1])").cause.endswith("needs weights that are numbers from 0 up.")


def test_only_a_division_by_zero_is_undefined():
    empty, some = Tally(), Tally()
    some.add(Fraction(1, 2), 3)
    some.add(2, 1)
    scope = {"empty": empty, "some": some}
    for source in ("1 / len(empty)", "sum(empty)", "mean(empty)", "min(empty)", "round(mean([]), 2)"):
        assert math.isnan(Expression(source, "here").or_undefined(scope))
    assert math.isnan(value_of("x ** 0", x=math.nan)) and math.isnan(value_of("1 ** x", x=math.nan))
    assert Expression("[len(some), sum(some), mean(some), max(some)]", "here").or_undefined(scope) == [4, 3.5, 0.875, 2]
    with pytest.raises(ExpressionError):
        Expression("1 / some", "here").or_undefined(scope)


@pytest.mark.parametrize(
    ("within", "beyond", "problem"),
    [
        ("min(1, 1e308)", "min(1, 1e999)", "holds a number beyond the limit"),
        (str(int(1.7976931348623157e308)), str(int(1.7976931348623157e308) + 1), "holds a number beyond the limit"),
        ("9" * 300, "9" * 5000, "holds a number beyond the limit"),
        ("+".join("a" * 200), "+".join("a" * 201), "is nested too deeply"),
        ("(" * 50 + "a" + ")" * 50, "(" * 2000 + "a" + ")" * 2000, "is nested too deeply"),
        ("a".ljust(20_000), "a".ljust(20_001), "is longer than the limit of 20,000 characters"),
    ],
    ids=range(6),
)
def test_the_limits_on_a_text(within, beyond, problem):
    assert (problems_of(within), bool(canonical(within))) == ([], True)
    trace = Expression(within, "here").trace(SCOPE)
    assert value_of(within) == trace.value == value_of(trace.text)
    [found] = problems_of(beyond)
    assert found.startswith(f"here: {problem}")


def test_the_limits_on_a_value():
    largest, smallest, half = int(1.7976931348623157e308), Fraction(1, 10**4000 - 1), "x" * 500_000
    assert [value_of("x + 0", x=x) for x in (largest, -largest, smallest)] == [largest, -largest, smallest]
    assert value_of("x / 3 + 0", x=largest) == Fraction(largest, 3)
    for source in ("x + 1 > 0", "-x - 1 > 0", "sum([x, 1.0, -1]) > 0", "abs(y) > 0", "y"):
        assert "fails: a number is beyond the limit of about 1.8e308." in str(failure_of(source, x=largest, y=10**400))
    assert "limit of 4,000 digits" in str(failure_of("x / 10", x=Fraction(1, 10**3999)))
    assert len(value_of("x + x", x=half)) == 1_000_000
    for source, x in (("x + x + 'x'", half), ("[x, x]", list(half))):
        assert "longer than the limit of 1,000,000" in str(failure_of(source, x=x))


def test_a_value_leaves_as_plain_json():
    assert repr(plain({"a": [Fraction(1, 4), 2], "b": "c"})) == "{'a': [0.25, 2], 'b': 'c'}"


def test_layout_does_not_count():
    assert canonical("(a+\n b)  >= 'x'") == canonical('a + b >= "x"') == "a + b >= 'x'" != canonical("a + b > 'x'")
    assert canonical("item.from  +\n 1") == "item.from + 1"


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ("9 ** 9 ** 9", "a power has too many digits"),
        ("0.7 ** 100000", "a power has too many digits"),
        ("10 ** 309", "beyond the limit"),
        ("0 ** -1", "it divides by zero"),
        ("(-8) ** 0.5", "a negative number takes only a whole exponent"),
        ("ceil(word)", "ceil() needs a number"),
    ],
)
def test_a_power_or_a_rounding_that_has_no_value(source, cause):
    assert cause in str(failure_of(source))


LEVELS = {
    "mid": Word("mid", ["low", "mid", "high"]),
    "top": Word("high", ["low", "mid", "high"]),
    "other": Word("high", ["high", "higher"]),
    "unsure": Word("unknown"),
}


def test_a_word_is_ordered_by_its_scale_and_equals_its_text():
    source = "[mid < 'high', mid < 'mid', mid <= 'mid', 'low' < mid, top > mid, mid > 'mid', mid >= 'mid', mid >= top]"
    assert value_of(source, **LEVELS) == [True, False, True, True, True, False, True, False]
    source = "[max(mid, top), mid in ['mid'], top == other, weights[mid], 'is ' + mid]"
    assert plain(value_of(source, weights={"mid": 2}, **LEVELS)) == ["high", True, True, 2, "is mid"]


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ("unsure + unsure", "'+' needs two numbers, and 'unknown' is not one"),
        ("2 * unsure", "'*' needs two numbers, and 'unknown' is not one"),
        ("sum([1, unsure])", "'unknown' is not a number"),
        ("-unsure", "'unknown' is not a number"),
        ("unsure < 1", "'unknown' is neither above nor below 1"),
        ("mid < unsure", "'mid' is neither above nor below 'unknown'"),
        ("top < other", "'high' is neither above nor below 'high'"),
        ("1 if mid else 0", "'mid' is neither true nor false"),
        ("len(unsure)", "'unknown' is not a list"),
        ("'know' in unsure", "'unknown' is not a list"),
    ],
)
def test_a_word_is_never_a_number_a_truth_or_a_list(source, cause):
    assert cause in str(failure_of(source, **LEVELS))


def test_the_functions_on_text_take_a_word_and_name_what_is_not_text():
    word = Word("Two, words")
    assert value_of("[words(x), lines(x), lower(x), split(x, ',')]", x=word) == [2, 1, "two, words", ["Two", "words"]]
    with pytest.raises(ExpressionError, match=r"0\.5 is not text"):
        value_of("words(0.5)")
