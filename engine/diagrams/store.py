"""Decision diagrams: a function of a few choices, as a graph in which equal parts are shared."""

import math
from collections.abc import Callable, Hashable, Sequence
from fractions import Fraction
from typing import Any, NewType

from engine.expressions.evaluation import FAULTS
from engine.expressions.words import Word

MAX_STEPS = 10_000_000
MAX_VARIABLES = 200
_STEPS_FOR_A_LEAF = 5
_STEPS_FOR_A_NEW_VALUE = 30

Diagram = NewType("Diagram", int)
"""A node's number in its store. Equal functions have one number, and a node's children have lower ones."""
FAILED, FALSE, TRUE = Diagram(0), Diagram(1), Diagram(2)
NO_VALUE = object()
"""What the leaf FAILED holds."""

Operands = tuple[Diagram, ...]


class UnprovedError(Exception):
    """Its text says why the question cannot be settled."""


class DiagramStore:
    """Variable `v` takes the positions from 0 below `sizes[v]`. Work is counted in steps, the same on any machine."""

    def __init__(self, sizes: Sequence[int]) -> None:
        if len(sizes) > MAX_VARIABLES:
            raise UnprovedError(f"there are more criteria and multi-select levels than the limit of {MAX_VARIABLES}")
        self.sizes = sizes
        self.end = len(sizes)
        """Stands for a leaf's variable."""
        self.variables: list[int] = []
        self.contents: list[Any] = []
        """By node: a leaf's value, or else a child for each position."""
        self._steps_left = MAX_STEPS
        self._numbers: dict[Hashable, Diagram] = {}
        self._bulk: dict[Diagram, int] = {}
        self._reached: dict[Diagram, list[Diagram]] = {}
        for value in (NO_VALUE, False, True):
            self.leaf(value)

    def spend(self, steps: int) -> None:
        self._steps_left -= steps
        if self._steps_left < 0:
            raise UnprovedError(f"it needs more than the limit of {MAX_STEPS:,} steps")

    def grant_a_little(self) -> None:
        """So that one hard question leaves room for the easy ones after it."""
        self._steps_left = max(self._steps_left, MAX_STEPS // 50)

    def leaf(self, value: Any) -> Diagram:
        found = self._numbered(_identity(value), self.end, value)
        if found not in self._bulk:
            self._bulk[found] = _bulk(value)
            self.spend(_STEPS_FOR_A_NEW_VALUE)
        self.spend(self._bulk[found])
        return found

    def branch(self, variable: int, children: Operands) -> Diagram:
        self.spend(len(children))
        if children.count(children[0]) == len(children):
            return children[0]
        return self._numbered((variable, children), variable, children)

    def variable(self, variable: int, values: Sequence[Any]) -> Diagram:
        return self.branch(variable, tuple(map(self.leaf, values)))

    def _numbered(self, key: Hashable, variable: int, content: Any) -> Diagram:
        found = self._numbers.setdefault(key, Diagram(len(self.contents)))
        if found == len(self.contents):
            self.variables.append(variable)
            self.contents.append(content)
        return found

    def is_leaf(self, diagram: Diagram) -> bool:
        return self.variables[diagram] == self.end

    def split(self, operands: Operands) -> tuple[int, list[Operands]]:
        """The first variable that any reads, and what they come to at each of its positions."""
        variables = [self.variables[operand] for operand in operands]
        first = min(variables)
        if first == self.end:
            return first, []
        size = self.sizes[first]
        self.spend(len(operands) // 4 * size)
        columns = [
            self.contents[operand] if variable == first else (operand,) * size
            for operand, variable in zip(operands, variables, strict=True)
        ]
        return first, list(zip(*columns, strict=True))

    def walker(self, settle: Callable[[Operands], Diagram | None]) -> Callable[[Operands], Diagram]:
        """Splits its operands until `settle` knows their result, which it must once they are all leaves."""
        known: dict[Operands, Diagram] = {}

        def walk(operands: Operands) -> Diagram:
            found = known.get(operands)
            if found is None:
                found = settle(operands)
                if found is None:
                    variable, parts = self.split(operands)
                    found = self.branch(variable, tuple(map(walk, parts)))
                known[operands] = found
            return found

        return walk

    def lifted(self, function: Callable[..., Any]) -> Callable[[Operands], Diagram]:
        """The function leaf by leaf. It is given NO_VALUE for FAILED, and gives FAILED where it raises."""

        def settle(operands: Operands) -> Diagram | None:
            for operand in operands:
                if self.variables[operand] != self.end:
                    return None
            # Two large operands may each be gone through for every part of the other.
            *others, largest = sorted(map(self._bulk.__getitem__, operands)) or [0]
            self.spend(_STEPS_FOR_A_LEAF + largest + sum(others) * (1 + 8 * largest))
            try:
                return self.leaf(function(*map(self.contents.__getitem__, operands)))
            except FAULTS:
                return FAILED

        return self.walker(settle)

    def leaf_by_leaf(self, function: Callable[..., Any], *operands: Diagram) -> Diagram:
        """As `lifted`, and quicker in the usual case, where all the operands but one are constant."""
        walk, varying = self.lifted(function), {operand for operand in operands if not self.is_leaf(operand)}
        if len(varying) != 1:
            return walk(operands)
        [root], mapped = varying, dict[Diagram, Diagram]()
        for node in self.reached(root):
            if (variable := self.variables[node]) == self.end:
                mapped[node] = walk(tuple(node if operand == root else operand for operand in operands))
            else:
                mapped[node] = self.branch(variable, tuple(map(mapped.__getitem__, self.contents[node])))
        return mapped[root]

    def apply(self, function: Callable[..., Any], *operands: Diagram) -> Diagram:
        """FAILED wherever an operand is."""
        return self.leaf_by_leaf(lambda *values: function(*map(required, values)), *operands)

    def where(self, holds: Callable[..., bool], *operands: Diagram) -> Diagram:
        """FALSE wherever an operand is FAILED."""
        return self.leaf_by_leaf(lambda *values: NO_VALUE not in values and holds(*values), *operands)

    def failing(self, diagram: Diagram) -> Diagram:
        return self.leaf_by_leaf(lambda value: value is NO_VALUE, diagram) if self.can_fail(diagram) else FALSE

    def choose(self, condition: Diagram, then: Diagram, otherwise: Diagram) -> Diagram:
        """The condition's leaves are TRUE, FALSE and FAILED."""

        def settle(operands: Operands) -> Diagram | None:
            condition, then, otherwise = operands
            if (then, otherwise) == (TRUE, FALSE) or condition == FAILED:
                return condition
            return then if condition == TRUE else otherwise if condition == FALSE else None

        return self.walker(settle)((condition, then, otherwise))

    def both(self, first: Diagram, second: Diagram) -> Diagram:
        return self.choose(first, second, FALSE)

    def either(self, first: Diagram, second: Diagram) -> Diagram:
        return self.choose(first, TRUE, second)

    def without(self, kept: Diagram, removed: Diagram) -> Diagram:
        return self.choose(removed, FALSE, kept)

    def reached(self, diagram: Diagram) -> list[Diagram]:
        """Its nodes, children first."""
        if diagram not in self._reached:
            found, waiting = {diagram}, [diagram]
            while waiting:
                if not self.is_leaf(node := waiting.pop()):
                    waiting += (new := set(self.contents[node]) - found)
                    found |= new
            self.spend(len(found))
            self._reached[diagram] = sorted(found)
        self.spend(1 + len(self._reached[diagram]) // 20)  # for the caller's pass over them
        return self._reached[diagram]

    def can_fail(self, diagram: Diagram) -> bool:
        return self.reached(diagram)[0] == FAILED

    def values(self, diagram: Diagram) -> list[Any]:
        """Those that some combination gives."""
        return [self.contents[node] for node in self.reached(diagram) if node != FAILED and self.is_leaf(node)]

    def support(self, diagram: Diagram) -> set[int]:
        """The variables on which it depends."""
        return {self.variables[node] for node in self.reached(diagram)} - {self.end}

    def count(self, condition: Diagram) -> int:
        """The combinations for which it is TRUE."""
        share = dict[Diagram, int]()  # of all the combinations, as if each node were the root
        every = math.prod(self.sizes)
        for node in self.reached(condition):
            if self.is_leaf(node):
                share[node] = every if node == TRUE else 0
            else:
                share[node] = sum(map(share.__getitem__, self.contents[node])) // len(self.contents[node])
        return share[condition]

    def smallest(self, condition: Diagram) -> list[int] | None:
        """The positions with the least sum at which it is TRUE. Of several, that which raises the first variables."""
        cost: dict[Diagram, float] = {}
        for node in self.reached(condition):
            if self.is_leaf(node):
                cost[node] = 0 if node == TRUE else math.inf
            else:
                cost[node] = min(position + cost[child] for position, child in enumerate(self.contents[node]))
        if cost[condition] == math.inf:
            return None
        positions, node = [0] * self.end, condition
        while not self.is_leaf(node):
            children = self.contents[node]
            best = max(position for position, child in enumerate(children) if position + cost[child] == cost[node])
            positions[self.variables[node]], node = best, children[best]
        return positions


def required(value: Any) -> Any:
    if value is NO_VALUE:
        raise ValueError("there is no value")
    return value


def _identity(value: Any) -> tuple[Any, ...]:
    """Keeps 1, 1.0 and true apart, since formulas do."""
    if type(value) is Fraction:
        return Fraction, value.numerator, value.denominator
    if isinstance(value, list | tuple):
        return type(value), tuple(map(_identity, value))
    if isinstance(value, dict):
        return dict, tuple(value), tuple(map(_identity, value.values()))
    return type(value), value, value.order if isinstance(value, Word) else None


def _bulk(value: Any) -> int:
    """The further steps that it takes to work with a large value."""
    if type(value) in (int, Fraction):
        return int(value.numerator.bit_length() + value.denominator.bit_length()) // 64
    if isinstance(value, list | tuple | dict):
        parts = value.values() if isinstance(value, dict) else value
        return len(value) // 4 + sum(map(_bulk, parts))
    return len(value) // 200 if isinstance(value, str) else 0
