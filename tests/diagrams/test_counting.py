import pytest

from engine.diagrams.counting import joint_tally
from engine.diagrams.store import DiagramStore


def tally_of(store, diagrams):
    tally = joint_tally(store, diagrams)
    return {tuple(store.contents[leaf] for leaf in leaves): number for leaves, number in tally.items()}


@pytest.mark.parametrize("unread", [0, 61, 62, 100])
def test_counts_stay_exact_past_64_bits(unread):
    store = DiagramStore([3, 2, *[2] * unread])
    diagrams = [store.variable(0, "aab"), store.variable(1, "xy")]
    each = 2**unread
    assert tally_of(store, diagrams) == {("a", "x"): 2 * each, ("a", "y"): 2 * each, ("b", "x"): each, ("b", "y"): each}


@pytest.mark.parametrize("copies", [1, 32, 70])
def test_tuples_stay_apart_however_many_diagrams_there_are(copies):
    store = DiagramStore([2, 3])
    first, other = store.variable(0, "ab"), store.variable(1, "xyz")  # the second has four nodes, and so takes two bits
    expected = {(head, *tail * copies): 1 for head in "ab" for tail in "xyz"}
    assert tally_of(store, [first, *[other] * copies]) == expected
