"""Tree → value, with or without a trace of how it came about."""

import operator
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

from engine.errors import quote
from engine.expressions.functions import FUNCTIONS, exact, is_member
from engine.expressions.limits import bounded, bounded_length
from engine.expressions.tree import (
    Binary,
    Call,
    Comparison,
    Conditional,
    ListOf,
    Literal,
    Lookup,
    Name,
    Node,
    Unary,
    as_text,
)

Scope = Mapping[str, Any]

_UNARY: dict[str, Callable[[Any], Any]] = {"not": operator.not_, "-": operator.neg, "+": operator.pos}
_ARITHMETIC: dict[str, Callable[[Any, Any], Any]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": lambda left, right: left * Fraction(1) / right,  # or two whole numbers would give a float
    "//": operator.floordiv,
    "%": operator.mod,
}
_COMPARISONS: dict[str, Callable[[Any, Any], bool]] = {
    "==": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "in": is_member,
    "not in": lambda value, group: not is_member(value, group),
}


class Evaluator:
    def __init__(self, scope: Scope) -> None:
        self._scope = scope

    def value_of(self, node: Node) -> Any:
        match node:
            case Literal():
                return node.value
            case Name():
                return exact(self._scope[node.name])
            case Lookup():
                return _entry(self.value_of(node.table), self.value_of(node.key))
            case Call():
                return self._call(node)
            case Binary(operator="and"):
                return self.value_of(node.left) and self.value_of(node.right)
            case Binary(operator="or"):
                return self.value_of(node.left) or self.value_of(node.right)
            case Binary():
                return _arithmetic(self.value_of(node.left), node.operator, self.value_of(node.right))
            case Comparison():
                return self._compare(node)
            case Unary():
                return _UNARY[node.operator](self.value_of(node.operand))
            case Conditional():
                return self.value_of(node.then if self.value_of(node.condition) else node.otherwise)
            case ListOf():
                return bounded_length([self.value_of(member) for member in node.members])

    def _call(self, node: Call) -> Any:
        function = FUNCTIONS.get(node.function) or self._scope[node.function]
        named = {name: self.value_of(argument) for name, argument in node.named_arguments}
        return bounded(function(*map(self.value_of, node.arguments), **named))

    def _compare(self, node: Comparison) -> bool:
        left = self.value_of(node.first)
        for sign, operand in node.links:
            right = self.value_of(operand)
            if not _COMPARISONS[sign](left, right):
                return False
            left = right
        return True


@dataclass(frozen=True)
class Trace:
    """A value, with the parts that were worked out to get it. A branch that was not taken is absent."""

    node: Node
    value: Any
    parts: tuple["Trace", ...]

    @property
    def text(self) -> str:
        return as_text(self.node)


class Tracer(Evaluator):
    def __init__(self, scope: Scope) -> None:
        super().__init__(scope)
        self._finished: list[Trace] = []

    def trace_of(self, node: Node) -> Trace:
        self.value_of(node)
        return self._finished.pop()

    def value_of(self, node: Node) -> Any:
        siblings, self._finished = self._finished, []
        value = super().value_of(node)
        parts = tuple(part for part in self._finished if not isinstance(part.node, Literal))
        self._finished = [*siblings, Trace(node, value, parts)]
        return value


def _entry(table: Any, key: Any) -> Any:
    """Data only: no attribute of a Python object is ever reachable."""
    if isinstance(table, dict) and key in table:
        return exact(table[key])
    if isinstance(table, list) and isinstance(key, int) and 0 <= key < len(table):
        return exact(table[key])
    raise LookupError(f"{quote(table)} has no entry {quote(key)}")


def _arithmetic(left: Any, sign: str, right: Any) -> Any:
    if sign == "+" and isinstance(left, str | list):
        return bounded_length(left + right)
    if not (isinstance(left, int | float | Fraction) and isinstance(right, int | float | Fraction)):
        raise TypeError(f"'{sign}' needs two numbers")
    if sign in ("/", "//", "%") and right == 0:
        raise ZeroDivisionError("it divides by zero")
    return bounded(_ARITHMETIC[sign](left, right))
