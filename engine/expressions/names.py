"""Check an expression's names before it runs, so that a misspelling is never a zero."""

from collections.abc import Iterator, Mapping
from itertools import pairwise
from typing import Any

from engine.errors import suggest
from engine.expressions.functions import FUNCTIONS
from engine.expressions.tree import (
    VALUE_OF,
    Call,
    Comparison,
    ListOf,
    Literal,
    Lookup,
    Name,
    Node,
    as_text,
    children,
    path_of,
    valued_name,
)

Names = Mapping[str, Any]
"""This says what an expression may read.

A name maps to more Names, to a frozenset of the words that it can hold, to a function, or to anything else if nothing
more is known of its value.
"""


class Choices(frozenset[int | str]):
    """The values that a criterion, a set of bands or a decision table can give. Only RankedChoices may be ordered."""


class RankedChoices(Choices):
    """Choices for which `<` follows their scale."""


def find_problems(node: Node, names: Names) -> Iterator[str]:
    """Yield a message for each unknown or misused name in the tree, and for each comparison that must be a mistake."""
    match node:
        case Name(name) if name not in names:
            yield f"unknown name '{name}'. {suggest(name, [known for known in names if known != VALUE_OF])}"
        case Name(name) if callable(names[name]):
            yield f"'{name}' is a function. Write {name}(value)."
        case Lookup(parent, Literal(key)):
            if isinstance(table := _declared(parent, names), Mapping) and key not in table:
                yield f"unknown name '{key}'. {suggest(key, table)}"
        case Call("value") if VALUE_OF in names:
            if valued_name(node) not in names[VALUE_OF]:
                yield "value() takes one criterion or group whose levels are numbers, or each have a `value`."
        case Call(function):
            functions = [*FUNCTIONS, *(name for name, value in names.items() if callable(value))]
            if function not in functions:
                yield f"unknown function '{function}'. {suggest(function, functions)}"
        case Comparison():
            yield from _impossible_words(children(node), names)
            yield from _misread_choices(node, names)
            yield from _searched_groups(node, names)
    for child in children(node):
        yield from find_problems(child, names)


def equated_words(node: Node) -> Iterator[tuple[tuple[object, ...], str]]:
    """Yield each path that is tested for being a quoted word, or one of a list of them, with that word."""
    if isinstance(node, Comparison):
        for (left, right), (sign, _) in zip(pairwise(children(node)), node.links, strict=True):
            for side, other in ((left, right), (right, left)):
                parts = other.members if isinstance(other, ListOf) else [other] if sign in ("==", "!=") else []
                words = [part.value for part in parts if isinstance(part, Literal) and isinstance(part.value, str)]
                yield from ((path, word) for word in words if (path := path_of(side)))
    for child in children(node):
        yield from equated_words(child)


def _impossible_words(sides: tuple[Node, ...], names: Names) -> Iterator[str]:
    """Yield a message for each quoted word that is compared with a value that can never be that word."""
    parts = [part for side in sides for part in (side.members if isinstance(side, ListOf) else [side])]
    words = [part.value for part in parts if isinstance(part, Literal) and isinstance(part.value, str)]
    for side in sides:
        if isinstance(choices := _declared(side, names), frozenset):
            for word in words:
                if choices and all(isinstance(choice, bool) for choice in choices):
                    yield f"the value is never '{word}', but true or false. Write that with no quotes."
                elif word not in choices and word in map(str, choices):
                    yield f"the value is never '{word}', but may be the number {word}. Remove the quotes."
                elif word not in choices:
                    yield f"the value is never '{word}'. {suggest(word, sorted(map(str, choices)))}"


def _misread_choices(comparison: Comparison, names: Names) -> Iterator[str]:
    """Yield a message where a word is compared with a non-text constant, or `<` or `>` is used on an unordered one."""
    for (left, right), (sign, _) in zip(pairwise(children(comparison)), comparison.links, strict=True):
        for side, other in ((left, right), (right, left)):
            choices = _declared(side, names)
            if not isinstance(choices, Choices) or any(isinstance(choice, int) for choice in choices):
                continue
            parts = other.members if isinstance(other, ListOf) else [other]
            if any(isinstance(part, Literal) and not isinstance(part.value, str) for part in parts):
                yield f"{as_text(side)} is a word. Compare it with one, in quotes. {suggest('', sorted(choices))}"
            elif sign[0] in "<>" and not isinstance(choices, RankedChoices):
                yield f"{as_text(side)} has no order here, so '{sign}' means nothing. Write {as_text(side)} in […]."


def _searched_groups(comparison: Comparison, names: Names) -> Iterator[str]:
    """Yield a message where `in` searches a group. It would look through the keys, and never find an answer."""
    for sign, side in comparison.links:
        group = _declared(side, names)
        is_group = isinstance(group, Mapping) and any(isinstance(member, Choices) for member in group.values())
        if sign in ("in", "not in") and is_group:
            yield f"'{sign}' does not look through a group's answers. List them: [{', '.join(group)}]."


def _declared(node: Node, names: Names) -> Any:
    """Return what `names` maps a node's path to, or None if the path is unknown or the node is not a path."""
    if not (path := path_of(node)):
        return None
    found: Any = names
    for step in path:
        found = found.get(step) if isinstance(found, Mapping) else None
    return found
