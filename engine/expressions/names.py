"""Check an expression's syntax and names before it runs, so that a misspelling is never a zero."""

from collections.abc import Iterator, Mapping
from typing import Any

from jinja2 import nodes

from engine.errors import suggest
from engine.expressions.functions import FUNCTIONS

Names = Mapping[str, Any]
"""What an expression may read. A value is more Names, a frozenset of the words that it can hold,
a function, or anything else for a value of which nothing more is known."""

_PLAIN = (nodes.Const, nodes.List, nodes.BinExpr, nodes.UnaryExpr, nodes.Compare, nodes.Operand)


def find_problems(node: nodes.Node, names: Names) -> Iterator[str]:
    children = list(node.iter_child_nodes())
    if isinstance(node, nodes.Name):
        if node.name not in names:
            yield f"unknown name '{node.name}'. {suggest(node.name, names)}"
    elif isinstance(node, nodes.Getattr | nodes.Getitem):
        table, key = _known(node.node, names), _key(node)
        if isinstance(table, Mapping) and key is not None and key not in table:
            yield f"unknown name '{key}'. {suggest(key, table)}"
    elif isinstance(node, nodes.Call):
        children.remove(node.node)
        functions = [*FUNCTIONS, *(name for name, value in names.items() if callable(value))]
        name = node.node.name if isinstance(node.node, nodes.Name) else _key(node.node)
        if not isinstance(node.node, nodes.Name) or name not in functions:
            yield f"unknown function '{name}'. {suggest(name, functions)}"
        if node.dyn_args or node.dyn_kwargs:
            yield "a function takes plain arguments only. Remove the '*'."
    elif isinstance(node, nodes.CondExpr):
        if node.expr2 is None:
            yield "'if' has no 'else'. Write 'a if condition else b'."
    elif isinstance(node, nodes.Pow) or not isinstance(node, _PLAIN):
        yield f"'{type(node).__name__}' is not part of the expression language. See docs/spec.md."
    if isinstance(node, nodes.Compare):
        yield from _impossible_words([node.expr, *(operand.expr for operand in node.ops)], names)
    for child in children:
        yield from find_problems(child, names)


def _impossible_words(sides: list[nodes.Expr], names: Names) -> Iterator[str]:
    literals = [part for side in sides for part in (side.items if isinstance(side, nodes.List) else [side])]
    words = [part.value for part in literals if isinstance(part, nodes.Const) and isinstance(part.value, str)]
    for side in sides:
        if isinstance(choices := _known(side, names), frozenset):
            for word in words:
                if word not in choices:
                    yield f"the value is never '{word}'. {suggest(word, sorted(map(str, choices)))}"


def _key(node: nodes.Node) -> Any:
    if isinstance(node, nodes.Getattr):
        return node.attr
    return node.arg.value if isinstance(node, nodes.Getitem) and isinstance(node.arg, nodes.Const) else None


def _known(node: nodes.Node, names: Names) -> Any:
    if isinstance(node, nodes.Name):
        return names.get(node.name)
    if isinstance(node, nodes.Getattr | nodes.Getitem):
        table = _known(node.node, names)
        return table.get(_key(node)) if isinstance(table, Mapping) else None
    return None
