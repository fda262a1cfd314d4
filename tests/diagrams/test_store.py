from fractions import Fraction

import pytest

from engine.diagrams.store import FAILED, FALSE, TRUE, DiagramStore, UnprovedError
from engine.expressions.words import Word


@pytest.fixture
def store(monkeypatch):
    monkeypatch.setattr("engine.diagrams.store.MAX_STEPS", 10_000)
    return DiagramStore([3, 2, 3])


def steps_left(store):
    """Use up the store's steps, and return how many there were."""
    spent = 0
    with pytest.raises(UnprovedError, match=r"^it needs more than the limit of 10,000 steps$"):
        for spent in range(20_000):  # noqa: B007
            store.spend(1)
    return spent


def test_values_that_formulas_tell_apart_are_different_leaves(store):
    words = ["a", Word("a"), Word("a", ["a", "b"]), Word("a", ["b", "a"])]
    numbers = [1, True, Fraction(1), Fraction(1, 2), Fraction(3, 2)]
    values = [*numbers, *words, [1], [True], (1,), {"a": 1}, {"a": True}, {"b": 1}]
    leaves = list(map(store.leaf, values))
    assert len(set(leaves)) == len(values)
    assert list(map(store.leaf, values)) == leaves


def test_equal_functions_are_one_diagram_that_reads_only_what_matters(store):
    a, b = store.variable(0, range(3)), store.variable(2, range(3))
    total = store.apply(lambda x, y: x + y, a, b)
    assert store.apply(lambda x, y: x - y, total, b) == a
    assert (store.support(total), store.support(a), store.support(TRUE)) == ({0, 2}, {0}, set())


def test_a_failure_spreads_through_a_function_but_not_through_a_test(store):
    a = store.variable(0, range(3))
    inverse = store.apply(lambda value: Fraction(1, value), a)
    assert (store.values(inverse), store.can_fail(inverse), store.can_fail(a)) == ([1, Fraction(1, 2)], True, False)
    assert store.failing(store.apply(str, inverse)) == store.variable(0, [True, False, False])
    assert store.where(lambda value: value < 1, inverse) == store.variable(0, [False, False, True])
    assert store.choose(FAILED, TRUE, TRUE) == FAILED


def test_a_condition_has_a_count_and_a_smallest_combination(store):
    a, b = store.variable(0, range(3)), store.variable(2, range(3))
    large = store.where(lambda x, y: x + y >= 3, a, b)
    assert [store.count(each) for each in (large, TRUE, FALSE)] == [6, 18, 0]
    assert [store.smallest(each) for each in (large, TRUE, FALSE)] == [[2, 0, 1], [0, 0, 0], None]
    assert store.smallest(store.without(large, store.where(lambda x: x == 2, a))) == [1, 0, 2]


def test_steps_that_are_held_back_from_a_block_are_there_after_it(store):
    untouched = steps_left(DiagramStore(store.sizes))
    with store.within(100):
        assert steps_left(store) == 100
    assert steps_left(store) == untouched - 101
    store.top_up_steps()
    with store.within(5000):
        assert steps_left(store) == 200


@pytest.mark.parametrize(
    ("value", "steps"),
    [(2**6400, 100), (Fraction(2**640, 3**404), 20), ("x" * 2000, 10), ([0] * 40, 10), ({"a": ["x" * 400] * 4}, 9)],
    ids=["whole", "fraction", "text", "list", "nested"],
)
def test_each_use_of_a_large_value_costs_steps(store, value, steps):
    other = DiagramStore(store.sizes)
    other.leaf("small")
    store.leaf(value)
    store.leaf(value)
    assert steps_left(other) - steps_left(store) == 2 * steps


def test_the_limit_on_variables():
    assert DiagramStore([2] * 200).count(TRUE) == 2**200
    with pytest.raises(UnprovedError, match="than the limit of 200"):
        DiagramStore([2] * 201)
