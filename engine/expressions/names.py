"""Check an expression's names before it runs, so that a misspelling is never a zero."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise
from typing import Any

from engine.errors import count, suggest
from engine.expressions.functions import FUNCTIONS, as_pattern
from engine.expressions.patterns import pattern_fault
from engine.expressions.tree import (
    TABLES,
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
from engine.trees import flatten

Names = Mapping[str, Any]
"""This says what an expression may read.

A name maps to more Names, to a frozenset of the words that it can hold, to a function, or to anything else if nothing
more is known of its value.
"""


class Choices(frozenset[int | str]):
    """The values that a criterion, a set of bands or a decision table can give. Only RankedChoices may be ordered."""


class RankedChoices(Choices):
    """Choices for which `<` follows their scale."""


class FindingNames(dict[str, Any]):
    """The fields of a criterion's findings, each with its Choices. `valued` names those that `value()` takes."""

    def __init__(self, fields: Mapping[str, Any], valued: set[str]) -> None:
        super().__init__(fields)
        self.valued = valued


def find_problems(node: Node, names: Names) -> Iterator[str]:
    """Yield a message for each unknown or misused name in the tree, and for each comparison that must be a mistake."""
    match node:
        case Name(name) if name not in names:
            yield f"unknown name '{name}'. {_remedy_for_name(name, names)}"
        case Name(name) if callable(names[name]):
            yield f"'{name}' is a function. Write {name}(value)."
        case Lookup(parent, Literal(key)):
            if isinstance(table := _declared(parent, names), Mapping) and key not in table:
                yield f"unknown name '{key}'. {suggest(key, table)}"
        case Call():
            yield from _call_problems(node, names)
        case Comparison():
            yield from _impossible_words(children(node), names)
            yield from _misread_choices(node, names)
            yield from _searched_groups(node, names)
            yield from _compared_fields(node, names)
    for child in children(node):
        yield from find_problems(child, names)


def _remedy_for_name(name: str, names: Names) -> str:
    """Return the remedy for an unknown name. One that is known under another, as a constant is, needs that prefix."""
    known = {key: value for key, value in names.items() if key not in (VALUE_OF, TABLES)}
    if name in names.get(TABLES, ()):
        return f"That table has no value of its own, since its inputs are not all names. Call it, as {name}(…)."
    if path := next((path for path in flatten(known) if name in path), None):
        return f"Write {'.'.join(path[: path.index(name) + 1])}."
    return suggest(name, known)


def _call_problems(call: Call, names: Names) -> Iterator[str]:
    """Yield a message for a call of an unknown function, and for arguments that must be a mistake."""
    tables = names.get(TABLES, {})
    functions = [*FUNCTIONS, *tables, *(name for name, value in names.items() if callable(value))]
    first = _declared(call.arguments[0], names) if call.arguments else None
    match call:
        case Call(name, arguments, named) if name in tables:
            if named or len(arguments) != len(tables[name]):
                yield f"{name}() takes {count(len(tables[name]), 'value')}, in this order: {', '.join(tables[name])}."
        case Call("value") if VALUE_OF in names:
            owner = _owner_of(call.arguments[0], names) if call.arguments else None
            if valued_name(call) not in (owner.valued if owner else names[VALUE_OF]):
                yield "value() takes one criterion or group whose levels are numbers, or each have a `value`."
            yield from _named_level_problems(call, first)
        case Call(name) if name not in functions:
            remedy = suggest(name, functions)
            yield f"unknown function '{name}'. {remedy if remedy.endswith('?') else 'docs/formulas.md lists them all.'}"
        case Call("count", [group, *wanted]):
            members = group.members if isinstance(group, ListOf) else [group]
            known = [each for member in members for each in flatten({"": _declared(member, names)}).values()]
            if known and all(isinstance(each, Choices) for each in known):
                yield from _words_not_among(wanted, frozenset().union(*known))
            yield from _named_level_problems(call, first)
        case Call("matches" | "count_matches", [_, Literal(str(pattern))]) if fault := pattern_fault(
            as_pattern(pattern)
        ):
            yield fault


def _named_level_problems(call: Call, findings: Any) -> Iterator[str]:
    """Yield the faults in the levels that a call picks findings by, as in `count(errors, severity='major')`."""
    for name, given in call.named_arguments:
        if not isinstance(findings, FindingNames | None):
            yield f"{call.function}() takes '{name}=' only for a criterion's findings. Remove it."
        elif findings and not isinstance(findings.get(name), Choices):
            yield f"the findings have no field '{name}'. {suggest(name, findings)}"
        elif findings:
            yield from _words_not_among([given], findings[name])


def _owner_of(node: Node, names: Names) -> FindingNames | None:
    """Return the findings whose field a node reads, or None if it reads anything else."""
    owner = _declared(node.table, names) if isinstance(node, Lookup) else None
    return owner if isinstance(owner, FindingNames) else None


def _compared_fields(comparison: Comparison, names: Names) -> Iterator[str]:
    """Yield a message where the list of a field's answers is compared with one word, which it never equals."""
    for (left, right), (sign, _) in zip(pairwise(children(comparison)), comparison.links, strict=True):
        for side, other in ((left, right), (right, left)):
            if "in" not in sign and isinstance(other, Literal) and _owner_of(side, names):
                remedy = f"Write {as_text(other)} in {as_text(side)}."
                yield f"{as_text(side)} is a list, with an answer for each finding. {remedy}"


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
    for side in sides:
        if isinstance(choices := _declared(side, names), frozenset):
            yield from _words_not_among(sides, choices)


def _words_not_among(nodes: Sequence[Node], choices: frozenset[Any]) -> Iterator[str]:
    """Yield a message for each quoted word in these nodes, or in a list among them, that is not one of the choices."""
    parts = [part for node in nodes for part in (node.members if isinstance(node, ListOf) else [node])]
    for word in (part.value for part in parts if isinstance(part, Literal) and isinstance(part.value, str)):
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
        members = flatten(group) if isinstance(group, Mapping) else {}
        if sign in ("in", "not in") and isinstance(group, FindingNames):
            example = f"{as_text(side)}.{next(iter(group))}"
            yield f"'{sign}' looks through one field of the findings. Name it, as in {example}."
        elif sign in ("in", "not in") and any(isinstance(member, Choices) for member in members.values()):
            listed = ", ".join(path[-1] for path in members)
            yield f"'{sign}' does not look through a group's answers. List them: [{listed}]."


def _declared(node: Node, names: Names) -> Any:
    """Return what `names` maps a node's path to, or None if the path is unknown or the node is not a path."""
    if not (path := path_of(node)):
        return None
    found: Any = names
    for step in path:
        found = found.get(step) if isinstance(found, Mapping) else None
    return found
