"""The expression language of formulas, gates and rules: a small part of Jinja's, run in its sandbox.

Arithmetic is exact. A decimal stands for the fraction that was typed, so 0.25 - 0.2 is 0.05.
"""

import ast
import math
from collections.abc import Callable, Mapping
from fractions import Fraction
from functools import lru_cache
from typing import Any

from jinja2 import TemplateSyntaxError, nodes
from jinja2.parser import Parser
from jinja2.runtime import Context
from jinja2.sandbox import ImmutableSandboxedEnvironment
from jinja2.visitor import NodeTransformer

from engine.errors import ExpressionError, quote
from engine.expressions.functions import FUNCTIONS, exact
from engine.expressions.names import Names, find_problems


class _Sandbox(ImmutableSandboxedEnvironment):
    intercepted_binops = frozenset({"*", "/", "%"})

    def getitem(self, obj: Any, argument: Any) -> Any:
        # Data only: no attribute of a Python object is ever reachable.
        if isinstance(obj, dict) and argument in obj:
            return exact(obj[argument])
        if isinstance(obj, list) and isinstance(argument, int) and 0 <= argument < len(obj):
            return exact(obj[argument])
        raise LookupError(f"{quote(obj)} has no entry {quote(argument)}")

    def getattr(self, obj: Any, attribute: str) -> Any:
        return self.getitem(obj, attribute)

    def call(self, context: Context, function: Any, /, *arguments: Any, **named: Any) -> Any:
        return function(*arguments, **named)  # data holds no functions, so this is one of ours

    def call_binop(self, context: Context, operator: str, left: Any, right: Any) -> Any:
        if not (isinstance(left, int | float | Fraction) and isinstance(right, int | float | Fraction)):
            raise TypeError(f"'{operator}' needs two numbers")
        if operator != "*" and right == 0:
            raise ZeroDivisionError("it divides by zero")
        if operator == "/" and isinstance(left, int):
            left = Fraction(left)
        return self.binop_table[operator](left, right)


class _ExactLiterals(NodeTransformer):
    def visit_Const(self, node: nodes.Const) -> nodes.Node:
        if isinstance(node.value, float):
            return nodes.Call(nodes.Name("_exact", "load"), [node], [], None, None)
        return node


_SANDBOX = _Sandbox(optimized=False)
_SANDBOX.globals.clear()


class Expression:
    """One expression of a spec. `place` says where it stands, for errors."""

    def __init__(self, source: str, place: str) -> None:
        self.source = source
        self.place = place

    def problems(self, names: Names) -> list[str]:
        """Bad syntax and unknown names, found without running anything."""
        try:
            return [f"{self.place}: {problem}" for problem in find_problems(_parse(self.source), names)]
        except (TemplateSyntaxError, RecursionError) as error:
            return [f"{self.place}: {quote(self.source)} is not an expression: {error}. See docs/spec.md."]

    def __call__(self, scope: Mapping[str, Any]) -> Any:
        try:
            return _compile(self.source)(scope)
        except (ArithmeticError, AttributeError, LookupError, TypeError, ValueError) as error:
            message = f"{self.place}: {quote(self.source)} fails: {error}. Correct the formula or its values."
            raise ExpressionError(message) from error

    def or_undefined(self, scope: Mapping[str, Any]) -> Any:
        """NaN in place of a division by zero, which is what a rate over an empty set comes to."""
        try:
            return self(scope)
        except ExpressionError as error:
            if isinstance(error.__cause__, ZeroDivisionError):
                return math.nan
            raise


def _parse(source: str) -> nodes.Expr:
    parser = Parser(_SANDBOX, source, state="variable")
    tree = parser.parse_expression()
    if not parser.stream.eos:
        parser.fail(f"unexpected {parser.stream.current.value!r}")
    return tree


@lru_cache(maxsize=1024)
def _compile(source: str) -> Callable[[Mapping[str, Any]], Any]:
    program = nodes.Template([nodes.Assign(nodes.Name("result", "store"), _parse(source), lineno=1)])
    used = {node.name for node in program.find_all(nodes.Name) if node.ctx == "load"}
    functions = {name: FUNCTIONS[name] for name in used & FUNCTIONS.keys()} | {"_exact": exact}
    variables = used - functions.keys()
    template = _SANDBOX.from_string(_ExactLiterals().visit(program).set_environment(_SANDBOX))

    def run(scope: Mapping[str, Any]) -> Any:
        context = Context(_SANDBOX, functions | {name: exact(scope[name]) for name in variables}, None, {})
        next(template.root_render_func(context), None)
        return context.vars["result"]

    return run


def canonical(source: str) -> str:
    """The same text for expressions that differ only in layout. Parses, and never runs, the source."""
    try:
        return ast.unparse(ast.parse(f"({source}\n)", mode="eval"))
    except SyntaxError:  # a field named like a Python keyword
        return " ".join(source.split())
