"""Where merges end."""

import pytest

from engine.editions.merges import Merges
from tests.editions.builders import decided, decision, entry_of, rated


def merge(into):
    return decision("merge", into=into)


def merges_of(**decisions):
    return Merges({name: entry_of(decided(rated(name), *filter(None, [each]))) for name, each in decisions.items()})


def test_merges_are_followed_to_their_end():
    merges = merges_of(b=merge("c"), a=merge("b"), c=None, d=decision("retract"))
    assert (merges.targets, merges.fault("a")) == ({"b": "c", "a": "c"}, "")


@pytest.mark.parametrize(
    ("others", "fault"),
    [
        ({"c": None}, "cannot merge into 'b', which is unknown."),
        ({"b": merge("a")}, "this merge leads back to 'a'"),
        ({"b": decision("retract")}, "which is withdrawn. Restore that item, or retract this one too."),
    ],
)
def test_a_merge_must_end_on_an_item_that_counts(others, fault):
    assert fault in merges_of(a=merge("b"), **others).fault("a")


def test_a_withdrawn_target_can_be_allowed_but_never_a_circle():
    assert not merges_of(a=merge("b"), b=decision("retract")).fault("a", may_be_withdrawn=True)
    assert merges_of(a=merge("a")).fault("a", may_be_withdrawn=True)


@pytest.mark.parametrize("step", [1, -1])
def test_each_link_of_a_chain_is_followed_only_a_few_times(step):
    class CountedId(str):
        lookups = 0

        def __hash__(self):
            CountedId.lookups += 1
            return super().__hash__()

    names = [CountedId(number) for number in range(300)]
    entries = {
        name: entry_of(decided(rated(), merge(into))) for name, into in zip(names, [*names[1:], "end"], strict=True)
    }
    entries, CountedId.lookups = dict(list(entries.items())[::step]), 0
    assert set(Merges(entries).targets.values()) == {"end"}
    assert CountedId.lookups < 20 * len(names)
