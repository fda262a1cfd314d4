"""A sum, kept as its terms for as long as can be. Its extremes and its direction seldom need the whole diagram."""

import math
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cache, cached_property
from operator import neg
from typing import Any

from engine.diagrams.store import FAILED, Diagram, DiagramStore, Operands
from engine.expressions.limits import bounded

_STEPS_FOR_A_ROUNDING = 20
_MODEST = 10**30  # no sum of terms below this comes near the limits on a number


@dataclass(frozen=True)
class Sum:
    store: DiagramStore
    terms: Operands
    """Each leaf is a modest number, or FAILED."""
    finish: tuple[Callable[[Any], Any], ...] = ()
    """Functions that never fall or fail, such as rounding, to apply to the total in turn."""

    @cached_property
    def diagram(self) -> Diagram:
        return _added(self.store, self.terms, self._finished, _STEPS_FOR_A_ROUNDING * len(self.finish))

    def part_that_reads(self, variable: int) -> Diagram:
        """The other terms cannot make the sum fall when that variable moves."""
        return Sum(self.store, tuple(term for term in self.terms if variable in self.store.support(term))).diagram

    def less(self, other: "Sum") -> "Sum | None":
        """None where the difference of the terms would not be that of the sums."""
        if self.finish or other.finish or any(map(self.store.can_fail, (*self.terms, *other.terms))):
            return None
        return Sum(self.store, (*self.terms, *(self.store.apply(neg, term) for term in other.terms)))

    def extreme(self, legal: Diagram, pick: Callable[..., Any]) -> Any:
        """By `min` or `max`. None if it has no value anywhere. A term that shares no variable is picked alone."""
        store = self.store
        uses = Counter(variable for part in (*self.terms, legal) for variable in store.support(part))
        free = [term for term in self.terms if all(uses[variable] == 1 for variable in store.support(term))]
        tied = Sum(store, tuple((Counter(self.terms) - Counter(free)).elements())).diagram
        parts = [store.values(part) for part in (store.choose(legal, tied, FAILED), *free)]
        return self._finished(sum(map(pick, parts))) if all(parts) else None

    def _finished(self, total: Any) -> Any:
        for function in self.finish:
            total = function(total)
        return bounded(total)


def as_terms(store: DiagramStore, diagrams: Sequence[Diagram]) -> Operands | None:
    """None if adding them may be anything but plain arithmetic, such as joining texts."""
    for value in (value for diagram in diagrams for value in store.values(diagram)):
        is_huge = type(value) in (int, Fraction) and max(abs(value), value.denominator) > _MODEST
        if is_huge or isinstance(value, str | list | float):
            return None
    return tuple(_as_numbers(store, diagram) for diagram in diagrams)


def _as_numbers(store: DiagramStore, diagram: Diagram) -> Diagram:
    if all(type(value) in (int, Fraction) for value in store.values(diagram)):
        return diagram
    return store.apply(lambda value: 0 + value, diagram)


def _added(store: DiagramStore, terms: Operands, finished: Callable[[Any], Any], steps_to_finish: int) -> Diagram:
    """All the terms in one pass. The total so far is a whole number of the least common part, which is quick."""
    parts_in_one = math.lcm(*(value.denominator for term in terms for value in store.values(term)))
    steps_for_a_total = 1 + parts_in_one.bit_length() // 64

    def settled(terms: Operands, is_fraction: bool) -> tuple[int, Callable[[int], Diagram]]:
        """What the terms that are known add, and how to go on from a total."""
        if FAILED in terms:
            return 0, lambda total: FAILED
        values = [store.contents[term] for term in terms if store.is_leaf(term)]
        rest = tuple(term for term in terms if not store.is_leaf(term))
        store.spend(len(terms))
        return int(sum(values) * parts_in_one), builder(rest, is_fraction or Fraction in map(type, values))

    @cache
    def builder(rest: Operands, is_fraction: bool) -> Callable[[int], Diagram]:
        """From a total so far to the diagram of the whole sum, where these terms are still to come."""
        variable, parts = store.split(rest) if rest else (store.end, [])
        onward = cache(lambda: [settled(part, is_fraction) for part in parts])

        @cache
        def build(total: int) -> Diagram:
            store.spend(steps_for_a_total)
            if parts:
                return store.branch(variable, tuple([go_on(total + gain) for gain, go_on in onward()]))
            exact = Fraction(total, parts_in_one) if is_fraction else total // parts_in_one
            store.spend(steps_to_finish)
            return store.apply(lambda: finished(exact))

        return build

    total, go_on = settled(terms, False)
    found = go_on(total)
    builder.cache_clear()  # it is in a cycle, and a command runs with the collector off
    return found
