"""Parse an expression's text into a tree. Jinja reads the syntax, and whatever has no node in our tree is refused."""

import ast
import math
import warnings
from functools import lru_cache

from jinja2 import Environment, TemplateSyntaxError, nodes

from engine.errors import quote
from engine.expressions.functions import exact
from engine.expressions.limits import MAX_DEPTH, MAX_NUMBER, MAX_SOURCE_CHARACTERS
from engine.expressions.tree import Binary, Call, Comparison, Conditional, ListOf, Literal, Lookup, Name, Node, Unary

_JINJA = Environment(trim_blocks=True, lstrip_blocks=True)  # as for templates, so that Jinja builds one lexer
_BRACKETS = "_brackets"
_KEYWORDS = ("and", "or", "not", "in", "if", "else")
_COMPARISONS = {
    "eq": "==",
    "ne": "!=",
    "lt": "<",
    "lteq": "<=",
    "gt": ">",
    "gteq": ">=",
    "in": "in",
    "notin": "not in",
}
_FORMS: dict[type, str] = {nodes.Slice: "a slice, as in [1:],", nodes.Concat: "'~'", nodes.Filter: "'|'"}
_TOO_DEEP = (
    f"is nested too deeply; the limit is {MAX_DEPTH} levels, of which each + or * is one, and 50 brackets. "
    "Split it into several formulas, or write sum([a, b, c])."
)
_TOO_LARGE = "holds a number beyond the limit of about 1.8e308. Use a smaller one."


class ParseError(ValueError):
    """A text is not a valid expression. The error's message gives the cause and a remedy."""


@lru_cache(maxsize=1024)
def parse(source: str) -> Node:
    """Return the tree of an expression, or raise ParseError."""
    if len(source) > MAX_SOURCE_CHARACTERS:
        raise ParseError(f"is longer than the limit of {MAX_SOURCE_CHARACTERS:,} characters. Split it.")
    try:
        template = "{{ " + source + " }}"
        with warnings.catch_warnings(action="ignore"):  # of an escape in a pattern, such as `\d`
            body = _JINJA.parse(_with_brackets_marked(template) if "**" in source else template).body
    except TemplateSyntaxError as error:
        cause = str(error.message).replace("end of print statement", "the end")
        raise ParseError(f"{quote(source)} is not an expression: {cause}. See docs/formulas.md.") from None
    except RecursionError:
        raise ParseError(_TOO_DEEP) from None
    except ValueError:  # Python will not read an integer of thousands of digits
        raise ParseError(_TOO_LARGE) from None
    match body:
        case [nodes.Output(nodes=[nodes.Expr() as only])]:
            return _convert(only, MAX_DEPTH)
    raise ParseError(f"{quote(source)} is not an expression: it holds braces. Remove them.")


def canonical(source: str) -> str:
    """Normalise an expression's layout, so that `a+(b)` and `a + b` give the same text.

    If Python cannot parse it, only runs of whitespace are collapsed. The monitor's articles keep a digest of this text,
    so it must never change.
    """
    try:
        with warnings.catch_warnings(action="ignore"):  # of an escape in a pattern
            return ast.unparse(ast.parse(f"({source}\n)", mode="eval"))
    except SyntaxError:  # a field named like a Python keyword
        return " ".join(source.split())


def _with_brackets_marked(template: str) -> str:
    """Rewrite each pair of grouping brackets as a call, so that it is still there in Jinja's tree.

    Jinja reads -a ** b and a ** b ** c from the left, unlike mathematics. `_power_node` regroups them, and must leave
    alone what the author put in brackets.
    """
    pieces, follows_a_value = [], False
    for _, kind, text in _JINJA.lex(template):
        pieces.append(f" {_BRACKETS}(" if text == "(" and not follows_a_value else text)
        if kind != "whitespace":
            follows_a_value = text in (")", "]") or (kind == "name" and text not in _KEYWORDS)
    return "".join(pieces)


def _power_node(base: nodes.Node, exponent: Node, levels_left: int) -> Node:
    """Return the node for `base ** exponent`, grouped as in mathematics: `a ** (b ** c)`, and `-(a ** b)`."""
    if not levels_left:
        raise ParseError(_TOO_DEEP)
    match base:
        case nodes.Pow():
            return _power_node(base.left, _power_node(base.right, exponent, levels_left - 1), levels_left - 1)
        case nodes.Neg() | nodes.Pos():
            return Unary(base.operator, _power_node(base.node, exponent, levels_left - 1))
    return Binary(_convert(base, levels_left - 1), "**", exponent)


def _convert(node: nodes.Node, levels_left: int) -> Node:
    """Convert a Jinja node to ours. Raise ParseError if the language lacks it, or if it is nested too deeply."""
    if not levels_left:
        raise ParseError(_TOO_DEEP)

    def child(part: nodes.Node) -> Node:
        return _convert(part, levels_left - 1)

    match node:
        case nodes.Const(value=value):
            if value == math.inf or (isinstance(value, int) and value > MAX_NUMBER):
                raise ParseError(_TOO_LARGE)
            return Literal(exact(value))
        case nodes.Name():
            return Name(node.name)
        case nodes.List():
            return ListOf(tuple(map(child, node.items)))
        case nodes.Getattr():
            return Lookup(child(node.node), Literal(node.attr))
        case nodes.Getitem():
            return Lookup(child(node.node), child(node.arg))
        case nodes.Call(node=nodes.Name(name=function), args=[inner]) if function == _BRACKETS:
            return child(inner)
        case nodes.Call(node=nodes.Name(name=function), dyn_args=None, dyn_kwargs=None):
            named = tuple((argument.key, child(argument.value)) for argument in node.kwargs)
            return Call(function, tuple(map(child, node.args)), named)
        case nodes.Call(node=nodes.Name()):
            raise ParseError("a function takes plain arguments only. Remove the '*'.")
        case nodes.Call():
            raise ParseError("unknown function: a value has no methods. Write function(value).")
        case nodes.UnaryExpr():
            return Unary(node.operator, child(node.node))
        case nodes.Pow():
            return _power_node(node.left, child(node.right), levels_left)
        case nodes.BinExpr():
            return Binary(child(node.left), node.operator, child(node.right))
        case nodes.Compare():
            return Comparison(child(node.expr), tuple((_COMPARISONS[link.op], child(link.expr)) for link in node.ops))
        case nodes.CondExpr():
            if node.expr2 is None:
                raise ParseError("'if' has no 'else'. Write 'a if condition else b'.")
            return Conditional(child(node.expr1), child(node.test), child(node.expr2))
    form = _FORMS.get(type(node), f"'{type(node).__name__}'")
    raise ParseError(f"{form} is not part of the expression language. See docs/formulas.md.")
