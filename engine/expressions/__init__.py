"""The expression language of formulas, gates and rules. It has a small part of Jinja's syntax.

Arithmetic is exact. A decimal stands for the fraction that was typed, so 0.25 - 0.2 is 0.05. An expression is evaluated
in a scope, which maps the names that it may read to their values.
"""

import math
from functools import cached_property
from typing import Any

from engine.errors import ExpressionError, quote
from engine.expressions.evaluation import FAULTS, Evaluator, Scope, Trace, evaluator, trace_of
from engine.expressions.limits import bounded
from engine.expressions.names import Names, equated_words, find_problems
from engine.expressions.parsing import ParseError, parse
from engine.expressions.tree import Call, Lookup, Name, nodes_in, path_of, paths_read


class Expression:
    """One expression of a spec. Errors quote `place`, which says where in the spec it is written."""

    def __init__(self, source: str, place: str) -> None:
        self.source = source
        self.place = place

    def problems(self, names: Names) -> list[str]:
        """Return a message for the first syntax error or else for each misused name, without running the expression."""
        try:
            return [f"{self.place}: {problem}" for problem in find_problems(parse(self.source), names)]
        except ParseError as error:
            return [f"{self.place}: {error}"]

    @property
    def is_well_formed(self) -> bool:
        """Return whether the expression can be parsed."""
        try:
            parse(self.source)
        except ParseError:
            return False
        return True

    @cached_property
    def reads(self) -> set[tuple[object, ...]]:
        """Return the paths that the expression reads. A path is a name with its fixed keys: `a.b` is `("a", "b")`."""
        return paths_read(parse(self.source))

    @cached_property
    def calls(self) -> set[str]:
        """Return the names of the functions and decision tables that the expression calls."""
        return {node.function for node in nodes_in(parse(self.source)) if isinstance(node, Call)}

    @property
    def lookups(self) -> dict[tuple[object, ...], str]:
        """Return the name by which the expression looks into each list or table, by that one's path, as in `a.b[c]`."""
        nodes = (node for node in nodes_in(parse(self.source)) if isinstance(node, Lookup))
        return {path: node.key.name for node in nodes if isinstance(node.key, Name) and (path := path_of(node.table))}

    @property
    def equated_words(self) -> list[tuple[tuple[object, ...], str]]:
        """Return each path that the expression tests for being a quoted word, with that word."""
        return list(equated_words(parse(self.source)))

    def __call__(self, scope: Scope) -> Any:
        """Return the expression's value, or raise ExpressionError."""
        try:
            return bounded(self._evaluate(scope))
        except FAULTS as error:
            raise self._failure(error) from error

    def holds(self, scope: Scope) -> bool:
        """Return whether the expression's value counts as true, or raise ExpressionError."""
        try:
            return bool(self._evaluate(scope))
        except FAULTS as error:
            raise self._failure(error) from error

    def trace(self, scope: Scope) -> Trace:
        """Return the expression's value with the steps that led to it, or raise ExpressionError."""
        try:
            return trace_of(parse(self.source), scope)
        except FAULTS as error:
            raise self._failure(error) from error

    def or_undefined(self, scope: Scope) -> Any:
        """Return the value, or NaN if it divides by zero, as a rate over an empty set does."""
        try:
            return self(scope)
        except ExpressionError as error:
            if isinstance(error.__cause__, ZeroDivisionError):
                return math.nan
            raise

    @cached_property
    def _evaluate(self) -> Evaluator:
        """Compile the expression, on first use, into a function of a scope."""
        return evaluator(parse(self.source))

    def _failure(self, error: Exception) -> ExpressionError:
        """Return the error that tells the user which expression failed, and why."""
        cause = f"{self.place}: {quote(self.source)} fails: {error}."
        return ExpressionError(cause, "Correct the formula or its values.")
